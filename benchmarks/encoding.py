"""What it costs to turn callers' rows into the graph's matrix, for each form that rows take.

Usage: python -m benchmarks.encoding
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.reading import made_up_frame
from benchmarks.timing import cpu_name, print_table, side_by_side, use_cores
from ensemblist.schema.encoder import Encoder
from ensemblist.schema.infer import infer_schema
from ensemblist.tables.reading import read_table

FORMS = {
    "dicts": pl.DataFrame.to_dicts,
    "array": pl.DataFrame.to_numpy,
    "polars": pl.DataFrame.clone,
    "pandas": pl.DataFrame.to_pandas,
}


def measure(name: str, frame: pl.DataFrame) -> Iterator[list[object]]:
    encoder = Encoder(infer_schema(read_table(frame), "label").schema)
    features = frame.select(column.name for column in encoder.schema.columns)
    for n_rows in (1, 1000):
        parts = [features.slice(start, n_rows) for start in range(0, 20_000, 1000)]
        timings = [
            side_by_side({form: encoder.encode}, list(map(convert, parts)), 0.2)[form].median
            for form, convert in FORMS.items()
        ]
        yield [name, f"{n_rows:,}", *timings]


def main() -> None:
    use_cores(1)
    mixed = made_up_frame(20_000).with_columns(pl.col("day").cast(pl.String))
    numbers = pl.from_numpy(np.random.default_rng(0).normal(size=(20_000, 12)))
    print(f"{cpu_name()}, one core; median microseconds a call\n")
    print_table(
        ["Columns", "Rows", *FORMS],
        [
            *measure("12 numbers", numbers.with_columns(mixed["label"])),
            *measure("7 numbers, 3 categories, a flag, a date; gaps", mixed),
        ],
    )


if __name__ == "__main__":
    main()
