"""Add a run's five columns to the user's table."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from labelmend.parallel.exchange import Blocks
from labelmend.tasks.decisions import COLUMNS, DECIDING


@dataclass(frozen=True)
class AddDecisions:
    """Gives `Table.write` the five columns for each batch."""

    verdicts: Blocks
    shard_starts: list[int]
    columns: Callable[[pl.DataFrame], pl.DataFrame]  # from verdicts
    names: list[str]

    def __call__(self, batch: pl.DataFrame, shard: int, start: int) -> pl.DataFrame:
        return self.rows(self.shard_starts[shard] + start, len(batch))

    def rows(self, start: int, length: int) -> pl.DataFrame:
        columns = self.columns(self.verdicts.slice(start, length, [*DECIDING, "reason"]))
        return columns.rename(dict(zip(COLUMNS, self.names, strict=True)))
