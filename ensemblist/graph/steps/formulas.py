"""An imported pipeline's imputers, scalers and encoders, run as one step.

A step for each would cost more than a forest does on one row.
"""

import math
from enum import IntEnum

import numpy as np

from ensemblist.arrays import Floats, Indices, Matrix
from ensemblist.graph.jit import inlined, kernel
from ensemblist.graph.node import Step, require, require_indices


class Operation(IntEnum):
    """On the operands x, y and z. The numbers are stored, so they never change."""

    EQUAL = 0
    """1 or 0. NaN equals NaN."""
    AT_LEAST = 1
    WHERE = 2
    """y where x is not 0, and z elsewhere."""
    ADD = 3
    SUBTRACT = 4
    MULTIPLY = 5
    DIVIDE = 6
    SINGLE = 7
    """x rounded to float32."""
    MAP = 8
    """The table holds sorted keys, then their values. Gives y for NaN, and z for another key."""
    BIN = 9
    """How many of the table's sorted edges are at most x."""
    INTERPOLATE = 10
    """The table holds sorted knots, then their values, as for `np.interp`."""
    ABS = 11
    SQRT = 12
    LOG = 13
    LOG1P = 14
    EXP = 15
    EXPM1 = 16
    PROBIT = 17
    """The standard normal's quantile, for x not within 1e-8 of 0 or 1."""


class Formulas(Step):
    """A program without branches, run on each row.

    It works on numbered registers: the row's cells, then `constants`, then one for the result of
    each operation in turn.
    """

    constants: Floats
    program: Indices
    """Six numbers for each operation: its kind, three registers, and its slice of `tables`."""
    tables: Floats
    outputs: Indices
    """Registers."""

    @property
    def operations(self) -> Indices:
        return self.program[::6]

    def check(self, width: int) -> int:
        require(len(self.program) % 6 == 0, "six numbers for each operation")
        program = self.program.reshape(-1, 6)
        results = width + len(self.constants) + np.arange(len(program))
        operands, starts, ends = program[:, 1:4], program[:, 4], program[:, 5]
        require_indices(self.operations, len(Operation), "operations")
        require(((operands >= 0) & (operands < results[:, None])).all(), "earlier registers")
        require(((starts >= 0) & (starts <= ends) & (ends <= len(self.tables))).all(), "tables")
        is_line = self.operations == Operation.INTERPOLATE
        require((ends - starts >= 2)[is_line].all(), "at least one knot to interpolate")
        require_indices(self.outputs, width + len(self.constants) + len(program), "outputs")
        return len(self.outputs)

    def run(self, matrix: Matrix) -> Matrix:
        out = np.empty((len(matrix), len(self.outputs)))
        _run(matrix, self.constants, self.program, self.tables, self.outputs, out)
        return out


@inlined
def _count_up_to(ascending: Floats, x: float) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] <= x:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def find(ascending: Floats, x: float) -> int:
    """The position of x, or -1."""
    i = _count_up_to(ascending, x) - 1
    return i if i >= 0 and ascending[i] == x else -1


@inlined
def _interpolate(knots: Floats, values: Floats, x: float) -> float:
    i = _count_up_to(knots, x) - 1
    if i < 0 or i == len(knots) - 1:
        return x if np.isnan(x) else float(values[max(i, 0)])
    slope = (values[i + 1] - values[i]) / (knots[i + 1] - knots[i])
    return float(slope * (x - knots[i]) + values[i])


@inlined
def _probit(p: float) -> float:
    # Newton's method on the logarithm of the nearer tail, which is nearly a parabola.
    tail = min(p, 1 - p)
    x = math.sqrt(-2 * math.log(2 * tail))
    for _ in range(6):
        beyond = math.erfc(x / math.sqrt(2)) / 2
        x += math.log(beyond / tail) * beyond * math.sqrt(2 * math.pi) * math.exp(x * x / 2)
    return x if p > 0.5 else -x


@inlined
def _arithmetic(operation: int, x: float, y: float, z: float) -> float:
    if operation == Operation.EQUAL:
        return 1.0 if x == y or (np.isnan(x) and np.isnan(y)) else 0.0
    if operation == Operation.AT_LEAST:
        return 1.0 if x >= y else 0.0
    if operation == Operation.WHERE:
        return y if x != 0 else z
    if operation == Operation.ADD:
        return x + y
    if operation == Operation.SUBTRACT:
        return x - y
    if operation == Operation.MULTIPLY:
        return x * y
    return x / y if operation == Operation.DIVIDE else np.float64(np.float32(x))


@inlined
def _from_table(operation: int, table: Floats, x: float, y: float, z: float) -> float:
    if operation == Operation.BIN:
        return float(_count_up_to(table, x))
    keys, values = table[: len(table) // 2], table[len(table) // 2 :]
    if operation == Operation.INTERPOLATE:
        return _interpolate(keys, values, x)
    i = find(keys, x)
    return float(values[i]) if i >= 0 else y if np.isnan(x) else z


@inlined
def _function(operation: int, x: float) -> float:
    if operation == Operation.ABS:
        return abs(x)
    if operation == Operation.SQRT:
        return math.sqrt(x)
    if operation == Operation.LOG:
        return math.log(x)
    if operation == Operation.LOG1P:
        return math.log1p(x)
    if operation == Operation.EXP:
        return math.exp(x)
    return math.expm1(x) if operation == Operation.EXPM1 else _probit(x)


@kernel
def _run(
    matrix: Matrix,
    constants: Floats,
    program: Indices,
    tables: Floats,
    outputs: Indices,
    out: Matrix,
) -> None:
    width = matrix.shape[1]
    first_result = width + len(constants)
    registers = np.empty(first_result + len(program) // 6)
    for i in range(len(constants)):
        registers[width + i] = constants[i]
    for row in range(len(matrix)):
        for i in range(width):
            registers[i] = matrix[row, i]
        for i in range(len(program) // 6):
            at = 6 * i
            operation = program[at]
            x = registers[program[at + 1]]
            y = registers[program[at + 2]]
            z = registers[program[at + 3]]
            if operation <= Operation.SINGLE:
                result = _arithmetic(operation, x, y, z)
            elif operation <= Operation.INTERPOLATE:
                result = _from_table(operation, tables[program[at + 4] : program[at + 5]], x, y, z)
            else:
                result = _function(operation, x)
            registers[first_result + i] = result
        for i in range(len(outputs)):
            out[row, i] = registers[outputs[i]]
