"""The rows that the features find clearest, where a label that differs is noise and not an overlap of classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

CLEAR_SHARE = 0.3  # of each class's rows; up to twice that, where it would otherwise be fewer than CLEAR_ROWS
CLEAR_ROWS = 40

# For noise to count as level, the second quarter of the rows must keep this much of the first's lead over chance, and
# the first must have this much of the second's disagreement.
LEAD_KEPT, DISAGREEMENT_KEPT = 0.7, 0.8


@dataclass(frozen=True)
class Anchors:
    guesses: np.ndarray  # each row's class, by the features alone
    chances: np.ndarray  # and how sure they are
    classes: int

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's rank among those with its guess, the clearest first, and how many those are."""
        order, sizes = np.lexsort((-self.chances, self.guesses)), np.bincount(self.guesses, minlength=self.classes)
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[self.guesses[order]]
        return ranks, sizes[self.guesses]

    @cached_property
    def rows(self) -> np.ndarray:
        ranks, sizes = self._places
        return np.flatnonzero(ranks < np.clip(CLEAR_ROWS, CLEAR_SHARE * sizes, 2 * CLEAR_SHARE * sizes))

    def level(self, agreement: np.ndarray, caution: float) -> bool:
        """Whether labels disagree as often in clear rows as in the very clearest, as they do under noise.

        Where classes overlap, disagreement instead keeps falling as rows get clearer. `agreement` is each row's
        share of votes for its guess, and `caution` is the standard errors by which to doubt that they are level.
        """
        ranks, sizes = self._places
        first, second = (agreement[4 * ranks // sizes == quarter] for quarter in (0, 1))
        if not len(second):
            return False
        error, blind = np.sqrt(first.var() / len(first) + second.var() / len(second)), 1 / self.classes
        as_telling = second.mean() - caution * error - blind >= LEAD_KEPT * (first.mean() - blind)
        return bool(as_telling and 1 - first.mean() + error >= DISAGREEMENT_KEPT * (1 - second.mean()))
