"""Build a graph from the entities that documents mention together."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.features.matching import Matcher
from labelmend.graph import lists
from labelmend.graph.corpus import Corpus
from labelmend.graph.edits import Edits
from labelmend.graph.graph import Graph

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DEFAULT_THRESHOLD = 0.001


def build_graph(
    corpus: Corpus,
    entities: pl.DataFrame,
    relations: pl.DataFrame,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    edits: Edits,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Graph:
    """Count the corpus. Known relations replace the rates found there, and changes by hand replace both."""
    if not 0 <= threshold <= 1:
        raise InputError(f"--threshold is {threshold}: give a rate from 0 to 1")
    entities = edits.applied_to(lists.with_ends(lists.merge_entities(entities), relations))
    if entities.is_empty():
        raise InputError("the list of entities is empty: add some, or find them with 'graph discover'")
    names = entities["name"]
    together = corpus.total(
        _count_together, Matcher(names), len(names), title="Counting entities", jobs=jobs, scheduler=scheduler
    )
    if not together.nnz and relations.is_empty():
        raise InputError(
            f"no entity, such as '{names[0]}', occurs in {' or '.join(corpus.columns)} of {corpus.table.name}:"
            " check --text, and that the entities are in the corpus's language"
        )
    found = _edges(together, entities["type"].rank("dense").to_numpy(), threshold)
    links = lists.overlaid(found, lists.numbered(relations, names), lists.numbered(edits.edges, names))
    return Graph(entities.with_columns(count=together.diagonal()), lists.named(links, names), edits)


def _count_together(documents: pl.DataFrame, matcher: Matcher, size: int) -> "csr_array":
    """How many documents mention both of two entities; on the diagonal, how many mention one."""
    from scipy.sparse import csr_array

    mentioned = csr_array((len(documents), size), dtype=bool)
    for texts in documents:
        indptr, numbers = matcher.find(texts)
        mentioned += csr_array((np.ones(len(numbers), bool), numbers, indptr), shape=mentioned.shape)
    once = mentioned.astype(np.int64)
    return once.T.tocsr() @ once


def _edges(together: "csr_array", types: np.ndarray, threshold: float) -> pl.DataFrame:
    counts, pairs = together.diagonal(), together.tocoo()
    wanted = (pairs.row < pairs.col) & (types[pairs.row] != types[pairs.col])
    source, target = pairs.row[wanted].astype(np.int64), pairs.col[wanted].astype(np.int64)
    rate = 2 * pairs.data[wanted] / (counts[source] + counts[target])
    return pl.DataFrame({"source": source, "target": target, "rate": rate}).filter(pl.col("rate") >= threshold)
