import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelmend.features.matching import Matcher


def find(names, text):
    return [names[number] for number in Matcher(pl.Series(names)).find(pl.Series([text]))[1]]


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        (["cat"], "category, bobcat, CAT.", ["cat"]),
        (["heart", "heart attack"], "a heart\r\n attack; a heart attacker", ["heart attack", "heart"]),
        (["头痛", "偏头痛"], "偏頭痛和頭痛", ["偏头痛", "头痛"]),
        (["發燒"], "孩子发烧了", ["發燒"]),
        (["B超"], "做了ｂ超，AB超不算", ["B超"]),
        (["C++", "C"], "c++11 or C", ["C++", "C"]),
        (["cafe\u0301"], "un café, cafe\u0301", ["cafe\u0301"] * 2),
        (["سر\u200cدرد"], "سر درد", ["سر\u200cدرد"]),
        (["грипп"], "Грипп, гриппом", ["грипп"]),
    ],
)
def test_examples(names, text, expected):
    assert find(names, text) == expected


@given(
    st.lists(st.from_regex(r"[ab头痛]{1,3}( [ab头]{1,2})?", fullmatch=True), min_size=1, unique=True),
    st.lists(st.text("ab头痛 ,", max_size=20), min_size=1),
)
def test_agrees_with_a_regular_expression(names, texts):
    boundary = "(?:(?<![ab])|(?![ab]))"
    choices = "|".join(name.replace(" ", " +") for name in sorted(names, key=len, reverse=True))
    expected = [[" ".join(hit.split()) for hit in re.findall(f"{boundary}(?:{choices}){boundary}", t)] for t in texts]
    indptr, numbers = Matcher(pl.Series(names)).find(pl.Series(texts))
    assert [[names[n] for n in numbers[indptr[i] : indptr[i + 1]]] for i in range(len(texts))] == expected
