"""Tree models through `ensemblist.load`, beside the fastest other engines, on one core each.

The targets, against whichever peer is fastest: 3x on one row; on 10,000 rows, 4x for boosters and
2x for forests. No more memory than ONNX Runtime. On two cores, 1.8x our speed on one.

    python -m venv .venv-peers && .venv-peers/bin/pip install -r benchmarks/requirements-peers.txt
    python -m benchmarks.engines --peers .venv-peers/bin/python [CASE ...]

The first run fits the models and lets the peers compile them, into build/engines.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import polars as pl

import ensemblist
from benchmarks.engines.cases import CASES, REGISTRY, fitted, rows_of, target_of
from benchmarks.engines.peers import OURS, PEERS, NotRunError, Peer
from benchmarks.timing import Timing, cpu_name, print_table, side_by_side, use_cores
from ensemblist.graph.threads import one_thread, usable_cpus

SIZES = (1, 8, 64, 1000, 10_000)
N_CHECKED = 2000
TOLERANCE = 1e-4  # Most peers add in float32.
SMALLEST_CASE = "lightgbm_100x31_5_columns"


def publish(name: str) -> None:
    case = CASES[name]
    rows = rows_of(case, 1000, seed=2)
    frame = pl.DataFrame(rows).with_columns(target=target_of(case, rows))
    ensemblist.import_models(fitted(name), frame, target="target", name=name, registry=REGISTRY)


def race(
    name: str, engines: dict[str, Peer], sizes: list[int], notes: list[str]
) -> Iterator[list[object]]:
    running: dict[str, Peer] = {}
    for engine, process in engines.items():
        try:
            process.ask("load", name, max(N_CHECKED, 10_000, *sizes))
            answers = process.ask("answers", N_CHECKED)
        except NotRunError as error:
            if engine == OURS:
                raise
            notes.append(f"{name}: {engine} not run ({error})")
            continue
        running[engine] = process
        if engine == OURS:
            ours = answers
        elif n_off := np.count_nonzero(~(abs(answers - ours) <= TOLERANCE)):
            if engine == "library":
                raise SystemExit(f"{name}: our answers are not the library's.")
            notes.append(
                f"{name}: {engine} differs from the library on {n_off / N_CHECKED:.1%} of rows"
            )
    for size in sizes:
        timings: dict[str, Timing] = {e: p.ask("time", size, 0.1) for e, p in running.items()}
        own = timings.pop(OURS)
        best = min(timings.values(), default=None)
        yield [
            *(name, f"{size:,}", own.median / size, own.p99 / size),
            *(timings[peer].median / size if peer in timings else "" for peer in PEERS),
            *((f"{best.median / own.median:.1f}x", f"{best.p99 / own.p99:.1f}x") if best else ""),
        ]


def weigh(name: str, python: str) -> list[object]:
    """The growth of a fresh process that already holds a small model."""
    cells: list[object] = [name]
    for engine, interpreter in ((OURS, sys.executable), ("ONNX Runtime", python)):
        with closing(Peer(engine, interpreter)) as process:
            try:
                sizes = [process.ask("load", case, 1) for case in (SMALLEST_CASE, name)]
                cells.append((sizes[1] - sizes[0]) / 2**20)
            except NotRunError:
                cells.append("not run")
    return cells


def on_two_cores(name: str) -> list[object]:
    model = ensemblist.load(name, REGISTRY)

    def on_one(rows: object) -> None:
        with one_thread():
            model.predict(rows)

    calls = {"one": on_one, "two": model.predict}
    one, two = side_by_side(calls, [rows_of(CASES[name], 100_000)], seconds=0.3).values()
    return [name, one.median / 1e3, two.median / 1e3, f"{one.median / two.median:.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE")
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--rows", type=int, action="append", help="A batch size; may be repeated.")
    arguments = parser.parse_args()
    shutil.rmtree(REGISTRY, ignore_errors=True)
    for name in dict.fromkeys([SMALLEST_CASE, *arguments.cases]):
        publish(name)
    typical = [name for name in arguments.cases if name.endswith(("500x31", "depth_8", "deep"))]

    os.environ.pop("OMP_NUM_THREADS", None)
    if usable_cpus() > 1:
        use_cores(2)
        header = ["100,000 rows", "One core, ms", "Two cores, ms", "Gain"]
        print_table(header, map(on_two_cores, typical))

    use_cores(1)
    print(f"Microseconds a row on one core of {cpu_name()}; medians but for the p99.\n")
    engines = {OURS: Peer(OURS, sys.executable)} | {p: Peer(p, arguments.peers) for p in PEERS}
    sizes = arguments.rows or list(SIZES)
    notes: list[str] = []
    header = ["Model", "Rows", OURS, "p99", *PEERS, "Gain on the fastest", "at p99"]
    print_table(
        header, (row for name in arguments.cases for row in race(name, engines, sizes, notes))
    )
    for process in engines.values():
        process.close()
    print(*(f"- {note}" for note in notes), sep="\n", end="\n\n")
    header = ["Memory, MiB", OURS, "ONNX Runtime"]
    print_table(header, (weigh(name, arguments.peers) for name in typical))


if __name__ == "__main__":
    main()
