"""The first pass over a table: its size, its classes and label sources, and the roles of its columns."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from labelmend.cleaning.options import Options
from labelmend.errors import InputError
from labelmend.features.columns import MAX_CHARACTERS, Column
from labelmend.features.roles import infer, why_unused
from labelmend.shards import Workers
from labelmend.tables import Shard, Table, count_labels
from labelmend.tables.labels import MAX_CLASSES

SAMPLE_ROWS, SAMPLE_BYTES = 4_000, 32 << 20


@dataclass(frozen=True)
class Survey:
    shard_rows: list[int]
    counts: dict[str, Counter[str]]  # of each spelling, in each column of labels
    sample: pl.DataFrame  # the rows with the lowest hashes, so their order in the file does not matter

    def __add__(self, other: "Survey") -> "Survey":
        counts = {name: counts + other.counts[name] for name, counts in self.counts.items()}
        for name, spellings in counts.items():
            if len(spellings) > 10 * MAX_CLASSES:
                raise InputError(
                    f"column '{name}' holds over {len(spellings):,} different values: name the label column"
                )
        return Survey(self.shard_rows + other.shard_rows, counts, _lowest(pl.concat([self.sample, other.sample])))

    @property
    def rows(self) -> int:
        return sum(self.shard_rows)


def survey(table: Table, options: Options, skip: list[str], workers: Workers) -> Survey:
    """`skip` names further columns that cannot be features."""
    labels = [*options.label, *filter(None, [options.trusted])]
    columns = [*labels, *_candidates(table, options, skip)]
    return reduce(Survey.__add__, workers.map(_survey_shard, table.shards, columns, labels, title="Reading"))


def _candidates(table: Table, options: Options, skip: list[str]) -> list[str]:
    named = [*options.text, *options.feature]
    left_out = [*options.ignore, *([] if named else [*options.jobs, *skip])]
    return [name for name in dict.fromkeys(named or table.columns) if name not in left_out]


def _survey_shard(shard: Shard, columns: list[str], labels: list[str]) -> Survey:
    total = Survey(
        [], {name: Counter() for name in labels}, pl.DataFrame(schema={name: shard.schema[name] for name in columns})
    )
    for batch in shard.batches(columns):
        total += Survey([len(batch)], {name: count_labels(batch[name]) for name in labels}, _lowest(batch))
    return Survey([total.rows], total.counts, total.sample)


def _lowest(rows: pl.DataFrame) -> pl.DataFrame:
    if not rows.width:
        return rows
    hashes = rows.hash_rows().to_numpy()
    kept = np.argpartition(hashes, SAMPLE_ROWS)[:SAMPLE_ROWS] if len(rows) > SAMPLE_ROWS else np.arange(len(rows))
    lowest = rows[kept[np.argsort(hashes[kept])]]
    sizes = sum((_bytes(cells) for cells in lowest), np.zeros(len(lowest)))
    lowest = lowest.head(int(np.searchsorted(np.cumsum(sizes), SAMPLE_BYTES)) + 1)
    return pl.DataFrame(lowest.to_arrow(compat_level=pl.CompatLevel.oldest()))  # a copy, which frees the batch


def _bytes(cells: pl.Series) -> np.ndarray | int:
    return cells.str.len_bytes().fill_null(0).clip(0, 4 * MAX_CHARACTERS).to_numpy() if cells.dtype == pl.String else 8


def choose_features(
    table: Table, options: Options, skip: list[str], found: Survey
) -> tuple[list[Column], dict[str, str]]:
    """The feature columns, and why each other candidate is not one."""
    columns, unused = [], {}
    labels = [found.sample[name] for name in options.label if len(options.label) == 1]
    for name in _candidates(table, options, skip):
        cells = found.sample[name]
        column = Column(name, "text") if name in options.text else infer(cells, table.decimal)
        named = name in options.text or name in options.feature
        if not named and (reason := why_unused(cells, column, table.decimal, found.rows, labels)):
            unused[name] = reason
        else:
            columns.append(column)
    return columns, unused
