from dataclasses import replace

import numpy as np

from ensemblist_training.comparing.fingerprints import fingerprint, times_seen
from tests.versions import make_version


def trained_on(matrix):
    return replace(make_version(), attachments=fingerprint(matrix))


def test_training_rows_are_counted_and_others_are_not():
    matrix = np.random.default_rng(0).normal(size=(10_000, 4))
    version = trained_on(np.vstack([matrix[:5000], matrix[:10]]))
    assert times_seen(version, matrix).tolist() == [2] * 10 + [1] * 4990 + [0] * 5000


def test_another_spelling_of_a_number_is_the_same_row():
    version = trained_on(np.array([[0.0, np.nan, 0.1, 1e300]]))
    assert times_seen(version, np.array([[-0.0, -np.nan, np.float32(0.1), 1e300]])) == [1]
