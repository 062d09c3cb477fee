"""A label changes only on evidence that tells a wrong one from a surprising one."""

import numpy as np
import polars as pl
import pytest

import labelmend
from labelmend.model import evidence

ROW = pl.int_range(pl.len())


def draw(rng, probabilities):
    return (rng.random((len(probabilities), 1)) > probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)


def groups(seed, classes, cut, rows=1500):
    """Right labels: each group has a steady mix of outcomes, which looks just like noise."""
    rng = np.random.default_rng(seed)
    numbers, plan = rng.normal(size=(rows, 5)), rng.integers(0, classes, rows)
    by_number = np.digitize(numbers[:, 0], np.linspace(-0.6, 0.6, classes - 1))
    group = {"category": plan, "number": by_number, "both": (plan + (numbers[:, 0] > 0)) % classes}[cut]
    label = draw(rng, np.where(np.eye(classes)[group], 0.8, 0.2 / (classes - 1)))
    return pl.DataFrame(numbers).with_columns(plan="plan" + pl.Series(plan).cast(str), label=label)


@pytest.fixture(scope="module")
def two_classes():
    """Sharp features, and a fifth of the labels flipped. The same table could hold right outcomes."""
    rng = np.random.default_rng(0)
    gold = rng.integers(0, 2, 2000)
    table = pl.DataFrame(1.5 * gold[:, None] + rng.normal(size=(2000, 8)))
    return table.with_columns(label=gold ^ (rng.random(2000) < 0.2)), gold


def wrong(result, gold):
    return (result.table["clean_label"].to_numpy() != gold).mean()


@pytest.mark.parametrize("cut", ["category", "number", "both"])
@pytest.mark.parametrize("classes", [2, 3, 5])
def test_groups_of_outcomes_keep_their_labels(classes, cut):
    assert labelmend.clean(groups(classes, classes, cut), label="label").summary["actions"]["fix"] == 0


def test_small_tables_of_groups_keep_their_labels_whatever_the_draw():
    for seed in range(24):
        result = labelmend.clean(groups(seed, 5, ["number", "both"][seed % 2], rows=200), label="label")
        assert result.summary["actions"]["fix"] == 0


def test_names_beside_the_columns_do_not_make_outcomes_a_text_task():
    table = groups(0, 2, "category")
    table = table.with_columns(name=pl.format("Surname{}, {} given{}", ROW % 700, "plan", ROW % 90))
    result = labelmend.clean(table, label="label")
    assert (result.summary["columns"]["name"], result.summary["actions"]["fix"]) == ("text", 0)


def test_rare_positives_are_not_erased():
    rng = np.random.default_rng(0)
    gold = rng.random(8000) < 0.01
    table = pl.DataFrame(1.2 * gold[:, None] + rng.normal(size=(8000, 4)))
    table = table.with_columns(label=gold & (rng.random(8000) > 0.3))
    for assume_noise in (False, True):
        result = labelmend.clean(table, label="label", assume_noise=assume_noise)
        assert wrong(result, gold) <= (table["label"].to_numpy() != gold).mean()


def test_without_evidence_rows_are_suggested_and_the_noise_is_unknown(two_classes):
    table, gold = two_classes
    result, errors = labelmend.clean(table, label="label"), table["label"].to_numpy() != gold
    assert result.table["clean_label"].equals(table["label"])
    assert (result.table["suggested_label"].to_numpy() != gold).mean() < 0.03
    assert (result.table["action"].filter(errors) == "review").mean() > 0.9
    assert 0.4 < result.table["error_probability"].filter(errors).mean() <= 0.5
    assert result.summary["noise"]["is_unknown"]
    assert all(words in repr(result) for words in ("unknown", "Check 20 rows", "--assume-noise"))
    assert "Unknown" in (result.folder / "report.html").read_text(encoding="utf-8")


