"""A word model's weighted views in one pass. Once the weights are known, the views need not be kept apart."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.compiled import kernel
from labelmend.learners.words import SHARP_BAYES, SMOOTH_BAYES, SOFTMAX, STRONGEST, WordModel, parts

DENSE_CELLS = 1 << 20  # for the commonest grams, whose sums the processor then adds many at a time
LANES = 32  # a dense row is padded to a multiple of this, so that no sum is left to add singly
SUMS = 3  # for each class: of plain values, of values scaled by how telling the row is, and for the strongest gram
TINY = np.float32(1e-8)


@dataclass(frozen=True)
class WordScorer:
    model: WordModel
    weights: np.ndarray  # of the model's views
    entries: np.ndarray  # the model's entries by SUMS
    dense: np.ndarray  # the first grams by (SUMS times classes, padded)

    @classmethod
    def of(cls, model: WordModel, weights: np.ndarray) -> "WordScorer":
        classes, grams = len(model.bias), np.repeat(np.arange(len(model.telling)), np.diff(model.starts))
        weighted = model.weights * weights
        told = (weighted[:, SMOOTH_BAYES] + weighted[:, SOFTMAX]) * model.telling[grams]
        entries = np.column_stack([weighted[:, SHARP_BAYES], told, model.weights[:, STRONGEST]]).astype(np.float32)
        width = -(-SUMS * classes // LANES) * LANES
        dense = np.zeros((min(DENSE_CELLS // width, len(model.telling)), width), np.float32)
        common = slice(model.starts[len(dense)])
        dense[grams[common, None], model.classes[common, None] + classes * np.arange(SUMS)] = entries[common]
        return cls(model, weights, entries, dense)

    def scores(self, matrix: sparse.csr_array) -> np.ndarray:
        """Rows by classes: `model.views(matrix) @ weights`."""
        model = self.model
        linear, strongest = np.empty((2, matrix.shape[0], len(model.bias)), np.float32)
        _add_up(*parts(matrix), model.starts, model.classes, model.telling, self.entries, self.dense, linear, strongest)
        return linear + self.weights[STRONGEST] * np.log(strongest) + self.weights[SOFTMAX] * model.bias


@kernel
def _add_up(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    telling: np.ndarray,
    entries: np.ndarray,
    dense: np.ndarray,
    linear: np.ndarray,
    strongest: np.ndarray,
) -> None:
    count, sums = linear.shape[1], np.empty(dense.shape[1], np.float32)
    for row in range(len(linear)):
        squares = TINY
        for place in range(len(sums)):
            sums[place] = 0
        for at in range(indptr[row], indptr[row + 1]):
            gram, value = indices[at], data[at]
            squares += (value * telling[gram]) ** 2
            if gram < len(dense):
                for place in range(len(sums)):
                    sums[place] += value * dense[gram, place]
                continue
            for entry in range(starts[gram], starts[gram + 1]):
                for part in range(SUMS):
                    sums[part * count + classes[entry]] += value * entries[entry, part]
        scale = np.float32(1) / np.sqrt(squares)
        for label in range(count):
            linear[row, label] = sums[label] + scale * sums[count + label]
            strongest[row, label] = sums[2 * count + label] + TINY
