import numpy as np

from ensemblist.graph.steps.votes import ArgMax, Median, Vote


def test_a_vote_gives_each_class_its_share_and_a_tie_to_the_lowest():
    shares = Vote(np.ones(5), 6).run(np.array([[5.0, 4, 5, 4, 4], [3, 2, 3, 2, 0]]))
    assert shares[0].tolist() == [0, 0, 0, 0, 0.6, 0.4]
    assert ArgMax().run(shares)[:, 0].tolist() == [4, 2]


def test_a_vote_ignores_what_is_no_class():
    assert Vote(np.ones(4), 2).run(np.array([[1, -1, 1e18, np.nan]])).tolist() == [[0, 0.25]]


def test_a_median_is_the_first_answer_to_reach_half_of_the_weight():
    answers = np.array([[30.0, 10, 20], [10, 30, 20]])
    assert Median(np.array([2.0, 1, 1])).run(answers)[:, 0].tolist() == [20, 10]
