"""CatBoost, read from its JSON form. Of its ways with categories, only one-hot is compiled."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import catboost
import msgspec
import numpy as np
from scipy.special import logit

from ensemblist.errors import CompileError
from ensemblist.graph.node import Node
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.trees import LEAF, Tree, Trees
from ensemblist.graph.steps.votes import Exceeds
from ensemblist_training.compilers.compiled import (
    SINGLE_PRECISION,
    Compiled,
    probabilities,
    refusal,
)
from ensemblist_training.compilers.estimators import compiles
from ensemblist_training.compilers.thresholds import before_rounding

_PLAIN = {"RMSE", "MAE", "Quantile", "MAPE", "Huber", "Lq", "Expectile", "LogCosh"}
_LOG_LINKED = {"Poisson", "Tweedie"}
_CLASSIFYING = {"Logloss", "CrossEntropy", "MultiClass"}

Json = dict[str, Any]


class _Split(NamedTuple):
    feature: int
    border: float = 0.0
    missing_left: bool = False
    code: int | None = None
    """For a one-hot split: the category that it picks out."""


@compiles(catboost.CatBoost, catboost.CatBoostClassifier, catboost.CatBoostRegressor)
def compile_catboost(
    estimator: Any, features: Node, levels: Mapping[int, Sequence[str]] | None = None
) -> Compiled:
    """`levels` names the codes of each categorical column, since the model keeps only hashes."""
    loss = _loss(estimator)
    if loss not in {*_PLAIN, *_LOG_LINKED, *_CLASSIFYING}:
        advice = "Refit it with a regression loss, Logloss or MultiClass."
        raise refusal(estimator, f"the loss {loss!r}", advice)
    if estimator.get_text_feature_indices() or estimator.get_embedding_feature_indices():
        raise refusal(estimator, "text or embedding features", "Turn them into numbers first.")
    model = _exported(estimator, levels or {})
    if model["features_info"].get("ctrs"):
        advice = "Refit it with one_hot_max_size above the number of categories in any column."
        raise refusal(estimator, "counters of categories", advice)

    reader = _Reader(model, estimator.feature_names_, levels or {})
    trees = [*map(reader.oblivious_tree, model.get("oblivious_trees", []))]
    trees += map(reader.nested_tree, model.get("trees", []))
    raw = Trees.of(trees, reader.base)(features)
    if loss in _CLASSIFYING:
        # It has a quicker and rougher exp of its own.
        return Compiled(probabilities(raw), _labels(estimator, raw), tolerance=SINGLE_PRECISION)
    if loss in _LOG_LINKED:
        return Compiled(Link("exp")(raw), tolerance=SINGLE_PRECISION)
    return Compiled(raw)


def native_scores(model: catboost.CatBoost, rows: Any) -> Any:
    if (loss := _loss(model)) in _CLASSIFYING:
        return model.predict(rows, "Probability")
    return model.predict(rows, "Exponent" if loss in _LOG_LINKED else "RawFormulaVal")


def _loss(estimator: Any) -> str:
    return str(estimator.get_all_params()["loss_function"]).partition(":")[0]


def _labels(estimator: Any, raw: Node) -> Node | None:
    """`set_probability_threshold` is kept in the model's own files too."""
    threshold = float(estimator.get_metadata().get("binclass_probability_threshold", 0.5))
    return None if threshold == 0.5 or raw.width > 1 else Exceeds(float(logit(threshold)))(raw)


def _exported(estimator: Any, levels: Mapping[int, Sequence[str]]) -> Json:
    """With made-up rows that hold every level, the export also lists each level's hash."""
    pool = None
    if categorical := estimator.get_cat_feature_indices():
        names = sorted({name for column in levels.values() for name in column}) or [""]
        rows = np.zeros((len(names), len(estimator.feature_names_)), object)
        rows[:, categorical] = np.array(names, object)[:, None]
        pool = catboost.Pool(rows, cat_features=categorical)
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        estimator.save_model(str(path), format="json", pool=pool)
        return dict(msgspec.json.decode(path.read_bytes()))


