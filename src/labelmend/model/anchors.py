"""Anchor points: the rows of each class that the features find clearest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

CLEAR_SHARE = 0.3  # of each class's rows; up to twice that, where it would otherwise be fewer than CLEAR_ROWS
CLEAR_ROWS = 40
CLEAREST_SHARE = 0.4  # of all rows, at the least
# How much such a row counts in the prior on the noise rate: in a test for noise, and in a model that takes it as given.
LOOSE, FIRM = 0.25, 4.0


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
        rows = np.argsort(-self.confidence, kind="stable")
        rows = rows[given[rows] >= 0]
        errors = self.predicted[rows] != given[rows]
        # Take in further rows for as long as their rate stays within the error of the first (Lepski's method).
        rates, least = np.cumsum(errors) / np.arange(1, len(rows) + 1), int(CLEAREST_SHARE * len(rows))
        limit = rates[least] + np.sqrt(rates[least] * (1 - rates[least]) / (least + 1))
        size = np.flatnonzero(rates <= limit)[-1] + 1
        right, wrong = np.bincount(errors[:size], weights[rows[:size]], 2) + 0.5
        return np.log(wrong / right), (1 / wrong + 1 / right) ** 0.5
