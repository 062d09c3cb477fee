"""A model that was trained on noisy labels. This module loads only what predicting needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from labelmend.evidence.inputs import Inputs
from labelmend.features.columns import Column
from labelmend.features.encoders import Encoder
from labelmend.features.matrices import Matrices
from labelmend.learners.committee import Committee
from labelmend.noise.posterior import softmax
from labelmend.store import stored
from labelmend.tables import Classes


@stored("classifier")
@dataclass(frozen=True)
class WeighedCommittee:
    """A committee, and how much each of its views counts."""

    committee: Committee
    weights: np.ndarray
    bias: np.ndarray

    def probabilities(self, matrices: Matrices) -> np.ndarray:
        """Rows by classes."""
        parts, weights = self.committee.views(matrices), self.weights.astype(np.float32)
        scores = np.tile(self.bias.astype(np.float32), (len(parts[0]), 1))
        for views in parts:
            own, weights = np.split(weights, [views.shape[2]])
            scores += (views.reshape(-1, len(own)) @ own).reshape(scores.shape)
        return row_softmax(scores)


def row_softmax(scores: np.ndarray) -> np.ndarray:
    return softmax(np.ascontiguousarray(scores.T))[0].T


@stored("robust_model")
@dataclass(frozen=True)
class RobustModel:
    classes: Classes
    columns: list[Column]  # that a table must have
    encoder: Encoder | None
    inputs: Inputs
    classifier: WeighedCommittee
    centres: np.ndarray | None  # of each class's numbers, for reasons
    summary: dict[str, Any]

    def encoded(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self.encoder.add_vectors(rows, self.columns) if self.encoder else rows

    def probabilities(self, rows: pl.DataFrame) -> np.ndarray:
        """Prepared rows by classes."""
        return self.classifier.probabilities(self.inputs.transform(self.encoded(rows)))