class _Reader:
    def __init__(self, model: Json, names: list[str], levels: Mapping[int, Sequence[str]]) -> None:
        self._names = names
        info = model["features_info"]
        self._scale, bias = model["scale_and_bias"]
        self.base = np.array(bias, np.float64)
        self._numbers = {each["feature_index"]: each for each in info.get("float_features", [])}
        self._category_columns = {
            each["feature_index"]: each["flat_feature_index"]
            for each in info.get("categorical_features", [])
        }
        hashes = {each["value"]: each["hash"] for each in info.get("cat_features_hash", [])}
        self._codes = {
            (column, hashes[name] % 2**32): code
            for column, own in levels.items()
            for code, name in enumerate(own)
            if name in hashes
        }

    def oblivious_tree(self, stored: Json) -> Tree:
        """Split d gives bit d of the leaf's index, so the last split is the root."""
        splits = [self._split(split) for split in reversed(stored["splits"] or [])]
        n_leaves = 2 ** len(splits)
        weights = np.array(stored["leaf_weights"], np.float64)
        values = np.zeros((2 * n_leaves - 1, len(self.base)))
        values[n_leaves - 1 :] = np.reshape(stored["leaf_values"], (n_leaves, -1))
        level_sizes = 2 ** np.arange(len(splits) + 1)
        nodes = np.arange(len(values))
        return self._tree(
            [*splits, _Split(LEAF)],
            np.repeat(np.arange(len(level_sizes)), level_sizes),
            np.array([2 * nodes + 1, 2 * nodes + 2]),
            np.concatenate([weights.reshape(size, -1).sum(axis=1) for size in level_sizes]),
            values,
        )

    def nested_tree(self, root: Json) -> Tree:
        nodes, children = [root], []
        for node in nodes:
            children.append((len(nodes), len(nodes) + 1))
            nodes += [node[side] for side in ("left", "right") if side in node]
        cover = [node.get("weight", 0.0) for node in nodes]
        for i in reversed(range(len(nodes))):
            if "split" in nodes[i]:
                cover[i] = sum(cover[child] for child in children[i])
        return self._tree(
            [self._split(node["split"]) if "split" in node else _Split(LEAF) for node in nodes],
            np.arange(len(nodes)),
            np.transpose(children),
            np.array(cover),
            np.array([np.zeros(len(self.base)) + node.get("value", 0.0) for node in nodes]),
        )

    def _split(self, stored: Json) -> _Split:
        if stored["split_type"] == "OneHotFeature":
            column = self._category_columns[stored["cat_feature_index"]]
            if (code := self._codes.get((column, stored["value"] % 2**32))) is None:
                raise CompileError(
                    f"CatBoost keeps only hashes of its categories, and one that it uses in column "
                    f"{self._names[column]!r} is not among those given. Add a row with each of the "
                    "column's categories to --data."
                )
            return _Split(column, code=code)
        feature = self._numbers[stored["float_feature_index"]]
        gaps_are_high = feature["has_nans"] and feature["nan_value_treatment"] == "AsTrue"
        return _Split(feature["flat_feature_index"], stored["border"], not gaps_are_high)

    def _tree(
        self, splits: list[_Split], split_idx: Any, children: Any, cover: Any, values: Any
    ) -> Tree:
        """`split_idx` gives each node's split, and `children` its failing and passing sides."""
        feature, border, missing_left, codes = zip(*splits, strict=True)
        is_one_hot = np.array([each is not None for each in codes])[split_idx]
        left, right = np.where(is_one_hot, children[::-1], children)
        return Tree(
            feature=np.array(feature)[split_idx],
            threshold=before_rounding(np.array(border, np.float32))[split_idx],
            left=left,
            right=right,
            missing_left=np.array(missing_left)[split_idx],
            cover=cover,
            values=self._scale * values,
            left_categories={
                node: np.array([codes[split_idx[node]]], np.int32)
                for node in np.flatnonzero(is_one_hot).tolist()
            },
        )
