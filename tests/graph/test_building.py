import pickle
from collections import Counter
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelmend import InputError
from labelmend.api import graph


def rates(built):
    return {(source, target): rate for source, target, rate in built.edges.rows()}


def test_rates_worked_by_hand(built):
    assert built.entities["count"].to_list() == [4, 3, 2, 2, 0]
    assert rates(built) == {("flu", "fever"): 4 / 7, ("flu", "cough"): 4 / 6, ("fever", "aspirin"): 2 / 5}


def test_a_rate_at_the_threshold_stays(notes, entities):
    assert len(graph.build(notes, text="note", entities=entities, threshold=0.4).edges) == 3
    assert len(graph.build(notes, text="note", entities=entities, threshold=0.41).edges) == 2


@given(st.lists(st.tuples(*[st.lists(st.sampled_from("abcde"), max_size=5)] * 2), max_size=12))
def test_agrees_with_plain_counting_over_two_columns(rows):
    rows, types = [*rows, (["a"], [])], dict(zip("abcde", "xxyyz", strict=True))
    documents = [sorted({*question, *answer}) for question, answer in rows]
    singles = Counter(name for names in documents for name in names)
    pairs = Counter(pair for names in documents for pair in combinations(names, 2))
    corpus = pl.DataFrame([list(map(" ".join, row)) for row in rows], ["q", "a"], orient="row")
    built = graph.build(
        corpus, text=["q", "a"], entities=pl.DataFrame({"name": list(types), "type": list(types.values())})
    )
    assert rates(built) == {
        (i, j): 2 * n / (singles[i] + singles[j]) for (i, j), n in pairs.items() if types[i] != types[j]
    }


def test_a_name_with_two_types_or_spellings_is_one_entity():
    entities = pl.DataFrame({"name": ["头痛", " 頭痛", "感冒"], "type": ["symptom", "disease", "DISEASE"]})
    built = graph.build(pl.DataFrame({"q": ["感冒頭痛"]}), text="q", entities=entities)
    assert built.entities.rows() == [("头痛", "disease|symptom", 1), ("感冒", "disease", 1)]
    assert rates(built) == {("头痛", "感冒"): 1}


def test_known_relations_replace_rates_and_bring_their_names(notes, entities):
    relations = pl.DataFrame(
        [("Fever", "flu", 0.1), ("mumps", "flu", None), ("flu", "swab", 0.5), ("flu", "FLU", 1)],
        ["source", "target", "rate"],
        orient="row",
    )
    built = graph.build(notes, text="note", entities=entities, relations=relations)
    assert built.entities.row(-1) == ("swab", "other", 0)
    assert dict(built.neighbours("flu")["name", "rate"].rows()) == {
        "mumps": 1,
        "cough": 4 / 6,
        "swab": 0.5,
        "fever": 0.1,
    }


@pytest.fixture
def shards(notes, tmp_path):
    (folder := tmp_path / "shards").mkdir()
    for number, part in enumerate(notes.reverse().iter_slices(3)):
        part.write_parquet(folder / f"{number}.parquet")
    return folder


@pytest.mark.parametrize("jobs", [1, 8])
def test_shards_give_the_same_graph(shards, entities, built, jobs):
    assert rates(graph.build(shards, text="note", entities=entities, jobs=jobs)) == rates(built)


def test_dask_gives_the_same_graph(shards, entities, built):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        remote = graph.build(shards, text="note", entities=entities, scheduler=cluster.scheduler_address)
    assert rates(remote) == rates(built)


def test_a_graph_pickles(built):
    indptr, numbers = pickle.loads(pickle.dumps(built)).mentions(pl.Series(["fever, flu, fever", None, "cough"]))
    assert (indptr.tolist(), numbers.tolist()) == ([0, 3, 3, 4], [1, 0, 1, 2])


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("entities", {"name": [""], "type": ["a"]}, "nothing in column 'name'"),
        ("entities", {"term": ["flu"]}, "must have name and type"),
        ("entities", {"name": ["flu", "x"], "type": ["a", None]}, "'x' has nothing in column 'type'"),
        ("entities", {"name": ["感冒"], "type": ["a"]}, "no entity, such as '感冒', occurs in note"),
        ("entities", {"name": ["flu"], "type": ["a"], "accept": ["maybe"]}, "'maybe' in column 'accept'"),
        ("entities", {"name": ["flu"], "type": ["a"], "accept": [""]}, "write yes or no"),
        ("entities", {"name": ["flu"], "type": ["a"], "accept": ["no"]}, "list of entities is empty"),
        ("relations", {"source": ["flu"], "target": ["x"], "rate": ["7"]}, "'7' in column 'rate'"),
        ("relations", {"source": ["flu"], "target": [""]}, "'flu' .* lacks a source or a target"),
        ("threshold", 2, "--threshold is 2"),
    ],
)
def test_mistakes_are_named(notes, entities, option, value, message):
    options = {"entities": entities, option: pl.DataFrame(value) if isinstance(value, dict) else value}
    with pytest.raises(InputError, match=message):
        graph.build(notes, text="note", **options)
