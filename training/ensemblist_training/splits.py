"""The one splitter. It keeps class shares even, groups whole and time running forward."""

import numpy as np

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.errors import InputError
from ensemblist.schema.columns import Task
from ensemblist_training.rows import Rows

Split = tuple[Integers, Integers]
"""The rows to learn from, and the rows to be scored on."""

_REGRESSION_STRATA = 10
# A group with more than this share of the rows is placed with care; the others average out.
_LARGE_GROUP = 1 / 200
_NOWHERE = -1


def hold_out(rows: Rows, task: Task, share: float, seed: int) -> Split:
    """The rest, and about `share` of the rows: the latest ones, where rows have times.

    The rest keeps a row of every class (with times, of two), even if nothing is then held out.
    With both groups and times, a row that could only break one of the rules is in neither part.
    """
    if share <= 0:
        return np.arange(len(rows)), np.arange(0)
    parts, sides = _parts(rows, task, np.array([1 - share, share]), seed)
    parts = np.where(parts == sides, parts, _NOWHERE)
    if task != "regression" and not _varies(rows.times):
        lost = np.isin(rows.target, rows.target[parts == 0], invert=True)
        if lost.any():
            units = _units(rows)
            first_rows = np.flatnonzero(lost)[np.unique(rows.target[lost], return_index=True)[1]]
            parts[np.isin(units, units[first_rows])] = 0
    rest, held = np.flatnonzero(parts == 0), np.flatnonzero(parts == 1)
    if not len(held) or not _can_learn(rows.target[rest], task):
        return np.arange(len(rows)), np.arange(0)
    return rest, held


def folds(rows: Rows, task: Task, n_folds: int, seed: int) -> list[Split]:
    """Up to `n_folds` splits, whose validation parts do not overlap.

    With times, each learns only from earlier rows, so the first rows are in no validation part. Nor
    is the only row of a class. A fold that would be empty or learn from one class is left out; a
    very rare class can still be absent from a fold's training rows.
    """
    in_time = _varies(rows.times)
    n_parts = n_folds + in_time
    parts, sides = _parts(rows, task, np.full(n_parts, 1 / n_parts), seed)
    # No model can know a class from its own only row, and that one error would swamp a log loss.
    can_be_scored = np.ones(len(rows), np.bool_)
    if task != "regression":
        classes = rows.target.astype(np.int64)
        can_be_scored = np.bincount(classes)[classes] > 1
    splits = []
    for part in range(n_parts):
        train_idx = np.flatnonzero((sides != part) & ((parts < part) | (not in_time)))
        validation_idx = np.flatnonzero((sides == part) & (parts == part) & can_be_scored)
        if len(validation_idx) and _can_learn(rows.target[train_idx], task):
            splits.append((train_idx, validation_idx))
    if not splits:
        raise InputError(
            f"The {len(rows)} rows cannot be split so that a model has two classes to learn from "
            "and other rows to be scored on. Add rows, or check --group and --time."
        )
    return splits


def _varies(values: Floats | Integers | None) -> bool:
    return values is not None and len(values) > 0 and bool(values.min() < values.max())


def _can_learn(target: Floats, task: Task) -> bool:
    return len(target) > 0 if task == "regression" else _varies(target)


def _units(rows: Rows) -> Integers:
    """What moves as one, numbered from 0. An inner split of a single group can only split rows."""
    if rows.groups is None or not _varies(rows.groups):
        return np.arange(len(rows))
    return np.unique(rows.groups, return_inverse=True)[1]


def _parts(rows: Rows, task: Task, shares: Floats, seed: int) -> tuple[Integers, Integers]:
    """Each row's part, where part i is to get `shares[i]` of the rows, and the part of its group.

    The two differ only with both groups and times, where a group can outlast a stretch of time.
    """
    rng = np.random.default_rng(seed)
    units = _units(rows)
    if rows.times is None or not _varies(rows.times):
        parts = _deal(units, _strata(rows.target, task), shares, rng)[units]
        return parts, parts
    parts = _in_order(rows.times, shares)
    if not _varies(rows.groups):
        return parts, parts
    mean_parts = np.bincount(units, parts) / np.bincount(units)
    return parts, _in_order((mean_parts + rng.random(len(mean_parts)) * 1e-9)[units], shares)


def _in_order(times: Floats, shares: Floats) -> Integers:
    """Consecutive stretches. Equal times share one, and neither the first nor the last is empty."""
    _, moments, counts = np.unique(times, return_inverse=True, return_counts=True)
    middles = (counts.cumsum() - counts / 2) / len(times)
    parts = np.searchsorted(shares.cumsum()[:-1], middles)
    parts[0], parts[-1] = 0, len(shares) - 1
    return np.asarray(parts[moments])


def _strata(target: Floats, task: Task) -> Integers:
    if task != "regression":
        return target.astype(np.int64)
    n_strata = min(_REGRESSION_STRATA, len(target) // 20 + 1)
    return np.searchsorted(np.quantile(target, np.arange(1, n_strata) / n_strata), target)


def _deal(units: Integers, strata: Integers, shares: Floats, rng: np.random.Generator) -> Integers:
    """Each unit's part, such that every part gets its share of every stratum."""
    sizes, totals = np.bincount(units), np.bincount(strata)
    wanted = np.outer(shares, totals)
    parts = np.full(len(sizes), _NOWHERE)
    large = rng.permutation(np.flatnonzero(sizes > max(1, _LARGE_GROUP * len(units))))
    if len(large):
        is_large = np.isin(units, large)
        places = np.searchsorted(np.sort(large), units[is_large])
        cells = np.bincount(places * len(totals) + strata[is_large], None, len(large) * len(totals))
        counts = cells.reshape(len(large), -1)[np.argsort(np.argsort(large))]
        parts[large] = _place_largest_first(counts.astype(np.float64), wanted)

    # A group of several classes counts as the rarest of them.
    by_rarity = np.argsort(totals)
    rarest = np.full(len(sizes), len(totals))
    np.minimum.at(rarest, units, np.argsort(by_rarity)[strata])
    waiting = rng.permutation(np.flatnonzero(parts == _NOWHERE))
    waiting = waiting[np.argsort(rarest[waiting].astype(np.int16), kind="stable")]
    for members in np.split(waiting, np.flatnonzero(np.diff(rarest[waiting])) + 1):
        if len(members):
            room = np.maximum(wanted[:, by_rarity[rarest[members[0]]]], 1e-9)
            ends = sizes[members].cumsum()
            # The random start spreads classes of a row or two over all the parts.
            positions = (ends - rng.random() * sizes[members]) / ends[-1]
            parts[members] = np.searchsorted(room.cumsum()[:-1] / room.sum(), positions)
    return parts


def _place_largest_first(counts: Matrix, wanted: Matrix) -> Integers:
    """Give each group to the part that most lacks its strata, and take it off `wanted`."""
    quotas = np.maximum(wanted, 1e-9)
    parts = np.empty(len(counts), np.int64)
    for group in np.argsort(-counts.sum(axis=1), kind="stable"):
        lack = ((wanted - counts[group] / 2) / quotas) @ (counts[group] / quotas.sum(axis=0))
        parts[group] = lack.argmax()
        wanted[parts[group]] -= counts[group]
    return parts
