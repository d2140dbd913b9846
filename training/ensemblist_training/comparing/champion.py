"""The rules that pick the champion and judge the others, all on validation figures."""

from dataclasses import dataclass
from typing import Literal

from ensemblist.metrics.bootstrap import Estimate

NEGLIGIBLE_SHARE = 0.002
# Timings wander from run to run; models closer than this count as equally fast.
_CLEARLY_FASTER = 1.25


@dataclass(frozen=True)
class Contender:
    name: str
    estimate: Estimate
    one_row_us: float
    needs_proof: bool = False
    holds_floor: bool = True

    @property
    def error(self) -> float:
        return self.estimate.error


def pick_champion(contenders: list[Contender], max_latency_us: float | None = None) -> Contender:
    """The least error wins, unless a faster model's is within 0.2% of it and not proven worse."""
    if max_latency_us is not None:
        quick = [it for it in contenders if it.one_row_us <= max_latency_us]
        contenders = quick or [min(contenders, key=lambda it: it.one_row_us)]
    contenders = [it for it in contenders if it.holds_floor] or contenders
    ranked = sorted(contenders, key=lambda it: it.error)
    trusted = next((it for it in ranked if not it.needs_proof), None)
    if trusted is not None:
        ranked = [
            it
            for it in ranked
            if not it.needs_proof or it.estimate.against(trusted.estimate).verdict == "better"
        ]
    best = ranked[0]
    level = [
        it
        for it in ranked
        if it.error <= best.error * (1 + NEGLIGIBLE_SHARE)
        and it.estimate.against(best.estimate).verdict == "tied"
    ] or [best]
    fastest = min(it.one_row_us for it in level)
    return next(it for it in level if it.one_row_us <= fastest * _CLEARLY_FASTER)


def is_on_frontier(contender: Contender, contenders: list[Contender]) -> bool:
    point = contender.error, contender.one_row_us
    return not any(
        it.error <= point[0] and it.one_row_us <= point[1] and (it.error, it.one_row_us) != point
        for it in contenders
    )


def judge_fit(
    *, training: float, validation: float, best: float, baseline: float
) -> Literal["overfit", "underfit"] | None:
    """From a model's own two errors, the best model's validation error and the baseline's."""
    if training < validation / 2 and validation - training > 0.1 * baseline:
        return "overfit"
    # Even on rows whose answers it was shown, it does clearly worse than another does on new ones.
    if min(training, validation) > best + max(0.1 * best, 0.02 * baseline):
        return "underfit"
    return None
