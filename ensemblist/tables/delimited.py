"""CSV and its relatives. Every cell is read as the string that the file holds."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from ensemblist.arrays import Integers
from ensemblist.errors import InputError, LimitError
from ensemblist.tables.blocks import with_last_marked
from ensemblist.tables.body import data_rows
from ensemblist.tables.layout import N_HEAD_ROWS, find_layout
from ensemblist.tables.limits import LONGEST_ROW_BYTES, check_row_length, check_width
from ensemblist.tables.names import tidy_names
from ensemblist.tables.options import ReadOptions
from ensemblist.tables.quoting import with_standard_quotes
from ensemblist.tables.sources import Block, MappedText
from ensemblist.tables.table import Table, name_rows

_SPACES = " "
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": _SPACES}
_HINT_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_SHORT_NOTE = "Too few fields in {}: the last cells count as missing."
_END_MARK = "\ufffe"
_HEAD_BYTES = 1 << 18

# The default of 128 KiB is less than a cell of free text can be.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW_BYTES))


def read_delimited(blocks: Iterator[Block], options: ReadOptions) -> Iterator[Table]:
    """A table for each block of whole rows in UTF-8, with the layout that the first one shows."""
    block = next(blocks, b"")
    head = _head_of(block, options.skip_rows or 0)
    if hint := _HINT_LINE.match(head):
        head = "\n" + head[hint.end() :]
    separator = _stated_separator(options) or (hint[1] if hint else _find_separator(head, options))
    head = _with_standard_quotes(head, separator)
    n_head_rows = N_HEAD_ROWS + (options.skip_rows or 0)
    layout = find_layout(list(islice(_split(head, separator), n_head_rows)), options)

    above = _split(head, separator)
    for _ in range(layout.n_rows_above):
        next(above)
    first_row, n_lines_above, notes = layout.n_rows_above + 1, above.line_num, layout.notes
    for written, is_last in with_last_marked(chain([block], blocks)):
        current = with_standard_quotes(written, separator)
        frame = _parse(current, separator, layout.names, first_row, n_lines_above)
        kept, body_notes = data_rows(frame, layout, first_row, is_last)
        rows = frame if len(kept) == frame.height else frame[kept]
        if rows.to_series(-1).has_nulls():
            short = _short_rows(current, separator, n_lines_above, kept, frame.width) + first_row
            body_notes += [_SHORT_NOTE.format(name_rows(short))] if len(short) else []
        yield Table(rows, notes + body_notes, options, separator, kept + first_row)
        first_row, n_lines_above, notes = first_row + frame.height, 0, []


def read_request(text: bytes, max_rows: int | None) -> Table:
    """A request's CSV, which has its header first and gets an answer for every row."""
    header_line, _, body = text.lstrip(b"\n").partition(b"\n")
    if _HINT_LINE.match(header_line.decode() + "\n"):
        header_line, _, body = body.partition(b"\n")
    separator = max(",;\t|", key=re.sub(r'"[^"]*"', "", header_line.decode()).count)
    check_width(header_line.count(separator.encode()) + 1)
    header = next(_split(_with_standard_quotes(header_line.decode(), separator), separator), None)
    if not header:
        raise InputError("The CSV is empty. Send a header row, then the rows.")
    # Short rows are padded, so a small body could otherwise ask for a vast frame.
    n_lines = body.count(b"\n")
    if max_rows is not None and n_lines * len(header) > max(len(body), 100 * max_rows):
        raise LimitError("Most rows of the CSV have fewer fields than its header. Fill them in.")
    if len(header) > 1 and (b"\n\n" in body or body.startswith(b"\n")):
        body = re.sub(rb"\n+", b"\n", body.lstrip(b"\n"))
    frame = _parse(
        with_standard_quotes(body, separator), separator, tidy_names(header), first_row=2
    )
    return Table(frame, separator=separator)


