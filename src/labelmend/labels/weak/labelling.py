"""Run the labelers over a table, and gather the labelled rows that a dictionary is induced from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from labelmend.features.columns import content_keys
from labelmend.labels.classes import Classes, count_labels
from labelmend.labels.weak import coverage
from labelmend.labels.weak.induction import Induced, induce
from labelmend.labels.weak.rules import Rules
from labelmend.labels.weak.sources import Labeler, label_texts
from labelmend.options import as_list
from labelmend.parallel import Workers
from labelmend.tables import Shard, Table, as_text, in_pieces

PIECE_ROWS = 16_384
INDUCED_FROM = 100_000  # labelled rows at most; they are those of the lowest hashes


@dataclass(frozen=True)
class Labelling:
    labelers: Mapping[str, Labeler]
    texts: Sequence[str]
    threads: int  # for one batch

    def __call__(self, batch: pl.DataFrame, _shard: int = 0, _start: int = 0) -> pl.DataFrame:
        return in_pieces(self._piece, batch, rows=PIECE_ROWS, threads=self.threads, title="Labelling")

    def _piece(self, rows: pl.DataFrame) -> pl.DataFrame:
        return label_texts(self.labelers, _joined(rows, self.texts))

    def tally(self, batch: pl.DataFrame, trusted: str | None) -> coverage.Tally:
        """Count the labels that `batch` holds. Where rules gave none, they are asked whether they disagreed."""
        for name, rules in self.labelers.items():
            if isinstance(rules, Rules):
                labels = as_text(batch[name])
                silent = labels.is_null().arg_true()
                split = silent.filter(rules.conflicts(_joined(batch[silent], self.texts)))
                batch = batch.with_columns(labels.scatter(split, coverage.CONFLICT).alias(name))
        return coverage.tally(batch, list(self.labelers), trusted)


def _joined(batch: pl.DataFrame, texts: Sequence[str]) -> pl.Series:
    cells = [as_text(batch[name]) for name in texts]
    return pl.select(text=pl.concat_str(cells, separator="\n", ignore_nulls=True)).to_series()


def tally_shard(shard: Shard, add: Labelling, trusted: str | None) -> coverage.Tally:
    batches = shard.batches([*add.labelers, *add.texts, *as_list(trusted)])
    return sum((add.tally(batch, trusted) for batch in batches), Counter())


def induce_from(table: Table, texts: list[str], trusted: str, workers: Workers) -> Induced:
    sample = _NO_SAMPLE
    for part in workers.map(_labelled_rows, table.shards, texts, trusted, title="Reading the labelled rows"):
        sample = _lowest(sample, part)
    classes = Classes.from_counts(count_labels(sample["label"]), trusted)
    return induce(sample["text"], classes.encode(sample["label"]), classes)


_NO_SAMPLE = pl.DataFrame(schema={"text": pl.String, "label": pl.String, "key": pl.UInt64})


def _labelled_rows(shard: Shard, texts: list[str], trusted: str) -> pl.DataFrame:
    sample = _NO_SAMPLE
    for batch in shard.batches([*texts, trusted]):
        rows = pl.DataFrame({"text": _joined(batch, texts), "label": as_text(batch[trusted])})
        rows = rows.filter(pl.col("label").str.strip_chars() != "")
        sample = _lowest(sample, rows.with_columns(key=content_keys(rows.select("text"))))
    return sample


def _lowest(*samples: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(samples).unique(["key", "label"]).bottom_k(INDUCED_FROM, by=["key", "label"])
