"""Make a run folder, or make one again."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from threadpoolctl import threadpool_limits

from labelmend import __version__, store
from labelmend.cleaning import pipeline
from labelmend.cleaning.buckets import Buckets
from labelmend.cleaning.estimators import gather_probabilities
from labelmend.cleaning.plan import make_plan
from labelmend.errors import InputError
from labelmend.parallel import Workers
from labelmend.report.run import write_report
from labelmend.runs.answers import ANSWERS_FILE, NO_ANSWERS, answers_frame, place_answers, read_answers
from labelmend.runs.applied import note_applied, share_log
from labelmend.runs.options import Extras, Options, check_confidence
from labelmend.runs.run import GRAPH, KIND, PROBABILITIES, REPORT_FILE, SETTINGS_FILE, SUMMARY_FILE, VOTES_FILE, Run
from labelmend.tables import Table, open_table

if TYPE_CHECKING:
    from labelmend.graph.graph import Graph


def make_run(table: Table, options: Options, extras: Extras, target: Path, workers: Workers, *, overwrite: bool) -> Run:
    """Clean `table` into the folder `target`. The answers of an earlier run there are used, and kept."""
    graph, answers = load_graph(extras.graph), read_answers(target)
    placed = place_answers(answers, table, workers)
    with dealt(table, options, replace(extras, graph=graph), target, workers, answers_frame(placed)) as buckets:
        method = pipeline.learn(buckets, graph, workers)
        with store.new_folder(target, KIND, overwrite=overwrite) as draft:
            write_report(pipeline.judge(buckets, method, draft, workers, stray_answers=len(answers) - len(placed)))
            note_applied(draft, answers, placed)
            if graph is not None:
                graph.save(draft / GRAPH)
            if extras.votes is not None:
                votes = open_table(extras.votes, expect=["source", "label"])
                votes.write(draft / VOTES_FILE, _no_columns, workers, needs=[])
            if buckets.plan.probabilities:
                store.copy(buckets.plan.probabilities.blocks.folder, draft / PROBABILITIES)
            share_log(target, draft)
    return Run.open(target)


@contextmanager
def dealt(
    table: Table, options: Options, extras: Extras, target: Path, workers: Workers, answers: pl.DataFrame = NO_ANSWERS
) -> Iterator[Buckets]:
    """Survey the table and deal it into buckets, which last as long as the block, in a folder beside `target`."""
    if (options.alpha, options.depth) != (None, None) and (options.method != "polish" or extras.graph is None):
        raise InputError("--alpha and --depth weigh a graph for polishing: add --method polish and --graph")
    job = _job(table, options, extras, answers)
    # The workers already fill the cores, and sums must not depend on how a library splits them among threads.
    with store.scratch_folder(target, job) as scratch, threadpool_limits(1):
        plan = make_plan(table, options, extras, workers, scratch, answers)
        gather_probabilities(plan, extras, workers)
        yield Buckets.deal(plan, workers)


def decide_again(run: Run, min_confidence: float, workers: Workers) -> Run:
    """Rewrite a run for another threshold, from its stored verdicts."""
    check_confidence(min_confidence)
    run.check_unchanged(workers)
    settings = replace(run.settings, options=replace(run.settings.options, min_confidence=min_confidence))
    with store.new_folder(run.folder, KIND, overwrite=True) as draft:
        for path in set(run.folder.iterdir()) - set(store.added_later(run.folder)):
            if path.name not in (settings.cleaned, SETTINGS_FILE, SUMMARY_FILE, REPORT_FILE, ANSWERS_FILE):
                store.copy(path, draft / path.name)
        revised = Run(draft, settings)
        revised.write(run.table, run.summary, workers)
        write_report(revised)
        share_log(run.folder, draft)
    return Run.open(run.folder)


def apply_answers(run: Run, workers: Workers) -> Run:
    """Clean a run's table again, with its answers as trusted labels."""
    return make_run(run.table, run.settings.options, run.extras, run.folder, workers, overwrite=True)


def load_graph(graph: Any) -> "Graph | None":
    if graph is None:
        return None
    from labelmend.graph.graph import Graph

    return graph if isinstance(graph, Graph) else Graph.load(graph)


def _no_columns(batch: pl.DataFrame, shard: int, start: int) -> pl.DataFrame:
    return pl.DataFrame(height=len(batch))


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
