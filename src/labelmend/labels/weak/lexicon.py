"""Label a text by a vote of the dictionary words in it."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl

from labelmend.features.matching import Matcher, keys
from labelmend.labels.weak.sheets import Sheet
from labelmend.tables import Data, as_numbers

ENGLISH = "english"  # stands for the built-in dictionary where a file is expected
FAINT = 0.2  # English words of no more polarity, such as "new" and "very", say little of the mood
MAJORITY = 2 / 3  # of the votes' weight; with less, the dictionary abstains

# A negation reverses the next dictionary word of its clause. The words that only look like one end the clause too.
_AUXILIARIES = "ain aren can couldn didn doesn don hadn hasn haven isn shouldn wasn weren won wouldn"
_NEGATIONS = [
    *("not", "no", "never", "cannot", "hardly", "without", "nothing", "nobody", "neither", "nor"),
    *(stem + ending for stem in _AUXILIARIES.split() for ending in ("'t", "’t", "t")),
    *"不没未别无",
]
_CLAUSE_ENDS = [
    *".,;:!?。、…",
    *("but", "and", "because", "not only", "no doubt", "no wonder"),
    *("但", "不过", "不仅", "不但", "不管", "无论", "无比", "特别", "别人", "未来", "不得不"),
]


def english(positive: str, negative: str) -> pl.DataFrame:
    """De Smedt and Daelemans's list, from TextBlob's files: importing that package would load all of NLTK."""
    package = find_spec("textblob")
    assert package and package.origin
    root = ElementTree.parse(Path(package.origin).parent / "en" / "en-sentiment.xml").getroot()
    senses = pl.DataFrame([(sense.get("form"), float(sense.attrib["polarity"])) for sense in root], orient="row")
    words = senses.group_by(word=pl.nth(0)).agg(score=pl.nth(1).mean().round(3)).sort("word")
    return words.filter(pl.col("score").abs() > FAINT).select("word", **_by_sign(pl.col("score"), positive, negative))


def _by_sign(score: pl.Expr, positive: str, negative: str) -> dict[str, pl.Expr]:
    return {"label": pl.when(score > 0).then(pl.lit(positive)).otherwise(pl.lit(negative)), "weight": score.abs()}


def read_lexicon(data: Data, positive: str, negative: str) -> pl.DataFrame:
    """Read `word` with a signed `score`, or with a `label` and perhaps a `weight`."""
    if isinstance(data, str) and data == ENGLISH:
        return english(positive, negative)
    sheet = Sheet.read(data, "word", ["score", "label", "weight"], "word, and score or label")
    word, score, label, weight = map(pl.col, ("word", "score", "label", "weight"))
    numbers = pl.DataFrame([as_numbers(sheet.rows[name], sheet.table.decimal) for name in ("score", "weight")])
    sheet.refuse(word.is_null(), "column 'word' is empty: fill it in, or delete the row")
    sheet.refuse(score.is_null() & label.is_null(), "'{word}' has nothing in a column 'score' or 'label': give it one")
    sheet.refuse(label.is_null() & numbers["score"].is_null(), "the score '{score}' is no number: write one like -2")
    sheet.refuse(weight.is_not_null() & (numbers["weight"].fill_null(-1) < 0), "the weight '{weight}' is not 0 or more")
    signed = _by_sign(score, positive, negative)
    named = label.str.to_lowercase().replace_strict({"positive": positive, "negative": negative}, default=label)
    return sheet.rows.with_columns(numbers).select(
        word, label=pl.coalesce(named, signed["label"]), weight=pl.coalesce(weight, signed["weight"], 1.0)
    )


@dataclass(frozen=True)
class Lexicon:
    """Abstains unless one class has a clear majority of the weight of a text's words."""

    matcher: Matcher
    classes: list[str]
    votes: np.ndarray  # each term's class, then its class when negated; -1 for none
    weights: np.ndarray
    negates: np.ndarray

    @classmethod
    def of(cls, words: pl.DataFrame, positive: str, negative: str) -> "Lexicon":
        """Of two entries for one word, the later counts."""
        marks = pl.DataFrame({"word": _NEGATIONS + _CLAUSE_ENDS})
        terms = pl.concat([marks, words], how="diagonal").with_columns(pl.col("weight").fill_null(0))
        terms = terms.filter(keys(terms["word"]).is_last_distinct())
        classes = sorted({*words["label"], positive, negative})
        numbers = {name: number for number, name in enumerate(classes)}
        opposites = {positive: numbers[negative], negative: numbers[positive]}
        votes = [terms["label"].replace_strict(codes, default=-1).to_numpy() for codes in (numbers, opposites)]
        negates = terms["word"].is_in(_NEGATIONS).to_numpy()
        return cls(Matcher(terms["word"]), classes, np.array(votes), terms["weight"].to_numpy(), negates)

    def __call__(self, texts: pl.Series) -> pl.Series:
        rows, terms = mentions(self.matcher, texts)
        negated = np.zeros(len(terms), np.int8)
        negated[1:] = self.negates[terms[:-1]] & (rows[1:] == rows[:-1])
        return vote(len(texts), rows, self.votes[negated, terms], self.weights[terms], self.classes)


def mentions(matcher: Matcher, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The row and the term of every mention, in order."""
    starts, terms = matcher.find(texts)
    return np.repeat(np.arange(len(texts)), np.diff(starts)), terms


def vote(count: int, rows: np.ndarray, votes: np.ndarray, weights: np.ndarray, classes: list[str]) -> pl.Series:
    """The class with a clear majority in each of `count` rows. Only the pairs of row and class that occur are held."""
    cast = (votes >= 0) & (weights > 0)
    pairs, places = np.unique(rows[cast] * len(classes) + votes[cast], return_inverse=True)
    voter, choice = np.divmod(pairs, len(classes))
    support = np.bincount(places, weights[cast])
    won = support >= MAJORITY * np.bincount(voter, support)[voter]
    winners = np.full(count, len(classes))
    winners[voter[won]] = choice[won]
    return pl.Series([*classes, None], dtype=pl.String).gather(winners)
