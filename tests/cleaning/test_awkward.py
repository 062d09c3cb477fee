"""Awkward labels and rows, at the defaults."""

import numpy as np
import polars as pl
import pytest

import labelmend

ROW = pl.int_range(pl.len())


def clean(data, **options):
    return labelmend.clean(data, label="label", ignore="gold", **options)


def relabel(data, rows, label):
    return data.with_columns(label=pl.when(rows).then(label).otherwise("label"))


def test_spellings_of_a_class_are_one_class_and_no_fix(topics):
    data = topics()
    varied = relabel(
        relabel(data, ROW % 7 == 0, pl.col("label").str.to_titlecase()), ROW % 9 == 0, pl.col("label") + " "
    )
    result = clean(varied)
    assert result.table["action"].equals(clean(data).table["action"])
    assert set(result.summary["merged_spellings"]["billing"]) == {"Billing", "billing ", "Billing "}
    assert repr(result).count("Read as one class") == 1


def test_empty_labels_are_filled_and_na_is_a_class(topics):
    names = {"billing": "NA", "login": "None"}
    data = topics(noise=0).with_columns(pl.col("label", "gold").replace(names))
    data = relabel(data, ROW < 41, None).with_columns(text=pl.when(ROW == 40).then(pl.lit("zzz")).otherwise("text"))
    table = clean(data).table
    assert table["action"][:41].to_list() == ["fill"] * 40 + ["review"]
    assert table["clean_label"][:40].equals(table["gold"][:40])
    assert table["clean_label"][40] is None
    assert table["error_probability"][:41].is_null().all()


@pytest.mark.parametrize("ending", ["", " ok"], ids=["copies", "near copies"])
def test_copies_of_a_wrong_row_are_found_as_often_as_one(topics, ending):
    data = topics().with_columns(text=pl.format("{} ref{}a ref{}b", "text", ROW, ROW))
    errors = data.filter(pl.col("label") != pl.col("gold"))
    copies = [errors.with_columns(text=pl.col("text") + ending * times) for times in (1, 2)]
    table = clean(pl.concat([copies[0], data, copies[1]])).table
    assert (table["clean_label"] == table["gold"]).filter(table["label"] != table["gold"]).mean() > 0.9


