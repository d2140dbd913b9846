"""From finished models to a version: training and import both end here."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, Literal

from ensemblist.drift.reference import make_reference
from ensemblist.explain.background import make_background
from ensemblist.explain.intervals import calibrate
from ensemblist.graph.merge import merge
from ensemblist.graph.node import Output
from ensemblist.manifest import Baseline, DataRecord, Manifest
from ensemblist.metrics.catalogue import METRICS
from ensemblist.schema.columns import Schema
from ensemblist.version import Version
from ensemblist_training.comparing import notes as remarks
from ensemblist_training.comparing.baseline import naive_scores
from ensemblist_training.comparing.candidate import Candidate
from ensemblist_training.comparing.champion import pick_champion
from ensemblist_training.comparing.contest import Contest
from ensemblist_training.comparing.goals import has_costs, usable_metric
from ensemblist_training.comparing.records import Judge
from ensemblist_training.comparing.thresholds import Tuner
from ensemblist_training.options import Goal
from ensemblist_training.rows import Rows

_LIBRARIES = (
    "ensemblist",
    "numpy",
    "numba",
    "polars",
    "scikit-learn",
    "lightgbm",
    "xgboost",
    "xgboost-cpu",
    "catboost",
    "imbalanced-learn",
)


def assemble_version(
    candidates: Sequence[Candidate],
    *,
    schema: Schema,
    goal: Goal,
    metric: str,
    validation: Rows,
    test: Rows | None,
    training: Rows | None,
    data: DataRecord,
    origin: Literal["trained", "imported"],
    settings: dict[str, Any],
    notes: Sequence[str],
    seed: int,
) -> Version:
    """Time, tune, score and compare the candidates. The test rows steer nothing.

    `training` is what the candidates' outputs were fitted on, where that is known.
    """
    target, notes = schema.target, list(notes)
    if (usable := usable_metric(metric, target, validation)) != metric:
        notes.append(f"{metric} is undefined on the validation rows, so {usable} takes its place.")
        metric = usable
    tuner = Tuner.for_goal(goal, METRICS[metric], target, validation)
    if origin == "imported" and not goal.floor and not has_costs(goal):
        tuner = None  # An import answers as its original does, unless it is asked not to.
    outputs = merge(
        {it.name: it.output if tuner is None else Output(it.output.scores) for it in candidates}
    )

    contest = Contest.on(schema, metric, tuner, validation, test, training, seed)
    entrants = contest.enter(candidates, outputs)
    constant, description = naive_scores(target, metric, validation)
    naive, naive_test = contest.enter_constant(constant)
    contenders = [entrant.contender for entrant in entrants]
    champion = pick_champion(contenders, goal.max_latency_us)
    entrants.sort(key=lambda entrant: (entrant.contender is not champion, entrant.contender.error))
    records = [Judge(contest, entrants, naive).record(entrant) for entrant in entrants]

    notes += remarks.on_champion(champion, contenders, goal)
    if tuner is not None and records[0].threshold is not None:
        notes += remarks.on_threshold(tuner, goal, champion, records[0])
    notes += remarks.on_quality(records, champion, metric, naive.estimates[metric].error)
    manifest = Manifest(
        created=datetime.now(UTC),
        origin=origin,
        schema=schema,
        metric=metric,
        champion=champion.name,
        models=records,
        data=data,
        settings=settings,
        libraries=_library_versions(),
        notes=notes,
        baseline=Baseline(
            description=description,
            validation=naive.score.figures,
            test=naive_test.score.figures if naive_test else {},
        ),
        error_overlap=contest.validation.error_overlap([it.validation.answer for it in entrants]),
        drift_reference=make_reference(
            schema,
            max(validation, training or validation, key=len).matrix,
            validation.target,
            {it.contender.name: it.validation.answer.predicted for it in entrants},
        ),
    )
    matrices = [rows.matrix for rows in (validation, training, test) if rows]
    attachments = make_background(schema, matrices, validation.target, seed)
    for it in entrants:
        attachments |= calibrate(it.contender.name, target, validation.target, it.validation.answer)
    return Version(manifest, outputs, attachments)


def _library_versions() -> dict[str, str]:
    """Those installed. They are looked up, because importing one can take a second."""
    versions = {}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
