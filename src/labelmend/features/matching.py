"""Find names in text: the longest at the leftmost place, and never part of a word in a spaced script.

An Aho-Corasick library picks its match before we could check the word's ends, so "heart attack" in "heart attacker"
would hide "heart". A trie that is walked from each possible start has no such fault, and runs without the GIL.
"""

import numpy as np
import polars as pl

from labelmend.compiled import kernel
from labelmend.features.folding import KINDS, LETTER, SPACE, characters, fold

_INVISIBLE = r"\p{Cf}"  # such as joiners: kept in a name as shown, but of kind SPACE in a text
_COMBINING = r"[\p{M}\u1160-\u11ff]"  # accents, and the later parts of a Hangul syllable
_BLANK = ord(" ")
_POINT_BITS = 21
_SCRAMBLE = 0x2545F4914F6CDD1D
_EMPTY = -1


def tidy(names: pl.Series) -> pl.Series:
    """Names without padding, with single spaces inside, and with accents composed."""
    return names.str.normalize("NFC").str.replace_all(r"[\p{Z}\p{Cc}]+", " ").str.strip_chars()


def _plain(names: pl.Series) -> pl.Series:
    return tidy(names.str.replace_all(_INVISIBLE, " "))


def keys(names: pl.Series) -> pl.Series:
    """What two spellings of one name have in common.

    >>> keys(pl.Series([" Heart  Attack", "頭痛"])).to_list()
    ['heart attack', '头痛']
    """
    return fold(_plain(names))


def look_up(wanted: pl.Series, names: pl.Series) -> pl.Series:
    """The place of each wanted name in `names`, however it is spelled; null if it is not there."""
    distinct = wanted.unique()
    places = keys(distinct).replace_strict(keys(names), np.arange(len(names)), default=None, return_dtype=pl.Int64)
    return wanted.replace_strict(distinct, places, default=None, return_dtype=pl.Int64)


class Matcher:
    """Finds a fixed list of names. It pickles, and threads may share it."""

    def __init__(self, names: pl.Series) -> None:
        names = _plain(names)
        self._accented = (names.str.normalize("NFD") != names).any()
        starts, points = characters(names)
        # An open hash table of the trie's branches, under half full. A slot is also the node that its branch leads to.
        self._branches = np.full(1 << (2 * len(points) + 1).bit_length(), _EMPTY, np.int64)
        self._ends = np.full(len(self._branches), _EMPTY, np.int32)
        _insert(starts, points, self._branches, self._ends)

    def find(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Return `(indptr, numbers)`: text `i` mentions the names `numbers[indptr[i]:indptr[i + 1]]`."""
        if self._accented and texts.str.contains(_COMBINING).any():  # normalising is slow, and seldom needed
            texts = texts.str.normalize("NFC")
        starts, points = characters(texts)
        indptr = np.zeros(len(starts), np.int64)
        numbers = np.empty(len(points), np.int32)  # room for a mention at every character
        _scan(starts, points, KINDS, self._branches, self._ends, indptr, numbers)
        return indptr, numbers[: indptr[-1]].copy()


@kernel
def _slot(branches: np.ndarray, branch: int) -> int:
    """Where `branch` is, or else the empty slot where it belongs."""
    mask = len(branches) - 1
    slot = (branch * _SCRAMBLE >> 32) & mask
    while branches[slot] != branch and branches[slot] != _EMPTY:
        slot = (slot + 1) & mask
    return slot


@kernel
def _insert(starts: np.ndarray, points: np.ndarray, branches: np.ndarray, ends: np.ndarray) -> None:
    root = len(branches)
    for number in range(len(starts) - 1):
        node = root
        for at in range(starts[number], starts[number + 1]):
            branch = node << _POINT_BITS | points[at]
            node = _slot(branches, branch)
            branches[node] = branch
        if node != root and ends[node] == _EMPTY:
            ends[node] = number


@kernel
def _scan(
    starts: np.ndarray,
    points: np.ndarray,
    kinds: np.ndarray,
    branches: np.ndarray,
    ends: np.ndarray,
    indptr: np.ndarray,
    numbers: np.ndarray,
) -> None:
    count = 0
    for row in range(len(starts) - 1):
        start, stop = starts[row], starts[row + 1]
        while start < stop:
            node, at, end = len(branches), start, start
            while at < stop:
                kind = kinds[points[at]]
                node = _slot(branches, node << _POINT_BITS | (_BLANK if kind == SPACE else points[at]))
                if branches[node] == _EMPTY:
                    break
                at += 1
                while kind == SPACE and at < stop and kinds[points[at]] == SPACE:
                    at += 1
                if ends[node] != _EMPTY and not (kind == LETTER and at < stop and kinds[points[at]] == LETTER):
                    numbers[count], end = ends[node], at
            count += end > start
            start = max(end, start + 1)
            while start < stop and kinds[points[start]] == LETTER and kinds[points[start - 1]] == LETTER:
                start += 1
        indptr[row + 1] = count
