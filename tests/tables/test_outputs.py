"""What every command does alike with its output."""

import polars as pl
import pytest

import labelmend
from labelmend import store

ENTITIES = pl.DataFrame({"name": ["flu", "fever"], "type": ["disease", "symptom"]})
NOTES = pl.DataFrame({"text": ["flu with fever", "fever"]})
REPLIES = pl.DataFrame(
    [(x, y, topic, x % 2 == y % 2) for x in range(6) for y in range(6) for topic in ("tea", "jam", "pie")],
    ["poster", "replier", "topic", "label"],
    orient="row",
)
POLES = {"positive": True, "negative": False}


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        ("comparison", lambda file, **rest: labelmend.compare(file, source=REPLIES, **rest)),
        ("comparison", lambda file, **rest: labelmend.compare(REPLIES, source=file, **rest)),
        ("comparison", lambda file, **rest: labelmend.compare(REPLIES, source=REPLIES, test=file, **rest)),
        ("model", lambda file, **rest: labelmend.train(file, **rest)),
        ("model", lambda file, **rest: labelmend.train(REPLIES, votes=file, **rest)),
        ("evaluation", lambda file, **rest: labelmend.evaluate(REPLIES, graph=file, **rest)),
        ("diffusion model", lambda file, **rest: labelmend.diffusion.train(REPLIES, rules=file, **POLES, **rest)),
    ],
)
def test_a_folder_that_holds_an_input_is_never_replaced(kind, call, tmp_path):
    with store.new_folder(tmp_path / "out", kind) as draft:
        REPLIES.write_csv(draft / "mine.csv")
    with pytest.raises(labelmend.InputError, match="is inside"):
        call(tmp_path / "out/mine.csv", label="label", output=tmp_path / "out", overwrite=True)
    assert (tmp_path / "out/mine.csv").exists()


def test_a_table_is_written_from_python_and_not_over_another(tmp_path):
    graph, output = labelmend.graph.build(NOTES, text="text", entities=ENTITIES), tmp_path / "weights.parquet"
    assert labelmend.graph.weights(graph, output=output).equals(pl.read_parquet(output))
    with pytest.raises(labelmend.InputError, match="--overwrite"):
        labelmend.graph.weights(graph, output=output)


def test_diffusion_takes_any_seed():
    model = labelmend.diffusion.train(REPLIES, label="label", method="trusted", seed=2**40, **POLES)
    assert model.summary["topics"] == 3


def test_rows_without_a_sheet_is_refused(cli):
    assert "--export" in cli("review", "run", "--rows", 5, code=2).err
