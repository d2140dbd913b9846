"""How many unseen rows the champion's 90% intervals and sets cover.

python -m benchmarks.coverage FOLDER [--budget SECONDS]

The folder's suite.json lists each table's name, file, target and task. A quarter of each table is
kept from training, and tables where that is under 1,000 rows are skipped.
"""

import argparse
import json
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import ensemblist
from benchmarks.timing import print_table
from ensemblist.explain.intervals import Conformal

COVERAGE = 0.9
ALLOWED = (0.87, 0.93)
FEWEST_TEST_ROWS = 1000


def measure(folder: Path, budget: float) -> Iterator[list[object]]:
    for table in json.loads((folder / "suite.json").read_text()):
        name = table["name"]
        frame = pl.read_csv(folder / table["file"], infer_schema_length=None)
        is_test = pl.Series(
            [zlib.crc32(f"{name}:{i}".encode()) % 4 == 0 for i in range(len(frame))]
        )
        test = frame.filter(is_test)
        if len(test) < FEWEST_TEST_ROWS:
            continue
        with tempfile.TemporaryDirectory() as registry:
            options = {"target": table["target"], "task": table["task"], "budget": budget}
            model = ensemblist.train(
                frame.filter(~is_test), name=name, registry=registry, **options
            ).model()
        answer = model.answer(model.encoder.encode(test).matrix)
        truth, conformal = model.encoder.encode_target(test), Conformal(model, COVERAGE)
        if model.classes:
            members = conformal.members(answer)
            covered = members[np.arange(len(truth)), truth.astype(int)].mean()
            size = members.sum(axis=1).mean()
        else:
            lower, upper = conformal.intervals(answer).T
            covered, size = ((lower <= truth) & (truth <= upper)).mean(), (upper - lower).mean()
        verdict = "yes" if ALLOWED[0] <= covered <= ALLOWED[1] else "NO"
        if model.classes and size == 1 and covered > ALLOWED[1]:
            verdict = "one class already covers more"
        yield [name, len(test), model.name, f"{covered:.1%}", float(size), verdict]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=float, default=10, help="Seconds of training a table.")
    arguments = parser.parse_args()
    header = ["Table", "Test rows", "Champion", "Covered", "Mean width or size", "87% to 93%"]
    print_table(header, measure(arguments.folder, arguments.budget))


if __name__ == "__main__":
    main()
