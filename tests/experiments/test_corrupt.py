import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import labelmend
from labelmend.experiments.corrupt import KINDS, with_noise

ROWS = pl.DataFrame({"label": np.arange(6000) % 6})


def moves(**options):
    noisy = labelmend.corrupt(ROWS, label="label", **options)
    return noisy.filter(pl.col("label") != pl.col("noisy_label")).group_by("label", "noisy_label").len()


@given(st.lists(st.integers(-1, 3), max_size=50), st.floats(0, 1), st.sampled_from(KINDS))
def test_changes_exactly_the_share_and_leaves_gaps(labels, noise, kind):
    truth = np.array(labels, np.int32)
    noisy = with_noise(truth, 4, noise, kind, np.random.default_rng(0))
    assert (noisy != truth).sum() == round(noise * (truth >= 0).sum())
    assert np.array_equal(noisy < 0, truth < 0)


def test_each_kind_has_its_shape():
    assert len(moves(noise=0.3)) == 30
    assert moves(noise=0.3, kind="pair").drop("len").sort("label")["noisy_label"].to_list() == [1, 2, 3, 4, 5, 0]
    classes = moves(noise=0.3, kind="conditional").group_by("label").agg(rivals=pl.len(), rows=pl.col("len").sum())
    assert classes["rivals"].max() <= 3
    assert classes["rows"].max() > 1.5 * classes["rows"].min()


def test_follows_a_table_of_rates():
    rates = pl.DataFrame({"from": [0, 0, 4], "to": [1, 2, 0], "rate": [0.1, 0.25, 1.0]})
    assert sorted(moves(rates=rates).rows()) == [(0, 1, 100), (0, 2, 250), (4, 0, 1000)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": 20}, "--noise is 20"),
        ({"kind": "odd"}, "choose from uniform"),
        ({"rates": {"from": [7], "to": [1], "rate": [0.1]}}, "holds '7'"),
        ({"rates": {"from": [0], "to": [1], "rate": ["most"]}}, "holds 'most'"),
        ({"rates": {"from": [0, 0], "to": [1, 2], "rate": [0.6, 0.6]}}, "add up to 1.2"),
        ({"rates": {"from": [0], "to": [1], "rate": [0.1]}, "noise": 0.1}, "leave out --noise"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(labelmend.InputError, match=message):
        moves(**options)


def test_shards_give_the_same_as_one_table(cli, tmp_path):
    (tmp_path / "in").mkdir()
    for number, part in enumerate(ROWS.iter_slices(2500)):
        part.write_parquet(tmp_path / f"in/{number}.parquet")
    said = cli("corrupt", tmp_path / "in", "--label", "label", "--seed", 3, "-o", tmp_path / "out.parquet").err
    assert "1,200 of 6,000" in said
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), labelmend.corrupt(ROWS, label="label", seed=3))
