"""What a manifest keeps of training's rows: a few counts for each column, and no value."""

from collections.abc import Mapping
from math import floor, log10
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Floats, Matrix
from ensemblist.drift.bins import Bins, column_values
from ensemblist.schema.columns import UNSEEN, Column, Schema

_MOST_LEVELS = 15
_MOST_RANGES = 10
# Validation's predictions come from other fits than the published one, so they match only coarsely.
_MOST_PREDICTION_RANGES = 5
_ROWS_A_RANGE = 20
_FEWEST_ROWS_BEYOND_A_CUT = 5
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 500, 20_000, 500_000


class Histogram(msgspec.Struct, frozen=True):
    cuts: Annotated[list[float], msgspec.Meta(max_length=_MOST_LEVELS + 1)]
    counts: list[Annotated[int, msgspec.Meta(ge=0, le=_MOST_ROWS)]]
    """Below each cut, then from the last one up, then missing."""

    def __post_init__(self) -> None:
        if len(self.counts) != len(self.cuts) + 2 or self.cuts != sorted(self.cuts):
            raise ValueError("A histogram needs rising cuts, and two more counts than cuts")


class Reference(msgspec.Struct, frozen=True):
    columns: list[Histogram]
    """In the schema's order."""
    predictions: dict[str, Histogram]
    """By model: its classes or values on the validation rows."""


def make_reference(
    schema: Schema, matrix: Matrix, target: Floats, predicted: Mapping[str, NDArray[Any]]
) -> Reference:
    """`target` and `predicted` are of the validation rows; `matrix` may hold other rows."""
    affordable = min(max(_MOST_CELLS // max(schema.width, 1), _FEWEST_ROWS), _MOST_ROWS)
    values = column_values(schema, sample_rows(affordable, matrix)[0])
    for column, line, slots in zip(schema.columns, values, schema.slots().values(), strict=True):
        if column.rare_levels:
            line[np.isin(line, _seen_once(matrix[:, slots.start]))] = UNSEEN
    cuts = list(map(_column_cuts, schema.columns, values))

    target, *answers = sample_rows(_MOST_ROWS, target, *predicted.values())
    classes = schema.target.classes
    # By the target's own ranges, so that a shift counts only if it is large on the target's scale.
    shared = _level_cuts(len(classes)) if classes else _range_cuts(target, _MOST_PREDICTION_RANGES)
    by_model = _histograms([shared] * len(answers), np.array(answers, np.float64))
    return Reference(_histograms(cuts, values), dict(zip(predicted, by_model, strict=True)))


def sample_rows(n_rows: int, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
    """Copies of the same rows of each array: all of them, or so many at random."""
    n_given = len(arrays[0])
    chosen = np.random.default_rng(0).choice(n_given, min(n_rows, n_given), replace=False)
    return [array[chosen] for array in arrays]


def _histograms(cuts: list[list[float]], values: Matrix) -> list[Histogram]:
    bins = Bins(cuts)
    return list(map(Histogram, cuts, bins.unpadded(bins.count(values))))


def _seen_once(codes: Floats) -> NDArray[np.intp]:
    """New rows bring unseen levels about as often as training's rows had one to themselves."""
    return np.flatnonzero(np.bincount(codes[codes >= 0].astype(np.intp)) == 1)


def _column_cuts(column: Column, values: Floats) -> list[float]:
    if column.type == "category":
        return _level_cuts(len(column.levels))
    return [0.5] if column.type == "boolean" else _range_cuts(values, _MOST_RANGES)


def _level_cuts(n_named: int) -> list[float]:
    """The bins are the unseen, each of the first levels, and all the others."""
    return [code - 0.5 for code in range(min(n_named, _MOST_LEVELS) + 1)]


def _range_cuts(values: Floats, most_ranges: int) -> list[float]:
    """Ranges of about equal counts. Each cut lies between two values, and so gives away neither."""
    ordered = np.sort(values[~np.isnan(values)])
    n_rows, margin = len(ordered), _FEWEST_ROWS_BEYOND_A_CUT
    steps = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    steps = steps[(steps >= margin) & (steps <= n_rows - margin)]
    if not len(steps):
        return []
    n_ranges = min(max(n_rows // _ROWS_A_RANGE, 2), most_ranges)
    wanted = np.arange(1, n_ranges) * (n_rows / n_ranges)
    nearest = steps[((steps[1:] + steps[:-1]) / 2).searchsorted(wanted)]
    neighbours = zip(ordered[nearest - 1].tolist(), ordered[nearest].tolist(), strict=True)
    return sorted({_short_number_between(low, high) for low, high in neighbours})


def _short_number_between(low: float, high: float) -> float:
    return round((low + high) / 2, -floor(log10(high - low) - log10(2)))
