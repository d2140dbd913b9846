"""Every metric, by name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.errors import InputError, suggest
from ensemblist.metrics import formulas, tallies
from ensemblist.metrics.formulas import Formula, complement, macro, positive_or_macro
from ensemblist.metrics.tallies import Scored, Tally
from ensemblist.schema.columns import Target, Task


@dataclass(frozen=True)
class Metric:
    name: str
    tally: Callable[[Scored], Tally]
    formula: Formula
    bounds: tuple[float, float] = (0.0, 1.0)
    higher_is_better: bool = True
    undefined_when: str = "no row has any weight"
    for_regression: bool = False

    @property
    def reads_labels(self) -> bool:
        """Whether it judges the class answered, and so depends on a binary model's threshold."""
        return self.tally is tallies.outcomes

    def suits(self, task: Task) -> bool:
        return self.for_regression == (task == "regression")

    def value(self, scored: Scored) -> float:
        """NaN where it is undefined on these rows."""
        return float(self.formula(self.tally(scored).sum(axis=0, keepdims=True))[0])

    def error(self, value: float | None) -> float:
        """How far a value is from perfect: lower is better, and an undefined one is infinite."""
        if value is None or np.isnan(value):
            return np.inf
        return 1 - value if self.higher_is_better else value

    def loss(
        self, target: Target, truth: Floats, scores: Matrix, weights: Floats | None = None
    ) -> float:
        """The `error` of these scores, answering the likeliest class."""
        return self.error(self.value(Scored(target, truth, scores, weights=weights)))


_ONE_CLASS = "the rows hold only one class"
_NO_POSITIVE = "no row is of the positive class"
_NO_NEGATIVE = "every row is of the positive class"


def _of_labels(
    name: str,
    formula: Formula,
    undefined_when: str = Metric.undefined_when,
    *,
    lowest: float = 0.0,
    higher_is_better: bool = True,
) -> Metric:
    return Metric(name, tallies.outcomes, formula, (lowest, 1.0), higher_is_better, undefined_when)


def _of_errors(
    name: str,
    tally: Callable[[Scored], Tally],
    formula: Formula = formulas.mean,
    undefined_when: str = Metric.undefined_when,
    for_regression: bool = True,
) -> Metric:
    return Metric(name, tally, formula, (0.0, np.inf), False, undefined_when, for_regression)


_recall = positive_or_macro(formulas.recalls)
_specificity = positive_or_macro(formulas.specificities)
_ALL = [
    _of_labels("accuracy", formulas.accuracy),
    _of_labels("error_rate", complement(formulas.accuracy), higher_is_better=False),
    _of_labels("balanced_accuracy", formulas.balanced_accuracy, _ONE_CLASS),
    _of_labels("precision", formulas.precision, "no row is predicted positive"),
    _of_labels("recall", _recall, _NO_POSITIVE),
    _of_labels("specificity", _specificity, _NO_NEGATIVE),
    _of_labels(
        "false_positive_rate", complement(_specificity), _NO_NEGATIVE, higher_is_better=False
    ),
    _of_labels("false_negative_rate", complement(_recall), _NO_POSITIVE, higher_is_better=False),
    _of_labels("f1", positive_or_macro(formulas.f1s), "no row is positive or predicted so"),
    _of_labels(
        "mcc", formulas.matthews, "the rows or the predictions hold only one class", lowest=-1.0
    ),
    _of_labels("macro_precision", macro(formulas.precisions_or_misses)),
    _of_labels("macro_recall", macro(formulas.recalls)),
    _of_labels("macro_f1", macro(formulas.f1s)),
    Metric("roc_auc", tallies.ranks, formulas.roc_auc, undefined_when=_ONE_CLASS),
    Metric(
        "average_precision", tallies.ranks, formulas.average_precision, undefined_when=_ONE_CLASS
    ),
    _of_errors("log_loss", tallies.surprises, for_regression=False),
    _of_errors("brier", tallies.probability_errors, for_regression=False),
    _of_errors("mae", tallies.absolute_errors),
    _of_errors("mse", tallies.squared_errors),
    _of_errors("rmse", tallies.squared_errors, formulas.root_mean),
    _of_errors("mape", tallies.relative_errors, undefined_when="a row's target is zero"),
    Metric(
        "r2",
        tallies.variances,
        formulas.r2,
        bounds=(-np.inf, 1.0),
        undefined_when="every row has the same target",
        for_regression=True,
    ),
]

METRICS = {metric.name: metric for metric in _ALL}
DEFAULT_METRICS: dict[Task, str] = {
    "binary": "roc_auc",
    "multiclass": "log_loss",
    "regression": "rmse",
}


def find_metric(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"There is no metric {name!r}. {suggest(name, METRICS)}")
    return METRICS[name]
