"""Deal a table's rows into buckets by the hash of their content.

Copies of a row then meet, the first buckets are a fair sample, and neither the order of the rows nor the number of
workers can change a result.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl

from labelmend.cleaning.ballots import as_matrix, column_votes
from labelmend.cleaning.plan import Plan
from labelmend.errors import InputError
from labelmend.features.columns import content_keys, prepare
from labelmend.noise.votes import Labels, Sources
from labelmend.progress import show_progress
from labelmend.shards import Workers, start_workers
from labelmend.shards.exchange import Exchange, Parcel
from labelmend.tables import as_text

BUCKET_ROWS, BUCKET_CELLS = 50_000, 4_000_000  # a cell is a character or a number
SAMPLE_ROWS, SAMPLE_CELLS = 250_000, 16_000_000
MAX_BUCKETS = 65_000

_YES = ["1", "true", "t", "yes", "y", "x", "test", "holdout", "valid", "validation", "val", "dev", "eval", "是"]
_NO = ["0", "false", "f", "no", "n", "train", "training", "否", ""]


@dataclass(frozen=True)
class Rows:
    """Prepared rows, in key order.

    `known` has `row` (the place in the table), `key`, `group`, `votes`, `trusted`, `sampled` (trusted and drawn at
    random), `holdout`, and perhaps `probabilities`.
    """

    known: pl.DataFrame
    features: pl.DataFrame
    sources: Sources

    def __len__(self) -> int:
        return len(self.known)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.known[name].to_numpy(writable=True)

    @cached_property
    def copies(self) -> np.ndarray:
        """The number of each row's set of identical rows. Held-out rows form sets of their own."""
        return self.known.select(pl.struct("key", "holdout").rle_id()).to_series().to_numpy().astype(np.int32)

    @cached_property
    def labels(self) -> Labels:
        weights = (~self["holdout"] / np.bincount(self.copies)[self.copies]).astype(np.float32)
        return Labels(self.sources, as_matrix(self.known["votes"], self.sources), self["trusted"], weights)

    @cached_property
    def plurality(self) -> np.ndarray:
        """Each row's most voted class, the first of any that tie; -1 with no vote."""
        tally = self.labels.tally.sorted_indices()
        counts = np.diff(tally.indptr)
        firsts = tally.indptr[:-1][counts > 0]
        if counts.max(initial=0) > 1:
            firsts = np.lexsort((-tally.data, np.repeat(np.arange(len(self)), counts)))[firsts]
        given = np.full(len(self), -1, np.int32)
        given[counts > 0] = tally.indices[firsts]
        return given

    @property
    def hard_labels(self) -> np.ndarray:
        """One class a row, for learners that take no more; -1 where there is none to learn from."""
        return np.where(self["holdout"], -1, np.where(self["trusted"] >= 0, self["trusted"], self.plurality))

    @property
    def probabilities(self) -> np.ndarray | None:
        return self["probabilities"] if "probabilities" in self.known.columns else None


@dataclass(frozen=True)
class Buckets:
    plan: Plan
    count: int

    @classmethod
    def deal(cls, plan: Plan, workers: Workers) -> "Buckets":
        """Deal the table, except for shards that an interrupted run has dealt."""
        needed = max(plan.rows / BUCKET_ROWS, plan.rows * plan.row_cells / BUCKET_CELLS)
        buckets = cls(plan, min(int(needed) + 1, MAX_BUCKETS))
        waiting = [shard for shard in range(len(plan.table.shards)) if not buckets._exchange.sent(shard)]
        list(workers.map(_deal_shard, waiting, buckets, title="Preparing"))
        return buckets

    def with_features(self, workers: Workers) -> "Buckets":
        """These buckets, or new ones if they were dealt without the features, as for a user's probabilities alone."""
        plan = self.plan
        if plan.options.builtin:
            return self
        options = replace(plan.options, builtin=True)
        return self.deal(replace(plan, options=options, scratch=plan.scratch / "features"), workers)

    @property
    def _exchange(self) -> Exchange:
        # One more receiver has a copy of the trusted rows, which are all learned from.
        return Exchange(self.plan.scratch / "buckets", len(self.plan.table.shards), self.count + 1)

    def read(self, bucket: int) -> Rows:
        return self._rows(self._exchange.receive(bucket))

    def everything(self) -> Rows:
        return self._rows(pl.concat(map(self._exchange.receive, range(self.count))))

    def sample(self) -> Rows:
        """The rows with the lowest keys, as many as can be learned from in memory, and the trusted ones."""
        parts: list[pl.DataFrame] = []
        rows = cells = 0
        for bucket in range(self.count):
            part = self._exchange.receive(bucket).sort("key")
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
        part = part.sort("key", "holdout", "trusted", "ballots", "group")
        names = {str(at): column.name for at, column in enumerate(self.plan.features)}
        features = pl.DataFrame([part[at].alias(name) for at, name in names.items()] or None, height=len(part))
        return Rows(part.drop(names), features, self.plan.sources)


def _deal_shard(shard: int, buckets: Buckets) -> None:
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


def _addressed(numbered: tuple[pl.DataFrame, int], buckets: Buckets) -> list[Parcel]:
    rows = _prepared(*numbered, buckets.plan)
    receivers = ((rows["key"].to_numpy() >> 32) * buckets.count >> 32).astype(np.int64)
    trusted = rows.filter(pl.col("trusted") >= 0)
    return [Parcel.of(rows, receivers), Parcel.of(trusted, np.full(len(trusted), buckets.count))]


def _prepared(batch: pl.DataFrame, start: int, plan: Plan) -> pl.DataFrame:
    options, size = plan.options, len(batch)
    features = prepare(batch, plan.columns, plan.table.decimal)
    extra = {"probabilities": plan.probabilities.read(start, size)} if plan.probabilities else {}
    keys = plan.keys(batch, features, np.arange(start, start + size))
    votes = plan.votes.slice(start, size)["votes"] if plan.votes else column_votes(batch, plan.sources, plan.classes)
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
        "holdout": np.zeros(size, np.bool_) if options.holdout is None else _marks(batch[options.holdout]),
    }
    return pl.DataFrame(known | extra | {str(at): cells for at, cells in enumerate(plan.encoded(features))})


def _group_keys(cells: pl.Series, keys: np.ndarray) -> np.ndarray:
    names = as_text(cells)
    return np.where(names.is_null().to_numpy(), keys, content_keys(names.to_frame()))


def _marks(cells: pl.Series) -> np.ndarray:
    words = as_text(cells).fill_null("").str.strip_chars().str.to_lowercase().str.strip_suffix(".0")
    if len(odd := words.filter(~words.is_in(_YES + _NO))):
        raise InputError(
            f"column '{cells.name}' holds '{odd[0]}': mark held-out rows with true, 1 or test, "
            "and others with false, 0, train or nothing"
        )
    return words.is_in(_YES).to_numpy()
