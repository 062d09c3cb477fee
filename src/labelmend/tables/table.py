"""A table is a list of shards; a small file or a frame is the one-shard case."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import polars as pl

from labelmend.errors import InputError
from labelmend.messages import listed
from labelmend.parallel import Workers
from labelmend.store import Location, locate, new_file
from labelmend.tables.files import (
    below,
    copy_suffix,
    find_files,
    format_for,
    is_place,
    new_shards,
    open_file,
    write_file,
)
from labelmend.tables.frames import Frame, extend, to_polars
from labelmend.tables.headers import name_key
from labelmend.tables.shard import Shard
from labelmend.tables.source import File, LabelTypeMismatch, Layout, Reading, blame, ending_of, pick, slices
from labelmend.tables.values import common_type
from labelmend.tables.writing import AddColumns, Copy, write_on, write_shards

Data = Any  # a path, folder, glob or URL; a pandas, polars or Arrow table; or an open Table
Names = str | Sequence[str] | None  # of columns, or of choices

NAMES_SHOWN = 30


@dataclass(frozen=True)
class Table:
    """A user's rows, wherever they are. Make one with `open_table`."""

    name: str  # for messages
    shards: list[Shard]
    schema: pl.Schema
    decimal: str = "."  # the decimal mark of numbers that are written as text
    frame: Any = None  # the caller's own frame, if the table is one
    folder: Path | None = None  # where the shards are, if the table is a folder or a glob

    @property
    def columns(self) -> list[str]:
        return self.schema.names()

    @property
    def suffix(self) -> str:
        """The ending of a copy in the input's own format, such as ".csv.gz"; empty for a folder of shards."""
        return "" if self.folder else _suffix(self.shards[0])

    def fingerprint(self) -> str | None:
        """A cheap text that changes when the files do; None for a frame."""
        files = [shard.source.path for shard in self.shards if isinstance(shard.source, File)]
        with blame(self.name):
            stamps = [(str(path), (status := path.stat()).st_size, status.st_mtime) for path in files]
        return hashlib.sha256(repr(stamps).encode()).hexdigest() if files else None

    def column(self, name: str) -> str:
        """The column that the user means by `name`, whatever its case and padding."""
        name = str(name)  # pandas may name a column by a number
        if name in self.schema:
            return name
        found = [column for column in self.schema if name_key(column) == name_key(name)]
        if len(found) > 1:
            raise InputError(f"{self.name} has several columns like '{name}': choose from {_listed(found)}")
        if found:
            return found[0]
        from difflib import get_close_matches

        keys = {name_key(column): column for column in self.schema}
        hint = "".join(f" (did you mean '{keys[key]}'?)" for key in get_close_matches(name_key(name), keys, 1))
        if name.isdigit() and self.frame is None:
            hint = " (numbers need --no-header)" if "1" not in self.schema else ""
        raise InputError(f"{self.name} has no column '{name}'{hint}: choose from {_listed(self.columns)}")

    def free_names(self, names: Sequence[str]) -> list[str]:
        """Names for new columns: `names`, all with a prefix if the table already has any of them."""
        taken = set(map(name_key, self.schema))
        while any(name_key(name) in taken for name in names):
            names = [f"labelmend_{name}" for name in names]
        return list(names)

    def without(self, columns: Sequence[str]) -> "Table":
        """The table as if it had never had these columns, for reading and for `write`."""
        dropped = set(map(self.column, columns))
        schema = pl.Schema({name: dtype for name, dtype in self.schema.items() if name not in dropped})
        return replace(self, schema=schema, shards=[Shard(shard.source, schema) for shard in self.shards])

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """All rows at once, for tables that are small by nature."""
        return pl.concat([batch for shard in self.shards for batch in shard.batches(columns)])

    def batch_threads(self, workers: Workers) -> int:
        """The threads for each batch of `write`: one file cannot fill the cores shard by shard."""
        return 1 if workers.remote or self.folder else workers.count

    def write(
        self,
        target: Location,
        add: AddColumns,
        workers: Workers,
        *,
        like: Mapping[str, str] | None = None,
        needs: Sequence[str] | None = None,
        overwrite: bool = False,
    ) -> None:
        """Stream a copy with columns added, every cell as it was. It appears whole or not at all.

        Parameters
        ----------
        target
            Its ending chooses the format; with none, it is a folder written shard for shard by the workers.
            A copy always has a header, since the added columns need their names.
        add
            Called once a batch, in order within a shard, on a worker. An empty shard is one batch of no rows.
        like
            Maps an added column of labels, as text, to the input column whose type it takes. If a label does not
            fit that type, the copy starts again with the column as text, and `add` sees the same rows again.
        needs
            The columns that `add` is given; by default, all. With none, `len(batch)` is still the number of rows.
        """
        path = locate(target).absolute()
        copy = Copy(add, dict(like or {}), self.columns if needs is None else list(needs), self.decimal)
        try:
            if path.suffix:
                self._write_file(path, copy, workers, overwrite)
            else:
                self._write_folder(path, copy, workers, overwrite)
        except LabelTypeMismatch as mismatch:
            fitting = {new: old for new, old in copy.like.items() if new != mismatch.args[0]}
            self.write(target, add, workers, like=fitting, needs=needs, overwrite=overwrite)

    def _write_file(self, target: Path, copy: Copy, workers: Workers, overwrite: bool) -> None:
        format_for(target)
        with new_file(target, overwrite=overwrite) as draft:
            task = (draft, dict(enumerate(self.shards)))
            if self.frame is None:
                write_on(workers, [task], copy)
            else:
                write_shards(task, copy)

    def _write_folder(self, target: Path, copy: Copy, workers: Workers, overwrite: bool) -> None:
        names = [self._copy_name(shard) for shard in self.shards]
        if len(set(names)) < len(names):
            twice = "/".join(Counter(names).most_common(1)[0][0])
            raise InputError(f"two shards of {self.name} would both be written as {twice}: rename one")
        with new_shards(target, names, overwrite=overwrite) as draft:
            tasks = [(draft.joinpath(*name), {number: self.shards[number]}) for number, name in enumerate(names)]
            write_on(workers, tasks, copy)

    def _copy_name(self, shard: Shard) -> tuple[str, ...]:
        if not isinstance(shard.source, File):
            return ("part-0" + _suffix(shard),)
        path = shard.source.path
        *folders, name = below(path, self.folder or path.parent)
        if ending_of(path) != shard.source.ending:
            name = name.removesuffix(".gz").removesuffix(".xls") + _suffix(shard)
        return (*folders, name)

    def extended(self, added: pl.DataFrame, *, like: Mapping[str, str] | None = None) -> Any:
        """The whole table with columns added, as the caller's kind of frame, index kept; polars for a file."""
        source = self.shards[0].source
        cells = source.cells if isinstance(source, Frame) else self.read()
        return extend(self.frame, cells, self.columns, added, like or {})


