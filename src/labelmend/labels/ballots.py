"""Number what the label sources say, whether they are columns of the table or a long table of votes."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse

from labelmend.errors import InputError
from labelmend.labels.classes import Classes, count_labels
from labelmend.labels.votes import Sources
from labelmend.parallel.exchange import Blocks
from labelmend.tables import Table, as_text
from labelmend.tables.marks import held_out

MAX_CELLS = 50_000_000  # of the table of ballots by classes
CROWD = 4  # sources that say more than one class

Spoken = dict[str, Counter[str]]  # for each source, how often it gave each spelling of a label


def number_ballots(spoken: Spoken, classes: Classes) -> Sources:
    said = {
        name: np.unique(classes.encode(pl.Series(list(counts), dtype=pl.String)))
        for name, counts in spoken.items()
        if counts
    }
    if _is_crowd(spoken, said) and len(said) * len(classes) ** 2 <= MAX_CELLS / 10:
        said = dict.fromkeys(said, np.arange(len(classes), dtype=np.int32))
    sizes = [len(labels) for labels in said.values()]
    if sum(sizes) * len(classes) > MAX_CELLS:
        raise InputError(
            f"{len(said):,} sources and {len(classes):,} classes have over {MAX_CELLS:,} confusions: "
            "merge sources, or clean one branch of the classes at a time"
        )
    source = np.repeat(np.arange(len(said), dtype=np.int32), sizes)
    return Sources(list(said), source, np.concatenate(list(said.values())), len(classes))


def _is_crowd(spoken: Spoken, said: dict[str, np.ndarray]) -> bool:
    """Whether the sources are workers, who could say any class. Elsewhere, a source that says one class is a rule."""
    choosing = [spoken[name].total() for name, labels in said.items() if len(labels) > 1]
    return len(choosing) >= CROWD and 2 * sum(choosing) > sum(counts.total() for counts in spoken.values())


def ballots_of(sources: Sources, source: np.ndarray | int, label: np.ndarray) -> np.ndarray:
    """The ballot of each pair of source and class; -1 where the class is."""
    ballots = np.searchsorted(
        sources.source.astype(np.int64) * sources.classes + sources.label, np.int64(sources.classes) * source + label
    )
    return np.where(label < 0, -1, ballots).astype(np.int32)


def column_votes(batch: pl.DataFrame, sources: Sources, classes: Classes) -> pl.Series:
    """Each row's list of ballots, where every source is a column."""
    ballots = np.column_stack(
        [ballots_of(sources, at, classes.encode(batch[name])) for at, name in enumerate(sources.names)]
    )
    return as_lists(ballots[ballots >= 0], np.count_nonzero(ballots >= 0, axis=1))


def as_lists(values: np.ndarray | pl.Series, lengths: np.ndarray) -> pl.Series:
    starts = pl.Series(np.concatenate([[0], np.cumsum(lengths)])).to_arrow()
    return pl.Series("votes", pa.LargeListArray.from_arrays(starts, pl.Series(values).to_arrow()))


def as_matrix(votes: pl.Series, sources: Sources) -> sparse.csr_array:
    """Lists of ballots as a matrix of rows by ballots."""
    starts = np.concatenate([[0], np.cumsum(votes.list.len().to_numpy())]).astype(np.int32)
    ballots = votes.explode().drop_nulls().to_numpy(writable=True)
    return sparse.csr_array(
        (np.ones(len(ballots), np.float32), ballots, starts), shape=(len(votes), len(sources.label))
    )


@dataclass(frozen=True)
class VoteTable:
    """Votes in the long form."""

    table: Table
    id: str
    source: str
    label: str

    def _names(self, batch: pl.DataFrame) -> pl.Series:
        names = as_text(batch[self.source]).str.strip_chars()
        if (names.is_null() & as_text(batch[self.label]).is_not_null()).any():
            raise InputError(f"{self.table.name} has a vote with no '{self.source}': fill that column in")
        return names

    def spoken(self, data: Table, id: str, holdout: str | None) -> tuple[Spoken, Spoken]:
        """What the sources said of all rows, and of those that are held out."""
        ids = np.empty(0, np.uint64)
        if holdout is not None:
            batches = (batch for shard in data.shards for batch in shard.batches([id, holdout]))
            ids = np.concatenate([_hashes(batch[id])[held_out(batch[holdout])] for batch in batches])
        spoken, held = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
        for shard in self.table.shards:
            for batch in shard.batches([self.source, self.label, *([self.id] if holdout else [])]):
                count_labels(batch[self.label].head(1))  # refuses lists
                pairs = pl.DataFrame({"source": self._names(batch), "label": as_text(batch[self.label])})
                pairs = pairs.with_columns(held=np.isin(_hashes(batch[self.id]), ids) if holdout else False)
                for source, label, is_held, count in pairs.drop_nulls().group_by(pairs.columns).len().iter_rows():
                    if label.strip():
                        spoken[source][label] += count
                        held[source][label] += count * is_held
        return dict(sorted(spoken.items())), dict(held)

    def align(self, data: Table, id: str, sources: Sources, classes: Classes, folder: Path) -> int:
        """Write each row's list of ballots, in the order of `data`. Return the votes that are for no row of it."""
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
        Blocks(folder, len(ids)).fill([lists.to_frame()])
        return strays


def _hashes(ids: pl.Series) -> np.ndarray:
    return as_text(ids).str.strip_chars().hash().to_numpy()
