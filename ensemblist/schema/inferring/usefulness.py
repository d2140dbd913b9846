"""Which columns a model cannot learn from: the empty, the constant, and those that name rows."""

import re

import numpy as np

from ensemblist.arrays import Floats
from ensemblist.schema.columns import UNSEEN
from ensemblist.schema.inferring.columns import Reading
from ensemblist.schema.inferring.sample import Sample

LIKE_AN_ID = "looks like an id"

_FEWEST_ROWS = 20
"""In fewer, cells that all differ are no sign of anything."""
_ID_WORDS = {"id", "uid", "uuid", "guid", "key", "index", "idx", "row", "rowid", "rownames", "no"}
_INDEX_NAME = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


def name_words(name: str) -> list[str]:
    """`PassengerId` and `passenger_id` both give passenger and id."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_index(sample: Sample) -> bool:
    """Whether this is the unnamed column in which a data-frame library saves its row labels."""
    return bool(_INDEX_NAME.fullmatch(sample.name)) and sample.likely_type != "date"


def why_useless(reading: Reading) -> str | None:
    column, filled = reading.column, reading.filled
    if not len(filled):
        return "empty"
    if column.type == "text":
        return None if column.words else "no word is common enough"
    if column.type == "category" and len(filled) >= _FEWEST_ROWS:
        n_distinct = column.n_levels + np.count_nonzero(filled == UNSEEN)
        if n_distinct > 0.95 * len(filled):
            return LIKE_AN_ID
    # One value beside gaps still tells rows apart, as a ticked box does.
    if len(filled) > 0.99 * len(reading.values) and filled.min() == filled.max():
        return "constant"
    return LIKE_AN_ID if column.type == "number" and _numbers_rows(column.name, filled) else None


def _numbers_rows(name: str, values: Floats) -> bool:
    head = values[:1000]
    if (head % 1).any() or len(np.unique(head)) < 0.95 * len(head):
        return False
    words = name_words(name)
    is_running = (values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all()
    if words and (words[-1] in _ID_WORDS or words[0] == "id"):
        return bool(is_running or len(np.unique(values)) > 0.95 * len(values))
    if len(values) < _FEWEST_ROWS or "year" in words:
        return False
    span = np.ptp(values) + 1
    if is_running:
        return bool(span <= 2 * len(values))
    return bool(span == len(values) == len(np.unique(values)))