@pytest.mark.parametrize("method", ["auto", "polish"])
def test_identical_rows_end_with_one_label_or_all_in_review(topics, method):
    data = topics()
    vague = data.head(40).with_columns(text=pl.format("unclear{}", ROW // 2))
    table = clean(pl.concat([data, data.head(100).with_columns(pl.col("label").reverse()), vague]), method=method).table
    sets = table.group_by("text").agg(
        settled=pl.col("clean_label").n_unique() == 1, asked=(pl.col("action") == "review").all()
    )
    assert (sets["settled"] | sets["asked"]).all()
    assert sets["settled"].sum() > 550


@pytest.mark.parametrize("size", [1, 3, 5, 15])
def test_a_small_class_is_never_emptied(topics, size):
    table = clean(relabel(topics(3000, noise=0.1), size > ROW, pl.lit("legal"))).table
    assert table["clean_label"][:size].to_list() == ["legal"] * size
    assert (table["action"][:size] == "review").mean() > 0.5


def test_a_typo_gets_the_right_suggestion(topics):
    row = clean(relabel(topics(noise=0), ROW == 0, pl.lit("biling"))).table.row(0, named=True)
    assert (row["action"], row["suggested_label"]) == ("review", "billing")
    assert "misspelling" in row["reason"]


@pytest.mark.parametrize("seed", range(4))
def test_useless_features_change_nothing(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(["a", "b", "c"], 700, p=[0.7, 0.2, 0.1])
    words = [" ".join(f"w{word}" for word in row) for row in rng.integers(0, 80, (700, 8))]
    data = pl.DataFrame({"text": words}) if seed % 2 else pl.DataFrame(rng.normal(size=(700, 5)))
    result = labelmend.clean(data.with_columns(label=labels), label="label")
    assert result.summary["actions"] | {"keep": 0} == dict.fromkeys(result.summary["actions"], 0)
    assert "The features do not predict the labels" in repr(result)


@pytest.mark.parametrize("method", ["auto", "polish"])
def test_rows_without_text_are_kept_and_counted(topics, method):
    blank = pl.when(ROW < 10).then(None).when(ROW < 20).then(pl.lit("  ")).otherwise("text")
    result = clean(topics().with_columns(text=blank), method=method)
    assert (result.table["action"][:20] == "keep").all()
    assert result.summary["blank_rows"] == 20


def test_identifiers_and_restatements_are_left_out(topics):
    data = topics().sort("label")
    extra = data.with_columns(
        n=ROW + 5,
        ticket=pl.format("T-{}", ROW * 37),
        customerId=ROW * 1013,
        code=pl.col("label").rank("dense") * 10,
        area=pl.col("label").is_in(["billing", "login"]),
        country=pl.lit("NO"),
    )
    result = clean(extra)
    identifiers = dict.fromkeys(["n", "ticket", "customerId"], "identifier")
    restating = dict.fromkeys(["code", "area"], "restates the label")
    assert result.summary["unused_columns"] == identifiers | restating | {"country": "constant"}
    assert result.table["error_probability"].equals(clean(data).table["error_probability"])


def test_rows_that_fit_no_class_go_to_review(topics):
    letters = np.random.default_rng(5).choice(list("abcdefghijklmnopqrstuvwxyz"), (30, 8, 6))
    strange = pl.Series([" ".join(map("".join, row)) for row in letters])
    data = topics()
    table = clean(data.with_columns(text=pl.concat([strange, data["text"][30:]]))).table
    assert table["reason"][:30].str.starts_with("Fits no class").sum() >= 27
    assert (table["action"][30:] == "review").mean() < 0.03


def test_list_valued_labels_are_refused(topics):
    with pytest.raises(labelmend.InputError, match="one label a row"):
        clean(topics().with_columns(pl.concat_list("label", "gold")))


@pytest.mark.parametrize("method", ["auto", "polish"])
def test_extreme_shapes_run(topics, method):
    assert len(clean(topics(20), method=method).table) == 20
    crowded = clean(topics(3000, classes=1000, noise=0), method=method)
    assert method == "polish" or crowded.summary["actions"]["fix"] == 0
    huge = topics(100).with_columns(text=pl.when(ROW == 0).then(pl.lit("word " * 1_000_000)).otherwise("text"))
    assert clean(huge, method=method).table["text"].equals(huge["text"])


@pytest.mark.parametrize("method", ["auto", "polish"])
@pytest.mark.parametrize(
    "cells",
    [
        [f"{chr(0x4E00 + 2 * at)}{chr(0x4E01 + 2 * at)}" for at in range(30)],
        ["same"] * 30,
        [None] * 30,
        [float("inf"), -1e300, float("nan")] * 10,
        [1.5] * 30,
        ["😀", "\x00", "\U0010ffff"] * 10,
    ],
    ids=["no repeats", "one text", "nothing", "extreme", "constant", "odd characters"],
)
def test_degenerate_features_never_crash(cells, method):
    data = pl.DataFrame({"x": cells, "label": ["a", "b"] * 15})
    result = labelmend.clean(data, label="label", feature="x", method=method)
    assert result.table["error_probability"].is_between(0, 1).all()
    assert method == "polish" or result.summary["actions"]["fix"] == 0


def test_composed_and_decomposed_accents_are_the_same_text(topics):
    data = topics(200).with_columns(pl.col("text").str.replace_all("e", "é"))
    decomposed = data.with_columns(pl.col("text").str.normalize("NFD"))
    assert clean(decomposed).table["error_probability"].equals(clean(data).table["error_probability"])


@pytest.mark.parametrize("names", [["AA", "Aa", "aa"], ["RrYy", "RRyy", "rrYY"], ["Co", "CO", "Fe"]])
def test_spellings_that_something_tells_apart_stay_apart(topics, names):
    table = topics(classes=3, noise=0)
    table = table.with_columns(pl.col("label").replace(table["gold"][:3], names))
    result = clean(table)
    assert result.table["clean_label"].equals(table["label"])
    assert sorted(own["name"] for own in result.summary["classes"]) == sorted(names)


@pytest.mark.parametrize("names", [["AA", "Aa", "aa"], ["mW", "MW", "kW"]])
def test_levels_that_differ_by_case_are_three_levels(names):
    rng = np.random.default_rng(0)
    gold = rng.integers(0, 3, 900)
    label = np.where(rng.random(900) < 0.1, rng.integers(0, 3, 900), gold)
    table = pl.DataFrame({"level": np.array(names)[gold], "x": rng.normal(size=900), "label": label, "gold": gold})
    cleaned = clean(table, assume_noise=True).table
    assert (cleaned["clean_label"] != cleaned["gold"]).mean() < 0.01
    assert cleaned.filter(action="fix")["reason"].str.contains(f"level = ({'|'.join(names)})(,|$)").all()


@pytest.mark.parametrize(
    "cells",
    [
        pl.date(2020, 1, 1) + pl.duration(days=ROW),
        (pl.date(2020, 1, 1) + pl.duration(days=ROW)).cast(str),
        (1_600_000_000 + 86_400 * ROW).alias("timestamp"),
        (1500 + ROW).alias("year"),
        (100_000_000 + 9_000_001 * ROW).alias("revenue"),
    ],
    ids=["date", "date as text", "timestamp", "year", "large amount"],
)
def test_a_date_or_an_amount_is_no_identifier(cells):
    table = pl.DataFrame({"label": np.arange(400) // 100}).with_columns(cells)
    summary = labelmend.clean(table, label="label").summary
    assert summary["features_predict_labels"]
    assert not summary["unused_columns"]


@pytest.mark.parametrize("repeats", ["one row", "every row"])
def test_copies_do_not_make_a_column_restate_the_label(topics, repeats):
    table = topics(300).with_columns(amount=ROW * 0.37)
    table = pl.concat([table, table[[0] * 9000]] if repeats == "one row" else [table] * 8)
    assert clean(table.with_row_index("id")).summary["unused_columns"] == {"id": "identifier"}


@pytest.mark.parametrize("value", [np.inf, -np.inf, 1e30, 1e9])
def test_one_wild_number_in_a_vector_spoils_no_other_row(value):
    rng = np.random.default_rng(0)
    gold = rng.integers(0, 3, 500)
    vectors = rng.normal(size=(3, 20))[gold] + rng.normal(size=(500, 20))
    vectors[0, 0] = value
    label = np.where(rng.random(500) < 0.2, rng.integers(0, 3, 500), gold)
    table = pl.DataFrame({"vector": vectors, "label": label, "gold": gold})
    assert (clean(table).table["clean_label"] != gold).mean() < 0.02
    model = labelmend.train(table, label="label", ignore="gold")
    assert (labelmend.predict(model, table)["predicted_label"] == gold).mean() > 0.97


@pytest.mark.parametrize("form", ["column", "polish", "votes"])
def test_nothing_of_a_held_out_row_reaches_the_fit(topics, form):
    base = topics(400).with_columns(size=ROW % 7 / 2, test=False, checked=pl.lit(None, str))
    held = topics(60, seed=3).with_columns(
        pl.col("text") + " unheard words", size=1e6 + ROW / 3, test=True, checked=pl.lit("aardvark")
    )
    held = held.with_columns(label=pl.when(ROW < 30).then(pl.lit("abacus")).otherwise("label"))
    results = []
    for table in (base, pl.concat([base, held])):
        table = table.with_row_index("id")
        votes = table.select("id", "label", source=pl.when("test").then(pl.lit("expert")).otherwise(pl.lit("crowd")))
        labels = {"votes": votes} if form == "votes" else {"label": "label", "method": form.replace("column", "auto")}
        options = {"text": "text", "feature": "size", "id": "id", "holdout": "test", "trusted": "checked"}
        results.append(labelmend.clean(table, **options, **labels))
    assert results[1].table.head(400).equals(results[0].table)
    assert results[1].summary["noise"]["checked_rows"] == 0
    unchecked = labelmend.clean(table, **options | {"trusted": None}, **labels).table.tail(60)
    assert unchecked["clean_label"].equals(held["label"])
    assert (unchecked["action"].head(30) == "review").all()
