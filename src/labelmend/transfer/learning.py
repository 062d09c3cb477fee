"""The classifiers that the transfer methods are built from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from labelmend.features.matrices import Featurizer, Matrices
from labelmend.features.sparse import one_hot, scale_rows
from labelmend.learners.ensemble import VECTOR_LENGTH, Ensemble
from labelmend.learners.forest import Forest
from labelmend.learners.network import Network
from labelmend.learners.words import SOFTMAX, WordModel
from labelmend.model.classifier import StackedEnsemble, row_softmax
from labelmend.model.crossfit import CHUNK_CELLS
from labelmend.model.posterior import NoiseModel
from labelmend.store import schemas, stored

LOG_ODDS_MODELS = (
    WordModel,
    Forest,
    Network,
)  # whose log-odds can be taken as they are; others count once they are weighed
CLEAN_LEAF_ROWS = 2
CHUNK_ROWS = 8_192
TREES = 4  # in a round of boosting
HEAVIEST = 30.0  # times the median, that a row counts in such a round; with many classes, one miss would drown all else
FITTED = 0.5  # of the way from equal says to fitted weights: numbers do best with the first, and words with the second


class Classifier(Protocol):
    def probabilities(self, matrices: Matrices) -> np.ndarray:
        """Rows by classes."""


Fitted = tuple[Featurizer, Classifier]


@stored(schemas.TransferLearner, ensemble="committee")
@dataclass(frozen=True)
class Learner(StackedEnsemble):
    """An ensemble whose weights need no held-out rows."""

    @classmethod
    def fit(
        cls, matrices: Matrices, targets: sparse.csr_array, rng: np.random.Generator, *, clean: bool = False
    ) -> "Learner":
        """Each model that gives log-odds has an equal say.

        Targets that are `clean`, being trusted or corrected, can be followed more closely.
        """
        options = {"most_leaf_rows": CLEAN_LEAF_ROWS} if clean else {}
        ensemble = Ensemble.fit(matrices, targets, rng, **options)
        members = [*ensemble.words, *ensemble.numbers, *(member for part in ensemble.vectors for member in part)]
        picks = [
            np.eye(scores.shape[-1])[SOFTMAX if isinstance(member, WordModel) else 0]
            * isinstance(member, LOG_ODDS_MODELS)
            for member, scores in zip(members, ensemble.scores(matrices[:1]), strict=True)
        ]
        weights = np.concatenate(picks) / np.concatenate(picks).sum()
        return cls(ensemble, weights, np.zeros(targets.shape[1]))

    def weighed(self, noise: NoiseModel) -> "Learner":
        """The learner, moved toward the weights that a noise model has fitted to its scores."""
        return Learner(self.ensemble, (1 - FITTED) * self.weights + FITTED * noise.weights, FITTED * noise.bias)


@stored(schemas.WeakLearner)
@dataclass(frozen=True)
class WeakLearner:
    """Quick enough to fit in every round of boosting: a softmax model for words, and a few trees for numbers.

    Both are local, so a heavy row moves its own neighbourhood and leaves the rest alone.
    """

    words: list[WordModel]
    forest: Forest | None

    @classmethod
    def fit(
        cls, matrices: Matrices, classes: int, rng: np.random.Generator, labels: np.ndarray, weights: np.ndarray
    ) -> "WeakLearner":
        targets = scale_rows(one_hot(labels, classes), np.minimum(weights / np.median(weights), HEAVIEST))
        words, numbers = [WordModel.fit(part, targets) for part in matrices.words], dense(matrices)
        return cls(words, None if numbers is None else Forest.fit(numbers, targets, rng, trees=TREES))

    def probabilities(self, matrices: Matrices) -> np.ndarray:
        scores = [model.scores(part)[..., SOFTMAX] for model, part in zip(self.words, matrices.words, strict=True)]
        if self.forest and (numbers := dense(matrices)) is not None:
            scores.append(self.forest.scores(numbers)[..., 0])
        return row_softmax(np.mean(scores, axis=0))


@stored(schemas.Vote)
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


def flat(matrices: Matrices) -> np.ndarray | sparse.csr_array:
    """Everything in one matrix, which is sparse if there are words."""
    numbers = dense(matrices)
    if numbers is not None and not matrices.words:
        return numbers
    return sparse.hstack([*([] if numbers is None else [sparse.csr_array(numbers)]), *matrices.words], format="csr")


def chunks(rows: int, classes: int) -> Iterator[slice]:
    """Stretches of rows that are short enough to score at once."""
    step = min(CHUNK_ROWS, max(CHUNK_CELLS // classes, 1))
    return (slice(start, start + step) for start in range(0, rows, step))