def _suffix(shard: Shard) -> str:
    return copy_suffix(shard.source) if isinstance(shard.source, File) else ".parquet"


def _listed(names: Sequence[str]) -> str:
    return listed([" ".join(name.split())[:60] for name in names], NAMES_SHOWN)


def _shared_schema(sources: Sequence[File]) -> pl.Schema:
    """The columns that all shards have, in types that hold them all. A shard with other columns is named."""
    usual = Counter(frozenset(source.schema) for source in sources).most_common(1)[0][0]
    model = next(source for source in sources if source.schema.keys() == usual)
    for source in sources:
        own = set(source.schema)
        if own != usual and not (source.sparse and model.sparse and (own < usual or own > usual)):
            faults = {"lacks": sorted(usual - own), "adds": sorted(own - usual)}
            fault = " and ".join(f"{verb} {_listed(names)}" for verb, names in faults.items() if names)
            raise InputError(f"{source.path} has other columns than {model.path.name}, as it {fault}: mend or move it")
    types: dict[str, set[Any]] = {name: set() for source in (model, *sources) for name in source.schema}
    for source in sources:
        for name, dtype in source.schema.items():
            types[name].add(dtype)
    return pl.Schema({name: reduce(common_type, dtypes) for name, dtypes in types.items()})


def open_table(data: Data, *, expect: Sequence[str] = (), reading: Reading | None = None) -> Table:
    """Open a user's table. `expect` names columns that it must have, which finds its sheet, header and separator.

    Examples
    --------
    >>> table = open_table(pl.DataFrame({"Text": ["late again"], "Team": ["delivery"]}), expect=["team"])
    >>> table.read([table.column("team")]).rows()
    [('delivery',)]
    """
    expect = [str(name) for name in expect]
    if isinstance(data, Table):
        table = data
    elif is_place(data):
        paths, folder = find_files(data)
        files = [open_file(path, expect, reading or Reading()) for path in paths]
        schema = _shared_schema([file for file in files if not file.empty] or files[:1])
        decimal = "," if any(file.decimal == "," for file in files) else "."
        table = Table(str(data), [Shard(file, schema) for file in files], schema, decimal, folder=folder)
    else:
        source = Frame(to_polars(data))
        table = Table("the table", [Shard(source, source.schema)], source.schema, frame=data)
    if all(shard.source.empty for shard in table.shards):
        raise InputError(f"{table.name} has no rows: give a table with at least one")
    for name in expect:
        table.column(name)
    return table


def write_frame(frame: pl.DataFrame, target: Location, *, overwrite: bool = False) -> None:
    """Write a table of our own, in the format of the target's ending, safe to open in a spreadsheet.

    In CSV and TSV, text that starts like a formula gets a tab before it, which `open_table` takes off again.
    """
    format_for(locate(target))
    parts = [(rows, pick(rows, [])) for rows in slices(frame)] or [(frame, pl.DataFrame())]
    with new_file(target, overwrite=overwrite) as draft:
        write_file(draft, parts, Layout(ending_of(draft), frame.columns, {}, ours=True))


@contextmanager
def frame_writer(target: Location | None, *, overwrite: bool) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield `write_frame` for a table that is yet to be made, so that a bad target is refused before the work.

    With no target, nothing is written.
    """
    if target is None:
        yield lambda frame: None
        return
    format_for(locate(target))
    with new_file(target, overwrite=overwrite) as draft:
        yield lambda frame: write_frame(frame, draft)
