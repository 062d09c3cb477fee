"""Anchor points: the rows of each class that the features find clearest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

CLEAR_SHARE = 0.3  # of each class's rows; up to twice that, where it would otherwise be fewer than CLEAR_ROWS
CLEAR_ROWS = 40
CLEAREST_SHARE = 0.4  # of all rows
CLEAREST_WEIGHT = 4.0  # of such a row in the prior on the noise rate, beside its 1 in the likelihood


@dataclass(frozen=True)
class Anchors:
    predicted: np.ndarray  # each row's class, by the features alone
    confidence: np.ndarray  # and its probability
    classes: int

    @cached_property
    def rows(self) -> np.ndarray:
        predicted = self.predicted
        order, sizes = np.lexsort((-self.confidence, predicted)), np.bincount(predicted, minlength=self.classes)
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[predicted[order]]
        return np.flatnonzero(ranks < np.clip(CLEAR_ROWS, CLEAR_SHARE * sizes, 2 * CLEAR_SHARE * sizes)[predicted])

    def noise_log_odds(self, given: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """The log-odds that a label is wrong in the clearest rows of all, and the spread of a prior around it.

        Base models learn part of the noise, so the likelihood alone would settle for too little.
        """
        rows = np.argsort(-self.confidence, kind="stable")[: int(CLEAREST_SHARE * len(given)) + 1]
        rows = rows[given[rows] >= 0]
        right, wrong = np.bincount(self.predicted[rows] != given[rows], CLEAREST_WEIGHT * weights[rows], 2) + 1
        return np.log(wrong / right), (1 / wrong + 1 / right) ** 0.5
