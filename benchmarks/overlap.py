"""Both mistakes in telling noise from overlap: right labels changed, and wrong ones left, over many small tasks."""

import warnings
from argparse import Namespace
from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

from benchmarks import peers
from benchmarks.common import load, percent_wrong, print_table, run_parts, with_noise
from benchmarks.quality import HARD, TABLES, TEXTS, ours

SETS = (*TEXTS, *TABLES, *HARD, "magic", "qa_toyhom_internal", "airline_tweets", "fanchuan", "iac_4forums")
# Another column as the label gives right labels that the features predict only in part.
OUTCOMES = {"adult": ("sex", "workclass", "occupation", "relationship", "marital_status"), "ctg": ("Tendency",)}
SIZES, SEEDS, LEAST_ROWS_A_CLASS = (200, 700, 2_000), (101, 102), 10
NOISES = (("uniform", 0.0), ("uniform", 0.2), ("pairwise", 0.2))
HARM = 1.5, 5.0  # points


def tasks(arguments: Namespace, rows: int) -> Iterator[tuple[pl.DataFrame, int]]:
    for seed in SEEDS:
        yield from ((load(arguments.data, name, rows, seed), seed) for name in SETS)
        for name, columns in OUTCOMES.items():
            table = load(arguments.data, name, rows, seed)
            for column in columns:
                yield table.with_columns(gold=pl.col(column).cast(pl.String)).drop(column).drop_nulls("gold"), seed


def cleanlab(table: pl.DataFrame) -> np.ndarray:
    names, codes = peers.encode(table["label"])
    model, features = peers.model_and_features("n-grams" if "text" in table.columns else "extra trees", table)
    with warnings.catch_warnings(action="ignore"):  # of small classes
        return names[peers.cleanlab_fixes(codes, peers.cross_validated(model, features, codes))]


def sweep(arguments: Namespace) -> None:
    lines = []
    for (kind, share), rows in product(NOISES, SIZES):
        wrong = []
        for table, seed in tasks(arguments, int(rows * arguments.scale)):
            if len(table) >= LEAST_ROWS_A_CLASS * table["gold"].n_unique():
                noisy = with_noise(table, kind, share, seed)
                labels = noisy["label"], cleanlab(noisy), ours(noisy)["clean_label"]
                wrong.append([percent_wrong(column, table["gold"]) for column in labels])
        given, *left = np.transpose(wrong)
        harmed = (", ".join(str((after > given + points).sum()) for points in HARM) for after in left)
        means = (f"{column.mean():.1f}" for column in (given, *left))
        lines.append((f"{kind} {share:.0%}" if share else "none", f"{rows:,}", len(given), *means, *harmed))
    print_table(
        ["Noise", "Rows", "Runs", "Given", "cleanlab", "labelmend", "cleanlab: harmed", "labelmend: harmed"], lines
    )


if __name__ == "__main__":
    run_parts(__doc__, {"sweep": sweep})
