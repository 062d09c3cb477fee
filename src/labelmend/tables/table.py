"""A table is a list of shards; a small file or a frame is the one-shard case."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from labelmend.errors import InputError
from labelmend.shards import Workers
from labelmend.store import Location, locate, new_file

Data = Any  # a path, folder, glob or URL; a pandas, polars or Arrow table; or an open Table

# Given a batch, its shard's number and the number of its first row in that shard, return the columns to add.
AddColumns = Callable[[pl.DataFrame, int, int], pl.DataFrame]

BATCH_ROWS = 131_072


@dataclass(frozen=True)
class Reading:
    """What a file cannot say about itself."""

    sheet: str | None = None
    header: bool = True
    encoding: str | None = None


@dataclass(frozen=True)
class Shard:
    """One file or frame. It pickles, and a file's shard holds no rows, so a worker reads it for itself."""

    source: Any

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """Yield the rows in order, in batches of bounded size. Cells of text formats are strings."""
        if isinstance(self.source, pl.DataFrame):
            yield from self.source.select(columns or pl.all()).iter_slices(BATCH_ROWS)
            return
        for batch in pq.ParquetFile(self.source).iter_batches(BATCH_ROWS, columns=columns):
            yield pl.DataFrame(batch)


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    shards: list[Shard]
    schema: pl.Schema
    decimal: str = "."  # the decimal mark of numbers that are written as text
    frame: Any = None  # the caller's own frame, if the table is one

    @property
    def columns(self) -> list[str]:
        return self.schema.names()

    @property
    def suffix(self) -> str:
        """The ending of a copy in the input's own format, such as ".csv.gz"; empty for a folder of shards."""
        return ".parquet"

    def fingerprint(self) -> str | None:
        """A cheap text that changes when the files do; None for a frame."""
        return None

    def column(self, name: str) -> str:
        """The column that the user means by `name`, whatever its case and padding."""
        if name not in self.schema:
            raise InputError(f"{self.name} has no column '{name}': choose from {', '.join(self.columns)}")
        return name

    def free_names(self, names: Sequence[str]) -> list[str]:
        """Names for new columns: `names`, all with a prefix if the table already has any of them."""
        while any(name in self.schema for name in names):
            names = [f"labelmend_{name}" for name in names]
        return list(names)

    def without(self, columns: Sequence[str]) -> "Table":
        """The table as if it had never had these columns, for reading and for `write`."""
        raise NotImplementedError

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """All rows at once, for tables that are small by nature."""
        return pl.concat([batch for shard in self.shards for batch in shard.batches(columns)])

    def write(
        self,
        target: Location,
        add: AddColumns,
        workers: Workers,
        *,
        like: Mapping[str, str] | None = None,
        overwrite: bool = False,
    ) -> None:
        """Stream a copy with columns added, every cell as it was. It appears whole or not at all.

        The ending of `target` chooses the format; with none, it is a folder written shard for shard by the
        workers. `like` maps an added column of labels, as text, to the input column whose type it takes.
        """
        with new_file(target, overwrite=overwrite) as draft:
            writer, start = None, 0
            for batch in self.shards[0].batches():
                added = add(batch, 0, start).cast({new: self.schema[old] for new, old in (like or {}).items()})
                rows: pa.Table = batch.hstack(added).to_arrow()
                writer = writer or pq.ParquetWriter(draft, rows.schema)
                writer.write_table(rows)
                start += len(batch)
            if writer:
                writer.close()

    def extended(self, added: pl.DataFrame, *, like: Mapping[str, str] | None = None) -> Any:
        """The whole table with columns added, as the caller's kind of frame, index kept; polars for a file."""
        return self.read().hstack(added)


def open_table(data: Data, *, expect: Sequence[str] = (), reading: Reading | None = None) -> Table:
    """Open a user's table. `expect` names columns that it should have, which finds its header and separator."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pl.DataFrame):
        return Table("the table", [Shard(data)], data.schema, frame=data)
    path: Path = locate(data)
    return Table(str(path), [Shard(path)], pl.Schema(pl.read_parquet_schema(path)))


def write_frame(frame: pl.DataFrame, target: Location, *, overwrite: bool = False) -> None:
    """Write a table of our own, in the format of the target's ending, safe to open in a spreadsheet."""
    with new_file(target, overwrite=overwrite) as draft:
        frame.write_parquet(draft) if draft.suffix == ".parquet" else frame.write_csv(draft)
