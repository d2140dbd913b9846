"""Features chosen with a quick booster: the strongest numbers, arithmetic, pairs of categories."""

from itertools import combinations

import numpy as np

from ensemblist.arrays import Floats
from ensemblist.graph.steps.derived import OPERATORS, Arithmetic
from ensemblist.graph.steps.encodings import Lookup
from ensemblist.schema.columns import Task
from ensemblist_training.features.categories import TargetMeans, common_levels, means_of
from ensemblist_training.features.features import Features, join
from ensemblist_training.methods.lightgbm import importances
from ensemblist_training.rows import Rows

_TOP_NUMBERS = 9
_TOP_CATEGORIES = 5
_MOST_EXPRESSIONS = 20
_MOST_PAIRED_LEVELS = 64


def derived_features(
    numbers: Features, categories: Features, rows: Rows, task: Task, seed: int
) -> Features:
    """Combine the columns that a quick booster finds useful; keep what a second one then uses."""
    target_means = TargetMeans(rows, task, seed)
    means = target_means(categories)
    gains = importances(join(numbers, means).values, rows.target, task, seed)
    has_many_values = [len(np.unique(column)) > 3 for column in numbers.values[:2000].T]
    top_numbers = numbers.select(_best(gains[: len(numbers)] * has_many_values, _TOP_NUMBERS))
    category_gains = gains[len(numbers) :].reshape(len(categories) or 1, -1).sum(axis=1)
    top_categories = categories.select(_best(category_gains, _TOP_CATEGORIES))

    expressions = _useful_expressions(top_numbers, top_categories, means, rows, task, seed)
    return join(expressions, target_means(_pairs(top_categories)))


def strongest(numbers: Features, most: int, rows: Rows, task: Task, seed: int) -> Features:
    gains = importances(numbers.values, rows.target, task, seed)
    return numbers.select(sorted(np.argsort(-gains, kind="stable")[:most].tolist()))


def _best(gains: Floats, most: int) -> list[int]:
    return [int(i) for i in np.argsort(-gains, kind="stable")[:most] if gains[i] > 0]


def _useful_expressions(
    numbers: Features, categories: Features, others: Features, rows: Rows, task: Task, seed: int
) -> Features:
    operands = numbers
    expressions = [
        (left, operator, right)
        for left, right in combinations(range(len(numbers)), 2)
        for operator in range(len(OPERATORS))
    ]
    for column, name in enumerate(numbers.names[:3]):
        means = means_of(numbers.values[:, column], categories, name)
        at = range(len(operands), len(operands) + len(means))
        expressions += [(column, OPERATORS.index("-"), mean) for mean in at]
        operands = join(operands, means)
    if not expressions:
        return numbers.select([])

    sample = slice(None, None, len(rows) // 6000 + 1)
    every = Arithmetic(*np.array(expressions).T).run(np.ascontiguousarray(operands.values[sample]))
    rivals = np.hstack([every, numbers.values[sample], others.values[sample]])
    gains = importances(rivals, rows.target[sample], task, seed)[: len(expressions)]
    kept = [expressions[i] for i in _best(gains, _MOST_EXPRESSIONS)]
    names = [f"{operands.names[a]} {OPERATORS[op]} {operands.names[b]}" for a, op, b in kept]
    return operands.through(Arithmetic(*np.array(kept).reshape(-1, 3).T), names)


def _pairs(categories: Features) -> Features:
    """A category for each two, whose code is `first * n_second + second`."""
    categories = common_levels(categories, _MOST_PAIRED_LEVELS)
    sizes = [n_levels + 1 for n_levels in categories.n_levels]  # A gap is a level here.
    pairs = list(combinations(range(len(categories)), 2))

    def codes(column: int) -> Floats:
        return np.array([0.0, 0.0, *range(1, sizes[column])])

    tables = [table for a, b in pairs for table in (codes(a) * sizes[b], codes(b))]
    columns = [column for pair in pairs for column in pair]
    terms = categories.through(Lookup.of(columns, tables), [categories.names[i] for i in columns])
    firsts = np.arange(0, len(columns), 2, dtype=np.int32)
    return terms.through(
        Arithmetic(firsts, np.full(len(pairs), OPERATORS.index("+")), firsts + 1),
        [f"{categories.names[a]} and {categories.names[b]}" for a, b in pairs],
        [sizes[a] * sizes[b] for a, b in pairs],
    )
