import datetime as dt
import decimal
import json
from contextlib import suppress
from pathlib import Path

import fastexcel
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from labelmend.errors import InputError
from labelmend.tables import Reading, as_text, open_table, write_frame
from labelmend.tables.workbooks import BOOLEAN, MOMENT, NUMBER, TEXT


def test_json_lines_with_late_keys_and_mixed_types(saved, copy):
    lines = ['{"id": 1, "label": 1, "x": 1.50}'] * 200 + ["", '{"id": "a7", "label": 2, "x": NaN, "v": [1, 2.5]}']
    table = open_table(saved("\r\n".join(lines), "in.jsonl"))
    assert table.schema == {"id": pl.String, "label": pl.Int64, "x": pl.Float64, "v": pl.List(pl.Float64)}
    assert table.read(["id", "v"]).rows()[-2:] == [("1", None), ("a7", [1.0, 2.5])]
    assert copy(table).read_bytes().startswith(b'{"id": 1, "label": 1, "x": 1.50, "clean":1,"p":0.25}\r\n')


def test_json_keeps_long_ids_and_half_an_emoji(saved, copy):
    table = open_table(
        saved('{"id": 123456789012345678901234, "label": "a\\ud83d"}\n{"id": 1, "label": "b"}', "a.json")
    )
    assert table.read().rows() == [("123456789012345678901234", "a?"), ("1", "b")]
    assert json.loads(copy(table.without(["id"])).read_text().splitlines()[0])["label"] == "a\ud83d"


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ([{"label": True}], [{"label": True, "clean": True, "p": 0.25}]),
        ({"v": 1, "data": [{"label": "a"}]}, {"v": 1, "data": [{"label": "a", "clean": "a", "p": 0.25}]}),
        ({"label": {"7": 2}}, {"label": {"7": 2}, "clean": {"7": 2}, "p": {"7": 0.25}}),
        ({"label": [2.5]}, {"label": [2.5], "clean": [2.5], "p": [0.25]}),
    ],
)
def test_a_json_document_keeps_its_shape(saved, copy, document, expected, indent):
    table = open_table(saved(json.dumps(document, indent=indent), "in.json"))
    assert json.loads(copy(table).read_text()) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.jsonl", '{"a": 1}\n\n{"a": 2', "line 3"),
        ("in.jsonl", '{"a": 1}\n[2]\n', "line 2"),
        ("in.json", '[\n{"a": 1},\n{"a"', "line 3"),
        ("in.json", "[1, 2]", "list of objects"),
        ("in.json", "[]", "no rows"),
        ("in.parquet", "PAR1 and no more", "cannot be read"),
        ("in.xlsx", "PK\x03\x04 and no more", "cannot be read"),
    ],
)
def test_damage_is_named(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        open_table(saved(content, name))


values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "label"]), inner),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.lists(st.fixed_dictionaries({"label": st.just("x")}, optional={"a": values, "": values}), min_size=1))
def test_any_json_rows_come_back(saved, copy, rows):
    table = open_table(saved("\n".join(map(json.dumps, rows)), "in.jsonl"))
    assert [len(as_text(cells)) for cells in table.read()] == [len(rows)] * len(table.columns)
    written = copy(table, overwrite=True).read_bytes().splitlines()
    assert list(map(json.loads, written)) == [row | {"clean": "x", "p": 0.25} for row in rows]


@settings(max_examples=150)
@given(values, st.integers(1, 60))
def test_any_json_gives_a_table_or_a_message(saved, copy, document, length):
    with suppress(InputError):
        table = open_table(saved(json.dumps(document)[:length], "in.json"))
        assert len(open_table(copy(table, label=table.columns[0], overwrite=True)).read()) == len(table.read())


@pytest.mark.parametrize(
    "label",
    [
        pa.array([1, None], pa.int8()),
        pa.array([True, False]),
        pa.array([1.0, 0.1], pa.float32()),
        pa.array(["a", "b"]),
        pa.array(["a", "b"]).dictionary_encode(),
        pa.array([dt.date(2020, 1, 2), None]),
        pl.Series(["a", "b"], dtype=pl.Enum(["b", "a"])).to_arrow(),
    ],
    ids=lambda label: str(label.type),
)
def test_parquet_keeps_types_and_metadata(tmp_path, copy, label):
    columns = {
        "label": label,
        "": pa.array([decimal.Decimal("1.50"), None]),
        "at": pa.array([1, 2], pa.timestamp("ns", "Asia/Taipei")),
        "a.b": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int32())),
        "id": pa.array([b"0" * 16, b"1" * 16], pa.uuid()),
    }
    pq.write_table(pa.table(columns, metadata={"by": "export"}), tmp_path / "in.parquet", compression="zstd")
    before = pq.ParquetFile(tmp_path / "in.parquet").read()
    after = pq.ParquetFile(copy(open_table(tmp_path / "in.parquet"))).read()
    assert after.drop_columns(["clean", "p"]).equals(before, check_metadata=True)
    assert (after["clean"].type, after["clean"].to_pylist()) == (before["label"].type, label.to_pylist())


