"""Histogram gradient boosting."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from ensemblist.arrays import Indices, Integers
from ensemblist.graph.node import Node
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.trees import LEAF, Tree, Trees
from ensemblist_training.compilers.compiled import Compiled, probabilities, refusal
from ensemblist_training.compilers.estimators import compiles

_LARGEST_CODE = 2**16


@compiles(HistGradientBoostingClassifier, HistGradientBoostingRegressor)
def compile_histogram_boosting(
    estimator: Any, features: Node, *, takes_positions: bool = False
) -> Compiled:
    """A categorical feature is the category itself, a whole number; or, with `takes_positions`,
    its position among the categories that the estimator saw."""
    columns = np.arange(estimator.n_features_in_)
    codes: list[Indices] = []
    if estimator._preprocessor is not None:
        # The trees number the categorical columns first.
        columns = np.argsort(~estimator.is_categorical_, kind="stable")
        for known in estimator._preprocessor.named_transformers_["encoder"].categories_:
            positions = np.arange(len(known), dtype=np.int32)
            codes.append(positions if takes_positions else _as_codes(estimator, known))
    trees = [
        _tree(predictor, class_idx, columns, codes)
        for predictors in estimator._predictors
        for class_idx, predictor in enumerate(predictors)
    ]
    raw = Trees.of(trees, estimator._baseline_prediction.ravel())(features)
    if isinstance(estimator, HistGradientBoostingClassifier):
        return Compiled(probabilities(raw), margins=raw)
    return Compiled(Link("exp")(raw) if estimator.loss in ("poisson", "gamma") else raw)


def _as_codes(estimator: Any, known: Any) -> Indices:
    if known.dtype.kind in "biuf":
        known = known[~np.isnan(known)]
        if ((known >= 0) & (known < _LARGEST_CODE) & (known % 1 == 0)).all():
            return np.asarray(known, np.int32)
    raise refusal(estimator, "categories that are not codes", "Number them from 0 and refit it.")


def _tree(predictor: Any, class_idx: int, columns: Integers, codes: list[Indices]) -> Tree:
    nodes = predictor.nodes
    left, right = nodes["left"].astype(np.int32), nodes["right"].astype(np.int32)
    missing_left = nodes["missing_go_to_left"].astype(bool)
    left_categories = {}
    for node in np.flatnonzero(nodes["is_categorical"] > nodes["is_leaf"]).tolist():
        known = codes[nodes["feature_idx"][node]]
        bitset = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]]
        goes_left = np.unpackbits(bitset.view(np.uint8), count=len(known), bitorder="little") > 0
        # An unseen category follows the gaps, and ours always goes right.
        if missing_left[node]:
            left[node], right[node], missing_left[node] = right[node], left[node], False
            goes_left = ~goes_left
        left_categories[node] = known[goes_left]
    return Tree(
        feature=np.where(nodes["is_leaf"], LEAF, columns[nodes["feature_idx"]]),
        threshold=nodes["num_threshold"],
        left=left,
        right=right,
        missing_left=missing_left,
        cover=nodes["count"],
        values=nodes["value"][:, None],
        first_output=class_idx,
        left_categories=left_categories,
    )
