"""Learning from a trusted table and noisy sources: the paper's Table 1, useless sources, and TrAdaBoost's speed."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold

import labelmend
from benchmarks.parts import print_parts

POSITIVE = {
    "ctg": pl.col("label") != "normal",
    "magic": pl.col("label") == pl.col("label").min(),
    "wine_quality": pl.col("label") >= 6,
}
PAPER = {"trusted": (88.35, 75.49, 69.95), "tradaboost": (89.56, 81.28, 76.52), "nltl": (91.83, 81.71, 76.63)}
FOLDS, TRUSTED_SHARE, LEVELS = 4, 0.1, (5, 10)
TEST_ROWS, SPEED_TRUSTED, SPEED_NOISE = 20_000, 0.05, 0.2

# biquality-learn 0.1.0 does not run with today's scikit-learn, so it gets an environment of its own.
PEER = ["uv", "run", "-q", "--no-project", "--isolated", "--python", "3.11"]
PEER += ["--with", "biquality-learn==0.1.0", "--with", "scikit-learn<1.4", "--with", "numpy<2", "python"]
TIMED = """
import json, sys, time
import numpy as np
from sklearn.metrics import roc_auc_score
from {module} import TrAdaBoostClassifier

X, y, trusted, test, truth = np.load(sys.argv[1]).values()
start = time.perf_counter(), time.process_time()
model = TrAdaBoostClassifier(random_state=0).fit(X, y, {argument}=trusted)
spent = time.perf_counter() - start[0], time.process_time() - start[1]
print(json.dumps([*spent, 100 * roc_auc_score(truth, model.{score})]))
"""
OURS = TIMED.format(module="labelmend", argument="trusted", score="predict_proba(test)[:, 1]")
THEIRS = TIMED.format(module="bqlearn.tradaboost", argument="sample_quality", score="decision_function(test)")


def binary(data: Path, name: str, rows: int) -> pl.DataFrame:
    table = pl.read_parquet(data / f"{name}.parquet").drop("color", strict=False).with_columns(label=POSITIVE[name])
    return table.sample(min(rows, len(table)), seed=0).with_row_index("id")


def degraded(table: pl.DataFrame, levels: int, flipped: float, rng: np.random.Generator) -> pl.DataFrame:
    """Each feature as the median of its quantile group, and a share of the labels flipped."""
    groups = {name: (pl.col(name).rank("min") - 1) * levels // pl.len() for name in table.drop("id", "label").columns}
    features = (pl.col(name).median().over(group) for name, group in groups.items())
    return table.with_columns(*features, label=pl.col("label") ^ pl.Series(rng.random(len(table)) < flipped))


def mean_aucs(table: pl.DataFrame, flips: tuple[float, float], method: str | None = None) -> dict[str, float]:
    scores, splits = [], StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(table["id"], table["label"])
    for seed, (train, test) in enumerate(splits):
        rng = np.random.default_rng(seed)
        sources = {
            f"{levels} levels, {flipped:.0%} flipped": degraded(table[train], levels, flipped, rng)
            for levels, flipped in zip(LEVELS, flips, strict=True)
        }
        trusted = table[train].sample(fraction=TRUSTED_SHARE, seed=seed)
        result = labelmend.compare(trusted, source=sources, label="label", id="id", test=table[test], method=method)
        scores.append(result.table)
    return dict(pl.concat(scores).group_by("method").agg(pl.col("auc").mean()).sort("auc", descending=True).rows())


def paper_rows(data: Path, rows: int) -> Iterator[tuple]:
    aucs = [mean_aucs(binary(data, name, rows), (0.2, 0.5)) for name in POSITIVE]
    for method in aucs[0]:
        yield method, *(f"{auc[method]:.2f}" for auc in aucs), *PAPER.get(method, ("", "", ""))


def noise_rows(data: Path, rows: int) -> Iterator[tuple]:
    aucs = [mean_aucs(binary(data, name, rows), (0.5, 0.5), "auto") for name in POSITIVE]
    for method in "trusted", "auto":
        yield method, *(f"{auc[method]:.2f}" for auc in aucs)


def made_up(rows: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(rows, 20, n_informative=10, random_state=0)


def speed_rows(data: Path, rows: int) -> Iterator[tuple]:
    rng = np.random.default_rng(0)
    magic = binary(data, "magic", sys.maxsize).sample(fraction=1, shuffle=True, seed=0)
    half = len(magic) // 2  # training rows are drawn from one half, with jitter, and test rows from the other
    drawn = np.concatenate([rng.integers(half, size=rows), rng.integers(half, len(magic), TEST_ROWS)])
    numbers = magic.drop("id", "label").to_numpy()
    numbers = ((numbers - numbers.mean(axis=0)) / numbers.std(axis=0))[drawn]
    numbers[:rows] += rng.normal(0, 0.05, numbers[:rows].shape)
    cases = {
        "Generated": made_up(rows + TEST_ROWS),
        "Magic, resampled": (numbers, magic["label"].to_numpy()[drawn] * 1),
    }
    for name, (X, y) in cases.items():
        trusted = rng.random(rows) < SPEED_TRUSTED
        labels = y[:rows] ^ (~trusted & (rng.random(rows) < SPEED_NOISE))
        with tempfile.TemporaryDirectory() as folder:
            np.savez(path := Path(folder, "rows.npz"), X[:rows], labels, trusted * 1, X[rows:], y[rows:])
            programs = {"biquality-learn": [*PEER, "-c", THEIRS], "labelmend": [sys.executable, "-c", OURS]}
            results = {
                program: json.loads(subprocess.run([*command, path], check=True, capture_output=True).stdout)
                for program, command in programs.items()
            }
        for program, (seconds, cpu, auc) in results.items():
            ratio = results["biquality-learn"][0] / seconds
            yield name, program, f"{seconds:.1f}", f"{cpu:.1f}", f"{auc:.2f}", f"{ratio:.1f}"


def scale_rows(data: Path, rows: int) -> Iterator[tuple]:
    for size in rows // 20, rows, 5 * rows:
        X, y = made_up(size)
        table = pl.DataFrame(X).with_columns(label=y == 1).with_row_index("id")
        source = degraded(table, LEVELS[1], SPEED_NOISE, np.random.default_rng(0))
        for method in "auto", "nltl":
            start = time.perf_counter(), time.process_time()
            labelmend.train(table[:500], source=source, label="label", id="id", method=method)
            yield f"{size:,}", method, f"{time.perf_counter() - start[0]:.1f}", f"{time.process_time() - start[1]:.1f}"


SETS = ["CTG", "Magic", "Wine"]
PARTS = {
    "paper": (paper_rows, ["AUC", *SETS, *(f"Paper: {name}" for name in SETS)]),
    "noise": (noise_rows, ["AUC, both sources pure noise", *SETS]),
    "speed": (speed_rows, ["Rows", "TrAdaBoost", "Seconds", "CPU seconds", "AUC", "Times faster"]),
    "scale": (scale_rows, ["Rows in the source", "Method", "Seconds", "CPU seconds"]),
}


if __name__ == "__main__":
    print_parts(__doc__, PARTS, rows=200_000)
