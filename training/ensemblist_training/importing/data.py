"""The rows that models are imported with, and the one schema that serves all of the models."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from ensemblist.errors import CompileError, InputError, suggest
from ensemblist.schema.columns import Column
from ensemblist.schema.distinct import Distinct
from ensemblist.schema.inferring.columns import ColumnInferrer
from ensemblist.schema.inferring.survey import finished_column
from ensemblist.schema.levels import category_column, level_codes
from ensemblist.tables.names import match_names
from ensemblist.tables.table import Table
from ensemblist.values.cells import as_text, hash_of, key_of
from ensemblist_training.importing.cells import Input
from ensemblist_training.importing.linking import Codes


class Data:
    def __init__(self, table: Table, target: str, ignore: Collection[str]) -> None:
        if not len(table):
            raise InputError("The table has column names but no rows. Check --data.")
        self.table = table
        self.target = table.column(target).name
        self.inferrer = ColumnInferrer(table)
        left_out = {self.target, *(table.column(name).name for name in ignore)}
        self._features = [name for name in table.frame.columns if name not in left_out]

    def inputs(self, names: Sequence[str] | None, n_columns: int | None) -> list[Input]:
        """A model's columns, under the names that they have here."""
        if names is None:
            if n_columns not in (None, len(self._features)):
                raise CompileError(
                    f"It was fitted on {n_columns} columns without names, so it takes those of "
                    f"--data in order, but there are {len(self._features)} besides the target. "
                    "Give just its columns, or leave the others out with --ignore."
                )
            names = self._features
        # LightGBM writes a space in a name as an underscore.
        underscored = [name.replace(" ", "_") for name in self._features]
        found = zip(
            match_names(names, self._features), match_names(names, underscored), strict=True
        )
        positions = [second if first is None else first for first, second in found]
        names = [
            a if i is None else self._features[i] for a, i in zip(names, positions, strict=True)
        ]
        return [Input(name, partial(self._distinct, name)) for name in names]

    def require(self, inputs: Iterable[Input]) -> None:
        for column in inputs:
            if column.is_read:
                self._require(column.name)

    def columns(self, inputs: Iterable[Input]) -> tuple[list[Column], Codes]:
        """The columns that any model reads, in the table's order, typed as the models use them."""
        uses = defaultdict(list)
        for column in inputs:
            if column.is_read:
                uses[column.name].append(column)
        typed = [self._column(name, uses[name]) for name in self._features if name in uses]
        return [column for column, _ in typed], {column.name: codes for column, codes in typed}

    def _require(self, name: str) -> None:
        if name not in self._features:
            raise CompileError(
                f"It reads the column {name!r}, which is not among the features of --data. "
                + suggest(name, self._features)
            )

    def _distinct(self, name: str) -> list[Any]:
        self._require(name)
        reading = self.inferrer.read(name, "number")
        if self.inferrer.sample(name).likely_type == "number" and not len(reading.damaged):
            return list(np.unique(reading.values[~np.isnan(reading.values)]).tolist())
        return list(self._counts(name))

    def _counts(self, name: str) -> Counter[str]:
        distinct = Distinct(self.inferrer.sample(name).series)
        pairs = zip(distinct.cells, distinct.counts.tolist(), strict=True)
        return Counter({as_text(cell): count for cell, count in pairs if cell is not None})

    def _column(self, name: str, uses: list[Input]) -> tuple[Column, dict[str, int]]:
        known = {value: None for use in uses for value in use.known if value is not None}
        if odd := [value for value in known if not isinstance(value, str | int | float)]:
            raise CompileError(
                f"A model has categories of type {type(odd[0]).__name__} in column {name!r}. "
                "Refit it with them as text or numbers."
            )
        levels = [value for value in known if isinstance(value, str)]
        is_number = any(use.is_number or _knows_only_numbers(use) for use in uses)
        if levels and is_number:
            raise CompileError(
                f"Column {name!r} is taken both as numbers and as text such as {levels[0]!r}. "
                "Import models that differ in this under separate names, or refit them to agree."
            )
        if levels:
            return self._category(name, levels)
        reading = self.inferrer.read(name, "number")
        if (
            len(reading.damaged)
            and not (truths := self.inferrer.read(name, "boolean")).damaged.size
        ):
            reading = truths
        if not len(reading.damaged):
            return finished_column(reading), {}
        if not is_number:
            # The models only ask whether it is missing.
            return self._category(name, list(self._counts(name)))
        row_idx = int(reading.damaged[0])
        raise InputError(
            f"Row {self.table.row_number(row_idx)}, column {name!r}: a model takes numbers, but "
            f"--data has {as_text(reading.series[row_idx])[:60]!r}. Give the table as it was when "
            "the model was fitted on it, or name the value with --missing if it means a gap."
        )

    def _category(self, name: str, levels: list[str]) -> tuple[Column, dict[str, int]]:
        counts = self._counts(name)
        # To the originals, "male" and "Male" differ. But if no cell here is spelt as they know it,
        # their owner tidied the text while reading the file.
        tidied: Counter[str] = Counter()
        for text, count in counts.items():
            tidied[key_of(text)] += count
        is_tidied = counts.keys().isdisjoint(levels) and any(tidied[key_of(x)] for x in levels)
        n_rows = [tidied[key_of(level)] if is_tidied else counts[level] for level in levels]
        column = category_column(name, levels, n_rows)
        ordered = [levels[i] for i in np.argsort(level_codes(column, levels))]
        if not is_tidied:
            rare = list(map(hash_of, ordered[len(column.levels) :]))
            column = replace(column, is_exact=True, rare_levels=rare)
        column = replace(column, missing=self.inferrer.sample(name).stated_gaps)
        return column, {level: code for code, level in enumerate(ordered)}


def _knows_only_numbers(use: Input) -> bool:
    kinds = {isinstance(value, str) for value in use.known if value is not None}
    return kinds == {False}
