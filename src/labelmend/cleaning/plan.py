"""Settle what is to be done with a table, before any costly work."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from operator import or_
from pathlib import Path

import numpy as np
import polars as pl

from labelmend.cleaning.extras import Extras
from labelmend.cleaning.probabilities import Probabilities, probability_columns
from labelmend.cleaning.spellings import cased_labels
from labelmend.cleaning.survey import Survey, choose_features, survey
from labelmend.errors import InputError
from labelmend.features.columns import Column, content_keys, prepare
from labelmend.features.encoders import Encoder
from labelmend.labels.ballots import number_ballots
from labelmend.labels.classes import Classes
from labelmend.labels.registry import LabelSource, open_label_sources
from labelmend.labels.votes import Sources
from labelmend.options import Options
from labelmend.parallel import Workers
from labelmend.parallel.exchange import Blocks
from labelmend.runs.answers import NO_ANSWERS
from labelmend.tables import Table
from labelmend.tables.marks import held_out
from labelmend.tasks.decisions import COLUMNS
from labelmend.tasks.registry import Task, task_for

MIN_ROWS = 10
RESUMABLE_ROWS = 500_000


@dataclass(frozen=True)
class Plan:
    table: Table
    options: Options
    scratch: Path
    shard_starts: list[int]  # and, last, the number of rows
    task: Task
    classes: Classes
    sizes: np.ndarray  # the votes for each class that is learned
    sources: Sources
    learned: Sources | None  # the sources without the held-out rows, if there are such rows
    columns: list[Column]  # the table's own feature columns
    unused: dict[str, str]  # columns that were not made features, and why
    row_cells: float  # characters and numbers in a typical row
    answers: pl.DataFrame  # from review: `row`, `label`, `random`
    label_sources: list[LabelSource]
    votes_folder: Path
    stray_votes: int
    probabilities: Probabilities | None
    encoder: Encoder | None
    threads: int  # that one shard's task may use

    @property
    def rows(self) -> int:
        return self.shard_starts[-1]

    @property
    def resumable(self) -> bool:
        """Whether the job is long enough for what was learned to be worth saving."""
        return self.rows >= RESUMABLE_ROWS

    @property
    def features(self) -> list[Column]:
        """What labelmend's own models read: the feature columns, and the encoder's vectors."""
        if not self.options.builtin:
            return []
        return self.encoder.with_vectors(self.columns) if self.encoder else self.columns

    def encoded(self, rows: pl.DataFrame) -> pl.DataFrame:
        """From the prepared `columns` to the `features`."""
        if self.encoder:
            rows = self.encoder.add_vectors(rows, self.columns, self.threads)
        return pl.DataFrame([rows[column.name] for column in self.features])

    @property
    def key_columns(self) -> list[Column]:
        """The columns whose content identifies a row. With no features, its id does; with no id either, its place."""
        return self.columns or [Column(name, "category") for name in filter(None, [self.options.id])]

    def votes(self, batch: pl.DataFrame, start: int) -> pl.Series:
        """Each row's list of ballots."""
        lists = [own.votes(batch, start, self.sources, self.classes, self.votes_folder) for own in self.label_sources]
        return reduce(lambda first, second: first.list.concat(second), lists)

    def keys(self, batch: pl.DataFrame, features: pl.DataFrame, rows: np.ndarray) -> np.ndarray:
        if not self.key_columns:
            return content_keys(pl.Series(rows).cast(pl.String).to_frame())
        return content_keys(features if self.columns else prepare(batch, self.key_columns))


