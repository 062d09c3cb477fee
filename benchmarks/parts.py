"""The command line of a benchmark whose every part is one table."""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from benchmarks.common import print_table, run_parts, timed

COSTS = ["Seconds", "CPU seconds", "Peak GB"]

Measure = Callable[[Path, int], Iterable[tuple]]  # given the folder of data sets and a size, the table's rows


def print_parts(description: str | None, parts: dict[str, tuple[Measure, list[str]]], *, rows: int) -> None:
    """`rows` is the size that each part is given, unless `--scale` changes it."""

    def show(measure: Measure, header: list[str], arguments: argparse.Namespace) -> None:
        print_table(header, measure(arguments.data, int(rows * arguments.scale)), arguments.name)

    run_parts(description, {name: partial(show, *part) for name, part in parts.items()})


def costs(*command: object, repeats: int = 1) -> list[str]:
    """A process's cells under `COSTS`."""
    return [f"{figure:.2f}" for figure in timed(*command, repeats=repeats)]
