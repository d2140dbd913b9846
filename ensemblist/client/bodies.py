"""A caller's rows as JSON bodies. Frames are known by their methods, so no library is imported."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from ensemblist.errors import InputError


class Batch(NamedTuple):
    rows: Sequence[Any]
    """Dicts or, with `columns`, a sequence for each row."""
    columns: list[str] | None = None

    @classmethod
    def of(cls, rows: Any) -> "Batch":
        if hasattr(rows, "iter_rows"):
            durations = (cells for cells in rows if str(cells.dtype).startswith("Duration"))
            rows = rows.with_columns(cells.dt.total_microseconds() / 1e6 for cells in durations)
            return cls(rows.rows(), rows.columns)
        if hasattr(rows, "iloc") and hasattr(rows, "columns"):
            cells = rows.to_numpy(dtype=object, copy=True)
            cells[rows.isna().to_numpy()] = None
            return cls(cells.tolist(), [str(name) for name in rows.columns])
        if hasattr(rows, "iloc"):  # One row of a pandas frame.
            return cls([{str(name): cell for name, cell in rows.items()}])
        listed = rows.tolist() if hasattr(rows, "tolist") else rows
        if isinstance(listed, Mapping):
            return cls([listed])
        if isinstance(listed, list | tuple):
            return cls(listed)
        raise InputError(
            f"Cannot send a {type(rows).__name__} as rows. Give a pandas or polars frame, a list "
            "of dicts, or a 2-D array."
        )

    @property
    def lacks_names(self) -> bool:
        return self.columns is None and bool(self.rows) and not isinstance(self.rows[0], Mapping)

    def body(self, start: int = 0, stop: int | None = None) -> bytes:
        part = self.rows[start:stop]
        body = self._encode(part)
        # JSON has no infinity, and msgspec writes null, which would pass as "unknown".
        if b"null" in body and any(_is_infinite(cell) for row in part for cell in _cells(row)):
            return self._encode([_infinities_as_text(row) for row in part])
        return body

    def _encode(self, part: Sequence[Any]) -> bytes:
        shape = {"rows": part} if self.columns is None else {"columns": self.columns, "data": part}
        try:
            return msgspec.json.encode(shape, enc_hook=_plain)
        except (TypeError, UnicodeError) as error:
            raise InputError(f"Cannot send these rows as JSON: {error}.") from None


def _cells(row: Any) -> Any:
    if isinstance(row, Mapping):
        return row.values()
    return row if isinstance(row, Iterable) else ()


def _is_infinite(cell: Any) -> bool:
    is_float = isinstance(cell, float) or type(cell).__name__.startswith("float")
    return is_float and math.isinf(cell)


def _infinities_as_text(row: Any) -> Any:
    cells = [str(cell) if _is_infinite(cell) else cell for cell in _cells(row)]
    return dict(zip(row, cells, strict=True)) if isinstance(row, Mapping) else cells


def _plain(cell: Any) -> Any:
    """The scalars of NumPy and pandas, which msgspec does not know."""
    kind = type(cell).__name__
    if kind in ("NAType", "NaTType"):
        return None
    if kind == "datetime64":
        return cell.astype("datetime64[us]").item()
    if kind == "Timedelta":
        return cell.total_seconds()
    if kind in ("Period", "Interval"):
        return str(cell)
    if hasattr(cell, "isoformat"):
        return cell.isoformat()
    if hasattr(cell, "tolist"):
        return cell.tolist()
    raise TypeError(f"a cell holds a {kind}")
