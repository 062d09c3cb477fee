from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

from labelmend.api import graph

EXAMPLES = Path(__file__).parents[2] / "examples"
BUILD = ("graph", "build", "notes.csv", "--text", "note", "--entities", "entities.csv", "-o", "graph")


@pytest.fixture(autouse=True)
def saved(cli, notes, entities, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notes.write_csv("notes.csv")
    entities.write_csv("entities.csv")
    cli(*BUILD)


def edges():
    return pl.read_parquet("graph/edges.parquet").rows()


def test_the_folder_and_the_weights(cli):
    assert pl.read_parquet("graph/entities.parquet").row(0, named=True) == {
        "name": "flu",
        "type": "disease",
        "count": 4,
    }
    assert pl.read_parquet("graph/edges.parquet").row(0, named=True) == {
        "source": "flu",
        "target": "fever",
        "rate": 4 / 7,
    }
    cli("graph", "weights", "graph", "--alpha", 2, "--depth", 2, "-o", "weights.csv")
    assert pl.read_csv("weights.csv").row(0) == ("flu", pytest.approx(1 + 2 * (4 / 7 + 4 / 6 + 1 / (7 / 4 + 5 / 2))))
    assert "already exists" in cli("graph", "weights", "graph", "-o", "weights.csv", code=2).err
    assert "--overwrite" in cli(*BUILD, code=2).err


def test_changes_by_hand_survive_a_rebuild(cli, built):
    Path("graph/mine.txt").write_text("kept")
    cli("graph", "add", "graph", "or", "--type", "word")
    cli("graph", "add", "graph", "MUMPS", "fever", "--rate", 0.3)
    cli("graph", "add", "graph", "aspirin", "cough")
    cli("graph", "remove", "graph", "aspirin")
    cli("graph", "remove", "graph", "fever", "flu")
    by_hand = [("flu", "cough", 4 / 6), ("fever", "mumps", 0.3)]
    assert edges() == by_hand
    cli(*BUILD, "--overwrite")
    assert set(edges()) == {*by_hand, ("flu", "or", 2 / 5), ("cough", "or", 2 / 3)}
    built.save("graph", overwrite=True)
    assert edges() == by_hand
    assert Path("graph/mine.txt").read_text() == "kept"


def test_the_last_change_holds(cli):
    before = edges()
    cli("graph", "remove", "graph", "flu")
    cli("graph", "add", "graph", "flu", "--type", "disease")
    cli(*BUILD, "--overwrite")
    assert edges() == before
    cli("graph", "add", "graph", "aspirin", "--type", "symptom")
    cli(*BUILD, "--overwrite")
    assert edges() == before[:2]


def test_a_graph_with_no_edges_opens(cli):
    assert "An edge needs" in cli(*BUILD, "--threshold", 1, "--overwrite").err
    assert graph.weights("graph", depth=3)["weight"].to_list() == [1] * 5
    assert "no neighbours" in cli("graph", "show", "graph", "flu").err


def test_a_folder_from_another_program(cli):
    Path("theirs").mkdir()
    pl.DataFrame({"name": ["a", "b", "a"], "type": ["x", "y", "z"], "count": 1}).write_parquet(
        "theirs/entities.parquet"
    )
    pl.DataFrame({"source": ["a", "b"], "target": ["b", "a"], "rate": 0.5}).write_parquet("theirs/edges.parquet")
    cli("graph", "add", "theirs", "c", "--type", "x")
    assert graph.load("theirs").weights(alpha=1).tolist() == [1.5, 1.5, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", "graph", "flu", "fevr"], "try fever"),
        (["add", "graph", "flu"], "give --type"),
        (["add", "graph", " ", "--type", "x"], "blank"),
        (["add", "graph", "flu", "FLU"], "one entity"),
        (["add", "graph", "flu", "mumps", "--rate", "0"], "--rate is 0"),
        (["remove", "graph", "flu", "mumps"], "have no edge"),
        (["show", "graph", "flu", "-o", "flu.png"], ".svg or .html"),
        (["export", "nowhere", "-o", "out.graphml"], "graph build"),
    ],
)
def test_mistakes_change_nothing(cli, arguments, message):
    before = edges(), sorted(Path().iterdir())
    assert message in cli("graph", *arguments, code=2).err
    assert (edges(), sorted(Path().iterdir())) == before


def test_names_stay_text_in_drawings_and_graphml(cli):
    name = '<b>"头痛" & co</b>'
    graph.add("graph", name, type="<i>")
    graph.add("graph", name, "flu")
    assert (
        cli("graph", "show", "graph", "flu", "--top", 2, "-o", "flu.svg").out.splitlines()[0] == f"1.0000  {name} (<i>)"
    )
    drawn = "".join(ElementTree.parse("flu.svg").getroot().itertext())
    assert name in drawn and "cough" in drawn and "fever" not in drawn
    cli("graph", "show", "graph", name, "-o", "page.html")
    assert "<b>" not in Path("page.html").read_text(encoding="utf-8")
    cli("graph", "export", "graph", "-o", "out.graphml")
    exported = ElementTree.parse("out.graphml").findall(".//{*}edge")
    assert [(edge.get("source"), edge.get("target"), float(edge[0].text)) for edge in exported] == edges()


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_from_an_encyclopedia_through_discovery_to_a_graph(cli, ending):
    notes = (EXAMPLES / "graph_notes.csv", "--text", "note")
    cli("graph", "classify", EXAMPLES / "graph_encyclopedia.csv", "-o", f"typed.{ending}")
    cli("graph", "discover", *notes, "--entities", f"typed.{ending}", "--label", "team", "-o", f"sheet.{ending}")
    cli("graph", "build", *notes, "--entities", f"sheet.{ending}", "-o", "found")
    assert graph.load("found").neighbours("omeprazole")["name"].to_list() == ["heartburn"]
    assert "Porto" not in graph.load("found").names
