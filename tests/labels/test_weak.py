import pickle

import pandas as pd
import polars as pl
import pytest

import labelmend
from labelmend.labels.weak import Poles, choose_labelers, label_texts

ROWS = pl.DataFrame({"id": ["007", "2", "3", "4"], "body": ["great :)", "awful :)", None, "bad"]})


@pytest.fixture
def data(tmp_path):
    ROWS.write_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv"


def test_the_command_keeps_every_cell_and_reports(cli, data, tmp_path):
    said = cli("weak", data, "--text", "Body", "-o", tmp_path / "out.csv").err
    written = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert written.select(ROWS.columns).equals(ROWS)
    assert written["weak_emoticons"].to_list() == ["positive", "positive", None, None]
    assert written["weak_lexicon"].to_list() == ["positive", "negative", None, "negative"]
    assert "3 of 4 rows have a weak label; sources conflict on 1." in said
    assert "already exists" in cli("weak", data, "--text", "body", "-o", tmp_path / "out.csv", code=2).err


def test_shards_give_what_a_frame_does(tmp_path, topics):
    rows = topics(rows=300).with_columns(gold=pl.when(pl.int_range(300) % 2 == 0).then("gold"))
    (tmp_path / "in").mkdir()
    for number, part in enumerate(rows.iter_slices(100)):
        part.write_parquet(tmp_path / "in" / f"{number}.parquet")
    options = {"text": "text", "trusted": "gold", "induce": True, "emoticons": True}
    whole, streamed = (
        labelmend.weak(rows, **options),
        labelmend.weak(tmp_path / "in", output=tmp_path / "out", **options),
    )
    assert streamed.table.equals(whole.table)
    assert streamed.summary == whole.summary
    induced = whole.summary["sources"]["weak_induced"]
    assert induced["right"] > 0.7 * induced["checked"] > 0


def test_a_saved_dictionary_can_be_used_again(cli, tmp_path, topics):
    (rows := topics()).write_csv(data := tmp_path / "data.csv")
    words = tmp_path / "words.csv"
    cli("weak", data, "--text", "text", "--trusted", "gold", "--save-lexicon", words, "-o", tmp_path / "out.csv")
    again = labelmend.weak(rows, text="text", lexicon=words).table
    assert (again["weak_lexicon"] == again["gold"]).sum() > 0.6 * len(rows)


def test_labels_take_the_trusted_columns_type_and_the_index_is_kept():
    frame = pd.DataFrame({"text": [":)", ":("], "stars": [1, 1], "weak_emoticons": 5}, index=["a", "b"])
    result = labelmend.weak(frame, text="text", emoticons=True, trusted="stars", positive=1, negative=0)
    assert result.table["labelmend_weak_emoticons"].to_dict() == {"a": 1, "b": 0}
    assert result.summary["sources"]["labelmend_weak_emoticons"]["right"] == 1


def test_a_class_that_the_trusted_rows_call_otherwise_is_pointed_out():
    result = labelmend.weak(ROWS.with_columns(gold=pl.lit("up")), text="body", trusted="gold", positive="Up")
    assert result.summary["unknown_labels"] == ["negative"]
    assert "--negative" in repr(result)


def test_an_empty_shard_is_copied_with_the_new_columns(tmp_path):
    (tmp_path / "in").mkdir()
    ROWS.write_csv(tmp_path / "in" / "a.csv")
    ROWS.clear().write_csv(tmp_path / "in" / "b.csv")
    rules = pl.DataFrame({"label": ["x"], "regex": ["bad"]})
    labelmend.weak(
        tmp_path / "in", text="body", emoticons=True, lexicon="english", rules=rules, output=tmp_path / "out"
    )
    assert (tmp_path / "out" / "b.csv").read_text() == "id,body,weak_emoticons,weak_lexicon,weak_rules\n"


def test_labelers_pickle_for_a_cluster():
    rules = pl.DataFrame({"label": ["x"], "keyword": ["bad"]})
    labelers = choose_labelers(Poles("up", "down"), emoticons=True, lexicon="english", rules=rules, usual=True)
    assert label_texts(pickle.loads(pickle.dumps(labelers)), ROWS["body"]).row(3) == (None, "down", "x")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--induce"], "--trusted"),
        (["--positive", "A b", "--negative", "a B"], "two different classes"),
        (["--trusted", "body"], "cannot be the text"),
        (["--lexicon", "nowhere.csv"], "nowhere.csv"),
    ],
)
def test_mistakes(cli, data, tmp_path, options, message):
    assert message in cli("weak", data, "--text", "body", *options, "-o", tmp_path / "out.csv", code=2).err
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("streamed", [False, True])
def test_rules_of_one_source_that_disagree_count_as_a_conflict(tmp_path, streamed):
    rules = pl.DataFrame({"label": ["cat", "dog"], "keyword": ["purr", "bark"]})
    texts = pl.DataFrame({"text": ["purr", "purr and bark", "bark then purr", "silence"]})
    found = labelmend.weak(texts, text="text", rules=rules, output=tmp_path / "out.csv" if streamed else None)
    assert found.table["weak_rules"].to_list() == ["cat", None, None, None]
    assert found.summary["conflicts"] == found.summary["sources"]["weak_rules"]["conflicts"] == 2
