"""Building ensembles from finished members, and scoring them on rows they did not learn from."""

import time
import warnings
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from ensemblist.arrays import Integers, Matrix
from ensemblist.errors import InputError
from ensemblist.graph.graft import graft
from ensemblist.graph.node import Node, Output
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.columns import Select
from ensemblist.manifest import Recipe
from ensemblist_training import splits
from ensemblist_training.combining.combiners import COMBINERS, Combined, CombinerJob, Ensemble
from ensemblist_training.comparing.candidate import Candidate
from ensemblist_training.comparing.ranking import Ranking
from ensemblist_training.fitting.task import Workload
from ensemblist_training.methods.catalogue import underlying_method

_N_FOLDS = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class FinishedMember:
    name: str
    recipe: Recipe
    scores: Node
    validation: Matrix
    """Its scores for the workload's validation rows, by fits that never saw them; so is `test`."""
    test: Matrix


class EnsembleBuilder:
    """The members' out-of-fold scores, cut into folds once more for the combiners.

    With times, the earliest of these rows can only be learned from. So that all models are judged
    on the same rows, `validation` leaves them out for the members too.
    """

    def __init__(self, workload: Workload, members: list[FinishedMember]) -> None:
        self._workload, self._members = workload, {member.name: member for member in members}
        self.schema = workload.schema
        self._test = workload.rows.take(workload.test_idx)
        rows = workload.validation
        try:
            # Another seed, or these folds would be the members' own again.
            task, seed = workload.schema.target.task, workload.seed + 1
            self._folds = splits.folds(rows, task, _N_FOLDS, seed)
            self._scored_idx = np.concatenate([held_idx for _, held_idx in self._folds])
        except InputError:
            self._folds, self._scored_idx = [], np.arange(len(rows))
        self.validation = rows.take(self._scored_idx)

    def members_alone(self) -> list[Candidate]:
        return [
            Candidate(
                name=member.name,
                recipe=member.recipe,
                output=Output(member.scores),
                validation=member.validation[self._scored_idx],
                test=member.test,
            )
            for member in self._members.values()
        ]

    def best_first(self, ranking: Ranking) -> list[str]:
        def error(name: str) -> float:
            return ranking.error(self._members[name].validation[self._scored_idx], self.validation)

        return sorted(self._members, key=error)

    def build(self, ensemble: Ensemble, deadline: float) -> tuple[Candidate, Matrix]:
        """The ensemble, and its scores for the rows of `validation`."""
        started = time.monotonic()
        members = self._members_of(ensemble)
        job = self._job(ensemble, members)
        with warnings.catch_warnings(action="ignore"):
            validation, rounds = self._cross_fit(job, deadline)
            everything = self._learning_from(job, np.arange(len(job.rows)))
            combined = _combine(replace(everything, rounds=rounds, deadline=deadline))

        sources: dict[Node | None, Node] = {
            node: member.scores for node, member in zip(job.members, members, strict=True)
        }
        tests = [member.test for member in members]
        if job.columns is not None:
            sources[job.columns] = Node.input(job.columns.width)
            tests.append(self._test.matrix)
        return Candidate(
            name=ensemble.name,
            recipe=_recipe(ensemble, members, combined, time.monotonic() - started),
            output=Output(graft(combined.scores, sources)),
            validation=validation,
            test=evaluate(combined.scores, np.hstack(tests)),
            needs_proof=ensemble.meta is not None and ensemble.meta.method != "linear",
        ), validation

    def _members_of(self, ensemble: Ensemble) -> list[FinishedMember]:
        if missing := [name for name in ensemble.members if name not in self._members]:
            raise ValueError(f"its member {missing[0]} did not finish")
        if len(self._members) < 2 and (ensemble.n_best or not ensemble.members):
            raise ValueError("only one model finished")
        if not self._folds:
            raise ValueError("there are too few validation rows to score it on")
        return [self._members[name] for name in ensemble.members or self._members]

    def _job(self, ensemble: Ensemble, members: list[FinishedMember]) -> CombinerJob:
        rows = self._workload.validation
        parts = [member.validation for member in members] + [rows.matrix] * ensemble.passthrough
        ends = np.cumsum([part.shape[1] for part in parts])
        source = Node.input(int(ends[-1]))
        picks = [Select(idx)(source) for idx in np.split(np.arange(ends[-1]), ends[:-1])]
        return CombinerJob(
            ensemble=ensemble,
            schema=self._workload.schema,
            members=picks[: len(members)],
            columns=picks[-1] if ensemble.passthrough else None,
            rows=replace(rows, matrix=np.hstack(parts)),
            rounds=None,
            deadline=np.inf,
            seed=self._workload.seed,
        )

    def _cross_fit(self, job: CombinerJob, deadline: float) -> tuple[Matrix, int | None]:
        """Each row's score from a combiner that did not see it, and the rounds that they took."""
        scores, rounds = [], []
        for n_done, (train_idx, held_idx) in enumerate(self._folds):
            now = time.monotonic()
            seconds = (deadline - now) / (len(self._folds) + 1 - n_done)
            fold_job = self._learning_from(job, train_idx)
            combined = _combine(replace(fold_job, deadline=now + seconds))
            scores.append(evaluate(combined.scores, job.rows.matrix[held_idx]))
            rounds += [combined.rounds] if combined.rounds else []
        return np.concatenate(scores), round(fmean(rounds)) if rounds else None

    def _learning_from(self, job: CombinerJob, row_idx: Integers) -> CombinerJob:
        if COMBINERS[job.ensemble.method].learns_from_one_fold:
            row_idx = row_idx[row_idx < len(self._workload.folds[0][1])]
            if not len(row_idx):
                raise ValueError("its hold-out has too few rows")
        return replace(job, rows=job.rows.take(row_idx))


def _combine(job: CombinerJob) -> Combined:
    return COMBINERS[job.ensemble.method].combine(job)


def _recipe(
    ensemble: Ensemble, members: list[FinishedMember], combined: Combined, seconds: float
) -> Recipe:
    weights = [None] * len(members) if combined.weights is None else combined.weights.tolist()
    used = {member: weight for member, weight in zip(members, weights, strict=True) if weight != 0}
    recipes = [member.recipe for member in used]
    meta = ensemble.meta
    settings = {"meta": meta.method, "meta_settings": meta.settings} if meta else {}
    return Recipe(
        method=ensemble.method,
        family=COMBINERS[ensemble.method].family,
        settings=settings | ({"passthrough": True} if ensemble.passthrough else {}),
        members={member.name: weight for member, weight in used.items()},
        training_seconds=seconds + sum(recipe.training_seconds for recipe in recipes),
        holds_training_rows=any(recipe.holds_training_rows for recipe in recipes)
        or bool(meta and underlying_method(meta.method, meta.settings).holds_training_rows),
    )
