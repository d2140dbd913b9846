"""Choosing a booster's learning rate, so that it converges within its time.

The pilot is a quick booster that runs first. It measures what a round costs on this table and this
machine, and how far boosting goes before it stops improving.
"""

from dataclasses import replace

import numpy as np

from ensemblist_training.learner import Learner
from ensemblist_training.planning.entry import Pace
from ensemblist_training.planning.member import Member

PILOT = "lightgbm_quick"

# Slower gains nothing measurable, and faster is too coarse to be worth a place in a blend.
_SLOWEST_RATE, GOOD_RATE, PASSABLE_RATE, _FASTEST_RATE = 0.02, 0.08, 0.16, 0.3
# Rates come from a short ladder, so that a little timing noise does not change the model.
_RATES = np.geomspace(_SLOWEST_RATE, _FASTEST_RATE, 12).round(3)
# Small steps go further than the pilot's, and stopping takes some rounds of its own.
_STRETCH = 1.35


def seconds_needed(pace: Pace, pilot: Member, rate: float) -> float:
    """For one fold."""
    return _distance(pace, pilot) / rate * _round_seconds(pace, pilot)


def paced(learner: Learner, pace: Pace, pilot: Member, seconds: float) -> Learner:
    n_outputs = pilot.validation.shape[1]
    most_rounds = pace.most_trees if n_outputs <= 2 else int(pace.most_trees / n_outputs**0.6)
    rounds = min(seconds / _round_seconds(pace, pilot), most_rounds)
    fast_enough = _RATES[_RATES * rounds >= _distance(pace, pilot)]
    rate = fast_enough.min(initial=_FASTEST_RATE)
    chosen = {"learning_rate": float(rate), "n_estimators": max(1, most_rounds)}
    return replace(learner, settings=learner.settings | chosen)


def _round_seconds(pace: Pace, pilot: Member) -> float:
    return pace.round_cost * pilot.round_seconds


def _distance(pace: Pace, pilot: Member) -> float:
    rate: float = pilot.learner.settings["learning_rate"]
    return _STRETCH * pace.distance * (pilot.rounds or 1) * rate
