"""How each source errs: the probability of each ballot given the true class, from few parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from labelmend.features.sparse import one_hot
from labelmend.labels.votes import Sources
from labelmend.model.optimise import Prior, Values

EXPECTED_LOG_ODDS = 2.0  # that a vote is right, before seeing any: 88%
# The spreads of the priors. It takes three sources for the votes to show what habits each one has.
ONE = {"skill": 1.0, "source_skill": 1e-3, "class_skill": 0.3, "pull": 0.2, "cells": 0.2}
TWO = ONE | {"source_skill": 0.5}
SEVERAL = {"skill": 1.0, "source_skill": 1.0, "class_skill": 1.0, "pull": 1.0, "cells": 0.3}
RULE_SPREAD = SHARED_SPREAD = 2.0
MOST_LOG_ODDS = 40.0
MAX_CELLS = 20_000


@dataclass(frozen=True)
class Confusion:
    """The log-odds of a ballot are a sum of:

    - where it names the true class, a skill shared by all, the source's own, and the source's for that class;
    - elsewhere, the ballot's pull, and for a few pairs of ballot and class, a cell of their own.

    The priors hold all but the skills near zero, so noise is even unless the data insist on a pattern.
    """

    sources: Sources
    independence: np.ndarray
    cast: np.ndarray  # votes for each ballot
    rows: float
    cells: tuple[np.ndarray, np.ndarray]  # ballots and classes
    shared: bool  # whether the sources have a pattern in common

    @classmethod
    def of(cls, sources: Sources, votes: sparse.csr_array, predicted: np.ndarray, *, shared: bool) -> "Confusion":
        """Give a cell to the ballots and classes that meet repeatedly, judging by each row's predicted class."""
        met = (votes.T @ one_hot(predicted, sources.classes)).tocoo()
        repeated = np.flatnonzero((met.data > 1) & (sources.label[met.row] != met.col))
        kept = repeated[np.argsort(-met.data[repeated], kind="stable")[:MAX_CELLS]]
        cells = met.row[kept], met.col[kept]
        shared &= len(sources.names) > 2 and sources.classes**2 <= MAX_CELLS and not sources.one_sided.any()
        return cls(sources, sources.independence(votes), votes.sum(axis=0), len(predicted), cells, shared)

    @cached_property
    def _rule(self) -> np.ndarray:
        """Whether each ballot is a one-sided source's."""
        return self.sources.one_sided[self.sources.source]

    @cached_property
    def _right(self) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(self.cast)), self.sources.label

    def priors(self) -> dict[str, Prior]:
        sources, classes, information = self.sources, self.sources.classes, self.cast / 8
        by_source = sources.members @ information
        fires = np.log((self.cast + 1) / (self.rows + 1)) - EXPECTED_LOG_ODDS
        spreads = [ONE, TWO, SEVERAL][min(len(sources.names), 3) - 1]
        return {
            "skill": Prior(np.array([np.log(classes - 1) + EXPECTED_LOG_ODDS]), spreads["skill"], information.sum()),
            "source_skill": Prior(np.zeros(len(by_source)), spreads["source_skill"], by_source),
            "class_skill": Prior(np.zeros(len(information)), spreads["class_skill"], information),
            "pull": Prior(
                self._rule * fires, np.where(self._rule, RULE_SPREAD, spreads["pull"]), information, heavy=True
            ),
            "shared": Prior(np.zeros(classes**2 * self.shared), SHARED_SPREAD, information.sum() / classes**2),
            "cells": Prior(
                np.zeros(len(self.cells[0])), spreads["cells"], information[self.cells[0]] / classes, heavy=True
            ),
        }

    def terms(self, values: Values) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The noise model's silence and table, and each ballot's probability given each class."""
        sources, rule = self.sources, self._rule
        odds = np.repeat(values["pull"].astype(np.float32)[:, None], sources.classes, axis=1)
        odds[self.cells] += values["cells"]
        skills = values["skill"] + values["source_skill"][sources.source] + values["class_skill"]
        odds[self._right] = skills + rule * values["pull"]
        if self.shared:
            odds += values["shared"].reshape(sources.classes, -1)[sources.label]
        odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS, out=odds)
        # A one-sided source chooses between its ballot and silence; any other, among its ballots.
        totals = np.log(sources.members @ np.exp(odds) + sources.one_sided[:, None])
        logs = odds - totals[sources.source]
        table = np.where(rule[:, None], odds, logs) * self.independence[sources.source, None].astype(np.float32)
        return -(self.independence * sources.one_sided) @ totals, table, np.exp(logs)

    def is_identified(self, probabilities: np.ndarray) -> bool:
        """Whether each class draws more votes for itself than for any other, which is what gives it its name.

        Otherwise the fit has taken a class that few rows have, and used it for the rows that all sources find hard.
        """
        sources = self.sources
        turns = (sources.members @ self.cast)[sources.source]
        pooled = one_hot(sources.label, sources.classes).T @ (turns[:, None] * probabilities)
        return bool((pooled.argmax(axis=0) == np.arange(sources.classes)).all())

    def gradient(self, probabilities: np.ndarray, class_rows: np.ndarray, counts: np.ndarray) -> Values:
        """The gradient, from the expected rows of each class: in all, and under each ballot."""
        sources = self.sources
        turns = np.where(sources.one_sided[:, None], class_rows, sources.members @ counts)
        odds = (counts - turns[sources.source] * probabilities) * self.independence[sources.source, None]
        right = odds[self._right]
        return {
            "skill": right.sum(keepdims=True),
            "source_skill": sources.members @ right,
            "class_skill": right,
            "pull": odds.sum(axis=1) - ~self._rule * right,
            "cells": odds[self.cells],
            "shared": (one_hot(sources.label, sources.classes).T @ odds).ravel() if self.shared else np.zeros(0),
        }
