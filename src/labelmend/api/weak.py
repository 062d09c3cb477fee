"""`labelmend.weak` and its result."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from labelmend import store
from labelmend.errors import InputError
from labelmend.labels.weak import Poles, choose_labelers, coverage
from labelmend.labels.weak.labelling import Labelling, induce_from, tally_shard
from labelmend.options import as_list
from labelmend.parallel import start_workers
from labelmend.tables import Data, Reading, Table, frame_writer, open_table


@dataclass(frozen=True)
class WeakResult:
    """What `labelmend.weak` found.

    Attributes
    ----------
    table
        The input with a column for each source: the caller's kind of frame, or a polars frame for a file.
    columns : list of str
        The names of those columns, to give as `label` to `clean` or `train`.
    summary : dict
        Counts of rows: `covered` and `conflicts` in all, and under `sources`, for each column, also `overlaps`,
        its `labels`, and how many were `checked` against a trusted label and `right`.
    lexicon : polars.DataFrame or None
        The induced dictionary: `word`, `label` and `weight`.
    """

    columns: list[str]
    summary: dict[str, Any]
    lexicon: pl.DataFrame | None
    _table: Table
    _added: pl.DataFrame | None  # None where `_table` is the output, which holds them already
    _like: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def table(self) -> Any:
        return self._table.read() if self._added is None else self._table.extended(self._added, like=self._like)

    def __repr__(self) -> str:
        return "\n".join(coverage.in_words(self.summary))


def weak(
    data: Data,
    *,
    text: str | Sequence[str],
    emoticons: bool = False,
    lexicon: Data = None,
    rules: Data = None,
    trusted: str | None = None,
    induce: bool = False,
    save_lexicon: store.Location | None = None,
    positive: Any = "positive",
    negative: Any = "negative",
    reading: Reading | None = None,
    output: store.Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
) -> WeakResult:
    """Add a column of weak labels for each source asked for; by default, emoticons and the English dictionary.

    Parameters
    ----------
    data
        A pandas, polars or Arrow table, or a file, folder or glob.
    text
        The column of text, or several, which are read as one.
    emoticons
        Label by emoticons and emoji.
    lexicon
        Label by a vote of words: "english", a table of `word` with `score` or `label`, or a list of these.
    rules
        Label by a table of `label`, with `keyword` or `regex`, and perhaps `source`.
    trusted
        A column of known labels, empty elsewhere. Each source is scored against it.
    induce
        Label by a dictionary induced from the trusted rows. No row's own label has a say in its weak label.
    save_lexicon
        Induce a dictionary, and also write it to this file.
    positive, negative
        What your labels call the two sentiments.
    reading
        A file's sheet or encoding, or that it has no header.
    output, overwrite
        A file or, with no ending, a folder of shards to stream the result to.
    jobs, scheduler
        The number of threads, or a Dask client or scheduler's address.

    Examples
    --------
    >>> import labelmend, polars as pl
    >>> replies = pl.DataFrame({"body": ["Lovely :)", "That is not good", "See page 2"]})
    >>> labelmend.weak(replies, text="body").table.drop("body").rows()
    [('positive', 'positive'), (None, 'negative'), (None, None)]
    """
    if not as_list(text):
        raise InputError("no text is named: give its column with --text")
    if save_lexicon is not None:
        induce = True
        if output is not None and store.locate(save_lexicon).absolute() == store.locate(output).absolute():
            raise InputError(f"--save-lexicon and -o are both {output}: name two files")
    if induce and trusted is None:
        option = "--induce" if save_lexicon is None else "--save-lexicon"
        raise InputError(f"{option} learns from rows that have labels: name their column with --trusted")
    poles = Poles.of(positive, negative)
    labelers = choose_labelers(poles, emoticons=emoticons, lexicon=lexicon, rules=rules, usual=not induce)
    table = open_table(data, expect=as_list(text) + as_list(trusted), reading=reading)
    texts = [table.column(name) for name in as_list(text)]
    trusted = None if trusted is None else table.column(trusted)
    if trusted in texts:
        raise InputError(f"column '{trusted}' holds labels, so it cannot be the text: name another")
    with frame_writer(save_lexicon, overwrite=overwrite) as write_lexicon, start_workers(jobs, scheduler) as workers:
        induced = induce_from(table, texts, trusted, workers) if induce and trusted else None
        labelers |= {"induced": induced} if induced else {}
        columns = table.free_names([f"weak_{name}" for name in labelers])
        threads = table.batch_threads(workers)
        add = Labelling(dict(zip(columns, labelers.values(), strict=True)), texts, threads)
        like = dict.fromkeys(columns, trusted) if trusted else {}
        if output is None:
            rows = table.read(texts + as_list(trusted))
            added = add(rows)
            counts = add.tally(rows.hstack(added), trusted)
        else:
            table.write(output, add, workers, like=like, needs=texts, overwrite=overwrite)
            # Workers return nothing from writing, so the few columns that the summary needs are read again.
            table, added = open_table(output, expect=columns, reading=_as_written(table, output, reading)), None
            counts = sum(workers.map(tally_shard, table.shards, add, trusted, title="Counting"), Counter())
        words = induced.words() if induced else None
        if words is not None:
            write_lexicon(words)
    return WeakResult(columns, coverage.summarise(counts, columns), words, table, added, like)


def _as_written(table: Table, output: store.Location, reading: Reading | None) -> Reading:
    """A copy in the input's format keeps its encoding."""
    kept = reading and "".join(store.locate(output).suffixes) in ("", table.suffix)
    return Reading(encoding=reading.encoding if reading and kept else None)
