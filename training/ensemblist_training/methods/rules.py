"""A short rule list. Each rule is the best branch of a shallow tree, grown on the rows that the
rules before it left uncovered."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ensemblist.arrays import Flags, Floats
from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.rule_list import Condition, Rule, RuleList, covered
from ensemblist_training.methods.scikit import count_setting, fit_rows, weights_of
from ensemblist_training.rows import Rows

_MOST_LEVELS = 20
# Conditions are chosen on at most this many rows; the answers come from all.
_ROWS_FOR_A_TREE = 20_000
# A rule's class shares lean toward those of the table, as if it had this many more rows.
_PRIOR_ROWS = 2
# More than for a single test, since the tree has tried many conditions.
_STANDARD_ERRORS = 3.5


def known_settings(task: Task) -> set[str]:
    return {"max_conditions", "max_rules", "min_samples_leaf"}


def fit(job: Job) -> Fitted:
    rows = job.rows
    n_classes = 0 if job.task == "regression" else int(rows.target.max()) + 1
    n_rules = count_setting(job, "max_rules", max(12, min(2 * n_classes, 40)))
    rules: list[Rule] = []
    uncovered = np.arange(len(rows))
    rule_idx = np.zeros(len(rows), np.int64)
    while len(rules) < n_rules - 1 and (not rules or time.monotonic() < job.deadline):
        # Each rule must take a fair part of what is left, or the last would be left with most.
        least_share = 0.5 / (n_rules - len(rules))
        sample = uncovered[:: len(uncovered) // _ROWS_FOR_A_TREE + 1]
        if not (rule := _best_rule(job, rows.take(sample), least_share)):
            break
        rules.append(rule)
        uncovered = uncovered[~covered(rule, rows.matrix[uncovered])]
        rule_idx[uncovered] += 1

    if (weights := weights_of(rows)) is None:
        weights = np.ones(len(rows))
    totals = np.zeros((len(rules) + 1, n_classes or 1))
    if n_classes:
        np.add.at(totals, (rule_idx, rows.target.astype(np.int64)), weights)
        totals += _PRIOR_ROWS * totals.sum(axis=0) / totals.sum()
        answers = totals / totals.sum(axis=1, keepdims=True)
    else:
        np.add.at(totals[:, 0], rule_idx, weights * rows.target)
        answers = totals / np.bincount(rule_idx, weights)[:, None]
    rule_list = RuleList([*rules, []], answers)
    return Fitted(rule_list, rules=rule_list.words(job))


def _best_rule(job: Job, rows: Rows, least_share: float) -> Rule:
    """The purest branch of a tree. Empty if none beats chance."""
    tests = list(_tests(job))
    if not tests:
        return []
    columns = [
        test.holds(rows.matrix) if test.is_category else rows.matrix[:, test.feature]
        for test in tests
    ]
    tree = (DecisionTreeRegressor if job.task == "regression" else DecisionTreeClassifier)(
        max_depth=count_setting(job, "max_conditions", 3),
        min_samples_leaf=count_setting(job, "min_samples_leaf", int(least_share * len(rows)) + 5),
        random_state=job.seed,
    )
    design = Rows(np.array(columns, np.float64).T, rows.target, rows.weights)
    nodes = fit_rows(tree, design, job.task).tree_
    merits = nodes.impurity[0] - nodes.impurity
    if job.task != "regression":
        # A large rule can be pure in its class, but rarely in its value.
        merits *= np.sqrt(nodes.weighted_n_node_samples)
    node = int(np.where(_stands_out(nodes), merits, 0).argmax())
    # Walking up, the first condition met on a column and side is the tightest.
    conditions: dict[tuple[int, bool], Condition] = {}
    while node:
        parent = int(np.argmax((nodes.children_left == node) | (nodes.children_right == node)))
        i = nodes.feature[parent]
        condition = _condition(tests[i], design.matrix[:, i], nodes, parent, node)
        conditions.setdefault((i, condition.is_negated), condition)
        node = parent
    return list(conditions.values())[::-1]


def _stands_out(nodes: Any) -> Flags:
    """Whether each node's rows differ from the others by more than chance."""
    n_inside, n_rows = nodes.n_node_samples, nodes.n_node_samples[0]
    squares = np.square(nodes.value[:, 0] - nodes.value[0]).sum(axis=1)
    variances = nodes.impurity[0] * (1 / n_inside - 1 / n_rows)
    return np.asarray(squares > _STANDARD_ERRORS**2 * variances)


def _tests(job: Job) -> Iterator[Condition]:
    """What a rule may ask about: each number, and each category that can be named."""
    for feature, n_levels in enumerate(job.n_levels):
        if not n_levels:
            yield Condition(feature, 0.0, False, False, False)
        for code in range(min(len(job.level_names.get(feature, ())), n_levels, _MOST_LEVELS)):
            yield Condition(feature, code, True, False, False)


def _condition(test: Condition, column: Floats, nodes: Any, parent: int, child: int) -> Condition:
    is_left = bool(nodes.children_left[parent] == child)
    if test.is_category:
        return test._replace(is_negated=is_left, takes_gaps=is_left)
    takes_gaps = bool(np.isnan(column).any() and nodes.missing_go_to_left[parent] == is_left)
    value = _shortest(float(nodes.threshold[parent]), column)
    return test._replace(value=value, is_negated=not is_left, takes_gaps=takes_gaps)


def _shortest(threshold: float, column: Floats) -> float:
    """The number with the fewest digits that splits the column in the same way."""
    n_below = np.count_nonzero(column <= threshold)
    rounded = (float(f"{threshold:.{n_digits}g}") for n_digits in range(1, 16))
    return next((x for x in rounded if np.count_nonzero(column <= x) == n_below), threshold)
