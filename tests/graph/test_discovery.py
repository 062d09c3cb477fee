import numpy as np
import polars as pl
import pytest
from sklearn.metrics import mutual_info_score

from labelmend import InputError
from labelmend.api import graph
from labelmend.graph import clues, discovery
from labelmend.graph.corpus import Corpus
from labelmend.graph.phrases import Units

LANGUAGES = {
    "chinese": (
        [f"{organ}炎" for organ in "肺肝胃肠肾鼻咽喉脑牙"],
        [chr(ord("一") + i) for i in range(100)],
        "得了",
        "",
    ),
    "english": (
        [f"{name} fever" for name in ("hay", "rift", "tick", "sand", "lake", "dog", "cat", "red", "elk", "fen")],
        [f"w{i}" for i in range(100)],
        "down with",
        " ",
    ),
}


@pytest.fixture(params=LANGUAGES)
def planted(request):
    """Ten diseases among random words. Each decides its text's label, follows a set phrase, and is said twice."""
    names, words, lead, space = LANGUAGES[request.param]
    rng, rows = np.random.default_rng(0), []
    for row in range(300):
        a, b, c = (space.join(rng.choice(words, 6)) for _ in range(3))
        before = lead if row % 3 else ""
        rows.append((space.join([a, before, names[row % 10], b, names[row % 10], c]), row % 2))
    known = pl.DataFrame({"name": names[2:], "type": "disease"})
    return pl.DataFrame(rows, ["text", "label"], orient="row"), known, names[:2]


@pytest.mark.parametrize("by", [(), *discovery.WAYS])
def test_each_way_finds_the_hidden_names(planted, by):
    corpus, known, hidden = planted
    found = graph.discover(corpus, text="text", label="label", entities=known, by=by, top=15)
    found = found.filter(pl.col("name").is_in(hidden))  # a hundred filler words are more frequent
    assert found["type", "count"].rows() == [("disease", 30)] * 2
    assert all(name in example for name, example in found["name", "example"].rows())
    assert all(found["evidence"])


def test_part_of_a_word_is_an_affix():
    words = [f"word{number}" for number in range(30)] + ["colitis"]
    corpus = pl.DataFrame({"text": [", ".join(words), ", ".join(reversed(words))]})
    known = pl.DataFrame({"name": ["hepatitis", "arthritis", "otitis"], "type": "disease"})
    name, evidence = graph.discover(corpus, text="text", entities=known, by="affix")["name", "evidence"].row(0)
    assert (name, evidence) == ("colitis", "ends with “itis” like 3 known")


def test_starts_from_the_corpus_alone_in_any_order(planted):
    corpus, known, hidden = planted
    found = graph.discover(corpus, text="text", top=15)
    assert set(found["name"]) >= {*known["name"], *hidden}
    assert found.equals(graph.discover(corpus.reverse(), text="text", top=15))


def test_decisions_are_carried_from_round_to_round(planted):
    corpus, known, _ = planted
    first = graph.discover(corpus, text="text", entities=known, top=3).with_columns(
        accept=pl.Series(["Yes", "n", None])
    )
    second = graph.discover(corpus, text="text", entities=[known, first], top=5)
    third = graph.discover(corpus, text="text", entities=[known, second], top=5)
    accepted, rejected, _ = first["name"]
    assert third.filter(pl.col("name").is_in([accepted, rejected]))["accept"].to_list() == ["yes", "no"]
    assert graph.build(corpus, text="text", entities=[known, third]).names == [*known["name"], accepted]


def test_gain_is_mutual_information(planted):
    corpus, known, hidden = planted
    material = discovery.gather(Corpus.open(corpus, "text"), known["name"], "label")
    phrase = material.among(Units.cut(pl.Series(hidden[:1]))).argmax()
    bits = mutual_info_score(corpus["label"], corpus["text"].str.contains(hidden[0])) / np.log(2)
    assert np.exp(clues.gain(material)[0].values[phrase]) * 30 == pytest.approx(bits)


def test_the_sample_is_bounded_and_ignores_order():
    rows = pl.DataFrame({"text": [f"note {number % 50:05}" for number in range(200)]})
    sample = Corpus.open(rows, "text").sample(None, 100)
    assert sample["text"].n_unique() == len(sample) == 10
    assert sample.equals(Corpus.open(rows.reverse(), "text").sample(None, 100))


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["aa bb", "cc aa"], {"by": "affix"}, "needs known names"),
        (["aa bb", "cc aa"], {"by": "gain"}, "needs a --label"),
        (["aa bb", "cc aa"], {"by": "luck"}, "choose from affix"),
        (["aa bb", "cc aa"], {"label": "label"}, "fewer than two labels"),
        (["one", "two"], {}, "no phrase recurs"),
        ([None, " "], {}, "no phrase recurs"),
    ],
)
def test_mistakes_are_named(texts, options, message):
    with pytest.raises(InputError, match=message):
        graph.discover(pl.DataFrame({"text": texts, "label": "same"}), text="text", **options)


ENTRIES = pl.DataFrame(
    [
        ("肺炎", "一种感染性疾病", "disease"),
        ("肝炎", "常见的疾病", "disease"),
        ("止痛片", "口服药物", "drug"),
        ("退热片", "常用药物", "drug"),
        ("北京", "一座城市", "none"),
        ("腸炎", "消化道疾病", None),
        ("安神片", None, None),
        ("南京", "江边的城市", None),
    ],
    ["name", "description", "type"],
    orient="row",
)


def test_classify_learns_from_a_column_or_a_list():
    typed = graph.classify(ENTRIES)
    assert typed["type", "accept"].rows()[-3:] == [("disease", "yes"), ("drug", "yes"), ("none", "no")]
    assert typed.equals(graph.classify(ENTRIES.drop("type"), entities=ENTRIES.drop_nulls("type")))
    assert graph.classify(ENTRIES, min_confidence=1)["accept"].null_count() == 2


def test_classify_needs_two_types():
    with pytest.raises(InputError, match="fewer than two types"):
        graph.classify(ENTRIES.head(2))


def test_classify_refuses_to_guess_with_nothing_in_common():
    entries = pl.DataFrame({"name": ["甲", "乙", "丙"], "description": ["子", "丑", "寅"], "type": ["a", "b", None]})
    assert graph.classify(entries)["accept"].to_list() == ["yes", "yes", None]
