"""One set of rows, and everything that is measured of a model's answers to them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.node import Output
from ensemblist.graph.plan import Plan
from ensemblist.manifest import Figures
from ensemblist.metrics import tallies
from ensemblist.metrics.bootstrap import Bootstrap, Estimate
from ensemblist.metrics.catalogue import METRICS
from ensemblist.metrics.scoring import Score, score
from ensemblist.metrics.tallies import Scored
from ensemblist.model import Answer
from ensemblist.schema.columns import Target
from ensemblist_training.rows import Rows

# Ranking every row once for each class would take longer than some of the fits.
_MOST_RANKED_CELLS = 500_000
_RANKING = [name for name, metric in METRICS.items() if metric.tally is tallies.ranks]
_OVERLAP_ROWS = 20_000


class Panel:
    def __init__(self, target: Target, rows: Rows, seed: int) -> None:
        self.target = target
        self.rows = rows
        self._seed = seed

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(len(self.rows), self.rows.groups, self.rows.times, self._seed)

    def values(
        self, outputs: Sequence[Output], given: Sequence[Matrix | None]
    ) -> list[list[Matrix]]:
        """Each model's scores as given or else, with any labels, from running it on the rows."""
        pairs = list(zip(outputs, given, strict=True))
        nodes = [node for output, scores in pairs if scores is None for node in output.nodes]
        computed = iter(Plan(nodes).run(np.ascontiguousarray(self.rows.matrix)) if nodes else ())
        return [
            [next(computed) for _ in output.nodes] if scores is None else [scores]
            for output, scores in pairs
        ]

    def scored(self, answer: Answer) -> Scored:
        return Scored(self.target, self.rows.target, *answer, self.rows.weights)

    def score(self, answer: Answer, needed: str) -> Score:
        """Every metric that is affordable, and `needed` in any case."""
        is_large = self.target.task == "multiclass" and answer.scores.size > _MOST_RANKED_CELLS
        skipped = _RANKING if is_large and needed not in _RANKING else []
        names = [name for name in METRICS if name not in skipped]
        result = score(self.target, self.rows.target, answer, self.rows.weights, metrics=names)
        for name in skipped:
            result.figures[name] = None
            result.undefined[name] = "skipped with this many rows and classes; `compare` gives it"
        return result

    def estimate(self, metric: str, answer: Answer, figures: Figures) -> Estimate:
        return self.bootstrap.estimate(METRICS[metric], self.scored(answer), figures.get(metric))

    def error_overlap(self, answers: Sequence[Answer]) -> list[list[float | None]]:
        """The correlation of each two models' errors, row by row."""
        rows = slice(None, None, len(self.rows) // _OVERLAP_ROWS + 1)
        samples = [self.scored(answer).take(rows) for answer in answers]
        if self.target.task == "regression":
            errors = np.array([sample.residuals for sample in samples])
        else:
            errors = np.array([1 - tallies.true_probabilities(sample) for sample in samples])
        errors -= errors.mean(axis=1, keepdims=True)
        with np.errstate(all="ignore"):
            errors /= np.linalg.norm(errors, axis=1, keepdims=True)
            overlap = (errors @ errors.T).round(3).tolist()
        return [[value if np.isfinite(value) else None for value in row] for row in overlap]
