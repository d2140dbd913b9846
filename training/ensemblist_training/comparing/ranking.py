"""Ranking fits by the run's metric, before the leaderboard does so in full."""

from dataclasses import dataclass
from typing import Any

from ensemblist.arrays import Matrix
from ensemblist.metrics.catalogue import Metric
from ensemblist.report.figures import significant
from ensemblist.schema.columns import Target
from ensemblist_training.rows import Rows


@dataclass(frozen=True)
class Ranking:
    metric: Metric
    target: Target

    def error(self, scores: Matrix, rows: Rows) -> float:
        """Lower is better."""
        return self.metric.loss(self.target, rows.target, scores, rows.weights)

    def value(self, error: float) -> float:
        return 1 - error if self.metric.higher_is_better else error

    def in_words(self, error: float) -> str:
        is_untuned = self.metric.reads_labels and self.target.task == "binary"
        figure = significant(self.value(error))
        return f"{self.metric.name} {figure}" + " at a threshold of 0.5" * is_untuned

    def described(self, trial: dict[str, Any], error: float) -> dict[str, Any]:
        """A search's trial, as the manifest keeps it."""
        return {"settings": trial, self.metric.name: self.value(error)}
