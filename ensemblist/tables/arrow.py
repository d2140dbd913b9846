"""Arrow streams from callers, whose declared sizes are checked before polars allocates for them.

A stream is a run of messages, each a flatbuffer followed by a body. The field numbers here are
those of Arrow's Message.fbs.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from ensemblist.errors import InputError, LimitError
from ensemblist.tables.limits import check_unpacked, check_width

_DICTIONARY_BATCH, _RECORD_BATCH = 2, 3
_FILE_MAGIC = b"ARROW1\0\0"


class _Fields(NamedTuple):
    """A flatbuffer table."""

    data: bytes
    start: int

    def number(self, field: int, form: str) -> int:
        place = self._place(field)
        return _number(self.data, place, form) if place else 0

    def table(self, field: int) -> "_Fields | None":
        place = self._place(field)
        return _Fields(self.data, place + _number(self.data, place, "I")) if place else None

    def pairs(self, field: int) -> Iterator[tuple[int, int]]:
        if vector := self.table(field):
            end = vector.start + 4 + 16 * _number(self.data, vector.start, "I")
            yield from struct.iter_unpack("<QQ", self.data[vector.start + 4 : end])

    def _place(self, field: int) -> int:
        directory = self.start - _number(self.data, self.start, "i")
        if 4 + 2 * field >= _number(self.data, directory, "H"):
            return 0
        offset = _number(self.data, directory + 4 + 2 * field, "H")
        return offset and self.start + offset


def read_arrow_stream(body: bytes, max_rows: int | None) -> pl.DataFrame:
    if body.startswith(_FILE_MAGIC):
        raise InputError("The body is an Arrow file. Send Arrow's stream format instead.")
    n_rows = n_bytes = 0
    try:
        for is_rows, batch, content in _batches(body):
            n_rows += batch.number(0, "Q") if is_rows else 0
            # A cell takes at least a bit on the wire, but 8 bytes once it is read.
            n_bytes += 8 * sum(n_cells for n_cells, _ in batch.pairs(1))
            for offset, length in batch.pairs(2):
                is_packed = length and batch.table(3)
                n_bytes += max(length, _number(content, offset, "q") if is_packed else 0)
            if max_rows is not None and n_rows > max_rows:
                raise LimitError(f"The body has more rows than the limit of {max_rows:,}.")
            check_unpacked(n_bytes, len(body) // 10)
        frame = pl.read_ipc_stream(body)
    except (struct.error, OverflowError, OSError) as error:
        raise InputError("The body is not a whole Arrow stream.", "unreadable_table") from error
    check_width(frame.width)
    return frame


def _batches(body: bytes) -> Iterator[tuple[bool, _Fields, bytes]]:
    position = 0
    while position < len(body):
        position += 4 * body.startswith(b"\xff\xff\xff\xff", position)
        if not (length := _number(body, position, "I")):
            return
        (header,) = struct.unpack_from(f"{length}s", body, position + 4)
        message = _Fields(header, _number(header, 0, "I"))
        n_content = message.number(3, "Q")
        (content,) = struct.unpack_from(f"{n_content}s", body, position + 4 + length)
        position += 4 + length + n_content
        kind, batch = message.number(1, "B"), message.table(2)
        if batch and kind == _DICTIONARY_BATCH:
            batch = batch.table(1)
        if batch and kind in (_DICTIONARY_BATCH, _RECORD_BATCH):
            yield kind == _RECORD_BATCH, batch, content


def _number(data: bytes, place: int, form: str) -> int:
    return int(struct.unpack_from(f"<{form}", data, place)[0])
