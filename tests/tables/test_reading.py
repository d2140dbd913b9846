import contextlib
import gzip
import io
import random
import struct
import zipfile

import polars as pl
import pytest
import xlsxwriter

from ensemblist.errors import InputError, LimitError
from ensemblist.tables import limits, reading
from ensemblist.tables.options import ReadOptions
from ensemblist.tables.reading import read_batches, read_bytes, read_table
from tests.tables.samples import HEADER, as_csv, infer, read

NO_HEADER = as_csv().partition("\n")[2]


@pytest.mark.parametrize(
    "content",
    [NO_HEADER, "1.5,2,0\n3,4,1\n", "red,big\nblue,small\nred,small\n", "?,4,a\n1,5,b\n2,6,c"],
)
def test_a_file_with_no_header_is_refused_with_the_option(content, tmp_path):
    with pytest.raises(InputError, match=r"no header row.*--names.*--no-header"):
        read(tmp_path, content)
    assert len(read(tmp_path, content, header=False)) == len(content.splitlines())


@pytest.mark.parametrize("content", [NO_HEADER, as_csv().upper()])
def test_stated_names_lose_no_row(content, tmp_path):
    assert read(tmp_path, content, names=HEADER).frame.shape == (40, 7)
    with pytest.raises(InputError, match="2 names, but the table has 7"):
        read(tmp_path, content, names=["a", "b"])


@pytest.mark.parametrize(
    "header", ["0,1,2", "0,1,target", "size,2019,2020", "1st,2nd,3rd", "2024-01,2024-02,Mar 2024"]
)
def test_numbers_can_be_names(header, tmp_path):
    table = read(tmp_path, f"{header}\n5.5,7,1\n6.5,8,0\n")
    assert table.frame.columns == header.split(",")


def test_odd_names_stay_distinct_and_unchanged(tmp_path):
    names = ["a,b", "a:b", "a_b", "x[0]", "возраст", "^a.*$", "*", "A_B", "label"]
    frame = pl.DataFrame({name: [n + 0.5, 1, 2] for n, name in enumerate(names)})
    assert [column.name for column in infer(tmp_path, frame.write_csv()).schema.columns] == names[
        :-1
    ]


def test_repeated_and_blank_names_are_numbered(tmp_path):
    table = read(tmp_path, "a,a,a_2,,b\n1,2,3,4,5\n")
    assert table.frame.columns == ["a", "a_3", "a_2", "column_4", "b"]


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [
        *((cell, "cp1252") for cell in ["£5", "5 €", "café", "España", "ação à", "“it’s”", "m²"]),
        ("Москва Казань Новосибирск", "cp1251"),
        ("東京と大阪のあいだ", "cp932"),
        ("Zürich 👩\u200d🎨 ✅", "utf-8"),
    ],
)
def test_short_files_are_decoded_rightly(cell, encoding, tmp_path):
    assert read(tmp_path, f"a,b\n{cell},1\n".encode(encoding)).frame.item(0, 0) == cell


def test_options_settle_what_the_file_cannot(tmp_path):
    content = "x:y:z\n1:2:3\na:b\nŁódź:1\n".encode("cp1250")
    table = read(tmp_path, content, separator=":", encoding="cp1250", skip_rows=2)
    assert table.frame.to_dicts() == [{"a": "Łódź", "b": "1"}]


def test_inch_marks_and_line_breaks_stay_in_their_cells(tmp_path):
    table = read(tmp_path, 'a,b\n5" pipe,1\n"two\nlines",2\n6" pipe,3\n')
    assert table.frame["a"].to_list() == ['5" pipe', "two\nlines", '6" pipe']


@pytest.mark.parametrize(
    ("written", "cell"),
    [
        (r'"a \"b\", é \\"', 'a "b", é \\'),
        (r'"5\" disk"', '5" disk'),
        (r'"C:\\dir\"', "C:\\\\dir\\"),
        (r'"{""a"": ""\""b\""""}"', r'{"a": "\"b\""}'),
        (r'"TV 5\""', 'TV 5"'),
        (r'{"t":["p";"x\"y";"z"]}', r'{"t":["p";"x\"y";"z"]}'),
        ('x;="007";y', 'x;="007";y'),
        ('="00501"', "00501"),
        ('"=""00501"""', "00501"),
        ('"<a x=""1"">"', '<a x="1">'),
    ],
)
def test_each_way_of_quoting_gives_the_cell_that_was_meant(written, cell, tmp_path):
    content = f"n,a,b\n1,{written},2\n3,{written},4\n"
    rows = [("1", cell, "2"), ("3", cell, "4")]
    assert read(tmp_path, content).frame.rows() == rows
    assert read_bytes(content.encode(), "csv").frame.rows() == rows


