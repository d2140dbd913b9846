import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri

from ensemblist.graph.node import InvalidStepError, Node
from ensemblist.graph.steps.formulas import Formulas, Operation


def formulas(program, outputs=(1,), tables=()):
    return Formulas(np.empty(0), np.array(program), np.array(tables), np.array(outputs))


def test_the_probit_is_right_into_both_tails():
    shares = np.array([[1e-7], [1e-3], [0.3], [0.5], [0.9], [1 - 1e-7], [np.nan]])
    actual = formulas([Operation.PROBIT, 0, 0, 0, 0, 0]).run(shares)
    assert_allclose(actual, ndtri(shares), atol=1e-14)


@pytest.mark.parametrize(
    "step",
    [
        formulas([Operation.ADD, 0, 0]),
        formulas([len(Operation), 0, 0, 0, 0, 0]),
        formulas([Operation.ADD, 0, 1, 0, 0, 0]),
        formulas([Operation.ADD, 0, 0, -1, 0, 0]),
        formulas([Operation.BIN, 0, 0, 0, 0, 2], tables=[1.0]),
        formulas([Operation.INTERPOLATE, 0, 0, 0, 0, 1], tables=[1.0]),
        formulas([Operation.ADD, 0, 0, 0, 0, 0], outputs=[2]),
    ],
)
def test_a_program_that_would_read_out_of_bounds_is_refused(step):
    with pytest.raises(InvalidStepError):
        step(Node.input(1))
