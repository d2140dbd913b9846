"""However the table is saved, it gives the same schema, and the same rows to a trained model."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from ensemblist.schema.encoder import Encoder
from ensemblist.schema.infer import infer_schema
from ensemblist.tables.reading import read_table
from tests.tables.samples import HEADER, as_csv, infer, read, rows

CLEAN = as_csv()
TOP, *LINES = CLEAN.splitlines()
FRAME = pl.DataFrame(rows(), schema=HEADER, orient="row")
PANDAS = pd.DataFrame(rows(), columns=HEADER)


def joined(*lines):
    return "\n".join(lines) + "\n"


def written(write, **settings):
    write(file := io.BytesIO(), **settings)
    return file.getvalue()


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/table.csv", content)
        archive.writestr("__MACOSX/data/._table.csv", "\0")
        archive.writestr("README.txt", "About the table")
    return file.getvalue()


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def accounting(number):
    return f" ${number:,} " if number >= 0 else f" $({-number:,})"


VARIANTS = {
    "semicolons": as_csv(";"),
    "tabs": as_csv("\t"),
    "pipes": as_csv("|"),
    "aligned with spaces": as_csv("\t", csv.QUOTE_ALL).replace('"\t"', '"   "'),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "space after separator": as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "separator hint": "sep=;\n" + as_csv(";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": as_csv("\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,,,,,\n,,,,,,\n" + CLEAN,
    "title with a quote": 'Screens of 5" and up\n' + CLEAN,
    "export details": "Exported,2024-05-01\nRows,40\n\n" + CLEAN,
    "comments": "# Made by a script, on a Monday, for a test, by nobody\n" + CLEAN,
    "group names": "a,b,b,c,c,c,c\n" + CLEAN,
    "units row": joined(TOP, ",EUR,pieces,,,,", *LINES),
    "one unit": joined(TOP, ",$,-,,,,", *LINES),
    "empty rows": joined(TOP, "", *LINES[:9], ",,,,,,", "  ", *LINES[9:], ",,,,,,", ""),
    "second section": joined(TOP, *LINES[:9], "", "South", TOP, *LINES[9:]),
    "totals and source": CLEAN + 'Total,"1,234.5",99,,,,\n\nSource: our own books\n',
    "empty last columns": CLEAN.replace("\n", ",,\n"),
    "separator after each row": joined(TOP, *(line + "," for line in LINES)),
    "unnamed index": PANDAS.to_csv(),
    "index with no field": joined(TOP, *(f"{n},{line}" for n, line in enumerate(LINES, 1))),
    "padded names": joined(TOP.replace(",", " , "), *LINES),
    "padded cells": as_csv(**dict.fromkeys(HEADER, " {} ".format)),
    "decimal commas": as_csv(";", price=european, count=european),
    "quoted decimal commas": as_csv(price=lambda number: str(number).replace(".", ",")),
    "thousands commas": as_csv(price="{:,}".format, count="{:,}".format),
    "thousands spaces": as_csv(price=lambda number: european(number).replace(".", "\u202f") + " €"),
    "accounting": as_csv(price=accounting),
    "exponents": as_csv(price="{:.8E}".format, count="{:.1f}".format),
    "other booleans": as_csv(member=lambda flag: "Y" if flag else "n"),
    "day first": as_csv(day="{:%d/%m/%Y}".format),
    "month first": as_csv(day="{0.month}/{0.day}/{0:%y}".format),
    "dotted dates": as_csv(day="{:%d.%m.%Y}".format),
    "month names": as_csv(day="{:%b %d, %Y}".format),
    "midnights": as_csv(day="{}T00:00:00Z".format),
    "parquet": written(FRAME.write_parquet),
    "arrow file": written(FRAME.write_ipc),
    "arrow stream": written(FRAME.write_ipc_stream),
    "excel": written(FRAME.write_excel),
    "excel, away from the corner": written(FRAME.write_excel, position="C4"),
    "json": FRAME.write_json(),
    "json lines": FRAME.write_ndjson(),
    "json under a key": json.dumps({"rows": FRAME.to_dicts()}, default=str, indent=1),
    "json columns": json.dumps(FRAME.to_dict(as_series=False), default=str),
    "json split": json.dumps({"columns": HEADER, "data": rows()}, default=str),
    "json from pandas": PANDAS.astype({"day": str}).to_json(),
}
FRAMES = {
    "polars": FRAME,
    "lazy": FRAME.lazy(),
    "polars dtypes": FRAME.cast(
        {"city": pl.Categorical, "price": pl.Decimal(9, 2), "count": pl.UInt16, "day": pl.Datetime}
    ),
    "pandas": PANDAS,
    "pandas objects": PANDAS.astype(object),
    "pandas nullable": PANDAS.convert_dtypes(),
    "pandas arrow": FRAME.to_pandas(use_pyarrow_extension_array=True),
    "pandas dtypes": PANDAS.astype({"city": "category", "day": "datetime64[s, UTC]"}),
    "dicts": FRAME.to_dicts(),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return infer(tmp_path_factory.mktemp("clean"), CLEAN)


def assert_same(table, clean):
    found = infer_schema(table, "label")
    meaning = [[(c.name, c.type, c.levels) for c in it.schema.columns] for it in (found, clean)]
    assert meaning[0] == meaning[1]
    assert found.schema.target.classes == clean.schema.target.classes
    assert_array_equal(found.matrix, clean.matrix)
    assert_array_equal(found.target, clean.target)
    assert_array_equal(Encoder(clean.schema).encode(table).matrix, clean.matrix)
    return found


def test_the_clean_file_reads_as_written(clean):
    types = [column.type for column in clean.schema.columns]
    assert types == ["category", "number", "number", "date", "category", "boolean"]
    assert clean.matrix[:, 1:3].tolist() == [row[1:3] for row in rows()]
    assert clean.notes == []


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_like_the_clean_file(name, clean, tmp_path):
    found = assert_same(read(tmp_path, VARIANTS[name]), clean)
    assert_array_equal(Encoder(found.schema).encode(read(tmp_path, CLEAN)).matrix, clean.matrix)


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_reads_like_the_clean_file(name, clean):
    assert_same(read_table(FRAMES[name]), clean)
    assert_array_equal(Encoder(clean.schema).encode(FRAMES[name]).matrix, clean.matrix)


def test_letter_case_changes_no_row(clean, tmp_path):
    table = read(tmp_path, CLEAN.upper())
    assert_array_equal(Encoder(clean.schema).encode(table).matrix, clean.matrix)
    assert_array_equal(Encoder(clean.schema).encode_target(table), clean.target)
    assert_array_equal(infer_schema(table, "label").matrix, clean.matrix)
