"""All the figures of one model on some rows."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np

from ensemblist.arrays import Floats
from ensemblist.manifest import Figures
from ensemblist.metrics.catalogue import METRICS
from ensemblist.metrics.tallies import Scored
from ensemblist.model import Answer
from ensemblist.schema.columns import Target


class Score(NamedTuple):
    figures: Figures
    undefined: dict[str, str]
    """Why each figure that is None is so."""


def score(
    target: Target,
    truth: Floats,
    answer: Answer,
    weights: Floats | None = None,
    *,
    metrics: Collection[str] = METRICS.keys(),
) -> Score:
    """Those of `metrics` that suit the task. Rows whose truth is NaN do not count."""
    chosen = [METRICS[name] for name in metrics if METRICS[name].suits(target.task)]
    is_known = ~np.isnan(truth)
    if not is_known.any():
        names = [metric.name for metric in chosen]
        return Score(dict.fromkeys(names), dict.fromkeys(names, "no row has a known target"))
    scored = Scored(target, truth, *answer, weights)
    scored = scored if is_known.all() else scored.take(is_known)
    tally_once = cache(lambda tally: tally(scored))
    result = Score({}, {})
    for metric in chosen:
        with np.errstate(over="ignore", invalid="ignore"):
            value = float(metric.formula(tally_once(metric.tally))[0])
        result.figures[metric.name] = value if np.isfinite(value) else None
        if not np.isfinite(value):
            reason = "the errors are too large to add up" if np.isinf(value) else None
            result.undefined[metric.name] = reason or metric.undefined_when
    return result
