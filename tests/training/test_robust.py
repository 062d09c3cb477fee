import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import labelmend
from labelmend import InputError


@pytest.fixture(scope="module")
def model(topics):
    return labelmend.train(topics(noise=0.4), label="label", text="text")


@pytest.fixture(scope="module")
def plants():
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 3, 400)
    soil = np.array(["clay", "sand", "peat"])[np.where(rng.random(400) < 0.7, kind, 0)]
    return pl.DataFrame({"height": kind + rng.normal(0, 0.4, 400), "soil": soil, "kind": kind + 9})


def accuracy(model, rows):
    return (labelmend.predict(model, rows)["predicted_label"] == rows["gold"]).mean()


def test_learns_the_truth_through_heavy_noise(model, topics):
    scored = labelmend.predict(model, topics(seed=1))
    assert (scored["predicted_label"] == scored["gold"]).mean() > 0.97
    assert scored["confidence"].mean() > 0.9  # the given labels alone would support 0.6
    assert model.summary["noise"] == pytest.approx(0.38, abs=0.08)


@pytest.mark.parametrize("seed", range(3))
def test_confidence_is_honest_where_classes_overlap(seed):
    rng = np.random.default_rng(seed)
    gold = rng.integers(0, 3, 6000)
    rows = pl.DataFrame({"x": gold + rng.normal(0, 0.6, 6000), "gold": gold})
    noisy = labelmend.corrupt(rows, label="gold", noise=0.2)
    scored = labelmend.predict(labelmend.train(noisy[:3000], label="noisy_label", ignore="gold"), noisy[3000:])
    right, agreeing = ((scored["predicted_label"] == scored[name]).mean() for name in ("gold", "noisy_label"))
    assert right > 0.7  # the best possible is 0.73
    # Noise that cannot be told from overlap is left in, so confidence may be as low as the given labels suggest.
    assert agreeing - 0.05 < scored["confidence"].mean() < right + 0.05


def test_a_saved_model_predicts_the_same_in_a_new_process(model, topics, tmp_path):
    model.save(tmp_path / "model")
    topics(rows=50, seed=1).write_parquet(tmp_path / "new.parquet")
    command = ["predict", "model", "new.parquet", "--probabilities", "-o", "out.parquet"]
    subprocess.run([sys.executable, "-m", "labelmend", *command], cwd=tmp_path, check=True, capture_output=True)
    written = pl.read_parquet(tmp_path / "out.parquet")
    assert_frame_equal(written, labelmend.predict(model, tmp_path / "new.parquet", probabilities=True))
    assert written.columns[3:] == ["predicted_label", "confidence", *(f"p_{name}" for name in model.classes)]
    assert np.allclose(written.select("^p_.*$").sum_horizontal(), 1, atol=1e-5)
    assert json.loads((tmp_path / "model/summary.json").read_text()) == model.summary


def test_neither_row_order_nor_threads_change_the_model(model, topics):
    other = labelmend.train(topics(noise=0.4).reverse(), label="label", text="text", jobs=1)
    assert_frame_equal(*(labelmend.predict(each, topics(rows=50, seed=1)) for each in (model, other)))


def test_columns_may_come_in_any_order_and_hold_new_values(plants):
    model = labelmend.train(plants, label="kind")
    assert model.classes == [10, 11, 9]
    new = pd.DataFrame(
        {"note": ["a", "b", "c"], " SOIL": ["chalk", None, "clay"], "height": [2.1, 1.0, -0.2]}, [7, 8, 9]
    )
    assert labelmend.predict(model, new)["predicted_label"].to_dict().items() >= {9: 9}.items()
    assert labelmend.predict(model, new)["confidence"].between(1 / 3, 1).all()
    with pytest.raises(InputError, match="no column 'height'"):
        labelmend.predict(model, new.drop(columns="height"))


def test_useless_features_give_the_commonest_class():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame({"x": rng.random(300), "label": np.where(rng.random(300) < 0.8, "yes", "no")})
    model = labelmend.train(rows, label="label")
    assert "do not predict" in repr(model)
    assert labelmend.predict(model, rows)["confidence"].mean() == pytest.approx(0.8, abs=0.06)
    assert set(labelmend.predict(model, rows)["predicted_label"]) == {"yes"}


