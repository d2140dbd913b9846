"""Frames and Python values as polars holds them, with no need for pyarrow."""

import datetime as dt
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from ensemblist.errors import InputError
from ensemblist.tables.limits import check_width
from ensemblist.tables.names import placeholder_name, tidy_names
from ensemblist.values.cells import as_text, plain

_DTYPES: dict[frozenset[type], Any] = {
    frozenset({bool}): pl.Boolean,
    frozenset({int}): pl.Int64,
    frozenset({float}): pl.Float64,
    frozenset({int, float}): pl.Float64,
    frozenset({dt.date}): pl.Date,
    frozenset({dt.time}): pl.Time,
}


def to_polars(source: Any) -> pl.DataFrame:
    """A pandas or polars frame, a list of dicts, a dict of columns, or an Arrow table."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return named_frame(source.columns, source.get_columns())
    if hasattr(source, "iterrows"):
        check_width(source.shape[1])
        return named_frame(source.columns, [series_from_pandas(c) for _, c in source.items()])
    if isinstance(source, Mapping):
        return named_frame(list(source), [series_from_cells(cells) for cells in source.values()])
    if isinstance(source, list) and all(isinstance(row, Mapping) for row in source):
        names = list(dict.fromkeys(name for row in source for name in row))
        check_width(len(names))
        return to_polars({name: [row.get(name) for row in source] for name in names})
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return to_polars({placeholder_name(idx): cells for idx, cells in enumerate(source.T)})
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        return to_polars(pl.from_arrow(source))
    raise InputError(
        "A table must be a file's path, a pandas or polars frame, or a list of dicts, "
        f"not a {type(source).__name__}."
    )


def named_frame(names: Sequence[Any], columns: Sequence[pl.Series]) -> pl.DataFrame:
    check_width(len(columns))
    if len({len(column) for column in columns}) > 1:
        raise InputError("The columns differ in length. Give each one a value for every row.")
    return pl.DataFrame(dict(zip(tidy_names(names), columns, strict=True)))


def nameless(series: pl.Series) -> pl.Series:
    """Most methods of a series take a name such as `*` or `^a$` for a pattern, and fail."""
    return series.alias("")


def declared_categories(source: Any) -> frozenset[str]:
    """The columns of a pandas frame that have its dtype for categories."""
    if not hasattr(source, "iterrows"):
        return frozenset()
    columns = zip(tidy_names(source.columns), source.dtypes, strict=True)
    return frozenset(name for name, dtype in columns if dtype.name == "category")


def series_from_cells(cells: Sequence[Any]) -> pl.Series:
    """Cells of one type keep it. A mixture becomes text, for the value rules to sort out."""
    cells = list(map(plain, cells))
    types = frozenset(map(type, cells)) - {type(None)}
    with suppress(OverflowError, TypeError, ValueError, pl.exceptions.PolarsError):
        if types in _DTYPES:
            return pl.Series(cells, dtype=_DTYPES[types])
        if types and types <= {list, tuple, np.ndarray, dict}:
            return pl.Series(cells)
    return series_of_texts(cells)


def series_of_texts(cells: Sequence[Any]) -> pl.Series:
    # JSON can spell half of a surrogate pair, which is no valid text.
    texts = (
        None if cell is None else as_text(cell).encode(errors="replace")
        for cell in map(plain, cells)
    )
    return pl.Series(list(texts), dtype=pl.Binary).cast(pl.String)


def series_from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        values = column.to_numpy()
        return pl.Series(values.astype(float) if values.dtype.kind == "f" else values)
    if column.dtype.kind == "M":
        return pl.Series(column.to_numpy(dtype="datetime64[us]"))
    try:
        positions, distinct = column.factorize()
    except (TypeError, NotImplementedError):  # Lists and dicts have no hash.
        return series_from_cells(column.tolist())
    return series_from_cells([*distinct.tolist(), None]).gather(positions)
