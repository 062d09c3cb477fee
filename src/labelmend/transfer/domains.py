"""A trusted table and its noisy sources, in memory."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from labelmend.features.columns import Column, content_keys
from labelmend.tables.source import pick

MIN_TWINS = 10
MOSTLY_DISTINCT = 0.9  # of the rows, for equal features to mean the same object
MOST_COPIES, COPIES_SHARE = (3, 100), 0.005  # a row may have between these many copies, by this share of all rows


def fold_keys(rows: pl.DataFrame) -> np.ndarray:
    """A key that a row shares with its copies. A larger crowd is a pattern to learn, so its rows' keys differ."""
    keys = content_keys(rows)
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    crowded = sizes[group] > np.clip(COPIES_SHARE * len(keys), *MOST_COPIES)
    return keys + crowded * np.arange(len(keys), dtype=np.uint64)


@dataclass(frozen=True)
class Source:
    """A noisy table, in its own columns. One that the trusted table also has bears the same name."""

    name: str
    columns: list[Column]
    rows: pl.DataFrame
    labels: np.ndarray
    objects: np.ndarray  # a number that the rows of one object share across sources; a twin's is its trusted row's

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, kept: np.ndarray) -> "Source":
        rows = self.rows.filter(kept) if self.columns else self.rows
        return replace(self, rows=rows, labels=self.labels[kept], objects=self.objects[kept])


@dataclass(frozen=True)
class Domains:
    """Objects are numbered from 0, the trusted rows first. A source's row for a trusted object is its *twin*."""

    classes: int
    columns: list[Column]
    rows: pl.DataFrame
    labels: np.ndarray  # -1 where a trusted row has features alone
    sources: list[Source]
    pivots: list[str] | None = None  # the columns that are the same in every table; None to find them from the twins
    group: str | None = None  # a column of the rows that is no feature: each group stays in one fold

    def __len__(self) -> int:
        return len(self.labels)

    def twins(self, source: Source) -> np.ndarray:
        """For each of a source's rows, its trusted row, or -1."""
        return np.where(source.objects < len(self), source.objects, -1)

    def tells(self, source: Source) -> bool:
        """Whether anything is known of the features of a source's rows, in the trusted table's terms."""
        return bool(source.columns) and (self.linked(source) or any(c in source.columns for c in self.columns))

    def linked(self, source: Source) -> bool:
        """Whether a source has twins enough to learn from."""
        return int(np.count_nonzero(source.objects < len(self))) >= MIN_TWINS

    def without(self, held: np.ndarray) -> "Domains":
        """As if the trusted objects marked in `held` were yet to be seen, in any table."""
        places, keys = np.cumsum(~held) - 1, content_keys(self.rows)
        telling = len(np.unique(keys)) >= MOSTLY_DISTINCT * len(keys)
        sources = []
        for source in self.sources:
            twins = self.twins(source)
            gone = np.append(held, False)[twins]
            if telling and (twins < 0).all() and set(self.columns) <= set(source.columns):
                gone = np.isin(content_keys(pick(source.rows, self.rows.columns)), keys[held])
            sources.append(replace(source, objects=np.where(twins < 0, source.objects, places[twins]))[~gone])
        return replace(self, rows=self.rows.filter(~held), labels=self.labels[~held], sources=sources)
