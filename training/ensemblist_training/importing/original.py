"""The model as its library runs it: what an import is checked against."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from timeit import repeat
from typing import Any

import numpy as np
import pandas as pd

from ensemblist.arrays import Flags, Floats, Integers, Matrix
from ensemblist.errors import CompileError
from ensemblist.values.cells import as_text
from ensemblist_training.compilers.answers import library_labels, library_scores
from ensemblist_training.importing.cells import Input, is_gap
from ensemblist_training.importing.linking import Codes
from ensemblist_training.importing.loading import summary

# It sorts last, because XGBoost 3.2 takes any other unseen category for the next one it knows.
_UNSEEN_TEXT = "~~ unseen"


class RefusedError(CompileError):
    """The original raises, or has no finite answer."""


@dataclass(frozen=True)
class Original:
    """Takes rows as the schema encodes them, and passes them on as its owner would."""

    estimator: Any
    inputs: Sequence[Input]
    names: Sequence[str] | None
    """The columns' names as it was fitted with them, if it was."""
    codes: Codes

    def scores(self, matrix: Matrix) -> Matrix:
        with _asking():
            scores = library_scores(self.estimator, self._rows(matrix))
            if not np.isfinite(scores).all():
                raise ValueError("its answer is not a finite number")
        return scores

    def labels(self, matrix: Matrix) -> Integers | None:
        with _asking():
            return library_labels(self.estimator, self._rows(matrix))

    def refuses(self, matrix: Matrix) -> Flags:
        """For each row. It is asked once if it refuses none."""
        try:
            if len(matrix):
                self.scores(matrix)
        except RefusedError:
            if len(matrix) == 1:
                return np.array([True])
            parts = np.array_split(matrix, min(len(matrix), 8))
            return np.concatenate([self.refuses(part) for part in parts])
        return np.zeros(len(matrix), bool)

    def one_row_us(self, row: Floats) -> float:
        rows = self._rows(row[None])
        with _asking():
            seconds = repeat(lambda: library_scores(self.estimator, rows), repeat=3, number=1)
        return min(seconds) * 1e6

    def _rows(self, matrix: Matrix) -> Any:
        by_name = dict(zip(self.codes, matrix.T, strict=True))
        columns = [
            self._decoded(column, by_name[column.name]) if column.is_read else np.zeros(len(matrix))
            for column in self.inputs
        ]
        if self.names is None and not any(column.passed_as for column in self.inputs):
            return np.column_stack(columns)
        for i, (column, values) in enumerate(zip(self.inputs, columns, strict=True)):
            if column.passed_as == "category":
                # The libraries match them by value, but only if their type is the one they met.
                known = {value: value for value in column.known}
                met = dict.fromkeys(value for value in values.tolist() if not is_gap(value))
                kind = type(next(iter(known), ""))
                # Among booleans an unseen number would become True, so it is passed as a gap.
                known |= {x: kind(x) for x in met if x not in known and kind(x) == x}
                columns[i] = pd.Categorical([known.get(value) for value in values.tolist()])
            elif values.dtype == object:
                columns[i] = pd.Series(values, dtype=object)
        return pd.DataFrame(dict(zip(self.names or range(len(columns)), columns, strict=True)))

    def _decoded(self, column: Input, cells: Floats) -> Any:
        if levels := self.codes[column.name]:
            gap = None if None in column.known else np.nan
            values = np.array([*levels, gap, _UNSEEN_TEXT], object)
            return values[np.nan_to_num(cells, nan=-2).astype(np.int64)]
        if column.passed_as == "text":
            return np.array([x if is_gap(x) else as_text(x) for x in cells.tolist()], object)
        return cells


@contextmanager
def _asking() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"):
        try:
            yield
        except Exception as error:  # Each library has errors of its own.
            raise RefusedError(summary(error)) from error
