"""Reading a polars series: polars takes the plain cells, and the rules see each other one once."""

import re

import numpy as np
import polars as pl

from ensemblist.arrays import Floats
from ensemblist.schema.columnar import FEW_CELLS, read_column
from ensemblist.schema.distinct import MANY_ROWS, Distinct
from ensemblist.schema.readers import DateReader, NumberReader, Reader
from ensemblist.tables.frames import nameless

# polars is more lenient than the rules, so it only gets cells of exactly these shapes.
_DAY, _TIME = r"^[1-9]\d{3}-\d\d-\d\d", r"[T ]\d\d:\d\d"
_ISO_FORMATS = {
    f"{_DAY}$": "%Y-%m-%d",
    f"{_DAY}{_TIME}$": "%Y-%m-%d?%H:%M",
    rf"{_DAY}{_TIME}:[0-5]\d(?:\.\d{{1,6}})?$": "%Y-%m-%d?%H:%M:%S%.f",
    rf"{_DAY}{_TIME}:[0-5]\d(?:\.\d{{1,6}})?Z$": "%Y-%m-%d?%H:%M:%S%.fZ",
}
_FEW_DATES = 100


def read_series(reader: Reader, series: pl.Series) -> Floats:
    series = nameless(series)
    if isinstance(reader, NumberReader) and series.dtype.is_numeric():
        return reader.screen(series.cast(pl.Float64).to_numpy())
    n_few = {"number": 0, "date": _FEW_DATES}.get(reader.column.type, FEW_CELLS)
    if len(series) <= n_few:
        return read_column(reader, series.to_list())
    if isinstance(reader, NumberReader) and series.dtype == pl.String:
        quick = _plain_numbers(series, reader.column.decimal)
        values = reader.screen(_joined(quick))
    elif isinstance(reader, DateReader) and not (reader.is_time_only or reader.own_gaps):
        # Many rows fall on few days, and then reading each day once is quicker still.
        if _is_long_and_has_no_times(series) and len((days := Distinct(series)).unique) < MANY_ROWS:
            return np.append(read_series(reader, days.unique), np.nan)[days.positions]
        quick = _plain_dates(series).dt.epoch("us")
        values = quick.to_numpy() / 1e6
    else:
        return Distinct(series).read(reader)
    if quick.null_count() > series.null_count():
        is_left = quick.is_null()
        values = values.copy()
        values[is_left.to_numpy()] = Distinct(series.filter(is_left)).read(reader)
    return values


def _joined(numbers: pl.Series) -> Floats:
    """NumPy joins the chunks on huge pages, where polars would fault in many small ones."""
    return np.concatenate([chunk.to_numpy() for chunk in numbers.get_chunks()], dtype=np.float64)


def _plain_numbers(texts: pl.Series, decimal: str) -> pl.Series:
    # Whole numbers are parsed a third sooner as such.
    if len(texts) > MANY_ROWS and not texts.head(1000).cast(pl.Int64, strict=False).has_nulls():
        numbers = texts.cast(pl.Int64, strict=False)
        if not numbers.has_nulls():
            return numbers
    if decimal == ",":
        # A point may group thousands, so such cells are spoiled here and left to the rules.
        texts = texts.str.replace_many([".", ","], ["?", "."])
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() > len(texts) // 2:
        return texts.str.strip_chars().cast(pl.Float64, strict=False)
    return numbers


def _is_long_and_has_no_times(series: pl.Series) -> bool:
    is_long_text = series.dtype == pl.String and len(series) > MANY_ROWS
    return is_long_text and series.str.len_bytes().max() == len("2024-01-31")


def _plain_dates(series: pl.Series) -> pl.Series:
    if series.dtype in (pl.Date, pl.Datetime):
        return series
    first = series.drop_nulls().first() if series.dtype == pl.String else None
    for shape, form in _ISO_FORMATS.items():
        if isinstance(first, str) and re.match(shape, first):
            fits = series.str.contains(shape)
            texts = series if fits.all() else series.set(~fits.fill_null(True), None)
            form = form.replace("?", first[10:11])
            return texts.str.to_datetime(form, time_unit="us", strict=False, cache=False)
    return pl.repeat(None, len(series), dtype=pl.Datetime, eager=True)
