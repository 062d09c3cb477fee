"""Build and inspect a knowledge graph."""

from collections.abc import Sequence
from typing import Any

from labelmend.knowledge import DEFAULT_THRESHOLD, Graph, build_graph, lists
from labelmend.knowledge.corpus import Corpus
from labelmend.knowledge.edits import Edits
from labelmend.tables import Data

load = Graph.load


def build(
    corpus: Data,
    *,
    text: str | Sequence[str],
    entities: Data,
    relations: Data = None,
    threshold: float = DEFAULT_THRESHOLD,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Graph:
    """Link the entities that documents mention together."""
    known = lists.EDGES.to_frame() if relations is None else lists.read_edges(relations)
    return build_graph(
        Corpus.open(corpus, text),
        lists.read_entities(entities),
        known,
        threshold=threshold,
        edits=Edits(),
        jobs=jobs,
        scheduler=scheduler,
    )
