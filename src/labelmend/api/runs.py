"""Make a run folder, or make one again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from labelmend import store
from labelmend.cleaning import pipeline
from labelmend.cleaning.extras import Extras
from labelmend.cleaning.preparing import load_graph, partitioned
from labelmend.options import Options, check_confidence
from labelmend.parallel import Workers
from labelmend.report.run import write_report
from labelmend.runs.answers import ANSWERS_FILE, answers_frame, place_answers, read_answers
from labelmend.runs.applied import note_applied, share_log
from labelmend.runs.run import GRAPH, KIND, PROBABILITIES, REPORT_FILE, SETTINGS_FILE, SUMMARY_FILE, VOTES_FILE, Run
from labelmend.tables import Table, open_table


def make_run(table: Table, options: Options, extras: Extras, target: Path, workers: Workers, *, overwrite: bool) -> Run:
    """Clean `table` into the folder `target`. The answers of an earlier run there are used, and kept."""
    graph, answers = load_graph(extras.graph), read_answers(target)
    placed = place_answers(answers, table, workers)
    with partitioned(table, options, replace(extras, graph=graph), target, workers, answers_frame(placed)) as buckets:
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
    names = {"votes": VOTES_FILE, "graph": GRAPH, "probabilities": PROBABILITIES}
    copies: dict[str, Any] = {extra: run.folder / name for extra, name in names.items() if (run.folder / name).exists()}
    return make_run(run.table, run.settings.options, Extras(vetted=True, **copies), run.folder, workers, overwrite=True)


def _no_columns(batch: pl.DataFrame, shard: int, start: int) -> pl.DataFrame:
    return pl.DataFrame(height=len(batch))
