"""Steps that add up each class's evidence, column by column."""

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import inlined, kernel
from ensemblist.graph.node import Step, require, require_indices

NO_PARENT = -1


class TableSum(Step):
    """The sum of one row of `values` for each column of codes, plus `base`.

    Column i has `sizes[i]` rows, or that many for each code of its parent column, one table after
    another. A code outside its table adds nothing.
    """

    base: Floats
    sizes: Indices
    parents: Indices
    values: Matrix

    @classmethod
    def of(cls, base: Floats, tables: list[Matrix]) -> "TableSum":
        """Columns that have no parents."""
        sizes = np.array([len(table) for table in tables])
        return cls(base, sizes, np.full(len(tables), NO_PARENT), np.concatenate(tables))

    def check(self, width: int) -> int:
        require(len(self.sizes) == len(self.parents) == width, "a table for each column")
        require_indices(self.sizes, len(self.values) + 1, "sizes")
        require_indices(self.parents[self.parents != NO_PARENT], width, "parents")
        n_parent_codes = np.where(self.parents == NO_PARENT, 1.0, self.sizes[self.parents])
        shape = (self.sizes @ n_parent_codes, len(self.base))
        require(self.values.shape == shape, "a row of values for each code")
        return len(self.base)

    def run(self, matrix: Matrix) -> Matrix:
        return _sum_tables(matrix, self.base, self.sizes, self.parents, self.values)


@kernel
def _sum_tables(
    codes: Matrix, base: Floats, sizes: Indices, parents: Indices, values: Matrix
) -> Matrix:
    out = _repeated(base, len(codes))
    for row in range(len(codes)):
        start = 0
        for i in range(len(sizes)):
            parent_code, n_parent_codes = 0.0, 1
            if parents[i] != NO_PARENT:
                parent_code, n_parent_codes = codes[row, parents[i]], sizes[parents[i]]
            if 0 <= codes[row, i] < sizes[i] and 0 <= parent_code < n_parent_codes:
                found = start + int(parent_code) * sizes[i] + int(codes[row, i])
                for k in range(len(base)):
                    out[row, k] += values[found, k]
            start += n_parent_codes * sizes[i]
    return out


class SquareSum(Step):
    """Output k is `base[k]` plus the sum of `weights[i, k] * (x[i] - centres[i, k])²`."""

    base: Floats
    centres: Matrix
    weights: Matrix

    def check(self, width: int) -> int:
        shape = (width, len(self.base))
        require(self.centres.shape == self.weights.shape == shape, "arrays of (inputs, outputs)")
        return len(self.base)

    def run(self, matrix: Matrix) -> Matrix:
        return _sum_squares(matrix, self.base, self.centres, self.weights)


@kernel
def _sum_squares(matrix: Matrix, base: Floats, centres: Matrix, weights: Matrix) -> Matrix:
    out = _repeated(base, len(matrix))
    for row in range(len(matrix)):
        for i in range(len(centres)):
            for k in range(len(base)):
                out[row, k] += weights[i, k] * (matrix[row, i] - centres[i, k]) ** 2
    return out


@inlined
def _repeated(base: Floats, n_rows: int) -> Matrix:
    out = np.empty((n_rows, len(base)))
    for row in range(n_rows):
        for k in range(len(base)):
            out[row, k] = base[k]
    return out
