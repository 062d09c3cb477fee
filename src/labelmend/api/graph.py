"""Build and inspect a knowledge graph: the functions behind `labelmend graph`.

Tables may be paths or pandas, polars or Arrow frames, and come back as polars frames. Where a graph is wanted, its
folder will do.
"""

from collections.abc import Sequence
from typing import Any

import polars as pl

from labelmend.errors import InputError
from labelmend.graph import lists
from labelmend.graph.building import DEFAULT_THRESHOLD, build_graph
from labelmend.graph.corpus import Corpus
from labelmend.graph.edits import Edits
from labelmend.graph.graph import DEFAULT_ALPHA, DEFAULT_DEPTH, Graph, check_target, saved_edits
from labelmend.graph.graphml import graphml
from labelmend.messages import check_at_least
from labelmend.store import Location, locate, new_file
from labelmend.tables import Data, Reading, frame_writer

DEFAULT_CANDIDATES, DEFAULT_NEIGHBOURS, DEFAULT_CONFIDENCE = 1000, 20, 0.5

load = Graph.load


def __getattr__(name: str) -> type:
    if name != "GraphWeighter":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from labelmend.graph.transformer import GraphWeighter  # on first use, as scikit-learn is slow to import

    return GraphWeighter


def build(
    corpus: Data,
    *,
    text: str | Sequence[str],
    entities: Data | list[Data],
    relations: Data = None,
    threshold: float = DEFAULT_THRESHOLD,
    output: Location | None = None,
    overwrite: bool = False,
    reading: Reading | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Graph:
    """Link the entities that documents mention together. The corpus is streamed, and needs no labels.

    Parameters
    ----------
    corpus
        A table, or a folder or glob of shards.
    text
        The columns that make up a document.
    entities
        One or more tables of `name` and `type`. Of a sheet from `discover` or `classify`, the accepted rows count.
    relations
        Known edges: `source`, `target` and perhaps `rate` (else 1).
    threshold
        The lowest rate that makes an edge.
    output, overwrite
        A folder to save in. The changes by hand to a graph that is already there are applied to the new one.
    reading
        The corpus's sheet, header and encoding.
    jobs, scheduler
        The number of threads, or a Dask client or address.

    Examples
    --------
    >>> notes = pl.DataFrame({"note": ["Flu with fever", "fever again", "a fever", "flu shot"]})
    >>> entities = pl.DataFrame({"name": ["flu", "fever"], "type": ["disease", "symptom"]})
    >>> build(notes, text="note", entities=entities).edges.rows()
    [('flu', 'fever', 0.4)]
    """
    edits = Edits()
    if output is not None:
        check_target(locate(output), overwrite=overwrite)
        edits = saved_edits(locate(output))
    graph = build_graph(
        Corpus.open(corpus, text, reading),
        lists.read_entities(entities),
        lists.read_edges(relations),
        threshold=threshold,
        edits=edits,
        jobs=jobs,
        scheduler=scheduler,
    )
    if output is not None:
        graph.save(output, overwrite=overwrite)
    return graph


def classify(
    entries: Data,
    *,
    name: str = "name",
    text: str | Sequence[str] = "description",
    type: str = "type",
    entities: Data | list[Data] = None,
    min_confidence: float = DEFAULT_CONFIDENCE,
    reading: Reading | None = None,
    output: Location | None = None,
    overwrite: bool = False,
) -> pl.DataFrame:
    """Sort encyclopedia entries into types, learning from those whose type is known.

    Parameters
    ----------
    entries
        A table with a row for each entry.
    name, text
        Its columns of titles and of descriptions.
    type, entities
        The known types: a column that is empty elsewhere, or else tables of `name` and `type`. Give the type "none" to
        examples of entries that are no entity.
    min_confidence
        An entry is accepted if its type was given, or is more probable than this.
    reading
        The table's sheet, header and encoding.
    output, overwrite
        A file to write the table to.

    Returns
    -------
    polars.DataFrame
        `name`, `type`, `accept` and `confidence`, ready to review or to `build` from.

    Examples
    --------
    >>> entries = pl.DataFrame({
    ...     "name": ["flu", "aspirin", "measles"],
    ...     "description": ["a viral infection", "a tablet for pain", "an infection with a rash"],
    ...     "type": ["disease", "drug", None],
    ... })
    >>> classify(entries)["type"].to_list()
    ['disease', 'drug', 'disease']
    """
    from labelmend.graph.classifying import type_entries

    if not 0 <= min_confidence <= 1:
        raise InputError(f"--min-confidence is {min_confidence}: give a probability, from 0 to 1")
    with frame_writer(output, overwrite=overwrite) as write:
        known = None if entities is None else lists.merge_entities(lists.read_entities(entities))
        write(typed := type_entries(Corpus.open(entries, text, reading), name, type, known, min_confidence))
    return typed


def discover(
    corpus: Data,
    *,
    text: str | Sequence[str],
    entities: Data | list[Data] = None,
    label: str | None = None,
    by: str | Sequence[str] = (),
    top: int = DEFAULT_CANDIDATES,
    reading: Reading | None = None,
    output: Location | None = None,
    overwrite: bool = False,
) -> pl.DataFrame:
    """Propose new entities from a corpus, for a person to accept or reject.

    Parameters
    ----------
    corpus, text, reading
        As in `build`.
    entities
        What is known so far, if anything: tables of `name` and `type`, and the last round's sheet.
    label
        A column of labels, right or wrong, for information gain.
    by
        Some of "affix", "context", "tfidf" and "gain"; by default, all that the input allows.
    top
        How many candidates to propose.
    output, overwrite
        A file to write the table to.

    Returns
    -------
    polars.DataFrame
        `name`, `type`, `accept` (to fill with yes or no), `score`, `count`, `evidence` and `example`. The best
        candidates come first, and the decisions of earlier rounds last.

    Examples
    --------
    >>> notes = pl.DataFrame({"note": ["colitis, again", "hello, colitis", "hello, otitis", "otitis, again"]})
    >>> known = pl.DataFrame({"name": ["otitis", "hepatitis"], "type": ["disease", "disease"]})
    >>> discover(notes, text="note", entities=known).select("name", "type", "count").row(0)
    ('colitis', 'disease', 2)
    """
    from labelmend.graph import discovery

    documents = Corpus.open(corpus, text, reading)
    label = None if label is None else documents.table.column(label)
    ways = [by] if isinstance(by, str) else by
    with frame_writer(output, overwrite=overwrite) as write:
        write(found := discovery.discover(documents, lists.read_reviewed(entities), label=label, by=ways, top=top))
    return found


def add(folder: Location, name: str, other: str | None = None, *, type: str | None = None, rate: float = 1.0) -> Graph:
    """Add an entity of some `type` to a saved graph, or an edge from `name` to `other`. It survives a rebuild.

    See `Graph.with_entity` and `Graph.with_edge` for a graph in memory.
    """
    if other is None and type is not None:
        graph = load(folder).with_entity(name, type)
    elif other is not None and type is None:
        graph = load(folder).with_edge(name, other, rate=rate)
    else:
        raise InputError(
            f"cannot tell what to add for '{name}': give --type for an entity, or a second name for an edge"
        )
    graph.save(folder, overwrite=True)
    return graph


def remove(folder: Location, name: str, other: str | None = None) -> Graph:
    """Remove an entity from a saved graph, or only its edge to `other`. It stays out after a rebuild.

    See `Graph.without_entity` and `Graph.without_edge` for a graph in memory.
    """
    graph = load(folder).without_entity(name) if other is None else load(folder).without_edge(name, other)
    graph.save(folder, overwrite=True)
    return graph


def weights(
    graph: Graph | Location,
    *,
    alpha: float = DEFAULT_ALPHA,
    depth: int | None = DEFAULT_DEPTH,
    output: Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> pl.DataFrame:
    """Each entity's `name` and `weight`, the heaviest first, also written to any `output`. See `Graph.weights`."""
    graph = _graph(graph)
    with frame_writer(output, overwrite=overwrite) as write:
        table = graph.entities.select("name", weight=graph.weights(alpha=alpha, depth=depth, jobs=jobs))
        write(table := table.sort("weight", descending=True, maintain_order=True))
    return table


def show(
    graph: Graph | Location,
    name: str,
    *,
    top: int = DEFAULT_NEIGHBOURS,
    output: Location | None = None,
    overwrite: bool = False,
) -> pl.DataFrame:
    """An entity's `top` closest neighbours. With `output`, a file ending in .svg or .html, draw them too."""
    from labelmend.report.neighbourhood import as_page, draw_neighbourhood

    check_at_least("--top", top, 1)
    graph = _graph(graph)
    if output is not None:
        suffix = locate(output).suffix.lower()
        if suffix not in (".svg", ".html"):
            raise InputError(f"cannot draw to {output}: name a file ending in .svg or .html")
        drawing = draw_neighbourhood(graph, name, top=top)
        with new_file(output, overwrite=overwrite) as draft:
            draft.write_text(drawing if suffix == ".svg" else as_page(drawing, name), encoding="utf-8")
    return graph.neighbours(name).head(top)


def export(graph: Graph | Location, output: Location, *, overwrite: bool = False) -> None:
    """Write the graph as GraphML."""
    if locate(output).suffix.lower() not in (".graphml", ".xml"):
        raise InputError(f"cannot export to {output}: name a file ending in .graphml")
    with new_file(output, overwrite=overwrite) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(graphml(_graph(graph)))


def _graph(graph: Graph | Location) -> Graph:
    return graph if isinstance(graph, Graph) else load(graph)
