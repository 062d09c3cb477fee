"""What the log says of a poster and a replier, apart from the topic at hand.

A new topic has no history, so no record's features may draw on its own topic. Every sum here is a total less that
topic's part. The sums are of whole numbers, which makes the subtraction exact: rounding would leave a trace of the
record's own label for a tree to find.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.diffusion.camps import find_camps
from labelmend.diffusion.records import PLACE, Records
from labelmend.diffusion.topics import Themes
from labelmend.store import schemas, stored

# A feature is one or more columns, named "feature" or "feature.part".
PIVOTS = ("ID", "OD", "TD")
PAPER = ("LS", "USS", "USR", "USSR", "TG", "TS", "TSLS", "TSUSS", "TSUSR", "TSUSSR", *PIVOTS)

UNIT = 1024  # the length of a signature, when it is rounded to whole numbers
LINK_DOUBT, USER_DOUBT = 1, 5  # neutral replies added to a share, so that a few real ones cannot make it extreme
TOPIC_GROUPS = 10  # camps are found without each group of topics, as doing so for each topic would not scale

Named = Iterator[tuple[str, np.ndarray]]


class Query(NamedTuple):
    """Records by the history's numbers. One past the last number stands for anything unknown."""

    poster: np.ndarray
    replier: np.ndarray
    link: np.ndarray
    back_link: np.ndarray  # from the replier to the poster
    topic: np.ndarray
    shares: np.ndarray  # the topic's signature
    direction: np.ndarray  # the same, of length UNIT
    to_self: np.ndarray
    to_nobody: np.ndarray

    @property
    def users(self) -> dict[str, np.ndarray]:
        return {"poster": self.poster, "replier": self.replier}


class AppliedAnswers:
    """An amount for each key, such as a user or a link, and each topic. The last key and topic stay empty."""

    def __init__(self, keys: np.ndarray, size: int, topics: np.ndarray, amounts: np.ndarray, directions: np.ndarray):
        kept = (keys < size) & (amounts != 0)
        self._amounts = sparse.csr_array(
            (amounts[kept], (keys[kept], topics[kept])), (size + 1, len(directions)), float
        )
        self._totals, self._directions = self._amounts.sum(axis=1), directions

    @cached_property
    def _by_theme(self) -> np.ndarray:
        return self._amounts @ self._directions

    def others(self, keys: np.ndarray, query: Query) -> np.ndarray:
        """The sum over the other topics."""
        return self._totals[keys] - self._amounts[keys, query.topic]

    def weighted(self, keys: np.ndarray, query: Query) -> np.ndarray:
        """The same, with each topic weighted by its cosine. That is linear, so topics are summed before it is taken."""
        own = self._amounts[keys, query.topic][:, None] * self._directions[query.topic]
        return np.einsum("ij,ij->i", self._by_theme[keys] - own, query.direction) / UNIT**2


class Ledgers(NamedTuple):
    links: AppliedAnswers
    sent: AppliedAnswers  # by the replier
    received: AppliedAnswers


