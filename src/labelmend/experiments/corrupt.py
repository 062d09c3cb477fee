"""Make a known share of labels wrong, so that a corrector can be scored."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.labels.classes import Classes, count_labels
from labelmend.messages import check_at_least
from labelmend.parallel import start_workers
from labelmend.store import Location
from labelmend.tables import Data, Reading, Table, as_numbers, as_text, open_table

KINDS = ("uniform", "pair", "conditional")
NOISY_COLUMN = "noisy_label"
DEFAULT_NOISE = 0.2
RIVALS = 3  # the classes that one is mistaken for, under conditional noise
RISK_RATIO = 4.0  # at most, between two classes' probabilities of a wrong label


def check_noise(noise: float, kind: str, seed: int) -> None:
    if not 0 <= noise <= 1:
        raise InputError(f"--noise is {noise:g}: give a share from 0 to 1, such as 0.2")
    if kind not in KINDS:
        raise InputError(f"--kind is '{kind}': choose from {', '.join(KINDS)}")
    check_at_least("--seed", seed, 0)


def with_noise(truth: np.ndarray, classes: int, noise: float, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Class numbers, of which exactly the share `noise` is changed. -1, for no label, stays."""
    labelled = np.flatnonzero(truth >= 0)
    risks = RISK_RATIO ** rng.random(classes) if kind == "conditional" else np.ones(classes)
    waits = rng.exponential(size=len(labelled)) / risks[truth[labelled]]
    hit = labelled[np.argsort(waits)[: round(noise * len(labelled))]]
    if kind == "conditional":
        rivals = rng.integers(1, classes, (classes, RIVALS))
        shifts = rivals[truth[hit], rng.geometric(0.5, len(hit)).clip(max=RIVALS) - 1]
    else:
        shifts = rng.integers(1, classes if kind == "uniform" else 2, len(hit))
    noisy = truth.copy()
    noisy[hit] = (truth[hit] + shifts) % classes
    return noisy


def with_rates(truth: np.ndarray, classes: Classes, rates: Data, rng: np.random.Generator) -> np.ndarray:
    """Move the share `rate` of the class `from` to the class `to`, for each row of `rates`."""
    table = open_table(rates, expect=["from", "to", "rate"])
    *ends, cells = table.read([table.column(name) for name in ("from", "to", "rate")])
    for end in ends:
        if len(unknown := as_text(end).filter(classes.encode(end) < 0)):
            raise InputError(
                f"column '{end.name}' of {table.name} holds '{unknown[0] or ''}': give a class of the data"
            )
    (sources, targets), shares = map(classes.encode, ends), as_numbers(cells, table.decimal).to_numpy()
    if len(odd := as_text(cells).filter(~(shares >= 0))):
        raise InputError(f"column '{cells.name}' of {table.name} holds '{odd[0] or ''}': give a share from 0 to 1")
    noisy = truth.copy()
    for source in np.unique(sources):
        rows, own = rng.permutation(np.flatnonzero(truth == source)), sources == source
        if round(total := shares[own].sum(), 6) > 1:
            raise InputError(f"the rates from '{classes.names[source]}' add up to {total:g}: give at most 1")
        ends_at = np.round(np.cumsum(shares[own]) * len(rows)).astype(int)
        noisy[rows[: ends_at[-1]]] = np.repeat(targets[own], np.diff(ends_at, prepend=0))
    return noisy


@dataclass(frozen=True)
class Corruption:
    """Gives `Table.write` the noisy labels for each batch."""

    label: str
    name: str  # of the added column
    classes: Classes
    changes: np.ndarray  # each row's wrong class, or -1
    shard_starts: list[int]

    @classmethod
    def of(
        cls,
        table: Table,
        label: str,
        noise: float | None = None,
        kind: str = "uniform",
        rates: Data = None,
        seed: int = 0,
    ) -> "Corruption":
        if rates is not None and (noise is not None or kind == "pair"):
            raise InputError("--rates says how many labels move, and where to: leave out --noise and --kind")
        noise = DEFAULT_NOISE if noise is None else noise
        check_noise(noise, kind, seed)
        label, rng = table.column(label), np.random.default_rng(seed)
        counts = (count_labels(batch[label]) for shard in table.shards for batch in shard.batches([label]))
        classes = Classes.from_counts(sum(counts, Counter[str]()), label)
        codes = [[classes.encode(batch[label]) for batch in shard.batches([label])] for shard in table.shards]
        truth = np.concatenate([part for shard in codes for part in shard])
        noisy = (
            with_noise(truth, len(classes), noise, kind, rng)
            if rates is None
            else with_rates(truth, classes, rates, rng)
        )
        starts = [0, *accumulate(sum(map(len, shard)) for shard in codes)]
        return cls(label, table.free_names([NOISY_COLUMN])[0], classes, np.where(noisy == truth, -1, noisy), starts)

    def __call__(self, batch: pl.DataFrame, shard: int, start: int) -> pl.DataFrame:
        changes = self.changes[self.shard_starts[shard] + start :][: len(batch)]
        return self.classes.decode(changes).fill_null(as_text(batch[self.label])).to_frame(self.name)

    def write(self, table: Table, output: Location, *, overwrite: bool) -> None:
        with start_workers() as workers:
            table.write(output, self, workers, like={self.name: self.label}, needs=[self.label], overwrite=overwrite)


def corrupt(
    data: Data,
    *,
    label: str,
    noise: float | None = None,
    kind: str = "uniform",
    rates: Data = None,
    seed: int = 0,
    reading: Reading | None = None,
    output: Location | None = None,
    overwrite: bool = False,
) -> Data:
    """Add `noisy_label`, a copy of the labels with some made wrong. The true ones stay in their column.

    Parameters
    ----------
    data, label
        A table or file, and its column of true labels.
    noise
        The share of the labels to change; 0.2 by default.
    kind
        "uniform" moves a label to any other class, and "pair" to the next in sorted order. "conditional" gives each
        class its own risk, and up to three classes that it is mistaken for, all drawn from `seed`.
    rates
        Instead of `noise` and `kind`, a table of `from`, `to` and `rate`: the share of one class to move to another.
    output, overwrite
        A file to stream the result to.

    Returns
    -------
    table
        The caller's kind of frame, or a polars frame for a file. None if `output` is given.

    Examples
    --------
    >>> import labelmend
    >>> pets = pl.DataFrame({"pet": ["cat", "dog"] * 50})
    >>> noisy = labelmend.corrupt(pets, label="pet", noise=0.3)
    >>> (noisy["noisy_label"] != noisy["pet"]).sum()
    30
    """
    table = open_table(data, expect=[label], reading=reading)
    add = Corruption.of(table, label, noise, kind, rates, seed)
    if output is not None:
        return add.write(table, output, overwrite=overwrite)
    return table.extended(add(table.read([add.label]), 0, 0), like={add.name: add.label})
