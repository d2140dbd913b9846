"""The ways to combine members. Each learns from rows of their scores, and returns a graph."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec.structs import replace as replace_fields

from ensemblist.arrays import Floats
from ensemblist.graph.graft import graft
from ensemblist.graph.node import Node
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.columns import Concatenate
from ensemblist.graph.steps.combiners import Mean
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.votes import ArgMax, Median, Vote
from ensemblist.manifest import Family
from ensemblist.schema.columns import Column, Schema
from ensemblist_training import splits
from ensemblist_training.combining.weights import blend_weights, pool_weights
from ensemblist_training.compilers.compiled import mean, rescaled
from ensemblist_training.methods.catalogue import underlying_method
from ensemblist_training.methods.learner import Learner
from ensemblist_training.rows import Rows

_STOPPING_SHARE = 0.2


@dataclass(frozen=True)
class Ensemble:
    """An ensemble that the run means to build."""

    name: str
    method: str
    members: list[str] = field(default_factory=list)
    """Empty for every model that was fitted."""
    weights: list[float] = field(default_factory=list)
    meta: Learner | None = None
    """None for the default: a linear pool with one weight for each member."""
    passthrough: bool = False
    trial: dict[str, object] = field(default_factory=dict)
    n_best: int | None = None
    """In place of `members`: so many of those with the least validation error."""


@dataclass(frozen=True, kw_only=True)
class CombinerJob:
    """One fit of a combiner. `members` and `columns` pick their parts of `rows.matrix`."""

    ensemble: Ensemble
    schema: Schema
    members: list[Node]
    columns: Node | None
    rows: Rows
    rounds: int | None
    """Without a count, a meta-model stops early on a part of `rows`."""
    deadline: float
    seed: int


@dataclass(frozen=True)
class Combined:
    scores: Node
    weights: Floats | None = None
    rounds: int | None = None


def _vote(job: CombinerJob) -> Combined:
    """A tie goes to the lowest class. For a regression, the vote is the median."""
    weights, classes = _given_weights(job), job.schema.target.classes
    if not classes:
        # The step gives the lower of two middle answers; mirrored, it gives the upper.
        answers, middle = Concatenate()(*job.members), Median(weights)
        upper = rescaled(middle(rescaled(answers, -1.0)), -1.0)
        return Combined(mean([middle(answers), upper]), weights / weights.sum())
    labels = map(ArgMax(), job.members)
    return Combined(Vote(weights, len(classes))(*labels), weights / weights.sum())


def _average(job: CombinerJob) -> Combined:
    return _mean(job.members, _given_weights(job))


def _weighted_average(job: CombinerJob) -> Combined:
    if job.ensemble.weights:
        return _average(job)
    scores = [evaluate(member, job.rows.matrix) for member in job.members]
    return _mean(job.members, blend_weights(scores, job.rows, job.schema.target.task))


def _stack(job: CombinerJob) -> Combined:
    meta = job.ensemble.meta
    return _meta_model(job, meta) if meta else _pool(job)


def _given_weights(job: CombinerJob) -> Floats:
    return np.array(job.ensemble.weights or [1.0] * len(job.members))


def _mean(members: list[Node], weights: Floats) -> Combined:
    used = np.flatnonzero(weights)
    return Combined(Mean(weights[used])(*(members[i] for i in used)), weights / weights.sum())


def _pool(job: CombinerJob) -> Combined:
    scores = [evaluate(member, job.rows.matrix) for member in job.members]
    weights, biases = pool_weights(scores, job.rows, job.schema.target.task)
    used = np.flatnonzero(weights)
    pool = Dense(np.kron(weights[used, np.newaxis], np.eye(len(biases))).astype(float), biases)
    joined = Concatenate()(*(job.members[i] for i in used))
    if not job.schema.target.classes:
        return Combined(pool(joined), weights)
    return Combined(Link("softmax")(pool(Link("log_probability")(joined))), weights)


def _meta_model(job: CombinerJob, learner: Learner) -> Combined:
    """Any method, fitted as if the members' scores were the table's columns."""
    # Only a stack with such a meta-model makes this process load the training libraries.
    from ensemblist_training.fitting.model import Effort, fit_model

    inputs = Concatenate()(*job.members)
    columns = [Column(name=f"score {i + 1}", type="number") for i in range(inputs.width)]
    if job.columns is not None:
        inputs = Concatenate()(inputs, job.columns)
        columns += job.schema.columns

    rows, stopping_rows = replace(job.rows, matrix=evaluate(inputs, job.rows.matrix)), None
    if job.rounds is None and underlying_method(learner.method, learner.settings).stops_early:
        # Stopping on the rows that will score it would flatter the stack against its members.
        rest_idx, held_idx = splits.hold_out(
            rows, job.schema.target.task, _STOPPING_SHARE, job.seed
        )
        rows, stopping_rows = rows.take(rest_idx), rows.take(held_idx) or None
    effort = Effort(
        deadline=job.deadline, seed=job.seed, stopping_rows=stopping_rows, rounds=job.rounds
    )
    schema = replace_fields(job.schema, columns=columns)
    model = fit_model(schema, learner, rows, effort)
    return Combined(graft(model.scores, {None: inputs}), rounds=model.rounds)


@dataclass(frozen=True)
class Combiner:
    family: Family
    combine: Callable[[CombinerJob], Combined]
    learns_from_one_fold: bool = False


COMBINERS = {
    "voting": Combiner("voting", _vote),
    "averaging": Combiner("voting", _average),
    "weighted_average": Combiner("voting", _weighted_average),
    "blending": Combiner("stacking", _stack, learns_from_one_fold=True),
    "stacking": Combiner("stacking", _stack),
}
