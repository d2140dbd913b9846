"""From keywords and a TOML config to checked options. Both use the same flat names."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ensemblist.errors import InputError, suggest
from ensemblist.tables.options import ReadOptions
from ensemblist_training.options import ColumnOptions, Goal, ModelOptions, RunOptions, SplitOptions

S = TypeVar("S", bound=msgspec.Struct)

_SECTIONS = {"columns", "goal", "reading"}
_NAMES = {
    name
    for kind in (RunOptions, ColumnOptions, Goal, ReadOptions)
    for name in kind.__struct_fields__
} - _SECTIONS
_COLUMNS = {"target", "group", "time", "weight", "ignore", "use"}
_LISTS = ("ignore", "use", "models")
_NOT_IN_A_CONFIG = ("name", "registry", "validation", "test", "promote", "cluster")


def run_options(keywords: dict[str, Any], config: str | Path | None = None) -> RunOptions:
    """A keyword that is not None wins over the config."""
    stated = _read(Path(config)) if config else {}
    if key := next((key for key in _NOT_IN_A_CONFIG if key in stated), None):
        raise InputError(f"`{key}` cannot stand at the top of {config}. Give it as --{key}.")
    _check_keys(stated, _NAMES, str(config))
    _check_keys(keywords, _NAMES, "the options")
    values = stated | {key: value for key, value in keywords.items() if value is not None}
    if "target" not in values:
        raise InputError("Name the column to predict with --target, or as `target` in the config.")
    for key in _LISTS:
        if isinstance(values.get(key), str):
            values[key] = [part.strip() for part in values[key].split(",") if part.strip()]
    for key in _COLUMNS & values.keys():
        # A frame's columns can be numbered, and are read by the number's text.
        named = values[key].tolist() if hasattr(values[key], "tolist") else values[key]
        values[key] = list(map(str, named)) if isinstance(named, list | tuple) else str(named)

    def section(kind: type[S], **parts: Any) -> S:
        own = {key: value for key, value in values.items() if key in kind.__struct_fields__}
        return _convert(own | parts, kind, "the options")

    return section(
        RunOptions,
        columns=section(ColumnOptions, reading=section(ReadOptions)),
        goal=section(Goal),
        splits=_convert(values.get("splits", {}), SplitOptions, "[splits]"),
        models=_models(values.get("models", {}), stated.get("models")),
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"The config {path} cannot be read as TOML: {error}.") from error


def _models(models: Any, stated: Any) -> dict[str, ModelOptions]:
    """A list of names picks from the config's models, where it has them."""
    if isinstance(models, list | tuple) and all(isinstance(name, str) for name in models):
        tables = stated if isinstance(stated, dict) else {}
        models = {name: tables.get(name, {}) for name in models}
    if not isinstance(models, dict):
        raise InputError("`models` must be a list of names, or a table [models.NAME] for each.")
    return {name: _convert(it, ModelOptions, f"[models.{name}]") for name, it in models.items()}


def _convert(values: Any, kind: type[S], where: str) -> S:
    if isinstance(values, dict):
        _check_keys(values, kind.__struct_fields__, where)
    try:
        return msgspec.convert(msgspec.to_builtins(values, enc_hook=_plain), kind)
    except (msgspec.ValidationError, TypeError) as error:
        problem, _, key = str(error).partition(" - at `$.")
        culprit = f"`{key} is not valid. " if key else ""
        raise InputError(f"In {where}, {culprit}{problem}.") from error


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, and pandas' indexes, as Python's own."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"{value!r} is not a number, a string or a list")
    return value.tolist()


def _check_keys(values: dict[str, Any], known: Iterable[str], where: str) -> None:
    for key in values:
        if key not in known:
            raise InputError(f"Unknown key {key!r} in {where}. {suggest(key, sorted(known))}")
