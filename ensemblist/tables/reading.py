"""Reading a table, whole or in batches, from a file, standard input, a frame or a request."""

import csv
import lzma
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from gzip import BadGzipFile
from itertools import chain
from typing import Any, Literal, NamedTuple
from zipfile import BadZipFile

import numpy as np
import polars as pl

from ensemblist.errors import InputError, LimitError
from ensemblist.tables.arrow import read_arrow_stream
from ensemblist.tables.blocks import whole_rows
from ensemblist.tables.body import without_empty_margins
from ensemblist.tables.delimited import read_delimited, read_request
from ensemblist.tables.frames import declared_categories, to_polars
from ensemblist.tables.options import ReadOptions
from ensemblist.tables.records import is_json, read_json
from ensemblist.tables.sources import Source, mapped_text, open_source, source_of, utf8_blocks
from ensemblist.tables.table import Table

_BATCH_BYTES = 4 << 20
_BATCH_CELLS = 1_000_000
_NO_OPTIONS = ReadOptions()


class Batch(NamedTuple):
    table: Table
    share_read: float


def read_table(source: Any, options: ReadOptions = _NO_OPTIONS) -> Table:
    """Read a path, `"-"` for standard input, a pandas or polars frame, or a list of dicts."""
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        return Table(to_polars(source), options=options, categories=declared_categories(source))
    ((table, _),) = _read(os.fspath(source), options, in_batches=False)
    return replace(table, frame=without_empty_margins(table.frame))


def read_batches(path: str | os.PathLike[str], options: ReadOptions) -> Iterator[Batch]:
    """At least one batch. Memory stays level, but for workbooks and single JSON documents."""
    return _read(os.fspath(path), options, in_batches=True)


def slices(batch: Batch, n_rows: int) -> Iterator[Batch]:
    """The batch in parts of at most so many rows."""
    table = batch.table
    assert table.row_numbers is not None
    for start in range(0, max(1, len(table)), n_rows):
        rows = slice(start, start + n_rows)
        part = replace(table, frame=table.frame[rows], row_numbers=table.row_numbers[rows])
        yield Batch(part, batch.share_read)


def read_bytes(body: bytes, form: Literal["csv", "arrow"], max_rows: int | None = None) -> Table:
    """Read a request's body. With `max_rows`, one that would take far more memory is refused."""
    with _faults_explained(f"The {'CSV' if form == 'csv' else 'Arrow'} body"):
        if form == "csv":
            table = read_request(b"".join(utf8_blocks(source_of(body), None, None, [])), max_rows)
        else:
            table = Table(read_arrow_stream(body, max_rows))
    if max_rows is not None and len(table) > max_rows:
        raise LimitError(f"The body has {len(table):,} rows, and the limit is {max_rows:,}.")
    return table


def _read(path: str, options: ReadOptions, in_batches: bool) -> Iterator[Batch]:
    _check_encoding(options.encoding)
    subject = "Standard input" if path == "-" else f"The file {path!r}"
    with _faults_explained(subject), open_source(path) as source:
        head = source.head()
        if source.is_workbook or head.startswith(b"PK\x03\x04"):
            from ensemblist.tables.workbooks import read_workbook

            yield Batch(read_workbook(source.read(), options), 1.0)
        elif head.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")):
            yield from _read_binary(source, head, options, in_batches)
        else:
            for table in _read_text(source, options, in_batches):
                yield Batch(table, source.share_read())


def _read_text(source: Source, options: ReadOptions, in_batches: bool) -> Iterator[Table]:
    whole = None if in_batches or options.encoding else mapped_text(source)
    if whole and not is_json(whole):
        yield from read_delimited(iter([whole]), options)
        return
    notes: list[str] = []
    blocks = utf8_blocks(source, _BATCH_BYTES if in_batches else None, options.encoding, notes)
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    if is_json(first):
        tables = _numbered(read_json(blocks), options)
    else:
        tables = read_delimited(whole_rows(blocks), options)
    del first
    for table in tables:
        yield replace(table, notes=notes + table.notes)
        notes.clear()


def _read_binary(
    source: Source, head: bytes, options: ReadOptions, in_batches: bool
) -> Iterator[Batch]:
    content = source.stream if source.stream is source.file else source.read()
    if head.startswith(b"PAR1"):
        lazy = pl.scan_parquet(content)
    elif head.startswith(b"ARROW1"):
        lazy = pl.scan_ipc(content)
    else:
        lazy = pl.read_ipc_stream(content).lazy()
    n_rows = max(1, lazy.select(pl.len()).collect().item())
    step = _BATCH_CELLS // max(10, len(lazy.collect_schema())) + 1 if in_batches else n_rows
    frames = (to_polars(lazy.slice(start, step)) for start in range(0, n_rows, step))
    for n_batches, table in enumerate(_numbered(frames, options), start=1):
        yield Batch(table, min(1.0, n_batches * step / n_rows))


def _numbered(frames: Iterable[pl.DataFrame], options: ReadOptions) -> Iterator[Table]:
    first_row = 1
    for frame in frames:
        yield Table(frame, options=options, row_numbers=np.arange(frame.height) + first_row)
        first_row += frame.height


def _check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from error


@contextmanager
def _faults_explained(subject: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{subject} is not text in the expected encoding. If it is a table, save it as UTF-8, "
            "or name its encoding with --encoding."
        ) from error
    except (
        *(BadGzipFile, BadZipFile, EOFError, NotImplementedError, csv.Error),
        *(lzma.LZMAError, zlib.error, pl.exceptions.PolarsError, pl.exceptions.PanicException),
    ) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"{subject} is damaged or cut short ({cause}). Export it again.", "unreadable_table"
        ) from error
