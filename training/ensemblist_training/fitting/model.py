"""One fit, from a learner and rows to a checked graph over the schema's matrix."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ensemblist.arrays import Floats
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.derived import Ramps
from ensemblist.graph.steps.links import Link
from ensemblist.manifest import Figures
from ensemblist.metrics.scoring import score
from ensemblist.model import decide
from ensemblist.schema.columns import Schema, Target
from ensemblist_training import splits
from ensemblist_training.compilers.check import check_equal
from ensemblist_training.compilers.compiled import among_classes, rescaled
from ensemblist_training.compilers.estimators import compile_estimator
from ensemblist_training.features.building import build_features
from ensemblist_training.fitting.rebalancing import rebalance
from ensemblist_training.fitting.task import FittedModel
from ensemblist_training.methods.catalogue import METHODS
from ensemblist_training.methods.learner import Learner
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.options import Rebalance
from ensemblist_training.rows import Rows

_SCALING_ROWS = 2000


@dataclass(frozen=True, kw_only=True)
class Effort:
    deadline: float
    seed: int
    overtime: Callable[[], float] = float
    stopping_rows: Rows | None = None
    rounds: int | None = None
    n_threads: int = 1
    rebalance: Rebalance | None = None


def fit_model(schema: Schema, learner: Learner, rows: Rows, effort: Effort) -> FittedModel:
    rows = _usable_rows(rows, schema.target, learner, effort.seed)
    if learner.log_target:
        return _fit_on_log_scale(schema, learner, rows, effort)
    if not schema.target.classes and learner.method != "rules" and _is_out_of_scale(rows.target):
        return _fit_standardized(schema, learner, rows, effort)
    if schema.target.classes and len(np.unique(rows.target)) < len(schema.target.classes):
        return _fit_classes_present(schema, learner, rows, effort)

    method = METHODS[learner.method]
    settings = learner.settings
    encoding = method.encoding(settings) if callable(method.encoding) else method.encoding
    features = build_features(schema, rows, encoding, learner, effort.seed)
    stopping = effort.stopping_rows
    job = Job(
        rows=replace(rows, matrix=features.values),
        task=schema.target.task,
        n_levels=np.array(features.n_levels, np.int32),
        feature_names=features.names,
        class_names=[str(label) for label in schema.target.classes],
        level_names={
            i: features.level_names.get(name, []) for i, name in enumerate(features.names)
        },
        settings=settings,
        stopping_rows=stopping
        and replace(stopping, matrix=evaluate(features.node, stopping.matrix)),
        rounds=effort.rounds,
        deadline=effort.deadline,
        overtime=effort.overtime,
        seed=effort.seed,
        n_threads=effort.n_threads,
    )
    correct = None
    if effort.rebalance:
        job, correct = rebalance(job, effort.rebalance)
    fitted = method.fit(job)
    compiled = compile_estimator(fitted.estimator, features.node)
    check_equal(fitted.estimator, compiled, features.values)
    scores = correct(compiled.scores) if correct else compiled.scores
    # Rebalanced rows are not the user's, so a score on them would mislead.
    out_of_bag = {} if correct else _out_of_bag(fitted, rows, schema.target)
    return FittedModel(
        scores,
        fitted.rounds,
        fitted.learning_curve,
        fitted.rules,
        out_of_bag,
        fitted.rounds_seconds,
    )


def _usable_rows(rows: Rows, target: Target, learner: Learner, seed: int) -> Rows:
    if rows.weights is not None and not rows.weights.all():
        rows = rows.take(np.flatnonzero(rows.weights))
    if learner.most_rows is None or len(rows) <= learner.most_rows:
        return rows
    loose = Rows(rows.matrix, rows.target)
    return rows.take(
        splits.hold_out(loose, target.task, 1 - learner.most_rows / len(rows), seed)[0]
    )


def _fit_transformed(
    schema: Schema,
    learner: Learner,
    rows: Rows,
    effort: Effort,
    transform: Callable[[Floats], Floats],
) -> FittedModel:
    """A model that answers on the transformed scale."""
    stopping = effort.stopping_rows
    effort = replace(
        effort, stopping_rows=stopping and replace(stopping, target=transform(stopping.target))
    )
    model = fit_model(schema, learner, replace(rows, target=transform(rows.target)), effort)
    return replace(model, out_of_bag={})


def _is_out_of_scale(target: Floats) -> bool:
    """Libraries hold targets in float32, and stop splitting at a fixed, small variance."""
    spread = target.std()
    return bool(
        spread > 1e-14 * abs(target.mean())
        and not max(1e-3, 1e-4 * abs(target.mean())) < spread < 1e9
    )


def _fit_standardized(schema: Schema, learner: Learner, rows: Rows, effort: Effort) -> FittedModel:
    centre, spread = rows.target.mean(), rows.target.std()
    model = _fit_transformed(
        schema, learner, rows, effort, lambda target: (target - centre) / spread
    )
    return replace(model, scores=rescaled(model.scores, spread, centre))


def _fit_on_log_scale(schema: Schema, learner: Learner, rows: Rows, effort: Effort) -> FittedModel:
    model = _fit_transformed(schema, replace(learner, log_target=False), rows, effort, np.log)
    # The exponential of a mean logarithm falls short of the mean, by about a constant factor.
    # It is held to the targets' range, because it would blow an extrapolation up.
    low, high = np.log([[rows.target.min()], [rows.target.max()]])
    place = Ramps(np.zeros(1, np.int32), low, high + 1e-12)(model.scores)
    geometric = Link("exp")(rescaled(place, high - low, low))
    sample = rows.take(np.arange(0, len(rows), len(rows) // _SCALING_ROWS + 1))
    ratios = sample.target / evaluate(geometric, sample.matrix)[:, 0]
    factor = np.average(ratios, weights=sample.weights)
    return replace(model, scores=rescaled(geometric, float(factor)))


def _fit_classes_present(
    schema: Schema, learner: Learner, rows: Rows, effort: Effort
) -> FittedModel:
    """A fold can lack a rare class. The model learns the others, and gives that one nothing."""
    present = np.unique(rows.target).astype(np.int64)

    def renumbered(rows: Rows) -> Rows:
        rows = rows.take(np.flatnonzero(np.isin(rows.target, present)))
        return replace(rows, target=np.searchsorted(present, rows.target).astype(np.float64))

    target = Target(
        name=schema.target.name,
        task="binary" if len(present) == 2 else "multiclass",
        classes=[schema.target.classes[class_idx] for class_idx in present],
    )
    stopping = (effort.stopping_rows and renumbered(effort.stopping_rows)) or None
    narrowed = Schema(columns=schema.columns, target=target)
    model = fit_model(narrowed, learner, renumbered(rows), replace(effort, stopping_rows=stopping))
    return replace(model, scores=among_classes(model.scores, present, len(schema.target.classes)))


def _out_of_bag(fitted: Fitted, rows: Rows, target: Target) -> Figures:
    if fitted.out_of_bag is None:
        return {}
    scored_idx = np.flatnonzero(~np.isnan(fitted.out_of_bag).any(axis=1))
    if not len(scored_idx):
        return {}
    weights = None if rows.weights is None else rows.weights[scored_idx]
    answer = decide(target, None, fitted.out_of_bag[scored_idx])
    return score(target, rows.target[scored_idx], answer, weights).figures
