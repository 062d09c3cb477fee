import re
from html import unescape

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import labelmend
from labelmend.report.cards import marked
from labelmend.report.run import write_report
from labelmend.runs.run import Run


def page_of(result):
    return (result.folder / "report.html").read_text(encoding="utf-8")


def sections(result):
    """Each section's text, by its title."""
    found = re.findall("<section><h2>(.*?)</h2>(.*?)</section>", page_of(result), re.DOTALL)
    return {title: unescape(re.sub("<.*?>", "", body)) for title, body in found}


def test_the_report_lists_the_changes_and_follows_the_threshold(topics):
    result = labelmend.clean(topics(rows=150), label="label", text="text")
    fixed, parts = result.table.filter(action="fix"), sections(result)
    assert list(parts) == ["Noise by class", "Confusions", "Top changes"]
    assert all(text + reason in parts["Top changes"] for text, reason in fixed.select("text", "reason").iter_rows())
    assert "<mark>" in page_of(result)
    assert "Check 150 rows" in page_of(result)
    assert "Top suggestions" in sections(result.decide(1))


def test_it_is_one_file_in_which_text_stays_text(topics):
    markup = '"><script>头痛</script>'
    table = topics(rows=200).select((markup + pl.col("text")).alias(markup), label=markup + pl.col("label"))
    result = labelmend.clean(table, label="label")
    assert not re.search(r"<script|<link|<img|url\(|https?:", page_of(result))
    assert markup in sections(result)["Confusions"]


def test_overlapping_classes_sources_and_copies(topics):
    table = topics(rows=400, noise=0.02)
    one, other = table["gold"][:2]
    swapped = pl.when(pl.int_range(pl.len()) % 20 < 2).then(pl.col("gold").replace({one: other, other: one}))
    table = table.with_columns(label=swapped.otherwise("label"))
    table = pl.concat([table, table[2].with_columns(label=pl.lit(one))])
    parts = sections(labelmend.clean(table, label="label", text="text"))
    assert "".join(sorted([one, other])) in parts["Overlapping classes"]
    assert parts["Copies and near-copies"].count(table["text"][2]) == 2
    table = table.with_columns(rule=pl.when(pl.int_range(pl.len()) < 100).then("gold"))
    assert "rule100.0%24.9%" in sections(labelmend.clean(table, label=["label", "rule"], text="text"))["Label sources"]


def test_rows_that_fit_no_class(topics):
    result = labelmend.clean(topics(rows=100), label="label", text="text")
    run, row = Run.open(result.folder), result.table["action"].index_of("fix")
    hold = pl.when(pl.col("row") == row).then(pl.lit("misfit")).otherwise("hold")
    run.preview.write(run.preview.verdicts.drop("at").with_columns(hold=hold))
    write_report(Run.open(result.folder))
    assert result.table["text"][row] in sections(result)["Rows that fit no class"]


def test_many_classes_make_a_bounded_heat_map(topics):
    result = labelmend.clean(topics(rows=1500, classes=150), label="label", text="text", method="polish")
    assert "20 most confused of the 150 classes" in sections(result)["Confusions"]
    assert len(page_of(result)) < 150_000


def test_two_classes_of_numbers_with_nothing_wrong():
    labels = np.arange(100) % 2
    table = pl.DataFrame(3 * labels[:, None] + np.random.default_rng(0).random((100, 6))).with_columns(label=labels)
    assert list(sections(labelmend.clean(table, label="label"))) == ["Noise by class"]


@given(st.text(), st.lists(st.text(max_size=3), max_size=3))
def test_marking_loses_no_text(text, clues):
    parts = marked(text, clues)
    assert "".join(parts) == text
    assert set(parts[1::2]) <= set(clues)


def test_a_long_text_is_cut_around_its_evidence():
    before, clue, after = marked("无" * 500 + "头痛" + "关" * 500, ["头痛"], 100)
    assert (before[0], clue, after[-1], len(before + clue + after)) == ("…", "头痛", "…", 102)
