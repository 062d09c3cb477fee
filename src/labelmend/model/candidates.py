"""Keep only a row's few plausible classes, so that nothing of size rows by classes is held."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.compiled import kernel
from labelmend.features.sparse import csr_parts

CANDIDATES = 12
LOT_SCALE = 7_654_321.0


BASIS_ROWS = 2_000
LEAST_SPREAD = 0.05  # a score that hardly varies shows only how the folds differ, and is not magnified


@dataclass(frozen=True)
class Candidates:
    """What the features say about each row's few plausible classes."""

    classes: np.ndarray  # rows by candidates
    scores: np.ndarray  # rows by candidates by scores
    others: int = 0  # if not 0, the last candidate is drawn from this many unlisted classes, and stands for all

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Candidates":
        return Candidates(self.classes[rows], self.scores[rows], self.others)

    @classmethod
    def join(cls, parts: list["Candidates"]) -> "Candidates":
        classes, scores = np.concatenate([p.classes for p in parts]), np.concatenate([p.scores for p in parts])
        return cls(classes, scores, parts[0].others)

    def basis(self) -> np.ndarray:
        """A basis of uncorrelated mixtures of the scores. The scores are much alike, which would slow a search."""
        scores = self.scores[:BASIS_ROWS].astype(np.float64)
        centred = (scores - scores.mean(axis=1, keepdims=True)).reshape(-1, scores.shape[2])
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
        _look_up(self.classes, *csr_parts(by_class), entries)
        return entries

    def spread(self, probabilities: np.ndarray, classes: int, least: float = 0.0) -> sparse.csr_array:
        """Rows by classes, without the unlisted classes and the probabilities under `least`."""
        kept = probabilities > least
        kept[:, -1] &= not self.others
        starts = np.concatenate([[0], np.cumsum(kept.sum(axis=1))]).astype(np.int32)
        return sparse.csr_array((probabilities[kept], self.classes[kept], starts), shape=(len(self), classes))


def shortlist(scores: np.ndarray, named: sparse.csr_array) -> Candidates:
    """From rows by classes by scores, keep the classes that a row's labels name and those that score best."""
    rows, classes, _ = scores.shape
    if classes <= CANDIDATES:
        return Candidates(np.tile(np.arange(classes, dtype=np.int32), (rows, 1)), scores)
    kept = Candidates(
        np.empty((rows, CANDIDATES), np.int32),
        np.empty((rows, CANDIDATES, scores.shape[2]), np.float32),
        others=classes - CANDIDATES + 1,
    )
    starts, labels = named.indptr.astype(np.int32), named.indices.astype(np.int32)
    _shortlist(scores, starts, labels, named.data.astype(np.float32), kept.classes, kept.scores)
    return kept


@kernel
def _shortlist(
    scores: np.ndarray, starts: np.ndarray, named: np.ndarray, votes: np.ndarray, classes: np.ndarray, kept: np.ndarray
) -> None:
    rows, count, width = scores.shape
    listed = classes.shape[1] - 1
    merit, best = np.empty(count, np.float32), np.empty(listed + 1, np.float32)
    unvoted = np.empty(count, np.float32)  # the merit, before the votes lift them
    for row in range(rows):
        for label in range(count):
            merit[label] = 0
        for column in range(width):  # each score is scaled from 0 to 1
            low = high = scores[row, 0, column]
            for label in range(count):
                low, high = min(low, scores[row, label, column]), max(high, scores[row, label, column])
            scale = np.float32(1) / (high - low + np.float32(1e-9))
            for label in range(count):
                score = (scores[row, label, column] - low) * scale
                merit[label] += score if 0 < score < 2 else 0  # never negative or NaN, whatever the rounding
        for label in range(count):
            unvoted[label] = merit[label]
        for at in range(starts[row], starts[row + 1]):
            merit[named[at]] += (width + 1) * (1 + votes[at])
        for place in range(listed):
            best[place] = -1
        for label in range(count):  # insertion into a short sorted list
            place = listed
            while place and best[place - 1] < merit[label]:
                best[place], classes[row, place] = best[place - 1], classes[row, place - 1]
                place -= 1
            best[place], classes[row, place] = merit[label], label
        for place in range(listed):
            merit[classes[row, place]] = -1
        # One unlisted class, drawn by the last digits of the row's scores, stands for all.
        lot = np.int64(LOT_SCALE * scores[row, 0, 0] + LOT_SCALE * scores[row, count - 1, width - 1]) % (count - listed)
        edge = np.float32(0)
        for label in range(count):
            if merit[label] >= 0:
                if lot == 0:
                    classes[row, listed] = label
                lot, edge = lot - 1, max(edge, merit[label])
        # A class that is listed only for its votes lends it its scores. Else a fit could learn to spot the label.
        lender = classes[row, listed]
        for place in range(listed - 1, -1, -1):
            if unvoted[classes[row, place]] < edge:
                lender = classes[row, place]
        for place in range(listed + 1):
            for column in range(width):
                kept[row, place, column] = scores[row, classes[row, place] if place < listed else lender, column]


@kernel
def _look_up(
    classes: np.ndarray, starts: np.ndarray, labels: np.ndarray, values: np.ndarray, entries: np.ndarray
) -> None:
    for row in range(classes.shape[0]):
        for entry in range(starts[row], starts[row + 1]):
            for at in range(classes.shape[1]):
                entries[at, row] += values[entry] * (classes[row, at] == labels[entry])
