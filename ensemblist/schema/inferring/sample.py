"""A first look at a column, from cells spread over its length."""

import re
from collections import Counter
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from ensemblist.schema.columns import ColumnType
from ensemblist.schema.conventions import stated_gaps
from ensemblist.tables.frames import nameless, series_from_cells, series_of_texts
from ensemblist.tables.table import Table
from ensemblist.values.cells import MISSING_VALUES, TRUTHS, key_of
from ensemblist.values.dates import is_date, parse_date
from ensemblist.values.numbers import DecimalMark, are_plain, decimal_votes, is_number, parse_number

_N_CELLS = 250
_CATEGORY_DTYPES = (pl.Categorical, pl.Enum)
# Past 15 digits, a float no longer tells one code from the next.
_CODE = r"^\s*(?:0\d+|\d{16,})\s*$"


class Sample:
    def __init__(self, table: Table, name: str) -> None:
        series = nameless(table.frame.get_column(name))
        self.name = name
        self.is_nested = series.dtype.is_nested()
        self.is_declared_category = name in table.categories or series.dtype in _CATEGORY_DTYPES
        self.series = _with_simple_dtype(series)
        self.stated_gaps = stated_gaps(table.options, name)

    @cached_property
    def texts(self) -> Counter[str]:
        """The sampled strings that are not gaps. A column of another dtype has none."""
        if self.series.dtype != pl.String:
            return Counter()
        texts = self._filled(self.series)
        # Where nearly all cells are gaps, the sample would miss the rest.
        is_thin = texts.total() < _N_CELLS // 10 < self.series.count()
        return self._filled(self.series.unique(maintain_order=True)) if is_thin else texts

    @cached_property
    def likely_type(self) -> ColumnType:
        """Number or date if that is worth trying on the whole column, and otherwise category."""
        dtype = self.series.dtype
        if dtype.is_numeric():
            return "category" if self.is_declared_category else "number"
        if dtype != pl.String:
            return "date" if dtype.is_temporal() else "category"
        are_truths = all(key_of(text) in TRUTHS for text in self.texts)
        if are_truths and not all(map(is_number, self.texts)):
            return "category"
        half = len(self.texts) / 2
        counts = [n for text, n in self.texts.items() if self._are_plain or is_number(text)]
        if len(counts) >= half or 2 * sum(counts) > self.texts.total():
            return "category" if self.is_declared_category or self._holds_codes() else "number"
        return "date" if sum(map(is_date, self.texts)) >= half else "category"

    @cached_property
    def decimal_votes(self) -> Counter[DecimalMark | None]:
        return decimal_votes(self.texts)

    @cached_property
    def decimal(self) -> DecimalMark | None:
        """The decimal mark, if the column itself shows it."""
        n_points, n_commas = self.decimal_votes["."], self.decimal_votes[","]
        # One stray 1,5 among hundreds like 1.234 is damage, not proof of thousands.
        if max(n_points, n_commas) <= min(2, self.decimal_votes[None] // 20):
            return None
        return "," if n_commas > n_points else "."

    @cached_property
    def is_time_only(self) -> bool:
        if self.series.dtype == pl.Time:
            return True
        n_times = sum(parse_date(text, "time_only") is not None for text in self.texts)
        dates = (parse_date(text, "day_first") is not None for text in self.texts)
        return n_times > 0 and n_times > sum(dates)

    def unit(self, decimal: DecimalMark) -> str:
        """What follows nearly all the numbers. Among bare numbers, `5k` is no unit but damage."""
        if self._are_plain:
            return ""
        numbers = filter(None, (parse_number(text, decimal) for text in self.texts))
        units = Counter(number.unit for number in numbers if number.value or number.unit)
        unit, count = units.most_common(1)[0] if units else ("", 0)
        return unit if count >= 0.8 * units.total() else ""

    @cached_property
    def _are_plain(self) -> bool:
        return are_plain(self.texts)

    def _filled(self, cells: pl.Series) -> Counter[str]:
        if (n_filled := cells.count()) > _N_CELLS:
            rows = _sampled_rows(n_filled)
            if cells.has_nulls():
                rows = cells.is_not_null().arg_true().gather(rows)
            cells = cells.gather(rows)
        counts = Counter(cells.drop_nulls().to_list())
        if not self.stated_gaps and are_plain(counts):
            return counts
        gaps = MISSING_VALUES.union(map(key_of, self.stated_gaps))
        return Counter({text: n for text, n in counts.items() if key_of(text) not in gaps})

    def _holds_codes(self) -> bool:
        digits = [text.strip() for text in self.texts if text.strip().isdigit()]
        if not digits or len(digits) < 0.9 * len(self.texts):
            return False
        if len(set(map(len, digits))) == 1 and len(digits[0]) > 1:
            return bool(self.series.str.contains(_CODE).any())
        return sum(bool(re.match(_CODE, text)) for text in digits) > 0.02 * len(digits)


@lru_cache(maxsize=8)
def _sampled_rows(n_rows: int) -> pl.Series:
    """At random, because a fixed stride can fall in step with a pattern in the rows."""
    return pl.Series(np.random.default_rng(0).choice(n_rows, _N_CELLS, False), dtype=pl.UInt32)


def _with_simple_dtype(series: pl.Series) -> pl.Series:
    if series.dtype in (*_CATEGORY_DTYPES, pl.Null):
        return series.cast(pl.String)
    if series.dtype == pl.Duration:
        return series.dt.total_microseconds() / 1e6
    if series.dtype in (pl.Object, pl.Binary):
        series = series_from_cells(series.to_list())
    return series_of_texts(series.to_list()) if series.dtype.is_nested() else series
