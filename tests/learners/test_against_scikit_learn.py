"""Our learners, beside scikit-learn's on the same hard labels."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier

from labelmend.features.matrices import unit_rows
from labelmend.features.sparse import one_hot
from labelmend.learners import forest, neighbours, network
from labelmend.learners.discriminant import Discriminant
from labelmend.model.classifier import row_softmax


@pytest.fixture(scope="module")
def split():
    numbers, labels = make_classification(4000, 10, n_informative=6, n_classes=3, class_sep=1.5, random_state=0)
    numbers = ((numbers - numbers.mean(axis=0)) / numbers.std(axis=0)).astype(np.float32)
    return numbers[:3000], labels[:3000], numbers[3000:], labels[3000:]


def test_the_forest_is_extra_trees(split):
    known, labels, new, _ = split
    ours = forest.Forest.fit(known, one_hot(labels, 3), np.random.default_rng(0), trees=200).scores(new)[..., 1]
    theirs = ExtraTreesClassifier(
        200, min_samples_leaf=forest.MOST_LEAF_ROWS, max_features=forest.SHARE_TRIED, random_state=0
    ).fit(known, labels)
    assert np.abs(ours - theirs.predict_proba(new)).mean() < 0.02


def test_the_network_is_a_multilayer_perceptron(split):
    known, labels, new, truth = split
    ours = network.Network.fit(known, one_hot(labels, 3), np.random.default_rng(0)).scores(new)[..., 0].argmax(axis=1)
    theirs = MLPClassifier([network.HIDDEN], alpha=0.3, learning_rate_init=0.02, random_state=0).fit(known, labels)
    assert (ours == theirs.predict(new)).mean() > 0.95
    assert (ours == truth).mean() > theirs.score(new, truth) - 0.02


def test_the_discriminant_is_linear_discriminant_analysis(split):
    known, labels, new, _ = split
    ours = row_softmax(Discriminant.fit(known, one_hot(labels, 3)).scores(new)[..., 0])
    np.testing.assert_allclose(ours, LinearDiscriminantAnalysis().fit(known, labels).predict_proba(new), atol=0.02)


def test_the_neighbours_are_the_nearest_by_cosine(split):
    known, labels, new = unit_rows(split[0]), split[1], unit_rows(split[2])
    search = NearestNeighbors(n_neighbors=neighbours.NEIGHBOURS, metric="cosine").fit(known)
    distances, nearest = search.kneighbors(new)
    weights = np.exp((distances[:, :1] - distances) / neighbours.WIDTHS[1])
    votes = np.einsum("ij,ijk->ik", weights, np.eye(3)[labels[nearest]])
    expected = votes / (votes.sum(axis=1, keepdims=True) + neighbours.FLOOR) + neighbours.FLOOR / 3
    ours = np.exp(neighbours.Neighbours.fit(known, one_hot(labels, 3)).scores(new)[..., 1])
    assert np.abs(ours - expected).mean() < 0.001
