import msgspec
import numpy as np
import pytest

from ensemblist.drift.bins import Bins, column_values
from ensemblist.drift.reference import Histogram, Reference, make_reference
from ensemblist.drift.report import FEWEST_ROWS, measure_shift
from ensemblist.schema.columns import UNSEEN, Column, Schema, Target
from ensemblist.schema.levels import category_column, level_codes

NUMBER = Column(name="x", type="number")
DRAWS = {
    "normal": lambda random, n: random.normal(size=n),
    "long tail": lambda random, n: random.lognormal(0, 4, n),
    "mostly zero": lambda random, n: (random.random(n) < 0.03) * random.random(n),
    "few values": lambda random, n: random.poisson(1, n).astype(float),
    "gaps": lambda random, n: np.where(random.random(n) < 0.4, np.nan, random.random(n)),
}


def histogram_of(column, matrix):
    schema = Schema(columns=[column], target=Target(name="y", task="regression"))
    matrix, target = matrix.reshape(len(matrix), -1), np.zeros(len(matrix))
    reference = make_reference(schema, matrix, target, {"model": target})
    assert msgspec.json.decode(msgspec.json.encode(reference), type=Reference) == reference
    return reference.columns[0], schema


def shift(training, recent, column=NUMBER):
    histogram, schema = histogram_of(column, training)
    bins = Bins([histogram.cuts])
    (counts,) = bins.unpadded(bins.count(column_values(schema, recent.reshape(len(recent), -1))))
    return measure_shift(column, histogram, counts, n_tests=1)


def test_counts_match_numpy_for_columns_with_different_cuts():
    values = DRAWS["gaps"](np.random.default_rng(0), (3, 200)).round(1)
    bins = Bins(cuts := [[], [0.5], [0.1, 0.2, 0.9]])
    for line, own, counts in zip(values, cuts, bins.unpadded(bins.count(values)), strict=True):
        assert counts == [*np.histogram(line, [-1, *own, 2])[0], np.isnan(line).sum()]


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize("n_training", [30, 150, 3000])
def test_rows_like_trainings_raise_no_alarm(draw, n_training):
    random = np.random.default_rng(0)
    for n_recent in [FEWEST_ROWS, 5000] * 20:
        assert not shift(draw(random, n_training), draw(random, n_recent)).drifted


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_moved_values_and_new_gaps_are_drift(draw):
    random = np.random.default_rng(0)
    training, recent = draw(random, 1000), draw(random, 500)
    assert shift(training, recent + 1).drifted
    recent[::2] = np.nan
    assert shift(training, recent).drifted
    assert shift(training, recent).missing >= 0.5


def test_too_few_rows_get_no_verdict_however_far_off():
    found = shift(np.arange(1000.0), np.full(FEWEST_ROWS - 1, 1e9))
    assert (found.score, found.drifted) == (None, False)


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_no_cut_is_a_value_or_sets_a_few_rows_apart(draw):
    values = np.append(draw(np.random.default_rng(0), 200), [-1e9, 1e9])
    histogram, _ = histogram_of(NUMBER, values)
    assert histogram.cuts and not np.isin(histogram.cuts, values).any()
    assert min(histogram.counts[0], histogram.counts[-2]) >= 5


@pytest.mark.parametrize("value", [np.nan, 7.0])
def test_a_column_without_spread_still_tells_gaps_from_values(value):
    training = np.full(300, value)
    assert not shift(training, training).drifted
    assert shift(training, np.full(300, 7.0 if np.isnan(value) else np.nan)).drifted


def test_a_long_tail_of_levels_may_bring_unseen_ones_but_not_only_those():
    training, recent = np.random.default_rng(0).zipf(1.2, (2, 3000)).astype(str)
    column = category_column("shop", *np.unique(training, return_counts=True))
    training, recent = level_codes(column, training), level_codes(column, recent)
    usual = shift(training, recent, column)
    assert usual.unseen > 0.1 and not usual.drifted
    assert usual.bins == ["(unseen)", *column.levels[:15], "(other)"]
    assert shift(training, np.full(300, UNSEEN), column).drifted


def test_text_drifts_when_its_words_are_no_longer_known():
    column = Column(name="note", type="text", words=list(range(20)))
    training, recent = (np.random.default_rng(0).random((2, 500, 20)) < 0.3).astype(float)
    assert not shift(training, recent, column).drifted
    assert shift(training, recent * 0, column).drifted


def test_bins_of_dates_are_named_by_dates():
    days = np.arange(40) * 86400.0
    found = shift(days, days, Column(name="day", type="date"))
    assert [name[:12] for name in found.bins] == ["< 1970-01-20", "≥ 1970-01-20"]


def test_a_stored_histogram_must_have_a_count_for_each_bin():
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"cuts": [1.0], "counts": [1, 2]}, Histogram)
