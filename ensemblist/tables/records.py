"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from ensemblist.errors import InputError
from ensemblist.tables.frames import named_frame, series_from_cells, to_polars
from ensemblist.tables.sources import Block
from ensemblist.tables.table import check_lengths

# JSON below a code fence or a comment is still JSON, and is refused as such rather than misread.
_JSON_START = re.compile(rb'(?:(?:```|//).*\n)?\s*(?:\{\s*["}]|\[\s*[\[{\]])')
_OBJECT_ON_EACH_LINE = re.compile(rb"\s*\{[^\n]*\}[ \t]*\n\s*\{")


def is_json(text: Block) -> bool:
    return bool(_JSON_START.match(text))


def read_json(blocks: Iterator[bytes]) -> Iterator[pl.DataFrame]:
    first = next(blocks)
    if not _OBJECT_ON_EACH_LINE.match(first):
        yield _frame_of(_decode(b"".join([first, *blocks]), 1))
        return
    first_line = 1
    names: dict[str, None] = {}
    for block in chain([first], blocks):
        lines = block.splitlines()
        rows = [_decode(line, n) for n, line in enumerate(lines, first_line) if line.strip()]
        frame = _frame_of(rows)
        # Writers may leave out a key whose value is null, for any number of rows.
        absent = [pl.lit(None).alias(name) for name in names if name not in frame.columns]
        names |= dict.fromkeys(frame.columns)
        first_line += len(lines)
        yield frame.with_columns(absent) if absent and frame.width else frame


def _decode(text: bytes, first_line: int) -> Any:
    try:
        # The standard decoder, because Python's own writers put NaN in JSON files.
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"Line {line} is not valid JSON: {error.msg}. Correct it.") from error
    except (RecursionError, ValueError) as error:
        raise InputError("The JSON is nested too deeply, or has too long a number.") from error


def _frame_of(document: Any) -> pl.DataFrame:
    match document:
        case {"columns": list(names), "data": list(rows)} | [list(names), *rows]:
            check_lengths(rows, len(names))
            columns = zip(*rows, strict=True) if rows else [()] * len(names)
            return named_frame(names, list(map(series_from_cells, columns)))
        case list() if all(isinstance(row, dict) for row in document):
            return to_polars(document)
        case dict():
            return _frame_of_object(document)
    raise InputError("The JSON is not a table. Give a list of objects, one for each row.")


def _frame_of_object(document: dict[str, Any]) -> pl.DataFrame:
    lists = [value for value in document.values() if isinstance(value, list)]
    of_rows = [rows for rows in lists if rows and isinstance(rows[0], dict)]
    if len(of_rows) == 1:
        return _frame_of(of_rows[0])
    if len(lists) == len(document):
        return to_polars(document)
    if all(isinstance(value, dict) for value in document.values()):
        if all(map(str.isdecimal, document)):
            return to_polars(list(document.values()))
        # pandas' default: for each column, its cells by row label.
        labels = dict.fromkeys(chain.from_iterable(document.values()))
        return to_polars({name: list(map(cells.get, labels)) for name, cells in document.items()})
    return to_polars([document])
