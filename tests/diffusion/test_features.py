import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.metrics import roc_auc_score

from labelmend.diffusion import topics
from labelmend.diffusion.history import PAPER, History, feature_of
from labelmend.diffusion.records import Columns, Records
from labelmend.diffusion.selection import auc, select_features

COLUMNS = Columns("poster", "replier", "topic", None)
USER, SIGN = st.sampled_from(["a", "b", "c", "d", None]), st.sampled_from([1, -1, 0])
ROWS = st.lists(
    st.tuples(USER, USER, st.sampled_from(["red tea", "red jam", "tea pot"]), SIGN), min_size=1, max_size=25
)


def as_log(rows):
    schema = {"poster": pl.String, "replier": pl.String, "topic": pl.String, "trusted": pl.Int8}
    return pl.DataFrame(rows, schema, orient="row")


def features(log, asked=None):
    history = History.of(Records(COLUMNS.places(log), log.select("trusted"), COLUMNS.descriptions(log)), 0)
    asked = log if asked is None else asked
    signatures = history.themes.signatures(COLUMNS.descriptions(asked))
    return history, history.features(COLUMNS.places(asked), signatures, ["trusted"]).version("trusted")


@settings(max_examples=15)
@given(ROWS)
def test_the_papers_features_are_their_definitions(rows):
    history, found = features(as_log(rows), as_log(asked := [*rows, ("a", "new", "jam pot", 0)]))
    assert set(PAPER) <= set(map(feature_of, found.columns))
    for (poster, replier, topic, _), row in zip(asked, found.iter_rows(named=True), strict=True):
        own = np.array([row[f"TG.{theme + 1}"] for theme in range(topics.THEMES)])
        cosines = history.signatures @ own / np.linalg.norm(history.signatures, axis=1) / np.linalg.norm(own)
        similar = {name: cosine for name, cosine in zip(history.topics, cosines, strict=True) if name != topic}
        past = [record for record in rows if record[2] != topic]
        expected = {"TS": sum(similar.values()) / max(len(similar), 1)}
        for prefix, weight in (("", dict.fromkeys(similar, 1)), ("TS", similar)):
            expected[f"{prefix}LS"] = sum(
                s * weight[t] for x, y, t, s in past if x and y and (x, y) == (poster, replier)
            )
            for role, user in (("poster", poster), ("replier", replier)):
                sent = sum(s * weight[t] for _, y, t, s in past if y and y == user)
                received = sum(s * weight[t] for x, _, t, s in past if x and x == user)
                inward = len({y for x, y, _, _ in past if x and y and x == user != y})
                outward = len({x for x, y, _, _ in past if x and y and y == user != x})
                scores = {"USS": sent, "USR": received, "USSR": sent + received}
                expected |= {f"{prefix}{name}.{role}": value for name, value in scores.items()}
                expected |= {f"ID.{role}": inward, f"OD.{role}": outward, f"TD.{role}": inward + outward}
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=0.02)


@settings(max_examples=15)
@given(ROWS, st.lists(SIGN, min_size=25, max_size=25))
def test_no_label_on_a_topic_changes_one_bit_of_its_records_features(rows, signs):
    topic = rows[0][2]
    changed = [(x, y, t, new if t == topic else s) for (x, y, t, s), new in zip(rows, signs, strict=False)]
    own = as_log(rows).filter(topic=topic)
    assert features(as_log(rows), own)[1].equals(features(as_log(changed), own)[1])


@pytest.mark.parametrize("topic_count", [2, 25])
def test_camps_speak_for_pairs_who_never_met(forum, topic_count):
    log = forum(topics=topic_count).with_columns(trusted=pl.col("label").replace_strict({"for": 1, "against": -1}))
    log = log.filter(pl.max_horizontal("poster", "replier") > 2)
    camps = features(log, as_log([("0", "2", "new", 0), ("0", "1", "new", 0), ("0", "who", "new", 0)]))[1]["camps"]
    assert camps[0] > 0.5 and camps[1] < -0.5 and camps[2] == 0


def test_signatures_are_those_of_lda():
    texts = pl.DataFrame({"topic": list("abc"), "text": ["tax rent " * 9, "goal team " * 9, "tax rent wage " * 9]})
    themes, counts = topics.Themes.fit(texts, 0), topics._counts(texts)[1]
    order = np.random.default_rng(0).permutation(3)
    lda = LatentDirichletAllocation(topics.THEMES, random_state=0).fit(counts[order][:, themes.slots])
    assert themes.signatures(texts)[1] == pytest.approx(lda.transform(counts[:, themes.slots]), abs=0.01)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans())))
def test_auc_counts_ties_as_halves(pairs):
    scores, positive = map(np.array, zip((0, True), (1, False), *pairs, strict=True))
    assert auc(scores, positive) == pytest.approx(roc_auc_score(positive, scores))


def test_selection_takes_whole_features_that_add_something():
    values = np.random.default_rng(0).normal(size=(5, 2_000))
    rows = pl.DataFrame(dict(zip(["noise", "weak.a", "weak.b", "strong", "more noise"], values, strict=True)))
    chosen = select_features(
        rows.with_columns(copy="strong"), values[1] + 2 * values[3] > 0, pl.Series(np.arange(2_000) % 5)
    )
    assert chosen == ["strong", "weak.a", "weak.b"]
