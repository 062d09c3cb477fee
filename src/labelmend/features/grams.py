"""Hash a text's words and character n-grams, in any script, without making a Python string of any.

A token is a word of a spaced script, one character of an unspaced script, or one symbol. A text's grams are its
tokens, its pairs of neighbouring tokens, and the pieces of its words. Saved models depend on these exact hashes.
"""

from typing import NamedTuple

import numpy as np

from labelmend.compiled import kernel
from labelmend.features.folding import KINDS, LETTER, SPACE, Characters

SLOT_BITS = 22
SLOTS = 1 << SLOT_BITS
PIECE = 4  # characters in a piece of a word, counting a mark at each end of the word

# A slot's lowest two bits tell its family, so that families can be weighed apart.
TOKEN, PAIR, WORD_PIECE, OTHER = range(4)
FAMILY_MASK = 3

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Grams(NamedTuple):
    """Every occurrence of a gram: those of text `i` are `slots[starts[i]:starts[i + 1]]`."""

    starts: np.ndarray
    slots: np.ndarray
    spans: np.ndarray  # each occurrence's first character and the one past its last, where asked for


def grams(texts: Characters, *, salt: int = 0, pieces: bool = True, spans: bool = False) -> Grams:
    """`salt` keeps the grams of one column apart from another's."""
    most = 2 * len(texts.points) + len(texts.starts)
    starts, slots = np.empty_like(texts.starts), np.empty(most, np.int32)
    places = np.empty((most if spans else 0, 2), np.int32)
    _hash_grams(*texts, KINDS, np.uint64(salt + 1), pieces, starts, slots, places)
    return Grams(starts, slots[: starts[-1]], places[: starts[-1]])


@kernel
def mix(state: np.uint64, value: int | np.integer) -> np.uint64:
    """One step of the hash."""
    state = (state ^ np.uint64(value)) * _MULTIPLIER
    return state ^ state >> np.uint64(29)


@kernel
def _slot(state: np.uint64, family: int) -> np.int64:
    return np.int64(state * _MULTIPLIER >> np.uint64(64 - SLOT_BITS)) & ~FAMILY_MASK | family


@kernel
def _hash_grams(
    text_starts: np.ndarray,
    points: np.ndarray,
    kinds: np.ndarray,
    salt: np.uint64,
    pieces: bool,
    starts: np.ndarray,
    slots: np.ndarray,
    spans: np.ndarray,
) -> None:
    count = 0
    seed = mix(salt, 0)
    for row in range(len(text_starts) - 1):
        starts[row] = count
        origin, end = text_starts[row], text_starts[row + 1]
        at = previous_at = origin
        previous = seed  # the first token pairs with the start of the text
        while at < end:
            kind = kinds[points[at]]
            if kind == SPACE:
                at += 1
                continue
            token, stop = mix(seed, points[at]), at + 1
            while kind == LETTER and stop < end and kinds[points[stop]] == LETTER:
                token, stop = mix(token, points[stop]), stop + 1
            first = count
            slots[count], slots[count + 1] = _slot(token, TOKEN), _slot(mix(previous * _MULTIPLIER, token), PAIR)
            count += 2
            if pieces and stop - at > PIECE - 2:
                for left in range(at - 1, stop + 2 - PIECE):
                    piece = seed
                    for index in range(left, left + PIECE):
                        piece = mix(piece, points[index] if at <= index < stop else 0)
                    slots[count] = _slot(piece, WORD_PIECE)
                    count += 1
            if len(spans):
                for index in range(first, count):
                    spans[index, 0], spans[index, 1] = at - origin, stop - origin
                spans[first + 1, 0] = previous_at - origin
            previous, previous_at, at = token, at, stop
    starts[-1] = count
