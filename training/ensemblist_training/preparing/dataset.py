"""From a table to the rows of a training run."""

import hashlib
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from ensemblist.arrays import Flags, Floats, Matrix
from ensemblist.errors import InputError
from ensemblist.metrics.catalogue import find_metric
from ensemblist.metrics.roles import read_groups, read_times, read_weights
from ensemblist.schema.columns import Schema, Target, Task
from ensemblist.schema.encoder import Encoder
from ensemblist.schema.infer import infer_schema
from ensemblist.schema.inferring.summary import ColumnSummary
from ensemblist.schema.row_keys import is_among, row_keys
from ensemblist.tables.names import match_names
from ensemblist.tables.table import Table
from ensemblist_training.comparing.goals import choose_metric
from ensemblist_training.options import ColumnOptions, Goal
from ensemblist_training.preparing.advice import advise
from ensemblist_training.preparing.duplicates import find_copies
from ensemblist_training.preparing.leaks import Screening
from ensemblist_training.rows import Rows

_FEWEST_ROWS = 10
# One part each to test on, to validate on and to learn from.
_FEWEST_PARTS = 3
_NOTABLE_OVERLAP = 0.05


@dataclass(frozen=True, kw_only=True)
class Dataset:
    schema: Schema
    rows: Rows
    summaries: list[ColumnSummary]
    metric: str
    notes: list[str]
    sha256: str
    roles: dict[str, str]
    """The columns that gave the rows their `weight`, `time` and `group`."""

    def rows_of(self, table: Table) -> Rows:
        """The rows of a validation or test file. What is worth saying of them joins `notes`."""
        encoder, name = Encoder(self.schema), self.schema.target.name
        target = encoder.encode_target(table)
        if target is None or np.isnan(target).all():
            raise InputError(
                f"A validation or test file needs values in the target column {name!r}, and this "
                "one has none. To answer rows without a target, use `ensemblist predict`."
            )
        encoded = encoder.encode(table)
        notes, roles = list(encoded.warnings), {}
        for role, column in self.roles.items():
            if match_names([column], table.frame.columns) != [None]:
                roles[role] = column
            elif role == "weight":
                notes.append(f"It has no column {column!r}, so its rows count equally.")
        rows = _usable_rows(table, encoded.matrix, target, roles, notes)
        if rows.groups is None and rows.times is None:
            rows = replace(rows, groups=find_copies(rows.matrix, rows.target))
        known = np.sort(row_keys(self.rows.matrix))
        share_seen = is_among(row_keys(rows.matrix), known).mean()
        if share_seen > (np.diff(known) == 0).mean() + _NOTABLE_OVERLAP:
            notes.append(
                f"{share_seen:.0%} of its rows are training rows, which flatters every model."
            )
        self.notes.extend(f"In a file set aside: {note}" for note in notes)
        return rows


def prepare(table: Table, columns: ColumnOptions, goal: Goal) -> Dataset:
    """Infer the schema, drop the rows that cannot count, and stop leaks."""
    roles = _roles(table, columns)
    used = [table.column(name).name for name in columns.use]
    no_features = [name for role, name in roles.items() if role != "time" and name not in used]
    inference = infer_schema(
        table,
        columns.target,
        task=columns.task or _task_implied_by(goal),
        types=columns.types,
        ignore=[*columns.ignore, *no_features],
        use=used,
        positive_class=columns.positive_class,
    )
    target, notes = inference.schema.target, list(inference.notes)
    metric = choose_metric(goal, target)
    rows = _usable_rows(table, inference.matrix, inference.target, roles, notes)
    _check_enough(rows, target, roles)
    if metric == "mape" and not rows.target.all():
        row = table.row_number(int((inference.target == 0).argmax()))
        raise InputError(f"mape divides by the target, which is 0 in row {row}. Use mae instead.")

    screening = Screening(table, inference.schema, rows, {*used, *roles.values()})
    screening.drop_giveaways()
    # With times, a row is new because it is later, whatever it shares with earlier ones.
    if rows.times is None:
        if rows.groups is None:
            screening.group_entities()
        if not columns.split_duplicates:
            screening.group_copies()
    unused = {name: f"the {role}" for role, name in roles.items() if name in no_features}
    unused |= screening.dropped
    digest = hashlib.sha256(np.ascontiguousarray(rows.matrix).data)
    digest.update(rows.target.data)
    return Dataset(
        schema=screening.schema,
        rows=screening.rows,
        summaries=[
            msgspec.structs.replace(it, used=False, reason=unused[it.name])
            if it.name in unused
            else it
            for it in inference.summaries
        ],
        metric=metric,
        notes=[*notes, *screening.notes, *advise(screening.schema, rows, roles)],
        sha256=digest.hexdigest(),
        roles=roles if screening.entity is None else roles | {"group": screening.entity},
    )


def _roles(table: Table, columns: ColumnOptions) -> dict[str, str]:
    given = {"weight": columns.weight, "time": columns.time, "group": columns.group}
    roles = {role: table.column(name).name for role, name in given.items() if name is not None}
    for role, name in roles.items():
        if name == table.column(columns.target).name:
            raise InputError(f"{name!r} is the target, so it cannot be the --{role} column too.")
    return roles


def _task_implied_by(goal: Goal) -> Task | None:
    if goal.metric is None:
        return None
    # Inference settles whether the classes are two or more.
    return "regression" if find_metric(goal.metric).for_regression else "multiclass"


def _usable_rows(
    table: Table, matrix: Matrix, target: Floats, roles: dict[str, str], notes: list[str]
) -> Rows:
    counts: Flags = ~np.isnan(target)
    if n_empty := len(target) - counts.sum():
        notes.append(f"Dropped {n_empty:,} row(s) whose target is empty.")
    weights = read_weights(table, roles["weight"], counts) if "weight" in roles else None
    if weights is not None and (n_weightless := (weights[counts] == 0).sum()):
        notes.append(f"Dropped {n_weightless:,} row(s) whose weight is 0.")
        counts &= weights > 0
    times = read_times(table, roles["time"], counts) if "time" in roles else None
    groups = read_groups(table, roles["group"]) if "group" in roles else None
    rows = Rows(matrix, target, weights, groups, times, np.arange(len(target)))
    return rows if counts.all() else rows.take(np.flatnonzero(counts))


def _check_enough(rows: Rows, target: Target, roles: dict[str, str]) -> None:
    if len(rows) < _FEWEST_ROWS:
        raise InputError(
            f"The table has too few rows: {len(rows)} with a target, where training and checking "
            f"a model takes at least {_FEWEST_ROWS}. Add rows."
        )
    if target.classes:
        counts = np.bincount(rows.target.astype(np.int64))
        if (counts > 1).sum() < 2 or (counts == 1).sum() > len(rows) / 2:
            raise InputError(
                f"The target {target.name!r} has too few rows of each class: a class takes one row "
                "to learn and another to check. Add rows, or check --target and --task."
            )
    for role, values in (("group", rows.groups), ("time", rows.times)):
        if values is not None and (n_values := len(np.unique(values))) < _FEWEST_PARTS:
            raise InputError(
                f"The --{role} column {roles[role]!r} has {n_values} different value(s), and "
                f"splitting by it takes at least {_FEWEST_PARTS}. Name another, or leave it out."
            )
