import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import labelmend
from labelmend import InputError


@pytest.fixture(scope="module")
def blobs():
    features, gold = make_blobs(600, 6, centers=4, random_state=1)
    labels = np.where(np.arange(600) % 6 == 0, (gold + 1 + np.arange(600) // 6 % 3) % 4, gold)
    return features, labels, gold, cross_val_predict(LogisticRegression(), features, labels, method="predict_proba")


def wrong(result, gold):
    return np.mean(np.asarray(result.table["clean_label"]) != np.asarray(gold))


def test_probabilities_alone_correct_the_labels(blobs):
    _, labels, gold, probabilities = blobs
    result = labelmend.clean(None, label=labels, probabilities=probabilities)
    assert wrong(result, gold) < 0.02
    assert result.table.filter(action="fix")["reason"].str.contains("your model").all()


def test_classes_name_the_columns_of_an_array(blobs):
    _, labels, gold, probabilities = blobs
    assert (
        wrong(labelmend.clean(None, label=labels, probabilities=probabilities[:, ::-1], classes=[3, 2, 1, 0]), gold)
        < 0.02
    )


def test_probabilities_come_from_a_file_or_from_columns(blobs, tmp_path, cli):
    _, labels, gold, probabilities = blobs
    columns = pl.DataFrame(probabilities.round(3), ["p_0", "p_1", "p_2", "p_3"])
    columns.write_csv(tmp_path / "p.csv")
    pl.DataFrame({"y": labels}).write_csv(tmp_path / "labels.csv")
    columns.with_columns(y=labels).write_csv(tmp_path / "both.csv")
    cli("clean", tmp_path / "labels.csv", "--label", "y", "--probabilities", tmp_path / "p.csv", "-o", tmp_path / "a")
    named = [part for name in columns.columns for part in ("--probability", name)]
    cli("clean", tmp_path / "both.csv", "--label", "y", *named, "-o", tmp_path / "b")
    first, second = (pl.read_csv(tmp_path / run / "cleaned.csv")["clean_label"] for run in "ab")
    assert first.equals(second)
    assert (first.to_numpy() != gold).mean() < 0.02


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p[:, [1, 0, 2, 3]], "order of the columns"),
        (lambda p: 2 * p, "sum to 2"),
        (np.log, "not scores or logits"),
        (lambda p: np.where(np.arange(600)[:, None] == 6, np.nan, p), "row 7 hold NaN"),
        (lambda p: p[:-1], "599 rows and the data 600"),
        (lambda p: p[:, :3], "for 4 classes"),
    ],
)
def test_bad_probabilities_are_refused(blobs, spoil, message):
    with pytest.raises(InputError, match=message):
        labelmend.clean(None, label=blobs[1], probabilities=spoil(blobs[3]))


def test_in_sample_probabilities_are_refused(blobs):
    features, labels, *_ = blobs
    memorised = RandomForestClassifier(30, random_state=0).fit(features, labels).predict_proba(features)
    with pytest.raises(InputError, match="out-of-sample"):
        labelmend.clean(None, label=labels, probabilities=memorised)


def test_a_local_class_works_as_an_estimator_on_an_array(blobs):
    features, labels, gold, _ = blobs

    class Centroids:
        def fit(self, x, y):
            self.centres = np.array([x[y == label].mean(axis=0) for label in np.unique(y)])

        def predict(self, x):
            return ((x[:, None] - self.centres) ** 2).sum(axis=2).argmin(axis=1)

    assert wrong(labelmend.clean(features, label=labels, estimator=Centroids(), builtin=False), gold) < 0.03


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(TfidfVectorizer(), LogisticRegression()),
        make_pipeline(make_column_transformer((TfidfVectorizer(), "text")), LinearSVC()),
        LogisticRegression(),
    ],
    ids=["texts", "frame", "our matrix"],
)
@pytest.mark.parametrize("builtin", [True, False])
def test_an_estimator_gets_the_form_that_it_wants(topics, estimator, builtin):
    data = topics()
    frame = pd.DataFrame(data.drop("gold").to_dict(as_series=False))
    assert wrong(labelmend.clean(frame, label="label", estimator=estimator, builtin=builtin), data["gold"]) < 0.03


def test_a_failing_estimator_is_named(blobs):
    with pytest.raises(InputError, match="estimator failed"):
        labelmend.clean(blobs[0], label=blobs[1], estimator=LogisticRegression(C=-1))


def test_sparse_matrices_and_lists_of_texts_are_data(topics):
    data = topics()
    texts, labels = data["text"].to_list(), data["label"].to_list()
    wide = labelmend.clean(TfidfVectorizer(ngram_range=(1, 2)).fit_transform(texts), label=labels)
    assert wide.summary["columns"]["terms"] == "terms"
    assert wrong(wide, data["gold"]) < 0.03
    assert wrong(labelmend.clean(texts, label=labels), data["gold"]) < 0.03


def test_vectors_are_features_also_as_text_and_with_gaps(blobs, tmp_path):
    features, labels, gold, _ = blobs
    vectors = [None, *features[1:].round(3).tolist()]
    typed = labelmend.clean(pl.DataFrame({"embedding": vectors, "y": labels}), label="y")
    pl.DataFrame({"embedding": [v and str(v) for v in vectors], "y": labels}).write_csv(tmp_path / "vectors.csv")
    assert typed.summary["columns"]["embedding"] == "vector"
    assert typed.summary["blank_rows"] == 1
    assert wrong(typed, gold) < 0.03
    assert labelmend.clean(tmp_path / "vectors.csv", label="y").table["action"].equals(typed.table["action"])


def test_approximate_neighbours_agree_with_exact_ones(monkeypatch):
    from labelmend.features.matrices import unit_rows
    from labelmend.features.sparse import one_hot
    from labelmend.learners import neighbours

    vectors, labels = make_blobs(3000, 16, centers=10, random_state=0, cluster_std=4)
    vectors = unit_rows(vectors)
    exact = neighbours.Neighbours.fit(vectors[200:], one_hot(labels[200:], 10)).scores(vectors[:200])
    monkeypatch.setattr(neighbours, "EXACT_ROWS", 100)
    rough = neighbours.Neighbours.fit(vectors[200:], one_hot(labels[200:], 10)).scores(vectors[:200])
    assert np.mean(exact.argmax(axis=1) == rough.argmax(axis=1)) > 0.97


def test_nothing_is_printed(blobs, capfd):
    labelmend.clean(blobs[0], label=blobs[1])
    assert capfd.readouterr() == ("", "")


def test_find_errors_is_the_posterior_of_clean(blobs):
    _, labels, gold, probabilities = blobs
    errors = labelmend.find_errors(np.array(list("abcd"))[labels], probabilities)
    table = labelmend.clean(None, label=labels, probabilities=probabilities).table
    assert np.mean(errors.suggested != gold) < 0.02
    np.testing.assert_array_equal(errors.wrong, errors.suggested != labels)
    assert np.abs(errors.error_probability - table["error_probability"].to_numpy()).mean() < 0.01
    with pytest.raises(InputError, match="order of the columns"):
        labelmend.find_errors(labels, probabilities[:, ::-1])
