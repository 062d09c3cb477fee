"""Number what the label sources say."""

from collections import Counter

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.errors import InputError
from labelmend.labels.classes import Classes
from labelmend.labels.votes import Sources

MAX_CELLS = 50_000_000  # of the table of ballots by classes
CROWD = 4  # sources that say more than one class

LabelCounts = dict[str, Counter[str]]  # for each source, how often it gave each spelling of a label


def number_ballots(label_counts: LabelCounts, classes: Classes) -> Sources:
    said = {
        name: np.unique(classes.encode(pl.Series(list(counts), dtype=pl.String)))
        for name, counts in label_counts.items()
        if counts
    }
    if _is_crowd(label_counts, said) and len(said) * len(classes) ** 2 <= MAX_CELLS / 10:
        said = dict.fromkeys(said, np.arange(len(classes), dtype=np.int32))
    sizes = [len(labels) for labels in said.values()]
    if sum(sizes) * len(classes) > MAX_CELLS:
        raise InputError(
            f"{len(said):,} sources and {len(classes):,} classes have over {MAX_CELLS:,} confusions: "
            "merge sources, or clean one branch of the classes at a time"
        )
    source = np.repeat(np.arange(len(said), dtype=np.int32), sizes)
    return Sources(list(said), source, np.concatenate(list(said.values())), len(classes))


def _is_crowd(label_counts: LabelCounts, said: dict[str, np.ndarray]) -> bool:
    """Whether the sources are workers, who could say any class. Elsewhere, a source that says one class is a rule."""
    choosing = [label_counts[name].total() for name, labels in said.items() if len(labels) > 1]
    return len(choosing) >= CROWD and 2 * sum(choosing) > sum(counts.total() for counts in label_counts.values())


def ballots_of(sources: Sources, source: np.ndarray | int, label: np.ndarray) -> np.ndarray:
    """The ballot of each pair of source and class; -1 where the class is."""
    ballots = np.searchsorted(
        sources.source.astype(np.int64) * sources.classes + sources.label, np.int64(sources.classes) * source + label
    )
    return np.where(label < 0, -1, ballots).astype(np.int32)


def as_matrix(votes: pl.Series, sources: Sources) -> sparse.csr_array:
    """Lists of ballots as a matrix of rows by ballots."""
    starts = np.concatenate([[0], np.cumsum(votes.list.len().to_numpy())]).astype(np.int32)
    ballots = votes.explode().drop_nulls().to_numpy(writable=True)
    return sparse.csr_array(
        (np.ones(len(ballots), np.float32), ballots, starts), shape=(len(votes), len(sources.label))
    )
