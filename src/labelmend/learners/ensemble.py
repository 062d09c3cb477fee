"""Every learner that suits the features, as one."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.features.matrices import Matrices
from labelmend.learners.discriminant import Discriminant
from labelmend.learners.forest import MOST_LEAF_ROWS, TREES, Forest
from labelmend.learners.neighbours import Neighbours
from labelmend.learners.network import Network
from labelmend.learners.words import WordModel
from labelmend.store import schemas, stored

VECTOR_LENGTH = 4.0  # for a network, whose prior expects inputs as large as a table's


@stored(schemas.Ensemble)
@dataclass(frozen=True)
class Ensemble:
    words: list[WordModel]
    numbers: list[Forest | Network | Discriminant]
    vectors: list[list[Neighbours | Network | Discriminant]]

    @classmethod
    def fit(
        cls,
        matrices: Matrices,
        targets: sparse.csr_array,
        rng: np.random.Generator,
        *,
        trees: int = TREES,
        most_leaf_rows: int = MOST_LEAF_ROWS,
    ) -> "Ensemble":
        def smooth(part: np.ndarray) -> list[Network | Discriminant]:
            return [Network.fit(part, targets, rng), Discriminant.fit(part, targets)]

        numbers = matrices.numbers
        return cls(
            [WordModel.fit(part, targets) for part in matrices.words],
            []
            if numbers is None
            else [Forest.fit(numbers, targets, rng, trees=trees, most_leaf_rows=most_leaf_rows), *smooth(numbers)],
            [[Neighbours.fit(part, targets), *smooth(VECTOR_LENGTH * part)] for part in matrices.vectors],
        )

    def scores(self, matrices: Matrices) -> list[np.ndarray]:
        scores = [model.scores(part) for model, part in zip(self.words, matrices.words, strict=True)]
        if matrices.numbers is not None:
            scores += [model.scores(matrices.numbers) for model in self.numbers]
        for (neighbours, *smooth), part in zip(self.vectors, matrices.vectors, strict=True):
            scores += [neighbours.scores(part), *(model.scores(VECTOR_LENGTH * part) for model in smooth)]
        return scores

    def familiarity(self, matrices: Matrices) -> np.ndarray | float:
        """How like the training rows each row is, from 0 up. A table's numbers do not tell."""
        if self.vectors and isinstance(neighbours := self.vectors[0][0], Neighbours):
            return neighbours.nearness(matrices.vectors[0])
        if not self.words:
            return 0.0
        words = matrices.words[0]  # the mean of how telling its grams are, times the share of them that are known
        return words.sign() @ self.words[0].telling / np.diff(words.indptr).clip(1) * words.power(2).sum(axis=1)