def test_the_users_word_is_evidence_and_is_remembered(two_classes, tmp_path, cli):
    table, gold = two_classes
    table.write_parquet(tmp_path / "in.parquet")
    cli("clean", tmp_path / "in.parquet", "--label", "label", "--assume-noise", "-o", tmp_path / "run")
    result = labelmend.open_run(tmp_path / "run")
    assert wrong(result, gold) < 0.03
    assert wrong(result.decide(0.6), gold) < 0.03
    labelmend.open_review(result).apply()
    assert wrong(result, gold) < 0.03


@pytest.mark.parametrize(("accepted", "applied"), [(20, True), (17, True), (3, False), (0, False)])
def test_the_first_twenty_questions_settle_the_pending_fixes(two_classes, accepted, applied):
    result = labelmend.clean(two_classes[0], label="label")
    pending, review = result.summary["pending_rows"], labelmend.open_review(result)
    queue = review.queue(20)
    assert (queue["given_label"] != queue["suggested_label"]).all()
    answers = [*queue["suggested_label"][:accepted], *queue["given_label"][accepted:]]
    review.answer(dict(zip(queue["row"], answers, strict=True)))
    fixed = review.apply().after["actions"]["fix"]
    assert fixed > 0.85 * pending if applied else fixed == 0


@pytest.mark.parametrize("rows", [200, 400])
def test_no_seed_decides_whether_a_table_is_cleaned(rows):
    tickets = pl.read_csv("examples/tickets.csv").head(rows)
    fixed = {labelmend.clean(tickets, label="team", seed=seed).summary["actions"]["fix"] for seed in range(3)}
    assert len(fixed) == 1
    assert rows < 400 or min(fixed) > 30


def test_fixes_grow_with_the_evidence_by_degrees(two_classes, monkeypatch):
    table, fixed = two_classes[0], []
    for log_odds in np.linspace(0, evidence.ENOUGH, 5):
        monkeypatch.setattr("labelmend.model.noise.beside_outcomes", lambda *_, log_odds=log_odds: log_odds)
        fixed.append(labelmend.clean(table, label="label").summary["actions"]["fix"])
    assert fixed == pytest.approx(np.linspace(0, fixed[-1], 5), abs=2)
    assert fixed[-1] > 300


def test_stronger_features_make_no_bolder_fixes_of_outcomes():
    """Vectors that predict the group perfectly still say nothing about which two-class outcomes are wrong."""
    table = groups(1, 2, "category")
    vectors = np.random.default_rng(0).normal(size=(2, 16))[(table["plan"] == "plan0").cast(int)]
    assert labelmend.clean(table.with_columns(vector=vectors), label="label").summary["actions"]["fix"] == 0


@pytest.mark.parametrize("rows", [1000, 40_000])
def test_few_distinct_rows_are_separate_cases(rows):
    rng = np.random.default_rng(0)
    plan, region = rng.choice(["basic", "gold"], rows), rng.choice(["north", "south"], rows)
    gold = plan == "gold"
    table = pl.DataFrame({"plan": plan, "region": region, "label": gold ^ (rng.random(rows) < 0.05)})
    summary = labelmend.clean(table, label="label").summary
    assert summary["features_predict_labels"]
    assert (summary["actions"]["fix"], summary["actions"]["review"]) == (0, (table["label"] != gold).sum())
    assert wrong(labelmend.clean(table, label="label", assume_noise=True), gold) == 0


def test_a_copied_label_column_is_no_second_opinion():
    table = groups(0, 2, "category").with_columns(again="label", third="label")
    assert labelmend.clean(table, label=["label", "again", "third"]).summary["actions"]["fix"] == 0


def test_classes_too_small_to_fix_are_named_once(topics):
    table = topics().with_columns(label=pl.when(ROW < 20).then(pl.format("odd{}", ROW // 2)).otherwise("label"))
    assert repr(labelmend.clean(table, label="label", text="text")).count("odd0, odd1, odd2 and 7 more") == 1
