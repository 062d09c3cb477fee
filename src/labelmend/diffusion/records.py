"""Read a log of replies. The replies' texts become weak labels here, and go no further."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.features.columns import content_keys
from labelmend.features.matching import keys
from labelmend.labels.classes import Classes, count_labels
from labelmend.labels.weak import Labeler, Poles, label_texts
from labelmend.parallel import Workers
from labelmend.store import schemas, stored
from labelmend.tables import Shard, Table, as_identifiers, as_text

TRUSTED = "trusted"  # the source that is the log's own label column
PLACE = ["poster", "replier", "topic"]
LABELS_SHOWN = 5
MAX_RECORDS = 10_000_000
TOPIC_TEXTS, TOPIC_CHARACTERS = 200, 2_000  # the distinct texts that describe one topic, and the length of each


@stored(schemas.DiffusionColumns)
@dataclass(frozen=True)
class Columns:
    """The user's names for what is known before a reply is written."""

    poster: str
    replier: str
    topic: str
    topic_text: str | None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.poster, self.replier, self.topic, self.topic_text) if name is not None]

    def spelled_as(self, table: Table) -> "Columns":
        return replace(self, **{job: table.column(name) for job, name in vars(self).items() if name is not None})

    def places(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Who replied to whom, on what. A topic is the same however it is typed; a user's name keeps its case."""
        poster, replier, topic = (as_identifiers(batch[name]) for name in (self.poster, self.replier, self.topic))
        return pl.DataFrame({"poster": poster, "replier": replier, "topic": keys(topic)})

    def descriptions(self, batch: pl.DataFrame) -> pl.DataFrame:
        topic = keys(as_identifiers(batch[self.topic]))
        text = as_text(batch[self.topic_text]).str.slice(0, TOPIC_CHARACTERS) if self.topic_text else topic
        return few_descriptions([pl.DataFrame({"topic": topic, "text": text.fill_null("")})])


def few_descriptions(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Each topic's distinct texts, or those with the lowest hashes."""
    texts = pl.concat(parts).unique()
    ordered = texts.sort("topic", pl.Series(content_keys(texts.select("text"))), "text")
    return ordered.filter(pl.int_range(pl.len()).over("topic") < TOPIC_TEXTS)


@dataclass(frozen=True)
class Records:
    """`signs` has a column for each source, `TRUSTED` first: 1 for positive, -1 for negative, 0 for neither."""

    places: pl.DataFrame
    signs: pl.DataFrame
    descriptions: pl.DataFrame  # `topic` and `text`
    other_labels: Counter[str] = field(default_factory=Counter)  # trusted labels that are neither sentiment

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, kept: np.ndarray) -> "Records":
        places = self.places.filter(kept)
        return Records(places, self.signs.filter(kept), self.descriptions.join(places, on="topic", how="semi"))


@dataclass(frozen=True)
class Reader:
    columns: Columns
    poles: Poles
    labels: Mapping[str, str]  # the sources that are columns of the log
    labelers: Mapping[str, Labeler]  # and those that are made from its text
    text: str | None

    def read(self, table: Table, workers: Workers) -> Records:
        parts: list[Records] = []
        for shard in workers.map(_read_shard, table.shards, self, title="Reading the log"):
            _check_size(parts := parts + shard)
        places, signs = pl.concat(part.places for part in parts), pl.concat(part.signs for part in parts)
        if nameless := (places["topic"] == "").sum():
            raise InputError(f"column '{self.columns.topic}' is empty in {nameless:,} rows: give each reply a topic")
        others = sum((part.other_labels for part in parts), Counter[str]())
        for option, name, sign in (("--positive", self.poles.positive, 1), ("--negative", self.poles.negative, -1)):
            if not (signs[TRUSTED] == sign).any():
                raise InputError(self._absent(others, option, name))
        for source, column in self.labels.items():
            if not signs[source].abs().sum():
                both = f"'{self.poles.positive}' nor '{self.poles.negative}'"
                raise InputError(f"column '{column}' holds neither {both}: spell its classes as the labels do")
        order = places.select(pl.arg_sort_by(*places, *signs)).to_series()  # whatever the order of the file
        return Records(places[order], signs[order], few_descriptions([part.descriptions for part in parts]), others)

    def _absent(self, others: Counter[str], option: str, name: str) -> str:
        shown = ", ".join(label[:40] for label, _ in others.most_common(LABELS_SHOWN))
        cure = f"choose from {shown}" if others else "label some replies with it"
        return f"{option} is '{name}', which column '{self.labels[TRUSTED]}' never holds: {cure}"

    def convert(self, batch: pl.DataFrame) -> Records:
        labels = {source: batch[column] for source, column in self.labels.items()}
        if self.text is not None:
            labels |= label_texts(self.labelers, as_text(batch[self.text])).to_dict()
        classes, sign = Classes([self.poles.positive, self.poles.negative], {}), np.array([1, -1, 0], np.int8)
        signs = pl.DataFrame({source: sign[classes.encode(cells)] for source, cells in labels.items()})
        others = count_labels(labels[TRUSTED].filter(signs[TRUSTED] == 0))
        return Records(self.columns.places(batch), signs, self.columns.descriptions(batch), others)


def _read_shard(shard: Shard, reader: Reader) -> list[Records]:
    needed = [*reader.columns.names, *reader.labels.values(), *([] if reader.text is None else [reader.text])]
    parts = []
    for batch in shard.batches(needed):
        parts.append(reader.convert(batch))
        _check_size(parts)
    return parts


def _check_size(parts: list[Records]) -> None:
    if sum(map(len, parts)) > MAX_RECORDS:
        raise InputError(f"the log is over the limit of {MAX_RECORDS:,} replies: give its most recent topics")


def describe_topics(table: Table, columns: Columns, workers: Workers) -> pl.DataFrame:
    return few_descriptions(list(workers.map(_describe_shard, table.shards, columns, title="Reading the topics")))


def _describe_shard(shard: Shard, columns: Columns) -> pl.DataFrame:
    found = pl.DataFrame(schema={"topic": pl.String, "text": pl.String})
    for batch in shard.batches(columns.names[2:]):
        found = few_descriptions([found, columns.descriptions(batch)])
    return found
