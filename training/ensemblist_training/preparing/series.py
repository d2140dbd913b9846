"""Telling the honest columns of a series from copies of its target.

Where a target moves slowly or only grows, its last reading and the calendar match it as closely as
a copy does. From one row to the next, though, only a copy moves with it.
"""

import numpy as np

from ensemblist.arrays import Floats

_LONGEST_STRIDE = 1000
_N_PROBES = 300
_LEAST_AGREEMENT = 0.5
_CLEAR_LEAD = 0.2
# Months are up to 11% longer than each other.
_EVEN_STEPS = 1.15


def is_known_beforehand(column: Floats, target: Floats, times: Floats | None) -> bool:
    """Whether `column` is a clock or an earlier reading, with the rows in any likely order."""
    as_given = np.arange(len(target))
    orders = [as_given, as_given[::-1]]
    if times is not None:
        orders.append(np.argsort(times, kind="stable"))
    return any(
        _trails(column[order], target[order])
        or (_ticks(column[order]) and not _ticks(target[order]))
        for order in orders
    )


def _ticks(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(0 < steps.max() <= _EVEN_STEPS * steps.min())


def _trails(column: Floats, target: Floats) -> bool:
    """The column repeats the target's last move, and not its present one."""
    stride = _stride(target)
    ours, theirs = (_moves(values, stride) for values in (column, target))
    with_last = _agreement(ours[stride:], theirs[:-stride])
    return with_last > max(_LEAST_AGREEMENT, _agreement(ours, theirs) + _CLEAR_LEAD)


def _stride(target: Floats) -> int:
    """How many rows lie between two readings: 1, or the number of series that take turns."""
    strides = np.arange(1, min(_LONGEST_STRIDE, len(target) // 3) + 1)
    probes = np.linspace(strides[-1], len(target) - 1, _N_PROBES).astype(np.int64)[:, None]
    return int(strides[abs(target[probes] - target[probes - strides]).mean(axis=0).argmin()])


def _moves(values: Floats, stride: int) -> Floats:
    """1 for a step above the usual one and -1 for one below, so that no trend or leap counts."""
    steps = values[stride:] - values[:-stride]
    known = steps[~np.isnan(steps)]
    return np.nan_to_num(np.sign(steps - (np.median(known) if len(known) else 0)))


def _agreement(ours: Floats, theirs: Floats) -> float:
    return float(abs(ours @ theirs) / np.sqrt((ours @ ours) * (theirs @ theirs) or 1))
