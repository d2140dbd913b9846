"""Finding rows that are copies, so that no model is scored on a row that it was taught."""

import numpy as np

from ensemblist.arrays import Flags, Floats, Integers, Matrix
from ensemblist.schema.row_keys import row_keys

# Equal rows are no copies where chance alone would give this many of them.
_BY_CHANCE = 5.0
_MANY_ROWS = 10
_COMMON_SHARE = 0.05
_LARGEST_JOINED_SHARE = 0.25
_N_ROWS_CONSULTED = 1000
_TIMES_LESS_THAN_CHANCE = 20


def find_copies(matrix: Matrix, target: Floats) -> Integers | None:
    """A number for each row, which copies share; None where there are no copies.

    Some rows are equal only because their values are common, as in a table of a few categories.
    New rows will repeat them too, and holding them all back would test the wrong thing.
    """
    keys = row_keys(matrix)
    if np.diff(np.sort(keys)).all():
        return None
    _, first, patterns, counts = np.unique(keys, True, True, True)
    outcomes_differ = np.bincount(patterns, target != target[first][patterns]) > 0
    is_common = (counts >= _MANY_ROWS) & (outcomes_differ | (counts > _COMMON_SHARE * len(keys)))
    repeated = np.flatnonzero((counts > 1) & ~is_common)
    is_copy = np.zeros(len(counts), np.bool_)
    is_copy[repeated] = ~_is_likely(matrix, first[repeated])
    if not is_copy.any():
        return None
    return np.where(is_copy[patterns], first[patterns], np.arange(len(keys)))


def find_stamped_copies(matrix: Matrix, target: Floats, is_date: Flags) -> Integers | None:
    """As `find_copies`, for rows that were saved again with a new date or reference number.

    Rows also agree in all else by chance, but then their targets do not.
    """
    head = np.sort(matrix[:_N_ROWS_CONSULTED], axis=0)
    is_reference = (head % 1 == 0).all(axis=0) & (np.diff(head, axis=0) > 0).all(axis=0)
    is_stamp = is_date | is_reference
    if not is_stamp.any() or is_stamp.all():
        return None
    copies = find_copies(matrix[:, ~is_stamp], target)
    if copies is None:
        return None
    later = np.flatnonzero(copies != np.arange(len(copies)))
    strangers = np.random.default_rng(0).permutation(target)[: len(later)]
    n_unlike = int(np.count_nonzero(target[later] != target[copies[later]]))
    n_by_chance = np.count_nonzero(target[later] != strangers)
    return copies if n_by_chance >= _TIMES_LESS_THAN_CHANCE * max(1, n_unlike) else None


def _is_likely(matrix: Matrix, row_idx: Integers) -> Flags:
    """Whether independent columns would often come together as in these rows."""
    expected = np.full(len(row_idx), float(len(matrix)))
    for column in matrix.T:
        if not (expected >= _BY_CHANCE).any():
            break
        values, counts = np.unique(column, return_counts=True)
        expected *= counts[np.searchsorted(values, column[row_idx])] / len(matrix)
    return expected >= _BY_CHANCE


def join_groups(entities: Integers, copies: Integers) -> Integers:
    """Groups that keep both entities and copies whole, or the entities alone where copies would
    chain so many of them together that no split is left."""
    joined, largest = entities, np.bincount(entities).max()
    while True:
        before = joined
        for keys in (copies, entities):
            lowest = np.full(keys.max() + 1, joined.max())
            np.minimum.at(lowest, keys, joined)
            joined = lowest[keys]
        if np.bincount(joined).max() > max(largest, _LARGEST_JOINED_SHARE * len(joined)):
            return entities
        if (joined == before).all():
            return joined
