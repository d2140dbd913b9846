"""Steps that derive new features from old ones."""

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import brief_kernel
from ensemblist.graph.node import Step, require, require_indices

OPERATORS = "+-*/"
DATE_PARTS = ("month", "day", "weekday", "day of year", "hour")

# Trees that work in float32 refuse anything much larger.
_LARGEST = 1e38
_SECONDS_A_DAY = 86_400


class Arithmetic(Step):
    """Output i is `x[left[i]] OPERATORS[operators[i]] x[right[i]]`, or missing if not finite."""

    left: Indices
    operators: Indices
    right: Indices

    def check(self, width: int) -> int:
        require(len(self.left) == len(self.operators) == len(self.right), "whole expressions")
        require_indices(np.concatenate([self.left, self.right]), width, "columns")
        require_indices(self.operators, len(OPERATORS), "operators")
        return len(self.operators)

    def run(self, matrix: Matrix) -> Matrix:
        return _calculate(matrix, self.left, self.operators, self.right)


@brief_kernel
def _calculate(matrix: Matrix, left: Indices, operators: Indices, right: Indices) -> Matrix:
    out = np.empty((len(matrix), len(operators)))
    for row in range(len(matrix)):
        for i in range(len(operators)):
            a, b = matrix[row, left[i]], matrix[row, right[i]]
            value = (a + b, a - b, a * b, a / b)[operators[i]]
            out[row, i] = value if abs(value) < _LARGEST else np.nan
    return out


class Ramps(Step):
    """Output i climbs from 0 to 1 as column `columns[i]` goes from `starts[i]` to `ends[i]`."""

    columns: Indices
    starts: Floats
    ends: Floats

    def check(self, width: int) -> int:
        require(len(self.columns) == len(self.starts) == len(self.ends), "two ends for each ramp")
        require_indices(self.columns, width, "columns")
        return len(self.columns)

    def run(self, matrix: Matrix) -> Matrix:
        return _climb(matrix, self.columns, self.starts, self.ends)


@brief_kernel
def _climb(matrix: Matrix, columns: Indices, starts: Floats, ends: Floats) -> Matrix:
    out = np.empty((len(matrix), len(columns)))
    for row in range(len(matrix)):
        for i in range(len(columns)):
            height = (matrix[row, columns[i]] - starts[i]) / (ends[i] - starts[i])
            out[row, i] = min(max(height, 0.0), 1.0)
    return out


class DateParts(Step):
    """From seconds since 1970: the first of `DATE_PARTS` for every column, then the second..."""

    def check(self, width: int) -> int:
        return width * len(DATE_PARTS)

    def run(self, matrix: Matrix) -> Matrix:
        with np.errstate(invalid="ignore"):
            whole_days, seconds = np.divmod(matrix, _SECONDS_A_DAY)
            days = whole_days.astype("datetime64[D]")
            months, years = days.astype("datetime64[M]"), days.astype("datetime64[Y]")
            parts = [
                (months - years) / np.timedelta64(1, "M") + 1,
                (days - months) / np.timedelta64(1, "D") + 1,
                (whole_days + 3) % 7 + 1,  # 1970 began on a Thursday.
                (days - years) / np.timedelta64(1, "D") + 1,
                seconds / 3600,
            ]
        return np.concatenate(parts, axis=1)
