"""Whole processes, from file to file: labelmend beside the peer that a user would write, in one run."""

import os
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import labelmend
from benchmarks import peers, synthetic
from benchmarks.common import LABELMEND, many_questions, percent_wrong, print_table, run_parts, timed, with_noise
from labelmend.tables import open_table, write_frame

PEER = (sys.executable, "-m", "benchmarks.peers")
HEADER = [
    "Input",
    "Peer",
    "Peer, s",
    "labelmend, s",
    "Times faster",
    "Copying, s",
    "Peer, % wrong",
    "labelmend, % wrong",
]


def race(name: str, table: pl.DataFrame, setup: str, ending: str = "parquet", method: str = "auto") -> tuple:
    repeats = 3 if len(table) <= 5_000 and table.estimated_size() < 1e6 else 1
    with tempfile.TemporaryDirectory() as temporary:
        source, run, peer = (Path(temporary, name) for name in (f"in.{ending}", "run", f"peer.{ending}"))
        write_frame(table.drop("gold"), source)
        copy = timed(*PEER, "copy", source, peer).seconds
        ours = timed(
            *LABELMEND,
            "clean",
            source,
            "--label",
            "label",
            "--method",
            method,
            "-o",
            run,
            "--overwrite",
            repeats=repeats,
        ).seconds
        theirs = timed(*PEER, setup, source, peer, repeats=repeats).seconds
        left = [
            percent_wrong(open_table(path).read(["clean_label"])["clean_label"], table["gold"])
            for path in (peer, run / f"cleaned.{ending}")
        ]
    peer_name = "scikit-learn" if method == "polish" else f"cleanlab, {setup}"
    return (
        f"{len(table):,} {name}",
        peer_name,
        f"{theirs:.1f}",
        f"{ours:.1f}",
        f"{theirs / ours:.1f}",
        f"{copy:.1f}",
        *(f"{value:.2f}" for value in left),
    )


def warm_up() -> None:
    for table in (synthetic.texts(500, 20), synthetic.numbers(500)):
        for method in ("auto", "polish"):
            labelmend.clean(table, label="label", ignore="gold", method=method)


def races(arguments: Namespace) -> None:
    def rows() -> Iterator[tuple]:
        for size, setup in ((5_000, "words"), (200_000, "words"), (2_000_000, "naive Bayes")):
            questions = many_questions(arguments.data, int(size * arguments.scale))
            yield race("questions", questions, setup)
        yield race("questions, `--method polish`", questions, "polishing", method="polish")
        yield race("rows of 30 numbers", synthetic.numbers(int(500_000 * arguments.scale)), "boosting")

    warm_up()
    print_table(HEADER, rows(), arguments.name)


def shapes(arguments: Namespace) -> None:
    """Inputs that nothing was tuned on, each also at ten times the size."""

    def rows() -> Iterator[tuple]:
        forum = pl.read_parquet(arguments.data / "iac_4forums.parquet").select("text", gold="topic")
        forum = with_noise(forum.sample(fraction=1, shuffle=True, seed=0), "uniform", 0.2)
        for size in (int(2_000 * arguments.scale), int(20_000 * arguments.scale)):
            yield race("long English posts", forum.head(size), "words")
            yield race("rows of 300 numbers", synthetic.numbers(size, 300), "boosting")
            yield race("rows of 2,000-level categories", synthetic.categories(size), "logistic")
            yield race("texts in 150 classes", synthetic.texts(size, 150), "words")
            yield race("rows of 30 numbers, CSV", synthetic.numbers(size), "boosting", "csv")
            yield race("texts, Excel", synthetic.texts(size, 10), "words", "xlsx")

    warm_up()
    print_table(HEADER, rows(), arguments.name)


def probabilities(arguments: Namespace) -> None:
    """In one process, on arrays."""
    rng, rows = np.random.default_rng(0), int(1_000_000 * arguments.scale)
    gold = rng.integers(0, 20, rows)
    odds = np.exp(3 * np.eye(20)[gold] + rng.normal(size=(rows, 20)))
    chances, labels = (
        odds / odds.sum(axis=1, keepdims=True),
        np.where(rng.random(rows) < 0.2, rng.integers(0, 20, rows), gold),
    )
    tools = {
        "cleanlab's `find_label_issues`": lambda size: peers.cleanlab_fixes(labels[:size], chances[:size]),
        "`labelmend.find_errors`": lambda size: labelmend.find_errors(labels[:size], chances[:size]).suggested,
        "`labelmend.clean`, with its reasons and run folder": lambda size: labelmend.clean(
            None, label=labels[:size], probabilities=chances[:size]
        ).table["clean_label"],
    }
    results = []
    for name, tool in tools.items():
        tool(2_000)
        started = time.perf_counter()
        fixed = tool(rows)
        results.append((name, f"{time.perf_counter() - started:.1f}", f"{percent_wrong(fixed, pl.Series(gold)):.2f}"))
    print_table([f"{rows:,} rows of 20 probabilities", "Seconds", "% wrong"], results)


