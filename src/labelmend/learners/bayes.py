"""Multinomial naive Bayes with Laplace smoothing: one model for each fold left out, from one set of counts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.compiled import WIDE, add_wide, kernel, wide_zeros
from labelmend.learners.words import contrast, look_ahead, parts

VOTERS = 10


@dataclass(frozen=True)
class FoldedBayes:
    starts: np.ndarray  # feature `f` has the entries `starts[f]:starts[f + 1]`, one for each class it was seen with
    classes: np.ndarray
    logs: np.ndarray  # entries by folds: log(1 + count); one entry is spare, for reading wide past the end
    totals: np.ndarray  # classes by folds: the logarithm of the class's smoothed count of all features
    priors: np.ndarray  # classes by folds: the logarithm of the class's rows

    @staticmethod
    def count(matrix: sparse.csr_array, labels: np.ndarray, folds: np.ndarray, classes: int) -> sparse.csr_array:
        """Features, and last the rows themselves, by class and fold. Counts of shards add up. A label of -1 is none."""
        rows = np.flatnonzero(labels >= 0).astype(np.int32)
        cells = (labels[rows] * VOTERS + folds[rows]).astype(np.int32)
        members = sparse.csr_array(
            (np.ones(len(rows), np.float32), (cells, rows)), shape=(classes * VOTERS, len(labels))
        )
        sizes = sparse.csr_array(members.sum(axis=1)[None])
        return sparse.vstack([(members @ matrix).T.tocsr(), sizes], format="csr", dtype=np.float64)

    @classmethod
    def fit(cls, counts: sparse.csr_array) -> "FoldedBayes":
        sizes, counts = counts[[-1]].toarray().reshape(-1, VOTERS), counts[:-1].sorted_indices()
        labels, folds = np.divmod(counts.indices, VOTERS)
        features = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        first = (np.diff(features, prepend=-1) > 0) | (np.diff(labels, prepend=-1) != 0)
        entries = np.cumsum(first) - 1
        logs = np.repeat(
            np.bincount(entries, counts.data, minlength=first.sum() + 1).astype(np.float32)[:, None], VOTERS, axis=1
        )
        logs[entries, folds] -= counts.data
        starts = np.concatenate([[0], np.cumsum(np.bincount(features[first], minlength=counts.shape[0]))])
        totals = _without_each(counts.sum(axis=0).reshape(-1, VOTERS)) + counts.shape[0]
        with np.errstate(divide="ignore"):
            priors, totals = np.log(_without_each(sizes)), np.log(totals.clip(1))
        return cls(
            starts.astype(np.uint32), labels[first].astype(np.uint16), np.log1p(logs.clip(0), out=logs), totals, priors
        )

    def predict(self, matrix: sparse.csr_array) -> np.ndarray:
        """Rows by folds: the class that each model predicts."""
        votes = np.empty((matrix.shape[0], self.logs.shape[1]), np.int32)
        _predict(*parts(matrix), self.starts, self.classes, self.logs, self.totals, self.priors, votes)
        return votes

    def support(self, features: np.ndarray, classes: np.ndarray, rivals: np.ndarray) -> np.ndarray:
        """How much likelier each feature is in a class than in its rival, as a logarithm. -1 stands for none."""
        totals = np.append(self.totals[:, 0], self.totals[:, 0].mean())
        lifts = contrast(features, classes, rivals, self.starts, self.classes, self.logs, 0)
        return np.where(features < 0, 0, lifts - totals[classes] + totals[rivals])


def _without_each(by_fold: np.ndarray) -> np.ndarray:
    return by_fold.sum(axis=1, keepdims=True) - by_fold


@kernel
def _predict(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    logs: np.ndarray,
    totals: np.ndarray,
    priors: np.ndarray,
    votes: np.ndarray,
) -> None:
    scores = wide_zeros(len(priors) * WIDE).reshape(-1, WIDE)
    for row in range(len(votes)):
        length = 0.0
        for at in range(indptr[row], indptr[row + 1]):
            look_ahead(indices, at, starts, classes, logs, VOTERS)
            count = data[at]
            length += count
            for entry in range(starts[indices[at]], starts[indices[at] + 1]):
                add_wide(scores, WIDE * np.int64(classes[entry]), logs, VOTERS * np.int64(entry), count)
        for fold in range(VOTERS):
            best, votes[row, fold] = -np.inf, 0
            for label in range(len(priors)):
                score = scores[label, fold] + priors[label, fold] - length * totals[label, fold]
                scores[label, fold] = 0
                if score > best:
                    best, votes[row, fold] = score, label