def test_trusted_rows_undo_noise_that_follows_a_pattern(topics):
    swapped = topics().with_columns(
        label=pl.col("gold").replace({"billing": "login", "login": "billing"}),
        checked=pl.when(pl.int_range(pl.len()) < 100).then("gold"),
    )
    assert accuracy(labelmend.train(swapped, label="label", text="text", trusted="checked"), topics(seed=1)) > 0.9


def test_held_out_rows_teach_nothing(topics):
    rows = topics().with_columns(test=pl.int_range(pl.len()) >= 200)
    lied = rows.with_columns(label=pl.when("test").then(pl.lit("login")).otherwise("label"))
    models = [labelmend.train(table, label="label", text="text", holdout="test") for table in (rows, lied)]
    assert_frame_equal(*(labelmend.predict(model, topics(rows=50, seed=1)) for model in models))


def test_learns_from_votes(topics):
    rows = topics(rows=300).with_row_index("id")
    parts = [topics(rows=300, noise=0.4, seed=seed).with_row_index("id") for seed in range(3)]
    votes = pl.concat(part.select("id", "label", source=pl.lit(str(at))) for at, part in enumerate(parts))
    assert accuracy(labelmend.train(rows.select("id", "text"), votes=votes, id="id"), topics(seed=5)) > 0.95


