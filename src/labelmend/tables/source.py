"""What every format has in common: the limits, and the methods that a `Table` calls."""

import gzip
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar, cast

import polars as pl
import pyarrow as pa

from labelmend.errors import InputError

BATCH_ROWS = 131_072
BATCH_BYTES = 32 * 2**20
MAX_COLUMNS = 20_000
MAX_ROW_BYTES = 64 * 2**20  # in a text file; a longer row is nearly always a quote that was left open

GZIP_MAGIC = b"\x1f\x8b"

# A batch of the input, as a frame or as `Source.originals` gave it, and the columns to add to it.
Part = tuple[Any, pl.DataFrame]


@dataclass(frozen=True)
class Reading:
    """What a file cannot say about itself."""

    sheet: str | None = None
    header: bool = True
    encoding: str | None = None


@dataclass(frozen=True)
class Layout:
    """How to write one file."""

    ending: str
    columns: Sequence[str]  # the input's, before those that are added
    like: Mapping[str, str]
    decimal: str = "."
    model: Any = None  # the source whose manner is kept, if the rows are its originals
    ours: bool = False  # a table of our own, for people to open in a spreadsheet


class LabelTypeMismatch(Exception):
    """The added column that this names holds a label which the type chosen for it cannot."""


class Source(ABC):
    """One file or frame. A file's source holds no rows."""

    schema: pl.Schema
    empty: bool
    decimal = "."
    sparse: ClassVar[bool] = False  # whether a column with no values leaves no trace in the file

    @abstractmethod
    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Yield one or more columns, in batches of bounded size."""


class File(Source):
    """A file in one format, which can also be written."""

    endings: ClassVar[tuple[str, ...]]  # those that it writes, the usual one first

    def __init__(self, path: Path, expect: Sequence[str], reading: Reading) -> None:
        self.path, self.reading = path, reading
        self.ending = ending_of(path) if ending_of(path) in self.endings else self.endings[0]

    @property
    def manner(self) -> object:
        """Equal for files whose originals can share one copy."""
        return None

    @abstractmethod
    def originals(self, columns: Sequence[str], needs: Sequence[str]) -> Iterator[tuple[Any, pl.DataFrame]]:
        """Yield batches of `columns` in whatever form loses nothing, each beside a frame of `needs`."""

    @staticmethod
    @abstractmethod
    def write(file: IO[bytes], parts: Iterable[Part], layout: Layout) -> None:
        """Write one or more parts."""


def ending_of(path: Path) -> str:
    """The ending that tells the format: ".csv" for "a.CSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def pick(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Select by literal names, where `select` takes "*" for a pattern. With no columns, the length is kept."""
    return frame[list(columns)] if columns else pl.DataFrame(height=len(frame))


def slices(rows: Any) -> Iterator[Any]:
    """Cut a polars or Arrow table into batches, halving those that long documents make too large."""
    for start in range(0, len(rows), BATCH_ROWS):
        batch = rows.slice(start, BATCH_ROWS)
        if len(batch) > 1 and _size(batch) > BATCH_BYTES:
            yield from slices(batch.slice(0, len(batch) // 2))
            yield from slices(batch.slice(len(batch) // 2))
        else:
            yield batch


def _size(rows: Any) -> int:
    return int(rows.estimated_size() if isinstance(rows, pl.DataFrame) else rows.nbytes)


def check_width(width: int, name: object) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, over the limit of {MAX_COLUMNS:,}: "
            "drop some, or put them in one column of vectors"
        )


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file to read, unpacking it if it is gzipped."""
    with path.open("rb") as file:
        packed = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
        file.seek(0)
        yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if packed else file


@contextmanager
def blame(name: object, *errors: type[BaseException], cure: str = "check that it is whole") -> Iterator[None]:
    """Turn a library's failure to read into a message that names the file."""
    known = (OSError, EOFError, RecursionError, UnicodeError, zlib.error, pa.ArrowException, pl.exceptions.PolarsError)
    try:
        yield
    except (*known, *errors) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0][:200]
        raise InputError(f"{name} cannot be read ({cause}): {cure}") from error
