"""Going through a table's columns: which are used, and what the user is told of them."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace
from numpy.typing import NDArray

from ensemblist.errors import InputError, listed
from ensemblist.schema.columnar import read_words
from ensemblist.schema.columns import Column, ColumnType, Label, Task
from ensemblist.schema.conventions import idle_gap_notes
from ensemblist.schema.inferring.columns import AmbiguityError, ColumnInferrer, Reading
from ensemblist.schema.inferring.labels import common_words
from ensemblist.schema.inferring.summary import (
    ColumnSummary,
    damage_note,
    example_of,
    likely_sentinel,
    summarise,
)
from ensemblist.schema.inferring.target import InferredTarget, infer_target
from ensemblist.schema.inferring.threads import mapper_for
from ensemblist.schema.inferring.usefulness import LIKE_AN_ID, is_index, why_useless
from ensemblist.schema.readers import TextReader
from ensemblist.tables.names import find_name
from ensemblist.tables.table import Table
from ensemblist.values.cells import hash_of, key_of, plain

_MOST_DAMAGED_KEPT = 1000
_TARGET = "the target"
_IGNORED = "ignored"


@dataclass(eq=False)
class Survey:
    """Every column of a table, read."""

    columns: list[Column] = field(default_factory=list)
    """Those of use, beside their encoded cells in `parts`."""
    parts: list[NDArray[Any]] = field(default_factory=list)
    summaries: list[ColumnSummary] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    target: InferredTarget | None = None


class _Examined(NamedTuple):
    reading: Reading
    summary: ColumnSummary
    column: Column | None
    """Set if the column is used."""


def survey(
    table: Table,
    target: str | None = None,
    *,
    task: Task | None = None,
    types: Mapping[str, ColumnType] | None = None,
    ignore: Collection[str] = (),
    use: Collection[str] = (),
    positive_class: Label | None = None,
) -> Survey:
    """Read every column. Those in `use` are kept even if they look like ids or never vary."""
    names = table.frame.columns
    if not len(table):
        raise InputError("The table has column names but no rows. Check the file or the export.")
    stated = {find_name(name, names): kind for name, kind in (types or {}).items()}
    reasons = {find_name(name, names): _IGNORED for name in ignore}
    kept = {find_name(name, names) for name in use}
    if target is not None:
        target = find_name(target, names)
        reasons[target] = _TARGET
        if task == "regression":
            stated[target] = "number"

    inferrer, found = ColumnInferrer(table), Survey(notes=list(table.notes))

    found.notes += idle_gap_notes(table)

    def examine(name: str) -> _Examined:
        return _examine(inferrer, name, stated.get(name), reasons.get(name), name in kept)

    sentinels: Counter[str | None] = Counter()
    # The target takes further work, which can then go on beside that on the other columns.
    target_first = sorted(names, key=lambda name: name != target)
    for reading, summary, column in mapper_for(len(table))(examine, target_first):
        found.summaries.append(summary)
        if column:
            found.columns.append(column)
            found.parts.append(_cells_of(reading))
        elif summary.name == target:
            found.target = infer_target(reading, task, positive_class, table.separator is not None)
            found.notes += found.target.notes
        else:
            continue
        found.notes += [damage_note(summary)] if summary.damaged else []
        sentinels[likely_sentinel(summary, reading.filled)] += 1
    if target is not None:
        found.summaries.insert(names.index(target), found.summaries.pop(0))
    found.notes += [
        f"{value} is frequent and far from all other values in {count} column(s). "
        f"If it means missing, pass --missing={value}."
        for value, count in sentinels.items()
        if value
    ]
    found.notes += left_out_notes(found.summaries)
    return found


def _examine(
    inferrer: ColumnInferrer,
    name: str,
    stated: ColumnType | None,
    reason: str | None,
    is_kept: bool,
) -> _Examined:
    sample = inferrer.sample(name)
    is_wanted = is_kept or reason == _TARGET
    if sample.is_nested and not reason:
        reason = "holds lists or objects"
    elif is_index(sample) and not (reason or stated or is_kept):
        reason, stated = "an unnamed index", "category"
    may_skim = not is_wanted and (stated or sample.likely_type) == "category"
    reading = (may_skim and inferrer.skim(name)) or _read(inferrer, name, stated, reason)
    if not reason:
        reading = with_words(reading)
        reason = None if is_kept and reading.column.width else why_useless(reading)
    column = None if reason else finished_column(reading)
    return _Examined(reading, summarise(inferrer.table, reading, reason), column)


def _read(
    inferrer: ColumnInferrer, name: str, stated: ColumnType | None, reason: str | None
) -> Reading:
    try:
        reading = inferrer.read(name, stated)
    except AmbiguityError:
        if reason != _IGNORED:
            raise
        return inferrer.read(name, "category")
    if reason == _TARGET and reading.column.type == "text":
        return inferrer.read(name, "category")
    return reading


def with_words(reading: Reading) -> Reading:
    if reading.column.type != "text":
        return reading
    return dataclasses.replace(
        reading, column=replace(reading.column, words=common_words(reading.series))
    )


def finished_column(reading: Reading) -> Column:
    column, filled = reading.column, reading.filled
    may_be_flag = column.type == "number" and len(filled) and filled[0] in (0, 1)
    damage = _damage(reading)
    return replace(
        column,
        example=example_of(column, filled),
        is_flag=bool(may_be_flag and ((filled == 0) | (filled == 1)).all()),
        missing=column.missing + _habitual_gaps(damage, len(reading.values)),
        damaged=sorted(hash_of(key) for key, _ in damage.most_common(_MOST_DAMAGED_KEPT)),
    )


def _cells_of(reading: Reading) -> NDArray[Any]:
    if reading.column.type == "text":
        return read_words(TextReader(reading.column), reading.series)
    return reading.values


def _damage(reading: Reading) -> Counter[str]:
    if not len(reading.damaged):
        return Counter()
    return Counter(key_of(plain(cell)) for cell in reading.series.gather(reading.damaged))


def _habitual_gaps(damage: Counter[str], n_rows: int) -> list[str]:
    """Words such as "unknown" that stand for a value so often that new rows will have them too."""
    fewest = max(10, n_rows // 50)
    return sorted(key for key, count in damage.items() if count >= fewest and "inf" not in key)


def left_out_notes(summaries: list[ColumnSummary]) -> list[str]:
    by_reason = defaultdict(list)
    for summary in summaries:
        if summary.reason not in (None, _TARGET, _IGNORED):
            by_reason[summary.reason].append(repr(summary.name))
    return [
        f"Left out ({reason}): {listed(names)}"
        + (". --use keeps a column." if reason == LIKE_AN_ID else ".")
        for reason, names in by_reason.items()
    ]
