"""The kinds of label source. A run uses every one that its options ask for."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import polars as pl

from labelmend.errors import InputError
from labelmend.labels.ballots import LabelCounts
from labelmend.labels.classes import Classes
from labelmend.labels.columns import LabelColumns
from labelmend.labels.vote_table import VoteTable
from labelmend.labels.votes import Sources
from labelmend.options import Options
from labelmend.tables import Table
from labelmend.tables.table import Data


class LabelSource(Protocol):
    @property
    def name(self) -> str:
        """For messages."""

    def label_counts(self, table: Table, counts: LabelCounts, held: LabelCounts, /) -> tuple[LabelCounts, LabelCounts]:
        """How often each source gives each label: in all rows, and in the held-out ones.

        `counts` and `held` have that already for the table's own columns of labels.
        """

    def prepare(self, table: Table, sources: Sources, classes: Classes, folder: Path, /) -> int:
        """Do once what `votes` needs, in a scratch folder. Return the number of votes that are for no row."""

    def votes(self, batch: pl.DataFrame, start: int, sources: Sources, classes: Classes, folder: Path, /) -> pl.Series:
        """Each row's list of ballots. `batch` has the features and the columns that the options name."""


LABEL_SOURCES: list[Callable[[Options, Data], LabelSource | None]] = [LabelColumns.open, VoteTable.open]


def open_label_sources(options: Options, votes: Data) -> list[LabelSource]:
    if bool(options.label) == (votes is not None):
        raise InputError("give the labels one way: name their column with --label, or a table of them with --votes")
    return [source for open_source in LABEL_SOURCES if (source := open_source(options, votes))]
