import numpy as np
import polars as pl
import pytest

from labelmend import InputError, diffusion
from labelmend.diffusion import learning
from labelmend.diffusion.selection import auc, topic_folds

CLASSES = {"label": "label", "positive": "for", "negative": "against"}
OPTIONS = ["--label", "label", "--positive", "for", "--negative", "against"]


def chances(model, pairs):
    return diffusion.predict(model, pairs)["p_positive"].to_numpy()


@pytest.fixture(scope="module")
def model(forum):
    return diffusion.train(forum(), **CLASSES)


def test_held_out_labels_and_texts_reach_no_feature_selection_or_prediction(forum, monkeypatch):
    def observed(log):
        """All that the selection and the first fold's models are given, and what those models answer."""
        seen, select, predict = [], learning.select_features, learning.Learner.p_positive

        def selecting(rows, positive, topics):
            seen.extend([rows.rows(), positive.tolist(), chosen := select(rows, positive, topics)])
            return chosen

        def predicting(learner, features):
            answers = predict(learner, features)
            seen.extend([features.together().rows(), answers.tolist()])
            if len(seen) == 7:  # with all features, then selection and the best
                raise InterruptedError
            return answers

        with monkeypatch.context() as patch, pytest.raises(InterruptedError):
            patch.setattr(learning, "select_features", selecting)
            patch.setattr(learning.Learner, "p_positive", predicting)
            diffusion.evaluate(log, **CLASSES, topic_text="about", method="auto", jobs=1)
        return seen

    def altered(rows):
        flipped = pl.col("label").replace({"for": "against", "against": "for"})
        return log.with_columns(
            label=pl.when(rows).then(flipped).otherwise("label"),
            text=pl.when(rows).then(pl.lit(":(")).otherwise("text"),
        )

    log = forum(rows=300)
    held = pl.Series(topic_folds(log["topic"], np.ones(len(log)), 4) == 0)
    before = observed(log)
    assert observed(altered(held)) == before
    assert observed(altered(~held)) != before


def test_shuffled_labels_score_as_chance_and_true_ones_well(forum):
    log = forum(rows=2_000).drop("text")
    shuffled = log.with_columns(pl.col("label").shuffle(0))
    assert diffusion.evaluate(shuffled, **CLASSES, method="auto").table.row(0)[1:] == pytest.approx((50, 50), abs=4)
    assert min(diffusion.evaluate(log, **CLASSES, method="auto", folds=2).table.row(0)[1:]) > 80


def test_weak_labels_help_where_few_replies_have_one(forum):
    log, test = forum(rows=2_000), forum(seed=1).with_columns(topic=pl.lit("new"))
    log = log.with_columns(label=pl.when(pl.int_range(pl.len()) < 40).then("label"))
    alone, helped = (diffusion.train(rows, **CLASSES) for rows in (log.drop("text"), log))
    scores = [auc(chances(model, test), (test["label"] == "for").to_numpy()) for model in (alone, helped)]
    assert scores[1] > max(scores[0] + 0.05, 0.8)


def test_the_commands_match_python_whatever_the_order_and_format(cli, forum, model, tmp_path):
    forum().reverse().with_columns(pl.col("poster").cast(pl.Float64)).write_csv(tmp_path / "log.csv")
    (pairs := forum(rows=20, seed=1).select("poster", "replier", topic=pl.lit("new"))).write_csv(tmp_path / "pairs.csv")
    assert "Source emoticons" in cli("diffusion", "train", tmp_path / "log.csv", *OPTIONS, "-o", tmp_path / "model").err
    cli("diffusion", "predict", tmp_path / "model", tmp_path / "pairs.csv", "-o", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv").equals(diffusion.predict(model, pairs))
    assert "already" in cli("diffusion", "train", tmp_path / "log.csv", *OPTIONS, "-o", tmp_path / "model", code=2).err


def test_labels_of_neither_class_are_reported(forum):
    log = forum(rows=100).with_columns(
        label=pl.when(pl.int_range(pl.len()) < 3).then(pl.lit("for.")).otherwise("label")
    )
    assert "Ignored 3 labels of neither class, such as 'for.'" in repr(
        diffusion.train(log, **CLASSES, method="trusted")
    )


def test_new_users_self_replies_and_missing_posters(model):
    pairs = pl.DataFrame(
        {"to": ["0", "0", "0", "0", None, "x"], "replier": ["2", "1", "x", "0", "1", None], "topic": None}
    )
    found = diffusion.predict(model, pairs.to_pandas(), poster="to")["p_positive"]
    assert found.between(0, 1).all() and found[0] > found[2] > found[1]


@pytest.mark.parametrize("method", ["source:emoticons", "pooled", "scl", "tradaboost", "powerset", "nltl"])
def test_each_method_learns_and_is_saved(forum, method, tmp_path):
    diffusion.train(forum(rows=300, users=10), **CLASSES, method=method, output=tmp_path / "model")
    test = forum(users=10, seed=1).with_columns(topic=pl.lit("new"))
    assert auc(chances(tmp_path / "model", test), (test["label"] == "for").to_numpy()) > 0.75


def test_evaluate_prints_the_papers_table(cli, forum, tmp_path, monkeypatch):
    fit, quickest = learning.fit_transfer, {"method": "trusted"}  # each is tested above
    monkeypatch.setattr(
        learning,
        "fit_transfer",
        lambda *tables, **rest: fit(*tables, **rest | ({} if rest["method"] == "auto" else quickest)),
    )
    log = forum(rows=160, users=10).with_columns(mood=pl.col("label").shuffle(0))
    log.write_parquet(tmp_path / "log.parquet")
    options = ["--emoticons", "--weak", "mood", "--folds", 2, "--paper-features", "-o", tmp_path / "table.csv"]
    printed = cli("diffusion", "evaluate", tmp_path / "log.parquet", *OPTIONS, *options).out
    table = pl.read_csv(tmp_path / "table.csv")
    methods = "trusted source:mood source:emoticons pooled scl tradaboost powerset nltl auto"
    assert table["method"].to_list() == methods.split()
    assert f"{table['best_features'][-1]:.2f}" in printed


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"positive": "yes"}, "--positive is 'yes', which column 'label' never holds: choose from"),
        ({}, {"topic_text": "text"}, "holds the replies"),
        ({}, {"topic_text": "label"}, "two jobs"),
        ({}, {"weak": "about"}, "holds neither 'for' nor 'against'"),
        ({}, {"method": "best"}, "choose from auto"),
        ({"text": pl.lit("so")}, {"method": "nltl"}, "needs weak labels"),
        ({"topic": pl.lit("one")}, {}, "one topic"),
        ({"topic": pl.lit(" ")}, {}, "give each reply a topic"),
        ({"label": pl.when(pl.int_range(pl.len()) < 8).then("label")}, {}, "too few replies"),
    ],
)
def test_mistakes(forum, change, options, message):
    with pytest.raises(InputError, match=message):
        diffusion.train(forum(rows=100).with_columns(**change), **CLASSES | options)