def test_other_ways_of_quoting_read_the_same_whole_and_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_BATCH_BYTES", 1000)
    rows = '1,"a \\"b\nc\\" d\ne"\n2,"5\\" x\ny\nz"\n3,"C:\\\\dir"\n4,="007"\n'
    content = 'n,"the \\"a\\" cell"\n' + "0,plain\n" * 500 + rows * 200
    (tmp_path / "quoted.csv").write_text(content)
    whole = read_table(tmp_path / "quoted.csv").frame
    last_cells = ['a "b\nc" d\ne', '5" x\ny\nz', "C:\\\\dir", "007"]
    assert whole['the "a" cell'].to_list() == ["plain"] * 500 + last_cells * 200
    batches = read_batches(tmp_path / "quoted.csv", ReadOptions())
    assert pl.concat(batch.table.frame for batch in batches).equals(whole)
    assert read_bytes(content.encode(), "csv").frame.equals(whole)


def test_a_header_that_starts_as_compressed_data_does_is_text(tmp_path):
    assert read(tmp_path, "x^2,y\n1,2\n").frame.to_dicts() == [{"x^2": "1", "y": "2"}]


def test_standard_input_that_cannot_be_mapped_is_read(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n1,2\n")))
    assert read_table("-").frame.rows() == [("1", "2")]


@pytest.mark.parametrize("last", ["7,é,8", "7,é,", "7,é"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_what_comes_only_at_the_end_of_a_long_file_is_seen(last, encoding, tmp_path):
    table = read(tmp_path, ("a,b,c\n" + "1,x,2\n" * 100_000 + last).encode(encoding))
    assert table.frame.item(-1, "b") == "é"
    assert any("Too few fields" in note for note in table.notes) == (last == "7,é")


def test_short_rows_are_reported(tmp_path):
    table = read(tmp_path, "a,b,c\n1,2,\n\n3,4\n5,6,7\n")
    assert table.notes == [
        "Skipped row 3: empty.",
        "Too few fields in row 4: the last cells count as missing.",
    ]


def test_a_last_row_that_only_looks_like_a_footer_is_kept(tmp_path):
    assert len(read(tmp_path, "a,b\nTotal,1\nPart,2\nTotal,3\n")) == 3
    assert len(read(tmp_path, "a,b\nRome,1\nOslo,2\nNew York,\n")) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n3,4\n\n5,6,7\n8,9\n", "Row 5 has 3 fields"),
        ('a,b\n1,2\n3,"4\n5,6\n', "Row 3 opens a quote"),
        ('{"a": 1}\n{"a": 2}\n{"a": }\n', "Line 3 is not valid JSON"),
        ('```json\n[{"a": 1, "b": 2}]\n```', "Line 1 is not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (gzip.compress(as_csv().encode())[:-30], "cut short"),
        (b"PAR1 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "damaged"),
        (random.Random(0).randbytes(5000), "not text|not a table"),
    ],
    ids=range(10),
)
def test_a_broken_file_gets_its_cause(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_missing_file_gets_the_nearest_name(tmp_path):
    (tmp_path / "sales.csv").touch()
    with pytest.raises(InputError, match=r"does not exist. Did you mean 'sales.csv'"):
        read_table(tmp_path / "sale.csv")


def test_a_workbook_is_read_past_its_cover_sheet_and_title(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Our sales")
        sheet = book.add_worksheet("Data")
        for idx, row in enumerate([["Sales"], [], ["a", "b"], [1 / 3, 2], [], [0.5, "n/a"]]):
            sheet.write_row(idx, 0, row)
    table = read_table(tmp_path / "book.xlsx")
    assert table.frame.rows() == [(1 / 3, 2), (0.5, None)]
    assert table.row_numbers.tolist() == [4, 6]
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(tmp_path / "book.xlsx", ReadOptions(sheet="Dta"))


def test_limits_are_refused(tmp_path, monkeypatch):
    with pytest.raises(LimitError, match="50,001 columns"):
        read(tmp_path, ",".join(f"c{idx}" for idx in range(50_001)))
    monkeypatch.setattr(limits, "ANY_EXPANSION_BYTES", 1 << 20)
    bomb = b"a,b\n" + b"0,0\n" * 2_000_000
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packing:
        packing.writestr("bomb.csv", bomb)
    for packed in (gzip.compress(bomb), archive.getvalue()):
        with pytest.raises(LimitError, match="unpacks to more"):
            read(tmp_path, packed)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_batches_join_up_to_the_whole_table(encoding, tmp_path, monkeypatch):
    lines = [f'{n},"a\r\n""{"é" * (n > 150)}b"""\r\n' + "\r\n" * (n % 50 == 0) for n in range(300)]
    whole = read(tmp_path, "".join(["Title\r\nn,text\r\n", *lines]).encode(encoding))
    monkeypatch.setattr(reading, "_BATCH_BYTES", 1000)
    parts = [batch.table for batch in read_batches(tmp_path / "table", ReadOptions())]
    assert len(parts) > 3
    assert len(whole) == 300
    assert pl.concat(part.frame for part in parts).equals(whole.frame)
    assert [n for part in parts for n in part.row_numbers] == whole.row_numbers.tolist()


def test_a_request_keeps_its_rows_of_nulls():
    table = read_bytes(b"\xef\xbb\xbfa;b\r\n1;2\r\n;\r\n\r\n", "csv")
    assert table.frame.to_dict(as_series=False) == {"a": ["1", None], "b": ["2", None]}


def arrow(frame, compression="uncompressed"):
    return frame.write_ipc_stream(None, compression=compression).getvalue()


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
def test_an_arrow_request_is_held_to_its_rows(compression):
    frame = pl.DataFrame({"a": range(50), "b": pl.Series(["x", "y"] * 25, dtype=pl.Categorical)})
    assert read_bytes(arrow(frame, compression), "arrow", 50).frame.equals(frame)
    with pytest.raises(LimitError, match="limit of 49"):
        read_bytes(arrow(frame, compression), "arrow", 49)


def test_an_arrow_request_that_declares_a_vast_buffer_is_refused():
    body = arrow(pl.DataFrame({"a": [0.0] * 77}), "zstd")
    forged = body.replace(struct.pack("<q", 77 * 8), struct.pack("<q", 1 << 40))
    with pytest.raises(LimitError):
        read_bytes(forged, "arrow", 100)


def test_a_cut_arrow_request_never_gives_some_of_its_rows():
    body = arrow(pl.DataFrame({"a": [1.0, 2.0], "b": ["x", None]}))
    for end in range(0, len(body), 5):
        with contextlib.suppress(InputError):
            assert len(read_bytes(body[:end], "arrow", 100)) in (0, 2)


@pytest.mark.parametrize("later", ['5" disk', '"Small tv', '"a, b"'])
def test_an_open_quote_does_not_swallow_the_rows_up_to_a_later_one(later, tmp_path):
    with pytest.raises(InputError, match="Row 3 opens a quote"):
        read(tmp_path, f'n,item,y\n1,tv,0\n2,"Big tv,1\n3,tv,0\n4,{later},1\n5,tv,0\n')


def test_a_stray_quote_does_not_make_a_block_end_within_a_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_BATCH_BYTES", 500)
    content = 'n,note\n0,5" disk\n' + '1,"one\ntwo ""2""\nthree"\n' * 200
    (path := tmp_path / "table.csv").write_text(content)
    notes = [it for batch in read_batches(path, ReadOptions()) for it in batch.table.frame["note"]]
    assert notes == ['5" disk'] + ['one\ntwo "2"\nthree'] * 200


@pytest.mark.parametrize(
    "content",
    [
        "a | b\n--+--\nx | 1\ny | 2\n(2 rows)\n",
        "| a | b |\n|:---|---:|\n| x | 1 |\n| y | 2 |\n",
        "a,b\nx,1\ny,2\n2 rows selected.\n",
        "a,b\nx,1\ny,2\nTotal,3\nAverage,1.5\n",
        "\ufeffa,b\nx,1\n\ufeffa,b\ny,2\n",
    ],
    ids=["psql", "markdown", "row count", "average", "joined files"],
)
def test_what_tools_write_among_the_rows_is_no_data(content, tmp_path):
    assert read(tmp_path, content).frame["a"].str.strip_chars().to_list() == ["x", "y"]


@pytest.mark.parametrize(("last", "n_rows"), [(",78,", 12), (",79,", 13), ("x,78,", 13)])
def test_a_total_with_no_label_is_known_by_its_sum(last, n_rows, tmp_path):
    rows = "".join(f"x,{n},yes\n" for n in range(1, 13))
    assert len(read(tmp_path, f"a,b,c\n{rows}{last}\n")) == n_rows
