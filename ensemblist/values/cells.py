"""What holds for a cell of any type: its plain form, its key, and the words for missing."""

import datetime as dt
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np

MISSING_LABELS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "<null>", "(null)", "(blank)", "\\n"}
    | {"-", "--", "–", "—", "."}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"[null]", "k.a.", "#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#¡valor!", "#n/d"}
)
"""Keys that mean "missing" in any column, unless training found one to be a real level."""

MISSING_VALUES = MISSING_LABELS | {"none", "nil", "nat", "missing", "n.d.", "n/d", "..", "---"}
"""Among numbers, dates and booleans, words that could be real categories are gaps too."""

TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "falsch", "faux", "falso"], False),
}

_PLAIN_TYPES = frozenset({str, int, bool, type(None), dt.datetime, dt.date, dt.time})
_DECIMAL_FRACTION = re.compile(r"-?(?:0|[1-9]\d*)[.,]\d+")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def plain(cell: Any) -> Any:
    """The built-in value behind a NumPy, pandas or decimal scalar; None for any kind of null."""
    if type(cell) in _PLAIN_TYPES:
        return cell
    if isinstance(cell, float | np.floating | Decimal):
        return None if cell != cell else float(cell)
    if type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return plain(cell.astype(f"{cell.dtype.kind}8[us]").item())
    if isinstance(cell, np.generic):
        return plain(cell.item())
    if isinstance(cell, dt.timedelta):
        return cell.total_seconds()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if type(cell).__name__ in ("Period", "Interval", "UUID"):
        return str(cell)
    return cell


def as_text(cell: object) -> str:
    """A plain cell as a CSV file would hold it, with 3.0 written as 3."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def key_of(cell: object) -> str:
    """What all spellings of one label share: `" Yes"` and `"yes"`, or `3`, `3.0` and `"3.0"`."""
    text = as_text(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    text = " ".join(text.casefold().split())
    if _DECIMAL_FRACTION.fullmatch(text) and not _may_be_thousands(text):
        return text.replace(",", ".").rstrip("0").rstrip(".")
    return text


def _may_be_thousands(number: str) -> bool:
    return number[-4:-3] == "," and not number.startswith("0")


@lru_cache(maxsize=1 << 16)
def _hash_short(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(errors="replace"), digest_size=6).digest())


def hash_of(key: str) -> int:
    """A stable hash of 48 bits, which any JSON reader holds exactly."""
    return _hash_short(key) if len(key) <= 40 else _hash_short.__wrapped__(key)
