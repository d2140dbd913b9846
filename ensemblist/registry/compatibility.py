"""Whether requests that work today, and code that reads their replies, would survive a change."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple, Self

from ensemblist.errors import RegistryError, listed
from ensemblist.manifest import Manifest
from ensemblist.schema.columns import Column, Schema, Target
from ensemblist.schema.limits import Limit

_MOST_LISTED = 8


class Terms(NamedTuple):
    """What one model takes and gives."""

    schema: Schema
    limits: list[Limit]

    @classmethod
    def of(cls, manifest: Manifest, model: str | None) -> Self:
        limits = {record.name: record.limits for record in manifest.models}
        return cls(manifest.schema, limits.get(model or manifest.champion, []))

    def limit(self, column: str) -> Limit:
        return next((it for it in self.limits if it.column == column), Limit(column=column))


def refuse_breaking(old: Terms, new: Terms, command: str, predictor: str, number: int) -> None:
    if changes := breaking_changes(old, new):
        raise RegistryError(
            f"Version {number} of {predictor!r} would break today's callers: {changes}. Once they "
            f"are ready, run `ensemblist {command} {predictor} {number} --allow-breaking`.",
            "breaking_change",
        )


def breaking_changes(old: Terms, new: Terms) -> str:
    """In words; empty if there are none. A column that is no longer needed breaks nobody."""
    changes = [*target_changes(old.schema.target, new.schema.target), *_column_changes(old, new)]
    return listed(changes, _MOST_LISTED, "; ")


def target_changes(old: Target, new: Target) -> Iterator[str]:
    if old.task != new.task:
        yield f"the task changes from {old.task} to {new.task}"
    # By repr, because 1, 1.0 and True are equal here and differ in a reply.
    elif repr(old.classes) != repr(new.classes):
        yield f"the classes change from {old.classes!r:.200} to {new.classes!r:.200}"
    elif old.task == "binary" and old.positive_idx != new.positive_idx:
        yield f"the positive class becomes {new.classes[new.positive_idx]!r}"


def _column_changes(old: Terms, new: Terms) -> Iterator[str]:
    old_columns = {column.name: column for column in old.schema.columns}
    for column in new.schema.columns:
        name, before = column.name, old_columns.get(column.name)
        if before is None:
            yield f"column {name!r} is newly required"
        # Both take any label, and inference can move between them as a table grows.
        elif before.type != column.type and {before.type, column.type} != {"category", "text"}:
            yield f"column {name!r} changes from {before.type} to {column.type}"
        elif _reads_differently(before, column):
            yield f"column {name!r} expects its {column.type}s to be written differently"
        elif new.limit(name).refuses_missing and not old.limit(name).refuses_missing:
            yield f"column {name!r} no longer takes null"
        elif not _values(column, new.limit(name)).cover(_values(before, old.limit(name))):
            yield f"column {name!r} refuses values that it takes today"


def _reads_differently(old: Column, new: Column) -> bool:
    """Whether text such as `01/02/03`, `1,234` or `5 kg` would be refused, or be misread."""
    return (
        old.date_order not in (None, new.date_order)
        or old.decimal != new.decimal
        or old.unit not in ("", new.unit)
    )


class _Values(NamedTuple):
    lowest: float
    highest: float
    only: set[object] | None

    def cover(self, other: Self) -> bool:
        if self.only is not None and (other.only is None or not other.only <= self.only):
            return False
        return self.lowest <= other.lowest and self.highest >= other.highest


def _values(column: Column, limit: Limit) -> _Values:
    # A category's codes differ between versions, so it is compared by its levels.
    levels: dict[float, object] = dict(enumerate([*column.levels, *column.rare_levels]))
    return _Values(
        -inf if limit.lowest is None else limit.lowest,
        inf if limit.highest is None else limit.highest,
        None if limit.only is None else {levels.get(value, value) for value in limit.only},
    )
