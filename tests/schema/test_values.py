import datetime as dt
import math

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ensemblist.schema.columns import UNSEEN, Column
from ensemblist.schema.distinct import MANY_ROWS
from ensemblist.schema.levels import category_column, level_codes
from ensemblist.schema.readers import BAD, reader_of
from ensemblist.schema.series import read_series


def read(cell, column_type="number", **conventions):
    return reader_of(Column(name="x", type=column_type, **conventions)).read(cell)


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        *(
            (text, ".", 1234.5)
            for text in ["1,234.5", "1 234.5", "1'234.50", "USD 1234.5", "１２３４.５"]
        ),
        *((text, ",", 1234.5) for text in ["1.234,5", "1234,5 €", "1,2345E3"]),
        *((text, ".", -5) for text in ["(5)", "$(5.00)", "($5)", "-$5", "5-", "−5", "-5."]),
        ("12,34,567", ".", 1234567),
        (" $-  ", ".", 0),
        *((text, ".", BAD) for text in ["1,5", "14.6 9", "1_0", "inf", "1e39", "(5", "5k", "5%"]),
    ],
)
def test_numbers_as_people_write_them(text, decimal, value):
    assert read(text, decimal=decimal) == value


@pytest.mark.parametrize("text", ["", " ", "NA", "n/a", "NaN", "null", "None", "?", "-", "#DIV/0!"])
def test_the_usual_gaps_in_numbers(text):
    assert math.isnan(read(text))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-02 18:30",
        "2024-03-02T19:30:00.000+01:00",
        "2024-03-02 15:00:00-0330",
        "2024/3/2 6:30 PM",
        "02/03/24 18.30.00",
        "Sat, 02 Mar 2024 18:30:00 GMT",
        "March 2nd, 2024 at 6:30pm",
        "02/Mar/2024:20:30:00 +0200",
        "02MAR2024:18:30:00",
        "Sat Mar  2 18:30:00 2024",
        "Sat Mar 02 18:30:00 UTC 2024",
        "Sat Mar 02 19:30:00 CET 2024",
        "2024-03-02 10:30 AM PST",
        "20240302T183000Z",
        "2024-03-02-18.30.00.000000",
        "2024-03-02 19:30:00 +0100 CET",
        dt.datetime(2024, 3, 2, 20, 30, tzinfo=dt.timezone(dt.timedelta(hours=2))),
        45353 + 18.5 / 24,
        1709404200,
        1709404200000,
    ],
)
def test_one_moment_in_its_spellings(cell):
    assert read(cell, "date", date_order="day_first") == 1709404200


@pytest.mark.parametrize("cell", ["01/02/2024", "2024-02-30", "2024-01-01 25:00", "soon", 7, True])
def test_what_is_no_certain_date_is_bad(cell):
    assert read(cell, "date") == BAD


@pytest.mark.parametrize(
    ("column", "pattern"),
    [
        (Column(name="x", type="number"), r"[-+ ]?[0-9.,]{0,6}(e-?\d\d?)?|nan|-?inf(inity)?"),
        (Column(name="x", type="number", decimal=",", missing=["1"]), r"[-+ ]?[0-9.,]{0,6}"),
        (Column(name="x", type="date"), r"[-+ 012]0[0-9]{2}-[01 ][0-9]-[0-3][0-9]"),
        (Column(name="x", type="date"), r"2024-01-31[T ][0-2][0-9]:[0-6]0:[0-6]0(\.[0-9]{1,8})?Z?"),
    ],
    ids=["points", "commas", "dates", "times"],
)
@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_the_columnar_shortcuts_agree_with_the_rules(column, pattern, data):
    cells = data.draw(st.lists(st.none() | st.from_regex(pattern, fullmatch=True), min_size=10))
    cells = cells * 11
    reader = reader_of(column)
    assert_array_equal(read_series(reader, pl.Series(cells)), [reader.read(cell) for cell in cells])


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        (Column(name="x", type="number", missing=["-9"]), ["1", "+2", "-9", "007", str(2**62 + 1)]),
        (Column(name="x", type="date"), ["2024-01-31", "2024-02-30", "31.01.2024", "n/a"]),
        (category_column("x", ["a", "b"]), ["b", None, "A", "c"]),
    ],
    ids=["whole numbers", "days", "few labels"],
)
@pytest.mark.parametrize("last", [[], [None], ["1.5"]])
def test_the_shortcuts_for_long_columns_agree_with_the_rules(column, cells, last):
    cells = cells * (MANY_ROWS // len(cells) + 1) + last
    in_two_chunks = pl.Series(cells[:5]).append(pl.Series(cells[5:]))
    reader = reader_of(column)
    assert_array_equal(read_series(reader, in_two_chunks), [reader[cell] for cell in cells])


def test_known_levels_win_over_gaps_case_and_padding():
    levels = ["male", "Male", " Male", "NA", "?", "None"]
    codes = level_codes(category_column("x", levels), [*levels, "MALE", "n/a", None])
    assert_array_equal(codes, [0, 1, 2, 3, 4, 5, UNSEEN, math.nan, math.nan])


def test_numbered_levels_match_in_any_spelling_and_rare_ones_are_hashed():
    column = category_column("x", [7, 3.0, 0.5], counts=[1, 9, 20])
    assert column.levels == ["0.5", "3"]
    assert level_codes(column, ["0.50", 3, "3.0", " 3", 7.0, "03"]).tolist() == [0, 1, 1, 1, 2, -1]


@pytest.mark.parametrize("cell", ["#NV", "#WERT!", "k.A.", "[NULL]"])
def test_gaps_of_other_languages_and_tools_are_missing(cell):
    assert math.isnan(read(cell, "boolean"))