@stored(schemas.History)
@dataclass(frozen=True)
class History:
    """The log, summed for each poster, replier and topic that occur together."""

    users: list[str]
    topics: list[str]
    places: np.ndarray  # the numbers of the poster, the replier and the topic: three rows
    scores: dict[str, np.ndarray]  # for each source, positive less negative records
    counts: dict[str, np.ndarray]  # and positive plus negative
    camps: dict[str, np.ndarray]  # groups of topics left out, the last for none, by users
    themes: Themes
    signatures: np.ndarray

    @classmethod
    def of(cls, records: Records, seed: int) -> "History":
        themes = Themes.fit(records.descriptions, seed)
        topics, signatures = themes.signatures(records.descriptions)
        users = pl.concat([records.places["poster"], records.places["replier"]]).drop_nulls().unique().sort()
        numbers = [_number(records.places[name], topics if name == "topic" else users) for name in PLACE]
        frame = pl.DataFrame(dict(zip(PLACE, numbers, strict=True)))
        entry = frame.select(pl.struct(PLACE).rank("dense") - 1).to_series().to_numpy()
        places = np.zeros((len(PLACE), entry.max() + 1), np.int32)
        places[:, entry] = numbers
        scores = {signs.name: np.bincount(entry, signs).astype(np.int32) for signs in records.signs}
        counts = {signs.name: np.bincount(entry, signs != 0).astype(np.int32) for signs in records.signs}
        camps = {source: _camps(places, scores[source], counts[source], len(users), len(topics)) for source in scores}
        return cls(users.to_list(), topics.to_list(), places, scores, counts, camps, themes, signatures)

    def features(
        self, places: pl.DataFrame, signatures: tuple[pl.Series, np.ndarray], sources: list[str]
    ) -> "Features":
        """`signatures` is what `Themes.signatures` gives for the topics of these records."""
        query = self._query(places, *signatures)
        own = {source: _frame(self._sentiments(source, query)) for source in sources}
        return Features(_frame(self._common(query)), own)

    def _query(self, places: pl.DataFrame, topics: pl.Series, signatures: np.ndarray) -> Query:
        poster, replier = (_number(places[name], self._names) for name in ("poster", "replier"))
        shares = signatures[_number(places["topic"], topics)]
        topic = _number(places["topic"], pl.Series(self.topics))
        links = self._link(poster, replier), self._link(replier, poster)
        to_self = (places["poster"] == places["replier"]).fill_null(False).to_numpy()
        to_nobody = places["poster"].is_null().to_numpy()
        return Query(poster, replier, *links, topic, shares, _direction(shares), to_self, to_nobody)

    def _common(self, query: Query) -> Named:
        """The features that no label has a part in."""
        for theme, shares in enumerate(query.shares.T, 1):
            yield f"TG.{theme}", shares
        others = self._directions.sum(axis=0) - self._directions[query.topic]
        count = np.maximum(len(self.topics) - (query.topic < len(self.topics)), 1)
        yield "TS", np.einsum("ij,ij->i", others, query.direction) / UNIT**2 / count
        for role, users in query.users.items():
            inward, outward = (ledger.others(users, query) for ledger in self._degrees)
            yield from {f"ID.{role}": inward, f"OD.{role}": outward, f"TD.{role}": inward + outward}.items()
        yield from {"kind.to_self": query.to_self, "kind.to_nobody": query.to_nobody}.items()

    def _sentiments(self, source: str, query: Query) -> Named:
        scores, counts = self._ledgers[source]
        for prefix, total in (("", AppliedAnswers.others), ("TS", AppliedAnswers.weighted)):
            yield f"{prefix}LS", total(scores.links, query.link, query)
            for role, users in query.users.items():
                sent, received = total(scores.sent, users, query), total(scores.received, users, query)
                for name, value in {"USS": sent, "USR": received, "USSR": sent + received}.items():
                    yield f"{prefix}{name}.{role}", value

        score, count = (
            kind.links.others(query.link, query) + kind.links.others(query.back_link, query)
            for kind in (scores, counts)
        )
        yield "link_share", score / (count + LINK_DOUBT)
        for name, side, users in (("sent_share", "sent", query.replier), ("received_share", "received", query.poster)):
            score, count = (getattr(kind, side).others(users, query) for kind in (scores, counts))
            yield name, score / (count + USER_DOUBT)
        group = np.where(query.topic < len(self.topics), query.topic % TOPIC_GROUPS, -1)
        camps = self.camps[source]
        yield "camps", camps[group, query.poster] * camps[group, query.replier] * ~query.to_self

    @cached_property
    def _names(self) -> pl.Series:
        return pl.Series(self.users, dtype=pl.String)

    @cached_property
    def _directions(self) -> np.ndarray:
        """Past the topics are two empty rows: for an unknown topic, and for what belongs to no single one."""
        return np.pad(_direction(self.signatures), [(0, 2), (0, 0)])

    @cached_property
    def _links(self) -> pl.Series:
        known = (self.places[:2] < len(self.users)).all(axis=0)
        return pl.Series(self._pair(*self.places[:2, known])).unique().sort()

    def _pair(self, poster: np.ndarray, replier: np.ndarray) -> np.ndarray:
        return poster.astype(np.int64) << 32 | replier

    def _link(self, poster: np.ndarray, replier: np.ndarray) -> np.ndarray:
        return _number(pl.Series(self._pair(poster, replier)), self._links)

    @cached_property
    def _ledgers(self) -> dict[str, tuple[Ledgers, Ledgers]]:
        poster, replier, topic = self.places
        keys = [(self._link(poster, replier), len(self._links)), (replier, len(self.users)), (poster, len(self.users))]

        def ledgers(amounts: np.ndarray) -> Ledgers:
            return Ledgers(*(AppliedAnswers(*key, topic, amounts, self._directions) for key in keys))

        return {source: (ledgers(self.scores[source]), ledgers(self.counts[source])) for source in self.scores}

    @cached_property
    def _degrees(self) -> list[AppliedAnswers]:
        """The users who replied to each, and whom each replied to. A link goes with a topic only if it has no other."""
        poster, replier, topic = self.places
        links = self._link(poster, replier)
        first = pl.Series(links).is_first_distinct().to_numpy() & (links < len(self._links)) & (poster != replier)
        topic = np.where(np.bincount(links)[links] == 1, topic, len(self.topics) + 1)
        return [AppliedAnswers(users, len(self.users), topic, first, self._directions) for users in (poster, replier)]


class Features(NamedTuple):
    common: pl.DataFrame
    own: dict[str, pl.DataFrame]  # each source's version of the others

    def version(self, source: str) -> pl.DataFrame:
        return self.own[source].hstack(self.common)

    def together(self) -> pl.DataFrame:
        """Every source's version side by side, as "source:feature"."""
        prefixed = [frame.select(pl.all().name.prefix(f"{source}:")) for source, frame in self.own.items()]
        return pl.concat([*prefixed, self.common], how="horizontal")


def feature_of(column: str) -> str:
    source, colon, rest = column.rpartition(":")
    return source + colon + rest.partition(".")[0]


def _frame(columns: Named) -> pl.DataFrame:
    return pl.DataFrame({name: values.astype(np.float32) for name, values in columns})


def _number(cells: pl.Series, known: pl.Series) -> np.ndarray:
    numbers = cells.replace_strict(known, np.arange(len(known)), default=len(known), return_dtype=pl.Int32)
    return numbers.to_numpy().copy()  # SciPy takes no index whose memory is borrowed


def _direction(shares: np.ndarray) -> np.ndarray:
    return np.round(UNIT * shares / np.linalg.norm(shares, axis=1, keepdims=True))


def _camps(places: np.ndarray, scores: np.ndarray, counts: np.ndarray, users: int, topics: int) -> np.ndarray:
    poster, replier, topic = places
    low, high = np.minimum(poster, replier).astype(np.int64), np.maximum(poster, replier)
    kept = (high < users) & (low != high) & (counts > 0)
    pairs, link = np.unique((low * users + high)[kept], return_inverse=True)
    ends, group = np.array(np.divmod(pairs, users)), topic[kept] % TOPIC_GROUPS
    camps = np.zeros((min(topics, TOPIC_GROUPS) + 1, users + 1), np.float32)
    for left_out, sides in enumerate(camps):
        score, count = (np.bincount(link, amounts[kept] * (group != left_out)) for amounts in (scores, counts))
        sides[:users] = find_camps(ends, score, count, users)
    return camps
