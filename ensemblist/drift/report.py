"""Judging recent counts against a reference."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from math import log, sqrt
from typing import Literal

import msgspec
import numpy as np

from ensemblist.drift.reference import Histogram
from ensemblist.schema.columns import Column, Target

FEWEST_ROWS = 200
# The customary mark of a large shift in the population stability index.
_LARGE_SHIFT = 0.2
_FALSE_ALARMS_A_REPORT = 0.001


class Shift(msgspec.Struct, kw_only=True):
    """One column, or the predictions."""

    name: str
    score: float | None
    """The population stability index (PSI); None with too few rows."""
    drifted: bool
    bins: list[str]
    training: list[float]
    recent: list[float]
    """Each bin's share of the rows."""
    missing: float
    unseen: float
    """The shares of recent rows with a gap, and with a category that training did not see."""


class DriftReport(msgspec.Struct, kw_only=True):
    """The live version's recent rows, and the live model's answers, against those of training."""

    predictor: str
    version: int
    model: str
    n_rows: int
    status: Literal["ok", "drift", "too_few_rows"]
    columns: list[Shift]
    predictions: Shift


def predicted_column(target: Target) -> Column:
    """The predictions, described as one more column."""
    kind: Literal["category", "number"] = "category" if target.classes else "number"
    return Column(name=target.name, type=kind, levels=list(map(str, target.classes)))


def measure_shift(column: Column, reference: Histogram, counts: list[int], n_tests: int) -> Shift:
    """A shift must be large, and more than chance gives in any of `n_tests` columns."""
    both = np.array([reference.counts, counts], np.float64)
    shares = both / np.maximum(both.sum(axis=1, keepdims=True), 1)
    used_idx = np.flatnonzero(both.any(axis=0))
    score, drifted = None, False
    if sum(counts) >= FEWEST_ROWS:
        # Half a row in each bin keeps an empty one from making the score infinite.
        smoothed = both[:, used_idx] + 0.5
        n_rows = smoothed.sum(axis=1)
        before, now = smoothed / n_rows[:, None]
        score = float(((now - before) * np.log(now / before)).sum())
        by_chance = _chi_squared_bound(len(now) - 1, n_tests) * float((1 / n_rows).sum())
        drifted = score > max(_LARGE_SHIFT, by_chance)
    names = [*_bin_names(column, reference.cuts), "missing"]
    training, recent = shares[:, used_idx].round(4).tolist()
    return Shift(
        name=column.name,
        score=score and round(score, 4),
        drifted=drifted,
        bins=[names[idx] for idx in used_idx],
        training=training,
        recent=recent,
        missing=round(float(shares[1, -1]), 4),
        unseen=round(float(shares[1, 0]), 4) if column.type == "category" else 0.0,
    )


def _chi_squared_bound(freedom: int, n_tests: int) -> float:
    """With no drift, PSI / (1/n + 1/m) is chi-squared. This is Laurent and Massart's tail bound."""
    surprise = log(n_tests / _FALSE_ALARMS_A_REPORT)
    return freedom + 2 * sqrt(freedom * surprise) + 2 * surprise


def _bin_names(column: Column, cuts: Sequence[float]) -> list[str]:
    if not cuts:
        return ["any value"]
    if column.type == "category" and len(cuts) <= len(column.levels) + 1:
        return ["(unseen)", *column.levels[: len(cuts) - 1], "(other)"]
    if column.type == "boolean" and len(cuts) == 1:
        return ["false", "true"]
    ends = [_written(column, cut) for cut in cuts]
    return [f"< {ends[0]}", *(f"{low} to {high}" for low, high in pairwise(ends)), f"≥ {ends[-1]}"]


def _written(column: Column, cut: float) -> str:
    if column.type == "date":
        form = "%H:%M" if column.date_order == "time_only" else "%Y-%m-%d %H:%M"
        with suppress(OverflowError):
            return f"{datetime(1970, 1, 1) + timedelta(seconds=cut):{form}}"
    return f"{cut:,.10g}" + (" known words" if column.type == "text" else "")
