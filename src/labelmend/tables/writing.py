"""Stream a copy of some shards with columns added, every cell as it was."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from labelmend.parallel import Workers, start_workers
from labelmend.tables.files import write_file
from labelmend.tables.shard import Shard
from labelmend.tables.source import File, LabelTypeMismatch, Layout, Part, ending_of, pick
from labelmend.tables.values import as_type

# Given a batch, its shard's number and the number of its first row in that shard, return the columns to add.
AddColumns = Callable[[pl.DataFrame, int, int], pl.DataFrame]

_Task = tuple[Path, Mapping[int, Shard]]  # a file to write, and the shards that go in it, by number


@dataclass(frozen=True)
class Copy:
    """What to add to each batch."""

    add: AddColumns
    like: Mapping[str, str]
    needs: Sequence[str]
    decimal: str

    def parts(self, shards: Mapping[int, Shard], *, originals: bool) -> Iterator[Part]:
        for number, shard in shards.items():
            start = 0
            plain = ((batch, pick(batch, self.needs)) for batch in shard.batches())
            for rows, batch in shard.originals(self.needs) if originals else plain:
                yield rows, self.added(shard, batch, number, start)
                start += len(batch)

    def added(self, shard: Shard, batch: pl.DataFrame, number: int, start: int) -> pl.DataFrame:
        added = self.add(batch, number, start)
        for new, old in self.like.items():
            labels = as_type(added[new], shard.schema[old])
            if labels is None:
                raise LabelTypeMismatch(new)
            added = added.with_columns(labels)
        return added


def write_on(workers: Workers, tasks: Sequence[_Task], copy: Copy) -> None:
    mismatches = list(filter(None, workers.map(_try_writing, tasks, copy, title="Writing")))
    if mismatches:
        raise mismatches[0]


def _try_writing(task: _Task, copy: Copy) -> LabelTypeMismatch | None:
    """A mismatch is no failure, so it is returned: Dask would log it, and other tasks would lose their folder."""
    try:
        write_shards(task, copy)
    except LabelTypeMismatch as mismatch:
        return mismatch
    return None


def write_shards(task: _Task, copy: Copy) -> None:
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


def in_pieces(
    add: Callable[[pl.DataFrame], pl.DataFrame], batch: pl.DataFrame, *, rows: int, threads: int, title: str
) -> pl.DataFrame:
    """The columns to add to one batch, made so many `rows` at a time. See `Table.batch_threads`."""
    with start_workers(threads) as workers:
        return pl.concat(workers.map(add, list(batch.iter_slices(rows)) or [batch], title=title))
