"""Classifiers that count, on columns that have been cut into bins."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist_training.methods.method import Job
from ensemblist_training.methods.scikit import count_setting

Codes = NDArray[np.int64]
"""(n_rows, n_columns)"""

_MOST_LEVELS = 32


@dataclass(frozen=True)
class Bins:
    """Bin 0 is for gaps, and also for unseen categories. Rare categories share the last."""

    edges: list[Floats]

    @classmethod
    def learn(cls, job: Job) -> "Bins":
        n_bins = count_setting(job, "n_bins", int(np.clip(len(job.rows) ** (1 / 3) / 1.5, 4, 16)))
        return cls(
            [
                np.arange(float(min(n_levels, _MOST_LEVELS))) if n_levels else _cuts(column, n_bins)
                for column, n_levels in zip(job.rows.matrix.T, job.n_levels, strict=True)
            ]
        )

    @property
    def sizes(self) -> Integers:
        return np.array([len(edges) + 1 for edges in self.edges])

    def codes(self, matrix: Matrix) -> Codes:
        reached = [
            edges.searchsorted(column, "right")
            for edges, column in zip(self.edges, matrix.T, strict=True)
        ]
        return np.where(np.isnan(matrix), 0, np.transpose(reached))


def _cuts(column: Floats, n_bins: int) -> Floats:
    """About equal bins, cut halfway between values."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    cuts = values[:-1] / 2 + values[1:] / 2
    if len(values) > n_bins:
        wanted = np.arange(1, n_bins) / n_bins * counts.sum()
        cuts = cuts[np.unique(counts.cumsum()[:-2].searchsorted(wanted))]
    return np.append(-np.inf, cuts)


@dataclass(frozen=True)
class Binned:
    bins: Bins
    classifier: Any

    def predict_proba(self, matrix: Matrix) -> Any:
        return self.classifier.predict_proba(self.bins.codes(matrix))
