"""From a path, folder, glob or URL to files, and from a file to its format."""

import gzip
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from labelmend.errors import InputError
from labelmend.store import Location, locate, replacing_folder
from labelmend.tables.delimited import Delimited
from labelmend.tables.jsonfiles import JsonDocument, JsonLines, holds_lines
from labelmend.tables.parquet import Parquet
from labelmend.tables.source import File, Layout, Part, Reading, blame, ending_of, open_bytes
from labelmend.tables.workbooks import Workbook

FORMATS: list[type[File]] = [Delimited, JsonDocument, JsonLines, Parquet, Workbook]
READ_ONLY = (".xls", ".xlsm")
MAGIC: dict[bytes, type[File]] = {b"PAR1": Parquet, b"PK\x03\x04": Workbook, b"\xd0\xcf\x11\xe0": Workbook}
HIDDEN = (".", "_", "~$")  # the last is Excel's lock file
GZIP_LEVEL = 3  # a fifth of the default's time, for a file a tenth larger

_WILDCARD = re.compile(r"[*?\[]")


def is_place(data: object) -> bool:
    """Whether a table is given by its path or URL, and not as a frame."""
    return isinstance(data, str | os.PathLike) or hasattr(type(data), "fs")  # a frame may have such a column


def find_files(place: Location) -> tuple[list[Path], Path | None]:
    """The files that `place` means, in natural order, and the folder that they are shards in, if they are."""
    with blame(place, ImportError, ValueError if "://" in str(place) else OSError, cure="check the path"):
        root = locate(place).absolute()  # a worker's own folder may be another
        if root.is_file():
            return [root], None
        pattern: list[str] = []
        while not root.is_dir() and _WILDCARD.search(str(root)):
            root, pattern = root.parent, [root.name, *pattern]
        found = [*root.glob("/".join(pattern).replace("**.", "*.") or "**/*")] if root.is_dir() else None
        files = [path for path in found or [] if path.is_file() and not _is_hidden(path, root)]
    if found is None:
        raise InputError(f"{place} does not exist: check the path")
    if not pattern:
        files = [path for path in files if _format_of(path) or ending_of(path) in READ_ONLY]
        # Beside files of another format, a .txt is a note.
        files = [path for path in files if ending_of(path) != ".txt"] or files
    if not files:
        raise InputError(f"{place} holds no CSV, TSV, JSON, Parquet or Excel file: check the path")
    return sorted(files, key=_natural_order), root


def below(path: Path, root: Path) -> tuple[str, ...]:
    return path.parts[len(root.parts) :]


def _is_hidden(path: Path, root: Path) -> bool:
    return any(part.startswith(HIDDEN) for part in below(path, root))


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), str(path)


def open_file(path: Path, expect: Sequence[str], reading: Reading) -> File:
    """Open a file as what its first bytes say that it is, and failing that, its ending."""
    with blame(path):
        with open_bytes(path) as file:
            magic = file.read(4)
        if not magic:
            raise InputError(f"{path} is empty: give a table with rows")
        kind = MAGIC.get(magic) or _format_of(path) or (JsonLines if magic[:2] == b'{"' else Delimited)
        if kind is JsonDocument and holds_lines(path, reading):
            kind = JsonLines
        source = kind(path, expect, reading)
    if kind is JsonLines and ending_of(path) == ".json":
        source.ending = ".json"
    return source


def copy_suffix(source: File) -> str:
    return source.ending + (".gz" if source.path.name.lower().endswith(".gz") else "")


def format_for(target: Path) -> type[File]:
    if (kind := _format_of(target)) is None:
        raise InputError(f"cannot write {target.name}: end it in .csv, .tsv, .json, .jsonl, .parquet or .xlsx")
    return kind


def _format_of(path: Path) -> type[File] | None:
    return next((kind for kind in FORMATS if ending_of(path) in kind.endings), None)


def write_file(target: Path, parts: Iterable[Part], layout: Layout) -> None:
    kind = type(layout.model) if layout.model else format_for(target)
    with target.open("wb") as file:
        if not target.name.lower().endswith(".gz"):
            kind.write(file, parts, layout)
            return
        with gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) as packed:
            kind.write(cast(IO[bytes], packed), parts, layout)


@contextmanager
def new_shards(folder: Path, names: Collection[tuple[str, ...]], *, overwrite: bool) -> Iterator[Path]:
    """Yield a folder to fill, which then becomes `folder`. It has no manifest, which other programs would trip on."""
    present = {below(path, folder) for path in folder.glob("**/*") if path.is_file()} if folder.is_dir() else set()
    if folder.is_file() or not present.issubset(names):
        raise InputError(f"{folder} exists and is not a copy of these shards: choose another output")
    if present and not overwrite:
        raise InputError(f"{folder} already exists: choose another output, or pass --overwrite")
    with replacing_folder(folder) as draft:
        for name in names:
            draft.joinpath(*name).parent.mkdir(parents=True, exist_ok=True)
        yield draft
