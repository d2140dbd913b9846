"""Whether requests that work today, and code that reads their replies, would survive a change."""

from collections.abc import Iterator

from ensemblist.errors import RegistryError
from ensemblist.schema.columns import Column, Schema, Target

_MOST_LISTED = 8


def refuse_breaking(old: Schema, new: Schema, command: str, predictor: str, number: int) -> None:
    if changes := breaking_changes(old, new):
        raise RegistryError(
            f"Version {number} of {predictor!r} would break today's callers: {changes}. Once they "
            f"are ready, run `ensemblist {command} {predictor} {number} --allow-breaking`.",
            "breaking_change",
        )


def breaking_changes(old: Schema, new: Schema) -> str:
    """In words; empty if there are none. A column that is no longer needed breaks nobody."""
    old_columns = {column.name: column for column in old.columns}
    changes = list(target_changes(old.target, new.target))
    for column in new.columns:
        if column.name in old_columns:
            changes += _column_changes(old_columns[column.name], column)
        else:
            changes.append(f"column {column.name!r} is newly required")
    n_more = len(changes) - _MOST_LISTED
    return "; ".join(changes[:_MOST_LISTED]) + (f"; and {n_more} more" if n_more > 0 else "")


def target_changes(old: Target, new: Target) -> Iterator[str]:
    if old.task != new.task:
        yield f"the task changes from {old.task} to {new.task}"
    # By repr, because 1, 1.0 and True are equal here and differ in a reply.
    elif repr(old.classes) != repr(new.classes):
        yield f"the classes change from {old.classes!r:.200} to {new.classes!r:.200}"
    elif old.task == "binary" and old.positive_idx != new.positive_idx:
        yield f"the positive class becomes {new.classes[new.positive_idx]!r}"


def _column_changes(old: Column, new: Column) -> Iterator[str]:
    if old.type != new.type:
        yield f"column {new.name!r} changes from {old.type} to {new.type}"
        return
    if new.refuses_missing and not old.refuses_missing:
        yield f"column {new.name!r} no longer takes null"
    if new.refuses_unseen and not (old.refuses_unseen and _levels(old) <= _levels(new)):
        yield f"column {new.name!r} refuses values that it now takes"


def _levels(column: Column) -> set[str | int]:
    return {*column.levels, *column.rare_levels}
