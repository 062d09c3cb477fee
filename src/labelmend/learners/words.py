"""Four scores of a sparse row: naive Bayes at two smoothings, the strongest single gram, and a softmax model.

A gram has weights only for the classes it was seen with, so the model stays small with thousands of classes.
Only the commonest grams have a weight for every class, which lets the processor add those all at once.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.compiled import WIDE, add_narrow, add_wide, kernel, prefetch, wide_zeros
from labelmend.store import schemas, stored

SCORES = 4
SHARP_BAYES, SMOOTH_BAYES, STRONGEST, SOFTMAX = range(SCORES)

# Rows' worth of the class prior that are added to each gram's counts.
SHARP_PRIOR, TELLING_PRIOR, SMOOTH_PRIOR = 3.0, 10.0, 20.0
CLASSES_A_GRAM = 96
FULL_ENTRIES = 1 << 19  # shared out among the first grams, which are the commonest
LEARNING_RATE = 0.6
FIRST_SQUARES = 0.05  # AdaGrad's starting sum: keeps a rare gram's first step small
MAX_EPOCHS = 4
STEPS, STEPS_A_CLASS = 110_000, 500  # the larger of the two; the counts still see every row
_AHEAD = 12
_TINY, _MOST_SCORE = 1e-8, np.float32(40)


@stored(schemas.WordModel)
@dataclass(frozen=True)
class WordModel:
    starts: np.ndarray  # gram `g` has the entries `starts[g]:starts[g + 1]`
    classes: np.ndarray  # of each entry
    weights: np.ndarray  # entries by scores
    telling: np.ndarray  # of each gram: how far its classes are from the prior; the others count for little
    bias: np.ndarray

    @classmethod
    def fit(cls, matrix: sparse.csr_array, targets: sparse.csr_array) -> "WordModel":
        counts = _count(matrix, targets)
        sizes = targets.sum(axis=0) + 1
        prior = (sizes / sizes.sum()).astype(np.float32)
        totals = counts.sum(axis=0)
        starts, classes, counts = _fill_out(counts)
        model = cls(starts, classes, np.zeros((len(counts), SCORES), np.float32), np.zeros_like(totals), np.log(prior))
        _weigh_counts(starts, classes, counts, totals, prior, model.weights, model.telling)
        softmax, squares = np.zeros(len(counts), np.float32), np.full_like(totals, FIRST_SQUARES)
        known, (indptr, indices, data) = np.flatnonzero(np.diff(targets.indptr)), parts(matrix)
        steps = min(MAX_EPOCHS * len(known), max(STEPS, STEPS_A_CLASS * len(prior)))
        for done in range(0, steps, max(len(known), 1)):
            last = known[min(steps - done, len(known)) - 1]
            _descend(
                indptr[: last + 2],
                indices,
                data,
                *parts(targets),
                starts,
                classes,
                model.telling,
                model.bias,
                softmax,
                squares,
            )
        model.weights[:, SOFTMAX] = softmax * np.repeat(model.telling, np.diff(starts))
        return model

    def scores(self, matrix: sparse.csr_array) -> np.ndarray:
        scores = np.empty((matrix.shape[0], len(self.bias), SCORES), np.float32)
        _score(*parts(matrix), self.starts, self.classes, self.weights, self.telling, self.bias, scores)
        scores[..., STRONGEST] = np.log(scores[..., STRONGEST] + _TINY)
        return scores

    def support(self, grams: np.ndarray, classes: np.ndarray, rivals: np.ndarray) -> np.ndarray:
        """How strongly each gram speaks for a class and against its rival. A gram of -1 says nothing."""
        return contrast(grams, classes, rivals, self.starts, self.classes, self.weights, SMOOTH_BAYES)


def contrast(
    grams: np.ndarray,
    wanted: np.ndarray,
    rivals: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    column: int,
) -> np.ndarray:
    """For each gram, one column of the weights of its entry for a class, less that of its entry for a rival."""
    contrasts = np.zeros(len(grams), np.float32)
    grams, wanted, rivals = (array.astype(np.int32, copy=False) for array in (grams, wanted, rivals))
    _contrast(grams, wanted, rivals, starts, classes, weights, column, contrasts)
    return contrasts


def parts(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sparse matrix for a kernel. Unsigned indices spare it a check for negative ones at every step."""
    indptr, indices = (array.astype(np.int32, copy=False).view(np.uint32) for array in (matrix.indptr, matrix.indices))
    return indptr, indices, matrix.data