def _stated_separator(options: ReadOptions) -> str | None:
    if options.separator is None:
        return None
    separator = _SEPARATOR_NAMES.get(options.separator, options.separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(
            f"--separator takes one ASCII character, 'tab' or 'space', not {separator!r}."
        )
    return separator


def _find_separator(head: str, options: ReadOptions) -> str:
    """The separator that gives the most rows the same number of fields."""

    def evenness(separator: str) -> float:
        rows = islice(_split(head, separator), options.skip_rows, None)
        widths = [len(row) for row in islice(filter(any, rows), N_HEAD_ROWS)]
        common = Counter(width for width in widths if width > 1).most_common(1)
        return common[0][1] / len(widths) if common else 0.0

    # In a tie the comma loses, since it also stands inside numbers.
    scores = {separator: evenness(separator) for separator in "\t;|," if separator in head}
    best = max(scores, key=scores.__getitem__, default=",")
    is_even = scores.get(best, 0) >= 0.5
    if (best == "\t" or not is_even) and evenness(_SPACES) > max(scores.get(best, 0), 0.9):
        return _SPACES
    return best if is_even or best in head.lstrip().partition("\n")[0] else ","


def _head_of(block: Block, n_skipped: int) -> str:
    end = 0
    for n_lines in range(2 * N_HEAD_ROWS + n_skipped):
        if end >= len(block) or (end > _HEAD_BYTES and n_lines > n_skipped + 4):
            break
        start, end = end, block.find(b"\n", end) + 1 or len(block)
        check_row_length(end - start)
    head = block[:end].decode()
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", head[:4096])) > 10:
        raise InputError("This is not a table in a known format. Save it as CSV, Excel or Parquet.")
    return head


def _with_standard_quotes(text: str, separator: str) -> str:
    return str(with_standard_quotes(text.encode(), separator), "utf-8")


def _split(text: str, separator: str) -> Any:
    """A `csv.reader`, which forgives stray quotes and padding."""
    lines: Iterable[str] = StringIO(text)
    if separator == _SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _parse(
    block: Block, separator: str, names: list[str], first_row: int, n_lines_above: int = 0
) -> pl.DataFrame:
    schema = dict.fromkeys(names, pl.String)
    if block and separator != _SPACES and f'{separator} "'.encode() not in block[:_HEAD_BYTES]:
        try:
            return pl.read_csv(
                block.file if isinstance(block, MappedText) else block,
                has_header=False,
                separator=separator,
                schema=schema,
                skip_lines=n_lines_above,
                missing_columns="insert",
            )
        except (pl.exceptions.PolarsError, OSError):
            # polars takes only strict CSV, and cannot say which row is at fault. It also takes
            # text that starts with "x^" for compressed.
            pass
    text = _text_below(block, n_lines_above)
    rows = list(_loose_rows(text, separator, len(names), first_row))
    return pl.DataFrame(rows, schema=schema, orient="row")


def _short_rows(
    block: Block, separator: str, n_lines_above: int, kept: Integers, width: int
) -> Integers:
    """Which of the kept rows have too few fields. polars pads them without a word."""
    n_expected = (len(kept) + bool(n_lines_above)) * (width - 1)
    if len(block) > _HEAD_BYTES and _count(block, separator) >= n_expected:
        return kept[:0]
    rows = _split(_text_below(block, n_lines_above), separator)
    return np.intersect1d(kept, np.flatnonzero([len(row) < width for row in rows]))


def _count(block: Block, character: str) -> int:
    """In parts that stay in the cache, NumPy is five times as quick as `bytes.count`."""
    parts = np.array_split(np.frombuffer(block, np.uint8), len(block) // _HEAD_BYTES)
    return sum(int(np.count_nonzero(part == ord(character))) for part in parts)


def _text_below(block: Block, n_lines: int) -> str:
    return "".join(str(block, "utf-8").split("\n", n_lines)[n_lines:])


def _loose_rows(
    text: str, separator: str, width: int, first_row: int
) -> Iterator[list[str | None]]:
    # A quote that is never closed swallows this last row, which gives it away.
    text = text.removesuffix("\n") + "\n" * bool(text) + _END_MARK
    rows, lines, start = _split(text, separator), text.split("\n"), 0
    for row_number, row in enumerate(rows, first_row):
        if row == [_END_MARK]:
            return
        own_lines, start = lines[start : rows.line_num], rows.line_num
        if len(own_lines) > 1 and _has_swallowed_rows(row, own_lines):
            break
        if any(map(str.strip, row[width:])):
            raise InputError(
                f"Row {row_number} has {len(row)} fields, but the header has {width}. Put quotes "
                f"around cells that hold {separator!r}, add any name that the header lacks, "
                "or pass --separator or --skip-rows."
            )
        yield [cell or None for cell in row[:width]] + [None] * (width - len(row))
    raise InputError(f"Row {row_number} opens a quote that is never closed. Close it or remove it.")


def _has_swallowed_rows(row: list[str], lines: list[str]) -> bool:
    """Whether a cell of several lines was ended by some later cell's quote, and not by its own."""
    written = "".join("".join(lines).split())
    cells = ("".join(cell.replace('"', '""').split()) for cell in row if "\n" in cell)
    return any(f'"{cell}"' not in written for cell in cells)
