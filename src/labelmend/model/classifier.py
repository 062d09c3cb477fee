"""Base models and their stacking weights, as one classifier."""

from dataclasses import dataclass

import numpy as np

from labelmend.features.matrices import Matrices
from labelmend.learners.ensemble import Ensemble
from labelmend.model.posterior import softmax
from labelmend.store import schemas, stored


@stored(schemas.StackedEnsemble, ensemble="committee")
@dataclass(frozen=True)
class StackedEnsemble:
    """An ensemble, and how much each of its scores counts."""

    ensemble: Ensemble
    weights: np.ndarray
    bias: np.ndarray

    def probabilities(self, matrices: Matrices) -> np.ndarray:
        """Rows by classes."""
        parts, weights = self.ensemble.scores(matrices), self.weights.astype(np.float32)
        logits = np.tile(self.bias.astype(np.float32), (len(parts[0]), 1))
        for scores in parts:
            own, weights = np.split(weights, [scores.shape[2]])
            logits += (scores.reshape(-1, len(own)) @ own).reshape(logits.shape)
        return row_softmax(logits)


def row_softmax(logits: np.ndarray) -> np.ndarray:
    return softmax(np.ascontiguousarray(logits.T))[0].T
