import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import labelmend
from labelmend.features.matrices import Matrices
from labelmend.features.sparse import one_hot
from labelmend.labels.votes import Labels, Sources
from labelmend.learners.words import SHARP_BAYES, SHARP_PRIOR, WordModel
from labelmend.model import crossfit
from labelmend.model.candidates import CANDIDATES, shortlist
from labelmend.model.fitting import Likelihood
from labelmend.model.noise import FittedNoise
from labelmend.model.posterior import NoiseModel
from labelmend.parallel import start_workers


def test_a_planted_confusion_is_recovered():
    rng = np.random.default_rng(0)
    planted = np.array([[0.7, 0.3, 0.0], [0.05, 0.9, 0.05], [0.1, 0.1, 0.8]])
    gold = rng.integers(0, 3, 9000)
    labels = Labels.single((rng.random((9000, 1)) > planted[gold].cumsum(axis=1)).sum(axis=1), 3)
    scores = (3 * np.eye(3)[gold] + rng.normal(size=(9000, 3))).astype("f")[..., None]
    model = Likelihood(shortlist(scores, labels.named), labels).maximum()
    np.testing.assert_allclose(np.exp(model.table.T), planted, atol=0.03)
    assert model.weights[0] == pytest.approx(3, rel=0.2)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([3, CANDIDATES + 8]))
def test_the_gradient_is_the_likelihoods(seed, classes):
    rng = np.random.default_rng(seed)
    sources = Sources(["full", "partial"], np.array([0, 0, 0, 1, 1]), np.array([0, 1, 2, 0, 2]), classes)
    votes = sparse.hstack([one_hot(rng.integers(-1, size, 80), size) for size in (3, 2)], format="csr")
    labels = Labels(sources, votes, np.full(80, -1), rng.random(80).astype("f"))
    fit = Likelihood(shortlist(rng.normal(size=(80, classes, 2)).astype("f"), labels.named), labels)
    values = {
        name: rng.normal(size=prior.centre.shape)
        for name, prior in (fit.stacking.priors | fit.confusion.priors()).items()
    }
    gradient = fit.value(values)[1]
    for name, value in values.items():
        step = 0.01 * rng.normal(size=value.shape)
        above, below = (fit.value(values | {name: value + sign * step})[0] for sign in (1, -1))
        assert (above - below) / 2 == pytest.approx(gradient[name] @ step, abs=2e-3, rel=0.02)


@given(st.integers(0, 1000), st.integers(CANDIDATES + 1, 60), st.sampled_from([0, 1, 1e30]))
def test_a_shortlist_holds_the_named_and_the_best_classes(seed, classes, scale):
    rng = np.random.default_rng(seed)
    scores, labels = (5 + scale * rng.normal(size=(20, classes, 1))).astype("f"), rng.integers(0, classes, 20)
    candidates = shortlist(scores, one_hot(labels, classes))
    for row, listed in enumerate(candidates.classes):
        assert len(set(listed)) == CANDIDATES
        assert {labels[row], scores[row].argmax()} <= set(listed[:-1])
        np.testing.assert_array_equal(candidates.scores[row, :-1], scores[row, listed[:-1]])


@pytest.mark.parametrize("classes", [2, 5, 17, 40])
def test_word_scores_equal_the_plain_formula(classes, monkeypatch):
    monkeypatch.setattr("labelmend.learners.words.FULL_ENTRIES", 20 * classes)
    rng = np.random.default_rng(0)
    matrix, targets = (
        sparse.random_array((200, 60), density=0.1, format="csr", dtype="f", rng=rng),
        one_hot(rng.integers(0, classes, 200), classes),
    )
    prior = (targets.sum(axis=0) + 1) / (200 + classes)
    expected = matrix @ np.log1p((matrix.sign().T @ targets).toarray() / (SHARP_PRIOR * prior))
    np.testing.assert_allclose(WordModel.fit(matrix, targets).scores(matrix)[..., SHARP_BAYES], expected, atol=1e-4)


def test_a_folds_labels_never_reach_its_student(monkeypatch):
    """With the few shared parameters of the noise model held still, a fold's candidates ignores that fold's labels."""
    rng = np.random.default_rng(0)
    matrices = Matrices([sparse.random_array((350, 40), density=0.2, format="csr", dtype="f", rng=rng)], None, [])
    folds, labels = np.arange(350) % crossfit.FOLDS, rng.integers(0, 3, 350)
    fixed = FittedNoise(NoiseModel(np.ones(4), np.zeros(3), np.zeros(3), np.eye(3)), 1.0, np.inf, True, [])
    monkeypatch.setattr(crossfit, "fit_noise", lambda *_, **__: fixed)
    with start_workers(1) as workers:
        before, after = (
            crossfit.cross_fit(
                crossfit.Sample(matrices, Labels.single(given, 3), folds), workers, assume_noise=True
            ).candidates.scores
            for given in (labels, np.where(folds == 2, (labels + 1) % 3, labels))
        )
    np.testing.assert_array_equal(before[folds == 2], after[folds == 2])
    assert not np.allclose(before[folds != 2], after[folds != 2])


def test_dawid_skene_worked_by_hand():
    """A quarter of the items are of class 1. Three workers are right with probabilities 0.9, 0.8 and 0.6.

    The table has each pattern of votes exactly as often as that predicts, so the maximum of the likelihood is known.
    For the votes (1, 0, 0), class 1 has 0.25 * 0.9 * 0.2 * 0.4 = 0.018 and class 0 has 0.75 * 0.1 * 0.8 * 0.6 = 0.036.
    For (1, 0, 1), they have 0.027 and 0.024. For (0, 1, 1), they have 0.012 and 0.054: the best worker wins alone.
    """
    rows = {(0, 0, 0): 326, (0, 0, 1): 219, (0, 1, 0): 89, (0, 1, 1): 66}
    rows |= {(1, 0, 0): 54, (1, 0, 1): 51, (1, 1, 0): 81, (1, 1, 1): 114}
    table = pl.DataFrame(np.repeat(list(rows), 10 * np.array(list(rows.values())), axis=0), list("abc"))
    cleaned = labelmend.clean(table, label=list("abc")).table
    for votes, expected in {(1, 0, 0): 18 / 54, (1, 0, 1): 24 / 51, (0, 1, 1): 54 / 66}.items():
        found = cleaned.filter(**dict(zip("abc", votes, strict=True)))
        assert found["error_probability"].mean() == pytest.approx(expected, abs=0.04)
    assert set(cleaned.filter(a=0, b=1, c=1)["clean_label"]) == {0}
