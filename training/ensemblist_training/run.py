"""A training run: split, fit, combine and compare, from prepared rows to a version."""

from dataclasses import dataclass, replace

import msgspec

from ensemblist.arrays import Matrix
from ensemblist.errors import TrainingError
from ensemblist.graph.plan import evaluate
from ensemblist.manifest import DataRecord
from ensemblist.metrics.catalogue import METRICS
from ensemblist.version import Version
from ensemblist_training.combining.builder import EnsembleBuilder
from ensemblist_training.combining.ensembles import blend_within, build_ensembles
from ensemblist_training.comparing.assemble import assemble_version
from ensemblist_training.comparing.candidate import Candidate
from ensemblist_training.comparing.fingerprints import fingerprint
from ensemblist_training.comparing.ranking import Ranking
from ensemblist_training.fitting.rebalancing import check_rebalance
from ensemblist_training.fitting.workers import Workers
from ensemblist_training.options import RunOptions
from ensemblist_training.planning.agenda import Agenda, draw_up
from ensemblist_training.planning.layout import Layout, lay_out
from ensemblist_training.preparing.dataset import Dataset
from ensemblist_training.progress import Progress
from ensemblist_training.rows import Rows
from ensemblist_training.scheduling.dispatch import dispatch
from ensemblist_training.scheduling.results import Results
from ensemblist_training.scheduling.scheduler import Scheduler


@dataclass(frozen=True)
class Outcome:
    version: Version
    test: Rows | None
    test_scores: Matrix | None
    """The champion's, from fits that never saw those rows."""


def run(
    dataset: Dataset,
    options: RunOptions,
    *,
    validation: Rows | None,
    test: Rows | None,
    workers: Workers,
    deadline: float,
    progress: Progress,
) -> Outcome:
    """`validation` and `test` are the user's own files, if any."""
    schema = dataset.schema
    if options.rebalance:
        check_rebalance(options.rebalance, schema.target.task)
    layout = lay_out(dataset.rows, schema, options, validation, test, workers.n_slots)
    workload = layout.workload
    agenda = draw_up(options, workload)
    ranking = Ranking(METRICS[dataset.metric], schema.target)
    workers.share(workload)

    finishing = _finishing_seconds(layout, agenda, options.budget)
    results = Results(agenda.entries, ranking, workload.validation, progress)
    end = deadline - finishing
    scheduler = Scheduler(
        agenda.entries, workload, results, refit=layout.refit, n_slots=workers.n_slots, end=end
    )
    notes = [*dataset.notes, *agenda.notes, *_fit_members(scheduler, workers, progress)]

    progress.working_on("Combining and comparing")
    members = results.in_order()
    builder = EnsembleBuilder(workload, [member.finished() for member in members.values()])
    candidates = builder.members_alone()
    if limit_us := options.goal.max_latency_us:
        candidates += blend_within(builder, candidates, limit_us)
    candidates += build_ensembles(
        builder, agenda.ensembles, ranking, deadline - finishing / 2, notes
    )
    searched = [it.name for it in candidates if len(it.recipe.search) > 1]
    if searched and not layout.validation:
        notes.append(
            f"The validation figures of {', '.join(searched)} are those of a search's best trial, "
            "and so lean high. The test figures do not."
        )
    unrefit = [name for name, member in members.items() if member.refit is None]
    if layout.refit and unrefit:
        notes.append(f"Published as validated, with no refit on all rows: {', '.join(unrefit)}.")
    return _conclude(
        dataset, options, layout, builder, candidates, notes, len(unrefit) < len(members)
    )


def _finishing_seconds(layout: Layout, agenda: Agenda, budget: float) -> float:
    """What to keep back for combining, comparing and publishing: rough costs, by kind of row."""
    workload = layout.workload
    n_outputs = max(1, len(workload.schema.target.classes))
    n_scored = len(workload.validation) + len(workload.test_idx)
    n_given = sum(len(rows) for rows in (layout.validation, layout.test) if rows)
    seconds = (
        0.8
        + 0.02 * budget
        + 1e-5 * n_scored * n_outputs**0.7
        + 5e-5 * n_given
        + 1e-6 * len(workload.rows)
    )
    n_meta_models = sum(ensemble.meta is not None for ensemble in agenda.ensembles)
    return float(min(seconds + n_meta_models * (1 + 1e-4 * n_scored), budget / 3))


def _fit_members(scheduler: Scheduler, workers: Workers, progress: Progress) -> list[str]:
    """Fills `scheduler.results`, and returns notes on what is not there."""
    results, notes = scheduler.results, []
    try:
        dispatch(scheduler, workers, progress)
    except KeyboardInterrupt:
        workers.close()
        if not results.members or not progress.keep_partial(list(results.members)):
            raise
        notes.append("The run was interrupted, and holds only the models that had finished.")
    if not results.members:
        raise TrainingError(" ".join(["No model could be trained.", *results.notes()]))
    return notes + results.notes()


def _conclude(
    dataset: Dataset,
    options: RunOptions,
    layout: Layout,
    builder: EnsembleBuilder,
    candidates: list[Candidate],
    notes: list[str],
    was_refit: bool,
) -> Outcome:
    workload = layout.workload
    # Rows that the user set aside are scored by the published graph itself.
    if layout.validation:
        candidates = [replace(candidate, validation=None) for candidate in candidates]
    if layout.test:
        candidates = [replace(candidate, test=None) for candidate in candidates]
    validation = layout.validation or builder.validation
    test = layout.test or workload.rows.take(workload.test_idx) or None
    version = assemble_version(
        candidates,
        schema=dataset.schema,
        goal=options.goal,
        metric=dataset.metric,
        validation=validation,
        test=test,
        training=workload.rows if was_refit else workload.rows.take(workload.folds[-1][0]),
        data=DataRecord(
            sha256=dataset.sha256,
            n_rows=len(dataset.rows),
            n_validation_rows=len(validation),
            n_test_rows=len(test) if test else 0,
            validation_method=layout.description,
            refit=was_refit,
        ),
        origin="trained",
        settings=msgspec.to_builtins(options),
        notes=notes,
        seed=options.seed,
    )
    version = replace(version, attachments=version.attachments | fingerprint(workload.rows.matrix))
    champion = next(it for it in candidates if it.name == version.manifest.champion)
    test_scores = champion.test
    if layout.test:
        test_scores = evaluate(champion.output.scores, layout.test.matrix)
    return Outcome(version, test, test_scores)
