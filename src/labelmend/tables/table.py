"""A table is a list of shards; a small file or a frame is the one-shard case."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import polars as pl

from labelmend.errors import InputError
from labelmend.shards import Workers
from labelmend.store import Location, locate, new_file
from labelmend.tables.files import below, copy_suffix, find_files, format_for, new_shards, open_file, write_file
from labelmend.tables.frames import Frame, extend, to_polars
from labelmend.tables.headers import name_key
from labelmend.tables.source import File, Layout, Misfit, Part, Reading, Source, blame, ending_of, pick, slices
from labelmend.tables.values import as_text, as_type, common_type

Data = Any  # a path, folder, glob or URL; a pandas, polars or Arrow table; or an open Table

# Given a batch, its shard's number and the number of its first row in that shard, return the columns to add.
AddColumns = Callable[[pl.DataFrame, int, int], pl.DataFrame]

NAMES_SHOWN = 30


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

    def _originals(self, needs: Sequence[str]) -> Iterator[tuple[Any, pl.DataFrame]]:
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
        copy = _Copy(add, dict(like or {}), self.columns if needs is None else list(needs), self.decimal)
        try:
            if path.suffix:
                self._write_file(path, copy, workers, overwrite)
            else:
                self._write_folder(path, copy, workers, overwrite)
        except Misfit as misfit:
            fitting = {new: old for new, old in copy.like.items() if new != misfit.args[0]}
            self.write(target, add, workers, like=fitting, needs=needs, overwrite=overwrite)

    def _write_file(self, target: Path, copy: "_Copy", workers: Workers, overwrite: bool) -> None:
        format_for(target)
        with new_file(target, overwrite=overwrite) as draft:
            task = (draft, dict(enumerate(self.shards)))
            if self.frame is None:
                _write_on(workers, [task], copy)
            else:
                _write_shards(task, copy)

    def _write_folder(self, target: Path, copy: "_Copy", workers: Workers, overwrite: bool) -> None:
        names = [self._copy_name(shard) for shard in self.shards]
        if len(set(names)) < len(names):
            twice = "/".join(Counter(names).most_common(1)[0][0])
            raise InputError(f"two shards of {self.name} would both be written as {twice}: rename one")
        with new_shards(target, names, overwrite=overwrite) as draft:
            tasks = [(draft.joinpath(*name), {number: self.shards[number]}) for number, name in enumerate(names)]
            _write_on(workers, tasks, copy)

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


_Task = tuple[Path, Mapping[int, Shard]]  # a file to write, and the shards that go in it, by number


@dataclass(frozen=True)
class _Copy:
    """What to add to each batch."""

    add: AddColumns
    like: Mapping[str, str]
    needs: Sequence[str]
    decimal: str

    def parts(self, shards: Mapping[int, Shard], *, originals: bool) -> Iterator[Part]:
        for number, shard in shards.items():
            start = 0
            plain = ((batch, pick(batch, self.needs)) for batch in shard.batches())
            for rows, batch in shard._originals(self.needs) if originals else plain:
                yield rows, self.added(shard, batch, number, start)
                start += len(batch)

    def added(self, shard: Shard, batch: pl.DataFrame, number: int, start: int) -> pl.DataFrame:
        added = self.add(batch, number, start)
        for new, old in self.like.items():
            labels = as_type(added[new], shard.schema[old])
            if labels is None:
                raise Misfit(new)
            added = added.with_columns(labels)
        return added


def _write_on(workers: Workers, tasks: Sequence[_Task], copy: _Copy) -> None:
    misfits = list(filter(None, workers.map(_try_writing, tasks, copy, title="Writing")))
    if misfits:
        raise misfits[0]


def _try_writing(task: _Task, copy: _Copy) -> Misfit | None:
    """A misfit is no failure, so it is returned: Dask would log it, and other tasks would lose their folder."""
    try:
        _write_shards(task, copy)
    except Misfit as misfit:
        return misfit
    return None


def _write_shards(task: _Task, copy: _Copy) -> None:
    target, shards = task
    number, first = next(iter(shards.items()))
    sources = [shard.source for shard in shards.values() if not shard.source.empty]
    files = [source for source in sources if isinstance(source, File) and source.ending == ending_of(target)]
    alike = len(files) == len(sources) and all(
        (type(file), file.schema, file.manner) == (type(files[0]), files[0].schema, files[0].manner)
        for file in files[1:]
    )
    model = files[0] if files and alike else None
    columns = [name for name in (model or first).schema if name in first.schema]
    layout = Layout(ending_of(target), columns, copy.like, copy.decimal, model)
    if not sources:
        nothing = pl.DataFrame(schema=first.schema)
        write_file(target, [(nothing, copy.added(first, pick(nothing, copy.needs), number, 0))], layout)
        return
    with closing(_ahead(copy.parts(shards, originals=model is not None))) as parts:
        write_file(target, parts, layout)


def _ahead(parts: Iterator[Part]) -> Generator[Part, None, None]:
    """Make the next part while the last is being written."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, parts, None)
        while part := coming.result():
            coming = pool.submit(next, parts, None)
            yield part


def _suffix(shard: Shard) -> str:
    return copy_suffix(shard.source) if isinstance(shard.source, File) else ".parquet"


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(" ".join(name.split())[:60] for name in names[:NAMES_SHOWN])
    return shown + (f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else "")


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
    elif isinstance(data, str | os.PathLike) or hasattr(data, "fs"):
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
