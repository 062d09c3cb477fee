"""Score every transfer method on the user's own tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from labelmend import store
from labelmend.errors import InputError
from labelmend.experiments.scores import score_methods
from labelmend.features.columns import prepare
from labelmend.messages import check_at_least
from labelmend.options import Options, as_list
from labelmend.parallel import Workers, start_workers
from labelmend.progress import show_progress, track
from labelmend.report.comparison import as_lines, draw_comparison
from labelmend.store import Location
from labelmend.tables import Data, Names, Reading, Table, open_table, write_frame
from labelmend.tables.outputs import check_output
from labelmend.transfer.domains import Domains, fold_keys
from labelmend.transfer.model import METHODS, TransferModel, check_method, fit_method
from labelmend.transfer.reading import Tables, open_sources, read_tables

KIND = "comparison"
FOLDS = 5
BASELINE = "trusted"


@dataclass(frozen=True, repr=False)
class Comparison:
    """How well each method predicts trusted labels that it never saw.

    Attributes
    ----------
    table
        A row for each `method`, best first, with its `auc`, its `accuracy` and its `gain` in AUC over the baseline,
        all in percent. Each has the ends of a 95% interval, as in `auc_low` and `auc_high`.
    caption
        How the methods were tested.
    """

    table: pl.DataFrame
    caption: str

    def __repr__(self) -> str:
        return "\n".join([*as_lines(self.table), self.caption])

    def plot(self) -> Any:
        """The table as a matplotlib figure."""
        return draw_comparison(self.table, self.caption)

    def save(self, folder: Location, *, overwrite: bool = False) -> None:
        """Write `comparison.csv` and `comparison.svg` in a new folder."""
        from matplotlib import rc_context

        with store.new_folder(folder, KIND, overwrite=overwrite) as draft:
            write_frame(self.table.with_columns(pl.selectors.float().round(2)), draft / "comparison.csv")
            # Names stay text, so that the viewer's fonts show any script.
            with (draft / "comparison.svg").open("wb") as file, rc_context({"svg.fonttype": "none"}):
                self.plot().savefig(file, format="svg", metadata={"Date": None})


def compare(
    data: Data,
    *,
    source: Mapping[str, Data] | Sequence[Data] | Location,
    label: str,
    id: str | None = None,
    text: Names = None,
    feature: Names = None,
    ignore: Names = None,
    pivot: Names = None,
    method: Names = None,
    test: Data = None,
    folds: int = FOLDS,
    seed: int = 0,
    reading: Reading | None = None,
    output: Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> Comparison:
    """Compare the ways of learning from a trusted table and noisy sources.

    Parameters
    ----------
    data, source, label, id, text, feature, ignore, pivot, seed, reading, jobs
        As for `labelmend.train`.
    method
        The methods to compare with "trusted". By default all, with each source alone.
    test
        A table of new rows with right labels, to score on. Without it, the trusted rows are cross-validated, and a
        held-out row's twins leave the sources with it.
    folds
        Of that cross-validation.
    output, overwrite
        A folder to write the table and its plot to.

    Examples
    --------
    >>> import labelmend
    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True).frame.reset_index()
    >>> rough = flowers.round()
    >>> result = labelmend.compare(flowers[::5], source=rough, label="target", id="index", method="nltl")
    >>> sorted(result.table["method"])
    ['nltl', 'trusted']
    """
    options = Options.of(locals(), method="auto")
    reading = reading or Reading()
    table = open_table(data, expect=options.jobs, reading=reading)
    noisy = open_sources(source, [label], reading)
    every = [*(name for name in METHODS if name != "source"), *(f"source:{name}" for name in noisy)]
    methods = list(dict.fromkeys([BASELINE, *(as_list(method) or every)]))
    for name in methods:
        check_method(name, list(noisy))
    check_at_least("--folds", folds, 2)
    check_output(output, KIND, table, *noisy.values(), test, overwrite=overwrite)

    with start_workers(jobs) as workers, threadpool_limits(1):
        tables = read_tables(table, noisy, options, as_list(pivot) or None, workers)
        if test is None:
            trials, tested = _folds(tables.domains, folds, seed), "trusted rows, by cross-validation"
        else:
            held = open_table(test, expect=[label], reading=replace(reading, sheet=None))
            trials, tested = [_held_out(tables, held, options)], "test rows"
        if method is None:  # a source whose rows have no known features cannot be learned from alone
            seen = [tables.domains.without(trial.hidden) for trial in trials]
            mute = {f"source:{each.name}" for part in seen for each in part.sources if not part.tells(each)}
            methods = [name for name in methods if name not in mute]
        tasks = track([(name, trial) for name in methods for trial in trials], "Comparing", len(methods) * len(trials))
        results = [_attempt(name, trial, tables, seed, workers) for name, trial in tasks]
    truth = np.concatenate([trial.truth for trial in trials])
    probabilities = dict(zip(methods, np.split(np.concatenate(results), len(methods)), strict=True))
    caption = f"Scored on {len(truth):,} {tested}. Percent, with 95% intervals; gain is over '{BASELINE}'."
    comparison = Comparison(score_methods(truth, probabilities, baseline=BASELINE), caption)
    if output is not None:
        comparison.save(output, overwrite=overwrite)
    return comparison


@dataclass(frozen=True)
class _Trial:
    hidden: np.ndarray  # the trusted rows that are not learned from
    rows: pl.DataFrame
    truth: np.ndarray


def _attempt(method: str, trial: _Trial, tables: Tables, seed: int, workers: Workers) -> np.ndarray:
    with show_progress(False):
        fitted, _ = fit_method(method, tables.domains.without(trial.hidden), seed, workers)
    return TransferModel(tables.classes, *fitted, {}).probabilities(trial.rows)


def _folds(domains: Domains, count: int, seed: int) -> list[_Trial]:
    """Each class is spread evenly over the folds, and copies of a row stay together."""
    _, first, copy_of = np.unique(fold_keys(domains.rows), return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), domains.labels[first]))
    folds = (np.argsort(order) % count)[copy_of]
    scored = {fold: (folds == fold) & (domains.labels >= 0) for fold in np.unique(folds[domains.labels >= 0])}
    return [_Trial(folds == fold, domains.rows.filter(rows), domains.labels[rows]) for fold, rows in scored.items()]


def _held_out(tables: Tables, test: Table, options: Options) -> _Trial:
    columns, label = tables.domains.columns, test.column(options.label[0])
    names = {column.name: test.column(column.name) for column in columns}
    cells = test.read([label, *names.values()])
    truth = tables.classes.encode(cells[label])
    if len(np.unique(truth[truth >= 0])) < 2:
        raise InputError(f"column '{label}' of {test.name} has under two of the trusted classes: give rows of more")
    rows = prepare(pl.DataFrame({name: cells[own] for name, own in names.items()}), columns, test.decimal)
    return _Trial(np.zeros(len(tables.domains), np.bool_), rows.filter(truth >= 0), truth[truth >= 0])
