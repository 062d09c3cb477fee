"""Find near-copies of a row, which must share its cross-validation fold.

Rows are compared by MinHash. In key order, a row joins an earlier *leader* that it is close to, or becomes a
leader. Only leaders attract, so likeness never chains, and no step looks at all pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelmend.compiled import kernel, prefetch
from labelmend.features.columns import Column
from labelmend.features.grams import Grams, mix
from labelmend.features.matrices import Matrices

HASHES, BANDS = 32, 6
BAND_HASHES = 5
AGREEING = 27  # hashes, for two rows to be near-copies: a Jaccard similarity of about 0.85
MAX_FOLLOWERS = 100  # a larger crowd is a pattern to learn, not a copy
DETAILS, SIGNS_A_NUMBER = 8, 6  # columns, and how many of a vector's signs count as one
STEPS_A_DEVIATION = 16  # numbers are the same if they fall in the same step

_MULTIPLIERS = np.random.default_rng(0).integers(1, 2**32, HASHES, np.uint32) | np.uint32(1)
_AHEAD = 4
_NOTHING = np.iinfo(np.uint32).max


def detailed(columns: Sequence[Column]) -> bool:
    """Whether rows hold so much that two are unlikely to be near-copies by chance."""
    details = sum(column.width / SIGNS_A_NUMBER if column.role == "vector" else 1 for column in columns)
    return details >= DETAILS or any(column.role in ("text", "terms") for column in columns)


def signatures(rows: int, found: Sequence[Grams], matrices: Matrices | None = None) -> np.ndarray:
    """Rows by hashes, over each row's grams, its rounded numbers, and the signs of its vectors."""
    least = np.full((rows, HASHES), _NOTHING, np.uint32)
    for part in found:
        _lower(part.starts, part.slots, _MULTIPLIERS, least)
    if matrices:
        steps = [] if matrices.numbers is None else [np.round(matrices.numbers * STEPS_A_DEVIATION)]
        for values in steps + [np.sign(part) for part in matrices.vectors if not found]:
            tokens = values.astype(np.int32) * 65_599 + np.arange(values.shape[1], dtype=np.int32)
            starts = np.concatenate([[0], np.cumsum(np.count_nonzero(values, axis=1))])
            _lower(starts, tokens[values != 0], _MULTIPLIERS, least)
    return least.astype(np.uint16)


@dataclass(frozen=True)
class NearDuplicateIndex:
    """The leaders among a sample of rows."""

    keys: np.ndarray
    signatures: np.ndarray
    bands: np.ndarray  # bands by slots: the leader whose hashes fall there, plus one

    @classmethod
    def fit(cls, keys: np.ndarray, signatures: np.ndarray) -> "NearDuplicateIndex":
        duplicates = cls(keys, signatures, np.zeros((BANDS, 4 << len(keys).bit_length()), np.int32))
        _elect(keys, signatures, duplicates.bands, np.zeros(len(keys), np.int32))
        return duplicates

    def leaders(self, keys: np.ndarray, signatures: np.ndarray) -> np.ndarray:
        """For each row, the key of the leader that it is a near-copy of, or else its own."""
        leaders = keys.copy()
        _follow(signatures, self.keys, self.signatures, self.bands, leaders)
        return leaders


@kernel
def _lower(starts: np.ndarray, tokens: np.ndarray, multipliers: np.ndarray, least: np.ndarray) -> None:
    for row in range(len(least)):
        lows = least[row]
        for token in tokens[starts[row] : starts[row + 1]]:
            scrambled = np.uint32(mix(np.uint64(1), token))
            for at in range(len(lows)):
                lows[at] = np.minimum(lows[at], np.uint32(scrambled * multipliers[at]))


@kernel
def _slot(signature: np.ndarray, band: int, slots: int) -> np.int64:
    state = np.uint64(1)
    for at in range(band * BAND_HASHES, (band + 1) * BAND_HASHES):
        state = mix(state, signature[at])
    return np.int64(state >> np.uint64(32)) & (slots - 1)


@kernel
def _leader(signature: np.ndarray, signatures: np.ndarray, bands: np.ndarray) -> int:
    """The earliest leader that is close enough, or -1."""
    earliest = -1
    for band in range(BANDS):
        other = bands[band, _slot(signature, band, bands.shape[1])] - 1
        if other >= 0 and (earliest < 0 or other < earliest):
            agreeing = 0
            for at in range(HASHES):
                agreeing += signature[at] == signatures[other, at]
            if agreeing >= AGREEING:
                earliest = other
    return earliest


@kernel
def _elect(keys: np.ndarray, signatures: np.ndarray, bands: np.ndarray, followers: np.ndarray) -> None:
    for row in range(len(signatures)):
        leader = _leader(signatures[row], signatures, bands)
        if leader >= 0:
            followers[leader] += keys[row] != keys[row - 1]
            continue
        for band in range(BANDS):
            slot = _slot(signatures[row], band, bands.shape[1])
            bands[band, slot] = bands[band, slot] or row + 1
    for band in range(BANDS):
        for at in range(bands.shape[1]):
            if bands[band, at] and followers[bands[band, at] - 1] > MAX_FOLLOWERS:
                bands[band, at] = 0


@kernel
def _follow(
    signatures: np.ndarray, known_keys: np.ndarray, known: np.ndarray, bands: np.ndarray, leaders: np.ndarray
) -> None:
    for row in range(len(signatures)):
        for band in range(BANDS):
            coming = signatures[min(row + _AHEAD, len(signatures) - 1)]
            prefetch(bands, band * bands.shape[1] + _slot(coming, band, bands.shape[1]))
        leader = _leader(signatures[row], known, bands)
        if leader >= 0:
            leaders[row] = known_keys[leader]
