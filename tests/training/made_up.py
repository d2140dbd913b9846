"""Small tables with a known signal in numbers, a category and a date, and with gaps."""

from datetime import date, timedelta

import numpy as np
import polars as pl

TASKS = ["binary", "multiclass", "regression"]


def made_up_table(task, n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    width, height, noise = rng.normal(size=(3, n_rows))
    colour = rng.choice(["red", "green", "blue"], n_rows)
    day = [date(2020, 1, 1) + timedelta(int(offset)) for offset in rng.integers(0, 700, n_rows)]
    signal = 2 * width + height**2 + 2 * (colour == "red") + 0.5 * noise
    targets = {
        "binary": np.where(signal > 1.5, "yes", "no"),
        "multiclass": np.array(["low", "middle", "high"])[np.digitize(signal, [0.5, 2.5])],
        "regression": signal,
    }
    height[rng.random(n_rows) < 0.1] = np.nan
    columns = {"width": width, "height": height, "colour": colour, "day": day, "y": targets[task]}
    return pl.DataFrame(columns).fill_nan(None)
