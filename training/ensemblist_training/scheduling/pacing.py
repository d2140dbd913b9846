"""Choosing a booster's learning rate, so that it converges within its time.

The pilot is a quick booster that runs first. It measures what a round costs on this table and this
machine, and how far boosting goes before it stops improving.
"""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Self

import numpy as np

from ensemblist_training.methods.learner import Learner
from ensemblist_training.planning.entry import Pace
from ensemblist_training.scheduling.member import Member

# Slower gains nothing measurable, and faster is too coarse to be worth a place in a blend.
_SLOWEST_RATE, GOOD_RATE, PASSABLE_RATE, _FASTEST_RATE = 0.02, 0.08, 0.18, 0.25
# Rates come from a short ladder, so that a little timing noise does not change the model.
_RATES = np.geomspace(_SLOWEST_RATE, _FASTEST_RATE, 12).round(3)
# Small steps go further than the pilot's, and stopping takes some rounds of its own.
_STRETCH = 1.35
# A pilot that was still improving when it was stopped is taken to have come this far.
_UNFINISHED = 0.6


@dataclass(frozen=True)
class Pilot:
    fixed_seconds: float
    """A fold's features, binning, compiling and scoring."""
    round_seconds: float
    distance: float
    n_outputs: int

    @classmethod
    def of(cls, member: Member) -> Self:
        stopped = member.first_pass or member
        models = [record.model for record in stopped.folds.values()]
        n_kept = stopped.rounds or 1
        n_run = fmean(
            model.learning_curve[-1][0] if model.learning_curve else 1 for model in models
        )
        rounds_seconds = fmean(model.rounds_seconds for model in models)
        distance = _STRETCH * n_kept * member.learner.settings["learning_rate"]
        return cls(
            fixed_seconds=stopped.fold_seconds - rounds_seconds,
            round_seconds=rounds_seconds / n_run,
            distance=distance / _UNFINISHED if n_kept > 0.95 * n_run else distance,
            n_outputs=member.validation.shape[1],
        )

    def seconds_needed(self, pace: Pace, rate: float) -> float:
        """For one fold."""
        rounds = pace.distance * self.distance / rate
        return pace.fixed_cost * self.fixed_seconds + rounds * pace.round_cost * self.round_seconds

    def paced(self, learner: Learner, pace: Pace, seconds: float) -> Learner:
        # Many classes take a tree each in every round, and so are allowed fewer rounds.
        most_rounds = max(
            1, int(pace.most_trees / (self.n_outputs**0.6 if self.n_outputs > 2 else 1))
        )
        rate = next(
            (
                float(rate)
                for rate in _RATES
                if self.seconds_needed(pace, rate) <= seconds
                and rate * most_rounds >= pace.distance * self.distance
            ),
            _FASTEST_RATE,
        )
        chosen = {"learning_rate": rate, "n_estimators": most_rounds}
        return replace(learner, settings=learner.settings | chosen)
