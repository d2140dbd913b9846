"""Picking a schema's columns out of whatever holds the rows, by name."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import numpy as np

from ensemblist.errors import InputError, listed, suggest
from ensemblist.schema.columnar import FEW_CELLS, Cells
from ensemblist.tables.names import match_names, tidy_names
from ensemblist.tables.table import Table, check_lengths

Row = Sequence[Any]


class CellError(InputError):
    """One cell cannot be used."""

    code = "invalid_value"

    def __init__(self, row: int, name: str, problem: str) -> None:
        super().__init__(f"Row {row}, column {name!r}: {problem}")
        self.row, self.name, self.problem = row, name, problem

    def __reduce__(self) -> tuple[Any, ...]:
        return CellError, (self.row, self.name, self.problem)


def getter(keys: Sequence[Any]) -> Callable[[Any], Row]:
    """`itemgetter`, but giving a sequence for any number of keys."""
    return itemgetter(*keys) if len(keys) > 1 else lambda row: [row[key] for key in keys]


class Picker:
    """Gives cells in the order of `names`, and refuses rows that lack one of them."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.from_dict = getter(names)
        # Callers send the same header again and again.
        self._locate = lru_cache(maxsize=8)(self._locate_afresh)

    def from_dicts(self, rows: Sequence[Any]) -> list[Row]:
        try:
            return list(map(self.from_dict, rows))
        except (LookupError, TypeError):
            return [self._from_untidy_dict(row, row_idx) for row_idx, row in enumerate(rows)]

    def from_lists(self, header: Sequence[Any], rows: Sequence[Any]) -> list[Row]:
        check_lengths(rows, len(header))
        return list(map(self._locate(tuple(header))[1], rows))

    def rows_of_frame(self, frame: Any) -> list[Row]:
        if hasattr(frame, "iloc"):
            header, rows = frame.columns.tolist(), frame.to_numpy(dtype=object).tolist()
        else:
            header, rows = frame.columns, frame.rows()
        return list(map(self._locate(tuple(header))[1], rows))

    def columns_of_frame(self, frame: Any) -> list[Cells]:
        positions = self._locate(tuple(frame.columns))[0]
        if not hasattr(frame, "iloc"):
            return [frame.to_series(idx) for idx in positions]
        if all(dtype == np.float64 for dtype in frame.dtypes.tolist()):
            array = frame.to_numpy()
            return [array[:, idx] for idx in positions]
        return [_cells_of_pandas(frame.iloc[:, idx]) for idx in positions]

    def _locate_afresh(self, header: tuple[Any, ...]) -> tuple[list[int], Callable[[Any], Row]]:
        present = tidy_names(header)
        wanted = set(self.names)
        if not wanted.issubset(present):
            # An imported model's names may be padded just as its frames were.
            pairs = zip(header, present, strict=True)
            present = [raw if raw in wanted else tidy for raw, tidy in pairs]
        found = match_names(self.names, present)
        positions = [idx for idx in found if idx is not None]
        if len(positions) < len(found):
            absent = [name for name, idx in zip(self.names, found, strict=True) if idx is None]
            raise self._absence("The rows have", absent, present)
        return positions, getter(positions)

    def _from_untidy_dict(self, row: Any, row_idx: int) -> Row:
        if not isinstance(row, Mapping):
            raise InputError(
                f"Row {row_idx} is of type {type(row).__name__}, but each row must map column "
                "names to values, or each be a list. Put a single row in a list."
            )
        tidy = {str(key).strip(): cell for key, cell in row.items()} | dict(row)
        if absent := [name for name in self.names if name not in tidy]:
            raise self._absence(f"Row {row_idx} has", absent, list(map(str, row)))
        return self.from_dict(tidy)

    def _absence(self, subject: str, absent: list[str], present: list[str]) -> InputError:
        wanted = set(self.names)
        hint = suggest(absent[0], [name[:100] for name in present[:1000] if name not in wanted])
        typo = hint.replace("Did you mean", "Is it misspelt as") + " " if "?" in hint[-1] else ""
        return InputError(
            f"{subject} no column {listed(map(repr, absent))}, which the model uses. {typo}"
            "Add it, with null or an empty cell where the value is unknown.",
            "missing_column",
        )


def _cells_of_pandas(column: Any) -> Cells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        return np.asarray(column.to_numpy())
    if len(column) <= FEW_CELLS and column.dtype.kind != "M":
        return list(column.tolist())
    from ensemblist.tables.frames import series_from_pandas

    return series_from_pandas(column)


def frame_of(rows: Any) -> Any:
    """The pandas or polars frame that `rows` is or holds."""
    if isinstance(rows, Table):
        return rows.frame
    if hasattr(rows, "collect_schema") and hasattr(rows, "collect"):
        return rows.collect()
    if type(rows).__name__.endswith("DataFrame") or hasattr(rows, "iterrows"):
        return rows
    raise InputError(
        "Rows must be a pandas or polars frame, a list of dicts or a 2-D array, "
        f"not a {type(rows).__name__}. Put a single row in a list."
    )