def make_plan(
    table: Table, options: Options, extras: Extras, workers: Workers, scratch: Path, answers: pl.DataFrame = NO_ANSWERS
) -> Plan:
    options = options.spelled_by(table.column)
    label_sources = open_label_sources(options, extras.votes)
    skip = [*probability_columns(table, extras.probabilities), *_earlier_output(table)]
    found = survey(table, options, skip, workers)
    if found.rows < MIN_ROWS:
        raise InputError(f"{table.name} has {found.rows} rows: labelmend needs {MIN_ROWS} or more to learn from")
    said = [workers.call(source.label_counts, table, found.counts, found.held) for source in label_sources]
    label_counts, held = (reduce(or_, parts) for parts in zip(*said, strict=True))
    # Nothing of a held-out row may reach the fit, so the classes that only such rows have come last, and are cut off.
    unheld = {name: counts - held.get(name, Counter()) for name, counts in label_counts.items()}
    given = sum(unheld.values(), Counter[str]())
    if not given and any(label_counts.values()):
        raise InputError("every row with a label is held out: leave some to learn from")
    columns, unused = choose_features(table, options, skip, found)
    sample = prepare(found.sample, columns, table.decimal)
    checked = _checked(table, options, found, answers)
    cased = cased_labels(found.sample[options.label[0]], sample, columns) if len(options.label) == 1 else set()
    task = task_for(unheld)
    learned = task.parse(unheld, checked[0], label_sources[0].name, cased)
    classes = learned.with_others([*checked[1], *(name for counts in label_counts.values() for name in counts)])
    sources = number_ballots(label_counts, classes)
    own = extras.probabilities is not None or extras.estimator is not None
    if not columns and not own and len(sources.names) == 1:
        reasons = "".join(f"; '{name}': {reason}" for name, reason in unused.items())
        raise InputError(f"{table.name} has no column to learn from{reasons}. Name one with --text or --feature")
    if (options.encoder or extras.graph is not None) and not any(column.role == "text" for column in columns):
        raise InputError(f"{'--encoder' if options.encoder else '--graph'} reads text: name a column with --text")
    if not options.builtin and (not own or options.encoder or extras.graph is not None):
        raise InputError("--no-builtin uses your probabilities alone: give them, and no --encoder or --graph")
    vetted = extras.vetted or extras.estimator is not None
    strays = sum(workers.call(source.prepare, table, sources, classes, scratch) for source in label_sources)
    encoder = Encoder.open(options.encoder) if options.encoder else None
    row_cells = sum(
        sample[c.name].str.len_chars().fill_null(0).to_numpy().mean() if c.role in ("text", "terms") else c.width
        for c in columns
    )
    return Plan(
        table=table,
        options=options,
        scratch=scratch,
        shard_starts=[0, *accumulate(found.shard_rows)],
        task=task,
        classes=classes,
        sizes=np.bincount(classes.encode(pl.Series(list(given))), list(given.values()), len(learned)),
        sources=sources,
        learned=None if options.holdout is None else number_ballots(unheld, learned),
        columns=columns,
        unused=unused,
        row_cells=row_cells + (encoder.width if encoder else 0) + own * len(classes),
        answers=answers,
        label_sources=label_sources,
        votes_folder=scratch,
        stray_votes=strays,
        probabilities=Probabilities(Blocks(scratch / "probabilities", found.rows), classes, vetted) if own else None,
        encoder=encoder,
        threads=1 if workers.remote else max(workers.count // len(table.shards), 1),
    )


def _checked(table: Table, options: Options, found: Survey, answers: pl.DataFrame) -> tuple[set[str], set[str]]:
    """The checked labels of the rows that are learned from, and of all rows."""
    name, held = options.trusted or "", np.zeros(len(answers), np.bool_)
    if options.holdout is not None and len(answers):
        held = held_out(table.read([options.holdout]).to_series().gather(answers["row"]))
    counts, held_counts = (part.get(name, Counter()) for part in (found.counts, found.held))
    return {*counts - held_counts, *answers["label"].filter(~held)}, {*counts, *answers["label"]}


def _earlier_output(table: Table) -> list[str]:
    """The columns that an earlier run added. They come from the labels, so they must not be evidence about them."""
    prefixes = {name.removesuffix(COLUMNS[0]) for name in table.columns if name.endswith(COLUMNS[0])}
    return [prefix + name for prefix in prefixes for name in COLUMNS]
