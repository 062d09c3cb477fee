import numpy as np
import polars as pl
import pytest

import labelmend


def test_measures_agree_with_each_other(topics):
    found = labelmend.evaluate(topics(noise=0), label="label", text="text", noise=[0, 0.4])
    assert found.training_rows + found.test_rows == 600
    none, polish, auto = found.table.filter(noise=0.4).to_dicts()
    assert (none["wrong_after"], none["precision"], none["recall"]) == (pytest.approx(0.4, abs=0.002), None, 0)
    assert none["accuracy_cross_validated"] < 0.62 < 0.85 < none["accuracy_held_out"]
    assert auto["wrong_after"] < polish["wrong_after"] < 0.2
    assert auto["noise_reduction"] == pytest.approx(auto["wrong_before"] - auto["wrong_after"])
    assert min(auto["precision"], auto["recall"]) > 0.8
    assert list(found.figures()) == ["figure2_accuracy", "figure3_noise_reduction", "figure4_precision_recall"]


def test_copies_never_stand_on_both_sides(topics):
    rows = topics(rows=200).with_columns(label=np.random.default_rng(0).integers(0, 4, 200))
    found = labelmend.evaluate(pl.concat([rows] * 4), label="label", text="text", noise=0)
    assert found.table["accuracy_held_out"].max() < 0.45


def test_a_graph_adds_the_depths(topics, cli, tmp_path):
    rows = topics(rows=200, noise=0).drop("gold")
    rows.write_csv(tmp_path / "rows.csv")
    words = rows["text"].str.split(" ").explode().unique().sort()
    entities = pl.DataFrame({"name": words, "type": words.str.slice(0, 1)})
    labelmend.graph.build(rows, text="text", entities=entities, output=tmp_path / "graph")
    command = ["evaluate", tmp_path / "rows.csv", "--label", "label", "--graph", tmp_path / "graph", "--noise", 0.2]
    assert "Default method with the graph" in cli(*command, "-o", tmp_path / "out").out
    assert pl.read_csv(tmp_path / "out/scores.csv")["depth"].to_list() == [None, None, 1, 2, 3, None]
    assert len(list((tmp_path / "out").glob("figure*.png"))) == 4
    assert "--overwrite" in cli(*command, "-o", tmp_path / "out", code=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [({"rows": 20}, "too few"), ({"alpha": 1}, "add --graph"), ({"repeats": 0}, "--repeats is 0")],
)
def test_mistakes_are_named(options, message, topics):
    with pytest.raises(labelmend.InputError, match=message):
        labelmend.evaluate(topics(), label="label", text="text", **options)
