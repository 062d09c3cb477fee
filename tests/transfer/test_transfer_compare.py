import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import labelmend
from labelmend.experiments.scores import score_methods


@given(st.integers(0, 1_000), st.integers(2, 5))
def test_the_auc_is_scikit_learns(seed, classes):
    truth = np.arange(40) % classes
    chances = np.random.default_rng(seed).integers(1, 5, (40, classes)) / 5
    expected = np.mean([roc_auc_score(truth == label, chances[:, label]) for label in range(classes)])
    (row,) = score_methods(truth, {"only": chances}, baseline="only").to_dicts()
    assert row["auc"] == pytest.approx(100 * expected)
    assert row["auc_low"] < row["auc"] < row["auc_high"]
    assert row["gain_low"] == row["gain_high"] == 0


def test_intervals_cover_the_true_auc():
    rng, truth, covered = np.random.default_rng(0), np.arange(200) % 4 // 3, []
    for _ in range(200):
        scores = rng.normal(size=200) + truth  # whose AUC is 76.02
        (row,) = score_methods(truth, {"m": np.c_[-scores, scores]}, baseline="m").to_dicts()
        covered.append(row["auc_low"] < 76.02 < row["auc_high"])
    assert 0.9 < np.mean(covered) < 0.99


def test_the_command_compares_every_method(cli, people, coarsen, tmp_path):
    fine = people(300)
    fine[:50].write_csv(tmp_path / "trusted.csv")
    coarsen(fine).write_csv(tmp_path / "$crowd$.csv")
    fine.select("id", "label").write_csv(tmp_path / "votes.csv")
    sources = "--source", tmp_path / "$crowd$.csv", "--source", tmp_path / "votes.csv"
    command = "compare", tmp_path / "trusted.csv", "--label", "label", "--id", "id", *sources, "--folds", 2
    outcome = cli(*command, "-o", tmp_path / "out")
    methods = pl.read_csv(tmp_path / "out" / "comparison.csv")["method"]
    assert set(methods) == {"auto", "nltl", "tradaboost", "trusted", "pooled", "scl", "powerset", "source:$crowd$.csv"}
    assert all(method in outcome.out for method in methods)
    assert "source:$crowd$.csv</text>" in (tmp_path / "out" / "comparison.svg").read_text()
    assert "--overwrite" in cli(*command, "-o", tmp_path / "out", code=2).err


def test_a_held_out_rows_twin_cannot_give_its_label_away():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"id": range(100), "text": [f"word{n} also{n}" for n in range(100)], "y": rng.random(100) < 0.5}
    )
    for id in "id", None:
        scores = labelmend.compare(rows, source=[rows, rows], label="y", id=id, text="text", method="pooled").table
        assert scores["auc"].max() < 65


def test_rows_with_few_possible_values_are_not_taken_for_copies(people):
    rows = people(400).select("id", "city", label=pl.col("city") < "L")
    scores = labelmend.compare(
        rows[:60], source=[rows], label="label", id="id", feature="city", method="auto", folds=2
    ).table
    assert scores["accuracy"].min() > 95


def test_a_test_table_takes_the_place_of_folds(people, coarsen):
    fine = people(600)
    result = labelmend.compare(
        fine[:20], source={"crowd": coarsen(fine)}, label="label", id="id", method="auto", test=people(400, seed=1)
    )  # forty trusted rows can reach an AUC of 98 alone, which leaves a source nothing to gain
    assert "400 test rows" in repr(result)
    assert result.table.filter(method="auto")["gain_low"].item() > 0
