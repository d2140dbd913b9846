"""What the reader of a leaderboard should be told in words."""

from collections.abc import Iterator

from ensemblist.manifest import ModelRecord
from ensemblist.metrics.catalogue import METRICS
from ensemblist.report.figures import significant
from ensemblist_training.comparing.champion import NEGLIGIBLE_SHARE, Contender, pick_champion
from ensemblist_training.comparing.thresholds import Tuner
from ensemblist_training.options import Goal

_SUSPICIOUS_SHARE = 0.001


def on_champion(champion: Contender, contenders: list[Contender], goal: Goal) -> Iterator[str]:
    """Why the champion is not the model with the best figure, where it is not."""
    best = min(contenders, key=lambda it: it.error)
    unlimited = pick_champion(contenders)
    limit = goal.max_latency_us
    if limit is not None and champion.one_row_us > limit:
        yield (
            f"No model answers within {limit:g} µs. The champion is the fastest, {champion.name}, "
            f"at {champion.one_row_us:g} µs."
        )
    if limit is not None and unlimited.error < champion.error:
        yield (
            f"The limit of {limit:g} µs has a cost: {champion.name} has {_figure(champion)}, where "
            f"{unlimited.name}, at {unlimited.one_row_us:g} µs, has {_figure(unlimited)}."
        )
    elif best.error < champion.error:
        if champion.holds_floor and not best.holds_floor:
            reason = "it cannot hold the floor"
        elif champion.error > best.error * (1 + NEGLIGIBLE_SHARE):
            reason = "such a stack often overfits, and the paired test does not favour it"
        else:
            reason = f"its lead is unproven and under {NEGLIGIBLE_SHARE:.1%} of the error"
        yield f"{best.name} has the best validation figure but is not the champion: {reason}."


def on_threshold(
    tuner: Tuner, goal: Goal, champion: Contender, record: ModelRecord
) -> Iterator[str]:
    aim = f"the best {tuner.metric.name}"
    if tuner.costs:
        aim = "the least cost, at {:g} a false positive and {:g} a false negative".format(
            *tuner.costs
        )
    floor = " and ".join(f"{name} at least {value:g}" for name, value in tuner.floor.items())
    positive = tuner.target.classes[tuner.target.positive_idx]
    yield (
        f"{champion.name} answers {positive!r} above a probability of {record.threshold:.3g}, "
        f"tuned for {aim}{f' with {floor}' if floor else ''}."
    )
    if floor and not goal.floor:
        yield (
            f"{tuner.metric.name} alone would reward always giving one answer, hence that floor. "
            "Set your own with --floor, such as --floor precision=0.8."
        )
    if not champion.holds_floor:
        yield f"No threshold reaches {floor} on the validation rows. This one comes closest."
        return
    for name, least in goal.floor.items():
        if (reached := record.validation.get(name)) is not None and reached < least:
            yield (
                f"The floor may not hold: on validation rows that did not set the threshold, "
                f"{name} is {significant(reached)}."
            )


def on_quality(
    records: list[ModelRecord], champion: Contender, metric: str, baseline_error: float
) -> Iterator[str]:
    if not any(record.standing.beats_baseline for record in records):
        yield (
            "No model is proven better than the baseline, which gives every row the same answer. "
            "These columns may say nothing about the target, or the rows may be too few."
        )
    elif not METRICS[metric].reads_labels and champion.error < _SUSPICIOUS_SHARE * baseline_error:
        yield (
            f"{champion.name} is all but perfect. If a column is only known after the outcome, "
            "leave it out with --ignore."
        )


def _figure(contender: Contender) -> str:
    return f"{contender.estimate.metric.name} {significant(contender.estimate.value)}"
