"""The passes that every use of a table starts with: survey it, and partition its rows."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from threadpoolctl import threadpool_limits

from labelmend import __version__, store
from labelmend.cleaning.buckets import Buckets
from labelmend.cleaning.estimators import gather_probabilities
from labelmend.cleaning.extras import Extras
from labelmend.cleaning.plan import make_plan
from labelmend.errors import InputError
from labelmend.options import Options
from labelmend.parallel import Workers
from labelmend.runs.answers import NO_ANSWERS
from labelmend.tables import Table, open_table

if TYPE_CHECKING:
    from labelmend.graph.graph import Graph


@contextmanager
def partitioned(
    table: Table, options: Options, extras: Extras, target: Path, workers: Workers, answers: pl.DataFrame = NO_ANSWERS
) -> Iterator[Buckets]:
    """Survey the table and partition it into buckets, which last as long as the block, in a folder beside `target`."""
    if (options.alpha, options.depth) != (None, None) and (options.method != "polish" or extras.graph is None):
        raise InputError("--alpha and --depth weigh a graph for polishing: add --method polish and --graph")
    job = _job(table, options, extras, answers)
    # The workers already fill the cores, and sums must not depend on how a library splits them among threads.
    with store.scratch_folder(target, job) as scratch, threadpool_limits(1):
        plan = make_plan(table, options, extras, workers, scratch, answers)
        gather_probabilities(plan, extras, workers)
        yield Buckets.partition(plan, workers)


def load_graph(graph: Any) -> "Graph | None":
    if graph is None:
        return None
    from labelmend.graph.graph import Graph

    return graph if isinstance(graph, Graph) else Graph.load(graph)


def _job(table: Table, options: Options, extras: Extras, answers: pl.DataFrame) -> str | None:
    """All that decides the work in the scratch folder; None if some of it is in memory, where it cannot be compared."""
    files = [table.fingerprint()]
    for extra in (extras.votes, extras.probabilities):
        if isinstance(extra, str | Path):
            files.append(open_table(extra).fingerprint())
        elif extra is not None:
            return None
    if None in files or extras.estimator is not None:
        return None
    graph = extras.graph and [
        hashlib.sha256(part.write_csv().encode()).hexdigest() for part in (extras.graph.entities, extras.graph.edges)
    ]
    return repr([__version__, files, graph, replace(options, min_confidence=0), extras.reading, answers.rows()])
