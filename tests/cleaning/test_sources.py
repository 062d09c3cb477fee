"""Trusted rows and several label sources."""

import numpy as np
import polars as pl
import pytest

import labelmend

ROW = pl.int_range(pl.len())


def wrong(result):
    return (result.table["clean_label"] != result.table["gold"]).mean()


def trusting(data, rows):
    return data.with_columns(checked=pl.when(rows > ROW).then("gold"))


@pytest.fixture(scope="module")
def biased(topics):
    """A labeller who takes most of "returns" for "shipping", which a model then learns."""
    data = topics(1600, noise=0).sample(fraction=1, shuffle=True, seed=0)
    confused = (pl.col("gold") == "returns") & (ROW % 10 < 8)
    return data.with_columns(label=pl.when(confused).then(pl.lit("shipping")).otherwise("gold"))


@pytest.fixture(scope="module")
def crowd():
    """Weak features, and a maker of sources of any accuracy."""
    rng = np.random.default_rng(0)
    gold = rng.integers(0, 3, 1500)
    data = pl.DataFrame(0.8 * np.eye(3)[gold] + rng.normal(size=(1500, 3))).with_columns(gold=gold)

    def source(accuracy, seed):
        rng = np.random.default_rng(seed)
        return (gold + (rng.random(1500) > accuracy) * rng.integers(1, 3, 1500)) % 3

    return data.with_columns(a=source(0.8, 1), b=source(0.7, 2), c=source(0.6, 3)), source


def test_trusted_rows_undo_errors_that_the_model_had_learned(biased):
    result = labelmend.clean(trusting(biased, 200), label="label", text="text", trusted="checked", trusted_random=True)
    low, high = result.summary["noise"]["interval"]
    assert wrong(result) < 0.03
    assert low < (biased["label"] != biased["gold"]).mean() < high < low + 0.13
    assert not result.summary["noise"]["is_floor"]


def test_the_estimate_is_unknown_or_a_floor_until_rows_are_checked_at_random(biased, topics):
    assert "unknown" in repr(labelmend.clean(biased, label="label", text="text"))
    assert "at least" in repr(labelmend.clean(topics(), label="label", text="text"))
    chosen = labelmend.clean(trusting(biased, 50), label="label", text="text", trusted="checked")
    assert chosen.summary["noise"]["interval"] is None


@pytest.mark.parametrize("method", ["auto", "polish"])
def test_trusted_labels_never_change(topics, method):
    data = topics().with_columns(checked=pl.when(ROW < 12).then(pl.lit("login")))
    table = labelmend.clean(data, label="label", text="text", trusted="checked", method=method).table.head(12)
    assert set(table["clean_label"]) == {"login"}
    assert set(table["action"]) == {"trusted"}
    assert table["error_probability"].to_list() == (table["label"] != "login").cast(float).to_list()


def test_five_trusted_rows_do_no_harm(topics):
    data = trusting(topics(noise=0.3), 5)
    results = [labelmend.clean(data, label="label", text="text", trusted=name) for name in (None, "checked")]
    assert wrong(results[1]) <= wrong(results[0]) + 0.005


def test_trusted_rows_may_name_a_class_that_the_labels_lack(topics):
    data = trusting(topics(1200, noise=0), 120).with_columns(pl.col("label").replace("returns", "shipping"))
    assert wrong(labelmend.clean(data, label="label", text="text", trusted="checked")) < 0.04


def test_sources_are_weighed_and_reported(crowd):
    data, _ = crowd
    result = labelmend.clean(data, label=["a", "b", "c"], ignore="gold")
    assert wrong(result) < 0.8 * (data["a"] != data["gold"]).mean()
    assert [source["accuracy"] for source in result.summary["sources"]] == pytest.approx([0.8, 0.7, 0.6], abs=0.06)
    assert result.table.filter(action="fix")["reason"].str.contains("of 3 votes").all()


def test_random_sources_are_ignored(crowd):
    data, source = crowd
    noisy = data.with_columns(x=source(1 / 3, 4), y=source(1 / 3, 5), z=source(1 / 3, 6))
    plain, padded = (labelmend.clean(rows, label=rows.columns[4:], ignore="gold") for rows in (data, noisy))
    assert wrong(padded) < wrong(plain) + 0.01


def test_a_copied_source_is_not_counted_twice(crowd):
    data, _ = crowd
    copied = data.with_columns(d="c", e="c", f="c")
    plain, padded = (labelmend.clean(rows, label=rows.columns[4:], ignore="gold") for rows in (data, copied))
    assert wrong(padded) < wrong(plain) + 0.01


