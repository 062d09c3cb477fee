"""Right labels under faint features look like noise under sharp ones."""

import numpy as np
import polars as pl
import pytest

import labelmend


def outcomes(seed, rows, classes, strength, noise=0.0):
    """Labels that the features only make more likely. `noise` moves a share of them to the next class."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 6))
    gold = (strength * features[:, :classes] + rng.gumbel(size=(rows, classes))).argmax(axis=1)
    return pl.DataFrame(features).with_columns(label=(gold + (rng.random(rows) < noise)) % classes), gold


def wrong(table, gold, **options):
    return (labelmend.clean(table, label="label", **options).table["clean_label"].to_numpy() != gold).mean()


@pytest.mark.parametrize(("rows", "classes", "strength"), [(150, 2, 1), (400, 2, 0.7), (1000, 2, 0.5), (300, 3, 1.5)])
def test_classes_that_overlap_keep_their_labels(rows, classes, strength):
    assert max(wrong(*outcomes(seed, rows, classes, strength)) for seed in range(5)) <= 0.015


@pytest.mark.parametrize(("classes", "strength"), [(40, 0), (40, 0.3), (120, 0.3)])
def test_a_shortlist_of_many_classes_does_not_give_the_label_away(classes, strength):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(4000, 6))
    gold = (strength * features @ rng.normal(size=(6, classes)) + rng.gumbel(size=(4000, classes))).argmax(axis=1)
    summary = labelmend.clean(pl.DataFrame(features).with_columns(label=gold), label="label").summary
    assert summary["actions"]["fix"] < 10
    assert summary["features_predict_labels"] == bool(strength)


def test_noise_is_still_found_where_classes_overlap_a_little():
    assert wrong(*outcomes(0, 3000, 2, 6, noise=0.25), assume_noise=True) < 0.12


def test_identical_rows_keep_two_labels_that_may_both_be_right():
    rng = np.random.default_rng(0)
    features = np.tile(rng.normal(size=(1500, 6)), (2, 1))
    gold = (2 * features[:, :3] + rng.gumbel(size=(3000, 3))).argmax(axis=1)
    assert wrong(pl.DataFrame(features).with_columns(label=gold), gold) < 0.003


def test_a_few_trusted_rows_leave_a_right_model_as_it_is():
    for seed in range(3):
        table, gold = outcomes(seed, 1500, 3, 6, noise=0.2)
        checked = table.with_columns(trusted=pl.when(pl.int_range(pl.len()) < 5).then(pl.Series(gold)))
        assert wrong(checked, gold, trusted="trusted") < wrong(table, gold) + 0.005


def test_probabilities_that_have_learned_the_noise_still_show_it():
    rng = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(-(4 * rng.normal(size=6000) - 3)))
    gold = rng.random(6000) < chance
    learned = 0.3 + 0.4 * chance
    errors = labelmend.find_errors(
        gold ^ (rng.random(6000) < 0.3), np.column_stack([1 - learned, learned]), assume_noise=True
    )
    assert (errors.suggested != gold).mean() < 0.17
