"""Every learner that suits the features, as one."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.features.matrices import Matrices
from labelmend.learners.forest import Forest
from labelmend.learners.neighbours import Neighbours
from labelmend.learners.network import Network
from labelmend.learners.words import WordModel
from labelmend.store import stored

VECTOR_LENGTH = 4.0  # for a network, whose prior expects inputs as large as a table's


@stored("committee")
@dataclass(frozen=True)
class Committee:
    words: list[WordModel]
    numbers: list[Forest | Network]
    vectors: list[tuple[Neighbours, Network]]

    @classmethod
    def fit(cls, matrices: Matrices, targets: sparse.csr_array, rng: np.random.Generator) -> "Committee":
        numbers = matrices.numbers
        return cls(
            [WordModel.fit(part, targets) for part in matrices.words],
            [] if numbers is None else [Forest.fit(numbers, targets, rng), Network.fit(numbers, targets, rng)],
            [
                (Neighbours.fit(part, targets), Network.fit(VECTOR_LENGTH * part, targets, rng))
                for part in matrices.vectors
            ],
        )

    def views(self, matrices: Matrices) -> list[np.ndarray]:
        views = [model.views(part) for model, part in zip(self.words, matrices.words, strict=True)]
        if matrices.numbers is not None:
            views += [model.views(matrices.numbers) for model in self.numbers]
        for (neighbours, network), part in zip(self.vectors, matrices.vectors, strict=True):
            views += [neighbours.views(part), network.views(VECTOR_LENGTH * part)]
        return views
