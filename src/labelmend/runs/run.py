"""A run folder: the cleaned table, and what is needed to review it or decide again."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from pathlib import Path

import numpy as np
import polars as pl

from labelmend import store
from labelmend.errors import InputError
from labelmend.features.columns import Column, content_keys, prepare
from labelmend.labels.classes import Classes
from labelmend.options import Options
from labelmend.parallel import Workers
from labelmend.parallel.exchange import Blocks
from labelmend.runs.columns import AddDecisions
from labelmend.runs.preview import Preview, RowCollector
from labelmend.runs.summary import Summary, outcome
from labelmend.runs.tallies import Tally
from labelmend.store import schemas, stored
from labelmend.tables import Shard, Table, as_text, open_table
from labelmend.tasks.registry import task_named

KIND = "run"
SUMMARY_FILE, REPORT_FILE, SETTINGS_FILE = "summary.json", "report.html", "settings.json"
VERDICTS, VOTES_FILE, PROBABILITIES, GRAPH = "verdicts", "votes.parquet", "probabilities", "graph"
PREVIEW, APPLIED_FILE = "excerpt", "applied.json"


@stored(schemas.RunSettings)
@dataclass(frozen=True)
class Settings:
    """What `settings.json` holds."""

    task: str
    options: Options
    classes: Classes
    columns: list[Column]  # the features
    key_columns: list[Column]  # whose content identifies a row in an answer
    shard_starts: list[int]
    cleaned: str  # the name of the cleaned file or folder
    added: list[str]  # the names of our five columns in it
    like: str | None  # the column whose type the labels take

    def decide(self, verdicts: pl.DataFrame) -> pl.DataFrame:
        return task_named(self.task).decide(verdicts, self.options.min_confidence)

    def output_columns(self, verdicts: pl.DataFrame) -> pl.DataFrame:
        return task_named(self.task).columns(self.decide(verdicts), self.classes)


@dataclass(frozen=True)
class Run:
    folder: Path
    settings: Settings

    @classmethod
    def open(cls, place: store.Location) -> "Run":
        folder = store.open_folder(place, KIND)
        return cls(folder, store.read_json(folder / SETTINGS_FILE, schemas.RunSettings))

    @property
    def summary(self) -> Summary:
        return store.read_json(self.folder / SUMMARY_FILE)

    @property
    def verdicts(self) -> Blocks:
        return Blocks(self.folder / VERDICTS, self.settings.shard_starts[-1])

    @cached_property
    def preview(self) -> Preview:
        return Preview(self.folder / PREVIEW)

    @cached_property
    def cleaned(self) -> Table:
        return open_table(self.folder / self.settings.cleaned, expect=self.settings.added)

    @property
    def table(self) -> Table:
        """The input, as the cleaned table holds it."""
        return self.cleaned.without(self.settings.added)

    @property
    def decisions(self) -> AddDecisions:
        settings = self.settings
        return AddDecisions(self.verdicts, settings.shard_starts, settings.output_columns, settings.added)

    @property
    def like(self) -> dict[str, str]:
        return dict.fromkeys(self.settings.added[:2], self.settings.like) if self.settings.like is not None else {}

    def check_unchanged(self, workers: Workers) -> None:
        """Refuse a cleaned table whose rows no longer line up with the verdicts."""
        shards, starts = self.cleaned.shards, self.settings.shard_starts
        spans = zip(shards, starts, starts[1:], strict=False)
        if len(shards) != len(starts) - 1 or not all(workers.map(_lines_up, spans, self, title="Comparing")):
            raise InputError(
                f"{self.cleaned.name} was edited or sorted after the run: clean it again, into another folder"
            )

    def write(
        self, table: Table, description: Summary, workers: Workers, collector: RowCollector | None = None
    ) -> None:
        """Given the verdicts, write the cleaned table, the summary and the settings."""
        settings, threshold = self.settings, self.settings.options.min_confidence
        extend, needs = (collector, collector.columns) if collector else (self.decisions, [])
        table.write(self.folder / settings.cleaned, extend, workers, like=self.like, needs=needs)
        tally = reduce(
            add, workers.map(Tally.of, range(len(self.verdicts)), self.verdicts, settings.decide, title="Summing up")
        )
        store.write_json(
            self.folder / SUMMARY_FILE,
            description | outcome(tally, settings.classes, threshold, description["support"]),
        )
        store.write_json(self.folder / SETTINGS_FILE, settings)


def _lines_up(span: tuple[Shard, int, int], run: Run) -> bool:
    """Whether a shard of the cleaned table holds the same rows as ever, with the same labels and decisions."""
    (shard, start, stop), settings = span, run.settings
    (clean_label, _, _, action, _), encode = settings.added, settings.classes.encode
    for batch in shard.batches([clean_label, action, *(column.name for column in settings.key_columns)]):
        if start + len(batch) > stop:
            return False
        written = run.decisions.rows(start, len(batch))
        same = [as_text(batch[action]).equals(written[action])]
        same.append(np.array_equal(encode(batch[clean_label]), encode(written[clean_label])))
        if settings.key_columns and len(batch):
            keys = content_keys(prepare(batch, settings.key_columns, run.cleaned.decimal))
            same.append(np.array_equal(keys, run.verdicts.slice(start, len(batch), ["key"])["key"].to_numpy()))
        if not all(same):
            return False
        start += len(batch)
    return start == stop
