"""From tallies to figures: one value for each entry of the first axis, NaN where undefined."""

from collections.abc import Callable

import numpy as np

from ensemblist.metrics.tallies import Tally

Formula = Callable[[Tally], Tally]


def ratio(above: Tally, below: Tally) -> Tally:
    return above / np.where(below > 0, below, np.nan)


def mean(sums: Tally) -> Tally:
    return ratio(sums[:, 1], sums[:, 0])


def root_mean(sums: Tally) -> Tally:
    return np.sqrt(mean(sums))


def r2(sums: Tally) -> Tally:
    weight, squared_errors, total, squares = sums.T
    return 1 - ratio(squared_errors, squares - ratio(total**2, weight))


def _over_classes(by_class: Tally) -> Tally:
    """The mean over the classes for which the figure is defined."""
    return ratio(np.nansum(by_class, axis=-1), np.isfinite(by_class).sum(axis=-1))


def macro(by_class: Formula) -> Formula:
    return lambda outcomes: _over_classes(by_class(outcomes))


def positive_or_macro(by_class: Formula) -> Formula:
    return lambda tally: _over_classes(by_class(tally[..., 1:] if tally.shape[-1] == 2 else tally))


def complement(formula: Formula) -> Formula:
    return lambda tally: 1 - formula(tally)


def precisions(outcomes: Tally) -> Tally:
    tp, fp, _, _ = outcomes.swapaxes(0, 1)
    return ratio(tp, tp + fp)


def precisions_or_misses(outcomes: Tally) -> Tally:
    """For a mean over classes, which must not improve by never answering a hard one."""
    tp, _, fn, _ = outcomes.swapaxes(0, 1)
    return np.where((tp == 0) & (fn > 0), 0.0, precisions(outcomes))


def precision(outcomes: Tally) -> Tally:
    by_class = precisions if outcomes.shape[-1] == 2 else precisions_or_misses
    return positive_or_macro(by_class)(outcomes)


def recalls(outcomes: Tally) -> Tally:
    tp, _, fn, _ = outcomes.swapaxes(0, 1)
    return ratio(tp, tp + fn)


def specificities(outcomes: Tally) -> Tally:
    _, fp, _, tn = outcomes.swapaxes(0, 1)
    return ratio(tn, tn + fp)


def f1s(outcomes: Tally) -> Tally:
    tp, fp, fn, _ = outcomes.swapaxes(0, 1)
    return ratio(2 * tp, 2 * tp + fp + fn)


def accuracy(outcomes: Tally) -> Tally:
    right, _, wrong, _ = outcomes.sum(axis=-1).T
    return ratio(right, right + wrong)


def balanced_accuracy(outcomes: Tally) -> Tally:
    by_class = recalls(outcomes)
    return np.where(np.isfinite(by_class).sum(axis=-1) > 1, _over_classes(by_class), np.nan)


def matthews(outcomes: Tally) -> Tally:
    tp, fp, fn, _ = outcomes.swapaxes(0, 1)
    actual, answered = tp + fn, tp + fp

    def spread(counts: Tally) -> Tally:
        return np.asarray((counts * (counts.sum(axis=-1, keepdims=True) - counts)).sum(axis=-1))

    covariance = tp.sum(axis=-1) * actual.sum(axis=-1) - (actual * answered).sum(axis=-1)
    return ratio(covariance, np.sqrt(spread(actual) * spread(answered)))


def roc_auc(ranks: Tally) -> Tally:
    negatives, positives = ranks.swapaxes(0, 1)
    above = positives.cumsum(axis=-1)
    ordered_pairs = np.einsum("bcs,bcs->bc", negatives, above - positives / 2)
    return _over_classes(ratio(ordered_pairs, above[..., -1] * negatives.sum(axis=-1)))


def average_precision(ranks: Tally) -> Tally:
    negatives, positives = ranks.swapaxes(0, 1)
    tp, fp = positives.cumsum(axis=-1), negatives.cumsum(axis=-1)
    area = np.nansum(positives * ratio(tp, tp + fp), axis=-1)
    return _over_classes(ratio(area, tp[..., -1] * (fp[..., -1] > 0)))
