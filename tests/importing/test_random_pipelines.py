"""The public way in, against each original called on a frame, with nothing of ours between."""

import os

import numpy as np
import pandas as pd
import pytest

from ensemblist.errors import InputError
from ensemblist.graph.node import in_order
from ensemblist.graph.steps.trees import Trees
from tests.importing.pipelines import CATEGORIES, NUMBERS, people, random_model

pytestmark = pytest.mark.filterwarnings("ignore")

SEEDS = range(*map(int, os.environ.get("ENSEMBLIST_TEST_SEEDS", "0,12").split(",")))
ODD_CELLS = [
    *((name, np.nan) for name in ("age", "fare", "cabin", "sex", "port")),
    ("deck", "never seen"),
    ("cabin", 7),
    ("fare", -5.0),
]


def rows_between_training_values(frame, n_rows=40):
    """A tree's thresholds lie midway between values that it was fitted on."""
    rows = frame.dropna().head(n_rows).copy()
    rng = np.random.default_rng(0)
    for name in NUMBERS:
        values = np.unique(frame[name].dropna())
        rows[name] = rng.choice((values[:-1] + values[1:]) / 2, n_rows)
    return rows


def assert_same_answers(model, original, rows, tolerance, may_tie):
    if not model.classes:
        expected = original.predict(rows)
        is_same = np.abs(model.predict(rows) - expected) <= tolerance * np.abs(expected).max()
    else:
        is_same = model.predict(rows) == original.predict(rows)
        if hasattr(original, "predict_proba"):
            expected = original.predict_proba(rows)
            is_same |= np.ptp(np.sort(expected)[:, -2:], axis=1) <= tolerance
            is_same &= np.abs(model.predict_proba(rows) - expected).max(axis=1) <= tolerance
    assert (~is_same).sum() <= (len(rows) // 10 if may_tie else 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_pipeline_answers_and_refuses_as_its_original_does(seed, imported):
    task = ("binary", "multiclass", "regression")[seed % 3]
    frame, target = people(task=task)
    original = random_model(seed, frame, target, task)
    given, given_target = people(60, seed=1, task=task)
    # The levels of these rows must come from the model alone.
    kept = ~given.deck.isin(["D", "E"])
    model = imported(original, given[kept], given_target[kept]).model()

    parts = original.__repr__(N_CHAR_MAX=10**6)
    tolerance = 1e-4 if "XGB" in parts or "float32" in parts else 1e-8
    has_trees = any(isinstance(node.step, Trees) for node in in_order(model.output.nodes))
    rounds = any(name in parts for name in ("PCA", "SVD", "Power", "Normalizer", "Stacking"))
    rows = pd.concat([frame, rows_between_training_values(frame)], ignore_index=True)
    assert_same_answers(model, original, rows, tolerance, may_tie=has_trees and rounds)

    for name, value in ODD_CELLS:
        row = frame.dropna().head(1).astype(dict.fromkeys(CATEGORIES, object))
        row[name] = pd.Series([value], row.index, object if name in CATEGORIES else float)
        try:
            original.predict(row)
        except (TypeError, ValueError):
            with pytest.raises(InputError, match=f"column '{name}'"):
                model.predict(row)
        else:
            assert_same_answers(model, original, row, tolerance, may_tie=False)