def test_an_inverted_source_is_put_to_use():
    rng = np.random.default_rng(0)
    gold = rng.integers(0, 2, 1500)
    data = pl.DataFrame({"x": rng.normal(size=1500), "gold": gold})
    data = trusting(
        data.with_columns(fair=gold ^ (rng.random(1500) < 0.3), inverted=gold ^ (rng.random(1500) < 0.95)), 100
    )
    assert wrong(labelmend.clean(data, label=["fair", "inverted"], trusted="checked", ignore="gold")) < 0.07


def test_long_votes_equal_columns(crowd, tmp_path, cli):
    data = (
        crowd[0]
        .with_columns(pl.when(at != ROW % 5).then(name).alias(name) for at, name in enumerate("abc"))
        .with_row_index("id")
    )
    data.drop("a", "b", "c").write_parquet(tmp_path / "data.parquet")
    votes = data.unpivot(["a", "b", "c"], index="id", variable_name="source", value_name="label").drop_nulls()
    pl.concat([votes, votes.head(3), votes.head(2).with_columns(pl.col("id") + 9000)]).reverse().write_csv(
        tmp_path / "votes.csv"
    )
    options = ("--id", "id", "--votes", tmp_path / "votes.csv", "--ignore", "gold", "-o", tmp_path / "run")
    assert "not in the data, left out: 2" in cli("clean", tmp_path / "data.parquet", *options).err
    long, wide = (
        labelmend.open_run(tmp_path / "run"),
        labelmend.clean(data, label=["a", "b", "c"], id="id", ignore="gold"),
    )
    assert long.table["error_probability"].equals(wide.table["error_probability"])
    assert long.summary["sources"][0]["coverage"] == pytest.approx(0.8)


def test_votes_alone_need_no_features(crowd):
    data, _ = crowd
    assert wrong(labelmend.clean(data.select("a", "b", "c", "gold"), label=["a", "b", "c"], ignore="gold")) < 0.19


def test_rules_that_abstain_leave_rows_to_fill(topics):
    data = topics(1200, noise=0).with_row_index("id")
    fired = [
        data.filter(pl.col("text").str.contains(word)).select("id", source=pl.lit(word), label=pl.lit(name))
        for (name,), own in data.group_by("gold", maintain_order=True)
        for word in own["text"].str.split(" ").explode().value_counts().sort("count", "text")["text"].tail(4)
    ]
    result = labelmend.clean(data.drop("label"), id="id", votes=pl.concat(fired), text="text")
    assert result.summary["actions"]["fill"] > 300
    assert (result.table["suggested_label"] != data["gold"]).mean() < 0.03


@pytest.mark.parametrize(
    ("ids", "message"), [([1] * 20, "holds '1' twice"), (range(50, 70), "name the column that they share")]
)
def test_votes_need_ids_that_tell_rows_apart(ids, message):
    votes = pl.DataFrame({"id": range(20), "source": ["a", "b"] * 10, "label": ["x", "x", "y", "y"] * 5})
    with pytest.raises(labelmend.InputError, match=message):
        labelmend.clean(pl.DataFrame({"id": ids}), id="id", votes=votes)


def test_rows_where_no_rule_fired_are_not_given_to_the_rare_class(topics):
    data = topics(3000, classes=2, noise=0).filter((pl.col("gold") == "billing") | (ROW % 12 == 1)).with_row_index("id")
    fires = np.random.default_rng(0).random((10, len(data))) < np.repeat([0.08, 0.25], 5)[:, None]
    names = ["billing"] * 5 + ["shipping"] * 5
    votes = [
        data.filter(fires[at] & (data["gold"] == name).to_numpy()).select("id", source=at, label="gold")
        for at, name in enumerate(names)
    ]
    table = labelmend.clean(data.drop("label"), id="id", votes=pl.concat(votes), text="text").table
    assert (table["suggested_label"] != table["gold"]).mean() < 0.02


def test_rows_that_a_broad_rule_misses_stay_in_its_class(topics):
    data = topics(6000, classes=2, noise=0).filter((pl.col("gold") == "billing") | (ROW % 14 == 1))
    chances, common = np.random.default_rng(0).random((2, len(data))), data["gold"].to_numpy() == "billing"
    fires = {"billing": common & (chances[0] < 0.35), "shipping": ~common & (chances[1] < 0.35)}
    data = data.with_row_index("id").with_columns(
        text=pl.when(pl.Series(fires["billing"])).then(pl.col("text") + " thanks again").otherwise("text")
    )
    votes = pl.concat(data.filter(fired).select("id", source="gold", label="gold") for fired in fires.values())
    table = labelmend.clean(data.drop("label"), id="id", votes=votes, text="text").table
    assert (table["suggested_label"] != table["gold"]).mean() < 0.03


def clean_votes(items, workers, said, **options):
    votes = pl.DataFrame({"id": items, "source": workers, "label": said})
    return labelmend.clean(pl.DataFrame({"id": np.arange(max(items) + 1)}), id="id", votes=votes, **options)


