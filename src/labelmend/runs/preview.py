"""The few thousand rows of a run that the report and the review show, so that neither has to read the table."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from labelmend import store
from labelmend.features.columns import MAX_CHARACTERS
from labelmend.tables import as_text
from labelmend.tables.source import pick
from labelmend.tables.writing import AddColumns

VERDICTS_FILE, CELLS_FILE, PIECES = "verdicts.parquet", "cells.parquet", "pieces"
ROUND_ROWS = 200  # that are worth checking before the answers are applied


SETTLING_ROWS = 20  # of the pending suggestions, which are enough to settle them all


def risk(verdicts: pl.DataFrame) -> np.ndarray:
    """The chance that a row's label is still wrong after cleaning; -1 where a person has settled it."""
    held = pl.col("hold").is_not_null()
    chance = pl.when(held).then(pl.col("error_probability").fill_null(1)).otherwise(1 - pl.col("confidence"))
    return verdicts.select(pl.when("trusted").then(-1).otherwise(chance)).to_series().to_numpy()


@dataclass(frozen=True)
class RowCollector:
    """Stands between `Table.write` and what it adds, and sets aside the cells of some rows as they pass."""

    add: AddColumns
    rows: np.ndarray
    columns: list[str]
    shard_starts: list[int]
    folder: Path

    def __call__(self, batch: pl.DataFrame, shard: int, start: int) -> pl.DataFrame:
        first = self.shard_starts[shard] + start
        caught = self.rows[slice(*np.searchsorted(self.rows, [first, first + len(batch)]))] - first
        if len(caught) and batch.width:
            cells = batch[caught].with_columns(pl.selectors.string().str.slice(0, MAX_CHARACTERS))
            piece = self.folder / PIECES / f"{first:015}.arrow"
            with store.new_file(piece, overwrite=True) as draft, draft.open("wb") as file:
                cells.write_ipc(file, compat_level=pl.CompatLevel.oldest())
        return self.add(batch, shard, start)


@dataclass(frozen=True)
class Preview:
    """The stored preview: `verdicts` and `cells` hold the same rows, in the table's order."""

    folder: Path

    def write(self, verdicts: pl.DataFrame) -> None:
        """Store the verdicts, and gather the cells that were caught."""
        pieces = sorted((self.folder / PIECES).glob("*.arrow"))
        self.folder.mkdir(exist_ok=True)
        frames = {VERDICTS_FILE: verdicts}
        if pieces:
            frames[CELLS_FILE] = pl.concat([pl.read_ipc(piece.read_bytes()) for piece in pieces])
        for name, frame in frames.items():
            with (self.folder / name).open("wb") as file:
                frame.write_parquet(file, compression="lz4", statistics=False)
        store.remove(self.folder / PIECES)

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        """With `at`, each row's place in the preview."""
        return pl.read_parquet((self.folder / VERDICTS_FILE).read_bytes()).with_row_index("at")

    @cached_property
    def cells(self) -> pl.DataFrame:
        path = self.folder / CELLS_FILE
        return pl.read_parquet(path.read_bytes()) if path.exists() else pl.DataFrame(height=len(self.verdicts))

    def text(self, at: pl.Series, columns: list[str]) -> pl.DataFrame:
        """Some cells of some rows, as strings."""
        if not columns:
            return pl.DataFrame(height=len(at))
        return pl.DataFrame([as_text(cells).alias(cells.name) for cells in pick(self.cells, columns)[at]])
