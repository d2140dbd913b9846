"""Telling a column that identifies an entity from an ordinary category with many levels.

Both have values that repeat. The rows of one entity are also near copies of each other, in the
target or in the other columns, so a model can score well by recognising it and learn nothing.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ensemblist.arrays import Flags, Floats, Integers, Matrix
from ensemblist.schema.inferring.usefulness import name_words
from ensemblist.schema.row_keys import row_keys
from ensemblist_training.rows import Rows

_FEWEST_ENTITIES = 20
_FEWEST_NAMED_ENTITIES = 5
_LARGEST_SHARE = 0.1
_MOST_ROWS_EACH = 50
_N_PAIRS = 1000

_BEING = (
    "(patient|subject|participant|respondent|person|individual|customer|client|user|member|account"
    "|student|employee|household|speaker|device|session|entity)"
)
# The first is proof enough. The second may be an ordinary category, so the rows must bear it out.
_NAMES_A_BEING = re.compile(rf"id|(.* )?{_BEING} ?(id|uuid|guid)|id ?{_BEING}")
_NAMES_AN_ID = re.compile(
    rf"{_BEING} ?(no|nr|nbr|num|number|code|name|hash)?|(.* )?(id|uuid|guid|key)|id .*"
)


@dataclass(frozen=True)
class Context:
    """What the rows of one entity would have in common."""

    rows: Rows
    is_category: Flags
    has_classes: bool

    @cached_property
    def is_repeat(self) -> Flags:
        """Whether each row equals an earlier one."""
        is_repeat = np.ones(len(self.rows), np.bool_)
        is_repeat[np.unique(row_keys(self.rows.matrix), return_index=True)[1]] = False
        return is_repeat


def shortlist(context: Context) -> Flags:
    """For each slot of the matrix: whether, in a sample, equal whole values have like targets."""
    rows = context.rows
    # Enough rows for a few hundred pairs, even where each entity has only two.
    n_drawn = min(len(rows), max(2000, 25 * int(len(rows) ** 0.5)))
    drawn = np.random.default_rng(0).choice(len(rows), n_drawn, replace=False)
    head = np.nan_to_num(rows.matrix[drawn[:200]])
    found = (head % 1 == 0).all(axis=0) & (np.ptp(head, axis=0) >= _FEWEST_ENTITIES / 2)
    columns, target = rows.matrix[np.ix_(drawn, np.flatnonzero(found))].T.copy(), rows.target[drawn]
    order = np.argsort(columns)
    are_equal = np.diff(np.take_along_axis(columns, order, axis=1)) == 0
    farthest = 1 if context.has_classes else np.inf
    near, far = (np.minimum(abs(np.diff(values)), farthest) for values in (target[order], target))
    found[found] = (near * are_equal).sum(axis=1) < 0.7 * far.mean() * are_equal.sum(axis=1)
    return np.asarray(found)


def is_named_as_id(name: str) -> bool:
    words = _words(name)
    return bool(_NAMES_A_BEING.fullmatch(words) or _NAMES_AN_ID.fullmatch(words))


def identifies_entity(
    name: str, keys: Integers, context: Context, own_slots: range, is_number: bool
) -> bool:
    """`keys` number the column's values from 0, a number's in their order; -1 is a gap."""
    is_id = is_named_as_id(name)
    if not is_id:
        # Duplicated rows would make any column of many values look like an id.
        keys = np.where(context.is_repeat, -1, keys)
    n_rows = len(keys) if is_id else np.count_nonzero(~context.is_repeat)
    counts = np.bincount(keys[keys >= 0])
    repeats = counts[counts > 1]
    in_repeats, largest = repeats.sum() / n_rows, counts.max(initial=0) / n_rows
    is_being = _NAMES_A_BEING.fullmatch(_words(name))
    if is_being and len(repeats) >= _FEWEST_NAMED_ENTITIES and in_repeats >= 0.1 and largest < 0.5:
        return True
    if (
        len(repeats) < _FEWEST_ENTITIES
        or in_repeats < (0.05 if is_id else 0.5)
        or largest > _LARGEST_SHARE
    ):
        return False

    rows, fellows, neighbours, strangers = _companions(keys)
    target, has_classes = context.rows.target[:, None], np.array([context.has_classes])
    (in_target,) = _likeness(target, has_classes, rows, fellows, strangers)
    if not in_target >= 0.2:
        return False
    # Rows with neighbouring values of a measurement are alike too; those of an id are strangers.
    if (
        is_number
        and not is_id
        and _likeness(target, has_classes, rows, neighbours, strangers) > in_target / 2
    ):
        return False
    by_column = _likeness(context.rows.matrix, context.is_category, rows, fellows, strangers)
    by_column[own_slots] = np.nan
    in_columns = 0.0 if np.isnan(by_column).all() else np.nanmedian(by_column)
    if in_target >= 0.98:
        return bool(is_id or in_columns >= 0.25 or repeats.mean() <= _MOST_ROWS_EACH)
    if is_id:
        return bool(in_columns >= (0.25 if in_target >= 0.5 else 0.5))
    return bool(in_target >= 0.5 and in_columns >= 0.5)


def _words(name: str) -> str:
    return " ".join(name_words(name[:100]))


def _companions(keys: Integers) -> Integers:
    """(4, n): some rows, and for each one of its value, one of the next value, and any row."""
    rng = np.random.default_rng(0)
    known = np.flatnonzero(keys >= 0)
    order = known[np.argsort(keys[known])]
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    levels = rng.choice(np.flatnonzero(counts > 1), _N_PAIRS)
    following = np.where(levels + 1 < len(counts), levels + 1, levels - 1)
    one = rng.integers(counts[levels])
    another = (one + rng.integers(1, counts[levels])) % counts[levels]
    neighbours = starts[following] + rng.integers(counts[following])
    places = [starts[levels] + one, starts[levels] + another, neighbours]
    return order[np.array([*places, rng.integers(len(order), size=_N_PAIRS)])]


def _likeness(
    matrix: Matrix, is_category: Flags, rows: Integers, others: Integers, strangers: Integers
) -> Floats:
    """For each column: 1 where `rows` equal `others`, 0 where they differ as strangers do."""
    distances = abs(matrix[np.array([others, strangers])] - matrix[rows])
    near, far = np.nansum(np.where(is_category, distances > 0, distances), axis=1)
    # A column on which strangers hardly ever differ says nothing either way.
    tells = (distances[1] > 0).mean(axis=0) >= 0.02
    return np.asarray(1 - near / np.where(tells, far, np.nan))
