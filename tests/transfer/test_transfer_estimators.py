import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from labelmend import NLTLClassifier, TrAdaBoostClassifier
from labelmend.transfer.tradaboost import boost


@pytest.fixture(scope="module")
def noisy():
    X, y = make_classification(600, 6, n_informative=4, n_clusters_per_class=1, class_sep=1.5, random_state=0)
    trusted = np.arange(600) % 6 == 0
    return X, y, y ^ (~trusted & (np.random.default_rng(0).random(600) < 0.25)), trusted


@pytest.mark.parametrize(
    "estimator",
    [
        TrAdaBoostClassifier(n_estimators=4),
        TrAdaBoostClassifier(DecisionTreeClassifier(), n_estimators=2),
        NLTLClassifier(n_estimators=2),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize(("classes", "odds"), [(2, 3), (3, 6)])
def test_one_round_worked_by_hand(classes, odds):
    # One of four trusted rows is missed, so e = 1/4 and b_t = 1/3, which SAMME divides by C - 1.
    # One of two noisy rows is missed, and b = 1 / (1 + sqrt(2 ln 2)) = 0.459261.
    trusted, guesses = np.arange(6) < 4, np.array([1, 0, 0, 0, 1, 0])
    boosted = boost(lambda _: ("model", guesses), np.zeros(6), trusted, np.ones(6), classes=classes, rounds=1)
    assert boosted.errors.tolist() == [0.25]
    assert boosted.says == pytest.approx([np.log(odds)])
    assert boosted.weights == pytest.approx(np.array([odds, 1, 1, 1, 0.459261, 1]) / (odds + 4.459261), rel=1e-5)


@pytest.mark.parametrize("base", [None, DecisionTreeClassifier(), DecisionTreeClassifier(max_depth=1)], ids=repr)
def test_many_rounds_a_zero_error_and_a_class_of_two_rows(base, noisy):
    X, _, labels, trusted = (part[:120].copy() for part in noisy)
    labels[[0, 1]] = 2
    model = TrAdaBoostClassifier(base, n_estimators=200, random_state=0).fit(X, labels, trusted)
    assert len(model.estimators_) == 100
    assert np.isfinite(model.predict_proba(X)).all()
    assert (model.estimator_weights_ > 0).all()
    assert (model.row_weights_ > 0).all()


def test_noisy_rows_keep_fading_when_the_trusted_ones_are_all_right():
    trusted, guesses, seen = np.arange(4) < 2, np.array([0, 0, 0, 1]), []
    boost(lambda weights: (seen.append(weights[3]), guesses), np.zeros(4), trusted, np.ones(4), classes=2, rounds=200)
    assert (np.diff(seen) < 0).all()


@pytest.mark.parametrize("base", [None, LogisticRegression(), RidgeClassifier()], ids=repr)
def test_wrong_rows_fade(base, noisy, capsys):
    X, y, labels, trusted = noisy
    model = TrAdaBoostClassifier(base, n_estimators=6, random_state=0).fit(X, labels, trusted)
    assert np.median(model.row_weights_[labels != y]) < np.median(model.row_weights_[labels == y]) / 10
    assert capsys.readouterr() == ("", "")


def test_a_search_over_a_pipeline_splits_the_trusted_mask(noisy):
    X, y, labels, trusted = noisy
    pipeline = make_pipeline(StandardScaler(), TrAdaBoostClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"tradaboostclassifier__n_estimators": [2, 6]}, cv=2, error_score="raise")
    assert search.fit(X, labels, tradaboostclassifier__trusted=trusted).score(X, y) > 0.8


def test_nltl_cross_validates_frames_of_ranges_and_categories(people, coarsen):
    fine = people(600)
    trusted, source = fine[:90].to_pandas(), coarsen(fine).to_pandas()
    twins = source["id"].where(source["id"].isin(trusted["id"]))
    given = {"sources": [(source[["age", "country"]], source["label"], twins)], "ids": trusted["id"]}
    model = NLTLClassifier(random_state=0)
    assert cross_val_score(model, trusted[["age", "city"]], trusted["label"], cv=3, params=given).mean() > 0.8


def test_nltl_leaves_out_the_twins_of_rows_it_is_not_given(noisy):
    X, y, labels, _ = noisy
    twins = [row if row < 100 else None for row in range(600)]
    model = NLTLClassifier(LogisticRegression(), n_estimators=2)
    model.fit(X[:60], y[:60], sources=[(X[:, :4].round(), labels, twins)], ids=range(60))
    assert len(model.booster_.row_weights_) == 60 + 560
    assert model.booster_.n_features_in_ == 12


def test_mistakes_are_named(noisy):
    X, y, *_ = noisy
    with pytest.raises(ValueError, match="takes no sample_weight"):
        TrAdaBoostClassifier(KNeighborsClassifier()).fit(X, y)
    with pytest.raises(ValueError, match="true for some"):
        TrAdaBoostClassifier().fit(X, y, trusted=np.zeros(600))
    with pytest.raises(ValueError, match="ids="):
        NLTLClassifier().fit(X, y, sources=[(X, y, range(600))])
