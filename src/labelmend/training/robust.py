"""A model that was trained on noisy labels. This module loads only what predicting needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from labelmend.features.columns import Column
from labelmend.features.encoders import Encoder
from labelmend.labels.classes import Classes
from labelmend.model.classifier import StackedEnsemble
from labelmend.model.inputs import Inputs
from labelmend.store import schemas, stored


@stored(schemas.RobustModel)
@dataclass(frozen=True)
class RobustModel:
    classes: Classes
    columns: list[Column]  # that a table must have
    encoder: Encoder | None
    inputs: Inputs
    classifier: StackedEnsemble
    centres: np.ndarray | None  # of each class's numbers, for reasons
    summary: dict[str, Any]

    def encoded(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self.encoder.add_vectors(rows, self.columns) if self.encoder else rows

    def probabilities(self, rows: pl.DataFrame) -> np.ndarray:
        """Prepared rows by classes."""
        return self.classifier.probabilities(self.inputs.transform(self.encoded(rows)))
