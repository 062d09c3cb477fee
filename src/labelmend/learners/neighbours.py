"""The labels of a vector's nearest neighbours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from labelmend.store import schemas, stored

NEIGHBOURS = 24
WIDTHS = 0.05, 0.25  # of cosine similarity, over which a neighbour's vote falls by a factor of e: one score each
EXACT_ROWS = 20_000  # past these, only the nearest cells of an inverted file are searched
MAX_ROWS = 100_000
CELLS_SEARCHED = 6
FLOOR = 0.05


@stored(schemas.Neighbours)
@dataclass(frozen=True)
class Neighbours:
    vectors: np.ndarray
    targets: tuple[np.ndarray, np.ndarray, np.ndarray]  # the sparse matrix's data, indices and row starts
    classes: int

    @classmethod
    def fit(cls, vectors: np.ndarray, targets: sparse.csr_array) -> "Neighbours":
        known = np.flatnonzero(np.diff(targets.indptr))[:MAX_ROWS]
        kept = targets[known]
        return cls(vectors[known].astype(np.float16), (kept.data, kept.indices, kept.indptr), targets.shape[1])

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        if not len(self.vectors):
            return np.zeros((len(vectors), self.classes, len(WIDTHS)), np.float32)
        similarity, nearest = self._index.search(vectors, min(NEIGHBOURS, len(self.vectors)))
        targets = sparse.csr_array(self.targets, shape=(len(self.vectors), self.classes))
        starts = np.arange(0, nearest.size + 1, nearest.shape[1])
        gaps = np.where(nearest < 0, np.inf, similarity[:, :1] - similarity)
        scores = []
        for width in WIDTHS:
            weights = np.exp(-gaps / width).ravel(), nearest.clip(0).ravel(), starts
            votes = (sparse.csr_array(weights, shape=(len(vectors), len(self.vectors))) @ targets).toarray()
            scores.append(np.log(votes / (votes.sum(axis=1, keepdims=True) + FLOOR) + FLOOR / self.classes))
        return np.stack(scores, axis=-1).astype(np.float32)

    def nearness(self, vectors: np.ndarray) -> np.ndarray:
        """The mean similarity of each vector's neighbours."""
        return self._index.search(vectors, NEIGHBOURS)[0].clip(0).mean(axis=1)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_index"}

    @cached_property
    def _index(self) -> Any:
        import faiss

        vectors = self.vectors.astype(np.float32)
        cells = int(len(vectors) ** 0.5)
        kind = "Flat" if len(vectors) <= EXACT_ROWS else f"IVF{cells},Flat"
        index: Any = faiss.index_factory(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        if not index.is_trained:
            index.nprobe, index.cp.niter, index.cp.max_points_per_centroid = CELLS_SEARCHED, 4, 40
            index.train(vectors)
        index.add(vectors)
        return index
