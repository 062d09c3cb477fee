"""The first pass over a table: its size, its classes and label sources, and the roles of its columns."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from labelmend.cleaning.spellings import with_case
from labelmend.errors import InputError
from labelmend.features.columns import MAX_CHARACTERS, Column
from labelmend.features.roles import infer, restates, why_unused
from labelmend.labels.classes import MAX_CLASSES, count_labels
from labelmend.options import Options
from labelmend.parallel import Workers
from labelmend.tables import Shard, Table
from labelmend.tables.marks import held_out

SAMPLE_ROWS, SAMPLE_BYTES = 4_000, 32 << 20
SAMPLE_COPIES = 50  # of one row, at the most


@dataclass(frozen=True)
class Survey:
    shard_rows: list[int]
    counts: dict[str, Counter[str]]  # of each spelling, in each column of labels
    held: dict[str, Counter[str]]  # the same, in the held-out rows
    sample: pl.DataFrame  # the rows with the lowest hashes, so their order does not matter; none is held out

    def __add__(self, other: "Survey") -> "Survey":
        counts = {name: counts + other.counts[name] for name, counts in self.counts.items()}
        for name, spellings in counts.items():
            if len(spellings) > 10 * MAX_CLASSES:
                raise InputError(
                    f"column '{name}' holds over {len(spellings):,} different values: name the label column"
                )
        held = {name: held + other.held[name] for name, held in self.held.items()}
        return Survey(self.shard_rows + other.shard_rows, counts, held, _lowest(pl.concat([self.sample, other.sample])))

    @property
    def rows(self) -> int:
        return sum(self.shard_rows)


def survey(table: Table, options: Options, skip: list[str], workers: Workers) -> Survey:
    """`skip` names further columns that cannot be features."""
    labels = [*options.label, *filter(None, [options.trusted])]
    columns = [*labels, *_candidates(table, options, skip)]
    return reduce(
        Survey.__add__, workers.map(_survey_shard, table.shards, columns, labels, options.holdout, title="Reading")
    )


def _candidates(table: Table, options: Options, skip: list[str]) -> list[str]:
    named = [*options.text, *options.feature]
    left_out = [*options.ignore, *([] if named else [*options.jobs, *skip])]
    return [name for name in dict.fromkeys(named or table.columns) if name not in left_out]


def _survey_shard(shard: Shard, columns: list[str], labels: list[str], holdout: str | None) -> Survey:
    def counted(batch: pl.DataFrame) -> dict[str, Counter[str]]:
        return {name: count_labels(batch[name]) if len(batch) else Counter() for name in labels}

    empty = pl.DataFrame(schema={name: shard.schema[name] for name in columns})
    total = Survey([], counted(empty), counted(empty), empty)
    for batch in shard.batches([*columns, *filter(None, [holdout])]):
        held, others = empty, batch
        if holdout is not None:
            marks = pl.Series(held_out(batch[holdout]))
            held, others = batch.filter(marks), batch.filter(~marks)[empty.columns]
        total += Survey([len(batch)], counted(batch), counted(held), _lowest(others))
    return replace(total, shard_rows=[total.rows])


def _lowest(rows: pl.DataFrame) -> pl.DataFrame:
    if not rows.width:
        return rows
    hashes = rows.hash_rows().to_numpy()
    order = np.argsort(hashes)
    repeated = np.append(
        np.zeros(SAMPLE_COPIES, np.bool_), hashes[order[SAMPLE_COPIES:]] == hashes[order[:-SAMPLE_COPIES]]
    )
    lowest = rows[order[~repeated[: len(order)]][:SAMPLE_ROWS]]
    sizes = sum((_bytes(cells) for cells in lowest), np.zeros(len(lowest)))
    lowest = lowest.head(int(np.searchsorted(np.cumsum(sizes), SAMPLE_BYTES)) + 1)
    return pl.DataFrame(lowest.to_arrow(compat_level=pl.CompatLevel.oldest()))  # a copy, which frees the batch


def _bytes(cells: pl.Series) -> np.ndarray | int:
    return cells.str.len_bytes().fill_null(0).clip(0, 4 * MAX_CHARACTERS).to_numpy() if cells.dtype == pl.String else 8


def choose_features(
    table: Table, options: Options, skip: list[str], found: Survey
) -> tuple[list[Column], dict[str, str]]:
    """The feature columns, and why each other candidate is not one."""
    sample, named = found.sample, [*options.text, *options.feature]
    columns = {
        name: Column(name, "text") if name in options.text else infer(sample[name], table.decimal)
        for name in _candidates(table, options, skip)
    }
    reasons = {name: why_unused(sample[name], columns[name], table.decimal, found.rows) for name in columns}
    unused = {name: reason for name, reason in reasons.items() if reason and name not in named}
    label = options.label[0] if len(options.label) == 1 else None
    if label is not None and (doubted := [name for name in columns if name not in [*unused, *named]]):
        # Copies of a row have the same label for a reason of their own.
        distinct = sample.filter(sample[[label, *doubted]].hash_rows().is_first_distinct())
        unused |= {
            name: "restates the label" for name in doubted if restates(distinct[name], columns[name], distinct[label])
        }
    labels = None if label is None else sample[label]
    return [with_case(column, sample[name], labels) for name, column in columns.items() if name not in unused], unused
