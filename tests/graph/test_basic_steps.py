import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from ensemblist.graph.node import InvalidStepError, Node
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.columns import Select
from ensemblist.graph.steps.combiners import Mean
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.encodings import Lookup, OneHot
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.scaling import Fill, Standardize

RAW = np.array([[-1e300, -800, -40, -1, 0, 1e-9, 2, 40, 800, 1e300, np.nan]]).T
CODES = np.array([[0, 1, 1.9, 2, -1, 1e300, -np.inf, np.nan]]).T


def through(step, matrix):
    return evaluate(step(Node.input(matrix.shape[1])), matrix)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("sigmoid", expit(RAW)),
        ("silu", RAW * expit(RAW)),
        ("relu", np.maximum(RAW, 0)),
        ("two_classes", expit(RAW * [-1, 1])),
        ("log_probability", np.log(np.maximum(RAW, 1e-7))),
    ],
)
def test_links_keep_their_precision_far_out(function, expected):
    assert_allclose(through(Link(function), RAW), expected, rtol=1e-14)


def test_softmax_neither_overflows_nor_hides_a_missing_score():
    raw = np.random.default_rng(0).normal(size=(20, 4)) * 500
    assert_allclose(through(Link("softmax"), raw), softmax(raw, axis=1), rtol=1e-14)
    edges = np.array([[np.inf, 0.0], [-np.inf, -np.inf], [np.nan, 0.0]])
    assert_array_equal(through(Link("softmax"), edges), [[1, 0], [0.5, 0.5], [np.nan] * 2])


def test_codes_outside_a_table_are_unseen_and_set_no_flag():
    lookup = Lookup.of([0], [np.array([-1.0, -2.0, 10.0, 11.0])])
    assert through(lookup, CODES)[:, 0].tolist() == [10, 11, 11, -2, -2, -2, -2, -1]
    assert through(OneHot([2]), CODES).tolist() == [[1, 0], [0, 1], [0, 1], *[[0, 0]] * 5]


def test_scaling_equals_numpy_to_the_last_bit():
    matrix, centres, scales = np.random.default_rng(0).normal(size=(3, 9, 9))
    matrix[matrix > 1] = np.nan
    scaled = through(Standardize(centres[0], scales[0]), matrix)
    assert_array_equal(scaled, (matrix - centres[0]) / scales[0])
    assert_array_equal(
        through(Fill(centres[0]), matrix), np.where(np.isnan(matrix), centres[0], matrix)
    )


def test_a_mean_weighs_its_members():
    rows = Node.input(4)
    mean = Mean([1.0, 3.0])(Select([0, 1])(rows), Select([2, 3])(rows))
    assert evaluate(mean, np.array([[0, 4, 8, 0], [4, 4, 0, 8]])).tolist() == [[6, 1], [1, 7]]


@pytest.mark.parametrize(
    "step",
    [
        Select([2]),
        Fill([0.0]),
        Standardize([0.0, 0.0], [1.0]),
        Dense(np.ones((3, 1)), [0.0]),
        OneHot([2, -1]),
        Lookup([0], [0, 3], [0.0, 0.0]),
        Lookup([0], [0, 1], [0.0, 0.0]),
        Mean([1.0, 1.0]),
        Mean([0.0]),
        Link("two_classes"),
        Link("unheard_of"),
    ],
)
def test_a_step_that_does_not_fit_its_input_is_refused(step):
    with pytest.raises(InvalidStepError):
        step(Node.input(2))
