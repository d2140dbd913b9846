"""Finding columns that merely restate the target.

A strong feature foretells the target. A restatement is also foretold by it: it holds nothing else.
"""

import numpy as np

from ensemblist.arrays import Flags, Floats, Integers, Matrix
from ensemblist.schema.columns import Task

_SAMPLE_ROWS = 1000
# In a table this small, an honest column matches the target by luck.
_FEWEST_ROWS = 20
_MOST_SLIPS = 0.02
_LEAST_FILLED = 0.25
_UNEXPLAINED_VARIANCE = 5e-5


def find_restatements(matrix: Matrix, target: Floats, task: Task) -> Flags:
    """For each column. A sample clears most of them; all the rows decide on the rest."""
    found = np.zeros(matrix.shape[1], np.bool_)
    if len(target) < _FEWEST_ROWS:
        return found
    restates = _restates_value if task == "regression" else _restates_class
    sample = _sample(target, task)
    suspects = np.flatnonzero(restates(matrix[sample], target[sample], 3 * _MOST_SLIPS))
    if len(suspects):
        rows = sample if task == "regression" else slice(None)
        found[suspects] = restates(matrix[:, suspects][rows], target[rows], _MOST_SLIPS)
    if task == "regression" and len(np.unique(target[sample])) <= len(sample) / _FEWEST_ROWS:
        # Marks can be restated as words, whose codes are in no order.
        found |= _restates_class(matrix[sample], target[sample], _MOST_SLIPS)
    return found


def numbers_sorted_rows(matrix: Matrix, target: Floats, task: Task) -> Flags:
    """For each column: whether it counts up or down, by any steps, through rows sorted by class."""
    found = np.zeros(matrix.shape[1], np.bool_)
    n_runs = np.count_nonzero(np.diff(target)) + 1
    if task == "regression" or len(target) < _FEWEST_ROWS or n_runs > target.max() + 1:
        return found
    directions = np.sign(np.diff(matrix[:_FEWEST_ROWS], axis=0))
    suspects = np.flatnonzero(abs(directions.mean(axis=0)) == 1)
    steps = np.diff(matrix[:, suspects], axis=0) * directions[0, suspects]
    found[suspects] = ((steps > 0) & (steps % 1 == 0)).all(axis=0)
    return found


def _sample(target: Floats, task: Task) -> Integers:
    """In random order, with every class in it."""
    rng = np.random.default_rng(0)
    drawn = rng.choice(len(target), min(len(target), 4 * _SAMPLE_ROWS), replace=False)
    if task == "regression":
        return drawn[:_SAMPLE_ROWS]
    classes = target.astype(np.int64)
    counts = np.bincount(classes)
    chances = _SAMPLE_ROWS / np.count_nonzero(counts) / counts[classes]
    return np.flatnonzero(rng.random(len(target)) < chances)


def _restates_class(matrix: Matrix, target: Floats, most_slips: float) -> Flags:
    """Each class has a value of its own, or the column is empty for one of two classes alone."""
    _, classes, counts = np.unique(target, return_inverse=True, return_counts=True)
    # Slips count against the errors of always answering the commonest class.
    allowed = most_slips * (len(target) - counts.max())
    is_missing = np.isnan(matrix)
    usual = np.array([_medians(matrix[classes == idx]) for idx in range(len(counts))])
    gaps = np.fmin.reduce(np.diff(np.sort(usual, axis=0), axis=0), axis=0, initial=np.inf)
    n_slips = (abs(matrix - usual[classes]) > gaps / 8).sum(axis=0)
    present = 1 - is_missing.mean(axis=0)
    found = (
        (gaps > 0) & np.isfinite(gaps) & (present >= _LEAST_FILLED) & (n_slips <= allowed * present)
    )
    if len(counts) == 2:
        n_unlike = (is_missing != classes[:, None]).sum(axis=0)
        found |= np.minimum(n_unlike, len(target) - n_unlike) <= allowed
    return np.asarray(found)


def _medians(matrix: Matrix) -> Floats:
    """A middle value of each column, gaps aside; several times quicker than `np.nanmedian`."""
    middles = (~np.isnan(matrix)).sum(axis=0) // 2
    return np.take_along_axis(np.sort(matrix, axis=0), middles[None], axis=0).ravel()


def _restates_value(matrix: Matrix, target: Floats, most_slips: float) -> Flags:
    """The column moves in step with the target: in other units, rounded, or on a log scale."""
    order = np.argsort(target, kind="stable")
    matrix, target = matrix[order], target[order]
    steps = np.diff(matrix, axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    n_steps = rises + falls
    n_values = np.count_nonzero(np.diff(target))
    # A few steps are a band of the target, or luck, and not the target itself.
    enough = n_steps >= max(2, min(_FEWEST_ROWS, n_values / 2))
    in_step = np.minimum(rises, falls) <= most_slips * n_steps
    enough &= (~np.isnan(matrix)).mean(axis=0) >= _LEAST_FILLED

    # A few giants make any two sizes correlate, so the ordinary rows must lie on a line as well.
    middle = slice(len(target) // 10, -len(target) // 10)
    is_linear = _unexplained(matrix, target) < _UNEXPLAINED_VARIANCE
    is_linear &= ~(_unexplained(matrix[middle], target[middle]) > 4 * _UNEXPLAINED_VARIANCE)
    return np.asarray(enough & (in_step | is_linear))


def _unexplained(matrix: Matrix, target: Floats) -> Floats:
    """For each column, the share of variance that a line leaves; NaN where there is none."""
    is_present = ~np.isnan(matrix)
    with np.errstate(all="ignore"):
        x, y = (np.where(is_present, values, 0.0) for values in (matrix, target[:, None]))
        x, y = (is_present * (v - v.sum(axis=0) / is_present.sum(axis=0)) for v in (x, y))
        explained = (x * y).sum(axis=0) ** 2 / ((x * x).sum(axis=0) * (y * y).sum(axis=0))
    return np.asarray(1 - explained)
