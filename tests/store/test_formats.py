"""Folders that earlier releases stored must open, whole and with the same results. They are never rewritten."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import labelmend
from labelmend.features import folding

FORMATS = sorted((Path(__file__).parents[1] / "stored").glob("format*"))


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


@pytest.mark.parametrize(
    "name", ["text", "table", "vectors", "with_graph", "transfer", "nltl", "scl", "powerset", "tradaboost", "diffusion"]
)
def test_a_model_predicts_as_it_did(stored, tmp_path, cli, name):
    expected = pl.read_csv(stored / f"{name}.csv")
    added = [column for column in expected.columns if column.startswith(("p_", "predicted_label", "confidence"))]
    expected.drop(added).write_csv(tmp_path / "in.csv")
    command = ("diffusion", "predict") if name == "diffusion" else ("predict", "--probabilities")
    cli(*command, stored / name, tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    chances = [column for column in added if column.startswith("p_")]
    assert chances
    np.testing.assert_allclose(pl.read_csv(tmp_path / "out.csv")[chances], expected[chances], atol=1e-4)


def test_a_run_with_votes_and_chinese_keys_keeps_its_answers(stored):
    result = labelmend.open_run(stored / "voted_run")
    before, review = result.table, labelmend.open_review(result)
    assert "2 answers, 0 to apply" in repr(review)
    assert "Wrong labels" in repr(result)
    assert result.decide(0.25).table.equals(before)
    review.apply()
    assert result.table["action"].head(2).to_list() == ["trusted", "trusted"]


def test_keys_that_a_later_release_adds_are_ignored(stored):
    run = stored / "run"
    settings = json.loads((run / "settings.json").read_text())
    for part in (settings, settings["options"], settings["classes"], settings["columns"][0]):
        part["later"] = 1
    (run / "settings.json").write_text(json.dumps(settings))
    (run / "answers.jsonl").write_text((run / "answers.jsonl").read_text().replace('"random"', '"later": 1, "random"'))
    assert len(labelmend.open_review(run).answers) == 3


@pytest.mark.parametrize("name", ["settings.json", "labelmend.json", "applied.json", "answers.jsonl"])
def test_a_file_that_breaks_its_schema_is_named(stored, cli, name):
    (stored / "run" / name).write_text('{"row": "first"}')
    assert f"{name} is damaged" in cli("review", stored / "run", "--apply", code=2).err


def test_the_table_of_characters_never_changes():
    digest = hashlib.sha256(folding.KINDS.tobytes() + folding._folded.astype("<u4").tobytes())
    assert digest.hexdigest()[:16] == "7c2e2e1eaf920713"
