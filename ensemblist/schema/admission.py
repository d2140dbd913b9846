"""Holding callers' rows to an imported model's limits.

The graph itself answers any row, so made-up rows (probes, explanations) need no such care.
"""

from collections.abc import Sequence

import numpy as np

from ensemblist.arrays import Flags, Floats, Indices, Matrix
from ensemblist.graph.jit import kernel
from ensemblist.graph.steps.formulas import find
from ensemblist.schema.columns import Schema
from ensemblist.schema.limits import Limit
from ensemblist.schema.picking import CellError

# The columns of `Admission._rules`, which has a row for each limit.
_SLOT, _REFUSES_MISSING, _LOWEST, _HIGHEST, _FIRST_ALLOWED, _END_ALLOWED = range(6)
_MOST_VALUES_LISTED = 12


class Admission:
    """Raises KeyError for a limit on a column that the schema lacks."""

    def __init__(self, model_name: str, limits: Sequence[Limit], schema: Schema) -> None:
        self._model_name = model_name
        self._limits = limits
        self._columns = {column.name: column for column in schema.columns}
        self._width = schema.width
        slots = {name: cells.start for name, cells in schema.slots().items() if cells}
        ends = np.cumsum([len(limit.only or ()) for limit in limits])
        self._allowed = np.array([value for limit in limits for value in limit.only or ()], float)
        self._rules = np.array(
            [
                (
                    slots[limit.column],
                    limit.refuses_missing,
                    -np.inf if limit.lowest is None else limit.lowest,
                    np.inf if limit.highest is None else limit.highest,
                    -1 if limit.only is None else end - len(limit.only),
                    end,
                )
                for limit, end in zip(limits, ends, strict=True)
            ],
            float,
        ).reshape(-1, 6)

    def admitted(self, matrix: Matrix) -> Flags:
        broken = np.empty(len(matrix), np.int32)
        self._find(matrix, broken)
        return np.asarray(broken < 0)

    def check(self, matrix: Matrix) -> None:
        """Raise CellError unless every row is admitted."""
        broken = np.empty(len(matrix), np.int32)
        if self._find(matrix, broken):
            row = int((broken >= 0).argmax())
            limit = self._limits[broken[row]]
            reason = self._reason(limit, matrix[row, int(self._rules[broken[row], _SLOT])])
            problem = f"the original of the imported model {self._model_name!r} refuses {reason}."
            raise CellError(row, limit.column, problem)

    def _find(self, matrix: Matrix, out: Indices) -> int:
        if matrix.shape[1] != self._width:
            raise ValueError(f"The schema has {self._width} columns, not {matrix.shape[1]}.")
        rows = np.ascontiguousarray(matrix, np.float64)
        return _find_broken_rules(rows, self._rules, self._allowed, out)

    def _reason(self, limit: Limit, value: float) -> str:
        if np.isnan(value):
            return "a missing value here. Send a value"
        if limit.only is None:
            if limit.lowest is not None and value < limit.lowest:
                return f"{value:g} here. Send at least {limit.lowest:g}"
            return f"{value:g} here. Send at most {limit.highest:g}"
        column = self._columns[limit.column]
        if column.type == "category":
            known = [repr(name) for code, name in enumerate(column.levels) if code in limit.only]
        else:
            known = [f"{number:g}" for number in limit.only]
        examples = f", such as {', '.join(known[:_MOST_VALUES_LISTED])}" if known else ""
        return f"a value that it was not fitted on. Send one that it knows{examples}"


@kernel
def _find_broken_rules(matrix: Matrix, rules: Matrix, allowed: Floats, out: Indices) -> int:
    """Set each row's first broken rule, or -1; return how many rows break one."""
    n_refused = 0
    for row in range(len(matrix)):
        out[row] = -1
        for i in range(len(rules)):
            value = matrix[row, int(rules[i, _SLOT])]
            if np.isnan(value):
                is_broken = rules[i, _REFUSES_MISSING] != 0
            elif rules[i, _FIRST_ALLOWED] >= 0:
                values = allowed[int(rules[i, _FIRST_ALLOWED]) : int(rules[i, _END_ALLOWED])]
                is_broken = find(values, value) < 0
            else:
                is_broken = value < rules[i, _LOWEST] or value > rules[i, _HIGHEST]
            if is_broken:
                out[row] = i
                n_refused += 1
                break
    return n_refused
