"""Timing calls side by side, and printing the results."""

import os
import platform
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Timing(NamedTuple):
    """Microseconds a call."""

    median: float
    p99: float


def side_by_side(
    calls: Mapping[str, Callable[[Any], object]],
    inputs: Sequence[Any],
    seconds: float = 0.5,
    n_turns: int = 5,
) -> dict[str, Timing]:
    """Time each call for about `seconds`, after one call that is not counted.

    The calls take turns, so that a slow spell of the machine falls on all alike. Each cycles
    through `inputs`: on one repeated input, the CPU learns the branches and keeps them in cache.
    """
    samples: dict[str, list[float]] = defaultdict(list)
    streams = {name: cycle(inputs) for name in calls}
    for name, call in calls.items():
        call(next(streams[name]))
    for _ in range(n_turns):
        for name, call in calls.items():
            deadline = time.perf_counter() + seconds / n_turns
            for argument in streams[name]:
                start = time.perf_counter()
                call(argument)
                end = time.perf_counter()
                samples[name].append((end - start) * 1e6)
                if end > deadline:
                    break
    return {name: Timing(*np.percentile(times, [50, 99])) for name, times in samples.items()}


def time_call(call: Callable[[], object], seconds: float = 0.5) -> Timing:
    return side_by_side({"": lambda _: call()}, [None], seconds)[""]


def use_cores(n_cores: int) -> None:
    """Hold this thread, and the threads and processes that it starts, to so many cores."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-n_cores:])


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.processor()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs. Each row is printed as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)
    print()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return str(value)
