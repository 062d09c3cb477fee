"""Every route gives the same table the same verdicts."""

import numpy as np
import polars as pl
import pytest

import labelmend

ROW = pl.int_range(pl.len())


def table(classes, seed):
    """Clear classes with noise, and five rows of a class that looks like all the others."""
    rng = np.random.default_rng(seed)
    gold = rng.integers(0, classes, 1500)
    label = np.where(rng.random(1500) < 0.2, rng.integers(0, classes, 1500), gold)
    label[:5] = 9
    numbers = np.random.default_rng(0).normal(size=(classes, 12))[gold] + rng.normal(size=(1500, 12))
    return pl.DataFrame(numbers).with_columns(label=label)


@pytest.fixture(params=[(4, False), (2, False), (2, True)], ids=["shown", "unknown", "assumed"])
def case(request):
    classes, assume_noise = request.param
    rows = [table(classes, seed) for seed in (1, 2)]
    if classes == 2:
        rows = [part[5:] for part in rows]
    return *rows, {"assume_noise": assume_noise}, classes > 2 or assume_noise


def test_training_acts_on_the_verdicts_of_cleaning(case):
    rows, _, options, fixes = case
    cleaned = labelmend.clean(rows, label="label", **options)
    model = labelmend.train(rows, label="label", min_confidence=0.25, **options)
    assert bool(cleaned.summary["actions"]["fix"]) == fixes
    assert model.summary["actions"] == cleaned.summary["actions"]
    assert model.summary["noise"] == pytest.approx(cleaned.table["error_probability"].mean(), abs=1e-6)
    classifier = labelmend.RobustClassifier(**options).fit(rows.drop("label"), rows["label"])
    assert classifier.noise_ == pytest.approx(model.summary["noise"], abs=0.01)


def test_the_routes_that_take_probabilities_agree(case):
    old, new, options, fixes = case
    model = labelmend.train(old, label="label", **options)
    checked = labelmend.predict(model, new, label="label", probabilities=True, **options)
    probabilities = checked.select("^p_.*$").to_numpy()
    cleaned = labelmend.clean(None, label=new["label"], probabilities=probabilities, **options).table
    errors = labelmend.find_errors(new["label"], probabilities, **options)
    clear = ((cleaned["error_probability"] - 0.5).abs() > 0.02).to_numpy() | (not fixes)
    fixed = (cleaned["action"] == "fix").to_numpy()
    assert fixed.any() == fixes
    for wrong, risks in [
        (errors.wrong, errors.error_probability),
        (checked["action"] == "fix", checked["error_probability"]),
    ]:
        np.testing.assert_array_equal(np.asarray(wrong)[clear], fixed[clear])
        np.testing.assert_allclose(risks, cleaned["error_probability"], atol=0.02)
        assert not np.asarray(wrong)[new["label"] == 9].any()
