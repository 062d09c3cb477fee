"""The posterior is log-linear: weighted scores of the features, plus a term for each vote."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from labelmend.compiled import kernel
from labelmend.features.sparse import as_float32, csr_parts
from labelmend.model.candidates import Candidates

MOST_ODDS = 400.0  # that a vote is right: no source is taken to be flawless


@dataclass(frozen=True)
class NoiseModel:
    weights: np.ndarray  # of the scores
    bias: np.ndarray  # of the classes
    silence: np.ndarray  # for each class, the log-likelihood that no one-sided source votes
    table: np.ndarray  # ballots by classes: what a vote adds to that

    @classmethod
    def without_votes(cls, weights: np.ndarray, bias: np.ndarray) -> "NoiseModel":
        """The half of a model that reads the features."""
        return cls(weights, bias, np.zeros(0), np.zeros((0, 0)))

    def with_doubt(self) -> "NoiseModel":
        """The model with a floor under the noise, so that doubtful rows are ranked even where none was found."""
        floor = self.table.max(axis=1, keepdims=True) - np.log(MOST_ODDS * (len(self.bias) - 1))
        return replace(self, table=np.logaddexp(self.table, floor).astype(np.float32))

    def blend(self, other: "NoiseModel", share: float) -> "NoiseModel":
        """A model that is some `share` of the way to another. Both must be for one source."""
        weights, bias, confusion = (
            (1 - share) * own + share * theirs
            for own, theirs in [
                (self.weights, other.weights),
                (self.bias, other.bias),
                (np.exp(self.table), np.exp(other.table)),
            ]
        )
        return NoiseModel(weights, bias, self.silence, np.log(confusion))

    def prior(self, candidates: Candidates) -> np.ndarray:
        """The candidates' probabilities from the features alone."""
        return softmax(self.feature_logits(candidates))[0].T

    def posterior(
        self, candidates: Candidates, votes: sparse.csr_array, further: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """The candidates' probabilities given the features, the votes and any `further` log-odds."""
        logits = self.feature_logits(candidates) + self.vote_logits(candidates, votes)
        logits += np.transpose(further)
        return softmax(logits)[0].T

    # Scores are candidates by rows: NumPy sums over a short first axis many times faster than over a short last one.

    def feature_logits(self, candidates: Candidates) -> np.ndarray:
        logits = np.empty(candidates.classes.shape[::-1], np.float32)
        _add_scores(candidates.classes, candidates.scores, as_float32(self.weights), as_float32(self.bias), logits)
        if candidates.others:  # with the mean bias of all classes, and not its own, which a fit could game
            mean = softmax(self.bias)[1] - np.log(len(self.bias))
            logits[-1] += np.log(candidates.others) + mean - self.bias[candidates.classes[:, -1]]
        return logits

    def vote_logits(self, candidates: Candidates, votes: sparse.csr_array) -> np.ndarray:
        logits = np.empty(candidates.classes.shape[::-1], np.float32)
        _add_votes(candidates.classes, *csr_parts(votes), as_float32(self.table), as_float32(self.silence), logits)
        return logits


def softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities down the first axis, and the logarithm of what they were divided by."""
    top = logits.max(axis=0)
    odds = np.exp(np.maximum(logits - top, -60))
    total = odds.sum(axis=0)
    return odds / total, top + np.log(total)


def feature_gradient(model: NoiseModel, candidates: Candidates, gradient: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Carry the gradient of the feature logits back to the weights and the bias."""
    weights, bias = np.zeros(candidates.scores.shape[2]), np.zeros(len(model.bias))
    _sum_scores(candidates.classes, candidates.scores, as_float32(gradient), weights, bias)
    if candidates.others:
        bias += gradient[-1].sum() * softmax(model.bias)[0] - np.bincount(
            candidates.classes[:, -1], gradient[-1], len(bias)
        )
    return weights, bias


def vote_gradient(
    candidates: Candidates, votes: sparse.csr_array, gradient: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Carry the gradient of the vote logits back to the silence and the table.

    Given probabilities for `gradient`, these are the expected rows of each class, in all and under each ballot.
    """
    silence, table = np.zeros(classes), np.zeros((votes.shape[1], classes))
    _sum_votes(candidates.classes, *csr_parts(votes), as_float32(gradient), silence, table)
    return silence, table


@kernel
def _add_scores(
    classes: np.ndarray, scores: np.ndarray, weights: np.ndarray, bias: np.ndarray, logits: np.ndarray
) -> None:
    for row in range(classes.shape[0]):
        for at in range(classes.shape[1]):
            score = bias[np.uint32(classes[row, at])]
            for column in range(len(weights)):
                score += weights[column] * scores[row, at, column]
            logits[at, row] = score


@kernel
def _sum_scores(
    classes: np.ndarray, scores: np.ndarray, gradient: np.ndarray, weights: np.ndarray, bias: np.ndarray
) -> None:
    for row in range(classes.shape[0]):
        for at in range(classes.shape[1]):
            bias[np.uint32(classes[row, at])] += gradient[at, row]
        for column in range(len(weights)):
            total = np.float32(0)
            for at in range(classes.shape[1]):
                total += gradient[at, row] * scores[row, at, column]
            weights[column] += total


@kernel
def _add_votes(
    classes: np.ndarray,
    starts: np.ndarray,
    ballots: np.ndarray,
    strengths: np.ndarray,
    table: np.ndarray,
    silence: np.ndarray,
    logits: np.ndarray,
) -> None:
    for row in range(classes.shape[0]):
        for at in range(classes.shape[1]):
            logits[at, row] = silence[np.uint32(classes[row, at])]
        for vote in range(starts[row], starts[row + 1]):
            terms, strength = table[ballots[vote]], strengths[vote]
            for at in range(classes.shape[1]):
                logits[at, row] += strength * terms[np.uint32(classes[row, at])]


@kernel
def _sum_votes(
    classes: np.ndarray,
    starts: np.ndarray,
    ballots: np.ndarray,
    strengths: np.ndarray,
    gradient: np.ndarray,
    silence: np.ndarray,
    table: np.ndarray,
) -> None:
    for row in range(classes.shape[0]):
        for at in range(classes.shape[1]):
            silence[np.uint32(classes[row, at])] += gradient[at, row]
        for vote in range(starts[row], starts[row + 1]):
            terms, strength = table[ballots[vote]], strengths[vote]
            for at in range(classes.shape[1]):
                terms[np.uint32(classes[row, at])] += strength * gradient[at, row]
