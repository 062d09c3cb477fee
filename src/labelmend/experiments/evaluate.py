"""The evaluation of Guo et al.: corrupt labels that are taken to be true, correct them, and score what comes back."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from labelmend import store
from labelmend.cleaning import pipeline, polish
from labelmend.cleaning.buckets import Buckets
from labelmend.cleaning.extras import Extras
from labelmend.cleaning.preparing import load_graph, partitioned
from labelmend.errors import InputError
from labelmend.experiments.corrupt import check_noise, with_noise
from labelmend.learners.bayes import VOTERS, FoldedBayes
from labelmend.messages import check_at_least
from labelmend.model.folds import fold_of
from labelmend.options import Options
from labelmend.parallel import Workers, start_workers
from labelmend.progress import show_progress, track
from labelmend.report import figures
from labelmend.tables import Data, Names, Reading, Table, open_table, write_frame
from labelmend.tables.outputs import check_output

KIND = "evaluation"
SCORES_FILE = "scores.csv"
NOISES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
DEPTHS = (1, 2, 3)
ROWS, LEAST_ROWS = 10_000, 50
PARTS = 5  # one of which is held out
LABEL, GROUP = "__label", "__group"


@dataclass(frozen=True)
class Evaluation:
    """What `labelmend.evaluate` found.

    Attributes
    ----------
    table : polars.DataFrame
        A row for each level of noise, repeat and method. Figures are shares, from 0 to 1.
    training_rows, test_rows : int
    """

    table: pl.DataFrame
    training_rows: int
    test_rows: int

    def figures(self) -> dict[str, Any]:
        """The paper's Figures 2 to 5 as matplotlib figures, by name. The last needs a graph."""
        return figures.draw_figures(self.table)

    def save(self, folder: store.Location, *, overwrite: bool = False) -> None:
        """Write the scores and the figures."""
        with store.new_folder(folder, KIND, overwrite=overwrite) as draft:
            write_frame(self.table, draft / SCORES_FILE)
            for name, figure in self.figures().items():
                with (draft / f"{name}.png").open("wb") as file:
                    figure.savefig(file, format="png")

    def __repr__(self) -> str:
        title = f"Corrected {self.training_rows:,} rows, and tested on {self.test_rows:,} untouched ones."
        return "\n".join([title, *figures.as_lines(self.table)])


@dataclass(frozen=True)
class _Trial:
    """Rows whose labels are corrupted, and rows that test what is learned from them."""

    features: pl.DataFrame
    texts: list[str]
    groups: pl.Series | None
    classes: int
    truth: np.ndarray
    folds: np.ndarray
    counts: sparse.csr_array
    test_truth: np.ndarray
    test_counts: sparse.csr_array

    def corrected(self, noisy: np.ndarray, options: Options, graph: Any, jobs: int | None) -> np.ndarray:
        table = self.features.with_columns(pl.Series(LABEL, noisy), *([] if self.groups is None else [self.groups]))
        options = replace(options, label=[LABEL], text=self.texts, feature=self.features.columns, ignore=[], id=None)
        options = replace(options, group=None if self.groups is None else GROUP)
        with show_progress(False), _partitioned(open_table(table), options, graph, jobs) as (buckets, workers):
            rows, task = buckets.everything(), buckets.plan.task
            decided = task.decide(pipeline.learn(buckets, graph, workers).verdicts(rows), options.min_confidence)
        return task.columns(decided, buckets.plan.classes)["clean_label"].cast(int).to_numpy()[np.argsort(rows["row"])]

    def score(self, noisy: np.ndarray, labels: np.ndarray) -> dict[str, float | None]:
        """Every method's labels train the same naive Bayes, so that the labels alone make the difference."""
        voters = FoldedBayes.fit(FoldedBayes.count(self.counts, labels, self.folds, self.classes))
        changed, wrong, right = labels != noisy, noisy != self.truth, labels == self.truth
        return {
            "accuracy_cross_validated": (
                voters.predict(self.counts)[np.arange(len(labels)), self.folds] == labels
            ).mean(),
            "accuracy_held_out": (voters.predict(self.test_counts) == self.test_truth[:, None]).mean(),
            "wrong_before": wrong.mean(),
            "wrong_after": 1 - right.mean(),
            "noise_reduction": wrong.mean() - (1 - right.mean()),
            "precision": right[changed].mean() if changed.any() else None,
            "recall": right[wrong].mean() if wrong.any() else None,
        }


@contextmanager
def _partitioned(table: Table, options: Options, graph: Any, jobs: int | None) -> Iterator[tuple[Buckets, Workers]]:
    with (
        tempfile.TemporaryDirectory(prefix="labelmend-") as folder,
        start_workers(jobs) as workers,
        partitioned(table, options, Extras(graph=graph), Path(folder, KIND), workers) as buckets,
    ):
        yield buckets, workers


