from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelmend
from labelmend import InputError
from labelmend.labels.classes import Classes
from labelmend.labels.weak.induction import induce


def labels(*texts, **options):
    return labelmend.weak(pl.DataFrame({"text": texts}), text="text", **options).table[:, 1].to_list()


GLAD = ["thanks:)", "ok :-D", "(^_^)", "(*^▽^*)", "好：）", "yes 👍🏽", "❤️", "好[赞R]", "[點贊]", ":smile:", "I <3 you"]
SAD = ["oh :(", ":'(", "hm :/", "T_T", "唉QAQ", "(╥﹏╥)", "😡", "[tv_大哭]", "[生气_金箍]", "emoticon_rolleyes", "-_-"]
SILENT = ["http://a.b/c", r"C:\ D:\x", "at 10:30 (room 8)", "如下：（1）", "x<3.5", "a[1]", "[doge]", ":) :(", "", None]


@pytest.mark.parametrize(("texts", "label"), [(GLAD, "positive"), (SAD, "negative"), (SILENT, None)])
def test_emoticons(texts, label):
    assert dict(zip(texts, labels(*texts, emoticons=True), strict=True)) == dict.fromkeys(texts, label)


def test_english_words_vote_and_a_negation_reaches_the_end_of_its_clause():
    cases = {
        "An EXCELLENT idea": "positive",
        "It isn’t very good": "negative",
        "No, it is good": "positive",
        "good and bad": None,
        "Sinbad the sailor": None,
    }
    assert labels(*cases, lexicon="english") == list(cases.values())
    assert labels("not", "good", lexicon="english") == [None, "positive"]


def test_own_dictionary_in_any_script_overrides_an_earlier_one():
    words = pl.DataFrame({"Word": ["喜欢", "不错", "糟糕", "cheap", "a waste"], "score": [2, 1, -3, 0, -1]})
    texts = "很喜歡", "不喜欢", "还不错", "太糟糕了", "cheap", "what a  waste"
    assert labels(*texts, lexicon=["english", words], positive=1, negative=0) == ["1", "0", "1", "0", None, "0"]


def test_a_dictionary_may_have_any_classes():
    words = pl.DataFrame({"word": ["refund", "crash", "nice"], "label": ["billing", "bugs", "Positive"]})
    texts = "a refund", "crash and refund", "nice", "no crash"
    assert labels(*texts, lexicon=words, positive="up") == ["billing", None, "up", None]


def test_rules_abstain_when_they_disagree():
    rules = pl.DataFrame(
        {"label": ["cat", "dog", "Cat"], "keyword": ["cat", None, "猫"], "regex": [None, "wo+f", None]}
    )
    texts = "a CAT", "category", "Woooof", "cat woof", "小貓 cat", None
    assert labels(*texts, rules=rules) == ["cat", None, "dog", None, "cat", None]


def test_each_named_source_of_rules_is_a_column():
    rules = pl.DataFrame({"label": ["a", "b"], "regex": ["x", "y"], "source": ["first", "second"]})
    result = labelmend.weak(pl.DataFrame({"text": ["x", "xy", "z"]}), text="text", rules=rules)
    assert result.table.select("weak_first", "weak_second").rows() == [("a", None), ("a", "b"), (None, None)]
    assert (result.summary["covered"], result.summary["conflicts"]) == (2, 1)


def test_a_regex_that_would_backtrack_for_ever_ends():
    assert labels("a" * 100_000 + "!", rules=pl.DataFrame({"label": ["x"], "regex": ["^(a+)+$"]})) == [None]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,,(ab", "unclosed group"),
        ("x,,a(?=b)", "look-around"),
        ("x,,a*", "matches every text"),
        ('x,,"(\\w{1,999}){1,999}"', "size limit"),
        (",word,", "column 'label'"),
        ("x,,", "'keyword' or 'regex'"),
        ("x,a,b", "each a row"),
        ("x,FINE,", "another label"),
    ],
)
def test_a_bad_rule_names_its_line(tmp_path, row, message):
    (tmp_path / "rules.csv").write_text(f"My rules\n\nlabel,keyword,regex\ny,fine,\n\ny,,ok\n{row}\ny,last,\n")
    with pytest.raises(InputError, match=f"^line 7 of .*{message}"):
        labels("text", rules=tmp_path / "rules.csv")


def test_a_bad_score_names_its_line(tmp_path):
    (tmp_path / "words.tsv").write_text("word\tscore\ngood\t1\nbad\tlow\n")
    with pytest.raises(InputError, match=r"line 3 .* 'low' is no number"):
        labels("text", lexicon=tmp_path / "words.tsv")


def planted(rows=400):
    random = np.random.default_rng(0)
    truth = random.integers(3, size=rows)
    cues = ["alpha", "beta", "非常满意"]
    texts = [" ".join([cues[label], *(f"w{n}" for n in random.integers(60, size=4))]) for label in truth]
    return pl.Series(texts), truth, Classes.from_counts(Counter("abc"), "label")


def test_induction_finds_the_planted_words():
    texts, truth, classes = planted()
    induced = induce(texts, truth, classes)
    assert (induced(texts) == classes.decode(truth)).sum() > 0.9 * len(texts)
    assert {("alpha", "a"), ("beta", "b"), ("满意", "c")} <= set(induced.words().drop("weight").rows())


@given(st.integers(0, 59), st.integers(0, 2))
def test_no_label_of_a_row_or_its_copies_reaches_its_induced_label(row, label):
    texts, truth, classes = planted(60)
    texts = pl.concat([texts, pl.Series([f"rare {texts[row]}"] * 3 + [f"RARE  {texts[row]}"] * 3)])
    guesses = [induce(texts, np.append(truth, [own] * 6), classes)(texts)[-6:] for own in (label, (label + 1) % 3)]
    assert guesses[0].equals(guesses[1])
