"""Models side by side: the reply of `/compare`, and of the `compare` command."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from ensemblist.arrays import Floats, Integers
from ensemblist.errors import NotFoundError, suggest
from ensemblist.manifest import Baseline, Family, Figures, Interval, Standing, Verdict
from ensemblist.metrics.bootstrap import Bootstrap
from ensemblist.metrics.catalogue import METRICS
from ensemblist.metrics.scoring import score
from ensemblist.metrics.tallies import Scored
from ensemblist.model import Lineup, Model
from ensemblist.schema.columns import Label
from ensemblist.version import Version

_FEWEST_ROWS_FOR_INTERVALS = 20


class LiveLatency(Struct):
    count: int
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None


class Latency(Struct, omit_defaults=True):
    benchmark_one_row_us: float
    live: LiveLatency | None = None


class Entry(Struct, kw_only=True, omit_defaults=True):
    """One model. The fields from `predictions` on need rows, and from `metrics` on their target."""

    model: str
    version: int
    family: Family
    validation: Figures
    test: Figures
    standing: Standing
    """Among the models of its own version."""
    training_seconds: float
    latency: Latency
    threshold: float | None = None
    classes: list[Label] | None = None
    """Only where they are not the reply's."""
    predictions: list[Label] | None = None
    probabilities: list[list[float]] | None = None
    latency_ms: float | None = None
    metrics: Figures | None = None
    undefined: dict[str, str] = {}
    interval: Interval | None = None
    """Of the reply's metric on these rows; `verdict` is the paired test against its champion."""
    verdict: Verdict | Literal["champion"] | None = None


class Comparison(Struct, kw_only=True, omit_defaults=True):
    predictor: str
    version: int
    champion: str
    metric: str
    classes: list[Label] = []
    positive_class: Label | None = None
    agreement: list[float] | None = None
    """For each row, the share of the models that give its commonest answer or, in a regression,
    that lie within the champion's validation MAE of their median."""
    models: list[Entry]
    baseline: Baseline | None = None
    notes: list[str]
    warnings: list[str]


def compare(
    versions: Sequence[Version],
    *,
    champion: str | None = None,
    models: Collection[str] = (),
    rows: Any = None,
    weights: Floats | None = None,
    groups: Integers | None = None,
    live_latency: Callable[[int, str], Any] = lambda number, model: None,
) -> Comparison:
    """The leaderboard of `models` (or all) and, given rows, their answers and scores on those.

    The first version leads: the reply's champion (unless named), metric and classes are its own.
    """
    known = dict.fromkeys(name for version in versions for name in version.models)
    for name in models:
        if name not in known:
            message = f"{versions[0].predictor!r} has no model {name[:200]!r}. "
            raise NotFoundError(message + suggest(name, known), "unknown_model")
    leader = versions[0].model(champion)
    reply = _leaderboard_of(versions[0], leader)
    labelled: list[tuple[Entry, Scored]] = []
    for version in versions:
        chosen = [it for it in version.models.values() if not models or it.name in models]
        entries = [
            _entry(version, it, reply, live_latency(version.number, it.name)) for it in chosen
        ]
        reply.models += entries
        if rows is not None and chosen:
            labelled += _answer(chosen, entries, rows, weights, reply.warnings)
    if rows is not None:
        reply.agreement = _agreement(reply.models, leader)
    if labelled:
        _test_against_champion(labelled, reply, groups)
    return reply


def _leaderboard_of(version: Version, leader: Model) -> Comparison:
    manifest, target = version.manifest, version.manifest.schema.target
    return Comparison(
        predictor=version.predictor,
        version=version.number,
        champion=leader.name,
        metric=manifest.metric,
        classes=target.classes,
        positive_class=target.classes[target.positive_idx] if target.task == "binary" else None,
        models=[],
        baseline=manifest.baseline,
        notes=manifest.notes,
        warnings=[],
    )


def _entry(version: Version, model: Model, reply: Comparison, live: LiveLatency | None) -> Entry:
    record = model.record
    return Entry(
        model=record.name,
        version=version.number,
        family=record.recipe.family,
        validation=record.validation,
        test=record.test,
        standing=record.standing,
        training_seconds=record.recipe.training_seconds,
        latency=Latency(record.one_row_us, live),
        threshold=record.threshold,
        classes=None if model.classes == reply.classes else model.classes,
    )


def _answer(
    models: list[Model],
    entries: list[Entry],
    rows: Any,
    weights: Floats | None,
    warnings: list[str],
) -> Iterator[tuple[Entry, Scored]]:
    """Fill in the entries of one version's models, and yield those that could be scored."""
    encoder, target = models[0].encoder, models[0].schema.target
    encoded, truth = encoder.encode(rows), encoder.encode_target(rows)
    warnings += [warning for warning in encoded.warnings if warning not in warnings]
    for entry, (answer, seconds) in zip(
        entries, Lineup(models).answer(encoded.matrix), strict=True
    ):
        entry.predictions = answer.predicted.tolist()
        if target.classes:
            entry.predictions = [target.classes[idx] for idx in answer.predicted.tolist()]
            entry.probabilities = answer.scores.tolist()
        entry.latency_ms = round(seconds * 1000, 4)
        if truth is not None:
            entry.metrics, entry.undefined = score(target, truth, answer, weights)
            yield entry, Scored(target, truth, *answer, weights)


def _agreement(entries: list[Entry], leader: Model) -> list[float]:
    alike = [it for it in entries if (it.probabilities is not None) == bool(leader.classes)]
    answers = [entry.predictions or [] for entry in alike]
    if leader.classes:
        return [max(Counter(row).values()) / len(row) for row in zip(*answers, strict=True)]
    values = np.array(answers, np.float64, ndmin=2)
    tolerance = leader.record.validation.get("mae") or 0.0
    return list((abs(values - np.median(values, axis=0)) <= tolerance).mean(axis=0).tolist())


def _test_against_champion(
    labelled: list[tuple[Entry, Scored]], reply: Comparison, groups: Integers | None
) -> None:
    """Fill in each entry's interval and verdict, from the rows whose target every version knows."""
    known = np.flatnonzero(np.isfinite(sum(scored.truth for _, scored in labelled)))
    if len(known) < _FEWEST_ROWS_FOR_INTERVALS:
        return
    metric = METRICS[reply.metric]
    bootstrap = Bootstrap(len(known), None if groups is None else groups[known])
    estimates = {
        (entry.version, entry.model): bootstrap.estimate(metric, scored.take(known))
        for entry, scored in labelled
        if metric.suits(scored.target.task)
    }
    champion = estimates.get((reply.version, reply.champion))
    for entry, _ in labelled:
        if estimate := estimates.get((entry.version, entry.model)):
            entry.interval = estimate.interval()
            if champion is not None:
                is_champion = estimate is champion
                entry.verdict = "champion" if is_champion else estimate.against(champion).verdict
