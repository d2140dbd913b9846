"""Estimators that read categories, or sparse rows, in a way of their own."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from ensemblist.graph.node import Node
from ensemblist.graph.steps.formulas import Operation
from ensemblist.values.cells import as_text
from ensemblist_training.compilers.compiled import Compiled, refusal
from ensemblist_training.compilers.estimators import compile_estimator, compilers_of, library_of
from ensemblist_training.importing.cells import (
    Cell,
    Frame,
    Input,
    Mapped,
    Replaced,
    calculate,
    is_gap,
    look_up,
)

Categories = dict[int, Sequence[Any]]
"""By column: the values whose positions are the codes in the trees."""


def prepare(estimator: Any, frame: Frame) -> tuple[Frame, Callable[[Node], Compiled], bool]:
    """The features as its trees see them, its compiler, and whether any were turned into codes."""
    library = library_of(estimator)
    compiler: Callable[[Node], Compiled] = partial(compile_estimator, estimator)
    categories: Categories = {}
    if type(estimator) in (HistGradientBoostingClassifier, HistGradientBoostingRegressor):
        if categories := _of_histogram_boosting(estimator):
            compile_boosting = compilers_of(library).histogram.compile_histogram_boosting
            compiler = partial(compile_boosting, estimator, takes_positions=True)
    elif library == "lightgbm":
        categories = _of_lightgbm(estimator, frame)
    elif library == "xgboost":
        categories = _of_xgboost(estimator)
        if frame.is_sparse:
            frame = frame.with_cells(map(_zero_as_gap, frame.read().cells))
    elif library == "catboost" and (columns := estimator.get_cat_feature_indices()):
        categories = {i: _values_of(frame.cells[i]) for i in columns}
        levels = {i: list(map(as_text, values)) for i, values in categories.items()}
        compiler = partial(compilers_of(library).compile_catboost, estimator, levels=levels)

    cells = list(frame.read().cells)
    for i, values in categories.items():
        if isinstance(column := cells[i], Input) and library != "sklearn":
            column.passed_as = "text" if library == "catboost" else "category"
        codes = ((value, code) for code, value in enumerate(values) if not is_gap(value))
        cells[i] = look_up(cells[i], codes, other=math.nan)
    return replace(frame, cells=tuple(cells)), compiler, bool(categories)


def _zero_as_gap(cell: Cell) -> Cell:
    """To XGBoost, what a sparse matrix leaves out is missing."""
    return calculate(Operation.WHERE, cell, cell, math.nan)


def _of_histogram_boosting(estimator: Any) -> Categories:
    if estimator._preprocessor is None:
        return {}
    encoder = estimator._preprocessor.named_transformers_["encoder"]
    columns = np.flatnonzero(estimator.is_categorical_).tolist()
    return dict(zip(columns, encoder.categories_, strict=True))


def _of_lightgbm(estimator: Any, frame: Frame) -> Categories:
    booster = getattr(estimator, "booster_", estimator)
    if not booster.pandas_categorical:
        return {}
    # It keeps each pandas column's categories, but not which columns they were. Ordered ones are
    # not even among its categorical features, so the text in the data has to give them away.
    text = booster.model_to_string(num_iteration=1)
    listed = "".join(re.findall(r"\n\[categorical_feature: ([\d,]*)\]", text))
    columns = {int(i) for i in listed.split(",") if i}
    words = {
        value for known in booster.pandas_categorical for value in known if isinstance(value, str)
    }
    columns |= {
        i
        for i, cell in enumerate(frame.cells)
        if i not in columns and isinstance(cell, Input) and words.intersection(cell.given())
    }
    if len(columns) != len(booster.pandas_categorical):
        raise refusal(
            estimator,
            "pandas categories whose columns cannot be told from the others",
            "Refit it with every categorical feature, and no other, as an unordered category.",
        )
    return dict(zip(sorted(columns), booster.pandas_categorical, strict=True))


def _of_xgboost(estimator: Any) -> Categories:
    booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
    columns = [i for i, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    if not columns:
        return {}
    trees = msgspec.json.decode(booster.save_raw("json"))["learner"]["gradient_booster"]
    if stored := trees.get("model", {}).get("cats", {}).get("enc"):
        return {i: _decoded(estimator, stored[i]) for i in columns}
    if booster.feature_names:
        advice = "Refit it with XGBoost 3.1 or later, which keeps them."
        raise refusal(estimator, "categories whose values it has not kept", advice)
    return {}


def _decoded(estimator: Any, stored: dict[str, Any]) -> list[Any]:
    if "offsets" not in stored:
        return list(stored["values"])
    text = bytes(byte % 256 for byte in stored["values"])
    if not text.isascii():
        # XGBoost 3.2 counts their characters as bytes, so what it keeps of them is cut short.
        raise refusal(estimator, "categories that are not ASCII", "Rename them and refit it.")
    return [text[start:end].decode() for start, end in pairwise(stored["offsets"])]


def _values_of(cell: Cell) -> list[Any]:
    """CatBoost keeps only its categories' hashes, so their values have to come from elsewhere."""
    values: list[Any] = []
    if isinstance(cell, Input):
        values = cell.given()
    elif isinstance(cell, Replaced):
        values = [*_values_of(cell.source), cell.new]
    elif isinstance(cell, Mapped):
        values = [*cell.table.values(), cell.missing, cell.other]
    return list(dict.fromkeys(value for value in values if not is_gap(value)))
