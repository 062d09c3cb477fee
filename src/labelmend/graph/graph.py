"""The graph: its folder, its measures, and changes by hand."""

import difflib
import math
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from labelmend import store
from labelmend.errors import InputError
from labelmend.features.matching import Matcher, look_up, tidy
from labelmend.graph import lists, paths
from labelmend.graph.edits import Edits
from labelmend.messages import check_at_least
from labelmend.tables import Reading, as_text, open_table
from labelmend.tables.files import open_file

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DEFAULT_ALPHA = 0.01  # larger ones let entities with many known relations drown the words, and gain little elsewhere
DEFAULT_DEPTH = 1

KIND = "graph"
ENTITIES_FILE, EDGES_FILE, EDITS_FILE = "entities.parquet", "edges.parquet", "edits.parquet"


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Entities, and undirected edges whose rate, above 0 and up to 1, says how closely two are related.

    Get one from `labelmend.graph.build` or `labelmend.graph.load`. Names may be given in any case, and in
    Traditional or Simplified characters.

    Attributes
    ----------
    entities : polars.DataFrame
        `name`, `type` and `count`, the number of documents that mention it. An entity's number is its row.
    edges : polars.DataFrame
        `source`, `target` and `rate`, one row for each pair.

    Examples
    --------
    >>> entities = pl.DataFrame({"name": ["flu", "fever", "aspirin"], "type": ["disease", "symptom", "drug"]})
    >>> edges = pl.DataFrame({"source": ["flu", "fever"], "target": ["fever", "aspirin"], "rate": [0.5, 0.25]})
    >>> graph = Graph.from_lists(entities, edges)
    >>> graph.distance("flu", "aspirin"), graph.step("flu", "aspirin")
    (6.0, 2)
    >>> graph.weights(alpha=1).tolist()
    [1.5, 1.75, 1.25]
    """

    entities: pl.DataFrame
    edges: pl.DataFrame
    edits: Edits = field(default_factory=Edits)

    @classmethod
    def from_lists(cls, entities: pl.DataFrame, edges: pl.DataFrame, edits: Edits | None = None) -> "Graph":
        """A graph of these entities and edges, in which a name or a pair may be repeated."""
        entities = lists.with_ends(lists.merge_entities(entities), edges)
        links = lists.overlaid(lists.numbered(edges, entities["name"]))
        return cls(entities, lists.named(links, entities["name"]), edits or Edits())

    @classmethod
    def load(cls, folder: store.Location) -> "Graph":
        """Open a graph's folder. One that another program wrote needs only the entities and the edges."""
        path = _open(folder)
        entities = lists.read_entities(path / ENTITIES_FILE if _has_rows(path / ENTITIES_FILE) else None)
        edges = lists.read_edges(path / EDGES_FILE if _has_rows(path / EDGES_FILE) else None)
        return cls.from_lists(entities, edges, saved_edits(path))

    def save(self, folder: store.Location, *, overwrite: bool = False) -> None:
        """Write the graph's folder.

        With `overwrite`, replace an earlier graph. The changes by hand that it had are applied to this one too, and
        other files in its folder stay.
        """
        path = store.locate(folder)
        check_target(path, overwrite=overwrite)
        earlier = saved_edits(path)
        graph = self._edited(earlier.then(self.edits.rows)) if len(earlier.rows) else self
        files = {ENTITIES_FILE: graph.entities, EDGES_FILE: graph.edges, EDITS_FILE: graph.edits.rows}
        with ExitStack() as stack:  # all files are written before any is renamed
            if not _holds_graph(path):
                path = stack.enter_context(store.new_folder(path, KIND, overwrite=overwrite))
            for name, rows in files.items():
                with stack.enter_context(store.new_file(path / name, overwrite=True)).open("wb") as file:
                    rows.write_parquet(file)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Graph, (self.entities, self.edges, self.edits)  # without what is cached

    def __repr__(self) -> str:
        return f"<Graph of {len(self.entities):,} entities and {len(self.edges):,} edges>"

    @cached_property
    def names(self) -> list[str]:
        """The entities' names, by number."""
        return self.entities["name"].to_list()

    @cached_property
    def adjacency(self) -> "csr_array":
        """The symmetric sparse matrix of rates, by entity number."""
        from scipy.sparse import csr_array

        links, size = lists.numbered(self.edges, self.entities["name"]), len(self.entities)
        ends = tuple(links[end].cast(pl.Int32).to_numpy() for end in ("source", "target"))
        upper = csr_array((links["rate"].to_numpy(), ends), shape=(size, size))
        return upper + upper.T

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.entities["name"])

    def mentions(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Return `(indptr, numbers)`: text `i` mentions the entities `numbers[indptr[i]:indptr[i + 1]]`, in order."""
        return self._matcher.find(as_text(texts))

    def find(self, text: str) -> list[str]:
        """The names of the entities that one text mentions, in order."""
        return [self.names[number] for number in self.mentions(pl.Series([text]))[1]]

    def number(self, name: str) -> int:
        """The number of the entity with this name."""
        number = look_up(pl.Series([name]), self.entities["name"])[0]
        if number is None:
            alike = ", ".join(difflib.get_close_matches(name, self.names))
            raise InputError(f"the graph has no entity '{name}': " + (f"try {alike}" if alike else "add it first"))
        return number

    def neighbours(self, name: str) -> pl.DataFrame:
        """The entities one step from `name`, with each one's `rate`, the closest first."""
        row = self.adjacency[[self.number(name)]]
        near = self.entities[row.indices].with_columns(rate=row.data)
        return near.sort("rate", "count", "name", descending=[True, True, False])

    def distance(self, source: str, target: str, *, depth: int | None = None) -> float:
        """The length of the shortest path, where an edge is `1 / rate` long; infinite if there is none.

        With `depth`, only paths of at most that many edges count.
        """
        return float(paths.distances(self.adjacency, self.number(source), self._steps(depth))[self.number(target)])

    def step(self, source: str, target: str, *, depth: int | None = None) -> int | None:
        """The number of edges on the shortest path (the fewest, if several tie); None if there is no path."""
        shortest = self.distance(source, target, depth=depth)
        if math.isinf(shortest):
            return None
        steps = 1 if shortest else 0
        while steps and not math.isclose(self.distance(source, target, depth=steps), shortest):
            steps += 1
        return steps

    def related(self, source: str, target: str, *, depth: int | None = None) -> float:
        """The related degree, `1 / distance`: 0 if there is no path, and infinite from an entity to itself."""
        distance = self.distance(source, target, depth=depth)
        return 1 / distance if distance else math.inf

    def weights(
        self, *, alpha: float = DEFAULT_ALPHA, depth: int | None = DEFAULT_DEPTH, jobs: int | None = None
    ) -> np.ndarray:
        """By entity number, `1 + alpha *` the sum of its related degrees to all others within `depth` steps."""
        if not 0 <= alpha < math.inf:
            raise InputError(f"--alpha is {alpha}: give 0 or more")
        return 1 + alpha * paths.relatedness(self.adjacency, self._steps(depth), jobs)

    def _steps(self, depth: int | None) -> int:
        if depth is not None:
            check_at_least("--depth", depth, 1)
        return min(depth or len(self.entities), len(self.entities))

    def with_entity(self, name: str, type: str) -> "Graph":
        """A copy with one more entity, or with a new type for one that it has. It is counted at the next build."""
        row = pl.DataFrame({"name": tidy(pl.Series([name])), "type": tidy(pl.Series([type]))})
        if "" in row.row(0):
            raise InputError(f"the entity '{name}' of type '{type}' has a blank: give both a name and a type")
        return self._edited(self.edits.then(row))

    def without_entity(self, name: str) -> "Graph":
        """A copy without this entity and its edges."""
        return self._edited(self.edits.then(pl.DataFrame({"name": [self.names[self.number(name)]]})))

    def with_edge(self, source: str, target: str, *, rate: float = 1.0) -> "Graph":
        """A copy with an edge between two of its entities, or with a new rate for one that it has."""
        if not 0 < rate <= 1:
            raise InputError(f"--rate is {rate}: give a number above 0, up to 1")
        return self._with_rate(source, target, rate)

    def without_edge(self, source: str, target: str) -> "Graph":
        """A copy without this edge."""
        if not self.adjacency[self.number(source), self.number(target)]:
            raise InputError(f"'{source}' and '{target}' have no edge: 'graph show' lists an entity's neighbours")
        return self._with_rate(source, target, 0)

    def _with_rate(self, source: str, target: str, rate: float) -> "Graph":
        ends = [self.names[self.number(name)] for name in (source, target)]
        if ends[0] == ends[1]:
            raise InputError(f"'{source}' and '{target}' are one entity: an edge needs two")
        return self._edited(self.edits.then(pl.DataFrame([(*ends, rate)], lists.EDGES, orient="row")))

    def _edited(self, edits: Edits) -> "Graph":
        entities = edits.applied_to(self.entities)
        links = lists.overlaid(*(lists.numbered(edges, entities["name"]) for edges in (self.edges, edits.edges)))
        return Graph(entities, lists.named(links, entities["name"]), edits)


def saved_edits(folder: Path) -> Edits:
    return Edits(open_table(folder / EDITS_FILE).read()) if _has_rows(folder / EDITS_FILE) else Edits()


def check_target(folder: Path, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a place where a graph would destroy something."""
    if not _holds_graph(folder):
        store.check_target(folder, KIND, overwrite=overwrite)
    elif overwrite:
        _open(folder)
    else:
        raise InputError(
            f"{folder} already holds a graph: choose another output, or pass --overwrite, which keeps changes by hand"
        )


def _has_rows(path: Path) -> bool:
    return path.is_file() and not open_file(path, [], Reading()).empty


def _holds_graph(folder: Path) -> bool:
    return (folder / ENTITIES_FILE).is_file() and (folder / EDGES_FILE).is_file()


def _open(place: store.Location) -> Path:
    folder = store.locate(place)
    if (folder / store.folders.MANIFEST).is_file():
        store.open_folder(folder, KIND)
    if not _holds_graph(folder):
        raise InputError(f"{folder} has no {ENTITIES_FILE} and {EDGES_FILE}: give a folder made by 'graph build'")
    return folder
