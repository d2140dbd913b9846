"""Encodings of categories. A level that is rare in these rows is treated like an unseen one."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.errors import InputError
from ensemblist.graph.steps.encodings import Lookup, OneHot
from ensemblist.schema.columns import Task
from ensemblist_training import splits
from ensemblist_training.features.features import Features
from ensemblist_training.rows import Rows

_FEWEST_ROWS = 3
_MOST_CLASSES = 4
# A level's mean is drawn toward the overall mean as if by this many more rows.
_PRIOR_ROWS = 8.0
# Where `Lookup` keeps the entries for a gap, an unseen level, and the first code.
_MISSING, _UNSEEN, _FIRST = range(3)


def common_levels(categories: Features, most: int) -> Features:
    """Up to `most` codes: the commonest levels, then one code for all the rest. Gaps stay gaps."""
    tables, n_levels, level_names = [], [], {}
    for column, name in enumerate(categories.names):
        counts = _counts(categories, column)[_FIRST:]
        commonest = np.argsort(-counts, kind="stable")[: most - 1]
        kept = np.sort(commonest[counts[commonest] >= _FEWEST_ROWS])
        has_rest = bool(counts.sum() > counts[kept].sum())
        table = np.full(_FIRST + len(counts), len(kept) if has_rest else np.nan, float)
        table[_MISSING] = np.nan
        table[_FIRST + kept] = np.arange(len(kept))
        tables.append(table)
        n_levels.append(max(1, len(kept) + has_rest))
        known = categories.level_names.get(name, [])
        level_names[name] = [known[code] for code in kept if code < len(known)]
    recode = Lookup.of(list(range(len(categories))), tables)
    return replace(categories.through(recode, n_levels=n_levels), level_names=level_names)


def one_hot(categories: Features) -> Features:
    names = []
    for name, n_levels in zip(categories.names, categories.n_levels, strict=True):
        known = categories.level_names.get(name, [])
        unnamed = [f"rare level {code + 1}" for code in range(n_levels - len(known))]
        names += [f"{name} = {level}" for level in known + unnamed]
    return categories.through(OneHot(np.array(categories.n_levels)), names)


def frequencies(categories: Features) -> Features:
    """How many rows share the level. A row does not count itself, as a new row would not."""
    tables = [_counts(categories, column) for column in range(len(categories))]
    lookup = Lookup.of(list(range(len(categories))), tables)
    counted = categories.through(lookup, [f"rows with this {name}" for name in categories.names])
    return replace(counted, values=counted.values - 1)


def means_of(numbers: Floats, categories: Features, name: str) -> Features:
    """The mean of a feature over the rows of each level."""
    known = ~np.isnan(numbers)
    tables = [
        _level_means(_entries(codes[known]), numbers[known], np.ones(known.sum()), n_levels)
        for codes, n_levels in zip(categories.values.T, categories.n_levels, strict=True)
    ]
    names = [f"mean {name} for this {category}" for category in categories.names]
    return categories.through(Lookup.of(list(range(len(categories))), tables), names)


class TargetMeans:
    """Turns each level into its rows' mean target, or their shares of the commonest classes.

    A training row gets the mean from other folds, or a model would read its own target there.
    """

    def __init__(self, rows: Rows, task: Task, seed: int) -> None:
        self._rows, self._task, self._seed = rows, task, seed
        self._weights = np.ones(len(rows)) if rows.weights is None else rows.weights

    @cached_property
    def _targets(self) -> Matrix:
        target = self._rows.target
        if self._task != "multiclass":
            return target[np.newaxis]
        commonest = np.argsort(-np.bincount(target.astype(np.int64)))[:_MOST_CLASSES]
        return np.equal.outer(commonest, target).astype(np.float64)

    @cached_property
    def _folds(self) -> list[splits.Split]:
        try:
            # Not stratified: in exactly even folds, the other rows' classes give away this one's.
            unstratified = replace(self._rows, target=np.zeros(len(self._rows)))
            return splits.folds(unstratified, "regression", 5, self._seed)
        except InputError:
            return []

    def __call__(self, categories: Features) -> Features:
        columns, tables, names, out_of_fold = [], [], [], []
        for column, n_levels in enumerate(categories.n_levels):
            entries = _entries(categories.values[:, column])
            for target in self._targets:
                columns.append(column)
                names.append(f"mean target for this {categories.names[column]}")
                tables.append(_level_means(entries, target, self._weights, n_levels))
                out_of_fold.append(self._out_of_fold(entries, target, n_levels, tables[-1]))
        means = categories.through(Lookup.of(columns, tables), names)
        return replace(means, values=np.column_stack(out_of_fold)) if columns else means

    def _out_of_fold(
        self, entries: Integers, target: Floats, n_levels: int, whole: Floats
    ) -> Floats:
        overall = whole[_UNSEEN]
        means = np.full(len(entries), overall)
        for train_idx, held_idx in self._folds:
            weights = self._weights[train_idx]
            table = _level_means(entries[train_idx], target[train_idx], weights, n_levels)
            # Shifted so that an unseen level has one value in every fold, not a mark of its fold.
            means[held_idx] = table[entries[held_idx]] - table[_UNSEEN] + overall
        return means


def _entries(codes: Floats) -> Integers:
    """Each code's place in a `Lookup` table."""
    return np.where(np.isnan(codes), _MISSING, np.maximum(codes + _FIRST, _UNSEEN)).astype(np.int64)


def _counts(categories: Features, column: int) -> Floats:
    size = _FIRST + categories.n_levels[column]
    return np.bincount(_entries(categories.values[:, column]), minlength=size).astype(np.float64)


def _level_means(entries: Integers, values: Floats, weights: Floats, n_levels: int) -> Floats:
    prior_weight = _PRIOR_ROWS * (weights.mean() if weights.any() else 1.0)
    overall = values @ weights / weights.sum() if weights.any() else 0.0
    sums = np.bincount(entries, values * weights, _FIRST + n_levels)
    totals = np.bincount(entries, weights, _FIRST + n_levels)
    means: Floats = (sums + overall * prior_weight) / (totals + prior_weight)
    means[_UNSEEN] = overall
    return means
