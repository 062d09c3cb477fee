"""The four kinds of clue that a phrase is an entity.

A known name's own affixes and surroundings never count toward its clues. It then looks like an unknown one, and the
known names can teach how much each clue is worth.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import entr

from labelmend.features.folding import fold
from labelmend.graph.phrases import MARGIN, Phrases, Units

AFFIX_UNITS, AFFIX_LETTERS = 3, 4
# Imaginary observations that keep what is rare from looking strong.
AFFIX_PRIOR, PATTERN_PRIOR, CONTEXT_PRIOR, REPEAT_PRIOR = 20, 2, 3, 10
PRIOR_REPEATS = 0.1
LEAST_GAIN = 1e-9  # so that its logarithm is finite
NOTABLE_LIFT = 1.25  # how many times likelier a pattern must make a phrase to be cited


@dataclass(frozen=True)
class Clue:
    values: np.ndarray  # by phrase, on the scale of log odds
    weight: float  # what it is worth until known names show otherwise
    explain: Callable[[int], str] = lambda phrase: ""


@dataclass(frozen=True)
class Material:
    """A corpus's phrases, and what is known beforehand."""

    phrases: Phrases
    names: Units  # of the known entities
    labels: pl.Series  # by text

    def among(self, names: Units) -> np.ndarray:
        """Which phrases are one of these names."""
        hashes = self.phrases.units.span_hashes(self.phrases.first, self.phrases.size)
        return np.isin(hashes, names.span_hashes(*names.whole_texts()))

    @cached_property
    def known(self) -> np.ndarray:
        return self.among(self.names)

    @cached_property
    def uses(self) -> sparse.csr_array:
        """How often each text has each phrase."""
        return _tally(self.phrases, self.phrases.units.rows[self.phrases.use_first], len(self.labels))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.uses.indptr)


def shape(material: Material) -> list[Clue]:
    """Whether a phrase is a whole term at all. Every way of discovery needs this."""
    phrases = material.phrases
    return [Clue(np.log(material.counts), 0.4), Clue(np.log(phrases.freedom), 1.2), Clue(phrases.cohesion, 0.25)]


def affix(material: Material) -> list[Clue]:
    """Beginnings and endings that are typical of the known names."""
    return [_affix(material, ending=ending) for ending in (False, True)]


def _affix(material: Material, *, ending: bool) -> Clue:
    phrases, name_runs = material.phrases, material.names.whole_texts()
    expected = len(name_runs[0]) / len(phrases)
    lift, cited, alike = np.ones(len(phrases)), np.zeros(len(phrases), int), np.zeros(len(phrases), int)
    for size in range(AFFIX_UNITS + 1):
        fits, ours = _affixes(phrases.units, phrases.first, phrases.size, size, ending=ending)
        _, theirs = _affixes(material.names, *name_runs, size, ending=ending)
        ours, theirs = np.split(_numbers(np.concatenate([ours, theirs])), [len(ours)])
        others = np.bincount(ours)[ours] - 1
        names = np.bincount(theirs, minlength=ours.max(initial=0) + 1)[ours] - material.known[fits]
        # A longer affix is rarer, so it starts from what the shorter one showed.
        lift[fits] = (names / expected + AFFIX_PRIOR * lift[fits]) / (others + AFFIX_PRIOR)
        notable = (names > 0) & (lift[fits] > NOTABLE_LIFT)
        cited[fits[notable]], alike[fits[notable]] = size, names[notable]

    def explain(phrase: int) -> str:
        if not alike[phrase]:
            return ""
        size = max(cited[phrase], 1)
        part = phrases.units.wording(phrases.first[phrase] + ending * (phrases.size[phrase] - size), size)
        if not cited[phrase]:
            part = part[-AFFIX_LETTERS:] if ending else part[:AFFIX_LETTERS]
        return f"{'ends' if ending else 'starts'} with “{part}” like {alike[phrase]} known"

    return Clue(np.log(lift), 0.5, explain)


