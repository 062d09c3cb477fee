"""`labelmend.diffusion.train`, `predict` and `evaluate`."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from labelmend import store
from labelmend.diffusion.evaluation import FOLDS, Evaluation, Protocol
from labelmend.diffusion.learning import Examples
from labelmend.diffusion.model import KIND, DiffusionModel, load
from labelmend.diffusion.records import TRUSTED, Columns, Reader, Records, describe_topics
from labelmend.errors import InputError
from labelmend.labels.weak import Poles, choose_labelers
from labelmend.messages import check_at_least
from labelmend.options import as_list
from labelmend.parallel import start_workers
from labelmend.tables import Data, Names, Reading, Table, frame_writer, open_table
from labelmend.tables.headers import name_key
from labelmend.tables.outputs import check_output
from labelmend.training.predicting import DECIMALS


def train(
    log: Data,
    *,
    label: str,
    positive: Any,
    negative: Any,
    poster: str = "poster",
    replier: str = "replier",
    topic: str = "topic",
    topic_text: str | None = None,
    text: str | None = None,
    emoticons: bool = False,
    lexicon: Data = None,
    rules: Data = None,
    weak: Names = None,
    method: str = "auto",
    select: bool = True,
    paper_features: bool = False,
    seed: int = 0,
    reading: Reading | None = None,
    output: store.Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> DiffusionModel:
    """Learn from a log of replies whether a reply on a new topic will be positive.

    Parameters
    ----------
    log
        A pandas, polars or Arrow table, or a file, folder or glob, with a row for each reply.
    label, positive, negative
        The column of trusted labels, which may be mostly empty, and its two classes. Any other counts as no label.
    poster, replier, topic
        The columns that say who was replied to, by whom, and on what.
    topic_text
        A column that describes the topic, such as its opening post. Without it, a topic's text is its name.
    text
        The reply's text, from which weak labels are made; by default the column "text", if there is one.
    emoticons, lexicon, rules
        The weak sources, as for `labelmend.weak`. With none, nor `weak`: emoticons and the English dictionary.
    weak
        Columns that hold weak labels already.
    method
        "auto", "nltl" for the algorithm of Lin et al., one of its baselines, or "source:NAME" for one weak source.
    select
        Keep only the features that forward selection picks.
    paper_features
        Use only the features of Lin et al.
    seed, reading, output, overwrite, jobs
        As for `labelmend.clean`.

    Examples
    --------
    >>> import labelmend, polars as pl
    >>> rows = [(x, y, t, x % 2 == y % 2) for x in range(6) for y in range(6) for t in ("tea", "jam", "pie")]
    >>> log = pl.DataFrame(rows, ["poster", "replier", "topic", "agrees"], orient="row")
    >>> model = labelmend.diffusion.train(log, label="agrees", positive=True, negative=False)
    >>> pairs = pl.DataFrame({"poster": [0, 0], "replier": [2, 3], "topic": "soup"})
    >>> (labelmend.diffusion.predict(model, pairs)["p_positive"] > 0.5).to_list()
    [True, False]
    """
    columns = Columns(poster, replier, topic, topic_text)
    table = open_table(log, expect=[*columns.names, label], reading=reading)
    lexicons = lexicon if isinstance(lexicon, list | tuple) else [lexicon]
    check_output(output, KIND, table, rules, *lexicons, overwrite=overwrite)
    sources = _Sources(label, Poles.of(positive, negative), text, emoticons, lexicon, rules, as_list(weak))
    records = sources.read(table, columns, seed, jobs)
    with threadpool_limits(1):
        examples = Examples.of(records, seed)
        learner = examples.fit(method, select=select, paper_features=paper_features, jobs=jobs)
    model = DiffusionModel.of(columns, records, examples, learner, method)
    if output is not None:
        model.save(output, overwrite=overwrite)
    return model


def evaluate(
    log: Data,
    *,
    label: str,
    positive: Any,
    negative: Any,
    poster: str = "poster",
    replier: str = "replier",
    topic: str = "topic",
    topic_text: str | None = None,
    text: str | None = None,
    emoticons: bool = False,
    lexicon: Data = None,
    rules: Data = None,
    weak: Names = None,
    method: Names = None,
    folds: int = FOLDS,
    label_share: float = 1.0,
    paper_features: bool = False,
    seed: int = 0,
    reading: Reading | None = None,
    output: store.Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> Evaluation:
    """Score each method on whole topics held out, with all features and with those that selection picks.

    Parameters
    ----------
    method
        The methods to score; by default, all.
    folds
        How many folds of whole topics.
    label_share
        The share of the training topics' trusted labels to keep. The held-out topics keep all of theirs.
    output, overwrite
        A file to write the table to.

    The others are as for `train`.

    Examples
    --------
    >>> import labelmend, polars as pl
    >>> rows = [(x, y, t, x % 2 == y % 2) for x in range(6) for y in range(6) for t in ("tea", "jam", "pie")]
    >>> log = pl.DataFrame(rows, ["poster", "replier", "topic", "agrees"], orient="row")
    >>> labelmend.diffusion.evaluate(log, label="agrees", positive=True, negative=False, method="auto").table.row(0)
    ('auto', 100.0, 100.0)
    """
    protocol = Protocol(
        methods=as_list(method),
        folds=folds,
        label_share=label_share,
        paper_features=paper_features,
        seed=seed,
        jobs=jobs,
    )
    columns = Columns(poster, replier, topic, topic_text)
    table = open_table(log, expect=[*columns.names, label], reading=reading)
    sources = _Sources(label, Poles.of(positive, negative), text, emoticons, lexicon, rules, as_list(weak))
    with frame_writer(output, overwrite=overwrite) as write, threadpool_limits(1):
        found = protocol.run(sources.read(table, columns, seed, jobs))
        write(found.table)
    return found


@dataclass(frozen=True)
class _Sources:
    """Where the labels come from."""

    label: str
    poles: Poles
    text: str | None
    emoticons: bool
    lexicon: Data
    rules: Data
    weak: list[str]

    def read(self, table: Table, columns: Columns, seed: int, jobs: int | None) -> Records:
        check_at_least("--seed", seed, 0)
        columns, label = columns.spelled_as(table), table.column(self.label)
        weak = list(dict.fromkeys(map(table.column, self.weak)))
        has_text = self.text is not None or "text" in map(name_key, table.columns)
        labelers = choose_labelers(
            self.poles, emoticons=self.emoticons, lexicon=self.lexicon, rules=self.rules, usual=has_text and not weak
        )
        text = table.column(self.text or "text") if has_text or labelers else None
        if text is not None and text == columns.topic_text:
            raise InputError(f"column '{text}' holds the replies, which a new topic lacks: give another --topic-text")
        described = as_list(columns.topic_text if columns.topic_text != columns.topic else None)
        for name, count in Counter([*columns.names[:3], *described, label, *weak, *as_list(text)]).items():
            if count > 1:
                raise InputError(f"column '{name}' is given two jobs: name another for one of them")
        for name, count in Counter([TRUSTED, *weak, *labelers]).items():
            if count > 1:
                raise InputError(f"two sources of labels would be called '{name}': rename the weak one")
        labels = {TRUSTED: label} | {name: name for name in weak}
        with start_workers(jobs) as workers:
            return Reader(columns, self.poles, labels, labelers, text if labelers else None).read(table, workers)


def predict(
    model: DiffusionModel | store.Location,
    pairs: Data,
    *,
    poster: str | None = None,
    replier: str | None = None,
    topic: str | None = None,
    topic_text: str | None = None,
    reading: Reading | None = None,
    output: store.Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> Any:
    """Add `p_positive`, the probability that each replier answers each poster positively. See `train` for an example.

    Parameters
    ----------
    model
        A model, or its folder.
    pairs
        A table of poster, replier, topic and, if the model was trained with one, the topic's text.
    poster, replier, topic, topic_text
        Those columns, where they are named otherwise than in the log.
    output, overwrite
        A file to stream the result to, or a folder for one file a shard.
    reading, jobs
        As for `labelmend.clean`.

    Returns
    -------
    table
        The caller's kind of frame, or a polars frame for a file. None if `output` is given.
    """
    model = model if isinstance(model, DiffusionModel) else load(model)
    given = {"poster": poster, "replier": replier, "topic": topic, "topic_text": topic_text}
    columns = replace(model.columns, **{job: name for job, name in given.items() if name is not None})
    table = open_table(pairs, expect=columns.names, reading=reading)
    columns = columns.spelled_as(table)
    with start_workers(jobs) as workers, threadpool_limits(1):
        signatures = model.history.themes.signatures(describe_topics(table, columns, workers))
        add = _Predicting(model, columns, signatures, table.free_names(["p_positive"])[0])
        needs = list(dict.fromkeys(columns.names[:3]))
        if output is not None:
            return table.write(output, add, workers, needs=needs, overwrite=overwrite)
        return table.extended(pl.concat(add(batch) for shard in table.shards for batch in shard.batches(needs)))


@dataclass(frozen=True)
class _Predicting:
    model: DiffusionModel
    columns: Columns
    signatures: tuple[pl.Series, np.ndarray]
    name: str

    def __call__(self, batch: pl.DataFrame, _shard: int = 0, _start: int = 0) -> pl.DataFrame:
        probabilities = (
            self.model.p_positive(self.columns.places(batch), self.signatures) if len(batch) else np.zeros(0)
        )
        return pl.DataFrame({self.name: probabilities.astype(np.float64).round(DECIMALS)})
