"""`labelmend.weak` and its result."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from labelmend import store
from labelmend.errors import InputError
from labelmend.features.columns import content_keys
from labelmend.labels.classes import Classes, count_labels
from labelmend.labels.weak import Labeler, Poles, choose_labelers, coverage, label_texts
from labelmend.labels.weak.induction import Induced, induce
from labelmend.labels.weak.rules import Rules
from labelmend.parallel import Workers, start_workers
from labelmend.runs.options import as_list
from labelmend.tables import Data, Reading, Shard, Table, as_text, frame_writer, in_pieces, open_table

PIECE_ROWS = 16_384
INDUCED_FROM = 100_000  # labelled rows at most; they are those of the lowest hashes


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
        induced = _induce(table, texts, trusted, workers) if induce and trusted else None
        labelers |= {"induced": induced} if induced else {}
        columns = table.free_names([f"weak_{name}" for name in labelers])
        threads = table.batch_threads(workers)
        add = _Labelling(dict(zip(columns, labelers.values(), strict=True)), texts, threads)
        like = dict.fromkeys(columns, trusted) if trusted else {}
        if output is None:
            rows = table.read(texts + as_list(trusted))
            added = add(rows)
            counts = add.tally(rows.hstack(added), trusted)
        else:
            table.write(output, add, workers, like=like, needs=texts, overwrite=overwrite)
            # Workers return nothing from writing, so the few columns that the summary needs are read again.
            table, added = open_table(output, expect=columns, reading=_as_written(table, output, reading)), None
            counts = sum(workers.map(_tally, table.shards, add, trusted, title="Counting"), Counter())
        words = induced.words() if induced else None
        if words is not None:
            write_lexicon(words)
    return WeakResult(columns, coverage.summarise(counts, columns), words, table, added, like)


def _as_written(table: Table, output: store.Location, reading: Reading | None) -> Reading:
    """A copy in the input's format keeps its encoding."""
    kept = reading and "".join(store.locate(output).suffixes) in ("", table.suffix)
    return Reading(encoding=reading.encoding if reading and kept else None)


@dataclass(frozen=True)
class _Labelling:
    labelers: Mapping[str, Labeler]
    texts: Sequence[str]
    threads: int  # for one batch

    def __call__(self, batch: pl.DataFrame, _shard: int = 0, _start: int = 0) -> pl.DataFrame:
        return in_pieces(self._piece, batch, rows=PIECE_ROWS, threads=self.threads, title="Labelling")

    def _piece(self, rows: pl.DataFrame) -> pl.DataFrame:
        return label_texts(self.labelers, _joined(rows, self.texts))

    def tally(self, batch: pl.DataFrame, trusted: str | None) -> coverage.Tally:
        """Count the labels that `batch` holds. Where rules gave none, they are asked whether they disagreed."""
        for name, rules in self.labelers.items():
            if isinstance(rules, Rules):
                labels = as_text(batch[name])
                silent = labels.is_null().arg_true()
                split = silent.filter(rules.conflicts(_joined(batch[silent], self.texts)))
                batch = batch.with_columns(labels.scatter(split, coverage.CONFLICT).alias(name))
        return coverage.tally(batch, list(self.labelers), trusted)


def _joined(batch: pl.DataFrame, texts: Sequence[str]) -> pl.Series:
    cells = [as_text(batch[name]) for name in texts]
    return pl.select(text=pl.concat_str(cells, separator="\n", ignore_nulls=True)).to_series()


def _tally(shard: Shard, add: _Labelling, trusted: str | None) -> coverage.Tally:
    batches = shard.batches([*add.labelers, *add.texts, *as_list(trusted)])
    return sum((add.tally(batch, trusted) for batch in batches), Counter())


def _induce(table: Table, texts: list[str], trusted: str, workers: Workers) -> Induced:
    sample = _NO_SAMPLE
    for part in workers.map(_labelled_rows, table.shards, texts, trusted, title="Reading the labelled rows"):
        sample = _lowest(sample, part)
    classes = Classes.from_counts(count_labels(sample["label"]), trusted)
    return induce(sample["text"], classes.encode(sample["label"]), classes)


_NO_SAMPLE = pl.DataFrame(schema={"text": pl.String, "label": pl.String, "key": pl.UInt64})


def _labelled_rows(shard: Shard, texts: list[str], trusted: str) -> pl.DataFrame:
    sample = _NO_SAMPLE
    for batch in shard.batches([*texts, trusted]):
        rows = pl.DataFrame({"text": _joined(batch, texts), "label": as_text(batch[trusted])})
        rows = rows.filter(pl.col("label").str.strip_chars() != "")
        sample = _lowest(sample, rows.with_columns(key=content_keys(rows.select("text"))))
    return sample


def _lowest(*samples: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(samples).unique(["key", "label"]).bottom_k(INDUCED_FROM, by=["key", "label"])
