"""One file or frame of a table, read in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from labelmend.tables.source import File, Source, blame, pick
from labelmend.tables.values import as_text


@dataclass(frozen=True)
class Shard:
    """One file or frame. It pickles, and a file's shard holds no rows, so a worker reads it for itself."""

    source: Source
    schema: pl.Schema  # the table's, which every batch is given

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """Yield the rows in order, in batches of bounded size. Cells of CSV and Excel are strings.

        With `columns`, only those are read, in that order; with an empty list, a batch has only its length.
        """
        columns = list(self.schema if columns is None else dict.fromkeys(columns))
        with blame(self.name):
            for batch in self.source.batches(self._present(columns) or self.source.schema.names()[:1]):
                yield self._conform(batch, columns)

    @property
    def name(self) -> str:
        return str(self.source.path) if isinstance(self.source, File) else "the table"

    def originals(self, needs: Sequence[str]) -> Iterator[tuple[Any, pl.DataFrame]]:
        assert isinstance(self.source, File)
        with blame(self.name):
            for rows, batch in self.source.originals(self._own_columns(), self._present(needs)):
                yield rows, self._conform(batch, needs)

    def _own_columns(self) -> list[str]:
        return [name for name in self.source.schema if name in self.schema]

    def _present(self, columns: Sequence[str]) -> list[str]:
        return [name for name in columns if name in self.source.schema]

    def _conform(self, batch: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        types = batch.schema
        for name in columns:
            if types.get(name) != (dtype := self.schema[name]):
                cells = batch[name] if name in types else pl.repeat(None, len(batch), eager=True).alias(name)
                batch = batch.with_columns(as_text(cells) if dtype == pl.String else cells.cast(dtype))
        return pick(batch, columns)
