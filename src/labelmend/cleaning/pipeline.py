"""The passes of a run, in order. Each leaves its work in the scratch folder, so an interrupted run can resume."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import polars as pl

from labelmend import store
from labelmend.cleaning import auto, polish
from labelmend.cleaning.buckets import Buckets
from labelmend.cleaning.describing import describe, vote_counts
from labelmend.cleaning.plan import Plan
from labelmend.cleaning.preview import PreviewSelection, preview_rows, shown_columns
from labelmend.parallel import Workers
from labelmend.parallel.exchange import BLOCK_ROWS, Blocks, Exchange, Partitions
from labelmend.runs.preview import RowCollector
from labelmend.runs.run import VERDICTS, Run, Settings
from labelmend.runs.tallies import total
from labelmend.tasks.decisions import COLUMNS
from labelmend.tasks.rows import Rows

if TYPE_CHECKING:
    from labelmend.graph.graph import Graph

LEARNED_FILE = "learned.npz"


class Method(Protocol):
    def verdicts(self, rows: Rows) -> pl.DataFrame:
        """The verdicts on one bucket."""


def learn(buckets: Buckets, graph: "Graph | None", workers: Workers) -> Method:
    options, entities = buckets.plan.options, None
    if graph is not None:
        from labelmend.graph.features import Entities

        entities = Entities.of(graph)
    saved = buckets.plan.scratch / LEARNED_FILE
    if saved.exists():
        return store.load_checkpoint(saved)
    method: Method
    if options.method == "polish":
        chosen = {name: value for name in ("alpha", "depth") if (value := getattr(options, name)) is not None}
        method = polish.learn(buckets, entities, graph.weights(**chosen) if graph else None, workers)
    else:
        method = auto.learn(buckets, entities, workers)
    if buckets.plan.resumable:
        with store.new_file(saved) as draft:
            store.save_checkpoint(method, draft)
    return method


def judge(buckets: Buckets, method: Method, folder: Path, workers: Workers, **notes: object) -> Run:
    """Judge every row, and write the run into `folder`. `notes` go in its summary."""
    plan = buckets.plan
    verdicts = Blocks(folder / VERDICTS, plan.rows)
    exchange = Exchange(plan.scratch / "verdicts", buckets.count, len(verdicts))
    votes = pl.DataFrame(schema={"ballot": pl.Int32, "suggested": pl.Int32, "votes": pl.Int64})
    selected = []
    judged = workers.map(_judge_bucket, range(buckets.count), buckets, method, exchange, title="Checking labels")
    for counts, is_selected in judged:
        votes = total([votes, counts], ["ballot", "suggested"])
        selected.append(is_selected)
    choice = PreviewSelection.of([part for part in selected if len(part)], plan)
    ordered = workers.map(_put_in_order, range(len(verdicts)), exchange, verdicts, choice, title="Ordering")
    chosen = choice.join(list(ordered), plan)
    run = Run(folder, _settings(plan))
    description = describe(plan, votes, method.judge.noise if isinstance(method, auto.Auto) else None) | notes
    collector = RowCollector(
        run.decisions, chosen["row"].to_numpy(), shown_columns(plan), plan.shard_starts, run.preview.folder
    )
    run.write(plan.table, description, workers, collector)
    run.preview.write(chosen)
    return run


def _judge_bucket(bucket: int, buckets: Buckets, method: Method, exchange: Exchange) -> list[pl.DataFrame]:
    """Send a bucket's verdicts on. Return the counts of its votes, and its selected for the preview."""
    saved = [buckets.plan.scratch / f"{name}-{bucket}.arrow" for name in ("votes", "selected")]
    if exchange.sent(bucket) and all(path.exists() for path in saved):
        return [pl.read_ipc(path.read_bytes()) for path in saved]
    rows = buckets.read(bucket)
    verdicts = method.verdicts(rows) if len(rows) else pl.DataFrame(schema={"row": pl.Int64, "suggested": pl.Int32})
    exchange.send(bucket, [Partitions.of(verdicts, verdicts["row"].to_numpy() // BLOCK_ROWS)])
    results = [vote_counts(rows, verdicts), preview_rows(rows, verdicts, buckets) if len(rows) else verdicts]
    for path, frame in zip(saved, results, strict=True):
        with store.new_file(path, overwrite=True) as draft, draft.open("wb") as file:
            frame.write_ipc(file)
    return results


def _put_in_order(block: int, exchange: Exchange, verdicts: Blocks, choice: PreviewSelection) -> pl.DataFrame:
    """Store a block of verdicts, and return its rows of the preview."""
    rows = choice.mark_sample(exchange.receive(block).sort("row"))
    verdicts.write(block, rows.drop("row"))
    return choice.among(rows)


def _settings(plan: Plan) -> Settings:
    return Settings(
        task=plan.task.name,
        options=plan.options,
        classes=plan.classes,
        columns=plan.columns,
        key_columns=plan.key_columns,
        shard_starts=plan.shard_starts,
        cleaned="cleaned" + plan.table.suffix,
        added=plan.table.free_names(COLUMNS),
        like=next(iter(plan.options.label), plan.options.trusted),
    )
