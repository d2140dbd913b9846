"""What is to be predicted: the task, the classes, and which class is the positive one."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from ensemblist.arrays import Floats, Integers
from ensemblist.errors import InputError, LimitError, suggest
from ensemblist.schema.columns import Column, Label, Target, Task
from ensemblist.schema.inferring.columns import Reading
from ensemblist.schema.inferring.usefulness import name_words
from ensemblist.schema.targets import read_target
from ensemblist.tables.limits import MOST_CLASSES
from ensemblist.values.cells import TRUTHS, as_text, key_of

_CLASS_WORDS = {"class", "label", "type", "category", "digit", "cluster", "segment", "species"}
_AMOUNT_WORDS = {"quality", "score", "rating", "grade", "count", "age", "price", "amount", "num"}
_NEGATION = re.compile(r"(?:no|not|non|neg|negative|normal)(?![a-z])")


class InferredTarget(NamedTuple):
    target: Target
    values: Floats
    notes: list[str]


def infer_target(
    reading: Reading, task: Task | None, positive_class: Label | None, is_from_text: bool
) -> InferredTarget:
    column, values = reading.column, reading.values
    name = column.name
    distinct, counts = np.unique(reading.filled, return_counts=True)
    _check_variety(reading, len(distinct))
    notes: list[str] = []
    if task is None and column.type == "number" and len(distinct) > 2:
        task, notes = _task_of_numbers(name, distinct, counts)
    written = Column(
        name=name, type="number", missing=column.missing, decimal=column.decimal, unit=column.unit
    )
    written_as = None if written == Column(name=name, type="number") else written

    if task == "regression":
        if positive_class is not None:
            raise InputError(f"{name!r} is a regression target, so it has no positive class.")
        return InferredTarget(Target(name=name, task=task, written_as=written_as), values, notes)

    _check_class_count(name, task, len(distinct))
    labels = _labels(reading, distinct, is_from_text)
    classes = sorted(labels)
    position = {label: idx for idx, label in enumerate(classes)}
    codes = np.array([*(position[label] for label in labels), np.nan])
    task = "binary" if len(classes) == 2 else "multiclass"
    target = Target(name=name, task=task, classes=classes, written_as=written_as)
    target = replace(target, positive_idx=_positive_idx(target, positive_class))
    if not np.array_equal(codes[:-1], distinct):
        values = codes[np.searchsorted(distinct, values)]
    return InferredTarget(target, values, notes)


def _check_variety(reading: Reading, n_distinct: int) -> None:
    name = reading.column.name
    if reading.column.type == "date":
        raise InputError(
            f"The target {name!r} holds dates. Predict a number instead, such as days from a start."
        )
    if len(reading.damaged) > len(reading.filled):
        raise InputError(
            f"The target {name!r} mostly holds no numbers, which a regression needs. "
            "Check --target and --task."
        )
    if n_distinct == 0:
        raise InputError(f"The target {name!r} is empty. Check --target.")
    if n_distinct == 1:
        only = reading.series[int(np.isnan(reading.values).argmin())]
        raise InputError(
            f"The target {name!r} has a single class or value, {as_text(only)[:60]!r}, so there "
            "is nothing to learn. Add rows with another outcome, or check --target."
        )


def _check_class_count(name: str, task: Task | None, n_classes: int) -> None:
    if n_classes > MOST_CLASSES:
        raise LimitError(
            f"The target {name!r} has {n_classes:,} different values, and the limit is "
            f"{MOST_CLASSES:,} classes. Check --target, or pass --task regression for amounts."
        )
    if task == "binary" and n_classes > 2:
        raise InputError(
            f"The target {name!r} has {n_classes} different values, and --task binary needs 2. "
            "Merge them, or leave --task out."
        )


def _task_of_numbers(name: str, distinct: Floats, counts: Integers) -> tuple[Task, list[str]]:
    if (distinct % 1).any() or len(distinct) > MOST_CLASSES:
        return "regression", []
    found = (
        f"The target {name!r} has {len(distinct)} whole values, from "
        f"{distinct[0]:.0f} to {distinct[-1]:.0f}"
    )
    if _are_class_numbers(name, distinct, counts):
        return "multiclass", [f"{found}, taken as classes. For an amount, pass --task regression."]
    note = f"{found}, taken as an amount. For classes, pass --task multiclass."
    return "regression", [note] if len(distinct) <= 200 else []


def _are_class_numbers(name: str, distinct: Floats, counts: Integers) -> bool:
    words = set(name_words(name))
    if counts.mean() < 2:
        return False
    if len(distinct) <= 3 or (words & _CLASS_WORDS and not words & _AMOUNT_WORDS):
        return True
    if len(distinct) <= 5 or words & _AMOUNT_WORDS:
        return not words & _AMOUNT_WORDS
    # Class numbers start at 0 or 1 and skip few. So do counts and marks, but those thin out
    # steadily above their commonest value.
    is_numbering = distinct[0] in (0, 1) and distinct[-1] <= min(len(distinct) + 1, 30)
    tail = counts[counts.argmax() :]
    thins_out = tail[-1] < tail[0] / 5 and (np.diff(tail) <= 2 * np.sqrt(tail[1:])).all()
    return bool(is_numbering and not thins_out)


def _labels(reading: Reading, distinct: Floats, is_from_text: bool) -> list[Label]:
    """A label for each distinct value, of the type that the user has them in."""
    column, series = reading.column, reading.series
    is_typed_string = series.dtype == pl.String and not is_from_text
    if column.type == "number" and not is_typed_string:
        is_whole = not series.dtype.is_float() and not (distinct % 1).any()
        return [int(value) if is_whole else value for value in distinct.tolist()]
    spellings = (
        pl.DataFrame({"value": reading.values, "cell": series})
        .group_by("value", "cell")
        .len()
        .sort("len", "cell", descending=[False, True])
    )
    commonest = dict(spellings.select("value", "cell").iter_rows())
    labels = [commonest[value] for value in distinct.tolist()]
    labels = [label.strip() if isinstance(label, str) else label for label in labels]
    if is_from_text and list(map(key_of, labels)) == ["false", "true"]:
        return [False, True]
    return labels


def _positive_idx(target: Target, stated: Label | None) -> int:
    if stated is None:
        first, second = map(key_of, target.classes[:2])
        says_no = TRUTHS.get(first) and TRUTHS.get(second) is False
        is_negated = _NEGATION.match(second) and not _NEGATION.match(first)
        return 0 if target.task == "binary" and (says_no or is_negated) else 1
    if target.task != "binary":
        raise InputError(f"{target.name!r} has more than two classes, so none is the positive one.")
    (code,), _ = read_target(target, [stated], None)
    if code not in (0, 1):
        hint = suggest(str(stated), map(str, target.classes))
        raise InputError(f"The target {target.name!r} has no class {stated!r}. {hint}")
    return int(code)
