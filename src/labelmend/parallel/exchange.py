"""Move rows between shards through shared storage, so that they never pass through the client."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from labelmend.store import new_file

BLOCK_ROWS = 131_072


class Partitions(NamedTuple):
    """Rows sorted by their receiver."""

    rows: pa.RecordBatch | None
    receivers: np.ndarray

    @classmethod
    def of(cls, rows: pl.DataFrame, receivers: np.ndarray) -> "Partitions":
        if not len(rows):
            return cls(None, receivers)
        ordered = rows[np.argsort(receivers.astype(np.uint16), kind="stable")].rechunk()
        # The oldest layout, since a slice of string views would be written with all of its parent's text.
        return cls(ordered.to_arrow(compat_level=pl.CompatLevel.oldest()).to_batches()[0], receivers)


@dataclass(frozen=True)
class Exchange:
    """Each sender writes one file, in which any receiver can find its own rows without reading the rest."""

    folder: Path
    senders: int
    receivers: int

    def _path(self, sender: int) -> Path:
        return self.folder / f"{sender}.arrow"

    def sent(self, sender: int) -> bool:
        """Whether this sender finished, perhaps in an earlier, interrupted run."""
        return self._path(sender).exists()

    def send(self, sender: int, parcels: Iterable[Partitions]) -> None:
        with new_file(self._path(sender), overwrite=True) as draft, draft.open("wb") as file:
            writer = None
            for batch, receivers in parcels:
                if batch is None:
                    continue
                writer = writer or pa.ipc.new_file(file, batch.schema)
                sizes = np.bincount(receivers, minlength=self.receivers)
                for start, size in zip(np.cumsum(sizes) - sizes, sizes, strict=True):
                    writer.write_batch(batch.slice(start, size))
            if writer:
                writer.close()

    def receive(self, receiver: int) -> pl.DataFrame:
        parts = []
        for path in filter(lambda path: path.stat().st_size, map(self._path, range(self.senders))):
            with path.open("rb") as file:
                reader = pa.ipc.open_file(file)
                parts += [reader.get_batch(at) for at in range(receiver, reader.num_record_batches, self.receivers)]
        return pl.DataFrame(pa.Table.from_batches(parts))


@dataclass(frozen=True)
class Blocks:
    """A folder of Parquet files that holds a value for each row of a table, in the table's order."""

    folder: Path
    rows: int

    def __len__(self) -> int:
        return -(-self.rows // BLOCK_ROWS)

    def _path(self, block: int) -> Path:
        return self.folder / f"{block:06}.parquet"

    def write(self, block: int, rows: pl.DataFrame) -> None:
        with new_file(self._path(block), overwrite=True) as draft, draft.open("wb") as file:
            rows.write_parquet(file, compression="lz4", statistics=False)

    def fill(self, batches: Iterable[pl.DataFrame]) -> None:
        """Write all the blocks, from batches of any size."""
        block, waiting = 0, None
        for batch in batches:
            waiting = batch if waiting is None else pl.concat([waiting, batch])
            while len(waiting) >= BLOCK_ROWS:
                self.write(block, waiting.head(BLOCK_ROWS))
                block, waiting = block + 1, waiting.slice(BLOCK_ROWS)
        if waiting is not None and len(waiting):
            self.write(block, waiting)

    def read(self, block: int, columns: list[str] | None = None) -> pl.DataFrame:
        with self._path(block).open("rb") as file:
            return pl.read_parquet(file.read(), columns=columns)

    def slice(self, start: int, length: int, columns: list[str] | None = None) -> pl.DataFrame:
        first = min(start // BLOCK_ROWS, len(self) - 1)
        blocks = range(first, max((start + length - 1) // BLOCK_ROWS, first) + 1)
        return pl.concat([self.read(block, columns) for block in blocks]).slice(start - first * BLOCK_ROWS, length)
