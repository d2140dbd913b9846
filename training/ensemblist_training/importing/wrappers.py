"""Models that are made of others: pipelines, searches, votes, stacks and thresholds."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble, model_selection
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import _search_successive_halving as halving
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ensemblist.graph.steps.columns import Select
from ensemblist.graph.steps.combiners import Mean
from ensemblist.graph.steps.formulas import Operation
from ensemblist.graph.steps.votes import ArgMax, Exceeds, Vote
from ensemblist_training.compilers.compiled import (
    SINGLE_PRECISION,
    Compiled,
    MemberCompiler,
    refusal,
    rescaled,
)
from ensemblist_training.compilers.scikit.adaboost import compile_adaboost
from ensemblist_training.compilers.scikit.bagging import compile_bagging
from ensemblist_training.compilers.scikit.calibration import compile_calibrated
from ensemblist_training.compilers.scikit.trees import are_trees
from ensemblist_training.importing import boosters
from ensemblist_training.importing.cells import Frame, Part, look_up
from ensemblist_training.importing.places import here, inside
from ensemblist_training.importing.transformers.composite import PIPELINES, through
from ensemblist_training.importing.transformers.scaling import apply_function


class Leaf(NamedTuple):
    """An estimator that went to the compilers that training uses."""

    estimator: Any
    compiled: Compiled
    place: tuple[str, ...]
    takes_codes: bool


@dataclass
class Walk:
    """Compiles one model from the outside in, and keeps what it meets."""

    leaves: list[Leaf] = field(default_factory=list)
    estimators: list[Any] = field(default_factory=list)
    """Wrappers too, each before its members."""

    def model(self, estimator: Any, frame: Frame, name: str) -> Compiled:
        self.estimators.append(estimator)
        with inside(name):
            return WRAPPERS.get(type(estimator), _leaf)(self, estimator, frame)

    def members(self, frame: Frame) -> MemberCompiler:
        def compile_member(member: Any, columns: Any) -> Compiled:
            given = frame if columns is None else frame.read().select(columns)
            return self.model(member, given, "estimator")

        return compile_member


Wrapper = Callable[[Walk, Any, Frame], Compiled]

WRAPPERS: dict[type, Wrapper] = {}


def _wraps(*kinds: type) -> Callable[[Wrapper], Wrapper]:
    def register(compiler: Wrapper) -> Wrapper:
        WRAPPERS.update(dict.fromkeys(kinds, compiler))
        return compiler

    return register


def _leaf(walk: Walk, estimator: Any, frame: Frame) -> Compiled:
    frame, compiler, takes_codes = boosters.prepare(estimator, frame)
    features = frame.node()
    compiled = replace(compiler(features), features=features)
    walk.leaves.append(Leaf(estimator, compiled, here(), takes_codes))
    if frame.is_single:
        return replace(compiled, tolerance=max(compiled.tolerance, SINGLE_PRECISION))
    return compiled


@_wraps(*PIPELINES)
def _pipeline(walk: Walk, pipeline: Any, frame: Frame) -> Compiled:
    *steps, (name, last) = pipeline.steps
    return walk.model(last, through(steps, frame), name)


@_wraps(
    model_selection.GridSearchCV,
    model_selection.RandomizedSearchCV,
    halving.HalvingGridSearchCV,
    halving.HalvingRandomSearchCV,
)
def _search(walk: Walk, search: Any, frame: Frame) -> Compiled:
    return walk.model(search.best_estimator_, frame, "best_estimator_")


@_wraps(FrozenEstimator)
def _frozen(walk: Walk, frozen: Any, frame: Frame) -> Compiled:
    return walk.model(frozen.estimator, frame, "estimator")


@_wraps(CalibratedClassifierCV)
def _calibrated(walk: Walk, calibrated: Any, frame: Frame) -> Compiled:
    return compile_calibrated(calibrated, walk.members(frame))


@_wraps(ensemble.BaggingClassifier, ensemble.BaggingRegressor)
def _bagging(walk: Walk, bagging: Any, frame: Frame) -> Compiled:
    if are_trees(bagging.estimators_):
        return _leaf(walk, bagging, frame)
    return compile_bagging(bagging, walk.members(frame))


@_wraps(ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor)
def _adaboost(walk: Walk, adaboost: Any, frame: Frame) -> Compiled:
    if are_trees(adaboost.estimators_):
        return _leaf(walk, adaboost, frame)
    return compile_adaboost(adaboost, walk.members(frame))


def named_members(estimator: Any) -> dict[str, Any]:
    """The fitted members of a vote or a stack."""
    names = [name for name, member in estimator.estimators if member != "drop"]
    return dict(zip(names, estimator.estimators_, strict=True))


def _members(walk: Walk, estimator: Any, frame: Frame) -> list[Compiled]:
    return [walk.model(member, frame, name) for name, member in named_members(estimator).items()]


@_wraps(ensemble.VotingClassifier, ensemble.VotingRegressor)
def _voting(walk: Walk, voting: Any, frame: Frame) -> Compiled:
    members = _members(walk, voting, frame)
    weights = np.ones(len(members)) if voting.weights is None else voting._weights_not_none
    if getattr(voting, "voting", "soft") == "soft":
        compiled = Compiled(Mean(weights)(*(member.scores for member in members)))
    else:
        shares = Vote(weights, len(voting.classes_))(*(member.predicted for member in members))
        compiled = Compiled.of_labels(ArgMax()(shares), shares.width)
    return _as_rough_as(compiled, members)


@_wraps(ensemble.StackingClassifier, ensemble.StackingRegressor)
def _stacking(walk: Walk, stack: Any, frame: Frame) -> Compiled:
    members = _members(walk, stack, frame)
    methods = [method for method in stack.stack_method_ if method != "drop"]
    answers = list(map(_stacked_answer, stack.estimators_, members, methods))
    features = Frame.joined([*answers, frame] if stack.passthrough else answers)
    return _as_rough_as(walk.model(stack.final_estimator_, features, "final_estimator"), members)


def _stacked_answer(member: Any, compiled: Compiled, method: str) -> Frame:
    if method == "decision_function" and compiled.margins:
        return Frame.of(compiled.margins)
    if method == "predict" and is_classifier(member):
        labels = look_up(Part(compiled.predicted, 0), enumerate(member.classes_), other=np.nan)
        return Frame((labels,))
    scores = Frame.of(compiled.scores)
    return scores.select([1]) if compiled.scores.width == 2 else scores


def _as_rough_as(compiled: Compiled, members: list[Compiled]) -> Compiled:
    return replace(compiled, tolerance=max(each.tolerance for each in (compiled, *members)))


@_wraps(model_selection.FixedThresholdClassifier, model_selection.TunedThresholdClassifierCV)
def _threshold(walk: Walk, wrapper: Any, frame: Frame) -> Compiled:
    inner = walk.model(getattr(wrapper, "estimator_", wrapper.estimator), frame, "estimator")
    by_probability = inner.has_probabilities and wrapper.response_method != "decision_function"
    if isinstance(wrapper, model_selection.TunedThresholdClassifierCV):
        threshold, positive = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, positive = wrapper.threshold, wrapper.pos_label
    if threshold == "auto":
        threshold = 0.5 if by_probability else 0.0
    is_first = positive is not None and bool(wrapper.classes_[0] == positive)
    if by_probability or inner.margins is None:
        score = Select(np.array([0 if is_first else 1]))(inner.scores)
    else:
        score = rescaled(inner.margins, -1.0) if is_first else inner.margins
    labels = Exceeds(float(np.nextafter(float(threshold), -np.inf)))(score)
    if is_first:
        labels = rescaled(labels, -1.0, 1.0)
    if inner.has_probabilities:
        return replace(inner, labels=labels)
    return _as_rough_as(Compiled.of_labels(labels, 2, inner.margins), [inner])


@_wraps(TransformedTargetRegressor)
def _transformed_target(walk: Walk, wrapper: Any, frame: Frame) -> Compiled:
    inner = walk.model(wrapper.regressor_, frame, "regressor")
    values, transformer = Frame.of(inner.scores), wrapper.transformer_
    if type(transformer) is FunctionTransformer:
        values = apply_function(transformer.inverse_func, values)
    elif type(transformer) is StandardScaler:
        values = values.apply(Operation.MULTIPLY, transformer.scale_ if transformer.with_std else 1)
        values = values.apply(Operation.ADD, transformer.mean_ if transformer.with_mean else 0)
    else:
        advice = "Refit it with func and inverse_func, or with a StandardScaler."
        raise refusal(wrapper, f"a {type(transformer).__name__}", advice)
    # An exponential turns the rounding of a logarithm of about 10 into a share of the answer.
    return Compiled(values.node(), tolerance=10 * inner.tolerance)
