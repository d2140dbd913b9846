"""Calibrated classifiers."""

from typing import Any

import numpy as np
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from ensemblist.graph.node import Node
from ensemblist.graph.steps.columns import Concatenate, Select
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.shares import Interpolate, Normalize
from ensemblist_training.compilers.compiled import (
    Compiled,
    MemberCompiler,
    among_classes,
    probabilities,
    rescaled,
    with_complement,
)
from ensemblist_training.compilers.estimators import compile_estimator, compiles, members_on
from ensemblist_training.compilers.scikit.bagging import averaged

# 1.9 calibrates a member's margins if it has any. 1.10 prefers its probabilities.
_PREFERS_MARGINS = sklearn.__version__.startswith("1.9.")
_EPSILON = float(np.finfo(np.float64).eps)


@compiles(FrozenEstimator)
def _compile_frozen(estimator: Any, features: Node) -> Compiled:
    return compile_estimator(estimator.estimator, features)


@compiles(CalibratedClassifierCV)
def _compile(estimator: Any, features: Node) -> Compiled:
    return compile_calibrated(estimator, members_on(features))


def compile_calibrated(estimator: Any, compile_member: MemberCompiler) -> Compiled:
    folds = []
    for fold in estimator.calibrated_classifiers_:
        member = compile_member(fold.estimator, None)
        calibrate = _with_temperature if fold.method == "temperature" else _class_by_class
        scores = calibrate(fold, _uncalibrated(member, fold.method))
        folds.append(Compiled(scores, tolerance=member.tolerance))
    return averaged(folds)


def _uncalibrated(member: Compiled, method: str) -> Node:
    """What the library hands to its calibrators."""
    if member.margins and (_PREFERS_MARGINS or not member.has_probabilities):
        return member.margins
    shares = member.scores
    if method == "temperature" and _PREFERS_MARGINS:
        return Link("log")(rescaled(shares, 1.0, 1e-12))
    if shares.width == 2:
        shares = Select(np.array([1]))(shares)
    if method == "temperature":
        return _clipped_log(with_complement(shares) if shares.width == 1 else shares)
    if method == "isotonic" or _PREFERS_MARGINS:
        return shares
    both_logs = _clipped_log(Concatenate()(shares, rescaled(shares, -1.0, 1.0)))
    each = np.eye(shares.width)
    return Dense(np.vstack([each, -each]), np.zeros(shares.width))(both_logs)


def _clipped_log(shares: Node) -> Node:
    ends = [np.array([_EPSILON, 1 - _EPSILON])] * shares.width
    return Link("log")(Interpolate.of(ends, ends)(shares))


def _with_temperature(fold: Any, logits: Node) -> Node:
    # One margin s stands for the two logits -s and s.
    factor = float(fold.calibrators[0].beta_) * (2 if logits.width == 1 else 1)
    return probabilities(rescaled(logits, factor))


def _class_by_class(fold: Any, raw: Node) -> Node:
    calibrators = fold.calibrators
    if fold.method == "sigmoid":
        slopes, offsets = np.array([(-each.a_, -each.b_) for each in calibrators]).T
        shares = Link("sigmoid")(rescaled(raw, slopes, offsets))
    else:
        knots = [each.X_thresholds_ for each in calibrators]
        shares = Interpolate.of(knots, [each.y_thresholds_ for each in calibrators])(raw)
    if len(fold.classes) == 2:
        return with_complement(shares)
    class_idx = np.searchsorted(fold.classes, fold.estimator.classes_)[: shares.width]
    return Normalize()(among_classes(shares, class_idx, len(fold.classes)))
