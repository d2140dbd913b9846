"""Turns entries into tasks that fit the time left, and their records into members.

An entry's time is its share of what is left when it starts, so what one does not use passes to the
next. A member counts only once every fold is in, and is then refit on all rows.
"""

import math
import time
from collections import deque
from dataclasses import replace

from ensemblist_training.fitting.task import FitRecord, FitTask, Workload
from ensemblist_training.methods.catalogue import METHODS
from ensemblist_training.planning.entry import Entry
from ensemblist_training.planning.portfolio import PILOT
from ensemblist_training.scheduling.member import Member
from ensemblist_training.scheduling.results import Results
from ensemblist_training.scheduling.sharing import SHORTEST_FIT_SECONDS, Sharing, SharingByMerit

# Most fits end before their limit, so the limit can lie a little past their share.
_SLACK = 1.15
# A refit that the deadline cut shorter than this is worse than a fold's model.
_LEAST_OF_A_REFIT = 0.7
_SMALL_FOLD_ROWS = 400


class Scheduler:
    def __init__(
        self,
        entries: list[Entry],
        workload: Workload,
        results: Results,
        *,
        refit: bool,
        n_slots: int,
        end: float,
    ) -> None:
        self.end, self.results = end, results
        self._workload, self._n_folds, self._n_slots = workload, len(workload.folds), n_slots
        is_default_run = any(entry.pace for entry in entries)
        self._sharing = SharingByMerit(workload) if is_default_run else Sharing()
        self._growth = len(workload.rows) / len(workload.folds[-1][0])
        """A refit's rows, for each that a fold learns from."""
        self._refit_cost = 1.1 * self._growth if refit else 0.0
        """In fold fits."""
        self._waiting = list(entries)
        self._put_off: list[Member] = []
        """To be refit when no entry is left."""
        self._queue: deque[FitTask] = deque()
        self._owners: dict[FitTask, Member] = {}
        """The tasks that are queued or running."""
        self._started: dict[FitTask, float] = {}

    def next_task(self) -> FitTask | None:
        """None when nothing can start until a running task ends, or nothing is left."""
        while not self._queue and (entry := self._next_entry()):
            self._start(entry)
        while not self._queue and not self._waiting and self._put_off:
            self._put_off.sort(key=self._sharing.weight)
            self._queue_refit(self._put_off.pop())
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
            self._queue_folds(replace(member, first_pass=member, folds={}), rounds)
        else:
            self.results.admit(member)
            self._sharing.learn_from(self.results.members)
            self._refit_when_settled(member.name)

    def fail(self, task: FitTask, reason: str) -> None:
        """Without one fold a member cannot be ranked with the others, so all its folds go."""
        member = self._owners.pop(task, None)
        if member is None or task.fold is None:
            return
        self._owners = {task: it for task, it in self._owners.items() if it is not member}
        self._queue = deque(task for task in self._queue if task in self._owners)
        self.results.failures[member.name] = reason
        self._refit_when_settled(member.name)

    def can_do_without_a_fit(self) -> bool:
        """Whether a member is done, or another entry could still give one in time."""
        return bool(self.results.members or (self._waiting and time.monotonic() < self.end))

    def _next_entry(self) -> Entry | None:
        """The first that does not wait for a member whose folds are under way."""
        under_way = {it.name for it in self._owners.values()} - self.results.members.keys()
        for entry in self._waiting:
            if under_way.isdisjoint([PILOT] if entry.pace else entry.follows):
                return entry
        return None

    def _start(self, entry: Entry) -> None:
        left = self.end - time.monotonic()
        free = self._free_seconds() / (self._n_folds + self._refit_cost)
        most = min(free, 0.9 * left / (math.ceil(self._n_folds / self._n_slots) + self._refit_cost))
        seconds = min(most, self._sharing.seconds_for(entry, self._waiting, free))
        seconds = max(seconds, SHORTEST_FIT_SECONDS)
        self._waiting.remove(entry)
        # However short the budget, a run ends with one model.
        has_time = most >= SHORTEST_FIT_SECONDS or not (self.results.members or self._owners)
        if has_time and (learner := self._sharing.learner_for(entry, seconds)):
            self._queue_folds(Member(entry, learner, seconds))
        elif not entry.optional:
            self.results.out_of_time.append(entry.name)
            self._refit_when_settled(entry.name)

    def _free_seconds(self) -> float:
        """Core time that is not promised to the tasks under way, or to refits that will follow."""
        now = time.monotonic()
        seconds = (self.end - now) * self._n_slots
        for task, member in self._owners.items():
            whole = member.fold_seconds * (self._refit_cost if task.fold is None else 1)
            seconds -= max(0.0, whole - (now - self._started.get(task, now)))
        unrefit = {member for task, member in self._owners.items() if task.fold is not None}
        unrefit |= set(filter(self._sharing.weight, self._put_off))
        return seconds - self._refit_cost * sum(member.fold_seconds for member in unrefit)

    def _queue_folds(self, member: Member, rounds: int | None = None) -> None:
        # A count of rounds has been shown to fit, and cutting it short would make the folds uneven.
        seconds = member.allowed_seconds * (3 if rounds else _SLACK)
        for fold in range(self._n_folds):
            self._queue.append(self._task(member, fold, seconds, rounds))

    def _common_rounds(self, member: Member) -> int | None:
        """A count at which to run the folds again, where that is needed and there is time.

        A small fold that stops where its own rows look best flatters its model.
        """
        is_small = len(self._workload.validation) < _SMALL_FOLD_ROWS * self._n_folds
        if member.first_pass or not member.rounds or self._n_folds < 2 or not is_small:
            return None
        has_time = member.fold_seconds * self._n_folds < self._free_seconds() / 10
        return math.ceil(member.rounds) if has_time else None

    def _refit_when_settled(self, name: str) -> None:
        pending: list[Entry | Member] = [*self._waiting, *self._owners.values()]
        member = self.results.members.get(name)
        if not self._refit_cost or member is None or any(it.name == name for it in pending):
            return
        if self._sharing.refits_at_once(member):
            self._queue_refit(member)
        else:
            self._put_off.append(member)

    def _queue_refit(self, member: Member) -> None:
        left = self.end - time.monotonic()
        if left < _LEAST_OF_A_REFIT * member.fold_seconds * self._refit_cost:
            return
        rounds = member.rounds
        if rounds and METHODS[member.learner.method].family == "boosting":
            rounds *= self._growth**0.6  # More rows carry more trees before they overfit.
        # Without a count of rounds to repeat, only the clock keeps it to the size of its folds.
        seconds = left if rounds else _SLACK * member.allowed_seconds * self._refit_cost
        self._queue.appendleft(
            self._task(member, None, seconds, math.ceil(rounds) if rounds else None)
        )

    def _task(
        self, member: Member, fold: int | None, seconds: float, rounds: int | None
    ) -> FitTask:
        task = FitTask(
            name=member.name, learner=member.learner, fold=fold, seconds=seconds, rounds=rounds
        )
        self._owners[task] = member
        return task
