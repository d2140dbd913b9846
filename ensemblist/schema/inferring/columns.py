"""What one column holds: its type, its conventions, and its cells as numbers."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from msgspec.structs import replace

from ensemblist.arrays import Floats, Integers
from ensemblist.errors import InputError
from ensemblist.schema.columns import UNSEEN, Column, ColumnType
from ensemblist.schema.conventions import stated_order
from ensemblist.schema.distinct import Distinct
from ensemblist.schema.inferring.labels import is_boolean, is_free_text, read_category
from ensemblist.schema.inferring.sample import Sample
from ensemblist.schema.readers import BAD, reader_of
from ensemblist.schema.series import read_series
from ensemblist.tables.table import Table
from ensemblist.values.cells import MISSING_LABELS
from ensemblist.values.dates import DateOrder, orders_shown
from ensemblist.values.numbers import DecimalMark

_MOST_DAMAGED_SHARE = 0.1
_FEW_VALUES = 10
_MANY_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Reading:
    column: Column
    series: pl.Series
    values: Floats
    """NaN for gaps and damaged cells. Text is 0, since its words are chosen only if it is used."""
    damaged: Integers
    """The rows whose cells do not fit the type."""

    @cached_property
    def filled(self) -> Floats:
        is_gap = np.isnan(self.values)
        return self.values.compress(~is_gap) if is_gap.any() else self.values


class AmbiguityError(InputError):
    code = "ambiguous_input"


class ColumnInferrer:
    """Reads the columns of one table, where what one column leaves open the others may settle."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._samples: dict[str, Sample] = {}

    def read(self, name: str, stated_type: ColumnType | None = None) -> Reading:
        sample = self.sample(name)
        series = sample.series
        column = Column(name=name, type="category", missing=sample.stated_gaps)
        column_type = stated_type or sample.likely_type
        if column_type in ("number", "date") or stated_type == "boolean":
            reading = self._read_values(replace(column, type=column_type), sample)
            if stated_type or series.dtype != pl.String or _fits(reading):
                return reading
        if stated_type == "text" or (stated_type is None and is_free_text(sample)):
            return _reading(replace(column, type="text"), series)
        distinct = Distinct(series)
        if stated_type is None and is_boolean(distinct.cells, column):
            column = replace(column, type="boolean")
            return _reading(column, series, distinct.read(reader_of(column)))
        column, codes = read_category(column, distinct)
        return _reading(column, series, codes)

    def skim(self, name: str) -> Reading | None:
        """For a long column of labels that all differ, its gaps alone: levels would be slow."""
        sample = self.sample(name)
        series = sample.series
        if len(series) < _MANY_ROWS or len(sample.texts) < 0.95 * sample.texts.total():
            return None
        if series.n_unique() < 0.95 * len(series) or is_free_text(sample):
            return None
        is_gap = series.cast(pl.String).str.strip_chars().str.to_lowercase().is_in(MISSING_LABELS)
        values = np.where(is_gap.fill_null(True).to_numpy(), np.nan, UNSEEN)
        return _reading(Column(name=name, type="category"), series, values)

    def sample(self, name: str) -> Sample:
        if name not in self._samples:
            self._samples[name] = Sample(self.table, name)
        return self._samples[name]

    def _read_values(self, column: Column, sample: Sample) -> Reading:
        if column.type == "number":
            column = replace(column, decimal=self._decimal(sample))
            column = replace(column, unit=sample.unit(column.decimal))
        elif column.type == "date":
            column = replace(column, date_order=self._date_order(sample))
        return _reading(column, sample.series)

    def _decimal(self, sample: Sample) -> DecimalMark:
        if stated := self.table.options.decimal:
            return stated
        if mark := sample.decimal or self._table_decimal:
            return mark
        # Semicolons are what spreadsheets write where the comma may be the decimal mark.
        if self.table.separator == ";" and sample.decimal_votes[None]:
            example = next(text for text in sample.texts if "." in text or "," in text)
            raise AmbiguityError(
                f"Column {sample.name!r} has numbers such as {example!r}, and nothing in "
                "the file shows whether that mark is for decimals or for thousands. "
                "Name the decimal mark with --decimal '.' or --decimal ','."
            )
        return "."

    def _date_order(self, sample: Sample) -> DateOrder | None:
        if sample.is_time_only:
            return "time_only"
        if stated := stated_order(self.table.options):
            return stated
        orders = orders_shown(sample.texts)
        if len(orders) > 1:
            orders = orders_shown(sample.series.drop_nulls().unique())
        if len(orders) > 1 and len(self._table_orders) == 1:
            return self._table_orders[0]
        if len(orders) > 1 and len(sample.texts) > 1:
            raise AmbiguityError(
                f"Column {sample.name!r} has dates such as {next(iter(sample.texts))!r}, "
                "and none of them shows whether the day or the month comes first. "
                "Pass --day-first or --month-first."
            )
        return orders[0] if orders else None

    @cached_property
    def _table_decimal(self) -> DecimalMark | None:
        marks = Counter(sample.decimal for sample in self._samples_of("number") if sample.decimal)
        return ("," if marks[","] > marks["."] else ".") if marks else None

    @cached_property
    def _table_orders(self) -> list[DateOrder]:
        shown = (orders_shown(sample.texts) for sample in self._samples_of("date"))
        return list({orders[0] for orders in shown if len(orders) == 1})

    def _samples_of(self, column_type: ColumnType) -> list[Sample]:
        samples = map(self.sample, self.table.frame.columns)
        return [sample for sample in samples if sample.likely_type == column_type]


def _reading(column: Column, series: pl.Series, values: Floats | None = None) -> Reading:
    values = read_series(reader_of(column), series) if values is None else values
    damaged = np.flatnonzero(values == BAD)
    if len(damaged):
        values = np.where(values == BAD, np.nan, values)
    return Reading(column, series, values, damaged)


def _fits(reading: Reading) -> bool:
    """Whether the cells that are not of the type are damage, rather than a sign of categories."""
    if not (n_damaged := len(reading.damaged)):
        return True
    good = reading.filled
    n_filled, n_values = len(good) + n_damaged, len(np.unique(good))
    repeats = reading.series.gather(reading.damaged).unique_counts().to_numpy()
    # Beside 0, 1 and 2, a frequent "3+" is one more level.
    if n_values <= _FEW_VALUES and repeats.max() > max(4, 0.03 * n_filled):
        return False
    is_few_cells = n_damaged <= max(3, _MOST_DAMAGED_SHARE * n_filled) and n_damaged < len(good)
    return is_few_cells or len(repeats) <= _MOST_DAMAGED_SHARE * n_values
