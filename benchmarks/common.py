"""What the benchmarks share: reading the data sets, adding noise, timing a process, printing a table."""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

ROOT = Path(__file__).parents[1]
LABELMEND = (sys.executable, "-m", "labelmend")
BOOKKEEPING = ("row", "split", "gold", "label", "majority", "n_votes")

# In a small process of its own, since a child's peak memory starts from its parent's.
_STOPWATCH = """
import os, resource, subprocess, sys, time
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
started = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float


def timed(*command: object, repeats: int = 1) -> Cost:
    """Run a whole process, and return the cost of its quickest run."""
    arguments = [sys.executable, "-c", _STOPWATCH, *map(str, command)]
    return min(Cost(*map(float, subprocess.check_output(arguments).split())) for _ in range(repeats))


def print_table(header: list[str], rows: Iterable[Iterable[object]], name: str | None = None) -> None:
    """Print a table. If it has a `name`, also write it wherever the docs have the comment `<!-- name -->`."""
    lines = []
    for row in chain([header, ["---"] * len(header)], rows):
        lines.append(f"| {' | '.join(map(str, row))} |")
        print(lines[-1], flush=True)
    print(flush=True)
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if name else []:
        before, mark, after = page.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
        if mark:
            rest = re.sub(r"\A(\|.*\n)*", "", after)
            page.write_text(before + mark + "\n".join([*lines, rest]), encoding="utf-8")


def load(data: Path, name: str, rows: int | None = None, seed: int = 0, *, gold: str | None = None) -> pl.DataFrame:
    """A shuffled data set: `text` or its feature columns, then `row` if it has one, `label` and `gold` as text.

    `gold` names another column to take for the truth.
    """
    table = pl.read_parquet(data / f"{name}.parquet").rename({"question": "text", "department": "label"}, strict=False)
    gold = gold or ("gold" if "gold" in table.columns else "label")
    others = [name for name in table.columns if name not in (*BOOKKEEPING, gold)]
    labels = pl.col("label").cast(pl.String), pl.col(gold).cast(pl.String).alias("gold")
    table = table.select(*(["text"] if "text" in others else others), pl.col("^row$"), *labels).drop_nulls("gold")
    return table[np.random.default_rng(seed).permutation(len(table))[:rows]]


def with_noise(table: pl.DataFrame, kind: str, share: float, seed: int = 0) -> pl.DataFrame:
    """Make `label` from `gold`: "uniform" moves a share of the rows to any other class, "pairwise" to the next,
    and "shuffled" gives them the labels of random rows.
    """
    rng, names = np.random.default_rng([seed, 1]), table["gold"].unique().sort()
    if kind == "shuffled":
        hit = pl.Series(rng.random(len(table)) < share)
        return table.with_columns(label=pl.when(hit).then(pl.col("gold").shuffle(seed)).otherwise("gold"))
    steps = rng.integers(1, len(names), len(table)) if kind == "uniform" else 1
    codes = names.search_sorted(table["gold"]).to_numpy() + steps * (rng.random(len(table)) < share)
    return table.with_columns(label=names.gather(codes % len(names)))


def many_questions(data: Path, rows: int, seed: int = 0) -> pl.DataFrame:
    """Any number of Chinese questions. Past the real ones, each is spliced from two of one department."""
    real = load(data, "questions_39net", seed=seed)
    middle = pl.col("text").str.len_chars() // 2
    start, end = pl.col("text").str.slice(0, middle), pl.col("text").str.slice(middle)
    copies = range(rows // len(real))
    spliced = (real.with_columns(text=start + end.shuffle(1000 * seed + copy).over("gold")) for copy in copies)
    return with_noise(pl.concat([real, *spliced]).head(rows), "uniform", 0.2, seed)


def percent_wrong(labels: object, gold: pl.Series) -> float:
    return 100 * float(np.mean(np.asarray(labels).astype(str) != gold.to_numpy().astype(str)))


class Part(argparse.Namespace):
    """The arguments of one part of a benchmark."""

    data: Path
    scale: float
    name: str | None  # in the docs; None at another scale, whose figures do not belong there


def run_parts(description: str | None, parts: dict[str, Callable[[Part], None]]) -> None:
    """The command line of a benchmark whose parts can be run alone."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on every number of rows")
    arguments = parser.parse_args(namespace=Part())
    for name in arguments.only:
        print(f"### {name}\n")
        arguments.name = f"benchmarks.{Path(sys.argv[0]).stem} --only {name}" if arguments.scale == 1 else None
        parts[name](arguments)
