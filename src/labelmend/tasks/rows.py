"""A batch of prepared rows, with all that is known of their labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from labelmend.features.columns import Column, is_blank, tabular
from labelmend.features.duplicates import detailed
from labelmend.labels.ballots import as_matrix
from labelmend.labels.votes import Labels, Sources

MOST_COPIES = 7  # of one row of numbers and categories; more are separate cases that happen to look alike


@dataclass(frozen=True)
class Rows:
    """Prepared rows, in key order.

    `known` has `row` (the place in the table), `key`, `group`, `votes`, `trusted`, `sampled` (trusted and drawn at
    random), `holdout`, and perhaps `probabilities`.
    """

    known: pl.DataFrame
    features: pl.DataFrame
    columns: list[Column]  # that the keys are of
    sources: Sources
    learned: Sources | None = None  # the sources without the held-out rows, where those differ

    def __len__(self) -> int:
        return len(self.known)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.known[name].to_numpy(writable=True)

    @cached_property
    def cases(self) -> np.ndarray:
        """Whether each row is one of many that are identical just because the columns are few or coarse."""
        identical = self._identical
        sizes = np.bincount(identical)
        if not self.columns or sizes.max(initial=0) <= MOST_COPIES or len(tabular(self.columns)) < len(self.columns):
            return np.zeros(len(self), np.bool_)
        given, firsts = self.all_labels.plurality, np.cumsum(sizes) - sizes
        mixed = np.minimum.reduceat(given, firsts) < np.maximum.reduceat(given, firsts)
        return ((sizes > MOST_COPIES) & (mixed | (not detailed(self.columns))))[identical]

    @cached_property
    def copies(self) -> np.ndarray:
        """The number of each row's set of copies. Held-out rows form sets of their own."""
        return np.cumsum((np.diff(self._identical, prepend=-1) > 0) | self.cases, dtype=np.int32) - 1

    @cached_property
    def _identical(self) -> np.ndarray:
        return self.known.select(pl.struct("key", "holdout").rle_id()).to_series().to_numpy().astype(np.int32)

    @cached_property
    def all_labels(self) -> Labels:
        votes = as_matrix(self.known["votes"], self.sources)
        return Labels(self.sources, votes, self["trusted"], np.ones(len(self), np.float32))

    @cached_property
    def labels(self) -> Labels:
        """As a model sees them, which knows no class or source that only held-out rows have."""
        sources, votes, trusted = self.sources, self.all_labels.votes, self["trusted"]
        if self.learned:
            sources, votes = self.learned, votes @ sources.renumbering(self.learned)
            trusted[trusted >= sources.classes] = -1
        weights = (~self["holdout"] / np.bincount(self.copies)[self.copies]).astype(np.float32)
        return Labels(sources, votes, trusted, weights)

    @property
    def hard_labels(self) -> np.ndarray:
        """One class a row, for learners that take no more; -1 where there is none to learn from."""
        return np.where(self["holdout"], -1, np.where(self["trusted"] >= 0, self["trusted"], self.labels.plurality))

    @property
    def probabilities(self) -> np.ndarray | None:
        if "probabilities" not in self.known.columns:
            return None
        return self["probabilities"][:, : self.labels.sources.classes]

    @cached_property
    def blank(self) -> np.ndarray:
        """Whether each row has feature columns, and nothing in them."""
        return is_blank(self.features) & bool(self.features.width)
