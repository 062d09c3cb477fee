"""The graph as evidence: a row's entities, and the entities next to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.errors import InputError
from labelmend.features.matching import Matcher
from labelmend.knowledge import Graph
from labelmend.noise.votes import scale_rows
from labelmend.store import stored

NEIGHBOURS = 30  # the closest of an entity's that are used


@stored("entities")
@dataclass(frozen=True)
class Entities:
    """As much of a graph as a model needs."""

    names: list[str]
    near: tuple[np.ndarray, np.ndarray, np.ndarray]  # each entity's closest neighbours, as a sparse matrix's parts

    @classmethod
    def of(cls, graph: Graph) -> "Entities":
        rates = graph.adjacency.tocoo()
        degrees = np.bincount(rates.row, minlength=len(graph.names))
        closeness = np.sqrt(rates.data).astype(np.float32)
        order = np.lexsort((rates.col, -degrees[rates.col], -closeness, rates.row))
        kept = order[np.arange(len(order)) - (np.cumsum(degrees) - degrees)[rates.row[order]] < NEIGHBOURS]
        near = _unit_rows(sparse.csr_array((closeness[kept], (rates.row[kept], rates.col[kept])), shape=rates.shape))
        return cls(graph.names, (near.data, near.indices, near.indptr))

    @cached_property
    def neighbours(self) -> sparse.csr_array:
        return sparse.csr_array(self.near, shape=(len(self.names), len(self.names)))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(pl.Series(self.names, dtype=pl.String))

    def counts(self, texts: pl.DataFrame) -> sparse.csr_array:
        """Rows by entities: the mentions in all columns of `texts`."""
        counts = sparse.csr_array((len(texts), len(self.names)), dtype=np.float32)
        for cells in texts:
            starts, numbers = self._matcher.find(cells)
            counts += sparse.csr_array((np.ones(len(numbers), np.float32), numbers, starts), shape=counts.shape)
        return counts

    def check_mentioned(self, texts: pl.DataFrame) -> None:
        if not self.counts(texts).nnz:
            raise InputError("no row mentions an entity of the graph: give a graph of this text's language and field")

    def spread(self, texts: pl.DataFrame) -> sparse.csr_array:
        """Rows by entities, of length one: those that a row mentions, and their neighbours."""
        mentioned = self.counts(texts).sign()
        return _unit_rows(mentioned + mentioned @ self.neighbours)


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return scale_rows(matrix, np.maximum(matrix.power(2).sum(axis=1), 1e-12) ** -0.5)
