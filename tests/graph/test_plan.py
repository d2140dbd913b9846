import threading
import tracemalloc
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ensemblist.graph import plan, threads
from ensemblist.graph.node import Node
from ensemblist.graph.plan import Plan
from ensemblist.graph.steps.columns import Concatenate, Select
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.scaling import Fill


class Spy:
    """Passes rows on in a layout that no kernel takes, and notes each call."""

    def __init__(self):
        self.calls = []

    def run(self, matrix):
        self.calls.append((threading.get_ident(), len(matrix)))
        return np.asfortranarray(matrix)

    def __call__(self, node):
        return Node(self, (node,), node.width)


@pytest.fixture
def four_cpus(monkeypatch):
    monkeypatch.setattr(threads, "usable_cpus", lambda: 4)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


def test_a_shared_step_runs_once_and_every_end_is_kept():
    spy, rows = Spy(), Node.input(2)
    shared = spy(rows)
    filled = Fill([7.0, 8.0])(shared)
    ends = [Concatenate()(filled, shared, shared), filled, rows]
    matrix = np.array([[1.0, np.nan], [np.nan, 4.0]])
    joined, whole, same = Plan(ends).run(matrix)
    assert len(spy.calls) == 1
    assert_array_equal(whole, [[1, 8], [7, 4]])
    assert_array_equal(joined, np.hstack([whole, matrix, matrix]))
    assert_array_equal(same, matrix)


@pytest.mark.parametrize("n_rows", [0, 1, 4095, 4096, 70_001])
def test_rows_keep_their_order_across_blocks_and_threads(n_rows, four_cpus):
    matrix = np.arange(n_rows * 2.0).reshape(-1, 2)
    (swapped,) = Plan([Select([1, 0])(Node.input(2))]).run(matrix)
    assert_array_equal(swapped, matrix[:, ::-1])


def test_a_large_batch_leaves_the_calling_thread_unless_it_is_held(four_cpus, monkeypatch):
    def threads_used():
        spy = Spy()
        Plan([spy(Node.input(1))]).run(np.zeros((50_000, 1)))
        return {thread for thread, _ in spy.calls}

    assert threading.get_ident() not in threads_used()
    with threads.one_thread():
        assert threads_used() == {threading.get_ident()}
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads_used() == {threading.get_ident()}


def test_blas_adds_no_threads_to_a_large_batch_and_gets_them_back(four_cpus):
    def blas_threads():
        return threads._blas().info()[0]["num_threads"]

    if not threads._blas().info():
        pytest.skip("NumPy's BLAS has no thread control here.")
    spy, seen = Spy(), set()
    spy.run = lambda matrix: seen.add(blas_threads()) or matrix
    with threads._blas().limit(limits=2):
        Plan([spy(Node.input(1))]).run(np.zeros((50_000, 1)))
        assert (seen, blas_threads()) == ({1}, 2)


def test_memory_grows_neither_with_the_batch_nor_with_the_steps():
    node = Select(np.zeros(4096, int))(Node.input(1))
    for _ in range(20):
        node = Link("tanh")(node)
    run = Plan([Select([0])(node)]).run
    tracemalloc.start()
    run(np.zeros((1000, 1)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * 8 * plan.BLOCK_CELLS


def test_extreme_rows_raise_no_warning_and_leave_numpy_as_it_was():
    end = Link("log")(Link("exp")(Dense([[1e300, -1e300]], [0.0, 0.0])(Node.input(1))))
    before = np.geterr()
    with warnings.catch_warnings(action="error"):
        (value,) = Plan([end]).run(np.array([[1e300]]))
    assert_array_equal(value, [[np.inf, -np.inf]])
    assert np.geterr() == before


def test_each_step_is_timed():
    first = Link("tanh")(Node.input(3))
    second = Link("exp")(first)
    matrix = np.ones((5, 3))
    (value,), seconds = Plan([second]).run_timed(matrix)
    assert_array_equal(value, np.exp(np.tanh(matrix)))
    assert list(seconds) == [first, second]
    assert min(seconds.values()) > 0


def test_rows_of_another_width_are_refused():
    with pytest.raises(ValueError, match="takes 2 columns, not 1"):
        Plan([Fill([0.0, 0.0])(Node.input(2))]).run(np.zeros((1, 1)))
