"""Small seeded tables for the compilers' and the methods' tests."""

import numpy as np

TASKS = ["binary", "multiclass", "regression"]
CATEGORY, N_LEVELS = 3, 40


def table(task, *, gaps=False, n_rows=240, seed=0):
    """Four columns: two numbers, a whole number around zero, and a category's code."""
    rng = np.random.default_rng(seed)
    matrix = np.column_stack(
        [
            rng.normal(size=(n_rows, 2)),
            rng.integers(-2, 3, n_rows),
            # Mostly a few levels, but some past the first word of a bitset.
            rng.choice([0, 1, 2, 5, 31, 32, N_LEVELS - 1], n_rows),
        ]
    )
    signal = 2 * matrix[:, 0] + matrix[:, 1] + matrix[:, 2] / 2 + matrix[:, CATEGORY] % 2
    signal += rng.normal(0, 0.3, n_rows)
    if gaps:
        # The second column has none, so that its gaps are new at prediction time.
        matrix[(rng.random(matrix.shape) < 0.08) & [True, False, True, True]] = np.nan
    if task == "regression":
        return matrix, signal + 20
    return matrix, np.digitize(signal, [0.5] if task == "binary" else [-1, 0.5, 2]).astype(float)
