"""Four views of a sparse row: naive Bayes at two smoothings, the strongest single gram, and a softmax model.

A gram has weights only for the classes it was seen with, so the model stays small with thousands of classes.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.compiled import kernel
from labelmend.store import stored

VIEWS = 4
SHARP_BAYES, SMOOTH_BAYES, STRONGEST, SOFTMAX = range(VIEWS)

# Rows' worth of the class prior that are added to each gram's counts.
SHARP_PRIOR, TELLING_PRIOR, SMOOTH_PRIOR = 3.0, 10.0, 20.0
CLASSES_A_GRAM = 96
LEARNING_RATE = 0.6
FIRST_SQUARES = 0.05  # AdaGrad's starting sum: keeps a rare gram's first step small
MAX_EPOCHS = 4
STEPS = 150_000  # fewer epochs are run where these many rows are seen sooner
_TINY = 1e-8


@stored("word_model")
@dataclass(frozen=True)
class WordModel:
    starts: np.ndarray  # gram `g` has the entries `starts[g]:starts[g + 1]`
    classes: np.ndarray  # of each entry
    weights: np.ndarray  # entries by views
    telling: np.ndarray  # of each gram: how far its classes are from the prior; the others count for little
    bias: np.ndarray

    @classmethod
    def fit(cls, matrix: sparse.csr_array, targets: sparse.csr_array) -> "WordModel":
        present = sparse.csr_array((np.ones_like(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)
        counts = (targets.T.tocsr() @ present).tocsc()
        sizes = targets.sum(axis=0) + 1
        prior = (sizes / sizes.sum()).astype(np.float32)
        totals = counts.sum(axis=0)
        _drop_rare_classes(counts)
        starts, classes = counts.indptr.astype(np.uint32), counts.indices.astype(np.uint16)
        model = cls(starts, classes, np.zeros((counts.nnz, VIEWS), np.float32), np.zeros_like(totals), np.log(prior))
        _weigh_counts(starts, classes, counts.data, totals, prior, model.weights, model.telling)
        softmax, squares = np.zeros(counts.nnz, np.float32), np.full_like(totals, FIRST_SQUARES)
        rows = np.count_nonzero(np.diff(targets.indptr))
        for _ in range(min(MAX_EPOCHS, max(round(STEPS / max(rows, 1)), 1))):
            _descend(*parts(matrix), *parts(targets), starts, classes, model.telling, model.bias, softmax, squares)
        model.weights[:, SOFTMAX] = softmax
        return model

    def views(self, matrix: sparse.csr_array) -> np.ndarray:
        views = np.zeros((matrix.shape[0], len(self.bias), VIEWS), np.float32)
        _score(*parts(matrix), self.starts, self.classes, self.weights, self.telling, self.bias, views)
        views[..., STRONGEST] = np.log(views[..., STRONGEST] + _TINY)
        return views

    def support(self, grams: np.ndarray, classes: np.ndarray, rivals: np.ndarray) -> np.ndarray:
        """How strongly each gram speaks for a class and against its rival. A gram of -1 says nothing."""
        lifts = contrast(grams, classes, rivals, self.starts, self.classes, self.weights, SMOOTH_BAYES)
        return lifts * self.telling[grams] if len(self.telling) else lifts


def contrast(
    grams: np.ndarray,
    wanted: np.ndarray,
    rivals: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    view: int,
) -> np.ndarray:
    """For each gram, one column of the weights of its entry for a class, less that of its entry for a rival."""
    contrasts = np.zeros(len(grams), np.float32)
    grams, wanted, rivals = (array.astype(np.int32, copy=False) for array in (grams, wanted, rivals))
    _contrast(grams, wanted, rivals, starts, classes, weights, view, contrasts)
    return contrasts


def parts(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sparse matrix for a kernel. Unsigned indices spare it a check for negative ones at every step."""
    indptr, indices = (array.astype(np.int32, copy=False).view(np.uint32) for array in (matrix.indptr, matrix.indices))
    return indptr, indices, matrix.data


def _drop_rare_classes(counts: sparse.csc_array) -> None:
    for gram in np.flatnonzero(np.diff(counts.indptr) > CLASSES_A_GRAM):
        entries = counts.data[counts.indptr[gram] : counts.indptr[gram + 1]]
        entries[entries <= np.partition(entries, -CLASSES_A_GRAM - 1)[-CLASSES_A_GRAM - 1]] = 0
    counts.eliminate_zeros()


