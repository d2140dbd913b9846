"""What the protocols' bodies have in common."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensemblist.errors import InputError
from ensemblist.schema.columns import Schema
from ensemblist.tables.frames import named_frame, series_from_cells
from ensemblist.tables.limits import check_width
from ensemblist_service.messages import JSON
from ensemblist_service.predicting.rows import Rows
from ensemblist_service.service import Service

Cells = list[Any] | NDArray[Any]

ANY_OBJECT = {"requestBody": {"content": {JSON: {"schema": {"type": "object"}}}}}
"""For OpenAPI. The protocols' own specifications say what a body holds."""

# Text that holds no NaN outside a string, in pieces so short that other threads get their turns.
_OTHER_TEXT_OR_NAN = re.compile(rb'((?:[^"N]++|"(?:[^"\\]++|\\.)*+"?){1,1000})|NaN', re.DOTALL)
# Up to here, turning columns into rows is quicker than building a frame.
_FEW_CELLS = 2000


async def published_schema(service: Service, name: str, version: int | None) -> Schema:
    """Names the cells that come without names. A canary may have its columns in another order."""
    if version is None:
        return service.shelf.serving(name).live.model.schema
    return (await service.shelf.version(name, version)).manifest.schema


def nan_as_null(body: bytes) -> bytes:
    """Python's own JSON writes a gap as a bare NaN, and these protocols' clients use it."""
    if b"NaN" not in body:
        return body
    return _OTHER_TEXT_OR_NAN.sub(lambda found: found[1] or b"null", body)


def rows_of_columns(names: list[str], columns: Sequence[Cells]) -> Rows:
    check_width(len(columns))
    if len(lengths := set(map(len, columns))) != 1:
        raise InputError("Send every column, each with one value for each row.", "invalid_body")
    (n_rows,) = lengths
    # A frame would take a nested cell as text, where the reader of rows refuses it.
    if n_rows * len(columns) <= _FEW_CELLS or any(map(_has_nested_cell, columns)):
        lists = (cells.tolist() if isinstance(cells, np.ndarray) else cells for cells in columns)
        return Rows(list(zip(*lists, strict=True)), n_rows, names)
    series = [pl.Series(c) if isinstance(c, np.ndarray) else series_from_cells(c) for c in columns]
    return Rows(named_frame(names, series), n_rows)


def _has_nested_cell(cells: Cells) -> bool:
    return isinstance(cells, list) and not {list, dict}.isdisjoint(map(type, cells))
