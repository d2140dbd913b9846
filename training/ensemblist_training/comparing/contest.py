"""Measuring every candidate in the same way, on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.graph.node import Output
from ensemblist.manifest import Figures, Interval, Recipe
from ensemblist.metrics.bootstrap import Estimate
from ensemblist.metrics.scoring import Score, score
from ensemblist.model import Answer, decide
from ensemblist.schema.columns import Schema
from ensemblist_training.comparing.candidate import Candidate
from ensemblist_training.comparing.champion import Contender
from ensemblist_training.comparing.latency import example_matrix, time_row
from ensemblist_training.comparing.panel import Panel
from ensemblist_training.comparing.thresholds import Tuner
from ensemblist_training.rows import Rows

_TRAINING_SAMPLE = 2000


@dataclass(frozen=True)
class Result:
    """One model on the validation rows, or on the test rows."""

    answer: Answer
    score: Score
    estimates: dict[str, Estimate]
    threshold: float | None
    holds_floor: bool = True

    def intervals(self) -> dict[str, Interval]:
        return {name: ends for name, it in self.estimates.items() if (ends := it.interval())}


@dataclass(frozen=True)
class Entrant:
    """All that was measured of one model."""

    recipe: Recipe
    contender: Contender
    validation: Result
    test: Result | None
    training: Figures


@dataclass(frozen=True)
class Contest:
    schema: Schema
    metric: str
    tuner: Tuner | None
    validation: Panel
    test: Panel | None
    training: Panel | None

    @classmethod
    def on(
        cls,
        schema: Schema,
        metric: str,
        tuner: Tuner | None,
        validation: Rows,
        test: Rows | None,
        training: Rows | None,
        seed: int,
    ) -> Self:
        if training is not None and len(training) > _TRAINING_SAMPLE:
            rng = np.random.default_rng(seed)
            training = training.take(rng.choice(len(training), _TRAINING_SAMPLE, replace=False))
        others = (Panel(schema.target, rows, seed) if rows else None for rows in (test, training))
        return cls(schema, metric, tuner, Panel(schema.target, validation, seed), *others)

    def enter(self, candidates: Sequence[Candidate], merged: Mapping[str, Output]) -> list[Entrant]:
        outputs = [merged[candidate.name] for candidate in candidates]
        on_validation = self.validation.values(outputs, [it.validation for it in candidates])
        on_test = self.test.values(outputs, [it.test for it in candidates]) if self.test else []
        on_training = self.training.values(outputs, [None] * len(outputs)) if self.training else []
        entrants, example = [], example_matrix(self.schema)
        for i, candidate in enumerate(candidates):
            result = self._validate(on_validation[i])
            contender = Contender(
                name=candidate.name,
                estimate=result.estimates[self.metric],
                one_row_us=time_row(outputs[i], example),
                needs_proof=candidate.needs_proof,
                holds_floor=result.holds_floor,
            )
            test = self._measure(self.test, on_test[i], result.threshold) if self.test else None
            own = self._recite(self.training, on_training[i], result) if self.training else {}
            entrants.append(Entrant(candidate.recipe, contender, result, test, own))
        return entrants

    def enter_constant(self, scores: Floats) -> tuple[Result, Result | None]:
        """The validation and test results of giving every row these scores."""
        result = self._validate([np.tile(scores, (len(self.validation.rows), 1))])
        if self.test is None:
            return result, None
        on_test = [np.tile(scores, (len(self.test.rows), 1))]
        return result, self._measure(self.test, on_test, result.threshold)

    def _validate(self, values: Sequence[Matrix]) -> Result:
        panel = self.validation
        if self.tuner is None:
            return self._measure(panel, values, None)
        tuned = self.tuner.tune(panel.rows, values[0], panel.bootstrap.buckets)
        labels = tuned.predicted[:, None].astype(np.float64)
        result = self._measure(panel, [values[0], labels], tuned.threshold)
        return replace(result, holds_floor=tuned.holds_floor)

    def _measure(self, panel: Panel, values: Sequence[Matrix], threshold: float | None) -> Result:
        answer = decide(panel.target, threshold, *values)
        scored = panel.score(answer, self.metric)
        names = [self.metric, *(self.tuner.floor if self.tuner else ())]
        estimates = {name: panel.estimate(name, answer, scored.figures) for name in names}
        return Result(answer, scored, estimates, threshold)

    def _recite(self, panel: Panel, values: Sequence[Matrix], validation: Result) -> Figures:
        answer, rows = decide(panel.target, validation.threshold, *values), panel.rows
        return score(panel.target, rows.target, answer, rows.weights, metrics=[self.metric]).figures
