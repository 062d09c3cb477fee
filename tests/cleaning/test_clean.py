"""The main job, from the user's side."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits

import labelmend

ADDED = ["clean_label", "suggested_label", "error_probability", "action", "reason"]


def clean(data, **options):
    return labelmend.clean(data, **{"label": "label", "ignore": "gold"} | options)


def wrong(table):
    return (table["clean_label"] != table["gold"]).mean()


def test_the_command_writes_a_run(tmp_path, topics, cli):
    data = topics()
    data.write_csv(tmp_path / "in.csv")
    before = (tmp_path / "in.csv").read_bytes()
    outcome = cli("clean", tmp_path / "in.csv", "--label", "label", "--text", "text", "-o", tmp_path / "run")
    cleaned = pl.read_csv(tmp_path / "run" / "cleaned.csv")
    summary = json.loads((tmp_path / "run" / "summary.json").read_text())
    assert cleaned.columns == data.columns + ADDED
    assert cleaned.select(data.columns).equals(data)
    assert wrong(cleaned) < 0.01
    assert summary["actions"]["fix"] == (cleaned["clean_label"] != cleaned["label"]).sum()
    assert summary["noise"]["estimate"] == pytest.approx((data["label"] != data["gold"]).mean(), abs=0.02)
    assert outcome.out == ""
    assert f"{summary['actions']['fix']} fixed" in outcome.err
    assert (tmp_path / "in.csv").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "run"]


def test_a_reason_quotes_the_rows_own_words(topics):
    table = clean(topics()).table
    for text, suggested, reason in table.filter(action="fix").select("text", "suggested_label", "reason").iter_rows():
        assert reason.startswith(f"Points to {suggested}: words '")
        assert reason.split("'")[1] in text
    assert table.filter(action="keep")["reason"].is_null().all()


def test_tables_with_categories_and_gaps_are_corrected():
    rng, digits = np.random.default_rng(0), load_digits()
    gold = digits.target[:900]
    label = np.where(rng.random(900) < 0.2, rng.integers(0, 10, 900), gold)
    pixels = np.where(rng.random((900, 64)) < 0.03, np.nan, digits.data[:900])
    data = pl.DataFrame(pixels).with_columns(pen=pl.Series(rng.choice(["red", "blue"], 900)), label=label, gold=gold)
    result = clean(data)
    assert wrong(result.table) < 0.035
    assert result.summary["columns"]["pen"] == "category"
    assert result.table.filter(action="fix")["reason"].str.contains(r"column_\d+ = ").all()


def test_text_and_numbers_are_used_together(topics):
    data = topics(800, classes=2, noise=0)
    rng = np.random.default_rng(0)
    large = rng.random(800) < 0.5
    data = data.with_columns(size=3 * large + rng.normal(0, 0.5, 800), gold=pl.col("gold") + pl.Series(large).cast(str))
    data = data.with_columns(
        label=pl.when(pl.int_range(800) % 7 == 0).then(pl.col("gold").shuffle(0)).otherwise("gold")
    )
    assert wrong(clean(data).table) < 0.015


def test_traditional_and_simplified_text_get_the_same_decisions():
    words = {"頭痛": "头痛", "發燒": "发烧", "藥": "药", "關節": "关节", "骨頭": "骨头", "腫": "肿"}
    rng, lists = np.random.default_rng(0), np.reshape(list(words), (2, 3))
    gold = np.arange(300) % 2
    texts = pl.Series([f"{chr(0x3400 + at)}X光{''.join(rng.choice(lists[own], 3))}{at}" for at, own in enumerate(gold)])
    data = pl.DataFrame({"text": texts, "gold": gold, "label": gold ^ (np.arange(300) % 11 == 0)})
    traditional = clean(data, text="text").table
    simplified = clean(data.with_columns(text=texts.str.replace_many(words)), text="text").table
    assert (traditional["error_probability"].arg_sort().tail(28) % 11 == 0).mean() > 0.8
    assert traditional["error_probability"].equals(simplified["error_probability"])


@pytest.mark.parametrize("noise", [0.1, 0.4])
def test_error_probabilities_are_calibrated(noise):
    rng = np.random.default_rng(1)
    gold = rng.integers(0, 3, 8000)
    label = (gold + (rng.random(8000) < noise) * rng.integers(1, 3, 8000)) % 3
    data = pl.DataFrame(2.5 * np.eye(3)[gold] + rng.normal(size=(8000, 3))).with_columns(label=label, gold=gold)
    risks = clean(data, assume_noise=True).table["error_probability"].to_numpy()
    assert np.abs(np.bincount((risks * 9.999).astype(int), risks - (label != gold))).sum() / 8000 < 0.03


def test_noise_from_each_class_to_the_next_is_found(topics):
    data = topics(1200, noise=0)
    data = data.with_columns(
        label=pl.when(pl.int_range(1200) % 5 == 0).then(pl.col("gold").shift(-1)).otherwise("gold")
    )
    assert wrong(clean(data).table) < 0.01


def test_labels_of_random_rows_are_found_among_uneven_classes(topics):
    row = pl.int_range(pl.len())
    data = topics(4000, noise=0).filter((row // 4) % 10 < pl.Series([10, 4, 2, 1] * 1000))
    data = data.with_columns(label=pl.when(row % 4 == 0).then(pl.col("gold").shuffle(0)).otherwise("gold"))
    assert wrong(clean(data).table) <= (data["label"] != data["gold"]).mean()
    assert wrong(clean(data, assume_noise=True).table) < 0.03


def test_right_labels_are_left_alone(topics):
    assert clean(topics(noise=0)).summary["actions"]["fix"] <= 1


def test_many_classes_keep_only_a_few_candidates(topics):
    assert wrong(clean(topics(2400, classes=60)).table) < 0.01


@settings(max_examples=6)
@given(st.randoms(), st.sampled_from(["auto", "polish"]), st.sampled_from([1, 3]))
def test_neither_row_order_nor_jobs_change_the_result(topics, random, method, jobs):
    data = topics(240).with_columns(amount=pl.int_range(240) % 7 / 3)
    data = pl.concat([data, data.head(30).with_columns(pl.col("label").reverse())])
    order = random.sample(range(len(data)), len(data))
    assert clean(data[order], method=method, jobs=jobs).table.equals(clean(data, method=method).table[order])


def test_holdout_rows_are_scored_but_never_learned_from_or_fixed(topics):
    data = topics().with_columns(split=pl.Series(["train", "train", "test"] * 200))
    test = pl.col("split") == "test"
    table = clean(data, holdout="split").table
    held = table.filter(test)
    assert held["clean_label"].equals(held["label"])
    assert (held.filter(pl.col("label") != pl.col("gold"))["action"] == "review").all()
    other = clean(
        data.with_columns(label=pl.when(test).then(pl.lit("login")).otherwise("label")), holdout="split"
    ).table
    assert other.filter(~test).equals(table.filter(~test))


def test_rows_of_a_group_share_a_fold(topics):
    data = topics(900, noise=0).with_columns(writer=pl.int_range(900) % 61)
    signature = pl.format("yours sincerely {}, session {}x floor {}y", "writer", "writer", "writer")
    careless = pl.when(pl.col("writer") < 6).then(pl.lit("login")).otherwise("gold")
    data = data.with_columns(text=pl.col("text") + " " + signature, label=careless)
    grouped, plain = (clean(data, assume_noise=True, **own).table for own in ({"group": "writer"}, {"text": "text"}))
    assert wrong(grouped) < 0.035 < 0.06 < wrong(plain)


def test_min_confidence_only_moves_fixes_to_review(topics):
    bold, cautious = (clean(topics(), min_confidence=least).table for least in (0.25, 1))
    assert cautious["clean_label"].equals(cautious["label"])
    assert cautious["action"].equals(bold["action"].replace("fix", "review"))
    assert cautious["suggested_label"].equals(bold["suggested_label"])


def test_deciding_again_learns_nothing_and_equals_a_fresh_run(tmp_path, topics, cli, monkeypatch):
    topics().write_csv(tmp_path / "in.csv")
    clean(tmp_path / "in.csv", output=tmp_path / "a")
    clean(tmp_path / "in.csv", output=tmp_path / "b", min_confidence=0.9999)
    (tmp_path / "a" / "notes.txt").write_text("mine")
    monkeypatch.setattr("labelmend.cleaning.pipeline.learn", None)
    cli("decide", tmp_path / "a", "--min-confidence", 0.9999)
    for name in ("cleaned.csv", "summary.json", "report.html"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    assert (tmp_path / "a" / "notes.txt").read_text() == "mine"


def test_deciding_again_refuses_a_sorted_table(tmp_path, topics, cli):
    clean(topics(), output=tmp_path / "run")
    pl.read_parquet(tmp_path / "run" / "cleaned.parquet").sort("text").write_parquet(
        tmp_path / "run" / "cleaned.parquet"
    )
    assert "edited or sorted" in cli("decide", tmp_path / "run", "--min-confidence", 1, code=2).err


@pytest.mark.parametrize("dtype", ["int8", "Int64", "bool", "category", "float64"])
def test_pandas_gets_its_types_and_index_back(topics, dtype):
    data = topics(300, classes=2)
    labels = pd.array((data["label"] == "billing").cast(int).to_list()).astype(dtype)
    frame = pd.DataFrame({"text": data["text"].to_list(), "label": labels}, index=[f"r{at % 200}" for at in range(300)])
    table = labelmend.clean(frame, label="label").table
    pd.testing.assert_frame_equal(table[["text", "label"]], frame)
    assert table["clean_label"].dtype == table["suggested_label"].dtype == frame["label"].dtype
    assert (table["clean_label"].astype(bool).to_numpy() != (data["gold"] == "billing").to_numpy()).mean() < 0.02


def test_arrow_comes_back_as_arrow_and_a_result_can_be_saved(topics, tmp_path):
    result = clean(topics().to_arrow())
    result.save(tmp_path / "run")
    assert isinstance(result.table, pa.Table)
    assert labelmend.open_run(tmp_path / "run").table.equals(pl.DataFrame(result.table))


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "json", "xlsx", "csv.gz"])
def test_every_format_gives_the_same_decisions(tmp_path, topics, ending):
    from labelmend.tables import write_frame

    data = topics(200).with_columns(amount=pl.int_range(200) % 9 / 4, paid=pl.int_range(200) % 3 == 0)
    write_frame(data, tmp_path / f"in.{ending}")
    result = clean(tmp_path / f"in.{ending}", output=tmp_path / "run")
    assert (tmp_path / "run" / f"cleaned.{ending}").exists()
    assert result.table.select(ADDED[:4]).equals(clean(data).table.select(ADDED[:4]))


def test_cleaning_a_cleaned_table_loses_nothing_and_learns_nothing_from_it(topics):
    first = clean(topics()).table
    second = clean(first).table
    assert second.select(first.columns).equals(first)
    assert second["labelmend_error_probability"].equals(first["error_probability"], check_names=False)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,label\na,x\n", ["--label", "lable"], "did you mean 'label'"),
        ("", ["--label", "label"], "empty"),
        ("text,label\n" + "a,x\n" * 20, ["--label", "label"], "one class, 'x'"),
        ("text,label\na,x\nb,y\n", ["--label", "label"], "needs 10 or more"),
        ("label\n" + "x\ny\n" * 20, ["--label", "label"], "no column to learn from"),
        ("text,label\n" + "".join(f"a,{n / 7:.3f}\n" for n in range(60)), ["--label", "label"], "continuous"),
        ("text,label\na,x\n", [], "--label"),
        ("text,label\na,x\n", ["--label", "label", "--text", "label"], "another job"),
        ("text,label\na,x\n", ["--label", "label", "--method", "magic"], "auto, polish"),
        ("text,label\na,x\n", ["--label", "label", "--min-confidence", "90"], "from 0 to 1"),
        (
            "text,label,h\n" + "a,x,maybe\nb,y,\n" * 9,
            ["--label", "label", "--text", "text", "--holdout", "h"],
            "'maybe'",
        ),
    ],
)
def test_a_mistake_exits_2_with_one_line(tmp_path, cli, content, options, message):
    (tmp_path / "in.csv").write_text(content)
    error = cli("clean", tmp_path / "in.csv", *options, "-o", tmp_path / "run", code=2).err
    assert message in error
    assert error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_nothing_is_overwritten_unasked(tmp_path, cli):
    arguments = ("clean", "examples/tickets.csv", "--label", "team", "-o")
    cli(*arguments, tmp_path / "run")
    assert "--overwrite" in cli(*arguments, tmp_path / "run", code=2).err
    assert "not a labelmend run" in cli(*arguments, tmp_path, "--overwrite", code=2).err
    inside = ("clean", tmp_path / "run" / "cleaned.csv", "--label", "team", "-o", tmp_path / "run", "--overwrite")
    assert "inside" in cli(*inside, code=2).err
    cli(*arguments, tmp_path / "run", "--overwrite")
