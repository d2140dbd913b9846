"""Short hashes by which a version recognises the rows that it learned from, without keeping them.

A row is hashed as the version's own schema encodes it. So the file's format, the order of its
columns and the columns that the version ignores make no difference. The target is left out:
picking rows by their labels would bias a comparison on them.
"""

from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Integers, Matrix
from ensemblist.graph.stored import Arrays
from ensemblist.version import Version

FINGERPRINTS = "fingerprints"
_BLOCK_ROWS = 4096


def fingerprint(matrix: Matrix) -> Arrays:
    """The attachment for a version that learned from these encoded rows."""
    return {FINGERPRINTS: np.sort(_hashes(matrix))}


def times_seen(version: Version, matrix: Matrix) -> Integers:
    """For each row, encoded by the version's schema: how many of its training rows equal it."""
    known, hashes = version.attachments[FINGERPRINTS], _hashes(matrix)
    return known.searchsorted(hashes, "right") - known.searchsorted(hashes, "left")


def _hashes(matrix: Matrix) -> NDArray[np.uint32]:
    hashes = np.empty(len(matrix), np.uint32)
    for start in range(0, len(matrix), _BLOCK_ROWS):
        # Single precision forgives a file that was saved again with fewer digits.
        with np.errstate(over="ignore"):
            block = matrix[start : start + _BLOCK_ROWS].astype("<f4", order="C")
        # Zero and NaN each have more than one bit pattern.
        block[block == 0] = 0.0
        block[np.isnan(block)] = np.nan
        hashes[start : start + _BLOCK_ROWS] = [crc32(row) for row in block]
    return hashes
