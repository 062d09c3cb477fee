"""The phrases of a corpus, found without a dictionary, so that any script and any unknown name can be among them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.features.folding import KINDS, LETTER, SPACE, UNSPACED, characters

MAX_UNITS = 8  # the longest phrase
MAX_WORDS = 5  # of which so many may be words of a spaced script
MARGIN = 2  # blank units around each text, so that looking at a phrase's surroundings never leaves its text

_JOINERS = [ord(mark) for mark in "-'’"]  # part of a word when between two letters
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Units:
    """Texts end to end, cut into units: a word of a spaced script, a character of an unspaced one, or a mark."""

    texts: pl.Series
    hashes: np.ndarray
    kinds: np.ndarray  # SPACE in the margins
    rows: np.ndarray  # the text that a unit is in
    starts: np.ndarray  # where in that text, in characters
    ends: np.ndarray

    @classmethod
    def cut(cls, texts: pl.Series) -> "Units":
        offsets, points = characters(texts + " ")
        kinds = KINDS[points]
        letter = kinds == LETTER
        letter[1:-1] |= np.isin(points[1:-1], _JOINERS) & letter[:-2] & letter[2:]
        inside = letter & np.roll(letter, 1)
        starts = np.flatnonzero(~inside)
        sizes = np.diff(starts, append=len(points))
        powers = np.cumprod(np.full(sizes.max(initial=1), _MULTIPLIER))
        hashes = np.add.reduceat(points * powers[np.arange(len(points)) - np.repeat(starts, sizes)], starts)
        wanted = kinds[starts] != SPACE
        starts, sizes, hashes = starts[wanted], sizes[wanted], hashes[wanted]
        rows = np.searchsorted(offsets, starts, side="right") - 1
        places = np.arange(len(starts)) + MARGIN * (rows + 1)

        def spaced(values: np.ndarray, dtype: type, blank: int = 0) -> np.ndarray:
            result: np.ndarray = np.full(len(starts) + MARGIN * (len(texts) + 1), blank, dtype)
            result[places] = values
            return result

        first = starts - offsets[rows]
        return cls(
            texts,
            spaced(hashes, np.uint64),
            spaced(kinds[starts], np.uint8, SPACE),
            *(spaced(values, np.int32) for values in (rows, first, first + sizes)),
        )

    def span_hashes(self, firsts: np.ndarray, sizes: np.ndarray | int) -> np.ndarray:
        """A hash of each run of units, the same for the same wording in any text."""
        hashes = np.zeros(len(firsts), np.uint64)
        for step in range(np.max(sizes, initial=0)):
            longer = _extended(hashes, self.hashes.take(firsts + step, mode="clip"))
            hashes = np.where(step < sizes, longer, hashes)
        return hashes

    def wording(self, first: int, size: int, *, context: int = 0) -> str:
        """A run of units as it was written, with `context` more characters on each side."""
        inside = first + np.flatnonzero(self.kinds[first : first + size] != SPACE)
        if not len(inside):
            return ""
        start, end = max(self.starts[inside[0]] - context, 0), self.ends[inside[-1]] + context
        return " ".join(self.texts[int(self.rows[inside[0]])][start:end].split())

    def whole_texts(self) -> tuple[np.ndarray, np.ndarray]:
        """The first unit and the number of units of each text that has any."""
        edges = np.flatnonzero(np.diff(self.kinds != SPACE)) + 1
        return edges[::2], edges[1::2] - edges[::2]


@dataclass(frozen=True)
class Phrases:
    """Runs of units with no mark inside, that several texts have, in more than one setting."""

    units: Units
    first: np.ndarray  # the unit where a phrase is first used
    size: np.ndarray  # in units
    freedom: np.ndarray  # the entropy of its neighbours, on the less varied side: low for a piece of a longer phrase
    cohesion: np.ndarray  # the log of how much more often it occurs than its two likeliest parts would by chance
    use_phrase: np.ndarray  # for every use, the phrase
    use_first: np.ndarray  # and its first unit

    @classmethod
    def find(cls, units: Units, min_count: int) -> "Phrases":
        """Grow runs a unit at a time, from those that are still used `min_count` times."""
        wordy = np.isin(units.kinds, (LETTER, UNSPACED))
        words = np.cumsum(units.kinds == LETTER, dtype=np.int32)
        # Any mark or end of text counts as a neighbour unlike all others, since it is the clearest of boundaries.
        neighbours = np.where(wordy, units.hashes, np.arange(len(wordy), dtype=np.uint64))
        firsts, hashes = np.flatnonzero(wordy).astype(np.int32), np.zeros(wordy.sum(), np.uint64)
        # `shares[size][unit]` is how common the run of that size from that unit is, or 0 if it is too rare to keep.
        shares, phrases, uses, total = {}, [], [], 0
        for size in range(1, MAX_UNITS + 1):
            hashes = _extended(hashes, units.hashes[firsts + size - 1])
            runs = pl.DataFrame({"hash": hashes, "first": firsts}).with_columns(uses=pl.len().over("hash"))
            runs = runs.filter(pl.col("uses") >= min_count)
            firsts, hashes = runs["first"].to_numpy(), runs["hash"].to_numpy()
            shares[size] = np.zeros(len(wordy), np.float32)
            shares[size][firsts] = runs["uses"].to_numpy() / len(wordy)

            whole = runs.filter(units.ends[firsts + size - 1] - units.starts[firsts] > 1)  # one character is no name
            found = _free_runs(whole, size, neighbours).with_row_index("phrase", total)
            at = found["first"].to_numpy()
            splits = [shares[cut][at] * shares[size - cut][at + cut] for cut in range(1, size)]
            chance = np.max(splits or [shares[1][at] ** 2], axis=0)  # a word is as cohesive as it is rare
            phrases.append(found.with_columns(size=size, cohesion=np.log(shares[size][at] / chance)))
            uses.append(whole.join(found.select("hash", "phrase"), on="hash", maintain_order="left")["phrase", "first"])
            total += len(found)

            longer = (shares[size][firsts + 1] > 0) & (words[firsts + size] - words[firsts - 1] <= MAX_WORDS)
            firsts, hashes = firsts[longer], hashes[longer]
        columns = [*pl.concat(phrases)["first", "size", "freedom", "cohesion"], *pl.concat(uses)]
        return cls(units, *(column.to_numpy() for column in columns))

    def __len__(self) -> int:
        return len(self.first)


def _extended(hashes: np.ndarray, units: np.ndarray) -> np.ndarray:
    return (hashes ^ hashes >> 29) * _MULTIPLIER + units + 1


def _free_runs(runs: pl.DataFrame, size: int, neighbours: np.ndarray) -> pl.DataFrame:
    """The distinct runs that have more than one neighbour on each side."""
    share = pl.col("len") / pl.col("len").sum()
    found = runs.group_by("hash", maintain_order=True).agg(pl.col("first").first(), freedom=np.inf)
    for offset in (-1, size):
        beside = runs.select("hash", neighbour=neighbours[runs["first"].to_numpy() + offset])
        pairs = beside.group_by("hash", "neighbour").len()
        entropy = pairs.group_by("hash").agg(entropy=-(share * share.log()).sum()).filter(pl.col("entropy") > 0)
        found = found.join(entropy, on="hash", maintain_order="left")
        found = found.select("hash", "first", freedom=pl.min_horizontal("freedom", "entropy"))
    return found
