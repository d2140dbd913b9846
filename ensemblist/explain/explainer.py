"""Chooses how to explain a model from the shape of its graph, and gives the reasons."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

import numpy as np

from ensemblist.arrays import Floats, Integers, Matrix
from ensemblist.explain.background import BACKGROUND
from ensemblist.explain.exact import ExactSum
from ensemblist.explain.sampling import Sampling
from ensemblist.graph.node import Node
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist.schema.columns import Label, Task

if TYPE_CHECKING:
    from ensemblist.model import Model

Unit = Literal["target", "probability", "log_odds", "raw_score"]
"""A raw score is a class's input to the softmax."""

Explanation = TypedDict(
    "Explanation",
    {
        "base": float,
        "output": float,
        "contributions": dict[str, float],
        "class": NotRequired[Label],
    },
)

_BLOCK_ROWS = 1024
_IMPORTANCE_SECONDS = 2.0


class Importance(TypedDict):
    unit: Unit
    columns: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Explanations:
    """For every row, `base` plus the sum of its `contributions` is its `output`."""

    method: str
    unit: Unit
    columns: list[str]
    base: Floats
    output: Floats
    contributions: Matrix
    """(n_rows, n_columns)."""
    explained_classes: list[Label]
    """For each row the positive class, or else the predicted one. Empty in a regression."""

    def to_dicts(self) -> list[Explanation]:
        """One entry for each row, as the HTTP reply has them."""
        parts = zip(
            self.base.tolist(), self.output.tolist(), self.contributions.tolist(), strict=True
        )
        rows: list[Explanation] = [
            {
                "base": base,
                "output": output,
                "contributions": dict(zip(self.columns, by_column, strict=True)),
            }
            for base, output, by_column in parts
        ]
        for row, label in zip(rows, self.explained_classes, strict=False):
            row["class"] = label
        return rows


class Explainer:
    def __init__(self, model: "Model") -> None:
        self._model = model
        schema, scores = model.schema, model.output.scores
        self._background = _background_of(model)
        self._columns = [column.name for column in schema.columns]
        end, self.unit = _before_link(scores, schema.target.task)
        exact = ExactSum.of(end, schema, self._background)
        if exact is None and schema.target.classes:
            self.unit = "probability"
        self._method = exact or Sampling(scores, schema, self._background, model.record)
        self.method = self._method.name
        self.seconds_per_row = self._method.seconds_per_row
        """A rough forecast, by which callers bound their work."""

    def explain(self, matrix: Matrix) -> Explanations:
        """Explain rows that the schema has already encoded."""
        self._model.admit(matrix)
        output_idx = self._outputs(len(matrix), lambda: self._model.answer(matrix).predicted)
        parts = np.zeros((len(matrix), len(self._columns) + 1))
        output = np.empty(len(matrix))
        for start in range(0, len(matrix), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            output[block] = self._method.explain(matrix[block], output_idx[block], parts[block])
        classes = self._model.classes
        return Explanations(
            method=self.method,
            unit=self.unit,
            columns=self._columns,
            base=parts[:, -1],
            output=output,
            contributions=parts[:, :-1],
            explained_classes=[classes[k] for k in output_idx] if classes else [],
        )

    @cached_property
    def importance(self) -> Importance:
        """Each column's mean absolute contribution over the background rows."""
        stride = self.seconds_per_row * len(self._background) / _IMPORTANCE_SECONDS
        stride = min(int(stride) + 1, max(len(self._background) // 4, 1))
        rows = self._background[stride // 2 :: stride].copy()
        # Not through the model, since an imported one may refuse a made-up row.
        scores = self._model.output.scores
        output_idx = self._outputs(len(rows), lambda: evaluate(scores, rows).argmax(axis=1))
        parts = np.zeros((len(rows), len(self._columns) + 1))
        self._method.explain(rows, output_idx, parts)
        sizes = np.abs(parts[:, :-1]).mean(axis=0)
        return {"unit": self.unit, "columns": dict(zip(self._columns, sizes.tolist(), strict=True))}

    def _outputs(self, n_rows: int, predict: Callable[[], Integers | Floats]) -> Integers:
        """Which of the model's scores to explain for each row."""
        target = self._model.schema.target
        if target.task == "multiclass":
            return predict().astype(np.int64)
        return np.full(n_rows, target.positive_idx if target.task == "binary" else 0)


def _background_of(model: "Model") -> Matrix:
    """The stored rows that the model has an answer for, or else the schema's example row."""
    rows = model.attachments.get(BACKGROUND, np.empty((0, model.schema.width)))
    rows = rows[np.isfinite(evaluate(model.output.scores, rows)).all(axis=1)]
    return rows if len(rows) else model.encoder.encode([model.encoder.example_row()]).matrix


def _before_link(scores: Node, task: Task) -> tuple[Node, Unit]:
    """Where a sum of trees or of features would end: one column for each of the scores."""
    if task == "regression":
        return scores, "target"
    function = scores.step.function if isinstance(scores.step, Link) else None
    if function == "two_classes":
        return Dense(np.array([[-1.0, 1.0]]), np.zeros(2))(*scores.inputs), "log_odds"
    if function == "softmax" and task == "binary":
        return Dense(np.array([[1.0, -1.0], [-1.0, 1.0]]), np.zeros(2))(*scores.inputs), "log_odds"
    if function == "softmax":
        return scores.inputs[0], "raw_score"
    return scores, "probability"
