"""Bagging of any other method, each member on its own sample of the rows and the columns.

scikit-learn's bagging cannot hand a member its groups, its stopping rows or a deadline.
"""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ensemblist.arrays import Indices, Integers, Matrix
from ensemblist.errors import InputError
from ensemblist.schema.columns import Task
from ensemblist_training.compilers.answers import library_scores
from ensemblist_training.methods.catalogue import base_of
from ensemblist_training.methods.forests import MOST_LEAVES, rows_in_a_leaf
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.out_of_bag import OutOfBag
from ensemblist_training.methods.rounds import rounds_in_time
from ensemblist_training.methods.sampling import bootstrap_rows, sample_rows
from ensemblist_training.methods.scikit import count_setting
from ensemblist_training.rows import Rows

# One member may take this share of the time that is left, so that even a slow base gives a bag.
_SHARE_FOR_A_MEMBER = 1 / 3


@dataclass(frozen=True)
class Bag:
    members: list[Any]
    columns: list[Indices]

    def predict(self, matrix: Matrix) -> Matrix:
        """The mean of the members' probabilities or values."""
        pairs = zip(self.members, self.columns, strict=True)
        total = sum(library_scores(member, matrix[:, columns]) for member, columns in pairs)
        return np.asarray(total / len(self.members))


def known_settings(task: Task) -> set[str]:
    sampling = {"max_samples", "max_features", "bootstrap", "bootstrap_features"}
    return {"base", "base_settings", "n_estimators", *sampling}


def fit(job: Job) -> Fitted:
    base, started = base_of(job.settings), time.monotonic()
    is_tree = base.name == "decision_tree"
    settings = job.settings.get("base_settings", _deep_trees(job) if is_tree else {})
    n_members = count_setting(job, "n_estimators", 50 if is_tree else 10)
    n_rows, n_columns = job.rows.matrix.shape
    replaces_rows = _flag(job, "bootstrap", True)
    replaces_columns = _flag(job, "bootstrap_features", False)
    rows_each = _size(job, "max_samples", n_rows, replaces_rows)
    columns_each = _size(job, "max_features", n_columns, replaces_columns)

    rng = np.random.default_rng(job.seed)
    draw = bootstrap_rows if replaces_rows else sample_rows
    drawn_from = replace(job, rows=replace(job.rows, weights=None)) if replaces_rows else job
    bag, out_of_bag, rounds = Bag([], []), OutOfBag(job), []
    for n_done in range(1, n_members + 1):
        sample = draw(job, rows_each, rng)
        columns = np.sort(rng.choice(n_columns, columns_each, replaces_columns)).astype(np.int32)
        now = time.monotonic()
        member = base.fit(
            replace(
                _part_of(drawn_from, sample, columns),
                settings=settings,
                seed=int(rng.integers(2**31 - 1)),
                deadline=now + _SHARE_FOR_A_MEMBER * (job.deadline - now),
            )
        )
        bag.members.append(member.estimator)
        bag.columns.append(columns)
        rounds += [member.rounds] if member.rounds else []
        # Scored at once, so that the pace includes it: for neighbours it is all of the work.
        score = partial(library_scores, member.estimator)
        out_of_bag.add(sample, job.rows.matrix[:, columns], score)
        if rounds_in_time(job, n_done, started) < 1:
            break
    return Fitted(bag, round(np.mean(rounds)) if rounds else None, out_of_bag=out_of_bag.scores())


def _deep_trees(job: Job) -> dict[str, Any]:
    """Larger leaves than a forest's: these trees are more alike, and count each copy of a row."""
    return {"min_samples_leaf": 3 * rows_in_a_leaf(job), "max_leaf_nodes": MOST_LEAVES}


def _flag(job: Job, key: str, default: bool) -> bool:
    if not isinstance(value := job.settings.get(key, default), bool):
        raise InputError(f"The setting {key} must be true or false, not {value!r}.")
    return value


def _size(job: Job, key: str, n_all: int, with_replacement: bool) -> int:
    """A whole number is a count, and a fraction a share."""
    value = job.settings.get(key, 1.0)
    if isinstance(value, float) and 0 < value <= 1:
        return max(1, int(value * n_all))
    count = count_setting(job, key, n_all)
    return count if with_replacement else min(count, n_all)


def _part_of(job: Job, row_idx: Integers, columns: Indices) -> Job:
    def narrowed(rows: Rows) -> Rows:
        return replace(rows, matrix=rows.matrix.take(columns, axis=1))

    rows = job.rows.take(row_idx)
    if rows.groups is None:
        # Copies of a row must stay together in a member's own splits.
        rows = replace(rows, groups=row_idx)
    return replace(
        job,
        rows=narrowed(rows),
        stopping_rows=job.stopping_rows and narrowed(job.stopping_rows),
        n_levels=job.n_levels[columns],
        feature_names=[job.feature_names[column] for column in columns],
        level_names={
            i: job.level_names.get(column, []) for i, column in enumerate(columns.tolist())
        },
    )
