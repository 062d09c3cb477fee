"""A model that was trained on noisy labels. This module loads only what predicting needs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from labelmend.evidence.inputs import Inputs
from labelmend.features.columns import Column
from labelmend.features.encoders import Encoder
from labelmend.features.matrices import Matrices
from labelmend.learners.committee import Committee
from labelmend.learners.words import VIEWS
from labelmend.noise.posterior import NoiseModel, softmax
from labelmend.store import stored
from labelmend.tables import Classes
from labelmend.training.scoring import WordScorer


@stored("classifier")
@dataclass(frozen=True)
class Classifier:
    """A committee, and how much each of its views counts."""

    committee: Committee
    weights: np.ndarray
    bias: np.ndarray

    @cached_property
    def _scorers(self) -> list[WordScorer]:
        models = enumerate(self.committee.words)
        return [WordScorer.of(model, self.weights[VIEWS * at : VIEWS * (at + 1)]) for at, model in models]

    def probabilities(self, matrices: Matrices, rows: int) -> np.ndarray:
        scores = np.tile(self.bias, (rows, 1))
        for scorer, part in zip(self._scorers, matrices.words, strict=True):
            scores += scorer.scores(part)
        if views := replace(self.committee, words=[]).views(replace(matrices, words=[])):
            scores += np.concatenate(views, axis=-1) @ self.weights[VIEWS * len(matrices.words) :]
        return softmax(np.ascontiguousarray(scores.T))[0].T


def without_votes(weights: np.ndarray, bias: np.ndarray) -> NoiseModel:
    """The half of a noise model that reads the features."""
    return NoiseModel(weights, bias, np.zeros(0), np.zeros((0, 0)))


@stored("robust_model")
@dataclass(frozen=True)
class RobustModel:
    classes: Classes
    columns: list[Column]  # that a table must have
    encoder: Encoder | None
    inputs: Inputs
    classifier: Classifier
    centres: np.ndarray | None  # of each class's numbers, for reasons
    summary: dict[str, Any]

    def encoded(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self.encoder.add_vectors(rows, self.columns) if self.encoder else rows

    def probabilities(self, rows: pl.DataFrame) -> np.ndarray:
        """Prepared rows by classes."""
        return self.classifier.probabilities(self.inputs.transform(self.encoded(rows)), len(rows))
