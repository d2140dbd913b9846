"""Stopping leaks: columns that give the answer away go, and related rows stay together."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from ensemblist.arrays import Flags
from ensemblist.metrics.roles import read_groups
from ensemblist.schema.columns import Column, ColumnType, Schema
from ensemblist.schema.infer import keys_of
from ensemblist.tables.table import Table
from ensemblist_training.preparing import entities
from ensemblist_training.preparing.duplicates import find_copies, find_stamped_copies, join_groups
from ensemblist_training.preparing.restating import find_restatements, numbers_sorted_rows
from ensemblist_training.preparing.series import is_known_beforehand
from ensemblist_training.rows import Rows


@dataclass
class Screening:
    """A table's usable rows, as each check leaves them."""

    table: Table
    schema: Schema
    rows: Rows
    kept: Collection[str]
    """Columns that the user vouches for."""
    notes: list[str] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)
    """The columns left out, with the reason."""
    entity: str | None = None

    def drop_giveaways(self) -> None:
        rows, target, slots = self.rows, self.schema.target, self.schema.slots()
        restates = find_restatements(rows.matrix, rows.target, target.task)
        runs = numbers_sorted_rows(rows.matrix, rows.target, target.task)
        for column in self._suspects():
            slot = slots[column.name].start
            if restates[slot] and not is_known_beforehand(
                rows.matrix[:, slot], rows.target, rows.times
            ):
                self._drop(column.name, f"it restates the target {target.name!r}")
            elif runs[slot] and column.type == "number":
                self._drop(column.name, "it is a running id in rows that are sorted by class")

    def group_entities(self) -> None:
        found = dict(self._entities())
        # One grouping covers an entity's other columns, so only those named as ids go as well.
        named = [name for name in found if entities.is_named_as_id(name)]
        chosen = sorted(named or found, key=found.__getitem__)[: len(named) or 1]
        if not chosen:
            return
        self.entity = chosen[0]
        self.rows = replace(
            self.rows, groups=read_groups(self.table, self.entity)[self.rows.table_idx]
        )
        texts = {column.name for column in self.schema.columns if column.type == "text"}
        for name in chosen:
            # The words of a repeated text also tell of new texts, which the grouping then tests.
            if named or name not in texts:
                self._drop(name, f"it identifies {found[name][1]:,} entities")
        self.notes.append(
            f"Rows of one {self.entity!r} stay on one side of every split, as by --group."
        )

    def group_copies(self) -> None:
        matrix, target = self.rows.matrix, self.rows.target
        copies = find_copies(matrix, target)
        stamped = find_stamped_copies(matrix, target, self._is_slot_of("date"))
        if stamped is not None:
            copies = stamped if copies is None else join_groups(copies, stamped)
        if copies is None:
            return
        groups = self.rows.groups
        joined = copies if groups is None else join_groups(groups, copies)
        if joined is not groups:
            self.rows = replace(self.rows, groups=joined)
            n_copies = np.count_nonzero(copies != np.arange(len(copies)))
            self.notes.append(
                f"Duplicate rows ({n_copies:,}) stay on one side of every split with the rows "
                "that they repeat. --split-duplicates lets them part."
            )

    def _suspects(self) -> list[Column]:
        return [it for it in self.schema.columns if it.name not in self.kept and it.type != "text"]

    def _entities(self) -> Iterator[tuple[str, tuple[bool, int]]]:
        """Each column that identifies one, with whether it is a number and how many there are."""
        columns, slots, rows = self.schema.columns, self.schema.slots(), self.rows
        is_category = self._is_slot_of("category")
        context = entities.Context(rows, is_category, self.schema.target.task != "regression")
        promising = entities.shortlist(context)
        types = {column.name: column.type for column in columns}
        for name in self.table.frame.columns:
            kind, own_slots = types.get(name), slots.get(name, range(0))
            if name in self.kept or name == self.schema.target.name or kind in ("date", "boolean"):
                continue
            is_id = entities.is_named_as_id(name)
            if kind in ("number", "category") and (is_id or promising[own_slots.start]):
                values = rows.matrix[:, own_slots.start]
                keys = np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])
            elif (is_id or kind == "text") and self._repeats(name):
                keys = keys_of(self.table, name)[self.rows.table_idx]
            else:
                continue
            if entities.identifies_entity(name, keys, context, own_slots, kind == "number"):
                yield name, (kind == "number", len(np.unique(keys[keys >= 0])))

    def _is_slot_of(self, kind: ColumnType) -> Flags:
        columns = self.schema.columns
        return np.repeat([it.type == kind for it in columns], [it.width for it in columns])

    def _repeats(self, name: str) -> bool:
        return self.table.column(name).n_unique() < 0.97 * len(self.table)

    def _drop(self, name: str, reason: str) -> None:
        if [column.name for column in self.schema.columns] == [name]:
            self.notes.append(f"{name!r} stays as the only feature, although {reason}.")
            return
        matrix = np.delete(self.rows.matrix, self.schema.slots().get(name, []), axis=1)
        columns = [column for column in self.schema.columns if column.name != name]
        self.schema = msgspec.structs.replace(self.schema, columns=columns)
        self.rows = replace(self.rows, matrix=np.ascontiguousarray(matrix))
        self.dropped[name] = reason
        self.notes.append(f"Left out {name!r}: {reason}. --use {name!r} keeps it as a feature.")
