"""One compiled model, as Python, the command line and the service all call it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.errors import InputError
from ensemblist.explain.explainer import Explainer, Explanations
from ensemblist.explain.intervals import Conformal
from ensemblist.graph.node import Output, in_order
from ensemblist.graph.plan import Plan
from ensemblist.graph.stored import Arrays
from ensemblist.manifest import ModelRecord
from ensemblist.schema.admission import Admission
from ensemblist.schema.columns import Label, Target
from ensemblist.schema.encoder import Encoder


class Answer(NamedTuple):
    scores: Matrix
    """One probability for each class, or the one value of a regression."""
    predicted: Integers | Floats
    """The class's index, or the value."""


def decide(
    target: Target, threshold: float | None, scores: Matrix, labels: Matrix | None = None
) -> Answer:
    """Turn the values of a model's `Output.nodes` into its answer."""
    if target.task == "regression":
        return Answer(scores, scores[:, 0])
    if labels is not None:
        # Stored steps can give any number, and this one is used as an index. `fmax` drops NaN.
        within = np.minimum(np.fmax(labels[:, 0], 0), len(target.classes) - 1)
        return Answer(scores, within.astype(np.int64))
    if threshold is None:
        return Answer(scores, scores.argmax(axis=1))
    is_positive = scores[:, target.positive_idx] > threshold
    return Answer(scores, (is_positive == target.positive_idx).astype(np.int64))


class Model:
    """Rows are a pandas or polars frame, a list of dicts, or a 2-D array in schema order."""

    def __init__(
        self,
        record: ModelRecord,
        output: Output,
        encoder: Encoder,
        attachments: Arrays | None = None,
    ) -> None:
        self.record = record
        self.name = record.name
        self.output = output
        self.encoder = encoder
        self.attachments = attachments or {}
        self.schema = encoder.schema
        self.classes: list[Label] = self.schema.target.classes
        self._labels = np.array(self.classes)
        self._plan = Plan(output.nodes)
        limits = record.limits
        self._admission = Admission(self.name, limits, self.schema) if limits else None

    def __repr__(self) -> str:
        target = self.schema.target
        return f"<Model {self.name!r}: {target.task}, predicts {target.name!r}>"

    def admit(self, matrix: Matrix) -> None:
        """Raise InputError at a row that an imported model's original would refuse."""
        if self._admission:
            self._admission.check(matrix)

    def answer(self, matrix: Matrix) -> Answer:
        """Answer rows that the schema has already encoded."""
        self.admit(matrix)
        return decide(self.schema.target, self.record.threshold, *self._plan.run(matrix))

    def warm(self) -> None:
        """Load the kernels and pack the trees now, so that no later batch waits for them."""
        row = np.zeros((1, self.schema.width))
        self._plan.run(row)
        if self._admission:
            self._admission.admitted(row)

    def predict(self, rows: Any) -> NDArray[Any]:
        """Each row's label, or its value in a regression."""
        predicted = self.answer(self.encoder.matrix_of(rows)).predicted
        return self._labels[cast(Integers, predicted)] if self.classes else predicted

    def predict_proba(self, rows: Any) -> Matrix:
        """Each row's probabilities, with one column for each of `classes`."""
        if not self.classes:
            raise InputError("A regression has no probabilities. Call predict instead.")
        matrix = self.encoder.matrix_of(rows)
        self.admit(matrix)
        return self._plan.run(matrix)[0]

    def predict_interval(self, rows: Any, coverage: float = 0.9) -> Matrix:
        """Each row's lower and upper end, between which that share of true values falls."""
        return Conformal(self, coverage).intervals(self.answer(self.encoder.matrix_of(rows)))

    def predict_set(self, rows: Any, coverage: float = 0.9) -> list[list[Label]]:
        """Each row's plausible classes, which hold the true one for that share of rows."""
        return Conformal(self, coverage).sets(self.answer(self.encoder.matrix_of(rows)))

    def explain(self, rows: Any) -> Explanations:
        """Each column's contribution to each row's output."""
        return self.explainer.explain(self.encoder.matrix_of(rows))

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self)


class Lineup:
    """Several models of one version, answered in one run in which no member is computed twice."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.models = models
        self._plan = Plan([node for model in models for node in model.output.nodes])
        self._needs = [[n for n in in_order(model.output.nodes) if n.step] for model in models]

    def answer(self, matrix: Matrix) -> list[tuple[Answer, float]]:
        """Each model's answer, with the seconds that its steps took, shared ones included."""
        for model in self.models:
            model.admit(matrix)
        ends, seconds = self._plan.run_timed(matrix)
        values = iter(ends)
        answers = []
        for model, needs in zip(self.models, self._needs, strict=True):
            own = [next(values) for _ in model.output.nodes]
            answer = decide(model.schema.target, model.record.threshold, *own)
            answers.append((answer, sum(map(seconds.__getitem__, needs))))
        return answers