def _draw(table: Table, options: Options, rows: int, jobs: int | None) -> _Trial:
    """Sample labelled rows, and hold some out. Copies of a row, and rows of a group, stay on one side."""
    with _partitioned(table, options, None, jobs) as (buckets, workers):
        plan, sample = buckets.plan, buckets.sample()
        if any(column.role == "vector" for column in plan.columns):
            raise InputError("polishing cannot count vectors: leave their column out with --ignore")
        counter = polish.learn(buckets, None, None, workers).counter
    truth = sample.labels.plurality
    drawn = np.flatnonzero(truth >= 0)[:rows]
    held = fold_of(sample["group"][drawn], PARTS, options.seed + 1) == 0
    train, test = drawn[~held], drawn[held]
    if len(drawn) < LEAST_ROWS:
        raise InputError(f"{len(drawn)} labelled rows are too few to evaluate on: give {LEAST_ROWS} or more")
    if not len(test) or len(np.unique(truth[train])) < 2:
        raise InputError(f"{table.name} has too few distinct rows or groups to hold some out: give more")
    counts = counter.counts(sample.features)
    return _Trial(
        features=sample.features[train],
        texts=[column.name for column in plan.columns if column.role == "text"],
        groups=None if options.group is None else sample.known["group"].gather(train).alias(GROUP),
        classes=len(plan.classes),
        truth=truth[train],
        folds=fold_of(sample["group"][train], VOTERS, options.seed + 2),
        counts=counts[train],
        test_truth=truth[test],
        test_counts=counts[test],
    )


def evaluate(
    data: Data,
    *,
    label: str,
    text: Names = None,
    feature: Names = None,
    ignore: Names = None,
    id: str | None = None,
    group: str | None = None,
    graph: Any = None,
    alpha: float | None = None,
    assume_noise: bool = False,
    noise: float | Sequence[float] = NOISES,
    kind: str = "uniform",
    rows: int = ROWS,
    repeats: int = 1,
    seed: int = 0,
    reading: Reading | None = None,
    output: store.Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> Evaluation:
    """Measure how well each method undoes known noise in your own labels.

    Parameters
    ----------
    data, label
        A table or file, and its column of labels, which are taken to be true.
    text, feature, ignore, id, group, graph, alpha, assume_noise, seed, reading, jobs
        As for `labelmend.clean`. With a graph, polishing runs without it and at depths 1 to 3, and the default
        method runs with it.
    noise, kind
        The shares of labels to make wrong, and how, as for `labelmend.corrupt`.
    rows
        The most rows to use. A fifth of them are held out.
    repeats
        How many times to draw the noise at each level.
    output, overwrite
        A folder to write the scores and the figures to.

    Examples
    --------
    >>> import labelmend
    >>> from sklearn.datasets import load_iris
    >>> found = labelmend.evaluate(load_iris(as_frame=True).frame, label="target", noise=0.3)
    >>> found.table["method"].to_list(), found.table["wrong_before"].round(1).to_list()
    (['none', 'polish', 'auto'], [0.3, 0.3, 0.3])
    """
    levels = sorted(set(np.atleast_1d(noise).astype(float).tolist())) or list(NOISES)
    for level in levels:
        check_noise(level, kind, seed)
    check_at_least("--rows", rows, 1)
    check_at_least("--repeats", repeats, 1)
    if alpha is not None and graph is None:
        raise InputError("--alpha weighs a graph: add --graph")

    options = Options.of(locals(), alpha=None)
    table = open_table(data, expect=options.columns, reading=reading)
    check_output(output, KIND, table, graph, overwrite=overwrite)
    graph = load_graph(graph)
    trial = _draw(table, options, rows, jobs)
    methods: list[tuple[str, dict[str, Any]]] = [("none", {}), ("polish", {"method": "polish"})]
    for depth in DEPTHS if graph is not None else ():
        methods.append(("polish+graph", {"method": "polish", "alpha": alpha, "depth": depth}))
    methods.append(("auto" if graph is None else "auto+graph", {"method": "auto"}))
    runs, scores = list(product(levels, range(repeats), methods)), []
    for level, repeat, (method, chosen) in track(runs, "Evaluating", len(runs)):
        noisy = with_noise(trial.truth, trial.classes, level, kind, np.random.default_rng([seed, repeat]))
        own = replace(options, seed=seed + repeat, **chosen)
        labels = trial.corrected(noisy, own, graph if "+graph" in method else None, jobs) if chosen else noisy
        run = {"noise": level, "repeat": repeat, "method": method, "depth": chosen.get("depth")}
        scores.append(run | trial.score(noisy, labels))
    types = {"depth": pl.Int64, "precision": pl.Float64, "recall": pl.Float64}
    found = Evaluation(pl.DataFrame(scores, schema_overrides=types), len(trial.truth), len(trial.test_truth))
    if output is not None:
        found.save(output, overwrite=overwrite)
    return found
