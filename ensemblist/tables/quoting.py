"""The other ways in which programs quote a cell, rewritten as standard CSV.

Each cell is judged alone, and as standard CSV first, so a file reads the same whole and in batches.
"""

import re

from ensemblist.tables.sources import Block

_CODE = rb"\d[\w.-]*+"
_MAY_BE_CODE = re.compile(rb'=(?<![\w ]=)""?' + _CODE + rb'"')
_CELL_FORMS = [
    rb'="(?P<code>%s)"' % _CODE,
    rb'"=""(?P<quoted_code>%s)"""' % _CODE,
    rb'"(?:[^"]++|"")*+" *',  # Standard.
    rb'"(?P<escaped>(?:[^"\\]++|\\.)*+)"',
]
_ESCAPE = re.compile(rb'\\([\\"])')


def with_standard_quotes(block: Block, separator: str) -> Block:
    r"""Spark and MySQL write a quote as `\"`. Exports for Excel keep zeros with `="007"`."""
    if not _may_have_others(block):
        return block
    in_cell = rb"[^\n%s]" % re.escape(separator.encode())
    whole_cell = rb"(?s)(?<!%s)(?:%s)(?!%s)" % (in_cell, b"|".join(_CELL_FORMS), in_cell)
    return re.sub(whole_cell, _standard, block)


def _may_have_others(block: Block) -> bool:
    def has(text: bytes) -> bool:
        return block.find(text) >= 0

    # A search for one byte is many times quicker than the others.
    if not has(b'"'):
        return False
    return (has(b"\\") and has(b'\\"')) or (has(b"=") and bool(_MAY_BE_CODE.search(block)))


def _standard(cell: re.Match[bytes]) -> bytes:
    if cell["escaped"]:
        return b'"%s"' % _ESCAPE.sub(rb"\1", cell["escaped"]).replace(b'"', b'""')
    return cell["code"] or cell["quoted_code"] or cell[0]
