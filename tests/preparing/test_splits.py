import numpy as np
import pytest

from ensemblist.errors import InputError
from ensemblist_training.rows import Rows
from ensemblist_training.splits import folds, hold_out


def rows_of(target, **structure):
    return Rows(np.zeros((len(target), 1)), np.asarray(target, float), **structure)


def all_splits(rows, task="binary", seed=0):
    return [hold_out(rows, task, 0.2, seed), *folds(rows, task, 5, seed)]


def test_folds_share_out_every_row_and_every_class_evenly():
    rows = rows_of(np.repeat([0, 1, 2], [900, 90, 10]))
    splits = folds(rows, "multiclass", 5, seed=0)
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(1000))
    for train, held in splits:
        assert sorted([*train, *held]) == list(range(1000))
        assert np.bincount(rows.target[held].astype(int)).tolist() == [180, 18, 2]


def test_folds_share_out_the_range_of_a_numeric_target_evenly():
    rows = rows_of(np.arange(1000.0))
    for _, held in folds(rows, "regression", 5, seed=0):
        assert np.bincount(held // 100).tolist() == [20] * 10


def test_the_seed_alone_decides_a_split():
    rows = rows_of(np.arange(100.0))
    first, again, other = (hold_out(rows, "regression", 0.2, seed)[1] for seed in (1, 1, 2))
    assert abs(len(first) - 20) <= 2
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_a_class_of_one_row_is_never_held_out(seed):
    rows = rows_of([0] * 10 + [1] * 10 + [2])
    assert 20 in hold_out(rows, "multiclass", 0.5, seed)[0]
    assert all(20 not in held for _, held in folds(rows, "multiclass", 5, seed))


def test_no_fold_learns_from_a_single_class():
    rows = rows_of([0] * 30 + [1])
    splits = folds(rows, "binary", 5, seed=0)
    assert len(splits) == 4
    assert all(30 in train for train, _ in splits)


@pytest.mark.parametrize("n_groups", [3, 12, 300, 1500])
def test_groups_stay_whole_and_parts_stay_balanced(n_groups):
    rng = np.random.default_rng(0)
    rows = rows_of(rng.random(3000) < 0.2, groups=rng.integers(n_groups, size=3000) * 7)
    (_, test), *splits = everything = all_splits(rows)
    assert len(splits) == min(5, n_groups)
    for train, held in everything:
        assert len(held) and not set(rows.groups[train]) & set(rows.groups[held])
        assert abs(rows.target[held].mean() - 0.2) < 0.06
    if n_groups > 100:
        assert all(abs(len(held) - 600) < 70 for held in [test, *(held for _, held in splits)])


def test_one_huge_group_neither_fills_the_test_rows_nor_starves_a_fold():
    rows = rows_of(np.arange(1000) >= 950, groups=np.maximum(np.arange(1000), 400))
    (_, test), *splits = all_splits(rows)
    assert 150 < len(test) < 250
    assert [rows.target[held].sum() for _, held in splits] == [10] * 5


@pytest.mark.parametrize("n_moments", [2, 4, 1000])
def test_every_training_row_precedes_its_validation_rows_even_with_tied_times(n_moments):
    rng = np.random.default_rng(0)
    rows = rows_of(rng.random(500) < 0.5, times=rng.integers(n_moments, size=500) * 1.0)
    for train, held in all_splits(rows):
        assert rows.times[train].max() < rows.times[held].min()


@pytest.mark.parametrize("entities_last", ["throughout", "briefly"])
def test_groups_and_times_hold_together(entities_last):
    times = np.arange(1200)
    groups = times % 40 if entities_last == "throughout" else times // 7
    rows = rows_of(np.random.default_rng(0).random(1200) < 0.5, groups=groups, times=times * 1.0)
    for train, held in all_splits(rows):
        assert times[train].max() < times[held].min()
        assert not set(groups[train]) & set(groups[held])


def test_rows_that_cannot_be_split_are_refused():
    rows = rows_of([0, 0, 1, 1], times=np.array([1.0, 1, 2, 2]))
    assert len(hold_out(rows, "binary", 0.5, 0)[1]) == 0
    with pytest.raises(InputError, match="cannot be split"):
        folds(rows, "binary", 3, 0)