@kernel
def _weigh_counts(
    starts: np.ndarray,
    classes: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    prior: np.ndarray,
    weights: np.ndarray,
    telling: np.ndarray,
) -> None:
    for gram in range(len(totals)):
        total, divergence, seen_share, seen_prior = totals[gram], 0.0, 0.0, 0.0
        for entry in range(starts[gram], starts[gram + 1]):
            count, expected = counts[entry], prior[classes[entry]]
            weights[entry, SHARP_BAYES] = np.log(np.float32(1 + count / (SHARP_PRIOR * expected)))
            weights[entry, SMOOTH_BAYES] = np.log(np.float32(1 + count / (SMOOTH_PRIOR * expected)))
            weights[entry, STRONGEST] = (count / (total + SHARP_PRIOR)) ** 4
            share = (count + TELLING_PRIOR * expected) / (total + TELLING_PRIOR)
            divergence += share * np.log(np.float32(share / expected))
            seen_share, seen_prior = seen_share + share, seen_prior + expected
        if max(seen_share, seen_prior) < 1 - 1e-5:  # the classes without an entry, taken as one
            divergence += (1 - seen_share) * np.log((1 - seen_share) / (1 - seen_prior))
        telling[gram] = np.sqrt(max(divergence, 0.0))


@kernel
def _inverse_length(indices: np.ndarray, data: np.ndarray, telling: np.ndarray) -> np.float32:
    squares = np.float32(_TINY)
    for at in range(len(data)):
        squares += (data[at] * telling[indices[at]]) ** 2
    return np.float32(1) / np.sqrt(squares)


@kernel
def _descend(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    target_starts: np.ndarray,
    target_classes: np.ndarray,
    targets: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    telling: np.ndarray,
    bias: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
) -> None:
    """One epoch of AdaGrad. Rows are in hash order, which is as good as shuffled."""
    errors = np.empty(len(bias), np.float32)
    for row in range(len(indptr) - 1):
        if target_starts[row] == target_starts[row + 1]:
            continue
        grams, values = indices[indptr[row] : indptr[row + 1]], data[indptr[row] : indptr[row + 1]]
        scale = _inverse_length(grams, values, telling)
        for label in range(len(bias)):
            errors[label] = bias[label]
        for at, gram in enumerate(grams):
            value = values[at] * telling[gram] * scale
            for entry in range(starts[gram], starts[gram + 1]):
                errors[classes[entry]] += value * weights[entry]
        total = weight = size = np.float32(0)
        for label in range(len(bias)):
            errors[label] = np.exp(min(errors[label], np.float32(60)))
            total += errors[label]
        for at in range(target_starts[row], target_starts[row + 1]):
            weight += targets[at]
        for label in range(len(bias)):
            errors[label] *= -weight / total
        for at in range(target_starts[row], target_starts[row + 1]):
            errors[target_classes[at]] += targets[at]
        for error in errors:
            size += error * error
        for at, gram in enumerate(grams):
            value = values[at] * telling[gram] * scale
            squares[gram] += value * value * size
            step = np.float32(LEARNING_RATE) * value / np.sqrt(squares[gram])
            for entry in range(starts[gram], starts[gram + 1]):
                weights[entry] += step * errors[classes[entry]]


@kernel
def _score(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    telling: np.ndarray,
    bias: np.ndarray,
    views: np.ndarray,
) -> None:
    flat_weights = weights.reshape(-1)
    for row in range(len(indptr) - 1):
        grams, values = indices[indptr[row] : indptr[row + 1]], data[indptr[row] : indptr[row + 1]]
        scale, sums = _inverse_length(grams, values, telling), views[row].reshape(-1)
        for at, gram in enumerate(grams):
            plain, told = values[at], values[at] * telling[gram] * scale
            for entry in range(starts[gram], starts[gram + 1]):
                source, target = np.int64(entry) * VIEWS, np.int64(classes[entry]) * VIEWS
                sharp = sums[target + SHARP_BAYES] + plain * flat_weights[source + SHARP_BAYES]
                smooth = sums[target + SMOOTH_BAYES] + told * flat_weights[source + SMOOTH_BAYES]
                strongest = sums[target + STRONGEST] + plain * flat_weights[source + STRONGEST]
                softmax = sums[target + SOFTMAX] + told * flat_weights[source + SOFTMAX]
                sums[target + SHARP_BAYES], sums[target + SMOOTH_BAYES] = sharp, smooth
                sums[target + STRONGEST], sums[target + SOFTMAX] = strongest, softmax
        for label in range(len(bias)):
            sums[label * VIEWS + SOFTMAX] += bias[label]


@kernel
def _contrast(
    grams: np.ndarray,
    wanted: np.ndarray,
    rivals: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    view: int,
    contrasts: np.ndarray,
) -> None:
    for at, gram in enumerate(grams):
        if gram >= 0:
            for entry in range(starts[gram], starts[gram + 1]):
                side = np.float32(classes[entry] == wanted[at]) - np.float32(classes[entry] == rivals[at])
                contrasts[at] += side * weights[entry, view]
