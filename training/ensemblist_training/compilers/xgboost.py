"""XGBoost, read from its JSON form."""

from typing import Any

import msgspec
import numpy as np
import xgboost
from scipy.special import logit, softmax

from ensemblist.graph.node import Node
from ensemblist.graph.steps.links import Link
from ensemblist.graph.steps.trees import LEAF, Tree, Trees
from ensemblist_training.compilers.compiled import (
    SINGLE_PRECISION,
    Compiled,
    probabilities,
    refusal,
)
from ensemblist_training.compilers.estimators import compiles
from ensemblist_training.compilers.thresholds import before_rounding

_PLAIN = {
    "reg:squarederror",
    "reg:squaredlogerror",
    "reg:absoluteerror",
    "reg:pseudohubererror",
    "reg:quantileerror",
}
_LOG_LINKED = {"count:poisson", "reg:gamma", "reg:tweedie"}
_LOGISTIC = {"binary:logistic", "reg:logistic"}
_MULTICLASS = {"multi:softprob", "multi:softmax"}
# What pruning leaves in place of a node's feature.
_DELETED = 2**31 - 1


@compiles(
    xgboost.Booster,
    xgboost.XGBClassifier,
    xgboost.XGBRegressor,
    xgboost.XGBRFClassifier,
    xgboost.XGBRFRegressor,
)
def _compile(estimator: Any, features: Node) -> Compiled:
    booster = estimator if isinstance(estimator, xgboost.Booster) else estimator.get_booster()
    learner = msgspec.json.decode(booster.save_raw("json"))["learner"]
    objective = learner["objective"]["name"]
    _refuse_the_exotic(estimator, learner)

    model = learner["gradient_booster"]["model"]
    n_trees = model["iteration_indptr"][_n_rounds(estimator) or -1]
    trees = list(map(_tree, model["trees"][:n_trees], model["tree_info"]))
    n_outputs = max(1, int(learner["learner_model_param"]["num_class"]))
    start = msgspec.json.decode(learner["learner_model_param"]["base_score"])
    base = np.zeros(n_outputs) + np.array(start, np.float32)
    if objective in _LOGISTIC:
        base = logit(base.clip(1e-6, 1 - 1e-6))
    elif objective in _LOG_LINKED:
        base = np.log(base)
    raw = Trees.of(trees, base)(features)

    if objective in _LOG_LINKED:
        # The rounding of a logarithm of about 10 becomes a share of the answer.
        return Compiled(Link("exp")(raw), tolerance=10 * SINGLE_PRECISION)
    if objective in _PLAIN:
        scores = raw
    elif _gives_classes(estimator, objective):
        scores = probabilities(raw)
    else:
        scores = Link("sigmoid")(raw)
    return Compiled(scores, tolerance=SINGLE_PRECISION)


def native_scores(booster: xgboost.Booster, rows: Any) -> Any:
    objective = msgspec.json.decode(booster.save_config())["learner"]["objective"]["name"]
    scores = booster.inplace_predict(
        rows,
        iteration_range=(0, _n_rounds(booster)),
        predict_type="margin" if objective in _MULTICLASS else "value",
        validate_features=False,
    )
    if objective in _MULTICLASS:
        return softmax(scores, axis=1)
    return np.column_stack([1 - scores, scores]) if _gives_classes(booster, objective) else scores


def _gives_classes(estimator: Any, objective: str) -> bool:
    if not isinstance(estimator, xgboost.Booster):
        return isinstance(estimator, xgboost.XGBClassifier)
    if objective in _LOGISTIC and (wrapper := estimator.attr("scikit_learn")):
        # Either wrapper takes either of these, and its file says which of them saved it.
        return "classifier" in wrapper
    return objective == "binary:logistic" or objective in _MULTICLASS


def _n_rounds(estimator: Any) -> int:
    """How many rounds answer, or 0 for all. A booster from `xgboost.train` uses all that it has,
    but the scikit-learn wrapper stops at the best, also after it is saved and loaded."""
    if isinstance(estimator, xgboost.Booster) and not estimator.attr("scikit_learn"):
        return 0
    return int(getattr(estimator, "best_iteration", -1)) + 1


def _refuse_the_exotic(estimator: Any, learner: dict[str, Any]) -> None:
    objective, booster = learner["objective"]["name"], learner["gradient_booster"]
    if booster["name"] != "gbtree" or "weight_drop" in booster["model"]:
        raise refusal(estimator, "dropout or a linear booster", "Refit it with booster='gbtree'.")
    if objective not in {*_PLAIN, *_LOG_LINKED, *_LOGISTIC, *_MULTICLASS}:
        advice = "Refit it with a regression, logistic or softmax objective."
        raise refusal(estimator, f"the objective {objective!r}", advice)
    if int(learner["learner_model_param"]["num_target"]) > 1:
        raise refusal(estimator, "several targets", "Fit one model for each target.")
    if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in booster["model"]["trees"]):
        raise refusal(estimator, "vector leaves", "Refit it with one output for each tree.")
    if (missing := getattr(estimator, "missing", None)) is not None and not np.isnan(missing):
        raise refusal(estimator, "a number that stands for a gap", "Refit it with missing=nan.")


def _tree(stored: dict[str, Any], class_idx: int) -> Tree:
    feature = np.array(stored["split_indices"])
    left, right = np.array(stored["left_children"]), np.array(stored["right_children"])
    missing_left = np.array(stored["default_left"], bool)
    # A split's threshold, or a leaf's value.
    conditions = np.array(stored["split_conditions"], np.float32)
    kept = feature != _DELETED
    new_idx = np.cumsum(kept) - 1
    feature[left < 0] = LEAF
    left_categories = {}
    sets = (stored[f"categories_{part}"] for part in ("nodes", "segments", "sizes"))
    for node, start, size in zip(*sets, strict=True):
        if feature[node] != LEAF:
            # The listed categories go right.
            left[node], right[node] = right[node], left[node]
            missing_left[node] = not missing_left[node]
            codes = stored["categories"][start : start + size]
            left_categories[int(new_idx[node])] = np.array(codes, np.int32)
    return Tree(
        feature=feature[kept],
        threshold=before_rounding(conditions[kept], strict=True),
        left=new_idx[left[kept]],
        right=new_idx[right[kept]],
        missing_left=missing_left[kept],
        cover=np.array(stored["sum_hessian"])[kept],
        values=conditions[kept, None].astype(np.float64),
        first_output=class_idx,
        left_categories=left_categories,
    )
