"""Linear discriminant analysis with a shrunk covariance: the best score where rows are few and columns many."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.store import schemas, stored

PRIOR_ROWS_A_COLUMN = 1.0  # of a round covariance, added to the data's
MAX_ROWS = 30_000


@stored(schemas.Discriminant)
@dataclass(frozen=True)
class Discriminant:
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, numbers: np.ndarray, targets: sparse.csr_array) -> "Discriminant":
        known = np.flatnonzero(np.diff(targets.indptr))[:MAX_ROWS]
        numbers, targets, width = numbers[known], targets[known], numbers.shape[1]
        sizes, rows = targets.sum(axis=0) + 1, max(float(targets.sum()), 1)
        centres = targets.T @ numbers / sizes[:, None]
        scatter = (numbers.T * targets.sum(axis=1)) @ numbers - (centres.T * sizes) @ centres
        prior = PRIOR_ROWS_A_COLUMN * max(np.trace(scatter) / rows, 1e-6)
        weights = np.linalg.solve((scatter.astype(float) + prior * np.eye(width)) / rows, centres.T)
        bias = np.log(sizes) - np.einsum("ij,ji->i", centres, weights) / 2
        return cls(weights.astype(np.float32), bias.astype(np.float32))

    def scores(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers @ self.weights + self.bias)[..., None]
