"""Counts over a run's rows, which add up across shards, and from which its summary is made."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.parallel.exchange import Blocks
from labelmend.tasks.decisions import DECIDING


def total(parts: list[pl.DataFrame], keys: list[str]) -> pl.DataFrame:
    """Add up frames of counts."""
    return pl.concat(parts).group_by(keys).agg(pl.all().sum()).sort(keys)


@dataclass(frozen=True)
class Tally:
    """`cells` counts rows by all that a summary tells apart."""

    cells: pl.DataFrame

    KEYS = ("given", "suggested", "action", "hold", "sampled", "blank", "near_copy")

    @classmethod
    def of(cls, block: int, verdicts: Blocks, decide: Callable[[pl.DataFrame], pl.DataFrame]) -> "Tally":
        rows = verdicts.read(block, [*DECIDING, "sampled", "blank", "key", "leader"])
        rows = decide(rows).with_columns(near_copy=pl.col("key") != pl.col("leader"))
        # In millionths, since sums of whole numbers do not depend on the order of the rows.
        wrong = (pl.col("error_probability").cast(pl.Float64) * 1e6).round().cast(pl.Int64).sum()
        return cls(rows.group_by(cls.KEYS).agg(rows=pl.len().cast(pl.Int64), wrong=wrong))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(total([self.cells, other.cells], list(self.KEYS)))

    def count(self, *conditions: pl.Expr) -> int:
        return int(self.cells.filter(*conditions or [pl.lit(True)])["rows"].sum())

    def by_class(self, key: str, classes: int, value: str = "rows", *conditions: pl.Expr) -> np.ndarray:
        cells = self.cells.filter(pl.col(key) >= 0, *conditions)
        return np.bincount(cells[key].to_numpy(), cells[value].to_numpy(), classes) / (1e6 if value == "wrong" else 1)
