import numpy as np
import polars as pl
import pytest

CITIES = {"Lyon": "France", "Paris": "France", "Kyoto": "Japan", "Osaka": "Japan", "Lima": "Peru", "Cusco": "Peru"}


@pytest.fixture(scope="session")
def people():
    """Make a fine table whose label follows from age and country."""

    def make(rows, seed=0):
        rng = np.random.default_rng(seed)
        age, city = rng.integers(18, 80, rows), rng.choice(list(CITIES), rows)
        buys = (age > 45) ^ np.isin(city, ["Kyoto", "Osaka"])
        return pl.DataFrame(
            {
                "id": [f"p{seed}-{row}" for row in range(rows)],
                "age": age,
                "city": city,
                "visits": rng.normal(size=rows).round(3),
                "label": np.where(buys, "yes", "no"),
            }
        )

    return make


@pytest.fixture(scope="session")
def coarsen():
    """Make a source from a fine table: ranges for ages, countries for cities, and some labels flipped."""

    def make(fine, flipped=0.2, seed=0):
        wrong = pl.Series(np.random.default_rng(seed).random(len(fine)) < flipped)
        low = pl.col("age") // 5 * 5
        return fine.select(
            "id",
            "visits",
            age=pl.format("{}-{}", low, low + 4),
            country=pl.col("city").replace(CITIES),
            label=pl.when(wrong).then(pl.col("label").replace({"yes": "no", "no": "yes"})).otherwise("label"),
        )

    return make
