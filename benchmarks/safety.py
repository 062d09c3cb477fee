"""Does labelmend ever leave labels worse? Small tasks that no constant was fitted on, each run five times.

The seed does not reach the fit, so each run also has its own order of the columns, and leaves out five other rows.
"""

import warnings
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl

import labelmend
from benchmarks import peers
from benchmarks.common import percent_wrong, print_table, run_parts
from benchmarks.tasks import Task, tasks

SEEDS, LEFT_OUT = range(5), 5
HARM = 1.5  # points


def cleanlab(table: pl.DataFrame) -> np.ndarray:
    names, codes = peers.encode(table["label"])
    model, features = peers.model_and_features("n-grams" if "text" in table.columns else "extra trees", table)
    with warnings.catch_warnings(action="ignore"):  # of small classes
        return names[peers.cleanlab_fixes(codes, peers.cross_validated(model, features, codes))]


def measure(task: Task) -> dict[str, object]:
    given, ours, fixed = [], [], []
    for seed in SEEDS:
        rng, table = np.random.default_rng(seed), task.table
        table = table[rng.permutation(len(table))[LEFT_OUT:], rng.permutation(table.columns).tolist()]
        text = "text" if "text" in table.columns else None
        cleaned = labelmend.clean(table, label="label", text=text, ignore="gold", seed=seed, jobs=1).table
        given.append(percent_wrong(table["label"], table["gold"]))
        ours.append(percent_wrong(cleaned["clean_label"], table["gold"]))
        fixed.append(100 * (cleaned["action"] == "fix").mean())
    return {
        "name": task.name,
        "kind": task.kind,
        "given": percent_wrong(task.table["label"], task.table["gold"]),
        "theirs": percent_wrong(cleanlab(task.table), task.table["gold"]),
        "ours": np.mean(ours),
        "worst": np.subtract(ours, given).max(),
        "steady": bool(np.ptp(fixed) <= 0.5 + np.mean(fixed) / 4),
    }


def safety(arguments: Namespace) -> None:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        found = pl.DataFrame(list(pool.map(measure, tasks(arguments.data, "judging"))))
    print(*found.filter(pl.col("worst") > HARM).select("name", "kind", "worst").iter_rows(), sep="\n")
    lines = found.group_by("kind", maintain_order=True).agg(
        pl.len(),
        pl.col("given", "theirs", "ours").mean().round(1),
        theirs_harmed=(pl.col("theirs") > pl.col("given") + HARM).sum(),
        harmed=(pl.col("worst") > HARM).sum(),
        worst=pl.col("worst").max().clip(0).round(1),
        unsteady=(~pl.col("steady")).sum(),
    )
    header = ["Labels", "Tasks", "Given", "cleanlab", "labelmend", "cleanlab: harmed", "labelmend: harmed"]
    print_table([*header, "Worst harm", "Unsteady"], lines.iter_rows(), arguments.name)


if __name__ == "__main__":
    run_parts(__doc__, {"safety": safety})
