"""An entry once it has started: its fits, and what they add up to."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.manifest import Recipe
from ensemblist_training.combining.builder import FinishedMember
from ensemblist_training.compilers.compiled import mean
from ensemblist_training.fitting.task import FitRecord
from ensemblist_training.methods.catalogue import METHODS, underlying_method
from ensemblist_training.methods.learner import Learner
from ensemblist_training.planning.entry import Entry

_CURVE_POINTS = 40


@dataclass(eq=False)
class Member:
    entry: Entry
    learner: Learner
    """The entry's, fitted to the time that it was given."""
    allowed_seconds: float
    """For each fold."""
    first_pass: "Member | None" = None
    """The same folds stopped early one by one, where these repeat them at one count of rounds."""
    folds: dict[int, FitRecord] = field(default_factory=dict)
    refit: FitRecord | None = None
    search: list[dict[str, Any]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def fold_seconds(self) -> float:
        """Measured once a fold is done."""
        seconds = [record.seconds for record in self.folds.values()]
        return fmean(seconds or [self.allowed_seconds])

    @property
    def rounds(self) -> float | None:
        counts = [record.model.rounds for record in self.folds.values() if record.model.rounds]
        return fmean(counts) if counts else None

    @cached_property
    def validation(self) -> Matrix:
        return np.concatenate([self.folds[fold].validation for fold in sorted(self.folds)])

    @cached_property
    def test(self) -> Matrix:
        """From fits that saw no test row, and only as many as are published: more would flatter."""
        last = sorted(self.folds, reverse=True)[: 1 + self.entry.n_folds_kept]
        scores: Matrix = np.mean([self.folds[fold].test for fold in last], axis=0)
        return scores

    @property
    def _published(self) -> list[FitRecord]:
        # The last fold comes first: under --time it has seen the most.
        records = [self.refit, *(self.folds[fold] for fold in sorted(self.folds, reverse=True))]
        return [record for record in records if record][: 1 + self.entry.n_folds_kept]

    def finished(self) -> FinishedMember:
        return FinishedMember(
            name=self.name,
            recipe=self.recipe(),
            scores=mean([record.model.scores for record in self._published]),
            validation=self.validation,
            test=self.test,
        )

    def recipe(self) -> Recipe:
        method, model = METHODS[self.learner.method], self._published[0].model
        curve = (self.first_pass or self).folds[max(self.folds)].model.learning_curve
        records = [*self.folds.values(), *filter(None, [self.refit])]
        records += self.first_pass.folds.values() if self.first_pass else []
        return Recipe(
            method=method.name,
            family=method.family,
            settings=self.learner.described() | ({"rounds": model.rounds} if model.rounds else {}),
            training_seconds=sum(record.seconds for record in records),
            holds_training_rows=underlying_method(
                method.name, self.learner.settings
            ).holds_training_rows,
            out_of_bag=model.out_of_bag,
            rules=model.rules,
            learning_curve=curve[:: len(curve) // _CURVE_POINTS + 1],
            search=self.search,
        )
