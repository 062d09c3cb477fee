"""The posterior is log-linear: weighted views of the features, plus a term for each vote."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from labelmend.compiled import kernel
from labelmend.store import stored

MOST_ODDS = 400.0  # that a vote is right: no source is taken to be flawless
BASIS_ROWS = 2_000
LEAST_SPREAD = 0.05  # a view that hardly varies shows only how the folds differ, and is not magnified


@dataclass(frozen=True)
class Evidence:
    """What the features say about each row's few plausible classes."""

    classes: np.ndarray  # rows by candidates
    views: np.ndarray  # rows by candidates by views
    others: int = 0  # if not 0, the last candidate is drawn from this many unlisted classes, and stands for all

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Evidence":
        return Evidence(self.classes[rows], self.views[rows], self.others)

    @classmethod
    def join(cls, parts: list["Evidence"]) -> "Evidence":
        classes, views = np.concatenate([p.classes for p in parts]), np.concatenate([p.views for p in parts])
        return cls(classes, views, parts[0].others)

    def basis(self) -> np.ndarray:
        """Views by mixtures of them that are uncorrelated. The views are much alike, which would slow a search."""
        views = self.views[:BASIS_ROWS].astype(np.float64)
        centred = (views - views.mean(axis=1, keepdims=True)).reshape(-1, views.shape[2])
        spreads = np.sqrt((centred**2).mean(axis=0)) + LEAST_SPREAD
        variances, directions = np.linalg.eigh((centred / spreads).T @ (centred / spreads) / len(centred))
        return directions / np.sqrt(variances + 0.02) / spreads[:, None]

    def best(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's most probable class, and its probability."""
        listed = probabilities[:, :-1] if self.others else probabilities
        at = np.arange(len(self)), listed.argmax(axis=1)
        return self.classes[at], probabilities[at]

    def of(self, probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The probability of one class in each row; 0 if it is not a candidate."""
        return np.einsum("ij,ij->i", probabilities, self.classes == labels[:, None])

    def among(self, by_class: sparse.csr_array) -> np.ndarray:
        """From a matrix of rows by classes, each candidate's entry, as candidates by rows."""
        entries = np.zeros(self.classes.shape[::-1], np.float32)
        _look_up(self.classes, *_parts(by_class), entries)
        return entries

    def spread(self, probabilities: np.ndarray, classes: int, least: float = 0.0) -> sparse.csr_array:
        """Rows by classes, without the unlisted classes and the probabilities under `least`."""
        kept = probabilities > least
        kept[:, -1] &= not self.others
        starts = np.concatenate([[0], np.cumsum(kept.sum(axis=1))]).astype(np.int32)
        return sparse.csr_array((probabilities[kept], self.classes[kept], starts), shape=(len(self), classes))


@stored("noise_model")
@dataclass(frozen=True)
class NoiseModel:
    weights: np.ndarray  # of the views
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

    def prior(self, evidence: Evidence) -> np.ndarray:
        """The candidates' probabilities from the features alone."""
        return softmax(self.feature_scores(evidence))[0].T

    def posterior(self, evidence: Evidence, votes: sparse.csr_array, further: np.ndarray | float = 0.0) -> np.ndarray:
        """The candidates' probabilities given the features, the votes and any `further` log-odds."""
        scores = self.feature_scores(evidence) + self.vote_scores(evidence, votes)
        scores += np.transpose(further)
        return softmax(scores)[0].T

    # Scores are candidates by rows: NumPy sums over a short first axis many times faster than over a short last one.

    def feature_scores(self, evidence: Evidence) -> np.ndarray:
        scores = np.empty(evidence.classes.shape[::-1], np.float32)
        _add_views(evidence.classes, evidence.views, _single(self.weights), _single(self.bias), scores)
        if evidence.others:  # with the mean bias of all classes, and not its own, which a fit could game
            mean = softmax(self.bias)[1] - np.log(len(self.bias))
            scores[-1] += np.log(evidence.others) + mean - self.bias[evidence.classes[:, -1]]
        return scores

    def vote_scores(self, evidence: Evidence, votes: sparse.csr_array) -> np.ndarray:
        scores = np.empty(evidence.classes.shape[::-1], np.float32)
        _add_votes(evidence.classes, *_parts(votes), _single(self.table), _single(self.silence), scores)
        return scores


def softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities down the first axis, and the logarithm of what they were divided by."""
    top = scores.max(axis=0)
    odds = np.exp(np.maximum(scores - top, -60))
    total = odds.sum(axis=0)
    return odds / total, top + np.log(total)


def feature_slopes(model: NoiseModel, evidence: Evidence, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Carry the gradient of the feature scores back to the weights and the bias."""
    weights, bias = np.zeros(evidence.views.shape[2]), np.zeros(len(model.bias))
    _sum_views(evidence.classes, evidence.views, _single(slopes), weights, bias)
    if evidence.others:
        bias += slopes[-1].sum() * softmax(model.bias)[0] - np.bincount(evidence.classes[:, -1], slopes[-1], len(bias))
    return weights, bias


def vote_slopes(
    evidence: Evidence, votes: sparse.csr_array, slopes: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Carry the gradient of the vote scores back to the silence and the table.

    Given probabilities for `slopes`, these are the expected rows of each class, in all and under each ballot.
    """
    silence, table = np.zeros(classes), np.zeros((votes.shape[1], classes))
    _sum_votes(evidence.classes, *_parts(votes), _single(slopes), silence, table)
    return silence, table


def _single(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, np.float32)


def _parts(votes: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return votes.indptr.astype(np.int32, copy=False), votes.indices.astype(np.int32, copy=False), _single(votes.data)


@kernel
def _add_views(
    classes: np.ndarray, views: np.ndarray, weights: np.ndarray, bias: np.ndarray, scores: np.ndarray
) -> None:
    for row in range(classes.shape[0]):
        for at in range(classes.shape[1]):
            score = bias[np.uint32(classes[row, at])]
            for view in range(len(weights)):
                score += weights[view] * views[row, at, view]
            scores[at, row] = score


@kernel
def _sum_views(
    classes: np.ndarray, views: np.ndarray, slopes: np.ndarray, weights: np.ndarray, bias: np.ndarray
) -> None:
    for row in range(classes.shape[0]):
        for at in range(classes.shape[1]):
            bias[np.uint32(classes[row, at])] += slopes[at, row]
        for view in range(len(weights)):
            total = np.float32(0)
            for at in range(classes.shape[1]):
                total += slopes[at, row] * views[row, at, view]
            weights[view] += total


@kernel
def _add_votes(
    classes: np.ndarray,
    starts: np.ndarray,
    ballots: np.ndarray,
    strengths: np.ndarray,
    table: np.ndarray,
    silence: np.ndarray,
    scores: np.ndarray,
) -> None:
    for row in range(classes.shape[0]):
        for at in range(classes.shape[1]):
            scores[at, row] = silence[np.uint32(classes[row, at])]
        for vote in range(starts[row], starts[row + 1]):
            terms, strength = table[ballots[vote]], strengths[vote]
            for at in range(classes.shape[1]):
                scores[at, row] += strength * terms[np.uint32(classes[row, at])]


@kernel
def _sum_votes(
    classes: np.ndarray,
    starts: np.ndarray,
    ballots: np.ndarray,
    strengths: np.ndarray,
    slopes: np.ndarray,
    silence: np.ndarray,
    table: np.ndarray,
) -> None:
    for row in range(classes.shape[0]):
        for at in range(classes.shape[1]):
            silence[np.uint32(classes[row, at])] += slopes[at, row]
        for vote in range(starts[row], starts[row + 1]):
            terms, strength = table[ballots[vote]], strengths[vote]
            for at in range(classes.shape[1]):
                terms[np.uint32(classes[row, at])] += strength * slopes[at, row]


@kernel
def _look_up(
    classes: np.ndarray, starts: np.ndarray, labels: np.ndarray, values: np.ndarray, entries: np.ndarray
) -> None:
    for row in range(classes.shape[0]):
        for entry in range(starts[row], starts[row + 1]):
            for at in range(classes.shape[1]):
                entries[at, row] += values[entry] * (classes[row, at] == labels[entry])
