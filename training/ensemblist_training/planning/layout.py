"""Which rows train, validate and test."""

import math
from dataclasses import dataclass

import numpy as np

from ensemblist.arrays import Integers
from ensemblist.errors import InputError
from ensemblist.schema.columns import Schema
from ensemblist_training import splits
from ensemblist_training.fitting.task import Workload
from ensemblist_training.options import RunOptions
from ensemblist_training.rows import Rows

_N_FOLDS = 5
_TEST_SHARE = 0.15
# Past these counts, or these shares of a huge table, more rows add little certainty.
_ENOUGH_TEST = (5000, 0.02)
_ENOUGH_VALIDATION = (10_000, 0.03)
_LEAST_VALIDATION_ROWS = 1500
_LEAST_OF_A_CLASS = 150
# About what the default run spends on one fold, in core-seconds for each cell of the table.
_FOLD_SECONDS_A_CELL = 3e-5
# A refit doubles the cost, which a few per cent more rows cannot repay.
_WORTH_A_REFIT = 0.1


@dataclass(frozen=True, kw_only=True)
class Layout:
    workload: Workload
    validation: Rows | None
    """Rows that the user set aside, as a file or a share, and that nothing learns from."""
    test: Rows | None
    """Likewise. Without them, the workload has test rows of its own, which only a refit sees."""
    refit: bool
    description: str


def lay_out(
    rows: Rows,
    schema: Schema,
    options: RunOptions,
    validation: Rows | None,
    test: Rows | None,
    n_cores: int,
) -> Layout:
    """Set the test rows aside first, then cut the rest into as many folds as the time allows."""
    task, shares, seed = schema.target.task, options.splits, options.seed
    labels = rows.without_columns()

    def hold_out(row_idx: Integers, share: float) -> splits.Split:
        """`share` is of the whole file."""
        share *= len(rows) / len(row_idx)
        if share >= 1:
            raise InputError("The shares in [splits] leave no rows to train on. Lower them.")
        rest_idx, held_idx = splits.hold_out(labels.take(row_idx), task, share, seed)
        return row_idx[rest_idx], row_idx[held_idx]

    test_share = shares.test or min(_TEST_SHARE, _enough(len(rows), *_ENOUGH_TEST))
    rest_idx, test_idx = hold_out(np.arange(len(rows)), 0.0 if test else test_share)
    rest_idx, validation_idx = hold_out(rest_idx, 0.0 if validation else shares.validation or 0.0)
    validation = validation or rows.take(validation_idx) or None
    # With times, a refit on the test rows would know what came after the validation rows.
    sets_aside = bool(shares.test or (len(validation_idx) and rows.times is not None))
    test = test or (rows.take(test_idx) if sets_aside else None) or None

    rest = labels.take(rest_idx)
    n_folds = shares.folds or max(_N_FOLDS, int(1 / _enough(len(rest), *_ENOUGH_VALIDATION)))
    every = splits.folds(rest, task, n_folds, seed)
    n_used = shares.folds or _affordable_folds(rest, schema, n_folds, options.budget * n_cores)
    folds = every[-n_used:]  # The last ones, because under --time they learn from the most rows.
    own_test_idx = test_idx[:0] if test else test_idx
    # With groups and times some rows are in no part, because they would give a held part away.
    usable = np.full(len(rows), not sets_aside)
    usable[rest_idx], usable[validation_idx], usable[test_idx] = True, False, not test
    renumbered = np.cumsum(usable) - 1
    rows = rows if usable.all() else rows.take(np.flatnonzero(usable))
    workload = Workload(
        schema=schema,
        rows=rows,
        folds=[(renumbered[rest_idx[train]], renumbered[rest_idx[held]]) for train, held in folds],
        test_idx=renumbered[own_test_idx],
        rebalance=options.rebalance,
        seed=seed,
    )
    adds_many_rows = len(folds[-1][0]) < (1 - _WORTH_A_REFIT) * len(rows)
    return Layout(
        workload=workload,
        validation=validation,
        test=test,
        refit=adds_many_rows or rows.times is not None or len(folds) > 2,
        description="the rows set aside" if validation else _describe(len(folds), len(every), rows),
    )


def _enough(n_rows: int, count: int, share: float) -> float:
    return max(count / n_rows, share)


def _affordable_folds(rows: Rows, schema: Schema, n_folds: int, core_seconds: float) -> int:
    """As many as the time allows, or more where fewer would leave too few rows to judge by."""
    n_outputs = len(schema.target.classes) if schema.target.task == "multiclass" else 1
    fold_seconds = _FOLD_SECONDS_A_CELL * len(rows) * (schema.width + 15) * n_outputs**0.7
    affordable = int(core_seconds / fold_seconds) - 1  # The refit costs about one more.
    needed_share = _LEAST_VALIDATION_ROWS / len(rows)
    if schema.target.task == "binary":
        needed_share = max(
            needed_share, _LEAST_OF_A_CLASS / max(1, np.bincount(rows.target.astype(int)).min())
        )
    least = min(math.ceil(needed_share * n_folds), max(1, 2 * affordable + 2))
    return max(1, min(max(affordable, least), _N_FOLDS if n_folds == _N_FOLDS else 2))


def _describe(n_used: int, n_folds: int, rows: Rows) -> str:
    text = "a hold-out" if n_used == 1 else f"{n_used} folds"
    if 1 < n_used < n_folds:
        text = f"{n_used} of {n_folds} folds"
    return text + (", forward in time" if rows.times is not None else ", stratified")
