"""The paired test, for two models' answers to the same rows."""

from ensemblist.metrics.bootstrap import Bootstrap, Difference
from ensemblist.metrics.catalogue import METRICS
from ensemblist.metrics.tallies import Scored
from ensemblist.model import Answer
from ensemblist.schema.columns import Target
from ensemblist_training.rows import Rows


def paired_test(
    metric: str, target: Target, rows: Rows, first: Answer, second: Answer, seed: int = 0
) -> Difference:
    """Whether `first` is better than `second`, tied with it or worse, at 95% confidence."""
    bootstrap = Bootstrap(len(rows), rows.groups, rows.times, seed)
    ours, theirs = (
        bootstrap.estimate(METRICS[metric], Scored(target, rows.target, *answer, rows.weights))
        for answer in (first, second)
    )
    return ours.against(theirs)
