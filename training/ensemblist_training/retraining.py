"""Repeating the live version's run on new data, and judging the result against the live model."""

from dataclasses import replace
from math import inf
from typing import Literal

import msgspec
import numpy as np

from ensemblist.arrays import Integers
from ensemblist.errors import InputError
from ensemblist.manifest import Interval
from ensemblist.metrics.scoring import score
from ensemblist.model import Model, decide
from ensemblist.registry.compatibility import target_changes
from ensemblist.report.figures import significant
from ensemblist.tables.options import ReadOptions
from ensemblist.tables.table import Table
from ensemblist.version import Version
from ensemblist_training.api import TrainedRun, options_of
from ensemblist_training.comparing.fingerprints import times_seen
from ensemblist_training.comparing.paired import paired_test
from ensemblist_training.options import RunOptions

FEWEST_ROWS = 30
# A combination of values that training met this often is a common one, not a row to remember.
_COMMON = 20
_ADVICE = "Give rows that neither has seen with --test FILE."


class Judgement(msgspec.Struct, frozen=True):
    verdict: Literal["better", "tied", "worse", "incomparable"]
    """Of the new champion, against the live model."""
    reason: str
    n_rows: int = 0
    gain: float | None = None
    """How much lower the new champion's error is."""
    interval: Interval | None = None


def repeated_options(live: Version, budget: float | None, reading: ReadOptions) -> RunOptions:
    if live.manifest.origin == "imported":
        raise InputError(
            f"The live version of {live.predictor!r} was imported, so it has no training settings "
            f"to repeat. Use `import` or `train` with --name {live.predictor}."
        )
    if budget is not None and not 0 < budget < inf:
        raise InputError(f"--budget is a number of seconds above 0, not {budget:g}.")
    options = options_of(live.manifest)
    # Left to inference, a count that takes few values in the new file would become classes.
    is_regression = live.manifest.schema.target.task == "regression"
    columns = msgspec.structs.replace(
        options.columns,
        task="regression" if is_regression else options.columns.task,
        reading=options.columns.reading if reading == ReadOptions() else reading,
    )
    return msgspec.structs.replace(options, columns=columns, budget=budget or options.budget)


def judge(run: TrainedRun, live: Version, live_model: Model, *, has_test_file: bool) -> Judgement:
    """The paired test, on those of the run's test rows that neither side learned from."""
    new, target, metric = run.version, live.manifest.schema.target, live.manifest.metric
    if change := next(target_changes(target, new.manifest.schema.target), None):
        return Judgement("incomparable", f"The two cannot be compared, since {change}.")
    if run.test is None or run.test.table_idx is None or run.test_scores is None:
        return Judgement("incomparable", f"The run had no test rows. {_ADVICE}")
    try:
        matrix = live.encoder.encode(_take(run.test_table, run.test.table_idx)).matrix
    except InputError as error:
        return Judgement("incomparable", f"The live version cannot read the test rows. {error}")

    if has_test_file:
        counts = np.stack([times_seen(live, matrix), times_seen(new, run.test.matrix)])
        unseen = np.flatnonzero(((counts == 0) | (counts >= _COMMON)).all(axis=0))
        answer = new.model().answer(run.test.matrix[unseen])
    else:
        unseen = np.flatnonzero(times_seen(live, matrix) == 0)
        answer = decide(target, new.model().record.threshold, run.test_scores[unseen])
    rows, n_rows = run.test.take(unseen), len(unseen)
    if n_rows < FEWEST_ROWS:
        reason = (
            f"Too few rows to compare on: of {len(run.test):,} test rows, {n_rows} are new to both "
            f"versions, and it takes {FEWEST_ROWS}. {_ADVICE}"
        )
        return Judgement("incomparable", reason, n_rows)

    answers = answer, live_model.answer(matrix[unseen])
    ours, theirs = (
        score(target, rows.target, it, rows.weights, metrics=[metric]) for it in answers
    )
    if why := ours.undefined.get(metric) or theirs.undefined.get(metric):
        return Judgement("incomparable", f"{metric} is undefined here: {why}. {_ADVICE}", n_rows)
    verdict, gain, interval = paired_test(metric, target, rows, *answers)
    words = {"better": "better", "tied": "not proven better", "worse": "worse"}[verdict]
    new_figure, live_figure = (significant(it.figures[metric] or 0) for it in (ours, theirs))
    reason = (
        f"On {n_rows:,} rows that neither learned from, the new champion has {metric} "
        f"{new_figure} and the live model {live_figure}: {words}."
    )
    return Judgement(verdict, reason, n_rows, gain, interval)


def _take(table: Table, row_idx: Integers) -> Table:
    numbers = None if table.row_numbers is None else table.row_numbers[row_idx]
    return replace(table, frame=table.frame[row_idx], row_numbers=numbers)
