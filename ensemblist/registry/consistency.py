"""Checks that a stored version's parts fit each other. Each step checks its own arrays."""

from collections.abc import Mapping, Sequence

import numpy as np

from ensemblist.explain.background import BACKGROUND
from ensemblist.explain.intervals import BANDS, MISSES
from ensemblist.graph.node import Output, in_order, require
from ensemblist.graph.stored import Arrays
from ensemblist.manifest import Manifest
from ensemblist.schema.columns import Target

# A few bytes can describe a step of any width. This holds one row's working memory to 32 MB.
MOST_VALUES_A_ROW = 2**22


def check_manifest(manifest: Manifest) -> None:
    names = [record.name for record in manifest.models]
    require(_are_distinct(names), "each model once")
    require(manifest.champion in names, "the champion to be one of the models")
    columns = [column.name for column in manifest.schema.columns]
    require(_are_distinct(columns), "each column once")
    target = manifest.schema.target
    _check_target(target)
    for record in manifest.models:
        require(record.threshold is None or target.task == "binary", "no threshold unless binary")
    if drift := manifest.drift_reference:
        is_whole = len(drift.columns) == len(columns) and drift.predictions.keys() >= set(names)
        require(is_whole, "a drift reference for each column and each model")


def _check_target(target: Target) -> None:
    n_classes = len(target.classes)
    fits = {"regression": n_classes == 0, "binary": n_classes == 2, "multiclass": n_classes >= 2}
    require(fits[target.task], f"another number of classes than {n_classes} for {target.task}")
    require(_are_distinct(target.classes), "each class once")
    require(target.positive_idx in (0, 1), "the positive class to be one of two")


def check_graph(manifest: Manifest, outputs: Mapping[str, Output]) -> None:
    require(set(outputs) == {record.name for record in manifest.models}, "a graph for each model")
    n_scores = len(manifest.schema.target.classes) or 1
    for name, output in outputs.items():
        require(output.scores.width == n_scores, f"{n_scores} score(s) a row from {name!r}")
        require(output.labels is None or output.labels.width == 1, f"one label a row from {name!r}")
    widths = [node.width for node in in_order(n for out in outputs.values() for n in out.nodes)]
    require(
        min(widths) >= 0 and sum(widths) <= MOST_VALUES_A_ROW,
        f"the steps to compute at most {MOST_VALUES_A_ROW:,} values a row",
    )


def check_attachments(manifest: Manifest, attachments: Arrays) -> None:
    # None stands for any length.
    shapes: dict[str, tuple[int | None, ...]] = {BACKGROUND: (None, manifest.schema.width)}
    for record in manifest.models:
        shapes |= {MISSES + record.name: (None,), BANDS + record.name: (2, None)}
    for name in shapes.keys() & attachments.keys():
        array, shape = attachments[name], shapes[name]
        fits = array.ndim == len(shape) and all(
            length in (None, found) for length, found in zip(shape, array.shape, strict=True)
        )
        require(fits and array.dtype == np.float64, f"{name!r} to fit the schema")


def _are_distinct(values: Sequence[object]) -> bool:
    return len(set(values)) == len(values)
