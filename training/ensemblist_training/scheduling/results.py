"""What a run has to show so far: its finished members, and why the others are not there."""

from collections import Counter, defaultdict

from ensemblist_training.comparing.ranking import Ranking
from ensemblist_training.planning.entry import Entry
from ensemblist_training.progress import Progress
from ensemblist_training.rows import Rows
from ensemblist_training.scheduling.member import Member


class Results:
    def __init__(
        self, entries: list[Entry], ranking: Ranking, validation: Rows, progress: Progress
    ) -> None:
        self.members: dict[str, Member] = {}
        """Those with every fold done; of a search, the best trial so far."""
        self.failures: dict[str, str] = {}
        self.out_of_time: list[str] = []
        self._ranking, self._validation, self._progress = ranking, validation, progress
        self._places = {entry: place for place, entry in enumerate(entries)}
        self._ranks: dict[str, tuple[float, int]] = {}
        self._searches: dict[str, dict[int, dict[str, object]]] = defaultdict(dict)

    def admit(self, member: Member) -> None:
        name, place = member.name, self._places[member.entry]
        error = self._ranking.error(member.validation, self._validation)
        # Of equal trials the first listed wins, since the first to finish differs from run to run.
        if name not in self.members or (error, place) < self._ranks[name]:
            self.members[name], self._ranks[name] = member, (error, place)
            self._progress.note(f"{name}: {self._ranking.in_words(error)}")
        if member.entry.trial:
            search = self._searches[name]
            search[place] = self._ranking.described(member.entry.trial, error)
            self.members[name].search = [search[tried] for tried in sorted(search)]

    def in_order(self) -> dict[str, Member]:
        """The members as they were listed; the order in which they finish differs between runs."""
        names = [entry.name for entry in self._places if entry.name in self.members]
        return {name: self.members[name] for name in names}

    def notes(self) -> list[str]:
        """What was asked for and is not there."""
        n_trials = Counter(entry.name for entry in self._places)
        absent = [name for name in n_trials if name not in self.members]
        failed = defaultdict(list)
        for name in absent:
            if name in self.failures:
                failed[self.failures[name]].append(name)
        notes = [f"{', '.join(names)} failed: {reason}." for reason, names in failed.items()]
        if unreached := [name for name in absent if name in self.out_of_time]:
            notes.append(f"The budget was too short for {', '.join(unreached)}.")
        for name, search in self._searches.items():
            if n_lost := n_trials[name] - len(search):
                notes.append(f"{n_lost} of the {n_trials[name]} trials of {name} did not finish.")
        return notes