def dawid_skene(items, workers, said):
    """Plain expectation-maximisation, from the majority vote."""
    posterior = np.zeros((items.max() + 1, said.max() + 1))
    np.add.at(posterior, (items, said), 1)
    for _ in range(100):
        posterior /= posterior.sum(axis=1, keepdims=True)
        confusion = np.full((workers.max() + 1, *2 * posterior.shape[1:]), 1e-10)
        np.add.at(confusion, (workers, said), posterior[items])
        logs = np.tile(np.log(posterior.mean(axis=0)), (len(posterior), 1))
        np.add.at(logs, items, np.log(confusion / confusion.sum(axis=1, keepdims=True))[workers, said])
        posterior = np.exp(logs - logs.max(axis=1, keepdims=True))
    return posterior.argmax(axis=1)


@pytest.mark.parametrize(
    ("base_rates", "crew", "each"),
    [([0.9, 0.1], 60, 3), ([0.5, 0.5], 15, 15), ([0.5, 0.3, 0.15, 0.05], 40, 5)],
    ids=["sparse and rare", "dense", "four classes"],
)
def test_votes_alone_are_as_good_as_dawid_skene(base_rates, crew, each):
    """A quarter of the workers are lazy: they have a favourite answer, and some never give another."""
    rng, classes = np.random.default_rng(0), len(base_rates)
    gold, care = rng.choice(classes, 2000, p=base_rates), rng.uniform(0.3, 0.9, (crew, 1, 1))
    care[::4] = 0
    confusions = care * np.eye(classes) + (1 - care) * rng.dirichlet(np.full(classes, 0.5), crew)[:, None]
    confusions[0] = np.eye(classes)[0]
    items, workers = np.repeat(np.arange(2000), each), np.concatenate([rng.permutation(crew)[:each] for _ in gold])
    said = (rng.random((len(items), 1)) > confusions[workers, gold[items]].cumsum(axis=1)[:, :-1]).sum(axis=1)
    ours = (clean_votes(items, workers, said).table["clean_label"].cast(int).to_numpy() != gold).sum()
    assert ours <= 1.05 * (dawid_skene(items, workers, said) != gold).sum() + 3


@pytest.mark.parametrize("method", ["auto", "polish"])
def test_a_tie_is_never_kept_and_its_probability_is_honest(method):
    rng = np.random.default_rng(0)
    gold = rng.choice(4, 3000, p=[0.4, 0.3, 0.2, 0.1])
    first, second = (np.where(rng.random(3000) < 0.15, rng.integers(0, 4, 3000), gold) for _ in range(2))
    table = pl.DataFrame({"x": gold + rng.normal(0, 3, 3000), "first": first, "second": second})
    tied = labelmend.clean(table, label=["first", "second"], method=method).table.filter(first != second)
    assert "keep" not in tied["action"]
    assert tied["clean_label"].null_count() == 0
    real = (tied["clean_label"].to_numpy() != gold[first != second]).mean()
    assert method == "polish" or tied["error_probability"].mean() == pytest.approx(real, abs=0.08)


@pytest.mark.parametrize(("said", "other"), [("spam", "not spam"), (1, 0), (True, False)])
def test_rules_may_all_say_one_class(topics, said, other):
    table = topics(1500, classes=2, noise=0)
    spam = (table["gold"] == "billing").to_numpy()
    fired = np.random.default_rng(0).random((5, 1500)) < np.where(spam, 0.4, 0.04)
    rules = {f"rule{at}": pl.when(pl.Series(own)).then(pl.lit(said)) for at, own in enumerate(fired)}
    labels = labelmend.clean(table.with_columns(**rules), label=list(rules), text="text").table["clean_label"]
    assert set(labels) == {said, other}
    assert ((labels == said).to_numpy() != spam).mean() < (fired.any(axis=0) != spam).mean() / 2


def test_a_class_that_few_rows_have_does_not_take_over_the_hard_rows():
    rng, rows, workers = np.random.default_rng(0), 600, 20
    gold = rng.integers(0, 3, rows)
    doubt = (0.65 * rng.random(rows) ** 4 * np.where(gold == 0, 1, 0.3))[:, None]
    chances = (1 - doubt) * np.eye(4)[gold] + doubt * [0.1, 0.2, 0.2, 0.5]  # class 3 is "cannot tell"
    said = (rng.random((rows, workers, 1)) > chances.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
    row, worker = np.indices(said.shape).reshape(2, -1)
    votes = pl.DataFrame({"id": row, "source": worker, "label": said.ravel()})
    result = labelmend.clean(pl.DataFrame({"id": range(rows)}), votes=votes, id="id")
    assert (result.table["clean_label"].cast(int).to_numpy() != gold).mean() < 0.02
