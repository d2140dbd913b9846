import datetime as dt

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from ensemblist.errors import InputError, LimitError
from ensemblist.schema.encoder import Encoder
from ensemblist.schema.infer import infer_schema, keys_of, numbers_of
from ensemblist.tables.reading import read_table
from tests.tables.samples import read

AMOUNTS = [f"{n * 37 % 101}.5" for n in range(60)]


def infer(cells, name="x", **settings):
    """Infer a table of these cells, an ordinary column and a target; the summary comes second."""
    n = np.arange(len(cells))
    table = read_table({name: cells, "other": n * 0.5, "label": n % 2})
    found = infer_schema(table, "label", **settings)
    return found, found.summaries[0]


def target_of(cells, name="y", **settings):
    table = read_table({"x": np.arange(len(cells)) * 0.5, name: cells})
    return infer_schema(table, name, **settings)


@pytest.mark.parametrize(
    ("cells", "column_type", "n_missing"),
    [
        ([*AMOUNTS, "oops", "1 2", "inf", "1e39"], "number", 4),
        (AMOUNTS + ["unknown"] * 40, "number", 40),
        (["0", "1", "2", "3+"] * 15, "category", 0),
        (["007", "012", "345"] * 20, "category", 0),
        (["Yes", " no", "YES", "?"] * 15, "boolean", 15),
        (["yes", "no", "maybe"] * 20, "category", 0),
        (["N", "F"] * 30, "category", 0),
        (["None", "Low", "High", "N/A"] * 15, "category", 15),
        (["NA", "DE", "FR", ""] * 15, "category", 15),
        (["NA", "male", "female"] * 20, "category", 20),
        (["1st", "2nd", "3rd"] * 20, "category", 0),
        (["1A", "2A", "3B"] * 20, "category", 0),
        ([f"{amount} kg" for amount in AMOUNTS], "number", 0),
        (["01Jan2024", "15Feb2024"] * 20, "date", 0),
        (["18:00", "9:30 AM", "never", *["07:15"] * 20], "date", 1),
        ([f"a note on item {n} of {n % 3}" for n in range(60)], "text", 0),
    ],
)
def test_a_column_gets_the_type_that_a_person_would_give(cells, column_type, n_missing):
    _, summary = infer(cells)
    assert (summary.type, summary.missing, summary.used) == (column_type, n_missing, True)


def test_damaged_cells_are_reported_with_their_rows(tmp_path):
    lines = ["Title", "x,label", *(f"{x},{n % 2}" for n, x in enumerate([*AMOUNTS, "secret"]))]
    found = infer_schema(read(tmp_path, "\n".join(lines)), "label")
    assert found.notes[-1] == "Column 'x' has cells that are no number, read as missing: row 63."


def test_a_frequent_word_for_a_gap_is_one_in_later_rows_too():
    found, _ = infer(AMOUNTS + ["unknown"] * 40)
    assert np.isnan(Encoder(found.schema).encode([{"x": "Unknown", "other": 1}]).matrix[0, 0])


def test_a_sentinel_is_pointed_out_and_then_stored(tmp_path):
    text = "x;z;label\n" + "".join(
        f"{x};{x};{n % 2}\n" for n, x in enumerate(["-200,0", "1,5", "3"] * 9)
    )
    assert "--missing=-200" in infer_schema(read(tmp_path, text), "label").notes[0]
    schema = infer_schema(read(tmp_path, text, missing=["x=-200"]), "label").schema
    assert_array_equal(Encoder(schema).encode([{"x": -200, "z": -200}]).matrix, [[np.nan, -200]])


@pytest.mark.parametrize(
    ("text", "message", "option", "value"),
    [
        ("x;label\n1.234;0\n950;1\n", "--decimal", {"decimal": ","}, 1234),
        ("x,label\n02/01/1970,0\n03/04/1970,1\n", "--day-first", {"day_first": True}, 86400),
    ],
)
def test_what_is_truly_ambiguous_is_refused_with_the_option(text, message, option, value, tmp_path):
    with pytest.raises(InputError, match=message):
        infer_schema(read(tmp_path, text), "label")
    assert infer_schema(read(tmp_path, text, **option), "label").matrix[0, 0] == value


