"""The label source of `--votes`: a long table of id, source and label."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.features.sparse import as_lists
from labelmend.labels.ballots import LabelCounts, ballots_of
from labelmend.labels.classes import Classes, count_labels
from labelmend.labels.votes import Sources
from labelmend.options import Options
from labelmend.parallel.exchange import Blocks
from labelmend.tables import Table, as_text, open_table
from labelmend.tables.marks import held_out
from labelmend.tables.table import Data

ALIGNED = "votes"


@dataclass(frozen=True)
class VoteTable:
    table: Table
    id: str
    source: str
    label: str
    options: Options

    @classmethod
    def open(cls, options: Options, votes: Data) -> "VoteTable | None":
        if votes is None:
            return None
        if options.id is None:
            raise InputError("--votes needs --id, the column that the votes and the data share")
        table = open_table(votes, expect=[options.id, "source", "label"])
        return cls(table, table.column(options.id), table.column("source"), table.column("label"), options)

    @property
    def name(self) -> str:
        return self.label

    def votes(self, batch: pl.DataFrame, start: int, sources: Sources, classes: Classes, folder: Path) -> pl.Series:
        return Blocks(folder / ALIGNED, start + len(batch)).slice(start, len(batch))["votes"]

    def _names(self, batch: pl.DataFrame) -> pl.Series:
        names = as_text(batch[self.source]).str.strip_chars()
        if (names.is_null() & as_text(batch[self.label]).is_not_null()).any():
            raise InputError(f"{self.table.name} has a vote with no '{self.source}': fill that column in")
        return names

    def label_counts(self, data: Table, counts: LabelCounts, held: LabelCounts) -> tuple[LabelCounts, LabelCounts]:
        id, holdout, ids = str(self.options.id), self.options.holdout, np.empty(0, np.uint64)
        if holdout is not None:
            batches = (batch for shard in data.shards for batch in shard.batches([id, holdout]))
            ids = np.concatenate([_hashes(batch[id])[held_out(batch[holdout])] for batch in batches])
        label_counts, held = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
        for shard in self.table.shards:
            for batch in shard.batches([self.source, self.label, *([self.id] if holdout else [])]):
                count_labels(batch[self.label].head(1))  # refuses lists
                pairs = pl.DataFrame({"source": self._names(batch), "label": as_text(batch[self.label])})
                pairs = pairs.with_columns(held=np.isin(_hashes(batch[self.id]), ids) if holdout else False)
                for source, label, is_held, count in pairs.drop_nulls().group_by(pairs.columns).len().iter_rows():
                    if label.strip():
                        label_counts[source][label] += count
                        held[source][label] += count * is_held
        return dict(sorted(label_counts.items())), dict(held)

    def prepare(self, data: Table, sources: Sources, classes: Classes, folder: Path) -> int:
        """Write each row's list of ballots, in the order of `data`. Return the votes that are for no row of it."""
        id = str(self.options.id)
        ids = np.concatenate([_hashes(batch[id]) for shard in data.shards for batch in shard.batches([id])])
        order = np.argsort(ids)
        ids = ids[order]
        if len(twice := np.flatnonzero(ids[1:] == ids[:-1])):
            value = data.read([id])[id][int(order[twice[0]])]
            raise InputError(
                f"column '{id}' holds '{value}' twice, so votes for it are ambiguous: give each row its own id"
            )
        votes, strays = [], 0
        for shard in self.table.shards:
            for batch in shard.batches([self.id, self.source, self.label]):
                source = self._names(batch).cast(pl.Enum(sources.names), strict=False).to_physical().fill_null(0)
                ballots, wanted = (
                    ballots_of(sources, source.to_numpy(), classes.encode(batch[self.label])),
                    _hashes(batch[self.id]),
                )
                places = np.searchsorted(ids, wanted).clip(max=len(ids) - 1)
                found = ids[places] == wanted
                strays += int((~found & (ballots >= 0)).sum())
                votes.append((order[places] * len(sources.label) + ballots)[found & (ballots >= 0)])
        cast = pl.Series(np.concatenate(votes)).unique().sort().to_numpy()  # a repeated line is one vote
        if not len(cast):
            raise InputError(f"no '{self.id}' in {self.table.name} is in {data.name}: name the column that they share")
        rows, ballots = np.divmod(cast, len(sources.label))
        lists = as_lists(ballots.astype(np.int32), np.bincount(rows, minlength=len(ids)))
        Blocks(folder / ALIGNED, len(ids)).fill([lists.to_frame()])
        return strays


def _hashes(ids: pl.Series) -> np.ndarray:
    return as_text(ids).str.strip_chars().hash().to_numpy()
