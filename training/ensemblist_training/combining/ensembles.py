"""Building all of a run's ensembles. One that cannot be built is noted, and the rest go on."""

import time
from dataclasses import replace
from itertools import groupby

from msgspec.structs import replace as replace_fields

from ensemblist_training.combining.builder import EnsembleBuilder
from ensemblist_training.combining.combiners import Ensemble
from ensemblist_training.comparing.candidate import Candidate
from ensemblist_training.comparing.latency import one_row_us
from ensemblist_training.comparing.ranking import Ranking
from ensemblist_training.fitting.failures import describe_failure

_LIMITED_NAME = "weighted_average_limited"
# Timings wander, and the leaderboard's own must still come out within the limit.
_LATENCY_MARGIN = 0.9


def build_ensembles(
    builder: EnsembleBuilder,
    ensembles: list[Ensemble],
    ranking: Ranking,
    deadline: float,
    notes: list[str],
) -> list[Candidate]:
    """Of each search, the best trial."""
    built, n_left = [], len(ensembles)
    for name, trials in groupby(ensembles, key=lambda ensemble: ensemble.name):
        results: list[tuple[float, dict[str, object], Candidate]] = []
        failure = ""
        for ensemble in trials:
            now, n_left = time.monotonic(), n_left - 1
            if now > deadline and (results or ensemble.meta):
                failure = "the budget ran out"
                continue
            if ensemble.n_best:
                ensemble = replace(ensemble, members=builder.best_first(ranking)[: ensemble.n_best])
            try:
                candidate, scores = builder.build(ensemble, now + (deadline - now) / (n_left + 1))
                results.append(
                    (ranking.error(scores, builder.validation), ensemble.trial, candidate)
                )
            except Exception as error:  # A meta-model is any library's, and can raise anything.
                failure = describe_failure(error)
        if not results:
            notes.append(f"Skipped {name}: {failure}.")
            continue
        best = min(results, key=lambda result: result[0])[2]
        search = [ranking.described(trial, error) for error, trial, _ in results if trial]
        built.append(replace(best, recipe=replace_fields(best.recipe, search=search)))
    return built


def blend_within(
    builder: EnsembleBuilder, members: list[Candidate], limit_us: float
) -> list[Candidate]:
    """The best blend that answers in time, if two or more members fit.

    Starting from all that fit alone, the member with the least weight for its time is dropped.
    """
    limit_us *= _LATENCY_MARGIN
    latency = {member.name: one_row_us(member.output, builder.schema) for member in members}
    names = [name for name, microseconds in latency.items() if microseconds < limit_us]
    while len(names) > 1:
        try:
            ensemble = Ensemble(_LIMITED_NAME, "weighted_average", names)
            blend, _ = builder.build(ensemble, time.monotonic())
        except ValueError:  # Too few rows to score it on, as the notes on the others will say.
            return []
        weights = {name: weight or 0.0 for name, weight in blend.recipe.members.items()}
        if one_row_us(blend.output, builder.schema) <= limit_us:
            return [blend] if len(weights) > 1 else []
        names.remove(min(weights, key=lambda name: weights[name] / latency[name]))
    return []
