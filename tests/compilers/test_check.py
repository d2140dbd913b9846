"""The check must fail where a compiler is wrong, and only there."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor

from ensemblist.errors import CompileError
from ensemblist.graph.node import Node
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.scaling import Standardize
from ensemblist.graph.steps.votes import Exceeds
from ensemblist_training.compilers.check import check_equal, undefined_rows
from ensemblist_training.compilers.estimators import compile_estimator
from ensemblist_training.compilers.thresholds import before_rounding
from tests.compilers.tables import table

FEATURES = Node.input(4)


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e38, 1e38), st.booleans())
def test_a_threshold_is_the_last_number_that_goes_left_after_rounding(limit, strict):
    (threshold,) = before_rounding(np.array([limit]), strict=strict)
    goes_left = np.less if strict else np.less_equal
    rounded = np.float32([threshold, np.nextafter(threshold, np.inf)]).astype(np.float64)
    assert goes_left(rounded, limit).tolist() == [True, False]


@pytest.mark.parametrize("direction", [-np.inf, np.inf])
def test_a_threshold_that_is_off_by_the_last_bit_is_caught(direction):
    matrix, target = table("regression")
    estimator = GradientBoostingRegressor(n_estimators=5).fit(matrix, target)
    compiled = compile_estimator(estimator, FEATURES)
    trees = compiled.scores.step
    wrong = replace(trees, threshold=np.nextafter(trees.threshold, direction))(FEATURES)

    assert (evaluate(wrong, matrix) == evaluate(compiled.scores, matrix)).all()
    with pytest.raises(CompileError, match="differs from its library"):
        check_equal(estimator, replace(compiled, scores=wrong), matrix)


def test_a_wrong_side_for_gaps_is_caught_though_no_row_has_one():
    matrix, target = table("regression")
    estimator = DecisionTreeRegressor(max_depth=3).fit(matrix, target)
    compiled = compile_estimator(estimator, FEATURES)
    trees = compiled.scores.step
    wrong = replace(trees, missing_left=~trees.missing_left)(FEATURES)
    with pytest.raises(CompileError, match="differs from its library"):
        check_equal(estimator, replace(compiled, scores=wrong), matrix)


def test_a_wrong_label_is_caught():
    matrix, target = table("binary")
    estimator = RidgeClassifier().fit(matrix, target)
    compiled = compile_estimator(estimator, FEATURES)
    with pytest.raises(CompileError, match="labels"):
        check_equal(estimator, replace(compiled, labels=Exceeds(0.3)(compiled.margins)), matrix)


def test_a_stage_is_checked_on_its_own_input():
    matrix, target = table("regression")
    scaled = Standardize(np.ones(4), np.full(4, 3.0))(FEATURES)
    values = evaluate(scaled, matrix)
    estimator = DecisionTreeRegressor().fit(values, target)
    assert check_equal(estimator, compile_estimator(estimator, scaled), values) == 0


def test_only_rows_with_tied_neighbours_are_left_out():
    estimator = KNeighborsClassifier(1).fit([[0.0], [2.0], [4.0], [9.0]], [0, 1, 1, 0])
    scores = compile_estimator(estimator, Node.input(1)).scores
    assert undefined_rows([scores], np.array([[1.0], [3.0], [0.5]])).tolist() == [
        True,
        False,
        False,
    ]
