import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import sparse

import labelmend
from labelmend.graph.features import _largest
from labelmend.graph.graph import Graph

ORGANS = np.array(["heart", "lung", "skin"])


def made_up_words(count, seed):
    return ["".join(word) for word in np.random.default_rng(seed).choice(list("bcdfgjkmpqvwxz"), (count, 9))]


def linked(names, targets):
    entities = pl.DataFrame({"name": names, "type": "drug"})
    return Graph.from_lists(entities, pl.DataFrame({"source": names, "target": targets, "rate": 1.0}))


@pytest.fixture(scope="module")
def notes():
    """Each note names a drug that no other does, so only a graph can tell its organ."""
    gold = ORGANS[np.arange(450) % 3]
    rows = pl.DataFrame({"drug": made_up_words(450, 0), "gold": gold}).with_columns(text="took " + pl.col("drug"))
    return labelmend.corrupt(rows, label="gold", noise=0.2)


def cleaned(rows, **options):
    return labelmend.clean(rows, label="noisy_label", text="text", **options).table


def wrong(rows):
    return (rows["clean_label"] != rows["gold"]).mean()


def found(rows):
    """The share of the wrong labels that are among as many most doubted rows."""
    errors = rows.sort("error_probability", descending=True).select(pl.col("noisy_label") != pl.col("gold")).to_series()
    return errors.head(errors.sum()).mean()


def test_neighbours_find_what_words_cannot(notes):
    result = cleaned(notes, graph=linked(notes["drug"], notes["gold"]))
    assert found(result) > 0.95 > 0.5 > found(cleaned(notes))
    fix = result.filter(action="fix").row(0, named=True)
    assert f"{fix['drug']} (linked to {fix['gold']})" in fix["reason"]


def test_the_words_of_names_place_rows_that_mention_no_entity(notes):
    names = pl.concat([notes["drug"] + " tablets", notes["drug"] + " syrup", pl.Series(["took"])])
    assert found(cleaned(notes, graph=linked(names, [*notes["gold"], *notes["gold"], "nothing"]))) > 0.9


def test_an_irrelevant_graph_does_little_harm(topics):
    rows = topics(2000).rename({"label": "noisy_label"})
    words = rows["text"].str.split(" ").explode().unique().sort()
    assert wrong(cleaned(rows, graph=linked(words, np.roll(words, 1)))) < wrong(cleaned(rows)) + 0.01


def test_a_graph_without_edges_is_a_list_of_entities(topics):
    rows = topics().rename({"label": "noisy_label"})
    one = linked(rows["text"][0].split()[:1], ["other"])
    assert wrong(cleaned(rows, graph=Graph(one.entities[:1], one.edges.clear()))) < 0.05


def test_a_model_carries_its_graph(notes, tmp_path):
    graph = linked(notes["drug"], notes["gold"])
    model = labelmend.train(notes[:300], label="noisy_label", text="text", graph=graph, output=tmp_path / "model")
    scored = labelmend.predict(tmp_path / "model", notes[300:], label="noisy_label")
    assert (scored["predicted_label"] == scored["gold"]).all()
    assert_frame_equal(scored, labelmend.predict(model, notes[300:], label="noisy_label"))


def test_alpha_makes_entities_outweigh_other_words_in_polishing():
    rng = np.random.default_rng(0)
    chatter = [" ".join(words) for words in rng.choice(made_up_words(600, 1), (300, 40))]
    rows = pl.DataFrame({"gold": ORGANS[np.arange(300) % 3], "chatter": chatter})
    rows = labelmend.corrupt(rows.with_columns(text=pl.col("gold") + " " + pl.col("chatter")), label="gold")
    graph = linked(ORGANS, ["artery", "airway", "rash"])
    plain, weighted = (wrong(cleaned(rows, method="polish", graph=graph, alpha=alpha)) for alpha in (0, 20))
    assert weighted < plain / 2
    model = labelmend.train(rows, label="noisy_label", text="text", method="polish", graph=graph, alpha=20)
    fixed = cleaned(rows, method="polish", graph=graph, alpha=20)["action"] == "fix"
    assert model.summary["noise"] == pytest.approx(fixed.mean())
    assert (labelmend.predict(model, rows)["predicted_label"] == rows["gold"]).mean() > 0.95


@pytest.mark.parametrize("method", ["auto", "polish"])
def test_a_graph_that_matches_no_row_is_refused(notes, method):
    with pytest.raises(labelmend.InputError, match="no row mentions an entity"):
        cleaned(notes, graph=linked(["头痛"], ["感冒"]), method=method)


@given(st.integers(0, 99), st.integers(1, 6))
def test_keeps_each_rows_largest_entries(seed, count):
    rng = np.random.default_rng(seed)
    dense = rng.random((8, 8)) * (rng.random((8, 8)) < 0.5)
    wanted = np.where(dense >= np.sort(dense)[:, [-count]], dense, 0)
    assert np.array_equal(_largest(sparse.csr_array(dense), count).toarray(), wanted)
