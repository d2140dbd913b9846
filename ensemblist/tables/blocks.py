"""Cutting delimited text into blocks that can each be parsed alone."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ensemblist.tables.limits import check_row_length

_Block = TypeVar("_Block")

_UP_TO_LAST_CLOSING_QUOTE = re.compile(rb'.*\w"(?!")', re.S)
# In standard CSV, a quote after a backslash ends the cell or is the first of two.
_ESCAPED_QUOTE = re.compile(rb'\\"[^,;\t|\n"]')
_LONGEST_QUOTE = 1 << 18


def whole_rows(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut the blocks again so that none ends within a row, or within a quoted line break."""
    rest = b""
    for block, is_last in with_last_marked(blocks):
        block = rest + block
        end = len(block) if is_last else block.rfind(b"\n") + 1
        may_be_open = not is_last and b'"' in block  # Finding is ten times as quick as counting.
        cut, n_quotes = end, _n_unsettled_quotes(block, end) if may_be_open else 0
        while n_quotes % 2 and end - cut < _LONGEST_QUOTE:
            start = block.rfind(b"\n", 0, cut - 1) + 1
            cut, n_quotes = start, n_quotes - _n_quotes(block, start, cut)
        # A quote that is still open so far back is a stray one, as in 5" for inches.
        cut = end if n_quotes % 2 else cut
        rest = block[cut:]
        check_row_length(len(rest))
        if cut:
            yield block[:cut]


def _n_unsettled_quotes(block: bytes, end: int) -> int:
    """A quote that follows a letter or digit, closing or stray, leaves none open before it."""
    settled = _UP_TO_LAST_CLOSING_QUOTE.match(block, max(0, end - _LONGEST_QUOTE), end)
    return _n_quotes(block, settled.end() if settled else 0, end)


def _n_quotes(block: bytes, start: int, end: int) -> int:
    return block.count(b'"', start, end) - len(_ESCAPED_QUOTE.findall(block, start, end))


def with_last_marked(blocks: Iterable[_Block]) -> Iterator[tuple[_Block, bool]]:
    blocks = iter(blocks)
    block = next(blocks, None)
    while block is not None:
        following = next(blocks, None)
        yield block, following is None
        block = following
