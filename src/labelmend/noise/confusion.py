"""How each source errs: the probability of each ballot given the true class, from few parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from labelmend.noise.optimise import Prior, Values
from labelmend.noise.votes import Sources, one_hot

EXPECTED_LOG_ODDS = 2.0  # that a vote is right, before seeing any: 88%
SPREADS = {"skill": 1.0, "source_skill": 1.0, "class_skill": 0.3, "pull": 0.2, "cells": 0.2}
RULE_SPREAD = 2.0
MOST_LOG_ODDS = 40.0
MAX_CELLS = 20_000


@dataclass(frozen=True)
class Confusion:
    """The log-odds of a ballot are a sum of:

    - where it names the true class, a skill shared by all, the source's own, and the source's for that class;
    - elsewhere, the ballot's pull, and for a few pairs of ballot and class, a cell of their own.

    The priors hold all but the skills near zero, so noise is even unless the data insist on a pattern.
    """

    PATTERN: ClassVar = ("class_skill", "pull", "cells")  # the blocks that make noise uneven

    sources: Sources
    independence: np.ndarray
    cast: np.ndarray  # votes for each ballot
    rows: float
    cells: tuple[np.ndarray, np.ndarray]  # ballots and classes

    @classmethod
    def of(cls, sources: Sources, votes: sparse.csr_array, guesses: np.ndarray) -> "Confusion":
        """Give a cell to the ballots and classes that meet repeatedly, judging by a guess at each row's class."""
        met = (votes.T @ one_hot(guesses, sources.classes)).tocoo()
        repeated = np.flatnonzero((met.data > 1) & (sources.label[met.row] != met.col))
        kept = repeated[np.argsort(-met.data[repeated], kind="stable")[:MAX_CELLS]]
        cells = met.row[kept], met.col[kept]
        return cls(sources, sources.independence(votes), votes.sum(axis=0), len(guesses), cells)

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
        several = len(sources.names) > 1
        return {
            "skill": Prior(np.array([np.log(classes - 1) + EXPECTED_LOG_ODDS]), SPREADS["skill"], information.sum()),
            "source_skill": Prior(np.zeros(len(by_source)), SPREADS["source_skill"] if several else 1e-3, by_source),
            "class_skill": Prior(np.zeros(len(information)), SPREADS["class_skill"], information),
            "pull": Prior(
                self._rule * fires, np.where(self._rule, RULE_SPREAD, SPREADS["pull"]), information, heavy=True
            ),
            "cells": Prior(
                np.zeros(len(self.cells[0])), SPREADS["cells"], information[self.cells[0]] / classes, heavy=True
            ),
        }

    def flawless(self) -> Values:
        """The skill of sources that never err."""
        return {"skill": np.array([MOST_LOG_ODDS])}

    def terms(self, values: Values) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The noise model's silence and table, and each ballot's probability given each class."""
        sources, rule = self.sources, self._rule
        odds = np.repeat(values["pull"].astype(np.float32)[:, None], sources.classes, axis=1)
        odds[self.cells] += values["cells"]
        skills = values["skill"] + values["source_skill"][sources.source] + values["class_skill"]
        odds[self._right] = skills + rule * values["pull"]
        odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS, out=odds)
        # A one-sided source chooses between its ballot and silence; any other, among its ballots.
        totals = np.log(sources.members @ np.exp(odds) + sources.one_sided[:, None])
        logs = odds - totals[sources.source]
        table = np.where(rule[:, None], odds, logs) * self.independence[sources.source, None].astype(np.float32)
        return -(self.independence * sources.one_sided) @ totals, table, np.exp(logs)

    def accuracy(self, values: Values, sizes: np.ndarray) -> tuple[float, Values]:
        """The share of a lone source's votes that are right, for classes of these sizes; and its gradient."""
        chances = self.terms(values)[2]
        counts = np.zeros_like(chances)
        counts[self._right] = sizes[self.sources.label] * chances[self._right] / sizes.sum()
        return float(counts.sum()), self.slopes(chances, 0 * sizes, counts)

    def slopes(self, chances: np.ndarray, class_rows: np.ndarray, counts: np.ndarray) -> Values:
        """The gradient, from the expected rows of each class: in all, and under each ballot."""
        sources = self.sources
        turns = np.where(sources.one_sided[:, None], class_rows, sources.members @ counts)
        odds = (counts - turns[sources.source] * chances) * self.independence[sources.source, None]
        right = odds[self._right]
        return {
            "skill": right.sum(keepdims=True),
            "source_skill": sources.members @ right,
            "class_skill": right,
            "pull": odds.sum(axis=1) - ~self._rule * right,
            "cells": odds[self.cells],
        }
