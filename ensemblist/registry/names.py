"""Names of predictors and models. They go into folders and URLs, so few characters are allowed."""

import re
import unicodedata
from pathlib import Path

from ensemblist.errors import InputError

_LONGEST = 100
_NAME = re.compile(rf"[a-z0-9_-]{{1,{_LONGEST}}}")


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def check_name(name: str, of: str = "predictor") -> str:
    if not is_name(name):
        tidied = _tidy(name)
        raise InputError(
            f"{name[: _LONGEST + 1]!r} cannot name a {of}. Use up to {_LONGEST} of a-z, 0-9, "
            "_ and -" + (f", such as {tidied!r}." if tidied else "."),
            "invalid_name",
        )
    return name


def name_from_file(path: str | Path) -> str:
    """The file's name without its suffixes: `Sales Q1.csv.gz` gives `sales_q1`."""
    if name := _tidy(Path(path).name.lstrip(".").partition(".")[0]):
        return name
    raise InputError(
        f"No predictor's name can be made from {str(path)!r}. Give one with --name.", "invalid_name"
    )


def _tidy(text: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    return re.sub(r"[^a-z0-9_-]+", "_", unaccented).strip("_-")[:_LONGEST]
