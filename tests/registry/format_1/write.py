"""Writes the registry beside this file, and its answers: `python -m tests.registry.format_1.write`.

What is there must open and answer the same in every later release, so this only adds predictors
that are missing. Cover a new kind of step with a new predictor.
"""

import json
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from ensemblist.explain.background import BACKGROUND
from ensemblist.explain.intervals import calibrate
from ensemblist.graph.node import Node, Output
from ensemblist.graph.steps.bins import Bin
from ensemblist.graph.steps.columns import Concatenate, Select
from ensemblist.graph.steps.dense import Dense
from ensemblist.graph.steps.derived import Arithmetic, DateParts, Ramps
from ensemblist.graph.steps.encodings import Lookup
from ensemblist.graph.steps.formulas import Formulas, Operation
from ensemblist.graph.steps.likelihoods import SquareSum, TableSum
from ensemblist.graph.steps.links import _FUNCTIONS, Link
from ensemblist.graph.steps.neighbours import Neighbours
from ensemblist.graph.steps.priors import ShiftPriors
from ensemblist.graph.steps.scaling import Fill, Standardize
from ensemblist.graph.steps.shares import Interpolate, Normalize
from ensemblist.graph.steps.support_vectors import Couple, Duels, KernelSum
from ensemblist.graph.steps.trees import Trees
from ensemblist.graph.steps.votes import ArgMax, Exceeds, Median, Vote
from ensemblist.registry.store import Registry
from ensemblist.schema.columns import Schema
from ensemblist.schema.infer import infer_schema
from ensemblist.schema.limits import Limit
from ensemblist.tables.reading import read_table
from ensemblist.version import Version
from ensemblist_training.comparing.fingerprints import fingerprint
from tests.versions import COLUMNS, TARGETS, make_rows, make_tree, make_version, version_of

FOLDER = Path(__file__).parent


def versions():
    return {"binary": binary(), "classes": classes(), "columns": columns()}


def binary():
    """Forests and a linear model, with all that training and import attach to a version."""
    version, random = make_version(n_trees=2), np.random.default_rng(0)
    schema = version.manifest.schema
    matrix, truth = (
        version.encoder.encode(make_rows(n=40)).matrix,
        random.integers(2, size=40) * 1.0,
    )
    attachments = fingerprint(matrix) | {BACKGROUND: matrix[:4] + 1}
    attachments |= calibrate("averaging", schema.target, truth, version.model().answer(matrix))
    *others, last = version.manifest.models
    limited = msgspec.structs.replace(last, limits=[Limit(column="income", lowest=-1e300)])
    manifest = msgspec.structs.replace(version.manifest, models=[*others, limited])
    return Version(manifest, version.outputs, attachments)


def classes():
    """The steps that classifiers end with."""
    random = np.random.default_rng(0)
    rows = Node.input(len(COLUMNS))
    centres = [40, 3000, 1, 0.5]
    scaled = Standardize(centres, [15, 900, 1, 1])(Fill(centres)(rows))
    points = random.normal(size=(12, scaled.width))

    def similarities(function):
        return KernelSum(points, random.normal(size=(12, 1)), [0, 5, 12], function, 0.3, 1, 2)(
            scaled
        )

    kernels = Concatenate()(*map(similarities, ["rbf", "poly", "sigmoid"]))
    margins = Dense(random.normal(size=(6, 3)) / 4, np.zeros(3))(kernels)
    codes = Bin.of([np.array([-1.0, 0.0]), np.array([0.0])])(Select([0, 1])(scaled))
    tables = TableSum(np.zeros(3), [3, 2], [-1, 0], random.normal(size=(9, 3)))(codes)
    squares = SquareSum(np.zeros(3), random.normal(size=(4, 3)), -random.random((4, 3)))(scaled)
    tree = make_tree(random, random.dirichlet(np.ones(3), 7))
    tree.feature[0], tree.left_categories[0] = 2, np.array([0, 2])
    curves = Interpolate.of([np.array([0, 0.3, 1])] * 3, list(np.sort(random.random((3, 3)))))
    scores = {
        "svm": Couple(3)(Link("sigmoid")(margins)),
        "knn": Neighbours(points, np.arange(12) % 3, np.eye(3), 3, False, True)(scaled),
        "bayes_net": ShiftPriors([1, 2, 3])(Link("softmax")(tables)),
        "naive_bayes": Normalize()(curves(Link("softmax")(squares))),
        "decision_tree": Trees.of([tree], np.zeros(3))(rows),
    }
    outputs = {name: Output(node) for name, node in scores.items()}
    outputs["svm"] = Output(scores["svm"], ArgMax()(Duels(3, True)(margins)))
    outputs["voting"] = Output(Vote(np.arange(1, 6), 3)(*map(ArgMax(), scores.values())))
    return version_of(Schema(columns=COLUMNS, target=TARGETS["multiclass"]), outputs)


