"""The counts of a predictor's latest rows, in a file that all workers add to."""

import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from filelock import FileLock

from ensemblist.arrays import Integers

WINDOW_ROWS = 5000
PART_ROWS = 500
"""Rows are counted, and later forgotten, in parts of about this many."""
_RETIRED_AFTER_SECONDS = 60


class Window:
    """`folder` is the predictor's, and `name` stands for all that decides the bins."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / f"{name}.npy"

    def total(self) -> Integers | None:
        parts = self._parts()
        return np.sum(parts, axis=0) if parts else None

    def add(self, new_parts: Iterable[Integers]) -> None:
        folder = self._path.parent
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            parts = self._parts()
            if not parts:
                self._remove_retired()
            for part in new_parts:
                is_open = parts and _n_rows(parts[-1]) < PART_ROWS
                parts.append(parts.pop() + part if is_open else part)
            while sum(map(_n_rows, parts[1:])) >= WINDOW_ROWS:
                del parts[0]
            # Replaced whole, so that readers need no lock.
            np.save(folder / "next.npy", np.array(parts))
            (folder / "next.npy").replace(self._path)

    def _parts(self) -> list[Integers]:
        try:
            return list(np.load(self._path))
        except FileNotFoundError:
            return []

    def _remove_retired(self) -> None:
        """Not those written just now, since workers change versions at slightly different times."""
        for path in self._path.parent.glob("*.npy"):
            if path.stat().st_mtime < time.time() - _RETIRED_AFTER_SECONDS:
                path.unlink()


def _n_rows(part: Integers) -> int:
    return int(part[0].sum())
