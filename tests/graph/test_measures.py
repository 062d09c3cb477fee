import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from labelmend import InputError
from labelmend.graph.graph import Graph
from labelmend.graph.transformer import GraphWeighter


def graph_of(edges, names=()):
    entities = pl.DataFrame({"name": list(names)}, {"name": pl.String}).with_columns(type=pl.lit("any"))
    return Graph.from_lists(entities, pl.DataFrame(edges, ["source", "target", "rate"], orient="row"))


def test_worked_by_hand():
    # Lengths: a-b 2, b-c 4, a-c 10, c-d 1. The way from a to c is shorter through b.
    graph = graph_of([("a", "b", 0.5), ("b", "c", 0.25), ("a", "c", 0.1), ("c", "d", 1.0)], "abcde")
    assert [graph.distance("a", "d", depth=depth) for depth in (1, 2, 3, None)] == [math.inf, 11, 7, 7]
    assert [graph.step("a", other) for other in "abcde"] == [0, 1, 2, 3, None]
    assert [graph.related("a", other) for other in "abcde"] == [math.inf, 1 / 2, 1 / 6, 1 / 7, 0]
    sums = [1 / 2 + 1 / 10, 1 / 2 + 1 / 6 + 1 / 11, 1 / 2 + 1 / 6 + 1 / 7]
    assert [graph.weights(alpha=2, depth=depth)[0] for depth in (1, 2, 3)] == pytest.approx([1 + 2 * s for s in sums])
    assert graph.weights(depth=3)[-1] == 1


nodes = st.sampled_from("abcdefghij")
graphs = st.lists(st.tuples(nodes, nodes, st.floats(0.01, 1)), min_size=1, max_size=25).map(graph_of)


def weights_from(distances):
    np.fill_diagonal(distances, np.inf)
    return 1 + (1 / distances).sum(axis=1)


@given(graphs, st.integers(1, 4))
def test_limited_depth_is_a_min_plus_power(graph, depth):
    with np.errstate(divide="ignore"):
        lengths = 1 / graph.adjacency.toarray()
    np.fill_diagonal(lengths, 0)
    distances = lengths
    for _ in range(depth - 1):
        distances = (distances[:, :, None] + lengths).min(axis=1)
    assert graph.distance(graph.names[0], graph.names[-1], depth=depth) == pytest.approx(distances[0, -1])
    assert graph.weights(alpha=1, depth=depth) == pytest.approx(weights_from(distances))


def test_full_depth_is_dijkstra():
    rng = np.random.default_rng(0)
    graph = graph_of([(str(rng.integers(700)), str(rng.integers(700)), rng.uniform(0.01, 1)) for _ in range(1200)])
    lengths = graph.adjacency.copy()
    lengths.data = 1 / lengths.data
    assert graph.weights(alpha=1, depth=None) == pytest.approx(weights_from(dijkstra(lengths)), rel=1e-12)


@pytest.mark.parametrize("options", [{"alpha": -1}, {"alpha": math.nan}, {"depth": 0}])
def test_bad_options(built, options):
    with pytest.raises(InputError, match=next(iter(options))):
        built.weights(**options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("keep", [None, 1])
def test_passes_scikit_learns_checks(keep):
    check_estimator(GraphWeighter(graph_of([("x0", "x1", 0.5)]), keep=keep))  # its names for unnamed columns


def test_weighs_and_selects_named_columns(built):
    counts = pd.DataFrame({"the": [1, 2], "Aspirin": [1, 0], "flu": [0, 1]})
    assert GraphWeighter(built, alpha=1).fit_transform(counts)[0].tolist() == [1, 1.4, 0]
    selector = GraphWeighter(built, alpha=1, keep=2).set_output(transform="pandas")
    assert selector.fit_transform(counts).columns.tolist() == ["Aspirin", "flu"]
    named = GraphWeighter(built, keep=1, feature_names=list(counts)).fit(counts.to_numpy())
    assert named.get_feature_names_out().tolist() == ["flu"]
    with pytest.raises(InputError, match="no feature"):
        GraphWeighter(built).fit(counts.to_numpy())


def test_in_a_text_pipeline(built):
    model = make_pipeline(GraphWeighter(built, vectorizer=CountVectorizer(analyzer=built.find)), MultinomialNB())
    assert model.fit(["flu and fever", "an aspirin"], ["ill", "pill"]).predict(["ASPIRIN?"]).tolist() == ["pill"]
