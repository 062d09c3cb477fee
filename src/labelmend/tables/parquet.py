"""Parquet. A copy passes through Arrow alone, and so keeps types and metadata that polars has no word for."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl
import pyarrow as pa

from labelmend.errors import InputError
from labelmend.tables.frames import append_arrow, from_arrow
from labelmend.tables.source import (
    BATCH_BYTES,
    BATCH_ROWS,
    File,
    Layout,
    Part,
    Reading,
    check_width,
    open_bytes,
    slices,
)

PIECE_ROWS = 16_384  # read at a time, since a row group's average says little about a run of long documents in it
BUFFER_BYTES = 2**18  # a column; with no buffer, a whole row group is read at once
DICTIONARY_BYTES = 2**16  # room for thousands of labels, while little time is lost on a column of unique texts
CODECS = {"UNCOMPRESSED": "none", "GZIP": "gzip", "BROTLI": "brotli", "ZSTD": "zstd"}


class Parquet(File):
    endings = (".parquet", ".pq", ".parq")

    def __init__(self, path: Path, expect: Sequence[str], reading: Reading) -> None:
        super().__init__(path, expect, reading)
        with self._open() as file:
            self.fields, self.empty = file.schema_arrow, file.metadata.num_rows == 0
            codec = "" if self.empty else file.metadata.row_group(0).column(0).compression
        self.compression = CODECS.get(codec, "snappy")
        check_width(len(self.fields), path)
        if len(set(self.fields.names)) < len(self.fields):
            twice = max(self.fields.names, key=self.fields.names.count)
            raise InputError(f"{path} has two columns named '{twice}': rename one")
        self.schema = from_arrow(pa.Table.from_batches([], self.fields)).schema

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        with open_bytes(self.path) as file:
            yield ParquetFile(file, buffer_size=BUFFER_BYTES, pre_buffer=False)

    @property
    def manner(self) -> object:
        return self.fields

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return map(from_arrow, self._tables(columns))

    def originals(self, columns: Sequence[str], needs: Sequence[str]) -> Iterator[tuple[Any, pl.DataFrame]]:
        return ((rows, from_arrow(rows.select(needs))) for rows in self._tables(columns))

    def _tables(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Join small pieces into batches, which copies nothing."""
        held: list[pa.RecordBatch] = []
        rows = size = 0
        for piece in self._pieces(columns):
            rows, size = rows + len(piece), size + piece.nbytes
            if held and (rows > BATCH_ROWS or size > BATCH_BYTES):
                yield pa.Table.from_batches(held)
                held, rows, size = [], len(piece), piece.nbytes
            held.append(piece)
        if held:
            yield pa.Table.from_batches(held)

    def _pieces(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        with self._open() as file:
            for number in range(file.num_row_groups):
                group = file.metadata.row_group(number)
                rows = min(max(BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1), 1), PIECE_ROWS)
                for piece in file.iter_batches(rows, [number], list(columns), use_threads=False):
                    yield from slices(piece.select(columns))

    @staticmethod
    def write(file: IO[bytes], parts: Iterable[Part], layout: Layout) -> None:
        from pyarrow.parquet import ParquetWriter

        compression = layout.model.compression if layout.model else "snappy"
        with ExitStack() as stack:
            writer = None
            for rows, added in parts:
                table = append_arrow(rows if layout.model else rows.to_arrow(), added, layout.like)
                writer = writer or stack.enter_context(
                    ParquetWriter(
                        file, table.schema, compression=compression, dictionary_pagesize_limit=DICTIONARY_BYTES
                    )
                )
                writer.write_table(table)
