"""The one target that imported models share."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from ensemblist.errors import InputError, listed
from ensemblist.graph.node import Output
from ensemblist.graph.steps.columns import Select
from ensemblist.graph.steps.encodings import Lookup
from ensemblist.schema.columns import Label, Target, Task
from ensemblist.schema.inferring.target import infer_target
from ensemblist.schema.readers import BAD
from ensemblist.schema.targets import read_target
from ensemblist_training.importing.data import Data


def shared_target(
    classes: Mapping[str, list[Label]], data: Data, positive_class: Label | None
) -> tuple[Target, list[str]]:
    """The target and notes on it, given each model's classes, of which a regression has none."""
    # The boosters' own files number their classes, as does a model fitted on encoded labels.
    numbered = [name for name, own in classes.items() if own == list(range(len(own)))]
    first, *_ = sorted(classes, key=numbered.__contains__)
    labels = sorted(classes[first])
    for name, own in classes.items():
        if len(own) != len(labels) or (name not in numbered and sorted(own) != labels):
            raise InputError(
                f"{first} predicts {_described(labels)}, but {name} predicts {_described(own)}. "
                "Import them under separate names."
            )

    reading = data.inferrer.read(data.target, None if labels else "number")
    if reading.column.type in ("text", "date"):
        reading = data.inferrer.read(data.target, "category")
    task: Task = "multiclass" if labels else "regression"
    found = infer_target(reading, task, positive_class, data.table.separator is not None).target
    if not labels:
        return found, []
    target = replace(found, classes=labels, task="binary" if len(labels) == 2 else "multiclass")
    is_foreign = (read_target(target, reading.series, data.table)[0] == BAD).any()
    if is_foreign and first in numbered and len(found.classes) == len(labels):
        target = found
    if not numbered or target.classes == list(range(len(labels))):
        return target, []
    return target, [
        f"The classes of {', '.join(numbered)} are numbers from 0, which are taken to stand for "
        f"{_described(target.classes)}, in that order."
    ]


def in_sorted_order(output: Output, classes: list[Label]) -> Output:
    """CatBoost keeps its classes in the order that it was given them."""
    if classes == sorted(classes):
        return output
    order = np.argsort(classes).astype(np.int32)
    relabel = Lookup.of([0], [np.array([np.nan, np.nan, *order.argsort()])])
    return Output(Select(order)(output.scores), output.labels and relabel(output.labels))


def _described(classes: list[Label]) -> str:
    return f"the classes {listed(map(repr, classes))}" if classes else "a number"
