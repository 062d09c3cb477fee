"""Made-up tables, for timing at sizes and shapes that the real data do not reach."""

import numpy as np
import polars as pl

from benchmarks.common import with_noise


def _labelled(table: pl.DataFrame, gold: np.ndarray) -> pl.DataFrame:
    return with_noise(table.with_columns(gold="c" + pl.Series(gold).cast(pl.String)), "uniform", 0.2)


def numbers(rows: int, columns: int = 30, classes: int = 4) -> pl.DataFrame:
    """Each class is three clusters in the first ten columns. The other columns are noise."""
    rng = np.random.default_rng(0)
    centres, cluster = 1.2 * rng.normal(size=(3 * classes, 10)), rng.integers(0, 3 * classes, rows)
    values = rng.standard_normal((rows, columns), np.float32)
    values[:, :10] += centres[cluster]
    return _labelled(pl.DataFrame(values), cluster % classes)


def categories(rows: int, levels: int = 2_000, classes: int = 4) -> pl.DataFrame:
    """Three columns of many levels, each of which mostly goes with one class."""
    rng = np.random.default_rng(0)
    gold = rng.integers(0, classes, rows)
    leanings = np.where(rng.random((3, rows)) < 0.8, gold, rng.integers(0, classes, (3, rows)))
    codes = rng.integers(0, levels // classes, (3, rows)) * classes + leanings
    return _labelled(
        pl.DataFrame({f"kind{at}": "k" + pl.Series(own).cast(pl.String) for at, own in enumerate(codes)}), gold
    )


def texts(rows: int, classes: int, words: int = 14) -> pl.DataFrame:
    """A third of the words are from the class's own twelve; the rest follow Zipf's law."""
    rng = np.random.default_rng(0)
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (30_000, 6))
    vocabulary, own = pl.Series(["".join(word) for word in letters]), rng.integers(0, 30_000, (classes, 12))
    gold = rng.integers(0, classes, rows)
    topical = own[gold[:, None], rng.integers(0, 12, (rows, words))]
    chosen = np.where(rng.random((rows, words)) < 1 / 3, topical, rng.zipf(1.2, (rows, words)) % 30_000)
    joined = vocabulary.gather(chosen.ravel()).reshape((rows, words)).arr.join(" ")
    return _labelled(joined.to_frame("text"), gold)
