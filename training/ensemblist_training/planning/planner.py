"""Turns entries into tasks that fit the time left, and their records into members.

An entry's time is its share of what is left when it starts, so what one does not use passes to the
next. A member counts only once every fold is in, and is then refit on all rows.
"""

import math
import time
from collections import Counter, defaultdict, deque
from dataclasses import replace

from ensemblist_training.combining.weights import blend_weights
from ensemblist_training.fitting.task import FitRecord, FitTask, Workload
from ensemblist_training.methods.catalogue import METHODS
from ensemblist_training.planning import pacing
from ensemblist_training.planning.entry import Entry
from ensemblist_training.planning.member import Member
from ensemblist_training.planning.ranking import Ranking
from ensemblist_training.progress import Progress

_SHORTEST_FIT_SECONDS = 0.03
# Most fits end before their limit, so the limit can lie a little past their share.
_SLACK = 1.15
# A refit that the deadline cut shorter than this is worse than a fold's model.
_LEAST_OF_A_REFIT = 0.7
_MINOR_SHARE = 1.5
_SMALL_FOLD = 400
_CHEAP = 0.05
_WORTH_FOLLOWING = 0.15


class Planner:
    def __init__(
        self,
        entries: list[Entry],
        workload: Workload,
        *,
        ranking: Ranking,
        refit: bool,
        n_slots: int,
        end: float,
        progress: Progress,
    ) -> None:
        self.end = end
        self.members: dict[str, Member] = {}
        """Those with every fold done; of a search, the best trial so far."""
        self._failures: dict[str, str] = {}
        self._out_of_time: list[str] = []
        self._waiting = list(entries)
        self._order = {entry: place for place, entry in enumerate(entries)}
        self._n_trials = Counter(entry.name for entry in entries)
        self._is_default_run = any(entry.pace for entry in entries)
        self._workload, self._ranking = workload, ranking
        self._n_folds, self._n_slots, self._progress = len(workload.folds), n_slots, progress
        self._growth = len(workload.rows) / len(workload.folds[-1][0])
        self._refit_cost = 1.1 * self._growth if refit else 0.0
        """In fold fits."""
        self._queue: deque[FitTask] = deque()
        self._pilot: pacing.Pilot | None = None
        self._put_off: list[Member] = []
        self._owners: dict[FitTask, Member] = {}
        self._started: dict[FitTask, float] = {}
        self._searches: dict[str, dict[int, dict[str, object]]] = defaultdict(dict)
        self._ranks: dict[str, tuple[float, int]] = {}
        self._weights: dict[str, float] = {}

    def next_task(self) -> FitTask | None:
        """None when nothing can start until a running task ends, or nothing is left."""
        while not self._queue and (entry := self._next_entry()):
            self._start(entry)
        while not self._queue and not self._waiting and self._put_off:
            self._put_off.sort(key=lambda member: self._weights.get(member.name, 0))
            self._refit(self._put_off.pop())
        if not self._queue:
            return None
        task = self._queue.popleft()
        self._started[task] = time.monotonic()
        return task

    def finish(self, task: FitTask, record: FitRecord) -> None:
        member = self._owners.pop(task, None)
        if member is None:
            return
        if task.fold is None:
            if (record.model.rounds or 1) >= _LEAST_OF_A_REFIT * (task.rounds or 1):
                member.refit = record
            return
        member.folds[task.fold] = record
        if len(member.folds) < self._n_folds:
            return
        if rounds := self._common_rounds(member):
            self._queue_folds(
                Member(member.entry, member.learner, member.allowed_seconds, member), rounds
            )
        else:
            self._admit(member)
            self._refit_when_settled(member.name)

    def fail(self, task: FitTask, reason: str) -> None:
        """Without one fold a member cannot be ranked with the others, so all its folds go."""
        member = self._owners.pop(task, None)
        if member is None or task.fold is None:
            return
        self._owners = {task: it for task, it in self._owners.items() if it is not member}
        self._queue = deque(task for task in self._queue if task in self._owners)
        self._failures[member.name] = reason
        self._refit_when_settled(member.name)

    def can_do_without_a_fit(self) -> bool:
        """Whether a member is done, or another entry could still give one in time."""
        return bool(self.members or (self._waiting and time.monotonic() < self.end))

    def notes(self) -> list[str]:
        """What was asked for and is not there."""
        notes = [
            f"{name} failed: {why}."
            for name, why in self._failures.items()
            if name not in self.members
        ]
        if unreached := [
            name for name in dict.fromkeys(self._out_of_time) if name not in self.members
        ]:
            notes.append(f"The budget was too short for {', '.join(unreached)}.")
        for name in self.members:
            if n_lost := self._n_trials[name] - max(1, len(self._searches[name])):
                notes.append(
                    f"{n_lost} of the {self._n_trials[name]} trials of {name} did not finish."
                )
        return notes

    def _next_entry(self) -> Entry | None:
        """The first that does not wait for a member whose folds are under way."""
        under_way = {member.name for member in self._owners.values()} - self.members.keys()
        for entry in self._waiting:
            if under_way.isdisjoint([pacing.PILOT] if entry.pace else entry.follows):
                return entry
        return None

    def _start(self, entry: Entry) -> None:
        seconds, learner = self._fold_seconds(entry), entry.learner
        self._waiting.remove(entry)
        if (self.members or self._owners) and seconds < self._least_seconds(entry):
            if not entry.optional:
                self._out_of_time.append(entry.name)
            self._refit_when_settled(entry.name)
            return
        seconds = max(seconds, _SHORTEST_FIT_SECONDS)
        if entry.follows:
            leader = max(entry.follows, key=lambda name: self._weights.get(name, 0))
            if self._weights.get(leader, 0) < _WORTH_FOLLOWING:
                return
            learner = replace(self.members[leader].learner, settings=learner.settings)
        if entry.pace and self._pilot:
            learner = self._pilot.paced(learner, entry.pace, seconds)
        self._queue_folds(Member(entry, learner, seconds))

    def _queue_folds(self, member: Member, rounds: int | None = None) -> None:
        # A count of rounds has been shown to fit, and cutting it short would make the folds uneven.
        seconds = member.allowed_seconds * (3 if rounds else _SLACK)
        for fold in range(self._n_folds):
            task = FitTask(
                name=member.name, learner=member.learner, fold=fold, seconds=seconds, rounds=rounds
            )
            self._owners[task] = member
            self._queue.append(task)

    def _common_rounds(self, member: Member) -> int | None:
        """A count at which to run the folds again, where that is needed and cheap.

        A small fold that stops where its own rows look best flatters its model.
        """
        fold_rows = len(self._workload.validation) / self._n_folds
        if member.first_pass or not member.rounds or self._n_folds < 2 or fold_rows > _SMALL_FOLD:
            return None
        left = (self.end - time.monotonic()) * self._n_slots
        is_cheap = member.fold_seconds * self._n_folds < _CHEAP * left
        return math.ceil(member.rounds) if is_cheap else None

    def _fold_seconds(self, entry: Entry) -> float:
        left, n_fits = self.end - time.monotonic(), self._n_folds + self._refit_cost
        free = (left * self._n_slots - self._committed_seconds()) / n_fits
        # Named models have equal claims, and a search can have too many trials to add them up.
        claims = (
            sum(map(self._claim, self._waiting)) if self._is_default_run else len(self._waiting)
        )
        seconds = free * self._claim(entry) / claims
        if entry.pace and self._pilot:
            # One booster that converges beats several that do not.
            needed = self._pilot.seconds_needed(entry.pace, pacing.GOOD_RATE)
            seconds = max(seconds, min(needed, free * self._lean(entry) / 3.5))
        elif not self._is_default_run:
            # Most fits end well before their limit, so a slow one may borrow from the others.
            seconds = max(seconds, min(3 * seconds, free / 3))
        in_sequence = math.ceil(self._n_folds / self._n_slots) + self._refit_cost
        return min(seconds, 0.9 * left / in_sequence)

    def _claim(self, entry: Entry) -> float:
        return entry.share * self._lean(entry)

    def _lean(self, entry: Entry) -> float:
        """Above 1 for a method that the blend so far rests on, and below 1 for the others."""
        methods = {name: self.members[name].learner.method for name in self._weights}
        if not {entry.learner.method, "mlp_soap"} <= set(methods.values()):
            return 1.0
        weights = [self._weights[name] for name in methods if methods[name] == entry.learner.method]
        return 0.25 + 1.5 * sum(weights)

    def _least_seconds(self, entry: Entry) -> float:
        if self._pilot is None or not entry.optional:
            return _SHORTEST_FIT_SECONDS
        if entry.pace:
            return self._pilot.seconds_needed(entry.pace, pacing.PASSABLE_RATE)
        return _SHORTEST_FIT_SECONDS + 3 * self._pilot.fixed_seconds

    def _committed_seconds(self) -> float:
        """Core time that is promised to the tasks under way, and to the refits that follow them."""
        now, seconds = time.monotonic(), 0.0
        for task, member in self._owners.items():
            whole = member.fold_seconds * (self._refit_cost if task.fold is None else 1)
            seconds += max(0.0, whole - (now - self._started.get(task, now)))
        unrefit = {member for task, member in self._owners.items() if task.fold is not None}
        unrefit |= {member for member in self._put_off if self._weights[member.name]}
        return seconds + self._refit_cost * sum(member.fold_seconds for member in unrefit)

    def _admit(self, member: Member) -> None:
        ranking, rows = self._ranking, self._workload.validation
        error = ranking.error(member.validation, rows)
        # Of equal trials the first listed wins, since the first to finish differs from run to run.
        place, search = self._order[member.entry], self._searches[member.name]
        if member.name not in self.members or (error, place) < self._ranks[member.name]:
            self.members[member.name], self._ranks[member.name] = member, (error, place)
            self._progress.note(f"{member.name}: {ranking.metric.name} {ranking.value(error):.5g}")
        if member.entry.trial:
            search[place] = ranking.described(member.entry.trial, error)
            self.members[member.name].search = [search[tried] for tried in sorted(search)]
        if self._is_default_run:
            if member.name == pacing.PILOT:
                self._pilot = pacing.Pilot.of(member)
            scores = [member.validation for member in self.members.values()]
            weights = blend_weights(scores, rows, ranking.target.task)
            self._weights = dict(zip(self.members, weights.tolist(), strict=True))

    def _refit_when_settled(self, name: str) -> None:
        pending: list[Entry | Member] = [*self._waiting, *self._owners.values()]
        member = self.members.get(name)
        if not self._refit_cost or member is None or any(it.name == name for it in pending):
            return
        # Early members look useful only for want of better ones, so their refits can wait.
        if self._is_default_run and not (self._weights[name] and member.entry.share > _MINOR_SHARE):
            self._put_off.append(member)
        else:
            self._refit(member)

    def _refit(self, member: Member) -> None:
        left = self.end - time.monotonic()
        if left < _LEAST_OF_A_REFIT * member.fold_seconds * self._refit_cost:
            return
        rounds = member.rounds
        if rounds and METHODS[member.learner.method].family == "boosting":
            rounds *= self._growth**0.6  # More rows carry more trees before they overfit.
        whole_rounds = math.ceil(rounds) if rounds else None
        # Without a count of rounds to repeat, only the clock keeps it to the size of its folds.
        seconds = left if rounds else _SLACK * member.allowed_seconds * self._refit_cost
        task = FitTask(
            name=member.name,
            learner=member.learner,
            fold=None,
            seconds=seconds,
            rounds=whole_rounds,
        )
        self._owners[task] = member
        self._queue.appendleft(task)
