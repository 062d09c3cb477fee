import datetime as dt
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelmend.errors import InputError
from labelmend.store import locate
from labelmend.tables import as_numbers, as_text, as_vectors, open_table, source, write_frame

ENDINGS = [".csv", ".tsv", ".csv.gz", ".json", ".jsonl", ".parquet", ".xlsx"]

texts = st.text(st.sampled_from("a0 ,;\t\"'\r\n=-@中\x01_<") | st.characters(codec="utf-8"), min_size=1, max_size=8)


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=15)
@given(st.lists(st.tuples(texts, st.integers(-(2**62), 2**62), st.floats(-1e30, 1e30)), min_size=1, max_size=6))
def test_values_survive_writing_and_writing_again(tmp_path, copy, ending, rows):
    frame = pl.DataFrame(rows, ["text", "label", "x"], orient="row")
    write_frame(frame, tmp_path / f"in{ending}", overwrite=True)
    table = open_table(tmp_path / f"in{ending}", expect=["label"])
    first = open_table(copy(table, overwrite=True), expect=["label"])
    second = open_table(copy(first.without(["clean", "p"]), f"again{ending}", overwrite=True), expect=["label"])
    assert second.read().equals(first.read())
    assert all(as_text(second.read()[cells.name]).equals(as_text(cells)) for cells in frame.select("text", "label"))
    assert as_numbers(second.read()["x"]).to_list() == frame["x"].to_list()


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_gives_the_same_features(tmp_path, copy, ending):
    frame = pl.DataFrame(
        {
            "label": [True, False],
            "day": [dt.date(1970, 1, 3), None],
            "at": [dt.datetime(1970, 1, 2, 12), dt.datetime(1970, 1, 1)],
            "*": [1.0, None],
            "vector": [[0.5, 1.0], None],
        }
    )
    cells = open_table(copy(open_table(frame), f"out{ending}")).read()
    assert [as_numbers(column).to_list() for column in cells][:4] == [[1, 0], [2, None], [1.5, 0], [1, None]]
    assert as_text(cells["at"]).to_list() == ["1970-01-02 12:00:00", "1970-01-01"]
    assert as_text(cells["clean"]).to_list() == ["true", "false"]
    np.testing.assert_array_equal(as_vectors(cells["vector"]), [[0.5, 1], [np.nan, np.nan]])


@pytest.mark.parametrize("ending", [".csv", ".jsonl", ".parquet"])
def test_batches_are_bounded_and_add_sees_each_once(tmp_path, workers, monkeypatch, ending):
    frame = pl.DataFrame({"text": ["a"] * 140_000 + [f"{n}{'b' * 100_000}" for n in range(60)]})
    write_frame(frame.with_row_index(), tmp_path / f"in{ending}")
    monkeypatch.setattr(source, "BATCH_BYTES", 2**22)
    monkeypatch.setattr("labelmend.tables.parquet.BATCH_BYTES", 2**22)
    table = open_table(tmp_path / f"in{ending}")
    batches = list(pickle.loads(pickle.dumps(table.shards[0])).batches(["text"]))
    assert all(len(batch) <= 131_072 and batch.estimated_size() <= 2**22 for batch in batches)
    assert pl.concat(batches).equals(frame)

    def add(batch, shard, start):
        assert batch.columns == []
        return pl.DataFrame({"row": np.arange(start, start + len(batch))})

    table.write(tmp_path / f"out{ending}", add, workers, needs=[])
    written = open_table(tmp_path / f"out{ending}").read(["row", "index"])
    assert written["row"].equals(written["index"])


def test_a_folder_is_written_shard_for_shard_or_as_one_file(tmp_path, saved, copy):
    shards = {
        "p10.csv": "label;x\nc;3\n",
        "p2.csv": "x,label\n1,a\n",
        "p3.csv": "x,label\n",
        "sub/p.tsv": "x\tlabel\n4\td",
    }
    for name, content in (shards | {"_SUCCESS": "", ".p.csv": "?", "notes.txt": "?"}).items():
        saved(content, f"in/{name}")
    table = open_table(tmp_path / "in")
    assert (table.suffix, table.read()["label"].to_list()) == ("", ["a", "c", "d"])
    folder = copy(table)
    assert sorted(str(path.relative_to(folder)) for path in folder.rglob("*.*")) == sorted(shards)
    assert (folder / "p10.csv").read_text() == "label;x;clean;p\nc;3;c;0.25\n"
    assert open_table(copy(table, "all.csv")).read().equals(open_table(folder).read())
    with pytest.raises(InputError, match="--overwrite"):
        copy(table)
    copy(table, overwrite=True)
    with pytest.raises(InputError, match="not a copy of these shards"):
        copy(table, "in", overwrite=True)


def test_globs_and_names_that_look_like_them(tmp_path, saved):
    saved("x\n1\n", "a1.csv")
    assert open_table(saved("x\n2\n", "a[1].csv")).read().item() == "2"
    assert len(open_table(tmp_path / "a*.csv").shards) == 2
    with pytest.raises(InputError, match="holds no"):
        open_table(tmp_path / "b*.csv")
    with pytest.raises(InputError, match="does not exist"):
        open_table(tmp_path / "b.csv")


def test_shards_share_types_and_a_stranger_is_named_at_once(tmp_path, saved):
    for number, cells in enumerate([[None], [1], [2.5]]):
        pl.DataFrame({"x": cells}).write_parquet(tmp_path / f"{number}.parquet")
    assert open_table(tmp_path).read()["x"].to_list() == [None, 1.0, 2.5]
    before = open_table(tmp_path).fingerprint()
    pl.DataFrame({"x": [1, 2]}).write_parquet(tmp_path / "0.parquet")
    assert open_table(tmp_path).fingerprint() != before
    pl.DataFrame({"y": [1]}).write_parquet(tmp_path / "0.parquet")
    with pytest.raises(InputError, match=r"0\.parquet has other columns .* lacks x and adds y"):
        open_table(tmp_path)
    saved("PAR1", "0.parquet")
    with pytest.raises(InputError, match=r"0\.parquet cannot be read"):
        open_table(tmp_path)


