"""A model that the run means to fit."""

from dataclasses import dataclass, field
from typing import Any

from ensemblist_training.methods.learner import Learner


@dataclass(frozen=True)
class Pace:
    """How a booster compares with the pilot, so that its learning rate can suit its time."""

    round_cost: float = 1.0
    """The time of one round."""
    distance: float = 1.0
    """How far it goes (rounds times learning rate) before it stops improving."""
    fixed_cost: float = 1.0
    """The time of all but the rounds."""
    most_trees: int = 2500


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    """The trials of one search share a name."""
    learner: Learner
    share: float = 1.0
    """Its claim on the time that is left, against those of the entries still waiting."""
    pace: Pace | None = None
    follows: tuple[str, ...] = ()
    """It takes the features of whichever of these a blend leans on most, if it leans on any."""
    optional: bool = False
    """Left out, without remark, when there is not the time to fit it well."""
    n_folds_kept: int = 0
    """How many of its fold models are averaged with its refit."""
    trial: dict[str, Any] = field(default_factory=dict)
    """The settings that a search is trying, which `learner` already has."""
