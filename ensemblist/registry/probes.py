"""Made-up rows, stored with each model's answers, that show a version still answers as it did."""

from dataclasses import replace

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.graph.node import require
from ensemblist.graph.plan import Plan
from ensemblist.schema.columns import Column
from ensemblist.version import Version

N_ROWS = 16
ROWS = "probe.rows"
ANSWERS = "probe.answers"

_MISSING_SHARE = 0.1
_YEAR_SECONDS = 365 * 86_400
# Another CPU or BLAS adds in another order, and a step may then round that to float32.
_TOLERANCE = 1e-6


def with_probes(version: Version) -> Version:
    rows = _make_up_rows(version)
    probes = {ROWS: rows, ANSWERS: np.hstack(list(_answers(version, rows).values()))}
    return replace(version, attachments=version.attachments | probes)


def replay(version: Version) -> None:
    """Raise ValueError unless every model answers the probe rows as it did when published."""
    rows, stored = version.attachments[ROWS], version.attachments[ANSWERS]
    require(rows.dtype == stored.dtype == np.float64, "probes of float64")
    require(rows.shape == (N_ROWS, version.manifest.schema.width), "probe rows that fit the schema")
    start = 0
    for name, answers in _answers(version, rows).items():
        expected = stored[:, start : start + answers.shape[1]]
        start += answers.shape[1]
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0.0)
        require(
            answers.shape == expected.shape
            and np.allclose(answers, expected, rtol=0, atol=_TOLERANCE * scale, equal_nan=True),
            f"model {name!r} to answer its probe rows as it did when it was published",
        )


def _answers(version: Version, rows: Matrix) -> dict[str, Matrix]:
    """Each model's scores, then its labels if it has its own, in the manifest's order."""
    outputs = {record.name: version.outputs[record.name] for record in version.manifest.models}
    ends = [node for output in outputs.values() for node in output.nodes]
    values = dict(zip(ends, Plan(ends).run(rows), strict=True))
    classes = range(len(version.manifest.schema.target.classes))
    for name, (_, labels) in outputs.items():
        require(labels is None or np.isin(values[labels], classes).all(), f"classes from {name!r}")
    return {name: np.hstack([values[n] for n in output.nodes]) for name, output in outputs.items()}


def _make_up_rows(version: Version) -> Matrix:
    """Scattered around the schema's example row, so that they reach many leaves."""
    schema, encoder = version.manifest.schema, version.encoder
    typical = np.nan_to_num(encoder.encode([encoder.example_row()]).matrix[0])
    random = np.random.default_rng(0)
    rows = np.empty((N_ROWS, schema.width))
    for column, slots in zip(schema.columns, schema.slots().values(), strict=True):
        rows[:, slots] = _make_up_cells(column, typical[slots], random)
        if column.type != "text":
            rows[random.random(N_ROWS) < _MISSING_SHARE, slots.start] = np.nan
    return rows


def _make_up_cells(column: Column, typical: Matrix, random: np.random.Generator) -> Matrix:
    shape = (N_ROWS, column.width)
    if column.type == "number":
        return typical + random.normal(size=shape) * (np.abs(typical) / 2 + (np.abs(typical) < 1))
    if column.type == "date":
        return typical + np.round(random.normal(size=shape) * _YEAR_SECONDS)
    n_codes = max(column.n_levels, 1) if column.type == "category" else 2
    return random.integers(n_codes, size=shape).astype(np.float64)
