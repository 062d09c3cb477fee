from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelmend import InputError
from labelmend.options import Options
from labelmend.parallel import start_workers
from labelmend.tables import open_table
from labelmend.transfer import nltl, reading
from labelmend.transfer.mapping import map_source
from labelmend.transfer.objects import merge
from labelmend.transfer.ranges import midpoints


def rng():
    return np.random.default_rng(0)


def read(trusted, *sources, id="id", pivots=None, **options):
    tables = {f"s{at}": open_table(source) for at, source in enumerate(sources)}
    with start_workers(1) as workers:
        return reading.read_tables(
            open_table(trusted), tables, Options(label=["label"], id=id, **options), pivots, workers
        )


@given(
    st.integers(-999, 999),
    st.integers(0, 99),
    st.sampled_from(["{}-{}", "{} - {}", "{}–{}", "{} to {}", "{} TO {} years", "[{}, {})", "{}~{}", "{}至{}岁"]),
)
def test_a_range_is_its_middle(low, width, form):
    assert midpoints(pl.Series([form.format(low, low + width)])).item() == low + width / 2


@pytest.mark.parametrize(
    ("cell", "decimal", "number"),
    [
        ("$10,000-$20,000", ".", 15_000),
        ("1,5-2,5", ",", 2),
        ("under 18", ".", 18),
        (">= 65", ".", 65),
        ("(60.0, inf]", ".", 60),
        ("60岁以上", ".", 60),
        ("555-0100", ".", None),
        ("young", ".", None),
    ],
)
def test_other_ranges(cell, decimal, number):
    assert midpoints(pl.Series([cell]), decimal).item() == number


def test_twins_map_a_country_to_its_cities_and_a_range_to_a_number(people, coarsen):
    fine = people(500)
    domains = read(fine[:100], coarsen(fine)).domains
    (source,) = domains.sources
    mapped = map_source(domains, source, rng())
    assert np.count_nonzero(domains.twins(source) >= 0) == 100
    assert set(mapped.fine["city"].filter(source.rows["country"] == "japan").value_counts(sort=True)["city"][:2]) == {
        "kyoto",
        "osaka",
    }
    assert (mapped.fine["age"] - source.rows["age"]).abs().max() < 4
    assert mapped.coarse["age"].equals(source.rows["age"])
    assert mapped.errors["visits"] == 0 < mapped.errors["age"]
    assert mapped.fine["visits"].equals(source.rows["visits"])


def test_named_pivots_pass_unmapped(people, coarsen):
    fine = people(200)
    domains = read(fine[:50], coarsen(fine), pivots=["AGE"]).domains
    assert map_source(domains, domains.sources[0], rng()).fine["age"].equals(domains.sources[0].rows["age"])


def test_without_twins_a_missing_column_is_learned_inside_the_trusted_table(people):
    trusted = people(100).with_columns(months=pl.col("age") * 12.5)
    domains = read(trusted, people(200, seed=1).drop("id")).domains
    mapped = map_source(domains, domains.sources[0], rng()).fine
    assert (mapped["months"] / 12.5 - mapped["age"]).abs().median() < 0.5


def test_an_object_takes_each_feature_from_the_source_that_knows_it_best(people, coarsen):
    fine = people(300)
    domains = read(fine[:60], coarsen(fine), fine.select("id", "age", "label")).domains
    objects = merge(domains, rng())
    assert objects.rows.select("visits", "age").sort("visits", "age").to_numpy() == pytest.approx(
        fine.select("visits", "age").sort("visits", "age").to_numpy(), abs=1e-2
    )


def test_the_doubled_rows_and_their_first_weights(people, coarsen):
    fine = people(60)
    source = coarsen(fine[5:], flipped=0.3)
    rows = nltl.design(read(fine[:30], source).domains, rng())
    agreeing = (source["label"][:25] == fine["label"][5:30]).sum()
    weights, counts = np.unique(rows.weights.round(3), return_counts=True)
    assert weights[::-1].tolist() == [10, 7, 4.9, 3.43, 2.401]
    assert counts[::-1].tolist() == [agreeing, 30 - agreeing, agreeing, 30, 25 - agreeing]
    linked = np.isin(rows.ranks, [nltl.CONFIRMED, nltl.AGREEING, nltl.CONTRADICTING])
    coarse, exact = rows.coarse["age"].to_numpy(), rows.fine["age"].to_numpy()
    assert (coarse[linked] == exact[linked] // 5 * 5 + 2).all()
    assert (coarse[rows.ranks == nltl.ALONE] == exact[rows.ranks == nltl.ALONE]).all()


def test_a_sample_holds_every_twin_whatever_the_order(people, coarsen, monkeypatch):
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 100)
    fine = people(1_000)
    source = coarsen(fine)
    first, second = (read(fine[:40], rows).domains for rows in (source, source.reverse()))
    assert np.count_nonzero(first.twins(first.sources[0]) >= 0) == 40
    assert len(first.sources[0]) <= 140
    assert first.sources[0].rows.equals(second.sources[0].rows)


def test_held_out_objects_leave_the_sources(people, coarsen):
    fine = people(100)
    domains = read(fine[:40], coarsen(fine), fine.drop("id")).domains
    held = np.arange(40) % 4 == 0
    rest = domains.without(held)
    assert [len(rest), *map(len, rest.sources)] == [30, 90, 90]
    twins = rest.twins(rest.sources[0])
    assert rest.rows["visits"][twins[twins >= 0]].equals(rest.sources[0].rows["visits"].filter(twins >= 0))


def test_ids_and_names_match_however_a_file_spells_them(people, tmp_path):
    fine = people(50).with_columns(id=pl.int_range(50))
    fine.with_columns(id=pl.col("id") * 1.0, label=pl.col("label").str.to_uppercase()).rename(str.upper).write_csv(
        tmp_path / "source.csv"
    )
    domains = read(fine[:20], tmp_path / "source.csv").domains
    assert np.count_nonzero(domains.twins(domains.sources[0]) >= 0) == 20
    assert set(domains.sources[0].columns) == set(domains.columns)


def test_a_column_left_out_of_the_trusted_table_is_left_out_of_sources(people, coarsen):
    fine = people(100)
    domains = read(fine[:30], coarsen(fine), feature=["city"]).domains
    assert [column.name for column in domains.sources[0].columns] == ["country"]
    assert len(replace(domains, sources=[]).columns) == 1


def test_a_sources_own_class_counts_only_if_the_trusted_rows_may_have_missed_it(people):
    source = people(100, seed=1).with_columns(label=pl.when(pl.col("age") > 70).then(pl.lit("?")).otherwise("label"))
    ample = read(people(50), source)
    assert ample.classes.names == ["no", "yes"]
    assert ample.strays["s0"]["?"] == 100 - len(ample.domains.sources[0]) > 0
    sparse = people(12).with_columns(label=pl.Series(["no"] * 10 + ["yes"] * 2))
    assert read(sparse, source).classes.names == ["?", "no", "yes"]


def test_mistakes_are_named(people):
    fine = people(40)
    with pytest.raises(InputError, match="'p0-0' more than once"):
        read(pl.concat([fine, fine[:1]]), fine)
    with pytest.raises(InputError, match="source s0 holds labels such as 'Y'"):
        read(fine, fine.with_columns(label=pl.lit("Y")))
    with pytest.raises(InputError, match="has 8 rows with a label"):
        read(fine[:8], fine)
    with pytest.raises(InputError, match="no column 'agee'"):
        read(fine, fine, feature=["agee"])
