import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from labelmend import RobustClassifier
from labelmend.learners import network


@pytest.mark.filterwarnings("ignore")
def test_passes_scikit_learns_checks(monkeypatch):
    monkeypatch.setattr(network, "STEPS", (16, 16))  # the checks fit some hundred times
    assert "failed" not in {result["status"] for result in check_estimator(RobustClassifier())}


@pytest.mark.parametrize("form", ["texts", "series", "frame", "sparse"])
def test_reads_every_form_in_silence(form, topics, capsys):
    train, test = topics(classes=12, noise=0.3), topics(classes=12, seed=1)
    read = {"series": lambda rows: rows["text"].to_pandas(), "frame": lambda rows: rows.select("text").to_pandas()}.get(
        form, lambda rows: rows["text"].to_list()
    )
    model = make_pipeline(*([TfidfVectorizer()] if form == "sparse" else []), RobustClassifier())
    assert model.fit(read(train), train["label"]).score(read(test), test["gold"]) > 0.9
    assert model[-1].noise_ == pytest.approx(0.3, abs=0.06)
    assert capsys.readouterr() == ("", "")


def test_works_in_searches(topics):
    rows = topics(rows=300, noise=0)
    search = GridSearchCV(RobustClassifier(), {"random_state": [0, 1]}, cv=2, scoring="neg_log_loss")
    assert cross_val_score(search, rows["text"].to_list(), rows["label"].to_list(), cv=2).min() > -0.3


def test_takes_trusted_rows_and_groups(topics):
    rows = topics(noise=0)
    texts, gold, checked = rows["text"].to_list(), rows["gold"].to_numpy(), np.arange(len(rows)) < 100
    swapped = rows["gold"].replace({"billing": "login", "login": "billing"})
    model = RobustClassifier().fit(
        texts, swapped, trusted=np.where(checked, gold, None), groups=np.arange(len(rows)) // 2
    )
    assert model.score(texts, gold) > 0.9
