import datetime as dt
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelmend.errors import InputError
from labelmend.labels.classes import Classes, count_labels
from labelmend.tables import as_numbers, as_text, as_vectors


@pytest.mark.parametrize(
    ("cell", "with_point", "with_comma"),
    [
        (" 007 ", 7, 7),
        ("1.5", 1.5, 1.5),
        ("1,50", 1.5, 1.5),
        ("0.123", 0.123, 0.123),
        ("1,234", 1234, 1.234),
        ("1.234", 1.234, 1234),
        ("1.234.567,5", 1234567.5, 1234567.5),
        ("-$1,234.5", -1234.5, -1234.5),
        ("1\u202f234,5 €", 1234.5, 1234.5),
        ("(12)", -12, -12),
        ("12.5 %", 0.125, 0.125),
        ("1.5E+03", 1500, 1500),
        ("TRUE", 1, 1),
        ("1970-01-02T12:00:00Z", 1.5, 1.5),
        ("1970/1/3", 2, 2),
        ("03.01.1970", 2, 2),
        ("3 Jan 1970", 2, 2),
        ("January 3, 1970", 2, 2),
        ("１２．５-", -12.5, -12.5),
        *((cell, None, None) for cell in ["", "NA", "#N/A", "nan", "inf", "-", "1,2,3", "01/02/2024", "1-2-3", "a1"]),
    ],
)
def test_numbers_as_spreadsheets_save_them(cell, with_point, with_comma):
    cells = pl.Series([cell, None])
    assert as_numbers(cells).to_list() == [with_point, None]
    assert as_numbers(cells, ",").to_list() == [with_comma, None]


@settings(max_examples=60)
@given(st.lists(st.text("0129.,-+e%$ /:T()", max_size=10), min_size=1, max_size=5), st.sampled_from(".,"))
def test_a_number_does_not_depend_on_its_batch(cells, decimal):
    assert as_numbers(pl.Series(cells), decimal)[0] == as_numbers(pl.Series(cells[:1]), decimal)[0]


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        (pl.Series([""]), None),
        (pl.Series([None]), None),
        (pl.Series([0.1], dtype=pl.Float32), "0.1"),
        (pl.Series(["a"], dtype=pl.Categorical), "a"),
        (pl.Series([b"a\xff"]), "a\\xff"),
        (pl.Series([["中", "b"]]), '["中", "b"]'),
        (pl.Series([{"a": 1}]), '{"a": 1}'),
        (pl.Series([dt.timedelta(hours=1)]), "PT1H"),
        (pl.Series([dt.time(3, 4)]), "03:04:00"),
    ],
)
def test_every_type_reads_as_text_and_as_numbers(cells, text):
    assert as_text(cells).to_list() == [text]
    assert as_numbers(cells).dtype == pl.Float64


@pytest.mark.parametrize(
    "cells",
    [
        pl.Series([[1, 20], None]),
        pl.Series([[1, 20], None], dtype=pl.Array(pl.Float64, 2)),
        pl.Series(["[1, 2e1]", ""]),
        pl.Series(["[ 1.\n 20. ]", None]),
    ],
)
def test_vectors(cells):
    np.testing.assert_array_equal(as_vectors(cells), np.array([[1, 20], [np.nan, np.nan]], np.float32), strict=True)


def test_what_is_not_vectors():
    for cells in (["[1]", "[urgent] help"], [["a"]], [1.5], [""]):
        assert as_vectors(pl.Series(cells)) is None
    with pytest.raises(InputError, match="'v' holds vectors of 1 and of 2"):
        as_vectors(pl.Series("v", [[1], [1, 2]]))


def classes_of(cells):
    return Classes.from_counts(count_labels(pl.Series("y", cells)), "y")


def test_spellings_merge_under_the_commonest():
    cells = ["Billing", "Billing", "billing ", "1", "1.0", "NA", "a", "A", "", " ", None]
    classes = classes_of(cells)
    assert classes.merged == {"Billing": ["billing "], "1": ["1.0"]}
    decoded = classes.decode(classes.encode(pl.Series([*cells, "unseen"]))).to_list()
    assert decoded == ["Billing"] * 3 + ["1", "1", "NA", "a", "A"] + [None] * 4


def test_labels_of_any_type_share_their_classes():
    classes = classes_of([2.0, 1.0, float("nan")])
    assert classes.encode(pl.Series([1, 2, None])).tolist() == [0, 1, -1]
    assert classes.encode(pl.Series([None, None])).tolist() == [-1, -1]


@given(st.permutations(["a b", "A  b", "c", "Cc", "cc", "c"]), st.integers(0, 6))
def test_classes_ignore_row_order_and_batches(cells, cut):
    counts = sum((count_labels(pl.Series(part, dtype=pl.String)) for part in (cells[:cut], cells[cut:])), Counter())
    assert Classes.from_counts(counts, "y") == classes_of(sorted(cells))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([None, ""], "no labels"),
        (["a b", "A B"], "one class"),
        (np.linspace(0, 1, 50), "continuous"),
        ([["a"], ["a", "b"]], "several values"),
        (["['a']", "['a', 'b']"], "lists"),
        (range(10_001), "over the limit"),
    ],
)
def test_what_is_not_classes_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        classes_of(cells)