def start(_: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        clean = (
            *LABELMEND,
            "clean",
            "examples/tickets.csv",
            "--label",
            "team",
            "-o",
            Path(folder, "run"),
            "--overwrite",
        )
        costs = {
            "`import labelmend`": timed(sys.executable, "-c", "import labelmend", repeats=3),
            "`labelmend --help`": timed(*LABELMEND, "--help", repeats=3),
        }
        os.environ["NUMBA_CACHE_DIR"] = folder
        costs |= {"The very first run, which compiles": timed(*clean), "The same run again (400 rows)": timed(*clean)}
        del os.environ["NUMBA_CACHE_DIR"]
    print_table(["Start-up", "Seconds"], ((name, f"{cost.seconds:.2f}") for name, cost in costs.items()))


def every_command(data: Path, size: int, out: Path) -> Iterator[tuple]:
    """Each command and its arguments, in an order in which it finds what the earlier ones wrote to `out`."""
    numbers = synthetic.numbers(size, 10, classes=2).with_row_index("id")
    inputs = {
        "questions": many_questions(data, size).drop("gold"),
        "source": numbers.drop("gold"),
        "trusted": numbers.head(size // 10).drop("label").rename({"gold": "label"}),
        "entries": pl.read_parquet(data / "encyclopedia.parquet").sample(size // 5, seed=0),
        "replies": pl.read_parquet(data / "iac_4forums.parquet").sample(size // 5, seed=0),
    }
    questions, source, trusted, entries, replies = paths = [out / f"{name}.parquet" for name in inputs]
    for table, path in zip(inputs.values(), paths, strict=True):
        table.write_parquet(path)
    label, text, graph, run = ("--label", "label"), ("--text", "text"), out / "graph", out / "run"
    entities = "--entities", data / "entities_kgdrug.parquet"
    poles = "--positive", "same_side", "--negative", "opposite_side"

    yield "graph build", questions, *text, *entities, "-o", graph
    yield "graph classify", entries, "-o", out / "typed.parquet"
    yield "graph discover", questions, *text, *label, *entities, "-o", out / "found.parquet"
    yield "graph add", graph, "new entity", "--type", "drug"
    yield "graph remove", graph, "new entity"
    yield "graph weights", graph, "-o", out / "weights.parquet"
    yield "graph show", graph, "头痛", "-o", out / "neighbours.svg"
    yield "graph export", graph, "-o", out / "graph.graphml"
    yield "clean", questions, *label, "-o", run
    yield "clean --graph", graph, questions, *label, "-o", out / "graph_run"
    yield "decide", run, "--min-confidence", 0.9
    yield "review --export", out / "queue.xlsx", run
    labelmend.open_review(run).answer(dict(enumerate(inputs["questions"]["label"].head(20))))
    yield "review --apply", run
    yield "train", questions, *label, "-o", out / "model"
    yield "predict", out / "model", questions, "-o", out / "predicted.parquet"
    yield "weak", questions, *text, "--emoticons", "-o", out / "weak.parquet"
    yield "corrupt", questions, *label, "-o", out / "corrupt.parquet"
    yield "evaluate", questions, *label, "--noise", 0.2, "--rows", size
    yield "train --source", source, trusted, *label, "--id", "id", "-o", out / "transfer"
    yield "compare", trusted, "--source", source, *label, "--id", "id"
    yield "diffusion train", replies, *label, *poles, "-o", out / "diffusion"
    yield "diffusion predict", out / "diffusion", replies, "-o", out / "pairs.parquet"
    yield "diffusion evaluate", replies, *label, *poles


def commands(arguments: Namespace) -> None:
    """Every command, small and at ten times the size. Encyclopedia entries and replies are a fifth as many as rows."""
    sizes, seconds = [int(size * arguments.scale) for size in (10_000, 100_000)], {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            for name, *rest in every_command(arguments.data, size, Path(folder)):
                seconds.setdefault(name, []).append(timed(*LABELMEND, *name.split(), *rest).seconds)
    print_table(
        ["Command", *(f"{size:,} rows, s" for size in sizes), "Times longer"],
        (
            (f"`{name}`", f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}")
            for name, (small, large) in seconds.items()
        ),
    )


if __name__ == "__main__":
    run_parts(__doc__, {part.__name__: part for part in (races, shapes, probabilities, commands, start)})
