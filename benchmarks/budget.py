"""Whether `train` keeps to its budget and to bounded memory, on made-up tables of awkward shapes.

python -m benchmarks.budget [NAME...]
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import lightgbm
import numpy as np
import polars as pl
import psutil
from sklearn.metrics import log_loss

import ensemblist
from benchmarks.timing import cpu_name

TEST_ROWS = 10_000


class Case(NamedTuple):
    n_rows: int
    n_columns: int
    n_classes: int
    budget: int
    one_core: bool = False


CASES = {
    "short": Case(200_000, 20, 2, 10),
    "one_core": Case(20_000, 20, 2, 10, one_core=True),
    "wide": Case(5_000, 2_000, 2, 30),
    "classes": Case(20_000, 20, 200, 30),
    "large_classes": Case(250_000, 20, 32, 30),
    "million": Case(1_000_000, 30, 2, 120),
}


def made_up(case):
    """Classes drawn from steps, products and waves in the first twelve columns."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(case.n_rows + TEST_ROWS, case.n_columns)).round(3)
    used = matrix[:, :12]
    terms = np.hstack([used > 0.5, used[:, :6] * used[:, 6:], np.sin(2 * used)])
    odds = terms @ rng.normal(size=(terms.shape[1], case.n_classes)) * 0.7
    return matrix, (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)


def watch(command, one_core):
    """Seconds, and the peak memory of all its processes, with shared pages counted once."""
    pin = (lambda: os.sched_setaffinity(0, [0])) if one_core else None
    started, peak = time.monotonic(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=pin)
    while True:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.5):
                sys.exit("The command failed.")
            return time.monotonic() - started, peak


def measure(name, case, folder):
    matrix, labels = made_up(case)
    train, test = slice(TEST_ROWS, None), slice(TEST_ROWS)
    frame = pl.DataFrame(matrix).with_columns(y=pl.Series([f"c{it:03}" for it in labels]))
    frame[train].write_csv(folder / "table.csv")
    command = [sys.executable, "-m", "ensemblist", "train", folder / "table.csv", "--target", "y"]
    seconds, peak = watch(
        [*command, "--budget", str(case.budget), "--registry", folder], case.one_core
    )

    model, classes = ensemblist.load("table", folder), np.unique(labels[train])
    known = np.isin(labels[test], classes)
    ours = log_loss(labels[test][known], model.predict_proba(frame[test])[known], labels=classes)
    line = f"{name:14} {seconds:6.1f} s of {case.budget:3}  {peak / 1e9:4.2f} GB"
    line += f"  {model.name}: {ours:.4f}"
    if case.n_classes == 2:
        default = lightgbm.LGBMClassifier(verbose=-1).fit(matrix[train], labels[train])
        theirs = log_loss(labels[test], default.predict_proba(matrix[test]))
        line += f"  default LightGBM: {theirs:.4f}"
    print(line, flush=True)


if __name__ == "__main__":
    print(f"{cpu_name()}; the figures after each model are log loss on unseen rows")
    for name in sys.argv[1:] or CASES:
        with TemporaryDirectory() as folder:
            measure(name, CASES[name], Path(folder))
