"""A user's own out-of-sample probabilities: read, checked, and kept in the order of the rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.labels.classes import Classes
from labelmend.parallel.exchange import Blocks
from labelmend.tables import Table, as_numbers, open_table

SUM_TOLERANCE = 0.03  # allows for probabilities that were rounded
CHECKED_ROWS = 100  # with fewer, perfect agreement may be luck
NEARLY_ALL, NEVER_UNDER = 0.99, 0.1

_PREFIX = re.compile(r"^(p|pred|prob|proba|probability|score)[_. ]", re.IGNORECASE)


@dataclass(frozen=True)
class Probabilities:
    """Stored with one column for each class, by name."""

    blocks: Blocks
    classes: Classes
    vetted: bool  # known to be out of sample, with their columns in order

    def read(self, start: int, length: int) -> np.ndarray:
        return self.blocks.slice(start, length).to_numpy(order="c")

    def write(self, batches: Iterator[np.ndarray]) -> None:
        self.blocks.fill(
            pl.DataFrame(batch.astype(np.float32, copy=False), self.classes.names, orient="row") for batch in batches
        )


def probability_columns(table: Table, probabilities: Any) -> list[str]:
    """The table's own columns that hold the probabilities, if that is how they were given."""
    named = isinstance(probabilities, list | tuple) and all(isinstance(name, str) for name in probabilities)
    return [table.column(name) for name in probabilities] if named else []


def store_probabilities(target: Probabilities, table: Table, probabilities: Any, needed: np.ndarray) -> None:
    """Check and keep what the user gave. `needed` is whether each class must have a column."""
    names = probability_columns(table, probabilities)
    source = table if names else open_table(probabilities)
    target.write(_batches(source, _columns_by_class(source, names or source.columns, target.classes, needed), target))


def _columns_by_class(source: Table, names: list[str], classes: Classes, needed: np.ndarray) -> list[str | None]:
    found = {classes.find(_PREFIX.sub("", name)): name for name in names} | {classes.find(name): name for name in names}
    columns = [found.get(number) for number in range(len(classes))]
    for name, column, wanted in zip(classes.names, columns, needed, strict=True):
        if wanted and column is None:
            raise InputError(
                f"the probabilities have no column for the class '{name}': name one '{name}' or 'p_{name}'"
            )
    return columns


def _batches(source: Table, columns: list[str | None], target: Probabilities) -> Iterator[np.ndarray]:
    start, present = 0, [name for name in columns if name is not None]
    for shard in source.shards:
        for batch in shard.batches(present):
            values = np.zeros((len(columns), len(batch)), np.float32)
            for at, name in enumerate(columns):
                if name is not None:
                    cells = batch[name]
                    values[at] = (cells if cells.dtype.is_float() else as_numbers(cells, source.decimal)).to_numpy()
            check_values(values.T, start)
            start += len(batch)
            yield values.T
    if start != target.blocks.rows:
        raise InputError(
            f"the probabilities have {start:,} rows and the data {target.blocks.rows:,}: "
            "give one for each row, in order"
        )


def check_values(values: np.ndarray, start: int) -> None:
    sums = values @ np.ones(values.shape[1], values.dtype)
    if len(bad := np.flatnonzero(np.isnan(sums))):
        raise InputError(
            f"the probabilities of row {start + bad[0] + 1:,} hold NaN or a blank: give a number for each class"
        )
    if len(
        bad := np.flatnonzero(
            (np.abs(sums - 1) > SUM_TOLERANCE) | (values.min(initial=0) < 0 and (values < 0).any(axis=1))
        )
    ):
        raise InputError(
            f"the probabilities of row {start + bad[0] + 1:,} sum to {sums[bad[0]]:.3g}, with "
            f"{values[bad[0]].min():.3g} the least: "
            "give values from 0 to 1 that sum to 1 over the classes in the labels, not scores or logits"
        )


def check_against_labels(probabilities: np.ndarray, given: np.ndarray, classes: Classes) -> None:
    """Refuse probabilities whose columns are in another order than their names, or that were fitted to these labels."""
    from scipy.optimize import linear_sum_assignment

    probabilities, given, count = probabilities[given >= 0], given[given >= 0], probabilities.shape[1]
    best = probabilities.argmax(axis=1)
    met = np.bincount(given.astype(np.int64) * count + best, minlength=count**2).reshape(count, count)
    own, matched = linear_sum_assignment(met + np.eye(count) / 2, maximize=True)
    moved = own[own != matched]
    if met[moved, matched[moved]].sum() > 3 * met[moved, moved].sum() + max(20, len(moved)):
        worst = moved[met[moved, matched[moved]].argmax()]
        raise InputError(
            f"the probabilities' column for '{classes.names[matched[worst]]}' looks like that for "
            f"'{classes.names[worst]}': "
            "check the order of the columns (scikit-learn's is the model's classes_)"
        )
    agreeing = np.mean(best == given) if len(given) >= CHECKED_ROWS else 0
    if agreeing >= NEARLY_ALL and probabilities[np.arange(len(given)), given].min() >= NEVER_UNDER:
        raise InputError(
            f"the probabilities agree with {agreeing:.1%} of the labels and doubt none, as a model's do on its own "
            "training rows: give out-of-sample ones, such as cross_val_predict's"
        )
