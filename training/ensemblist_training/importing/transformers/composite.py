"""Transformers that are made of others."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from ensemblist.graph.steps.formulas import Operation
from ensemblist_training.importing.cells import Frame
from ensemblist_training.importing.transformers.dispatch import transform, transforms

PIPELINES: list[type] = [Pipeline]
if find_spec("imblearn"):
    import imblearn.pipeline

    PIPELINES.append(imblearn.pipeline.Pipeline)


def through(steps: list[tuple[str, Any]], frame: Frame) -> Frame:
    for name, step in steps:
        frame = transform(step, frame, name)
    return frame


@transforms(*PIPELINES)
def _pipeline(pipeline: Any, frame: Frame) -> Frame:
    return through(pipeline.steps, frame)


@transforms(FrozenEstimator)
def _frozen(frozen: Any, frame: Frame) -> Frame:
    return transform(frozen.estimator, frame, "estimator")


@transforms(ColumnTransformer)
def _by_columns(columns: Any, frame: Frame) -> Frame:
    # The public `transformers_` can hold names, masks and slices; these are what they came to.
    positions = columns._transformer_to_input_indices
    branches = [
        _branch(columns, name, transformer, frame.select(positions[name]))
        for name, transformer, _ in columns.transformers_
        if transformer != "drop" and len(positions[name])
    ]
    return replace(Frame.joined(branches), is_sparse=bool(columns.sparse_output_))


@transforms(FeatureUnion)
def _union(union: Any, frame: Frame) -> Frame:
    kept = [(name, part) for name, part in union.transformer_list if part != "drop"]
    return Frame.joined([_branch(union, name, part, frame) for name, part in kept])


def _branch(owner: Any, name: str, transformer: Any, frame: Frame) -> Frame:
    frame = transform(transformer, frame, name)
    weight = (owner.transformer_weights or {}).get(name)
    return frame if weight is None else frame.apply(Operation.MULTIPLY, frame.rounded(weight))
