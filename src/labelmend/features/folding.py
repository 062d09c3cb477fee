"""Fold text so that case, width and Traditional or Simplified script make no difference.

One character always folds to one character, so a position in folded text is a position in the original.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from labelmend.compiled import kernel

# Kinds of character. A LETTER's script puts spaces between words; an UNSPACED one's does not.
SPACE, LETTER, UNSPACED, SYMBOL = range(1, 5)

# The project's own copy of Unicode's and OpenCC's tables, so that no upgrade of theirs can change a stored key.
TABLE = Path(__file__).with_name("characters.npz")
_table = dict(np.load(TABLE))
KINDS = np.repeat(_table["kinds"], _table["lengths"])
_folded = np.arange(len(KINDS), dtype=np.uint32)
_folded[_table["changed"]] = _table["folded"]


class Characters(NamedTuple):
    """Folded texts end to end: text `i` is `points[starts[i]:starts[i + 1]]`, and `KINDS[point]` is its kind."""

    starts: np.ndarray
    points: np.ndarray


def utf8(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and bytes of a column of strings, straight from Arrow's buffers. Null is empty."""
    array = texts.fill_null("").rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, data = array.buffers()
    starts = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    octets = np.frombuffer(data or b"", np.uint8)
    starts.flags.writeable = octets.flags.writeable = False  # one signature, so one compilation
    return starts, octets


def characters(texts: pl.Series) -> Characters:
    offsets, octets = utf8(texts)
    starts = np.empty(len(offsets), np.int64)
    points = np.empty(int(texts.str.len_chars().cast(pl.Int64).sum()), np.uint32)
    _decode(offsets, octets, _folded, starts, points)
    return Characters(starts, points)


def fold(texts: pl.Series) -> pl.Series:
    """The folded texts, each as long as it was. Null becomes empty.

    >>> fold(pl.Series(["Ｘ光 頭痛", "Café"])).to_list()
    ['x光 头痛', 'café']
    """
    starts, points = characters(texts)
    offsets, octets = np.empty_like(starts), np.empty(4 * len(points), np.uint8)
    _encode(starts, points, offsets, octets)
    array = pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(octets[: offsets[-1]]))
    return pl.Series(texts.name, array)


@kernel
def _decode(
    offsets: np.ndarray, octets: np.ndarray, folded: np.ndarray, starts: np.ndarray, points: np.ndarray
) -> None:
    """Decode and fold UTF-8."""
    count = 0
    for row in range(len(offsets) - 1):
        starts[row] = count
        text, at = octets[offsets[row] : offsets[row + 1]], 0
        while at < len(text):
            point = np.int64(text[np.uint64(at)])
            if point < 0x80:
                at += 1
            elif point >> 4 == 0xE:  # the commonest wide case, without a loop
                point = (point & 0xF) << 12 | (text[np.uint64(at + 1)] & 0x3F) << 6 | text[np.uint64(at + 2)] & 0x3F
                at += 3
            else:
                width = 2 if point < 0xE0 else 4
                point &= 0x7F >> width
                for following in range(1, width):
                    point = point << 6 | text[at + following] & 0x3F
                at += width
            points[np.uint64(count)] = folded[np.uint32(point)]
            count += 1
    starts[-1] = count


@kernel
def _encode(starts: np.ndarray, points: np.ndarray, offsets: np.ndarray, octets: np.ndarray) -> None:
    at = 0
    for row in range(len(starts) - 1):
        offsets[row] = at
        for index in range(starts[row], starts[row + 1]):
            point = np.int64(points[index])
            width = 1 if point < 0x80 else 2 if point < 0x800 else 3 if point < 0x10000 else 4
            for following in range(width - 1, 0, -1):
                octets[at + following] = 0x80 | point & 0x3F
                point >>= 6
            octets[at] = point if width == 1 else (0xF00 >> width) & 0xFF | point
            at += width
    offsets[-1] = at
