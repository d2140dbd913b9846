"""The other ways in which programs quote a cell, rewritten as standard CSV."""

import re

from ensemblist.tables.sources import Block

_START, _END = rb"(?<![^,;\t|\n])", rb"(?![^,;\t|\n])"
# In standard CSV, a quote after a backslash ends the cell or is the first of two.
_ESCAPED_QUOTE = re.compile(rb'\\"[^,;\t|\n"]')
_CELL_WITH_ESCAPES = re.compile(_START + rb'"([^"\\]*+(?:\\.[^"\\]*+)++)"' + _END, re.S)
_ESCAPE = re.compile(rb'\\([\\"])')
_CODE_AS_FORMULA = re.compile(_START + rb'(?:="(\d[\w.-]*)"|"=""(\d[\w.-]*)""")' + _END)
_HEAD_BYTES = 1 << 18


def with_standard_quotes(block: Block) -> Block:
    r"""Spark and MySQL write a quote as `\"`. Exports for Excel keep zeros with `="007"`."""
    if block.find(b"\\") >= 0 and _ESCAPED_QUOTE.search(block):
        block = _CELL_WITH_ESCAPES.sub(_unescaped, block)
    if block.find(b'="', 0, _HEAD_BYTES) >= 0 and _CODE_AS_FORMULA.search(block, 0, _HEAD_BYTES):
        block = _CODE_AS_FORMULA.sub(rb"\1\2", block)
    return block


def _unescaped(cell: re.Match[bytes]) -> bytes:
    return b'"%s"' % _ESCAPE.sub(rb"\1", cell[1]).replace(b'"', b'""')