def test_dates_on_the_first_of_each_month_settle_their_order():
    _, summary = infer([f"1/{month:02}/{year}" for year in (2013, 2014) for month in range(1, 13)])
    assert summary.max == "2014-12-01"


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", [None] * 60, "empty"),
        ("x", ["same", "SAME"] * 30, "constant"),
        ("x", list(range(100, 160)), "looks like an id"),
        ("x", [f"c-{n * 7919}" for n in range(60)], "looks like an id"),
        ("OrderID", [n * 7919 % 100_003 for n in range(60)], "looks like an id"),
        ("salary", [n * 7919 % 100_003 for n in range(60)], None),
        ("year", list(range(1960, 2020)), None),
        ("ticked", ["x", None] * 30, None),
    ],
)
def test_useless_columns_are_left_out_and_named(name, cells, reason):
    found, summary = infer(cells, name)
    assert summary.reason == reason
    assert (name in found.schema.slots()) != any(repr(name) in note for note in found.notes)
    assert infer(cells, name, use=[name])[1].used


def test_rare_values_and_words_are_known_but_never_written():
    cells = ["common"] * 50 + ["Rumpelstiltskin"] * 2
    notes = [f"ask for {'pears' if n % 2 else 'plums'} number {n}" for n in range(52)]
    found = infer_schema(read_table({"x": cells, "note": notes, "y": [0, 1] * 26}), "y")
    stored = msgspec.json.encode([found.schema, found.notes]).lower()
    assert b"rumpel" not in stored
    assert b"pears" not in stored
    encoded = Encoder(found.schema).encode([{"x": "rumpelstiltskin", "note": "PEARS!"}])
    assert (encoded.matrix.tolist(), encoded.warnings) == ([[1, 1, 0]], [])


def test_odd_dtypes_are_read():
    n = np.arange(30)
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta(n % 7, "m"),
            "at": [dt.time(hour % 24) for hour in n],
            "month": pd.period_range("2020-01", periods=30, freq="M"),
            "band": pd.cut(n, 3),
            "tags": [["a"], ["b"]] * 15,
            "floor": pd.Categorical(n % 3),
            "mixed": [1, "2.5", None] * 10,
            "half": (n / 4).astype(np.float16),
            7: pd.array([True, False, None] * 10),
            "y": n % 2,
        }
    )
    found = infer_schema(read_table(frame), "y")
    types = "number date date category category number number boolean"  # All but the lists.
    assert [column.type for column in found.schema.columns] == types.split()
    encoder = Encoder(found.schema)
    assert_array_equal(encoder.encode(frame).matrix, found.matrix)
    assert_array_equal(encoder.encode(frame[:3]).matrix, found.matrix[:3])


def test_a_long_column_of_ids_is_left_out_with_its_gaps_counted():
    _, summary = infer([f"c-{n}" if n % 100 else " N/A" for n in range(6000)])
    assert (summary.reason, summary.missing) == ("looks like an id", 60)


def test_long_tables_read_like_short_ones():
    cells = {"a": ["1,5", "?", "2"], "b": ["x", "Y", None], "c": ["2024-01-31", "", "1 May 2020"]}
    short = pl.DataFrame(cells | {"y": ["p", "q", "p"]})
    long = infer_schema(read_table(pl.concat([short] * 20_000)), "y")
    assert_array_equal(long.matrix[-3:], infer_schema(read_table(short), "y").matrix)


def repeated(values, counts):
    return np.repeat(values, counts).tolist()


@pytest.mark.parametrize(
    ("name", "cells", "task"),
    [
        ("y", [0.5, 1.5] * 9, "binary"),
        ("y", [1, 2, 3] * 9, "multiclass"),
        ("y", list(range(10)) * 9, "multiclass"),
        ("y", repeated([1, 2, 3, 5, 6, 7], [70, 76, 17, 13, 9, 29]), "multiclass"),
        ("class", list(range(100, 300)) * 3, "multiclass"),
        ("y", repeated(range(3, 9), [10, 53, 681, 638, 199, 18]), "regression"),
        ("y", repeated(range(8), [130, 270, 270, 180, 90, 36, 12, 3]), "regression"),
        ("rating", [1, 2, 3, 4, 5] * 9, "regression"),
        ("y", [0.5, 1.5, 2.5] * 9, "regression"),
    ],
)
def test_the_task_is_what_a_person_would_expect(name, cells, task):
    assert target_of(cells, name).schema.target.task == task


