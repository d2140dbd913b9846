"""Counters in mapped files. Each worker writes its own, and any worker can sum them all.

The files outlive the worker that wrote them, so totals survive its restart. prometheus-client has
such a mode too, but it takes a lock for each of a request's counters and has no fine histogram.
"""

import logging
import mmap
import tempfile
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from ensemblist.arrays import Floats

logger = logging.getLogger(__name__)

Key = tuple[str, ...]

# Renard's R20 series: steps of about 12% that include the round numbers shown to Prometheus.
_STEPS = (100, 112, 125, 140, 160, 180, 200, 224, 250, 280,
          315, 355, 400, 450, 500, 560, 630, 710, 800, 900)  # fmt: skip
EDGES = [float(f"{step}e{power}") for power in range(-8, 0) for step in _STEPS]
"""The buckets' upper bounds in seconds, from 1 µs to 90 s. One more bucket takes the rest."""

# A series is a slot: its key as JSON, padded with zeros, then these doubles.
_SECONDS, _ROWS, _FIRST_BUCKET = range(3)
_N_VALUES = _FIRST_BUCKET + len(EDGES) + 1
_KEY_BYTES = 1024
_SLOT = np.dtype([("key", f"S{_KEY_BYTES}"), ("is_set", "f8"), ("values", "f8", _N_VALUES)])
_SLOTS_PER_FILE = 64
_SUFFIX = ".counters"


@dataclass
class Series:
    """What was observed under one key, by all workers."""

    values: Floats = field(default_factory=lambda: np.zeros(_N_VALUES))

    @property
    def count(self) -> int:
        return int(self.values[_FIRST_BUCKET:].sum())

    @property
    def n_rows(self) -> int:
        return int(self.values[_ROWS])

    @property
    def seconds(self) -> float:
        return float(self.values[_SECONDS])

    def cumulative(self) -> Floats:
        """For each of EDGES, then for infinity: how many observations took no longer."""
        return self.values[_FIRST_BUCKET:].cumsum()

    def quantile(self, share: float) -> float | None:
        """In seconds, to within half a bucket (7%). None before the first observation."""
        if not self.count:
            return None
        bucket = min(int(self.cumulative().searchsorted(share * self.count)), len(EDGES) - 1)
        return (EDGES[max(bucket - 1, 0)] + EDGES[bucket]) / 2


class Counters:
    """Only the event loop's thread may observe, which is what makes a lock needless."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._series: dict[Key, memoryview[float]] = {}
        self._free_slots = self._new_slots()

    def observe(self, key: Key, seconds: float, n_rows: int = 0) -> None:
        values = self._series.get(key) or self._add(key)
        values[_SECONDS] += seconds
        values[_ROWS] += n_rows
        values[_FIRST_BUCKET + bisect_left(EDGES, seconds)] += 1

    def totals(self) -> dict[Key, Series]:
        totals: dict[Key, Series] = defaultdict(Series)
        for path in self._folder.glob(f"*{_SUFFIX}"):
            slots = np.fromfile(path, _SLOT)
            for slot in slots[slots["is_set"] == 1]:
                totals[msgspec.json.decode(slot["key"], type=Key)].values += slot["values"]
        return dict(totals)

    def _add(self, key: Key) -> "memoryview[float]":
        slot = next(self._free_slots)
        slot["key"] = msgspec.json.encode(key)
        slot["is_set"] = 1
        # A memoryview, which is quicker than an array at adding to one entry.
        self._series[key] = slot["values"].data.cast("B").cast("d")
        return self._series[key]

    def _new_slots(self) -> Iterator[np.void]:
        while True:
            try:
                slots = np.frombuffer(self._new_file(), _SLOT)
            except OSError as error:
                # A full disk may cost counts, but must not cost answers.
                logger.error("Some requests will not be counted: %s", error)
                slots = np.zeros(_SLOTS_PER_FILE, _SLOT)
            yield from slots

    def _new_file(self) -> mmap.mmap:
        with tempfile.NamedTemporaryFile(suffix=_SUFFIX, dir=self._folder, delete=False) as file:
            # Written out in full: touching a sparse page of a full disk kills the process.
            file.write(bytes(_SLOTS_PER_FILE * _SLOT.itemsize))
            file.flush()
            return mmap.mmap(file.fileno(), 0)
