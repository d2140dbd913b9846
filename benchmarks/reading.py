"""Reading and typing a CSV against `polars.read_csv`, and the memory that `predict` needs.

Usage: python -m benchmarks.reading [--rows 1000000] [--only speed|memory]
"""

import argparse
import datetime as dt
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.timing import cpu_name, print_table, side_by_side
from ensemblist.schema.infer import infer_schema
from ensemblist.tables.reading import read_table


def made_up_frame(n_rows: int) -> pl.DataFrame:
    """An id, 7 numbers (one with gaps), 3 categories, a flag, a date and a label."""
    random = np.random.default_rng(0)

    def labels(stem: str, n_levels: int) -> pl.Series:
        return stem + pl.Series(random.integers(n_levels, size=n_rows)).cast(pl.String)

    amounts = random.normal(50, 20, (4, n_rows)).round(4)
    amounts[3, random.random(n_rows) < 0.1] = np.nan
    days = pl.date_range(dt.date(2020, 1, 1), dt.date(2024, 12, 31), eager=True)
    return pl.DataFrame(
        {
            "id": np.arange(n_rows),
            **{f"amount_{idx}": values for idx, values in enumerate(amounts)},
            **{f"count_{idx}": random.integers(10**idx, size=n_rows) for idx in (1, 2, 4)},
            "plan": labels("plan_", 4),
            "region": labels("region_", 50),
            "shop": labels("shop_", 1000),
            "member": random.random(n_rows) < 0.3,
            "day": days.gather(random.integers(len(days), size=n_rows)),
            "label": np.where(amounts[0] + random.normal(0, 10, n_rows) > 50, "yes", "no"),
        },
        nan_to_null=True,
    )


def speed(frame: pl.DataFrame, folder: Path) -> Iterator[list[object]]:
    tables = {"mixed": frame, "numbers": frame.select(pl.col(pl.Float64, pl.Int64), "label")}
    for name, table in tables.items():
        table.write_csv(path := folder / f"{name}.csv")
        calls = {"polars": pl.read_csv, "ours": lambda it: infer_schema(read_table(it), "label")}
        timings = side_by_side(calls, [path], n_turns=40)
        theirs, ours = (timing.median / 1e6 for timing in timings.values())
        yield [f"{table.width} columns, {name}", theirs, ours, ours / theirs]


def memory(frame: pl.DataFrame, folder: Path) -> Iterator[list[object]]:
    frame.head(2000).write_csv(folder / "training.csv")
    run(folder, "train training.csv --target label --name bench --models lightgbm --budget 10")
    run(folder, "predict bench training.csv -o out.csv")  # Compiles the kernels.
    frame.write_csv(folder / "short.csv")
    shutil.copy(folder / "short.csv", folder / "long.csv")
    with (folder / "long.csv").open("ab") as file:
        for _ in range(9):
            frame.write_csv(file, include_header=False)
    for form in ("csv", "parquet"):
        (short, _), (long, seconds) = (
            run(folder, f"predict bench {name}.csv --keep id -o out.{form}")
            for name in ("short", "long")
        )
        yield [form, short, long, long / short, 10 * frame.height / seconds]


def run(folder: Path, arguments: str) -> tuple[float, float]:
    """Run a command; return its peak memory in MB and its seconds."""
    start = time.perf_counter()
    # A child starts with its parent's peak, so a small launcher stands between the two.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, "-m", "ensemblist"]
    environment = os.environ | {"ENSEMBLIST_REGISTRY": "models"}
    done = subprocess.run(
        [*command, *arguments.split()], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return int(done.stdout.split()[-1]) / per_megabyte, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["speed", "memory"])
    arguments = parser.parse_args()
    frame, n_rows = made_up_frame(arguments.rows), arguments.rows
    print(f"{cpu_name()}, {pl.thread_pool_size()} thread(s), {n_rows:,} rows\n")
    with TemporaryDirectory() as folder:
        if arguments.only != "memory":
            header = ["Table", "polars.read_csv (s)", "Read and type (s)", "Ratio"]
            print_table(header, speed(frame, Path(folder)))
        if arguments.only != "speed":
            peaks = [f"Peak MB, {n:,} rows" for n in (n_rows, 10 * n_rows)]
            print_table(["Output", *peaks, "Ratio", "Rows a second"], memory(frame, Path(folder)))


if __name__ == "__main__":
    main()
