"""Free text as a set of words."""

import re

from ensemblist.values.cells import MISSING_LABELS, key_of

# Chinese and Japanese put no spaces between words, so each character counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def words_of(cell: object) -> set[str]:
    key = "" if cell is None else key_of(cell)
    return set() if key in MISSING_LABELS else set(_WORD.findall(key))
