import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from ensemblist.errors import InputError
from ensemblist.schema.columns import UNSEEN, Column, Schema, Target
from ensemblist.schema.encoder import Encoder
from ensemblist.tables.reading import read_bytes

TARGET = Target(name="y", task="binary", classes=["no", "yes"])
ENCODER = Encoder(
    Schema(
        columns=[
            Column(name="age", type="number"),
            Column(name="zip", type="category", levels=["01234", "90210"], code_length=5),
            Column(name="member", type="boolean"),
            Column(name="day", type="date", date_order="day_first"),
        ],
        target=TARGET,
    )
)
ROW = {"age": 3, "zip": "90210", "member": True, "day": "02/01/1970"}
ENCODED = [3, 1, 1, 86400]
FORMS = {
    "dicts": list,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "csv": lambda rows: read_bytes(pl.DataFrame(rows).write_csv().encode(), "csv"),
}


def encoder_of(*columns):
    return Encoder(Schema(columns=list(columns), target=TARGET))


@pytest.mark.parametrize("n_rows", [1, 30, 5000])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("row", "encoded"),
    [
        (dict(reversed(ROW.items())) | {"extra": "x"}, ENCODED),
        ({"age": 3.0, "zip": 90210.0, "member": 1.0, "day": "1970-01-02"}, ENCODED),
        ({"age": "3.0", "zip": 1234, "member": " YES", "day": "2 Jan 1970"}, [3, 0, 1, 86400]),
        (dict.fromkeys(ROW), [np.nan] * 4),
    ],
    ids=["reversed", "floats", "respelled", "nulls"],
)
def test_every_way_in_gives_the_same_row(row, encoded, form, n_rows):
    matrix, warnings = ENCODER.encode(FORMS[form]([row] * n_rows))
    assert_array_equal(matrix, [encoded] * n_rows)
    assert (matrix.dtype, matrix.flags.c_contiguous, matrix.flags.writeable) == (float, True, True)
    assert warnings == []


@pytest.mark.parametrize("n_rows", [1, 30])
@pytest.mark.parametrize(
    "cell", ["old", np.inf, -1e39, "1e999", 10**400, True, [1], {}], ids=range(8)
)
def test_a_bad_cell_is_named(cell, n_rows):
    rows = [ROW] * (n_rows - 1) + [ROW | {"age": cell, "member": None}]
    with pytest.raises(InputError, match=f"Row {n_rows - 1}, column 'age': expected a number"):
        ENCODER.encode(rows)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [ROW, {"agge": 3, "zip": 1, "member": 1, "day": None}],
            "Row 1 has no column 'age'.*'agge'",
        ),
        (pl.DataFrame([ROW]).drop("zip"), "no column 'zip'"),
        ([ROW | {"zip": ["a"]}], "column 'zip': expected a label"),
        ([ROW, 3], "Row 1 is of type int"),
        ([[1, 2]], "list of 4 values"),
        (np.zeros(4), r"shape \(rows, 4\)"),
        (ROW, "single row in a list"),
    ],
)
def test_rows_of_the_wrong_shape_are_explained(rows, message):
    with pytest.raises(InputError, match=message):
        ENCODER.encode(rows)


def test_lists_match_by_name_and_no_rows_is_fine():
    lists = ENCODER.encode_lists(list(ROW)[::-1], [list(ROW.values())[::-1]])
    assert lists.matrix.tolist() == [ENCODED]
    assert ENCODER.encode([]).matrix.shape == (0, 4)


@pytest.mark.parametrize("n_rows", [1, 100])
def test_an_array_is_copied_and_checked(n_rows):
    encoder = encoder_of(Column(name="a", type="number"), Column(name="b", type="number"))
    array = np.asfortranarray(np.ones((n_rows, 2)))
    assert not np.shares_memory(encoder.encode(array).matrix, array)
    array[-1] = [np.nan, 3e38]
    assert_array_equal(encoder.encode(array).matrix, array)
    assert_array_equal(encoder.matrix_of(array), array)
    array[-1, 1] = 1e300
    with pytest.raises(InputError, match=f"Row {n_rows - 1}, column 'b'"):
        encoder.matrix_of(array)


@pytest.mark.parametrize("n_rows", [1, 30])
def test_unseen_categories_are_answered_with_few_warnings(n_rows):
    encoder = encoder_of(*(Column(name=f"c{n}", type="category", levels=["a"]) for n in range(40)))
    matrix, warnings = encoder.encode([["new" * 1000] * 40] * n_rows)
    assert (matrix == UNSEEN).all()
    assert len(warnings) == 10
    assert "'c0'" in warnings[0]
    assert len(warnings[0]) < 200


def test_the_stored_convention_holds_unless_the_rows_prove_another():
    encoder = encoder_of(Column(name="a", type="number", decimal=","))
    assert encoder.encode([["1.234"]]).matrix.tolist() == [[1234]]
    matrix, (warning,) = encoder.encode([["1.234"], ["2.5"]])
    assert (matrix.tolist(), "decimal mark" in warning) == ([[1.234], [2.5]], True)
    with pytest.raises(InputError, match="Row 1"):
        encoder.encode([["1,5"], ["2.5"]])


def test_a_file_whose_separator_casts_doubt_on_its_thousands_is_refused():
    encoder = encoder_of(Column(name="a", type="number", example=2.5))
    with pytest.raises(InputError, match="--decimal"):
        encoder.encode(read_bytes(b"a;b\n1,234;x\n", "csv"))
    assert encoder.encode(read_bytes(b"a;b\n1.234;x\n", "csv")).matrix.tolist() == [[1.234]]


def test_a_file_of_monthly_dates_in_the_other_order_is_noticed():
    rows = [ROW | {"day": f"{month}/1/{1970 + month % 2}"} for month in range(2, 9)]
    assert ENCODER.encode(FORMS["csv"](rows)).matrix[0, 3] == 31 * 86400


def test_a_file_with_fractions_for_percentages_is_refused():
    encoder = encoder_of(Column(name="a", type="number", unit="%", example=40))
    assert encoder.encode(read_bytes(b"a\n45%\n0.5%\n45", "csv")).matrix.tolist() == [
        [45],
        [0.5],
        [45],
    ]
    with pytest.raises(InputError, match="fractions"):
        encoder.encode(read_bytes(b"a\n0.45\n0.2\n0.31\n0.5\n0.07\n", "csv"))


def test_targets_are_read_in_any_spelling():
    labels = ["YES", False, None, 1]
    assert_array_equal(ENCODER.encode_target([{"y": y} for y in labels]), [1, 0, np.nan, 1])
    assert ENCODER.encode_target([ROW]) is None
    with pytest.raises(InputError, match="Row 0, column 'y': expected one of the classes"):
        ENCODER.encode_target(pd.DataFrame({"y": ["maybe"]}))


def test_an_encoder_can_be_sent_to_a_worker():
    assert pickle.loads(pickle.dumps(ENCODER)).encode([ROW]).matrix.tolist() == [ENCODED]


def test_encoding_needs_no_frame_library():
    code = "import sys, ensemblist.schema.encoder; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"polars", "pandas"}.isdisjoint(loaded)
