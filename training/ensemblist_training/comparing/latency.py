"""How long a model takes to answer one row."""

from time import perf_counter

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.node import Output
from ensemblist.graph.plan import Plan
from ensemblist.schema.columns import Schema
from ensemblist.schema.encoder import Encoder

_MOST_CALLS = 200
_FEWEST_CALLS = 5
_MOST_SECONDS = 0.004


def one_row_us(output: Output, schema: Schema) -> float:
    """Microseconds for the schema's example row, once encoded, with the model warm."""
    return time_row(output, example_matrix(schema))


def example_matrix(schema: Schema) -> Matrix:
    encoder = Encoder(schema)
    return encoder.encode([encoder.example_row()]).matrix


def time_row(output: Output, row: Matrix) -> float:
    plan = Plan(output.nodes)
    plan.run(row)
    marks = [perf_counter()]
    while len(marks) <= _FEWEST_CALLS or (
        len(marks) <= _MOST_CALLS and marks[-1] - marks[0] < _MOST_SECONDS
    ):
        plan.run(row)
        marks.append(perf_counter())
    # Other work on the machine only ever adds time, so a low quantile repeats best.
    return round(float(np.quantile(np.diff(marks), 0.25)) * 1e6, 1)
