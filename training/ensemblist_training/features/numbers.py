"""Encodings of numbers, for the methods that cannot take gaps or raw scales."""

from itertools import pairwise

import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.graph.steps.derived import Ramps
from ensemblist.graph.steps.encodings import Lookup
from ensemblist.graph.steps.scaling import Fill, Standardize
from ensemblist_training.features.features import Features, join

_QUANTILE_ROWS = 10_000
# A number is followed this many standard deviations from its median, and is flat beyond.
_REACH = 4.0


def gap_flags(numbers: Features) -> Features:
    columns = np.flatnonzero(np.isnan(numbers.values).any(axis=0)).tolist()
    is_missing = Lookup.of(columns, [np.array([1.0, 0.0])] * len(columns))
    return numbers.through(is_missing, [f"{numbers.names[i]} is missing" for i in columns])


def filled(numbers: Features) -> Features:
    """Gaps become the median. A column that had none may have one later, so all get a value."""
    medians = [np.median(known) if len(known) else 0.0 for known in _known(numbers.values)]
    return numbers.through(Fill(np.array(medians)))


def standardized(numbers: Features) -> Features:
    spreads = numbers.values.std(axis=0)
    centres = numbers.values.mean(axis=0)
    # Rounding gives a constant column a tiny spread, which must not be blown up.
    varies = spreads > 1e-12 * np.abs(centres)
    return numbers.through(Standardize(centres, np.where(varies, spreads, 1.0)))


def bounded(numbers: Features, n_bins: int) -> Features:
    """Standardized with outliers held in, beside a ramp across each of up to `n_bins` quantiles.

    The ramps let a linear layer bend at each quantile, as a tree would split there.
    """
    medians = np.array([np.median(known) for known in _known(numbers.values)])
    reaches = _REACH * np.maximum(numbers.values.std(axis=0), 1e-9 * np.abs(medians) + 1e-30)
    held_in = Ramps(np.arange(len(numbers), dtype=np.int32), medians - reaches, medians + reaches)
    ramps = [
        (column, start, end)
        for column, known in enumerate(_known(numbers.values))
        if len(edges := np.unique(np.quantile(known, np.linspace(0, 1, n_bins + 1)))) > 2
        for start, end in pairwise(edges)
    ]
    columns, starts, ends = np.array(ramps).reshape(-1, 3).T
    names = [f"{numbers.names[column]} past {start:.6g}" for column, start, _ in ramps]
    return join(
        standardized(numbers.through(held_in)), numbers.through(Ramps(columns, starts, ends), names)
    )


def _known(values: Matrix) -> list[Floats]:
    """Each column of an evenly spaced sample of the rows, without its gaps."""
    sample = values[:: len(values) // _QUANTILE_ROWS + 1]
    return [column[~np.isnan(column)] for column in sample.T]