def columns():
    """Every type of column, and the steps that make features."""
    random = np.random.default_rng(0)
    table = read_table(
        pl.DataFrame(rows_for("columns", 120)).with_columns(y=random.normal(size=120))
    )
    schema = infer_schema(table, "y", types={"city": "category", "remark": "text"}).schema
    assert {column.type for column in schema.columns} == {
        "number",
        "category",
        "boolean",
        "date",
        "text",
    }
    rows, slots = Node.input(schema.width), schema.slots()

    def pick(*names):
        return Select([slot for name in names for slot in slots[name]])(rows)

    def summed(*parts):
        joined = Fill(np.full(sum(part.width for part in parts), 0.25))(Concatenate()(*parts))
        return Dense(random.normal(size=(joined.width, 1)), [0.0])(joined)

    shares = Ramps([0, 1], [0, -1000], [100, 9000])(Fill([40, 3000])(pick("age", "income")))
    # Each operation reads the two shares and the constant; those with a table read all of it.
    program = [number for operation in Operation for number in (operation, 0, 1, 2, 0, 4)]
    formulas = Formulas([0.5], program, [0.2, 0.6, 0.7, 0.9], 3 + np.arange(len(Operation)))
    n_cities = schema.columns[list(slots).index("city")].n_levels
    scores = {
        "formulas": summed(formulas(shares)),
        "links": summed(*(Link(name)(Select([0])(shares)) for name in _FUNCTIONS)),
        "derived": summed(Arithmetic([0] * 4, range(4), [1] * 4)(shares), Exceeds(0.5)(shares)),
        "dates": summed(DateParts()(pick("joined"))),
        "words": summed(pick("remark", "member")),
        "levels": Lookup.of([0], [random.normal(size=n_cities + 2)])(pick("city")),
    }
    scores["median"] = Median(np.ones(5))(*list(scores.values())[:5])
    return version_of(schema, {name: Output(node) for name, node in scores.items()})


def rows_for(name, n=8):
    rows = make_rows(n=n)
    if name == "columns":
        words = ["late", "Broken", "très", "fine", "great"]
        for idx, row in enumerate(rows):
            row["joined"] = f"{13 + idx % 15}/{1 + idx % 12:02}/2024"
            row["remark"] = f"{words[idx % 5]} parcel, {words[idx % 3]} box"
        rows[1]["city"] = "Ærø"
    return rows


def answers_of(version, rows):
    return {
        name: {
            "labels": model.predict(rows).tolist() if model.classes else None,
            "scores": model.answer(version.encoder.encode(rows).matrix).scores.ravel().tolist(),
        }
        for name, model in version.models.items()
    }


def main():
    store = Registry(FOLDER / "models")
    for name, version in versions().items():
        if name not in store.predictors():
            rows = [*rows_for(name), dict.fromkeys(rows_for(name)[0])]
            rows[2]["city"] = "Nowhere"
            expected = {"rows": rows, "models": answers_of(store.publish(name, version), rows)}
            (FOLDER / f"{name}.json").write_text(json.dumps(expected) + "\n")
    (store.path / ".lock").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