def _count(matrix: sparse.csr_array, targets: sparse.csr_array) -> sparse.csc_array:
    """Classes by grams: the rows that hold each gram. A sparse product takes over twice as long."""
    members, (indptr, indices, _) = targets.tocsc(), parts(matrix)
    sums, seen = np.zeros(matrix.shape[1], np.float32), np.empty(matrix.shape[1] + 1, np.int32)
    grams, counts, starts = [], [], [0]
    for own in map(slice, members.indptr, members.indptr[1:]):
        size = _add_rows(indptr, indices, members.indices[own].astype(np.int64), members.data[own], sums, seen)
        grams.append(seen[:size].copy())
        counts.append(sums[seen[:size]])
        starts.append(starts[-1] + size)
        sums[seen[:size]] = 0
    arrays = np.concatenate(counts), np.concatenate(grams), np.array(starts, np.int32)
    return sparse.csr_array(arrays, shape=(targets.shape[1], matrix.shape[1])).tocsc()


@kernel
def _add_rows(
    indptr: np.ndarray, indices: np.ndarray, rows: np.ndarray, shares: np.ndarray, sums: np.ndarray, seen: np.ndarray
) -> int:
    """Add each row's share to the sums of its grams. List those grams in `seen`, and return how many they are."""
    size = 0
    for at, row in enumerate(rows):
        prefetch(indices, indptr[rows[min(at + 2, len(rows) - 1)]])
        for gram in indices[indptr[row] : indptr[row + 1]]:
            seen[np.uint32(size)] = gram
            size += sums[gram] == 0 and shares[at] > 0
            sums[gram] += shares[at]
    return size


