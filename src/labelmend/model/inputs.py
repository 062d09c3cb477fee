"""From prepared rows to scores of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from labelmend.features.grams import Grams
from labelmend.features.matrices import Featurizer, Matrices
from labelmend.store import schemas, stored

if TYPE_CHECKING:
    from labelmend.graph.features import Entities

LEAST_PROBABILITY = 1e-4
AS_GIVEN = np.array([1.0, 0.0])  # the stacking weights that turn `probability_scores` back into the probabilities


@stored(schemas.Inputs)
@dataclass(frozen=True)
class Inputs:
    """A featurizer, and a graph's entities if there are any."""

    featurizer: Featurizer
    entities: "Entities | None" = None

    def texts(self, rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([rows[column.name] for column in self.featurizer.columns if column.role == "text"])

    def transform(self, rows: pl.DataFrame, found: Sequence[Grams] | None = None) -> Matrices:
        matrices = self.featurizer.transform(rows, found)
        if self.entities is None:
            return matrices
        return replace(matrices, words=[*matrices.words, *self.entities.blocks(self.texts(rows), matrices.words[0])])


def probability_scores(probabilities: np.ndarray) -> np.ndarray:
    """A user's own probabilities as scores. On two scales, since they are seldom calibrated."""
    return np.stack([np.log(probabilities + np.float32(LEAST_PROBABILITY)), np.sqrt(probabilities)], axis=-1)
