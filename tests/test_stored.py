"""Folders that earlier releases stored must open, whole and with the same results. They are never rewritten."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import labelmend

FORMATS = sorted((Path(__file__).parent / "stored").glob("format*"))


@pytest.fixture(params=FORMATS, ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_a_run_opens_with_its_answers_and_can_be_worked_on(stored):
    result, cleaned = labelmend.open_run(stored / "run"), pl.read_csv(stored / "run" / "cleaned.csv")
    assert result.table["action"].equals(cleaned["action"])
    review = labelmend.open_review(result)
    assert review.answers == dict(enumerate(cleaned["team"].head(3)))
    assert len(review.queue(5)) == 5
    assert result.decide(1).summary["actions"]["fix"] == 0
    review.apply()
    assert labelmend.open_run(stored / "run").summary["actions"]["trusted"] == 3


def test_a_graph_opens_with_its_changes_by_hand(stored):
    graph = labelmend.graph.load(stored / "graph")
    assert graph.edges.equals(pl.read_parquet(stored / "graph" / "edges.parquet"))
    assert graph.related("omeprazole", "cough") == pytest.approx(0.75)
    assert len(graph.edits.rows) == 2


@pytest.mark.parametrize("name", ["text", "table", "transfer", "diffusion"])
def test_a_model_predicts_as_it_did(stored, tmp_path, cli, name):
    expected = pl.read_csv(stored / f"{name}.csv")
    added = [column for column in expected.columns if column.startswith(("p_", "predicted_label", "confidence"))]
    expected.drop(added).write_csv(tmp_path / "in.csv")
    command = ("diffusion", "predict") if name == "diffusion" else ("predict", "--probabilities")
    cli(*command, stored / name, tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    chances = [column for column in added if column.startswith("p_")]
    assert chances
    np.testing.assert_allclose(pl.read_csv(tmp_path / "out.csv")[chances], expected[chances], atol=1e-4)
