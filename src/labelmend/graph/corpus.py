"""A table's text columns, streamed through workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, TypeVar

import polars as pl

from labelmend.errors import InputError
from labelmend.parallel import start_workers
from labelmend.progress import track
from labelmend.tables import Data, Reading, Shard, Table, as_text, open_table

R = TypeVar("R")


@dataclass(frozen=True)
class Corpus:
    """Documents: each is one row's cells in the text columns."""

    table: Table
    columns: list[str]

    @classmethod
    def open(cls, data: Data, text: str | Sequence[str], reading: Reading | None = None) -> "Corpus":
        wanted = [text] if isinstance(text, str) else list(text)
        if not wanted:
            raise InputError("no column of text is named: give one or more with --text")
        table = open_table(data, expect=wanted, reading=reading)
        return cls(table, list(dict.fromkeys(map(table.column, wanted))))

    def batches(self, *extra: str) -> Iterator[pl.DataFrame]:
        for shard in self.table.shards:
            yield from _batches(shard, list(dict.fromkeys([*self.columns, *extra])))

    @property
    def document(self) -> pl.Expr:
        """A batch's text columns as one text, with a mark between them that no phrase crosses."""
        return pl.concat_str(self.columns, separator=" | ", ignore_nulls=True)

    def sample(self, label: str | None, characters: int) -> pl.DataFrame:
        """Distinct documents as `text` and `label`, up to so many characters. The order of rows does not matter."""
        kept = pl.DataFrame(schema={"text": pl.String, "label": pl.String})
        for batch in track(self.batches(*([label] if label else [])), "Reading the corpus"):
            rows = batch.select(text=self.document, label=pl.col(label) if label else pl.lit(None, pl.String))
            kept = pl.concat([kept, rows]).sort(pl.col("text").hash(), "label", nulls_last=True)
            kept = kept.filter(pl.col("text").is_first_distinct())
            lengths = pl.col("text").str.len_chars().cast(pl.Int64)
            kept = kept.filter(lengths.cum_sum() - lengths < characters)
        return kept

    def total(self, measure: Callable[..., R], *shared: Any, title: str, jobs: int | None, scheduler: Any = None) -> R:
        """The sum of `measure(batch, *shared)` over all batches."""
        with start_workers(jobs, scheduler) as workers:
            if scheduler is None and len(self.table.shards) < workers.count:  # so that one file keeps all cores busy
                parts = workers.map(measure, self.batches(), *shared, title=title)
            else:
                parts = workers.map(_shard_total, self.table.shards, self.columns, measure, *shared, title=title)
            return reduce(add, parts, _nothing(self.columns, measure, *shared))


def _batches(shard: Shard, columns: list[str]) -> Iterator[pl.DataFrame]:
    for batch in shard.batches(columns):
        yield pl.DataFrame([as_text(batch[column]) for column in columns])


def _nothing(columns: list[str], measure: Callable[..., R], *shared: Any) -> R:
    return measure(pl.DataFrame(schema=dict.fromkeys(columns, pl.String)), *shared)


def _shard_total(shard: Shard, columns: list[str], measure: Callable[..., R], *shared: Any) -> R:
    parts = (measure(batch, *shared) for batch in _batches(shard, columns))
    return reduce(add, parts, _nothing(columns, measure, *shared))