def _affixes(
    units: Units, firsts: np.ndarray, sizes: np.ndarray, size: int, *, ending: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Which runs are longer than an affix of `size` units, and its hash in each. Size 0 is part of a word: "itis"."""
    if size:
        fits = np.flatnonzero(sizes > size)
        return fits, units.span_hashes((firsts + ending * (sizes - size))[fits], size)
    words = firsts + ending * (sizes - 1)
    fits = np.flatnonzero(units.ends[words] - units.starts[words] > AFFIX_LETTERS)
    starts = (units.ends - AFFIX_LETTERS if ending else units.starts)[words[fits]]
    letters = units.texts.gather(units.rows[words[fits]]).str.slice(pl.Series(starts), AFFIX_LETTERS)
    return fits, fold(letters).hash().to_numpy()


def context(material: Material) -> list[Clue]:
    """The wording just before and just after known names."""
    return [_context(material, size, after=after) for after in (False, True) for size in range(1, MARGIN + 1)]


def _context(material: Material, size: int, *, after: bool) -> Clue:
    phrases, units = material.phrases, material.phrases.units
    places = phrases.use_first + (phrases.size[phrases.use_phrase] if after else -size)
    pattern_at = _numbers(units.span_hashes(np.arange(len(units.hashes)), size))
    example = np.empty(pattern_at.max() + 1, int)
    example[pattern_at] = np.arange(len(pattern_at))
    pairs = _tally(phrases, pattern_at[places], len(example))
    # Patterns are judged by how many distinct phrases they surround, or a few common names would decide.
    known = np.repeat(material.known, np.diff(pairs.indptr))
    names = np.bincount(pairs.indices, known)[pairs.indices] - known
    expected = (np.bincount(pairs.indices)[pairs.indices] - 1) * known.mean()
    lift, votes = np.log((names + PATTERN_PRIOR) / (expected + PATTERN_PRIOR)), np.sqrt(pairs.data)
    rows = pairs.indptr[:-1]
    values = np.add.reduceat(lift * votes, rows) / (np.add.reduceat(votes, rows) + CONTEXT_PRIOR)
    # Only each phrase's most telling pattern is kept, since there are as many pairs as uses.
    telling = np.where(lift > np.log(NOTABLE_LIFT), lift * votes, 0)
    top = np.repeat(np.maximum.reduceat(telling, rows), np.diff(pairs.indptr))
    best = np.maximum.reduceat(np.where(telling == top, np.arange(pairs.nnz), 0), rows)
    cited, alike = example[pairs.indices[best]], np.where(telling[best] > 0, names[best], 0)

    def explain(phrase: int) -> str:
        pattern = units.wording(cited[phrase], size) if size == MARGIN and alike[phrase] else ""
        return pattern and f"{'precedes' if after else 'follows'} “{pattern}” like {alike[phrase]:.0f} known"

    return Clue(values, 1.3, explain)


def tfidf(material: Material) -> list[Clue]:
    """TF-IDF within the texts that have a phrase, counting only repeats: a text comes back to what it is about.

    Summed over a corpus of short texts, plain TF-IDF ranks almost as frequency does.
    """
    counts = material.counts
    uses, idf = material.uses.sum(axis=1), np.log((len(material.labels) + 1) / counts)
    repeats = (uses - counts + PRIOR_REPEATS) / (counts + REPEAT_PRIOR)

    def explain(phrase: int) -> str:
        return f"mean TF-IDF {uses[phrase] / counts[phrase] * idf[phrase]:.1f}" if uses[phrase] > counts[phrase] else ""

    return [Clue(np.log(repeats * idf), 0.6, explain)]


def gain(material: Material) -> list[Clue]:
    """What a phrase's presence tells about the label, for each text that has it."""
    labels = material.labels
    classes = labels.drop_nulls().unique().sort()
    rows = np.flatnonzero(labels.is_not_null().to_numpy())
    numbers = labels.drop_nulls().rank("dense").to_numpy() - 1
    members = sparse.csr_array((np.ones(len(rows)), (rows, numbers)), shape=(len(labels), len(classes)))
    inside, sizes = material.uses.sign() @ members, members.sum(axis=0)
    # A class that a phrase never meets adds the same before and after, so the sum stays sparse.
    terms, whole, have = inside.copy(), sizes[inside.indices], inside.sum(axis=1)
    terms.data = entr(whole) - entr(inside.data) - entr(whole - inside.data)
    nats = terms.sum(axis=1) - entr(len(rows)) + entr(have) + entr(len(rows) - have)
    bits = np.maximum(nats / len(rows) / np.log(2), LEAST_GAIN)

    def explain(phrase: int) -> str:
        row = inside[[phrase]]
        if not row.nnz:
            return ""
        share, name = row.data.max() / have[phrase], classes[int(row.indices[row.data.argmax()])]
        return f"{share:.0%} in “{name}”, gain {bits[phrase]:.2g} bits"

    return [Clue(np.log(bits / material.counts), 0.7, explain)]


def _tally(phrases: Phrases, columns: np.ndarray, width: int) -> sparse.csr_array:
    """Count the uses by phrase and by a number that each use has."""
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, (phrases.use_phrase, columns)), shape=(len(phrases), width))


def _numbers(hashes: np.ndarray) -> np.ndarray:
    return pl.Series(hashes).rank("dense").to_numpy().astype(np.int32) - 1