@pytest.mark.parametrize(
    ("cells", "classes", "positive"),
    [
        ([True, False], [False, True], True),
        ([1, -1], [-1, 1], 1),
        ([1.0, 0.0], [0.0, 1.0], 1.0),
        (["1", "0"], ["0", "1"], "1"),
        (["Yes", "no", "Yes ", "YES", "Yes"], ["Yes", "no"], "Yes"),
        (["fire", "not fire"], ["fire", "not fire"], "fire"),
    ],
)
def test_labels_keep_their_value_and_type(cells, classes, positive):
    target = target_of(cells * 3).schema.target
    assert repr(target.classes) == repr(classes)
    assert target.classes[target.positive_idx] == positive


@pytest.mark.parametrize(
    ("cells", "classes"),
    [("TRUE false", [False, True]), ("1.0 -1", [-1, 1]), ("01 02", ["01", "02"])],
)
def test_labels_in_text_get_the_type_that_they_spell(cells, classes, tmp_path):
    text = "x,y\n" + "".join(f"{n}.5,{cell}\n" for n, cell in enumerate(cells.split()))
    assert repr(infer_schema(read(tmp_path, text), "y").schema.target.classes) == repr(classes)


def test_empty_targets_are_gaps_and_a_stated_class_is_positive():
    found = target_of(["b", None, "a", " ", "NA"], positive_class="A")
    assert_array_equal(found.target, [1, np.nan, 0, np.nan, np.nan])
    assert found.schema.target.positive_idx == 0


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        (["a", "A"], {}, "single class"),
        ([None, ""], {}, "is empty"),
        (["a", "b", "c"], {"task": "binary"}, "binary needs 2"),
        (["a", "b", "c"], {"task": "regression"}, "holds no numbers"),
        (["a", "b", "1", "2", "c"], {"task": "regression"}, "holds no numbers"),
        (["a", "b"], {"positive_class": "c"}, "no class 'c'"),
        (["2024-01-01", "2024-01-02"], {}, "holds dates"),
        ([0, 1], {"ignore": ["x"]}, "no column to learn from"),
        ([0, 1], {"ignore": ["xx"]}, "no column 'xx'. Did you mean 'x'"),
    ],
)
def test_a_bad_request_gets_its_cause(cells, settings, message):
    with pytest.raises(InputError, match=message):
        target_of(cells, **settings)


def test_too_many_classes_are_refused():
    with pytest.raises(LimitError, match="1,001 different values"):
        target_of([f"c{n}" for n in range(1001)])


def test_any_column_can_serve_as_numbers_or_keys():
    table = read_table({"who": ["Al", "al ", None, "Bo"], "when": ["001", "002", "", "010"]})
    assert keys_of(table, "Who").tolist() == [0, 0, -1, 1]
    assert_array_equal(numbers_of(table, "when"), [1, 2, np.nan, 10])
    with pytest.raises(InputError, match="row 0 has 'Al'"):
        numbers_of(table, "who")


@pytest.mark.parametrize("damage", ["oops", "12..3", "inf", "1e39"])
def test_the_damage_that_training_met_is_missing_again_with_a_warning(damage):
    cells = [*AMOUNTS[:7], damage, *AMOUNTS[7:]]
    found, _ = infer(cells)
    encoder = Encoder(found.schema)
    rows = [{"x": cell, "other": 1} for cell in cells]
    matrix, (warning,) = encoder.encode(rows)
    assert_array_equal(matrix[:, 0], found.matrix[:, 0])
    assert f"{damage!r} in row 7" in warning
    assert np.isnan(encoder.encode(rows[7:8]).matrix[0, 0])
    assert damage.encode() not in msgspec.json.encode(found.schema)
    with pytest.raises(InputError, match="Row 61, column 'x'"):
        encoder.encode([*rows, {"x": "old", "other": 1}])


@pytest.mark.parametrize("names", [["a", "a"], [" a", "a"]])
@pytest.mark.parametrize("ignore", [[], ["a_2"]])
def test_a_frame_with_repeated_names_is_encoded_as_it_was_in_training(names, ignore):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=[*names, "y"])
    found = infer_schema(read_table(frame), "y", ignore=ignore)
    assert_array_equal(Encoder(found.schema).encode(frame).matrix, found.matrix)
