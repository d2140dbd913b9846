"""The columns of a table of predictions: answers, intervals or sets, and reasons."""

from typing import Any

import polars as pl

from ensemblist.arrays import Matrix
from ensemblist.explain.intervals import Conformal
from ensemblist.model import Answer, Model


def answer_columns(model: Model, answer: Answer) -> dict[str, Any]:
    """`prediction`, and `probability_<class>` for each class."""
    if not model.classes:
        return {"prediction": answer.predicted}
    names = [f"probability_{label}" for label in model.classes]
    labels = pl.Series(model.classes).gather(answer.predicted)
    return {"prediction": labels, **dict(zip(names, answer.scores.T, strict=True))}


def coverage_columns(model: Model, answer: Answer, coverage: float) -> dict[str, Any]:
    conformal = Conformal(model, coverage)
    if model.classes:
        names = [f"in_set_{label}" for label in model.classes]
        return dict(zip(names, conformal.members(answer).T, strict=True))
    return dict(zip(("lower", "upper"), conformal.intervals(answer).T, strict=True))


def explanation_columns(model: Model, matrix: Matrix) -> dict[str, Any]:
    reasons = model.explainer.explain(matrix)
    names = [f"contribution_{name}" for name in reasons.columns]
    return {
        "explanation_method": [reasons.method] * len(matrix),
        "explanation_unit": [reasons.unit] * len(matrix),
        "explanation_base": reasons.base,
        **dict(zip(names, reasons.contributions.T, strict=True)),
        "explanation_output": reasons.output,
    }
