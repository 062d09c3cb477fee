import json
import pickle

import numpy as np
import polars as pl
import pytest

from labelmend import InputError, store
from labelmend.features.columns import prepare
from labelmend.options import Options
from labelmend.tables import open_table
from labelmend.transfer import METHODS, fit_transfer


def fit(trusted, *sources, **options):
    tables = {f"s{at}": open_table(source) for at, source in enumerate(sources)}
    own = {name: options.pop(name) for name in ("method", "pivots", "jobs") if name in options}
    return fit_transfer(open_table(trusted), tables, Options.of({"label": "label", "id": "id"} | options), **own)


def probabilities(model, rows):
    return model.probabilities(prepare(rows, model.columns))


def accuracy(model, rows):
    return np.mean(probabilities(model, rows).argmax(axis=1) == model.classes.encode(rows["label"]))


@pytest.mark.parametrize("method", [*METHODS, "source:s1"])
def test_every_method_learns_and_is_stored(method, people, coarsen, tmp_path):
    fine, test = people(800), people(300, seed=1)
    model = fit(fine[:80], coarsen(fine), coarsen(fine[40:], seed=1).drop("visits"), method=method)
    assert accuracy(model, test) > (0.9 if method == "auto" else 0.65)
    assert probabilities(model, test).sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert probabilities(model, test[:0]).shape == (0, 2)
    store.save(model, tmp_path / "model.npz")
    for copy in store.load(tmp_path / "model.npz", store.schemas.TransferModel), pickle.loads(pickle.dumps(model)):
        assert (probabilities(copy, test) == probabilities(model, test)).all()
    assert json.loads(json.dumps(model.summary))["sources"]["s1"]["linked_rows"] == 40


@pytest.mark.parametrize("method", METHODS)
def test_every_method_reads_text_of_many_classes_with_no_ids(method, topics):
    rows = topics(rows=900, classes=4, noise=0.2)
    right = rows.select("text", label="gold")
    model = fit(right[:40], rows[40:700].select("label", body="text"), id=None, method=method)
    assert accuracy(model, right[700:]) > (0.5 if method == "trusted" else 0.7)


@pytest.mark.parametrize("method", ["nltl", "scl"])
def test_vectors_pass_through(method):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=400)
    rows = pl.DataFrame(
        {"id": range(400), "vector": rng.normal(size=(400, 8)) + 4 * np.eye(8)[labels], "label": labels}
    )
    assert accuracy(fit(rows[:20], rows[:300], rows[:300].drop("vector"), method=method), rows[300:]) > 0.9


def test_auto_tells_a_good_source_from_noise(people, coarsen):
    fine, test = people(1_500), people(500, seed=1)
    model = fit(fine[:50], coarsen(fine), coarsen(fine, flipped=0.5, seed=1))
    good, noise = model.summary["sources"].values()
    assert (good["helped"], noise["helped"]) == (True, False)
    assert good["estimated_accuracy"] == pytest.approx(0.8, abs=0.06)
    assert noise["estimated_accuracy"] == pytest.approx(0.5, abs=0.06)
    assert accuracy(model, test) > accuracy(fit(fine[:50], fine, method="trusted"), test) + 0.03


@pytest.mark.parametrize("flipped", [0.5, 1.0])
def test_auto_falls_back_from_a_useless_source(flipped, people, coarsen):
    trusted, test = people(150), people(500, seed=2)
    model = fit(trusted, coarsen(people(1_000, seed=1), flipped))
    assert model.summary["cross_validation"]["share_of_sources"] == 0
    assert "did not help" in model.summary["lines"][-1]
    assert accuracy(model, test) > accuracy(fit(trusted, trusted, method="trusted"), test) - 0.03


def test_neither_row_order_nor_threads_change_the_model(people, coarsen):
    fine = people(400)
    source = coarsen(fine)
    first, second = fit(fine[:50], source, jobs=1), fit(fine[:50].reverse(), source.reverse(), jobs=3)
    assert (probabilities(first, fine) == probabilities(second, fine)).all()


AWKWARD = {
    "labels alone": lambda source: source.select("id", "label"),
    "nothing in common": lambda source: source.select("country", "label"),
    "only twins": lambda source: source[:20],
    "one row": lambda source: source[-1:],
    "one class": lambda source: source.filter(pl.col("label") == "yes"),
    "repeated ids": lambda source: pl.concat([source, source.with_columns(label=pl.lit("no"))]),
    "words for numbers": lambda source: source.with_columns(age=pl.col("age").str.slice(0, 1) + "x"),
    "an empty column": lambda source: source.with_columns(age=None),
}


@pytest.mark.parametrize("spoil", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.parametrize("method", ["auto", "nltl", "powerset"])
def test_awkward_sources(method, spoil, people, coarsen):
    fine = people(120)
    trusted = fine[:40].with_columns(
        label=pl.Series(["maybe"] * 2 + [None] * 3 + fine["label"][5:40].to_list()),
        visits=pl.when(pl.col("visits") < 1).then("visits"),
    )
    chances = probabilities(fit(trusted, spoil(coarsen(fine)), method=method), fine)
    assert chances.shape == (120, 3)
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_mistakes_are_named(people):
    fine = people(40)
    with pytest.raises(InputError, match=r"choose from auto, .* source:s0"):
        fit(fine, fine, method="source:s1")
    with pytest.raises(InputError, match="s0 tells nothing"):
        fit(fine, fine.select("label"), method="source")
