"""The label source of `--label`: columns of the table, one for each source."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from labelmend.features.sparse import as_lists
from labelmend.labels.ballots import LabelCounts, ballots_of
from labelmend.labels.classes import Classes
from labelmend.labels.votes import Sources
from labelmend.options import Options
from labelmend.tables import Table
from labelmend.tables.table import Data


@dataclass(frozen=True)
class LabelColumns:
    columns: list[str]

    @classmethod
    def open(cls, options: Options, votes: Data) -> "LabelColumns | None":
        return cls(options.label) if options.label else None

    @property
    def name(self) -> str:
        return self.columns[0]

    def label_counts(self, table: Table, counts: LabelCounts, held: LabelCounts) -> tuple[LabelCounts, LabelCounts]:
        return {name: counts[name] for name in self.columns}, held

    def prepare(self, table: Table, sources: Sources, classes: Classes, folder: Path) -> int:
        return 0

    def votes(self, batch: pl.DataFrame, start: int, sources: Sources, classes: Classes, folder: Path) -> pl.Series:
        own = [(at, name) for at, name in enumerate(sources.names) if name in self.columns]
        ballots = np.column_stack([ballots_of(sources, at, classes.encode(batch[name])) for at, name in own])
        return as_lists(ballots[ballots >= 0], np.count_nonzero(ballots >= 0, axis=1))
