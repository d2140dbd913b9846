"""Rows in any form, through the schema, to the matrix that the graph takes."""

import reprlib
from collections.abc import Sequence
from math import hypot
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ensemblist.arrays import Floats, Matrix
from ensemblist.errors import InputError
from ensemblist.graph.jit import kernel
from ensemblist.schema.columnar import Cells, read_column, read_words, side_by_side
from ensemblist.schema.columns import UNSEEN, Schema
from ensemblist.schema.conventions import (
    check_percentages,
    describe_changes,
    suit_columns,
    usual_mark,
)
from ensemblist.schema.picking import CellError, Picker, Row, frame_of
from ensemblist.schema.readers import BAD, NumberReader, Reader, TextReader, reader_of
from ensemblist.schema.refusals import excuse_damage, refusal, warn_of_unseen
from ensemblist.schema.targets import read_target, target_cells
from ensemblist.tables.table import Table, check_lengths
from ensemblist.values.numbers import LARGEST

_FEW_ROWS = 24
"""Up to here, going row by row beats setting up an array for each column."""
_NUMBER_TYPES = frozenset({float, int})


class Encoded(NamedTuple):
    matrix: Matrix
    """New, C-ordered and writable."""
    warnings: list[str]


class Encoder:
    """Safe to share between threads. With `adapts` off, only the schema's conventions are read."""

    def __init__(self, schema: Schema, *, adapts: bool = True) -> None:
        self.schema = schema
        self._adapts = adapts
        self._picker = Picker([column.name for column in schema.columns])
        self._readers = [reader_of(column) for column in schema.columns]
        numbered = list(enumerate(self._readers))
        self._numbers = [(idx, reader) for idx, reader in numbered if _keeps_numbers(reader)]
        self._others = [(idx, reader) for idx, reader in numbered if not _keeps_numbers(reader)]
        self._plain_shape = None if self._others else (len(numbered),)
        self._texts = [(idx, reader) for idx, reader in numbered if isinstance(reader, TextReader)]
        self._percentages = [idx for idx, reader in numbered if reader.column.unit == "%"]
        self._marks = {column.decimal for column in schema.columns if column.type == "number"}
        self._dates = [idx for idx, reader in numbered if reader.column.date_order]

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.schema, self._adapts)

    def encode(self, rows: Any) -> Encoded:
        """Encode a list of dicts, a frame, a `Table`, or a 2-D array or lists in schema order."""
        if isinstance(rows, list | tuple):
            if rows and isinstance(rows[0], list | tuple | np.ndarray):
                check_lengths(rows, len(self._readers))
                return self._encode_rows(rows)
            return self._encode_rows(self._picker.from_dicts(rows))
        if isinstance(rows, np.ndarray):
            return self._encode_array(rows)
        if isinstance(rows, Table):
            return self._encode_table(rows)
        frame = frame_of(rows)
        if len(frame) <= _FEW_ROWS:
            return self._encode_rows(self._picker.rows_of_frame(frame))
        return self._encode_columns(self._picker.columns_of_frame(frame), len(frame))

    def matrix_of(self, rows: Any) -> Matrix:
        """`encode` without the warnings, for callers that only read: it may be `rows` itself."""
        if type(rows) is np.ndarray and (matrix := self._as_it_is(rows)) is not None:
            return matrix
        return self.encode(rows).matrix

    def encode_lists(self, columns: Sequence[str], data: Sequence[Row]) -> Encoded:
        """Encode rows that are lists of cells, in the order of `columns`."""
        return self._encode_rows(self._picker.from_lists(columns, data))

    def encode_target(self, rows: Any) -> Floats | None:
        """Each row's value or class index, NaN where empty; None if the rows carry no target."""
        target = self.schema.target
        if (cells := target_cells(target, rows)) is None:
            return None
        table = rows if isinstance(rows, Table) else None
        values, expected = read_target(target, cells, table)
        if (is_bad := values == BAD).any():
            row_idx = int(is_bad.argmax())
            raise refusal(table, row_idx, target.name, expected, cells[row_idx])
        return values

    def example_row(self) -> dict[str, Any]:
        """A made-up row that the schema takes."""
        return {column.name: column.example for column in self.schema.columns}

    def suited_to(self, table: Table) -> "Encoder":
        """An encoder fixed to this table's conventions, for it and the batches that follow it."""
        return self._suited(self._picker.columns_of_frame(table.frame), table)

    def _suited(self, columns: Sequence[Cells], table: Table | None) -> "Encoder":
        suited = suit_columns(self.schema.columns, columns, table)
        return Encoder(replace(self.schema, columns=suited), adapts=False)

    def _encode_table(self, table: Table) -> Encoded:
        for idx in self._percentages:
            check_percentages(
                self.schema.columns[idx], self._picker.columns_of_frame(table.frame)[idx]
            )
        if self._adapts and self._needs_adapting(table):
            columns = self._picker.columns_of_frame(table.frame)
            return self._encode_adapted(columns, len(table), table)
        is_few = 0 < len(table) <= _FEW_ROWS
        if is_few and (encoded := self._encode_few(self._picker.rows_of_frame(table.frame))):
            return encoded
        return self._encode_columns(self._picker.columns_of_frame(table.frame), len(table), table)

    def _needs_adapting(self, table: Table) -> bool:
        options = table.options
        if options.decimal or options.missing or options.day_first is not None:
            return True
        if self._marks - {usual_mark(table)} and usual_mark(table):
            return True
        # Dates in another order may all be valid in this one, so no bad cell would give them away.
        cells = self._picker.columns_of_frame(table.frame) if self._dates else []
        dates = [self.schema.columns[idx] for idx in self._dates]
        return dates != suit_columns(dates, [cells[idx] for idx in self._dates], table)

    def _as_it_is(self, array: NDArray[Any]) -> Matrix | None:
        if array.shape[1:] != self._plain_shape or array.dtype.kind not in "fiu":
            return None
        matrix = np.ascontiguousarray(array, np.float64)
        return matrix if _is_in_range(matrix) else None

    def _encode_array(self, array: NDArray[Any]) -> Encoded:
        if array.ndim != 2 or array.shape[1] != len(self._readers):
            raise InputError(
                f"An array needs the shape (rows, {len(self._readers)}), with the columns "
                f"{reprlib.repr(self._picker.names)}, but this one has the shape {array.shape}."
            )
        if type(array) is np.ndarray and (matrix := self._as_it_is(array)) is not None:
            return Encoded(matrix.copy(), [])
        is_few = len(array) <= _FEW_ROWS and array.dtype.kind not in "mM"
        if is_few or type(array) is not np.ndarray:  # A masked array gives None for its gaps.
            return self._encode_rows(array.tolist())
        return self._encode_columns(list(array.T), len(array))

    def _encode_rows(self, rows: Sequence[Row]) -> Encoded:
        if 0 < len(rows) <= _FEW_ROWS and (encoded := self._encode_few(rows)):
            return encoded
        columns = list(zip(*rows, strict=True)) or [()] * len(self._readers)
        return self._encode_columns(columns, len(rows))

    def _encode_few(self, rows: Sequence[Row]) -> Encoded | None:
        """The short way for a request. None at a bad cell, which the long way then explains."""
        encoded, has_unseen = [], False
        for row in rows:
            values = list(row)
            try:
                for idx, reader in self._others:
                    values[idx] = value = reader[values[idx]]
                    has_unseen |= value == UNSEEN
                if not (_NUMBER_TYPES.issuperset(map(type, values)) and hypot(*values) <= LARGEST):
                    for idx, reader in self._numbers:
                        cell = values[idx]
                        if not (type(cell) in _NUMBER_TYPES and abs(cell) <= LARGEST):
                            values[idx] = reader[cell]
                    if BAD in values:
                        return None
            except (TypeError, OverflowError):
                return None
            encoded.append(values)
        matrix = np.array(encoded, np.float64)
        warnings = []
        if has_unseen:
            warnings = warn_of_unseen(self.schema.columns, matrix.T, list(zip(*rows, strict=True)))
        return Encoded(self._with_words(matrix, rows) if self._texts else matrix, warnings)

    def _with_words(self, matrix: Matrix, rows: Sequence[Row]) -> Matrix:
        parts, start = [], 0
        for idx, reader in self._texts:
            parts += [matrix[:, start:idx], read_words(reader, [row[idx] for row in rows])]
            start = idx + 1
        return np.concatenate([*parts, matrix[:, start:]], axis=1, dtype=np.float64)

    def _encode_columns(
        self, columns: Sequence[Cells], n_rows: int, table: Table | None = None
    ) -> Encoded:
        parts: list[NDArray[Any]] = list(map(read_column, self._readers, columns))
        warnings = []
        for idx, reader in enumerate(self._readers):
            if (is_bad := parts[idx] == BAD).any():
                try:
                    warnings.append(excuse_damage(reader, columns[idx], parts[idx], table))
                except CellError:
                    if not self._adapts:
                        raise
                    return self._encode_adapted(columns, n_rows, table)
                parts[idx] = np.where(is_bad, np.nan, parts[idx])
        warnings += warn_of_unseen(self.schema.columns, parts, columns)
        for idx, reader in self._texts:
            parts[idx] = read_words(reader, columns[idx])
        return Encoded(side_by_side(parts, n_rows), warnings)

    def _encode_adapted(
        self, columns: Sequence[Cells], n_rows: int, table: Table | None
    ) -> Encoded:
        suited = self._suited(columns, table)
        matrix, warnings = suited._encode_columns(columns, n_rows, table)
        changes = describe_changes(self.schema.columns, suited.schema.columns)
        return Encoded(matrix, changes + warnings)


def _rebuilt(schema: Schema, adapts: bool) -> Encoder:
    return Encoder(schema, adapts=adapts)


def _keeps_numbers(reader: Reader) -> bool:
    return isinstance(reader, NumberReader) and not reader.sentinels


@kernel
def _is_in_range(matrix: Matrix) -> bool:
    """NaN passes. Counting has no early exit, and so runs on vector instructions."""
    n_outside = 0
    for value in matrix.ravel():
        n_outside += int(abs(value) > LARGEST)
    return n_outside == 0
