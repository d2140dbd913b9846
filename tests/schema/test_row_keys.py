import numpy as np

from ensemblist.schema.row_keys import row_keys


def test_rows_of_flags_never_collide():
    flags = (np.arange(2**18)[:, None] >> np.arange(18)) % 2 * 1.0
    assert len(np.unique(row_keys(flags))) == 2**18


def test_every_zero_and_every_gap_is_the_same():
    keys = row_keys(np.array([[0.0, np.nan], [-0.0, -np.nan], [np.nan, 0.0]]))
    assert keys[0] == keys[1] != keys[2]
