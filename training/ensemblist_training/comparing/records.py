"""Judging each model against the champion, the baseline and its members, for the manifest."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ensemblist.manifest import Gain, ModelRecord, Standing
from ensemblist.metrics.bootstrap import CONFIDENCE
from ensemblist.metrics.catalogue import METRICS
from ensemblist.metrics.curves import diagnose
from ensemblist_training.comparing.champion import is_on_frontier, judge_fit
from ensemblist_training.comparing.contest import Contest, Entrant, Result


@dataclass(frozen=True)
class Judge:
    contest: Contest
    entrants: list[Entrant]
    """The champion first."""
    baseline: Result

    def record(self, entrant: Entrant) -> ModelRecord:
        result = entrant.validation
        scored = self.contest.validation.scored(result.answer)
        return ModelRecord(
            name=entrant.contender.name,
            recipe=entrant.recipe,
            validation=result.score.figures,
            test=entrant.test.score.figures if entrant.test else {},
            one_row_us=entrant.contender.one_row_us,
            threshold=result.threshold,
            standing=self._standing(entrant),
            diagnostics=diagnose(scored, result.threshold, in_full=entrant is self.entrants[0]),
        )

    def _standing(self, entrant: Entrant) -> Standing:
        champion, contender, test = self.entrants[0].contender, entrant.contender, entrant.test
        difference = contender.estimate.against(champion.estimate)
        return Standing(
            validation_intervals=entrant.validation.intervals(),
            test_intervals=test.intervals() if test else {},
            training=entrant.training,
            undefined=(test.score.undefined if test else {}) | entrant.validation.score.undefined,
            verdict="champion" if contender is champion else difference.verdict,
            lead=None if contender is champion else difference.interval,
            beats_baseline=self._beats_baseline(entrant.validation),
            fit=self._fit(entrant),
            on_frontier=is_on_frontier(contender, [it.contender for it in self.entrants]),
            gain=self._gain(entrant),
        )

    def _beats_baseline(self, result: Result) -> bool:
        metric, tuner = self.contest.metric, self.contest.tuner
        ours, naive = result.estimates[metric], self.baseline.estimates[metric]
        if tuner and (tuner.floor or tuner.costs):
            # Guessing earns some recall under a floor, but it ranks no better than chance.
            ours, naive = (
                self.contest.validation.estimate("roc_auc", it.answer, it.score.figures)
                for it in (result, self.baseline)
            )
        # Among many models one looks good by luck, so the test is stricter the more there are.
        confidence = 1 - (1 - CONFIDENCE) / len(self.entrants)
        return ours.against(naive, confidence).verdict == "better"

    def _fit(self, entrant: Entrant) -> Literal["overfit", "underfit"] | None:
        metric = self.contest.metric
        training = METRICS[metric].error(entrant.training.get(metric))
        if np.isinf(training):
            return None
        return judge_fit(
            training=training,
            validation=entrant.contender.error,
            best=min(it.contender.error for it in self.entrants),
            baseline=self.baseline.estimates[metric].error,
        )

    def _gain(self, entrant: Entrant) -> Gain | None:
        members = [
            it.contender for it in self.entrants if it.contender.name in entrant.recipe.members
        ]
        best = min(members, key=lambda member: member.error, default=None)
        if best is None or not 0 < best.error < np.inf or np.isinf(entrant.contender.error):
            return None
        difference = entrant.contender.estimate.against(best.estimate)
        share = difference.gain / best.error
        return Gain(member=best.name, error_share=share, verdict=difference.verdict)
