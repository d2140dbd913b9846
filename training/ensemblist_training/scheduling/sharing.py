"""How the time is shared out: evenly among named models, and by merit in the default run."""

from dataclasses import replace

from ensemblist_training.combining.weights import blend_weights
from ensemblist_training.fitting.task import Workload
from ensemblist_training.methods.learner import Learner
from ensemblist_training.planning.entry import Entry
from ensemblist_training.planning.portfolio import PILOT
from ensemblist_training.scheduling.member import Member
from ensemblist_training.scheduling.pacing import GOOD_RATE, PASSABLE_RATE, Pilot

SHORTEST_FIT_SECONDS = 0.02
_WORTH_FOLLOWING = 0.15
_MINOR_SHARE = 1.5


class Sharing:
    """For models that the user names. Their settings are the user's, and are left as they are.

    Times are for one fold: `free` is what there would be if one entry took all that is left.
    """

    def seconds_for(self, entry: Entry, waiting: list[Entry], free: float) -> float:
        # Most fits end well before their limit, so a slow one may borrow from the others. And a few
        # whole trials are worth more than many that were cut short.
        return max(free / len(waiting), min(3 * free / len(waiting), free / 3), free / 20)

    def learner_for(self, entry: Entry, seconds: float) -> Learner | None:
        """None where an optional entry is not worth fitting."""
        return entry.learner

    def learn_from(self, members: dict[str, Member]) -> None:
        """Another member has finished."""

    def weight(self, member: Member) -> float:
        """How much the run's result rests on the member."""
        return 1.0

    def refits_at_once(self, member: Member) -> bool:
        return True


class SharingByMerit(Sharing):
    """Time goes to the methods that a blend of the members so far rests on."""

    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        self._pilot: Pilot | None = None
        self._weights: dict[Member, float] = {}

    def seconds_for(self, entry: Entry, waiting: list[Entry], free: float) -> float:
        claims = {other: other.share * self._merit(other) for other in waiting}
        seconds = free * claims[entry] / sum(claims.values())
        if entry.pace and self._pilot:
            # One booster that converges beats several that do not.
            needed = self._pilot.seconds_needed(entry.pace, GOOD_RATE)
            return max(seconds, min(needed, free * self._merit(entry) / 3.5))
        return seconds

    def learner_for(self, entry: Entry, seconds: float) -> Learner | None:
        if entry.optional and seconds < self._least_seconds(entry):
            return None
        if entry.follows:
            followed = {
                it: weight for it, weight in self._weights.items() if it.name in entry.follows
            }
            if max(followed.values(), default=0) < _WORTH_FOLLOWING:
                return None
            leader = max(followed, key=followed.__getitem__)
            return replace(leader.learner, settings=entry.learner.settings)
        if entry.pace and self._pilot:
            return self._pilot.paced(entry.learner, entry.pace, seconds)
        return entry.learner

    def learn_from(self, members: dict[str, Member]) -> None:
        if self._pilot is None and PILOT in members:
            self._pilot = Pilot.of(members[PILOT])
        scores = [member.validation for member in members.values()]
        weights = blend_weights(
            scores, self._workload.validation, self._workload.schema.target.task
        )
        self._weights = dict(zip(members.values(), weights.tolist(), strict=True))

    def weight(self, member: Member) -> float:
        return self._weights[member]

    def refits_at_once(self, member: Member) -> bool:
        # Early members look useful only for want of better ones, so their refits can wait.
        return self.weight(member) > 0 and member.entry.share > _MINOR_SHARE

    def _merit(self, entry: Entry) -> float:
        """A factor on the entry's share, from 0.25 to 1.75 by its method's weight in the blend.

        It is 1 until both that method and a network have finished, since weights say little before.
        """
        method = entry.learner.method
        if not {method, "mlp_soap"} <= {member.learner.method for member in self._weights}:
            return 1.0
        weights = [weight for it, weight in self._weights.items() if it.learner.method == method]
        return 0.25 + 1.5 * sum(weights)

    def _least_seconds(self, entry: Entry) -> float:
        if self._pilot is None:
            return 2 * SHORTEST_FIT_SECONDS
        if entry.pace:
            return self._pilot.seconds_needed(entry.pace, PASSABLE_RATE)
        return SHORTEST_FIT_SECONDS + self._pilot.fixed_seconds