def test_a_key_may_be_missing_from_a_whole_shard_of_json(tmp_path, saved):
    saved('{"a": 1}\n', "1.jsonl")
    saved('{"a": "x", "b": true}\n', "2.jsonl")
    assert open_table(tmp_path).read().rows() == [("1", None), ("x", True)]


@pytest.mark.parametrize("ending", [".csv.gz", ".parquet", ".xlsx"])
def test_urls(tmp_path, workers, ending):
    root = f"memory://{tmp_path.name}"
    write_frame(pl.DataFrame({"x": ["a"]}), f"{root}/in/1{ending}")
    table = open_table(f"{root}/in/*{ending}")
    table.write(f"{root}/out", lambda batch, *_: batch.rename({"x": "y"}), workers)
    assert table.fingerprint()
    assert open_table(locate(f"{root}/out")).read().rows() == [("a", "a")]


def test_a_failed_write_leaves_nothing(tmp_path, saved, workers):
    table = open_table(saved("x\n1\n"))
    for name in ("out", "out.csv", "out.parquet", "out.xlsx"):
        with pytest.raises(ZeroDivisionError):
            table.write(tmp_path / name, lambda *_: 1 / 0, workers)
    with pytest.raises(InputError, match=r"cannot write out\.doc"):
        table.write(tmp_path / "out.doc", lambda *_: 1 / 0, workers)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_new_names_never_replace_a_column():
    table = open_table(pl.DataFrame({"Action": [1], "labelmend_reason": [1]}))
    assert table.free_names(["p"]) == ["p"]
    assert table.free_names(["action", "reason"]) == ["labelmend_labelmend_action", "labelmend_labelmend_reason"]


def test_csv_and_parquet_import_nothing_heavy(tmp_path):
    script = """
import sys, polars as pl
from labelmend.parallel import start_workers
from labelmend.tables import open_table, write_frame
for ending in (".csv", ".parquet"):
    write_frame(pl.DataFrame({"a": ["中"]}), "in" + ending)
    with start_workers() as workers:
        open_table("in" + ending).write("out" + ending, lambda b, *_: b.rename({"a": "b"}), workers, like={"b": "a"})
print(sys.modules.keys() & {"pandas", "charset_normalizer", "fastexcel", "xlsxwriter", "fsspec"})
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "set()"


def test_awkward_pandas_columns():
    frame = pd.DataFrame(
        {
            0: [1, "a", np.nan],
            1: pd.Categorical([3, None, 1]),
            "vector": [np.ones(2), None, np.zeros(2)],
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            "bin": pd.cut([1, 2, 3], [0, 2, 4]),
        }
    )
    cells = open_table(frame, expect=[0]).read()
    assert cells.row(0) == ("1", 3, [1.0, 1.0], "2020-01", "(0, 2]")
    assert cells.row(1)[:3] == ("a", None, None)


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series([2, 1], dtype="int8"),
        pd.Series([2, None], dtype="Int32"),
        pd.Series([True, False]),
        pd.Series([1.0, np.nan]),
        pd.Series(["a", None]),
        pd.Series([1, "a"]),
        pd.Series([True, None]),
        pd.Series(pd.Categorical(["a", None], ["z", "a"], ordered=True)),
        pd.Series(pd.Categorical([7, 5])),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_pandas_gets_its_types_and_index_back(labels):
    frame = labels.to_frame(5).set_axis(pd.MultiIndex.from_tuples([("b", 1), ("b", 1)]))
    table = open_table(frame)
    result = table.extended(as_text(table.read()["5"]).to_frame("clean"), like={"clean": "5"})
    pd.testing.assert_series_equal(result["clean"], frame[5].rename("clean"))
    assert (list(result.columns), list(frame.columns)) == ([5, "clean"], [5])


@pytest.mark.parametrize(
    ("labels", "added", "dtype", "values"),
    [
        (pd.Series([1, 2]), ["2", None], "Int64", [2]),
        (pd.Series([1, 2]), ["2", "b"], "str", ["2", "b"]),
        (pd.Series(["a", "a"], dtype="category"), ["a", "b"], "category", ["a", "b"]),
    ],
)
def test_pandas_types_widen_for_new_labels(labels, added, dtype, values):
    clean = open_table(labels.to_frame("y")).extended(pl.DataFrame({"clean": added}), like={"clean": "y"})["clean"]
    assert (clean.dtype, clean.dropna().tolist()) == (dtype, values)


def test_polars_and_arrow_come_back_as_they_were():
    added, like = pl.DataFrame({"clean": ["b"]}), {"clean": "y"}
    lazy = open_table(pl.LazyFrame({"y": ["a"]}, {"y": pl.Enum(["a"])})).extended(added, like=like)
    assert lazy.collect().schema["clean"] == pl.Enum(["a", "b"])
    arrow = open_table(pa.table({"y": pa.array(["a"]).dictionary_encode()})).extended(added, like=like)
    assert (arrow["clean"].type, arrow["clean"].to_pylist()) == (arrow["y"].type, ["b"])
    with pytest.raises(InputError, match="int is not a table"):
        open_table(3)


def test_a_pandas_column_named_fs_does_not_make_a_path():
    frame = pl.DataFrame({"fs": ["ext4", "xfs"]}).to_pandas()
    assert open_table(frame).read()["fs"].to_list() == ["ext4", "xfs"]
