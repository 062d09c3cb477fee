"""The rows that the features find clearest, where a label that differs is noise and not an overlap of classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

CLEAR_SHARE = 0.3  # of each class's rows; up to twice that, where it would otherwise be fewer than CLEAR_ROWS
CLEAR_ROWS = 40
CLEAREST_SHARE, CLEAREST_ROWS = 0.25, 10  # of all rows, and at the least


@dataclass(frozen=True)
class Anchors:
    guesses: np.ndarray  # each row's class, by the features alone
    chances: np.ndarray  # and how sure they are
    classes: int

    @cached_property
    def rows(self) -> np.ndarray:
        """The clearest rows of each class."""
        order, sizes = np.lexsort((-self.chances, self.guesses)), np.bincount(self.guesses, minlength=self.classes)
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[self.guesses[order]]
        return np.flatnonzero(ranks < np.clip(CLEAR_ROWS, CLEAR_SHARE * sizes, 2 * CLEAR_SHARE * sizes)[self.guesses])

    @property
    def clearest(self) -> np.ndarray:
        """The clearest rows of all. A class that lies between two others has none."""
        return np.argsort(-self.chances, kind="stable")[: max(int(CLEAREST_SHARE * len(self.chances)), CLEAREST_ROWS)]
