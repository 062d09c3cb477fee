"""Say which words, entities, features or votes lie behind a suggestion."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.compiled import kernel
from labelmend.features.columns import CASE_MARK, Column
from labelmend.features.matrices import Featurizer, Vocabulary, occurrences
from labelmend.features.sparse import as_lists, one_hot
from labelmend.labels.classes import Classes

if TYPE_CHECKING:
    from labelmend.graph.features import Entities

CLUES = 3  # of each kind
LEAST_SHARE = 0.15  # of the strongest clue's support, for another to be named
LONGEST_CLUE = 40

# For columns of a sparse matrix, and the row that each is in: how strongly it supports that row's suggestion.
Support = Callable[[np.ndarray, np.ndarray], np.ndarray]


def word_clues(
    rows: pl.DataFrame, columns: Sequence[Column], vocabulary: Vocabulary, support: Support, *, pieces: bool = True
) -> pl.Series:
    """Each row's most telling words and phrases, as they are written in it."""
    lists: list[pl.Series] = []
    read = [column for column in columns if column.role in ("text", "terms", "category")]
    for column, (starts, slots, spans) in zip(read, occurrences(rows, columns, pieces=pieces, spans=True), strict=True):
        if column.role == "text":
            owners = np.repeat(np.arange(len(rows)), np.diff(starts))
            best = _strongest(starts, support(vocabulary.positions[slots] - 1, owners), slots, spans)
            chosen = best[best >= 0]
            first, last = pl.Series(spans[chosen, 0]), pl.Series(spans[chosen, 1])
            words = pl.select(
                pl.lit(rows[column.name].gather(owners[chosen])).str.slice(first, (last - first).clip(0, LONGEST_CLUE))
            )
            lists.append(as_lists(words.to_series(), (best >= 0).sum(axis=1)).alias(str(len(lists))))
    if not lists:
        return no_clues(len(rows))
    return pl.select(pl.concat_list(lists)).to_series() if lists[1:] else lists[0]


def entity_clues(entities: "Entities", texts: pl.DataFrame, support: Support, *, spread: bool) -> pl.Series:
    """Each row's most telling entities; with `spread`, also by way of their neighbours."""
    mentions = entities.counts(texts)
    owners = np.repeat(np.arange(len(texts)), np.diff(mentions.indptr))
    strength, names = support(mentions.indices, owners), pl.Series(entities.names).gather(mentions.indices)
    if spread:
        near = entities.neighbours[mentions.indices]
        mention = np.repeat(np.arange(len(owners)), np.diff(near.indptr))
        lent = near.data * support(near.indices, owners[mention])
        strength = strength + np.bincount(mention, lent, len(owners))
        via = _strongest(near.indptr, lent, near.indices)[:, 0]
        neighbours = pl.Series([*entities.names, None]).gather(np.append(near.indices, len(entities.names))[via])
        names = names + (" (linked to " + neighbours + ")").fill_null("")
    best = _strongest(mentions.indptr, strength, mentions.indices)
    return as_lists(names.gather(best[best >= 0]), (best >= 0).sum(axis=1))


def class_centres(numbers: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """The mean row of each class and, last, of all rows."""
    members = one_hot(labels, classes).T
    return np.vstack([members @ numbers / np.maximum(members.sum(axis=1), 1)[:, None], numbers.mean(axis=0)])


def feature_clues(
    rows: pl.DataFrame, featurizer: Featurizer, numbers: np.ndarray, wanted: np.ndarray, rivals: np.ndarray
) -> pl.Series:
    """The cells that are much nearer the centre of the suggested class (`wanted`) than that of its rival."""
    names = [name for name, coder in featurizer.dense.items() if coder.width]
    firsts = np.cumsum([0, *(featurizer.dense[name].width for name in names)])[:-1]
    nearer = np.add.reduceat((numbers - rivals) ** 2 - (numbers - wanted) ** 2, firsts, axis=1)
    columns = np.tile(np.arange(len(names)), len(rows))
    best = _strongest(np.arange(len(rows) + 1) * len(names), nearer.ravel(), columns)
    owners, chosen = np.divmod(best[best >= 0], len(names))
    order = np.argsort(chosen, kind="stable")
    parts = np.split(owners[order], np.cumsum(np.bincount(chosen, minlength=len(names)))[:-1])
    cells = [f"{name} = " + _shown(rows[name].gather(part)) for name, part in zip(names, parts, strict=True)]
    return as_lists(pl.concat(cells).gather(np.argsort(order)), (best >= 0).sum(axis=1))


def _shown(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String).str.replace(CASE_MARK + ".*", "")
    return text.str.strip_suffix(".0").str.slice(0, LONGEST_CLUE).fill_null("missing")


def vote_clues(tally: sparse.csr_array, suggested: np.ndarray) -> pl.Series:
    """How many of a row's votes are for the suggestion."""
    counts = pl.DataFrame(
        {"for": tally.multiply(one_hot(suggested, tally.shape[1])).sum(axis=1), "all": tally.sum(axis=1)}
    ).cast(pl.Int64)
    return counts.select(pl.when(pl.col("all") > 0).then(pl.format("{} of {} votes", "for", "all"))).to_series()


def no_clues(rows: int) -> pl.Series:
    return pl.repeat([], rows, dtype=pl.List(pl.String), eager=True)


def explain(
    classes: Classes, suggested: np.ndarray, words: pl.Series, others: dict[str, pl.Series], otherwise: str
) -> pl.DataFrame:
    """`reason`, a sentence, and `clues`, the words to highlight. `others` are texts or lists, by what they are."""

    def phrase(name: str, clues: pl.Series, quote: str = "") -> pl.Expr:
        if clues.dtype == pl.String:
            return pl.lit(clues)
        joined = pl.lit(clues).list.join(f"{quote}, {quote}")
        return pl.when(joined != "").then(pl.lit(f"{name} {quote}".lstrip()) + joined + quote)

    parts = [phrase("words", words, "'"), *(phrase(name, clues) for name, clues in others.items())]
    grounds = pl.concat_str(parts, separator="; ", ignore_nulls=True).replace("", otherwise)
    reason = pl.format("Points to {}: {}", pl.lit(classes.decode(suggested)), grounds).str.replace_all(r"\s+", " ")
    return pl.select(reason=reason, clues=words)


def _strongest(
    starts: np.ndarray, support: np.ndarray, kinds: np.ndarray, spans: np.ndarray | None = None
) -> np.ndarray:
    """Rows by CLUES: the places of each row's strongest items, or -1. No two are of one kind, or overlap."""
    best = np.full((len(starts) - 1, CLUES), -1, np.int64)
    spans = np.zeros((len(support), 2), np.int32) if spans is None else spans
    _pick(starts.astype(np.int64), support.astype(np.float32), kinds.astype(np.int32), spans, best)
    return best


@kernel
def _pick(starts: np.ndarray, support: np.ndarray, kinds: np.ndarray, spans: np.ndarray, best: np.ndarray) -> None:
    for row in range(len(best)):
        least = np.float32(0)
        for place in range(CLUES):
            top, strength = -1, least
            for at in range(starts[row], starts[row + 1]):
                if support[at] > strength:
                    top, strength = at, support[at]
            if top < 0:
                break
            best[row, place], least = top, max(least, np.float32(LEAST_SHARE) * strength)
            for at in range(starts[row], starts[row + 1]):
                if kinds[at] == kinds[top] or (spans[at, 0] < spans[top, 1] and spans[top, 0] < spans[at, 1]):
                    support[at] = 0
