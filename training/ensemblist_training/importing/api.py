"""`ensemblist.import_models`."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ensemblist.errors import InputError
from ensemblist.registry.names import check_name, name_from_file
from ensemblist.registry.store import Registry
from ensemblist.schema.columns import Label
from ensemblist.tables.options import ReadOptions
from ensemblist.tables.reading import read_table
from ensemblist.version import Version
from ensemblist_training.importing.data import Data
from ensemblist_training.importing.imported import Imported
from ensemblist_training.importing.loading import load_model
from ensemblist_training.importing.version import import_version
from ensemblist_training.options import Goal

_COMPRESSED = {".bz2", ".gz", ".lz4", ".lzma", ".xz", ".z"}


def import_models(
    models: Any,
    data: Any,
    *,
    target: str,
    name: str,
    registry: str | Path | None = None,
    metric: str | None = None,
    positive_class: Label | None = None,
    ignore: Collection[str] = (),
    reading: ReadOptions | None = None,
    promote: bool = False,
    allow_breaking: bool = False,
) -> Version:
    """Publish fitted models as one version of the predictor `name`, compared on `data`.

    `models` is a file or a fitted object, a list of them, or a dict that names them. Loading a
    pickle runs its code, so pass only files that you trust. `data` is a file or a frame.
    """
    store = Registry(registry)
    check_name(name)
    store.check_writable(name)
    named = _named(models)
    rows = Data(read_table(data, reading or ReadOptions()), target, ignore)
    compiled = []
    for model_name, model in named.items():
        if isinstance(model, str | PathLike):
            path = Path(model)
            compiled.append(Imported.compile(model_name, path.name, load_model(path), rows))
        else:
            compiled.append(Imported.compile(model_name, model_name, model, rows))
    version = import_version(compiled, rows, Goal(metric=metric), positive_class)
    return store.publish(name, version, promote=promote, allow_breaking=allow_breaking)


def _named(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        pairs = [(_as_name(str(name)), model) for name, model in models.items()]
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        pairs = [(_default_name(model), model) for model in listed]
    if not pairs:
        raise InputError("There is no model to import. Name at least one.")
    named = {}
    for name, model in pairs:
        if name in named:
            raise InputError(
                f"Two models would both be named {name!r}. Rename a file or, in Python, pass a "
                "dict that names them."
            )
        named[name] = model
    return named


def _default_name(model: Any) -> str:
    if isinstance(model, str | PathLike):
        path = Path(model)
        return _as_name((path.with_suffix("") if path.suffix in _COMPRESSED else path).stem)
    return _as_name(type(model[-1] if hasattr(model, "steps") else model).__name__)


def _as_name(text: str) -> str:
    try:
        return name_from_file(text.replace(".", "_").replace("/", "_"))
    except InputError:
        raise InputError(
            f"No model's name can be made from {text!r}. Use some of a-z and 0-9 in it."
        ) from None
