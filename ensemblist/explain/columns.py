"""Reasons, intervals and sets as further columns of a table of predictions."""

from typing import Any

from ensemblist.arrays import Matrix
from ensemblist.intervals import Conformal
from ensemblist.model import Answer, Model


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