def _fill_out(counts: sparse.csc_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The entries' starts, classes and counts: every class for the first grams, and for the rest their commonest."""
    classes, full = counts.shape[0], min(FULL_ENTRIES // counts.shape[0], counts.shape[1])
    head, tail = counts[:, :full].T.toarray(), counts[:, full:]
    for gram in np.flatnonzero(np.diff(tail.indptr) > CLASSES_A_GRAM):
        entries = tail.data[tail.indptr[gram] : tail.indptr[gram + 1]]
        entries[entries <= np.partition(entries, -CLASSES_A_GRAM - 1)[-CLASSES_A_GRAM - 1]] = 0
    tail.eliminate_zeros()
    return (
        np.concatenate([classes * np.arange(full), head.size + tail.indptr]).astype(np.uint32),
        np.concatenate([np.tile(np.arange(classes), full), tail.indices]).astype(np.uint16),
        np.concatenate([head.ravel(), tail.data]),
    )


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
            if not count:
                continue
            weights[entry, SHARP_BAYES] = np.log(np.float32(1 + count / (SHARP_PRIOR * expected)))
            weights[entry, SMOOTH_BAYES] = np.log(np.float32(1 + count / (SMOOTH_PRIOR * expected)))
            weights[entry, STRONGEST] = (count / (total + SHARP_PRIOR)) ** 4
            share = (count + TELLING_PRIOR * expected) / (total + TELLING_PRIOR)
            divergence += share * np.log(np.float32(share / expected))
            seen_share, seen_prior = seen_share + share, seen_prior + expected
        if max(seen_share, seen_prior) < 1 - 1e-5:  # the classes without an entry, taken as one
            divergence += (1 - seen_share) * np.log((1 - seen_share) / (1 - seen_prior))
        telling[gram] = np.sqrt(max(divergence, 0.0))
        for entry in range(starts[gram], starts[gram + 1]):
            weights[entry, SMOOTH_BAYES] *= telling[gram]


@kernel
def look_ahead(
    indices: np.ndarray, at: int, starts: np.ndarray, classes: np.ndarray, weights: np.ndarray, width: int
) -> None:
    """Start loading what the coming grams need: waiting on memory is most of the cost of a rare one."""
    last = len(indices) - 1
    prefetch(starts, indices[min(at + 2 * _AHEAD, last)])
    first = np.int64(starts[indices[min(at + _AHEAD, last)]])
    prefetch(classes, first)
    for line in range(min(1 + width // 2, 6)):
        prefetch(weights, width * first + WIDE * line)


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
    count = len(bias)
    scores, errors = wide_zeros(count), wide_zeros(count)
    for row in range(len(indptr) - 1):
        if target_starts[row] == target_starts[row + 1]:
            continue
        length = np.float32(_TINY)
        for label in range(len(scores)):
            scores[label] = 0
        for at in range(indptr[row], indptr[row + 1]):
            look_ahead(indices, at, starts, classes, weights, 1)
            gram = indices[at]
            prefetch(squares, gram)
            value, first, last = data[at] * telling[gram], starts[gram], starts[gram + 1]
            length += value * value
            if last - first == count and last + WIDE <= len(weights):
                for label in range(0, count, WIDE):
                    add_wide(scores, label, weights, first + label, value)
            else:
                for entry in range(first, last):
                    scores[classes[entry]] += value * weights[entry]
        scale = np.float32(1) / np.sqrt(length)
        total = weight = size = np.float32(0)
        for label in range(count):
            errors[label] = np.exp(min(max(bias[label] + scale * scores[label], -_MOST_SCORE), _MOST_SCORE))
            total += errors[label]
        for at in range(target_starts[row], target_starts[row + 1]):
            weight += targets[at]
        for label in range(count):
            errors[label] *= -weight / total
        for at in range(target_starts[row], target_starts[row + 1]):
            errors[target_classes[at]] += targets[at]
        for error in errors:
            size += error * error
        for at in range(indptr[row], indptr[row + 1]):
            gram = indices[at]
            value, first, last = data[at] * telling[gram] * scale, starts[gram], starts[gram + 1]
            squares[gram] += value * value * size
            step = np.float32(LEARNING_RATE) * value / np.sqrt(squares[gram])
            if last - first == count and last + WIDE <= len(weights):
                for label in range(0, count, WIDE):  # past the last class, the errors are zero
                    add_wide(weights, first + label, errors, label, step)
            else:
                for entry in range(first, last):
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
    scores: np.ndarray,
) -> None:
    count = len(bias)
    sums = wide_zeros(SCORES * count)
    for row in range(len(indptr) - 1):
        length = np.float32(_TINY)
        for place in range(len(sums)):
            sums[place] = 0
        for at in range(indptr[row], indptr[row + 1]):
            look_ahead(indices, at, starts, classes, weights, SCORES)
            gram = indices[at]
            value, first, last = data[at], np.int64(starts[gram]), np.int64(starts[gram + 1])
            length += (value * telling[gram]) ** 2
            if last - first == count and last + WIDE <= len(weights):
                for place in range(0, SCORES * count, WIDE):
                    add_wide(sums, place, weights, SCORES * first + place, value)
            else:
                for entry in range(first, last):
                    add_narrow(sums, SCORES * np.int64(classes[entry]), weights, SCORES * entry, value)
        scale = np.float32(1) / np.sqrt(length)
        for label in range(count):
            scores[row, label, SHARP_BAYES] = sums[SCORES * label + SHARP_BAYES]
            scores[row, label, SMOOTH_BAYES] = sums[SCORES * label + SMOOTH_BAYES] * scale
            scores[row, label, STRONGEST] = sums[SCORES * label + STRONGEST]
            scores[row, label, SOFTMAX] = sums[SCORES * label + SOFTMAX] * scale + bias[label]


@kernel
def _contrast(
    grams: np.ndarray,
    wanted: np.ndarray,
    rivals: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    column: int,
    contrasts: np.ndarray,
) -> None:
    for at, gram in enumerate(grams):
        if gram < 0:
            continue
        first, last = np.int64(starts[gram]), np.int64(starts[gram + 1])
        if last > first and classes[last - 1] == last - first - 1 >= max(wanted[at], rivals[at]):  # none is missing
            contrasts[at] = (
                weights[first + wanted[at], column] - (rivals[at] >= 0) * weights[first + max(rivals[at], 0), column]
            )
        else:
            for entry in range(first, last):
                side = np.float32(classes[entry] == wanted[at]) - np.float32(classes[entry] == rivals[at])
                contrasts[at] += side * weights[entry, column]
