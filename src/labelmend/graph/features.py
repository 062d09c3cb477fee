"""The graph as evidence: a row's entities, the entities next to them, and the hubs that its words lead to."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.errors import InputError
from labelmend.features.folding import characters
from labelmend.features.grams import grams
from labelmend.features.matching import Matcher
from labelmend.features.matrices import Vocabulary
from labelmend.features.sparse import scale_rows
from labelmend.graph.graph import Graph
from labelmend.store import schemas, stored

NEIGHBOURS = 30  # the closest of an entity's that are used
HUBS = 512  # the best-linked entities, by which every other is placed
HUBS_A_GRAM, HUBS_A_ROW = 32, 24
SECOND_STEP = 0.5  # the weight of a hub that is two steps away
HUB_WEIGHT, NEIGHBOUR_WEIGHT = 0.6, 0.3  # beside a row's words, where one learner reads all three
CHUNK_ROWS = 4_096

Parts = tuple[np.ndarray, np.ndarray, np.ndarray]  # of a sparse matrix: data, indices and row starts


@stored(schemas.Hubs)
@dataclass(frozen=True)
class Hubs:
    """Places any text in the graph, even one that mentions no entity.

    People seldom write an entity's listed name, but they use its words. So each gram of a name leads to the hubs
    that the entities with that gram are near.
    """

    vocabulary: Vocabulary
    leads: Parts  # grams by hubs

    @classmethod
    def of(cls, graph: Graph, closeness: sparse.csr_array) -> "Hubs":
        to_hubs = _unit_rows(closeness[:, np.argsort(-closeness.sum(axis=1), kind="stable")[:HUBS]])
        places = _unit_rows(_largest(to_hubs + SECOND_STEP * _unit_rows(closeness) @ to_hubs, HUBS_A_GRAM))
        found = [grams(characters(graph.entities["name"]))]
        vocabulary = Vocabulary.fit(found)
        spelled = vocabulary.counts(found).sign()
        usage = np.sqrt(graph.entities["count"].fill_null(0).to_numpy() + 1.0)
        bearers = scale_rows(_unit_rows(spelled), usage).T.tocsr()
        rarity = 1 + np.log(len(usage) / spelled.sum(axis=0))
        leads = _largest(scale_rows(bearers @ places, rarity / (bearers.sum(axis=1) + 1)), HUBS_A_GRAM)
        leads.data /= np.sqrt(usage @ places / usage.sum())[leads.indices]  # a hub that all are near says little
        return cls(vocabulary, (leads.data, leads.indices, leads.indptr))

    def near(self, texts: pl.DataFrame) -> sparse.csr_array:
        """Rows by hubs, of length one: the few that each row's words lead to most."""
        leads = sparse.csr_array(self.leads, shape=(len(self.vocabulary.slots), HUBS))
        present = self.vocabulary.counts([grams(characters(cells)) for cells in texts]).sign()
        hubs, strengths = np.empty((len(texts), HUBS_A_ROW), np.int32), np.empty((len(texts), HUBS_A_ROW), np.float32)
        for start in range(0, len(texts), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            sums = (present[rows] @ leads).toarray()
            hubs[rows] = np.argpartition(-sums, HUBS_A_ROW)[:, :HUBS_A_ROW]
            strengths[rows] = np.take_along_axis(sums, hubs[rows], axis=1)
        starts = np.arange(len(texts) + 1, dtype=np.int32) * HUBS_A_ROW
        return _unit_rows(sparse.csr_array((strengths.ravel(), hubs.ravel(), starts), shape=(len(texts), HUBS)))


@stored(schemas.Entities)
@dataclass(frozen=True)
class Entities:
    """As much of a graph as a model needs."""

    names: list[str]
    near: Parts  # each entity's closest neighbours
    hubs: Hubs

    @classmethod
    @lru_cache(maxsize=1)  # an evaluation or a search cleans many times with one graph
    def of(cls, graph: Graph) -> "Entities":
        closeness = graph.adjacency.astype(np.float32).sqrt()
        near = _unit_rows(_largest(closeness, NEIGHBOURS))
        return cls(graph.names, (near.data, near.indices, near.indptr), Hubs.of(graph, closeness))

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

    def blocks(self, texts: pl.DataFrame, words: sparse.csr_array) -> list[sparse.csr_array]:
        """Three readings of the rows, for a learner each. Reasons are drawn from the first."""
        mentioned = _unit_rows(self.counts(texts).sign())
        around = _unit_rows(mentioned @ self.neighbours)
        together = sparse.hstack([HUB_WEIGHT * self.hubs.near(texts), words, NEIGHBOUR_WEIGHT * around], format="csr")
        return [around, mentioned, _unit_rows(together)]


def _largest(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """Keep each row's largest entries. Of equal ones, those in the fullest columns come first."""
    cells = matrix.tocoo()
    ranked = pl.DataFrame({"row": cells.row, "value": -cells.data, "fill": -np.bincount(cells.col)[cells.col]})
    order = ranked.select(pl.arg_sort_by(ranked.columns, maintain_order=True)).to_series().to_numpy()
    kept = order[np.arange(len(order)) - matrix.indptr[cells.row[order]] < count]
    return sparse.csr_array((cells.data[kept], (cells.row[kept], cells.col[kept])), shape=matrix.shape)


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return scale_rows(matrix, np.maximum(matrix.power(2).sum(axis=1), 1e-12) ** -0.5)
