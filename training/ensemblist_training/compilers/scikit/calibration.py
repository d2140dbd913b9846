"""Calibrated classifiers."""

from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from ensemblist.graph.node import Node
from ensemblist.graph.steps.columns import Select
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
        folds.append(Compiled(calibrate(fold, member), tolerance=member.tolerance))
    return averaged(folds)


def _with_temperature(fold: Any, member: Compiled) -> Node:
    logits = member.margins or Link("log")(rescaled(member.scores, 1.0, 1e-12))
    # One margin s stands for the two logits -s and s.
    factor = float(fold.calibrators[0].beta_) * (2 if logits.width == 1 else 1)
    return probabilities(rescaled(logits, factor))


def _class_by_class(fold: Any, member: Compiled) -> Node:
    raw, calibrators = member.margins or member.scores, fold.calibrators
    if member.margins is None and raw.width == 2:
        raw = Select(np.array([1]))(raw)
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