@pytest.fixture(scope="module")
def hinted():
    """Where `x` is over 1.5, most labels are wrong. Only `p_a` and `p_b`, from a better model, show it."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 600)
    gold = x > 0
    given = gold ^ (rng.random(600) < np.where(x > 1.5, 0.7, 0.05))
    chance = np.where(gold, 0.95, 0.05)
    names = {"label": np.where(given, "b", "a"), "gold": np.where(gold, "b", "a")}
    return pl.DataFrame({"x": x, **names, "p_a": 1 - chance, "p_b": chance})


def test_a_users_probabilities_teach_a_model_that_does_not_need_them(hinted, cli, tmp_path):
    hinted.write_parquet(tmp_path / "in.parquet")
    own = "--probability", "p_a", "--probability", "p_b", "--no-builtin", "--assume-noise"
    cli("train", tmp_path / "in.parquet", "--label", "label", "--ignore", "gold", *own, "-o", tmp_path / "model")
    bare, far = hinted.drop("p_a", "p_b"), hinted.select("x", "gold").filter(pl.col("x") > 1.6)
    assert labelmend.load_model(tmp_path / "model").columns == ["x"]
    assert accuracy(tmp_path / "model", far) == 1
    assert accuracy(labelmend.train(bare, label="label", feature="x"), far) < 0.5
    array = hinted.select("p_b", "p_a").to_numpy()
    same = labelmend.train(
        bare, label="label", feature="x", probabilities=array, classes=["b", "a"], builtin=False, assume_noise=True
    )
    assert_frame_equal(*(labelmend.predict(model, bare) for model in (same, tmp_path / "model")))


def test_an_estimator_is_evidence_and_is_not_saved(topics, tmp_path):
    unpicklable = make_pipeline(CountVectorizer(analyzer=lambda text: text.split()), MultinomialNB())
    labelmend.train(topics(noise=0.3), label="label", text="text", estimator=unpicklable, output=tmp_path / "model")
    checked = labelmend.predict(tmp_path / "model", topics(seed=1), label="label")
    assert (checked["predicted_label"] == checked["gold"]).mean() > 0.97
    assert (checked["clean_label"] == checked["gold"]).mean() > 0.97


def test_good_probabilities_do_not_hide_useless_features(hinted):
    rows = hinted.with_columns(pl.col("x").shuffle(0))
    assert "do not predict" in repr(labelmend.train(rows, label="label", feature="x", probabilities=["p_a", "p_b"]))


def test_learns_from_polished_labels(topics):
    options = {"label": "label", "text": "text", "method": "polish"}
    model, polished = labelmend.train(topics(), **options), labelmend.clean(topics(), **options).table
    assert model.summary["method"] == "polish"
    assert model.summary["actions"]["fix"] == (polished["action"] == "fix").sum()
    assert model.summary["features_predict_labels"]
    assert labelmend.predict(model, topics(seed=1))["confidence"].mean() > 0.9  # the given labels would support 0.8
    assert accuracy(model, topics(seed=1)) > 0.97


def test_a_label_is_overruled_only_when_sure_enough(model, topics):
    wary, never = (labelmend.train(topics(noise=0.4), label="label", text="text", min_confidence=p) for p in (0.99, 1))
    assert model.summary["actions"]["fix"] > wary.summary["actions"]["fix"] > never.summary["actions"]["fix"] == 0
    assert labelmend.predict(never, topics(seed=1))["confidence"].mean() == pytest.approx(0.6, abs=0.07)


def test_random_trusted_rows_give_the_interval_that_cleaning_gives(topics):
    rows = topics().with_columns(checked=pl.when(pl.int_range(pl.len()) < 100).then("gold"))
    options = {"label": "label", "text": "text", "trusted": "checked", "trusted_random": True}
    model, (low, high) = labelmend.train(rows, **options), labelmend.clean(rows, **options).summary["noise"]["interval"]
    assert model.summary["noise_interval"] == [low, high]
    assert f"by 100 random rows: {low:.1%} to {high:.1%}" in repr(model)


def test_checks_a_new_batch(model, topics):
    batch = topics(noise=0.15, seed=2).with_columns(label=pl.col("label").cast(pl.String))
    batch[0, "label"], batch[1, "label"] = "refunds", None
    checked = labelmend.predict(model, batch, label="label")
    assert checked.select("clean_label", "action")[:2].rows() == [("refunds", "review"), ("shipping", "fill")]
    assert checked["reason"][0].startswith("The model does not know this label.")
    assert (checked["clean_label"] != checked["gold"]).mean() < 0.04
    assert checked.filter(action="fix")["reason"].str.contains("^Points to .*: words '").all()
    assert_frame_equal(labelmend.predict(model, batch.reverse(), label="label"), checked.reverse())
    with pytest.raises(InputError, match="none of the model's classes"):
        labelmend.predict(model, batch.with_columns(label=pl.lit("x")), label="label")


def test_checks_a_batch_of_one_row(model, topics):
    checked = labelmend.predict(model, topics(rows=1).with_columns(label=pl.lit("login")), label="label")
    assert checked["suggested_label"].to_list() == ["billing"]


def test_checks_labels_against_a_model_from_sources(plants, cli, tmp_path):
    plants[:100].write_parquet(tmp_path / "trusted.parquet")
    plants[100:].write_parquet(tmp_path / "source.parquet")
    cli(
        "train",
        tmp_path / "trusted.parquet",
        "--label",
        "kind",
        "--source",
        tmp_path / "source.parquet",
        "-o",
        tmp_path / "m",
    )
    checked = labelmend.predict(
        tmp_path / "m", labelmend.corrupt(plants, label="kind", noise=0.3), label="noisy_label", assume_noise=True
    )
    assert (checked["clean_label"] != checked["kind"]).mean() < 0.15


def test_predicts_a_folder_shard_for_shard(model, topics, cli, tmp_path):
    rows, folder = topics(rows=40, seed=1), tmp_path / "new"
    folder.mkdir()
    for name, part in {"a": rows[:25], "b": rows[:0], "c": rows[25:]}.items():
        part.write_parquet(folder / f"{name}.parquet")
    model.save(tmp_path / "model")
    cli("predict", tmp_path / "model", folder, "--label", "label", "-o", tmp_path / "out")
    assert_frame_equal(pl.read_parquet(tmp_path / "out"), labelmend.predict(model, rows, label="label"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "nltl"], "name noisy tables with --source"),
        (["--source", "rows.csv", "--trusted", "gold"], "--trusted cannot be used with --source"),
        (["--source", "rows.csv", "--min-confidence", "0.9"], "--min-confidence cannot be used with --source"),
        (["--source", "rows.csv", "--probability", "gold"], "--probabilities cannot be used with --source"),
        (["--alpha", "0.1"], "add --method polish and --graph"),
        (["--no-builtin"], "uses your probabilities alone"),
        (["-o", "."], "is not a labelmend model"),
    ],
)
def test_mistakes_are_named(options, message, topics, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    topics(rows=20).write_csv("rows.csv")
    assert message in cli("train", "rows.csv", "--label", "label", "-o", "model", *options, code=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]
