"""The classifiers that the transfer methods are built from."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from labelmend.features.matrices import Featurizer, Matrices
from labelmend.learners.committee import VECTOR_LENGTH, Committee
from labelmend.learners.network import Network
from labelmend.learners.words import SOFTMAX, WordModel
from labelmend.noise.posterior import softmax
from labelmend.noise.votes import one_hot, scale_rows
from labelmend.store import stored

DRAWS = 10_000  # rows that a round of boosting shows a network, drawn by their weights


class Classifier(Protocol):
    def probabilities(self, matrices: Matrices) -> np.ndarray:
        """Rows by classes."""


Fitted = tuple[Featurizer, Classifier]


@stored("transfer_learner")
@dataclass(frozen=True)
class Learner:
    """A committee, and how its views are weighed."""

    committee: Committee
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, matrices: Matrices, targets: sparse.csr_array, rng: np.random.Generator) -> "Learner":
        """Every member has an equal say, through the view that is its own log-odds."""
        committee = Committee.fit(matrices, targets, rng)
        views = committee.views(matrices[:1])
        picks = [np.eye(view.shape[-1])[SOFTMAX if at < len(committee.words) else 0] for at, view in enumerate(views)]
        weights = np.concatenate([np.zeros(0), *picks]) / max(len(views), 1)
        return cls(committee, weights, np.zeros(targets.shape[1]))

    def probabilities(self, matrices: Matrices) -> np.ndarray:
        views = np.concatenate(self.committee.views(matrices), axis=-1)
        return _shares(views @ self.weights.astype(np.float32) + self.bias.astype(np.float32))


@stored("transfer_weak_learner")
@dataclass(frozen=True)
class WeakLearner:
    """Quick enough to fit in every round of boosting: a softmax model for words, and a small network for numbers."""

    words: list[WordModel]
    network: Network | None

    @classmethod
    def fit(
        cls, matrices: Matrices, classes: int, rng: np.random.Generator, labels: np.ndarray, weights: np.ndarray
    ) -> "WeakLearner":
        shares = weights / weights.sum()
        effective = 1 / (shares @ shares)  # rows of equal weight that would tell as much
        words = [
            WordModel.fit(part, scale_rows(one_hot(labels, classes), shares * effective)) for part in matrices.words
        ]
        if (numbers := dense(matrices)) is None:
            return cls(words, None)
        drawn = np.searchsorted(np.cumsum(shares), (np.arange(DRAWS) + rng.random()) / DRAWS).clip(max=len(labels) - 1)
        return cls(
            words, Network.fit(numbers[drawn], one_hot(labels[drawn], classes) * np.float32(effective / DRAWS), rng)
        )

    def probabilities(self, matrices: Matrices) -> np.ndarray:
        scores = [model.views(part)[..., SOFTMAX] for model, part in zip(self.words, matrices.words, strict=True)]
        if self.network and (numbers := dense(matrices)) is not None:
            scores.append(self.network.views(numbers)[..., 0])
        return _shares(np.mean(scores, axis=0))


@stored("transfer_vote")
@dataclass(frozen=True)
class Vote:
    """The weighted mean of several classifiers' probabilities."""

    voters: list[Classifier]
    weights: np.ndarray

    def probabilities(self, matrices: Matrices) -> np.ndarray:
        shares = (self.weights / self.weights.sum()).astype(np.float32)
        parts = (share * voter.probabilities(matrices) for share, voter in zip(shares, self.voters, strict=True))
        return sum(parts, next(parts))


def dense(matrices: Matrices) -> np.ndarray | None:
    """The numbers and the vectors, side by side."""
    parts = [*([] if matrices.numbers is None else [matrices.numbers]), *(VECTOR_LENGTH * v for v in matrices.vectors)]
    return np.hstack(parts) if parts[1:] else next(iter(parts), None)


def _shares(scores: np.ndarray) -> np.ndarray:
    return softmax(np.ascontiguousarray(scores.T))[0].T