def test_a_label_that_does_not_fit_makes_its_column_text(tmp_path, copy):
    pl.DataFrame({"label": [1, 2]}).write_parquet(tmp_path / "in.parquet")
    target = copy(open_table(tmp_path / "in.parquet"), labels=["1", "007"])
    assert pl.read_parquet(target)["clean"].to_list() == ["1", "007"]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_a_workbook_keeps_each_cells_type_its_title_and_its_footer(tmp_path, copy):
    cells = [1 / 3, 1e-12, "007", "1", "=1+1", True, dt.date(2020, 1, 2), "2020-01-02", dt.time(3, 4), "<r>x</r>"]
    rows = [
        ["Export"],
        [],
        ["cell", "n", "label"],
        *([cell, 1, 2] for cell in cells),
        [],
        ["x", 1, "b"],
        [],
        [None, 11],
    ]
    table = open_table(workbook(tmp_path / "in.xlsx", Data=rows))
    texts = ["0.3333333333333333", "1e-12", "007", "1", "=1+1", "true", "2020-01-02", "2020-01-02", "03:04:00"]
    assert table.read()["cell"].to_list() == [*texts, "<r>x</r>", "x"]

    written = open_table(copy(table), reading=Reading(sheet="data"))
    assert written.without(["clean", "p"]).read().equals(table.read())
    sheet = written.shards[0].source._cells()
    assert sheet.kinds[3:13, 0].tolist() == [NUMBER, NUMBER, TEXT, TEXT, TEXT, BOOLEAN, MOMENT, TEXT, MOMENT, TEXT]
    assert sheet.kinds[12:14, 3:].tolist() == [[NUMBER, NUMBER], [TEXT, NUMBER]]
    assert (sheet.text[0, 0], sheet.text[-1, 1]) == ("Export", "11")


def test_error_cells_are_not_lost(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["label", "x"])
        sheet.write(2, 1, "a")
        sheet.write_formula(2, 2, "=1/0", None, "#DIV/0!")
    assert open_table(tmp_path / "in.xlsx").read().rows() == [("a", "#DIV/0!")]


def test_the_sheet_is_found_by_its_columns(tmp_path):
    path = workbook(tmp_path / "in.xlsx", Blank=[], Old=[["text", "label"], ["a", 1]], New=[["text", "team"], ["b", 2]])
    assert open_table(path, expect=["Team"]).read().rows() == [("b", "2")]
    assert open_table(path, reading=Reading(sheet="Old", header=False)).read()["1"].to_list() == ["text", "a"]
    with pytest.raises(InputError, match="Old, New: pass --sheet"):
        open_table(path, expect=["text"])
    with pytest.raises(InputError, match="no sheet 'Neu': choose from Blank, Old, New"):
        open_table(path, reading=Reading(sheet="Neu"))
    with pytest.raises(InputError, match="no rows"):
        open_table(path, reading=Reading(sheet="Blank"))


def test_an_xls_workbook_is_read_and_comes_back_as_xlsx(copy):
    table = open_table(Path(__file__).with_name("orders.xls"), expect=["label"])
    assert table.columns == ["code", "note", "price", "day", "paid", "label"]
    assert table.read().rows() == [
        ("007", "déjà payé", "1.5", "2020-01-02", "true", "1"),
        ("008", "血压\n=1+1", "12", "2021-12-31", "false", "NA"),
        ("009", None, "-0.25", None, None, "2"),
    ]
    target = copy(table)
    written = open_table(target, expect=["label"])
    assert (target.suffix, target.read_bytes()[:2]) == (".xlsx", b"PK")
    assert written.without(["clean", "p"]).read().equals(table.read())
    sheet = written.shards[0].source._cells()
    assert sheet.text[0, 0] == "Orders"
    assert sheet.kinds[3].tolist() == [TEXT, TEXT, NUMBER, MOMENT, BOOLEAN, NUMBER, NUMBER, NUMBER]


@pytest.mark.parametrize(
    ("cells", "message"), [(["a", "b" * 40_000], "row 3, column 1 has 40,000"), (range(1_048_576), "1,048,576 rows")]
)
def test_a_workbook_cuts_nothing(tmp_path, monkeypatch, cells, message):
    monkeypatch.setattr("labelmend.tables.source.BATCH_ROWS", 2**20)
    with pytest.raises(InputError, match=message):
        write_frame(pl.DataFrame({"text": cells}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_our_own_tables_are_safe_in_a_spreadsheet(tmp_path):
    frame = pl.DataFrame({"text": ["=1+1", "@中", "-1"], "id": [1, 2, 12345678901234567]})
    write_frame(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == (
        '\ufefftext,id\r\n"\t=1+1",1\r\n"\t@中",2\r\n-1,12345678901234567\r\n'.encode()
    )
    write_frame(frame, tmp_path / "a.xlsx")
    sheet = fastexcel.read_excel(tmp_path / "a.xlsx").load_sheet(0).to_polars()
    assert sheet.rows() == [("=1+1", "1"), ("@中", "2"), ("-1", "12345678901234567")]
