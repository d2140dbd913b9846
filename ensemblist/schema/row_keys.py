"""Telling equal rows quickly. Keys are never stored, so they may change between releases."""

import numpy as np

from ensemblist.arrays import Flags, Integers, Matrix

_BLOCK_CELLS = 1 << 16


def row_keys(matrix: Matrix) -> Integers:
    """A 64-bit hash of each encoded row."""
    first, second = np.random.default_rng(0).integers(2**64, size=(2, matrix.shape[1]), dtype="u8")
    keys = np.empty(len(matrix), np.uint64)
    n_rows = _BLOCK_CELLS // max(matrix.shape[1], 1) + 1
    for start in range(0, len(matrix), n_rows):
        # Zero and NaN each have more than one bit pattern.
        block = matrix[start : start + n_rows] + 0.0
        block[np.isnan(block)] = np.nan
        # Whole numbers differ only in their high bits, which a product alone would lose.
        bits = block.view(np.uint64)
        bits ^= bits >> 32
        bits *= first | 1
        bits ^= bits >> 32
        keys[start : start + n_rows] = bits @ (second | 1)
    return keys.view(np.int64)


def is_among(keys: Integers, sorted_keys: Integers) -> Flags:
    """As `np.isin`, which would sort or hash a million known keys again for each call."""
    return np.asarray(sorted_keys.searchsorted(keys, "right") > sorted_keys.searchsorted(keys))
