"""Time and peak memory on large inputs, on one machine and on Dask."""

import os
import signal
import tempfile
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import labelmend
from benchmarks import synthetic
from benchmarks.common import LABELMEND, many_questions, percent_wrong, print_table, run_parts, timed
from benchmarks.speed import warm_up

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


def measure(name: str, table: pl.DataFrame, *options: object) -> tuple:
    with tempfile.TemporaryDirectory() as temporary:
        source, run = Path(temporary, "in.parquet"), Path(temporary, "run")
        table.drop("gold").write_parquet(source)
        cost = timed(*LABELMEND, "clean", source, *(options or ("--label", "label")), "-o", run)
        left = percent_wrong(
            pl.read_parquet(run / "cleaned.parquet", columns=["clean_label"])["clean_label"], table["gold"]
        )
    return (
        f"{len(table):,} {name}",
        f"{cost.seconds:.0f}",
        f"{len(table) / cost.seconds:,.0f}",
        f"{cost.gigabytes:.2f}",
        f"{left:.2f}",
    )


def crowd(table: pl.DataFrame, sources: int, votes_a_row: int = 3) -> pl.DataFrame:
    """Long votes from sources whose accuracies run from 50 to 95%."""
    rng, names = np.random.default_rng(0), table["gold"].unique().sort()
    rows = np.repeat(np.arange(len(table)), votes_a_row)
    source = rng.integers(0, sources, len(rows))
    right = pl.Series(rng.random(len(rows)) < np.linspace(0.5, 0.95, sources)[source])
    labels = table["gold"].gather(rows).zip_with(right, names.gather(rng.integers(0, len(names), len(rows))))
    return pl.DataFrame({"id": rows, "source": source, "label": labels})


def sizes(arguments: Namespace) -> None:
    def rows() -> Iterator[tuple]:
        for size in (100_000, 1_000_000, 10_000_000):
            yield measure("questions", many_questions(arguments.data, int(size * arguments.scale)))
        yield measure("rows of 30 numbers", synthetic.numbers(int(5_000_000 * arguments.scale)))
        yield measure("texts in 2,000 classes", synthetic.texts(int(200_000 * arguments.scale), 2_000))
        table = many_questions(arguments.data, int(1_000_000 * arguments.scale)).drop("label").with_row_index("id")
        with tempfile.TemporaryDirectory() as temporary:
            crowd(table, 500).write_parquet(votes := Path(temporary, "votes.parquet"))
            yield measure("questions, 3 votes each from 500 sources", table, "--id", "id", "--votes", votes)

    warm_up()
    print_table(["Input", "Seconds", "Rows a second", "Peak GB", "% wrong, from 20"], rows(), arguments.name)


def dask(arguments: Namespace) -> None:
    from distributed import Client, LocalCluster

    table, results = many_questions(arguments.data, int(4_000_000 * arguments.scale)), []
    with tempfile.TemporaryDirectory() as temporary:
        shards = Path(temporary, "shards")
        shards.mkdir()
        for number, part in enumerate(table.drop("gold").iter_slices(-(-len(table) // 20))):
            part.write_parquet(shards / f"{number:02}.parquet")
        whole = labelmend.clean(table, label="label", text="text").table["clean_label"]

        def run(name: str, scheduler: Client | None) -> None:
            started = time.perf_counter()
            result = labelmend.clean(
                shards, label="label", scheduler=scheduler, output=Path(temporary, "run"), overwrite=True
            )
            seconds = time.perf_counter() - started
            results.append((name, f"{seconds:.1f}", (result.table["clean_label"] != whole).sum()))

        run("Local threads", None)
        for count in (1, 2):
            one_thread = {"threads_per_worker": 1, "env": {"POLARS_MAX_THREADS": "1"}}
            with LocalCluster(n_workers=count, **one_thread, **LOOPBACK) as cluster, Client(cluster) as client:
                client.run(warm_up)
                run(f"Dask, {count} of one thread", client)
                if count == 2:
                    victim = min(client.run(os.getpid).values())
                    threading.Timer(float(results[-1][1]) / 2, os.kill, (victim, signal.SIGKILL)).start()
                    run("Dask, one of the two killed midway", client)
    print_table([f"{len(table):,} questions in 20 shards", "Seconds", "Labels unlike the unsharded run's"], results)


if __name__ == "__main__":
    run_parts(__doc__, {"sizes": sizes, "dask": dask})
