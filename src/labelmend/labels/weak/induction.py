"""Induce a dictionary from the rows that have labels.

A dictionary that had seen a row's label would repeat it, and so look far better on the labelled rows than it is on
the rest. Every row therefore has a fold, by its text, and is labelled by a dictionary made without that fold.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.features.columns import content_keys
from labelmend.features.folding import fold
from labelmend.features.matching import Matcher
from labelmend.labels.classes import Classes
from labelmend.labels.weak.lexicon import mentions, vote

FOLDS = 10
MIN_ROWS = 3  # that hold a word, for it to be listed
MIN_SURPRISE = 2.0  # standard deviations by which a word must be commoner in a class than chance would make it
MIN_SHARE = 0.5  # of a word's rows that its class must have

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"
_WORD = rf"[\w&&[^{_UNSPACED}]]+(?:['’]\w+)?|\p{{Extended_Pictographic}}|[?!]"


@dataclass(frozen=True)
class Induced:
    """One dictionary for each fold and, last, the one from all rows."""

    terms: pl.Series
    matcher: Matcher
    classes: list[str]
    votes: np.ndarray  # dictionaries by terms
    weights: np.ndarray

    def __call__(self, texts: pl.Series) -> pl.Series:
        rows, terms = _distinct_mentions(self.matcher, texts)
        folds = _folds(texts)[rows]
        return vote(len(texts), rows, self.votes[folds, terms], self.weights[folds, terms], self.classes)

    def words(self) -> pl.DataFrame:
        """The dictionary from all rows, as `read_lexicon` takes it."""
        labels = pl.Series(self.classes).gather(self.votes[-1])
        words = pl.DataFrame({"word": self.terms, "label": labels, "weight": self.weights[-1].round(2)})
        return words.filter(pl.col("weight") > 0).sort("label", "weight", "word", descending=[False, True, False])


def induce(texts: pl.Series, labels: np.ndarray, classes: Classes) -> Induced:
    terms = _candidates(texts)
    matcher = Matcher(terms)
    rows, found = _distinct_mentions(matcher, texts)
    folds = _folds(texts)
    counts = pl.DataFrame({"term": found, "label": labels[rows], "fold": folds[rows]}).group_by(pl.all()).len()
    votes, weights = np.zeros((FOLDS + 1, len(terms)), np.int32), np.zeros((FOLDS + 1, len(terms)))
    for left_out in range(FOLDS + 1):
        typical = _typical(counts.filter(pl.col("fold") != left_out), Counter(labels[folds != left_out].tolist()))
        votes[left_out, typical["term"]], weights[left_out, typical["term"]] = typical["label"], typical["weight"]
    return Induced(terms, matcher, classes.names, votes, weights)


def _candidates(texts: pl.Series) -> pl.Series:
    """Words, and the pairs of characters in unspaced scripts. No label has a say here."""
    text = fold(texts).to_frame("text")
    runs = text.select(pl.col("text").str.extract_all(f"[{_UNSPACED}]{{2,}}").explode())["text"].drop_nulls()
    pairs = [runs.str.slice(start).str.extract_all("..").explode() for start in (0, 1)]
    terms = pl.concat([text["text"].str.extract_all(_WORD).explode(), *pairs]).drop_nulls().value_counts()
    return terms.filter(pl.col("count") >= MIN_ROWS)["text"].sort()


def _typical(counts: pl.DataFrame, sizes: Counter[int]) -> pl.DataFrame:
    """The terms that are typical of one class, with a weight that grows with the evidence."""
    hits, rows = pl.col("len"), pl.col("len").sum().over("term")
    chance = pl.col("label").replace_strict(sizes, default=0, return_dtype=pl.Float64) / sizes.total()
    surprise = (hits - rows * chance) / (rows * chance * (1 - chance)).sqrt()
    lift = ((hits + chance) / (rows - hits + 1 - chance) * (1 - chance) / chance).log()
    return (
        counts.group_by("term", "label")
        .agg(hits.sum().cast(pl.Float64))
        .with_columns(weight=lift)
        .filter(hits >= MIN_ROWS, hits > MIN_SHARE * rows, surprise.fill_nan(0) >= MIN_SURPRISE)
    )


def _distinct_mentions(matcher: Matcher, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    rows, terms = mentions(matcher, texts)
    pairs = np.sort(rows << 32 | terms)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return pairs >> 32, pairs & 0xFFFFFFFF


def _folds(texts: pl.Series) -> np.ndarray:
    return (content_keys(texts.to_frame("text")) % FOLDS).astype(np.intp)
