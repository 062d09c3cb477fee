"""Partition a table's rows into buckets by the hash of their content.

Copies of a row then meet, the first buckets are a fair sample, and neither the order of the rows nor the number of
workers can change a result.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl

from labelmend.cleaning.plan import Plan
from labelmend.features.columns import content_keys, prepare
from labelmend.parallel import Workers, start_workers
from labelmend.parallel.exchange import Exchange, Partitions
from labelmend.progress import show_progress
from labelmend.tables import as_text
from labelmend.tables.marks import held_out
from labelmend.tasks.rows import Rows

BUCKET_ROWS, BUCKET_CELLS = 50_000, 4_000_000  # a cell is a character or a number
SAMPLE_ROWS, SAMPLE_CELLS = 250_000, 16_000_000
MAX_BUCKETS = 65_000
SAMPLE_COPIES = 200  # identical rows, at the most
ORDER = ["key", "holdout", "trusted", "ballots", "group"]


@dataclass(frozen=True)
class Buckets:
    plan: Plan
    count: int

    @classmethod
    def partition(cls, plan: Plan, workers: Workers) -> "Buckets":
        """Partition the table, except for the shards that an interrupted run has done."""
        needed = max(plan.rows / BUCKET_ROWS, plan.rows * plan.row_cells / BUCKET_CELLS)
        buckets = cls(plan, min(int(needed) + 1, MAX_BUCKETS))
        waiting = [shard for shard in range(len(plan.table.shards)) if not buckets._exchange.sent(shard)]
        list(workers.map(_partition_shard, waiting, buckets, title="Preparing"))
        return buckets

    def with_features(self, workers: Workers) -> "Buckets":
        """These buckets, or new ones if these lack the features, as for a user's probabilities alone."""
        plan = self.plan
        if plan.options.builtin:
            return self
        options = replace(plan.options, builtin=True)
        return self.partition(replace(plan, options=options, scratch=plan.scratch / "features"), workers)

    @property
    def _exchange(self) -> Exchange:
        # One more receiver has a copy of the trusted rows, which are all learned from.
        return Exchange(self.plan.scratch / "buckets", len(self.plan.table.shards), self.count + 1)

    def read(self, bucket: int) -> Rows:
        return self._rows(self._exchange.receive(bucket))

    def everything(self) -> Rows:
        return self._rows(pl.concat(map(self._exchange.receive, range(self.count))))

    def sample(self) -> Rows:
        """The rows to learn from: those with the lowest keys, as many as fit in memory, and the trusted ones."""
        parts: list[pl.DataFrame] = []
        rows = cells = 0
        for bucket in range(self.count):
            part = _thinned(self._exchange.receive(bucket).filter(~pl.col("holdout")).sort("key"))
            sizes = cells + np.cumsum(self._cells(part))
            fitting = min(int(np.searchsorted(sizes, SAMPLE_CELLS, "right")), SAMPLE_ROWS - rows)
            if fitting < len(part):
                trusted = self._exchange.receive(self.count).filter(pl.col("key") >= part["key"][fitting])
                parts += [part.filter(pl.col("key") < part["key"][fitting]), trusted.sort("key").head(SAMPLE_ROWS)]
                break
            parts.append(part)
            rows, cells = rows + len(part), sizes[-1] if len(part) else cells
        return self._rows(pl.concat(parts))

    def _cells(self, part: pl.DataFrame) -> np.ndarray:
        cells = np.zeros(len(part))
        for at, column in enumerate(self.plan.features):
            cells += (
                part[str(at)].str.len_chars().fill_null(0).to_numpy()
                if column.role in ("text", "terms")
                else column.width / 2
            )
        return cells + (len(self.plan.classes) / 2 if self.plan.probabilities else 0)

    def _rows(self, part: pl.DataFrame) -> Rows:
        part = part.sort(ORDER)
        names = {str(at): column.name for at, column in enumerate(self.plan.features)}
        features = pl.DataFrame([part[at].alias(name) for at, name in names.items()] or None, height=len(part))
        return Rows(part.drop(names), features, self.plan.columns, self.plan.sources, self.plan.learned)


def _thinned(part: pl.DataFrame) -> pl.DataFrame:
    """Of very many identical rows, keep an even sample with the same mix of labels. `part` is sorted by key."""
    keys = part["key"].to_numpy()
    if not (keys[SAMPLE_COPIES:] == keys[:-SAMPLE_COPIES]).any():
        return part
    step = (pl.len() - 1) // SAMPLE_COPIES + 1
    return part.sort(ORDER).filter((pl.int_range(pl.len()) % step == step // 2).over("key") | (pl.col("trusted") >= 0))


def _partition_shard(shard: int, buckets: Buckets) -> None:
    plan = buckets.plan
    # A single large file keeps the cores busy too, and shows its progress by the batch.
    with start_workers(plan.threads) as threads, nullcontext() if len(plan.table.shards) == 1 else show_progress(False):
        batches = threads.map(_addressed, _numbered(plan, shard), buckets, title="Preparing")
        buckets._exchange.send(shard, chain.from_iterable(batches))


def _numbered(plan: Plan, shard: int) -> Iterator[tuple[pl.DataFrame, int]]:
    start = plan.shard_starts[shard]
    for batch in plan.table.shards[shard].batches([*plan.options.jobs, *(column.name for column in plan.columns)]):
        if len(batch):
            yield batch, start
        start += len(batch)


def _addressed(numbered: tuple[pl.DataFrame, int], buckets: Buckets) -> list[Partitions]:
    rows = _prepared(*numbered, buckets.plan)
    receivers = ((rows["key"].to_numpy() >> 32) * buckets.count >> 32).astype(np.int64)
    trusted = rows.filter(pl.col("trusted") >= 0, ~pl.col("holdout"))
    return [Partitions.of(rows, receivers), Partitions.of(trusted, np.full(len(trusted), buckets.count))]


def _prepared(batch: pl.DataFrame, start: int, plan: Plan) -> pl.DataFrame:
    options, size = plan.options, len(batch)
    features = prepare(batch, plan.columns, plan.table.decimal)
    extra = {"probabilities": plan.probabilities.read(start, size)} if plan.probabilities else {}
    keys = plan.keys(batch, features, np.arange(start, start + size))
    votes = plan.votes(batch, start)
    trusted = np.full(size, -1, np.int32) if options.trusted is None else plan.classes.encode(batch[options.trusted])
    sampled = (trusted >= 0) & options.trusted_random
    answers = plan.answers.filter(pl.col("row").is_between(start, start + size - 1))
    answered = answers["row"].to_numpy() - start
    trusted[answered], sampled[answered] = plan.classes.encode(answers["label"]), answers["random"].to_numpy()
    known = {
        "row": np.arange(start, start + size),
        "key": keys,
        "group": keys if options.group is None else _group_keys(batch[options.group], keys),
        "votes": votes,
        "ballots": votes.hash(),  # only to put copies in a fixed order
        "trusted": trusted,
        "sampled": sampled,
        "holdout": np.zeros(size, np.bool_) if options.holdout is None else held_out(batch[options.holdout]),
    }
    return pl.DataFrame(known | extra | {str(at): cells for at, cells in enumerate(plan.encoded(features))})


def _group_keys(cells: pl.Series, keys: np.ndarray) -> np.ndarray:
    names = as_text(cells)
    return np.where(names.is_null().to_numpy(), keys, content_keys(names.to_frame()))
