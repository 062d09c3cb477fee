"""From prepared columns to the matrices that learners read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.compiled import kernel
from labelmend.features.columns import Column, content_keys
from labelmend.features.folding import characters
from labelmend.features.grams import FAMILY_MASK, OTHER, SLOTS, Grams, grams
from labelmend.store import schemas, stored

FAMILY_WEIGHTS = np.array([1.0, 0.8, 0.4, 1.0], np.float32)  # tokens, pairs, word pieces, other
UNKNOWN_WEIGHT = 0.7
MAX_VOCABULARY = 500_000
LEVELS = 24  # of a category that get a dense column each; the rest are read as words are
KNOTS = 33  # quantiles that describe a number's distribution
MAX_DEVIATIONS = 4.0
HUGE, FAR = 1e17, 20.0  # a value of a vector; and a multiple of the usual largest one

_DAMPED = (1 + np.log(np.arange(256).clip(1))).astype(np.float32)  # by a gram's count in a row


def occurrences(
    rows: pl.DataFrame, columns: Sequence[Column], *, pieces: bool = True, spans: bool = False
) -> list[Grams]:
    """The grams of each text column, and each category's value as one gram."""
    found = []
    for salt, column in enumerate(columns):
        if column.role == "text":
            found.append(grams(characters(rows[column.name]), salt=salt, pieces=pieces, spans=spans))
        elif column.role == "terms":
            starts, slots, _ = grams(characters(rows[column.name]), salt=salt, pieces=False)
            found.append(Grams(starts // 2, slots[::2].copy(), np.empty((0, 2), np.int32)))  # without the pairs
        elif column.role == "category":
            slots = (content_keys(rows.select(column.name), salt) % SLOTS).astype(np.int32) | OTHER
            found.append(Grams(np.arange(len(rows) + 1), slots, np.empty((0, 2), np.int32)))
    return found


@stored(schemas.Vocabulary)
@dataclass(frozen=True)
class Vocabulary:
    """The grams that occur more than once, as columns of a sparse matrix."""

    slots: np.ndarray

    @classmethod
    def fit(cls, found: Sequence[Grams]) -> "Vocabulary":
        counts = np.zeros(SLOTS, np.int32)
        for part in found:
            _tally(part.slots, counts)
        slots = np.flatnonzero(counts > 1).astype(np.int32)
        # The commonest first: the weights that are used most then share the processor's cache.
        return cls(slots[np.argsort(-counts[slots], kind="stable")[:MAX_VOCABULARY]])

    @cached_property
    def positions(self) -> np.ndarray:
        """For each slot, its column plus one; 0 for a gram that is not in the vocabulary."""
        positions = np.zeros(SLOTS, np.int32)
        positions[self.slots] = np.arange(1, len(self.slots) + 1)
        return positions

    def counts(self, found: Sequence[Grams]) -> sparse.csr_array:
        """How often each row holds each gram."""
        parts = []
        for starts, slots, _ in found:
            arrays = np.zeros(len(slots), np.float32), np.empty(len(slots), np.int32), np.empty(len(starts), np.int32)
            size = _count(starts, slots, self.positions, np.full(len(self.slots), -1, np.int32), *arrays)
            shape = len(starts) - 1, len(self.slots)
            parts.append(sparse.csr_array((arrays[0][:size], arrays[1][:size], arrays[2]), shape=shape))
        return sum(parts[1:], parts[0])

    def weigh(self, found: Sequence[Grams]) -> sparse.csr_array:
        """Damped counts, weighted by family. A row has length one, counting the grams that are not known."""
        matrix = self.counts(found)
        lengths = np.sum([np.diff(part.starts) for part in found], axis=0)
        _weigh(matrix.indptr, matrix.indices, matrix.data, FAMILY_WEIGHTS[self.slots & FAMILY_MASK], lengths)
        return matrix


@stored(schemas.Scale)
@dataclass(frozen=True)
class Scale:
    """Spreads a number evenly around zero: halfway between its standard score and its rank, so outliers are tame."""

    knots: np.ndarray
    values: np.ndarray
    flags_missing: bool

    @classmethod
    def fit(cls, cells: pl.Series) -> "Scale":
        known = np.sort(cells.drop_nulls().to_numpy()).astype(np.float64)
        if not len(known):
            return cls(np.zeros(1), np.zeros(1), flags_missing=False)
        knots = np.unique(known[np.linspace(0, len(known) - 1, KNOTS).astype(int)])
        ranks = (np.searchsorted(known, knots) + np.searchsorted(known, knots, "right")) / (2 * len(known))
        scores = np.clip((knots - known.mean()) / (known.std() or 1), -MAX_DEVIATIONS, MAX_DEVIATIONS)
        return cls(knots, (scores + (ranks - 0.5) * 12**0.5) / 2, flags_missing=cells.has_nulls())

    @property
    def width(self) -> int:
        return 1 + self.flags_missing

    def transform(self, cells: pl.Series) -> list[np.ndarray]:
        scaled = np.nan_to_num(np.interp(cells.to_numpy(), self.knots, self.values), copy=False)
        return [scaled, cells.is_null().to_numpy()] if self.flags_missing else [scaled]


@stored(schemas.Levels)
@dataclass(frozen=True)
class Levels:
    """One column for each common value of a category; being missing is a value."""

    names: list[str]

    @classmethod
    def fit(cls, cells: pl.Series) -> "Levels":
        counts = cells.fill_null("").alias("level").value_counts().filter(pl.col("count") > 1)
        return cls(counts.sort("count", "level", descending=True)["level"].head(LEVELS).to_list())

    @property
    def width(self) -> int:
        return len(self.names)

    def transform(self, cells: pl.Series) -> list[np.ndarray]:
        codes = cells.fill_null("").cast(pl.Enum(self.names), strict=False).to_physical().to_numpy()
        return [codes == code for code in range(len(self.names))]


@dataclass(frozen=True)
class Matrices:
    """The same rows in each form that a learner reads. A form that the columns do not give is left out."""

    words: list[sparse.csr_array]
    numbers: np.ndarray | None
    vectors: list[np.ndarray]  # centred, and of length one

    def __getitem__(self, rows: np.ndarray | slice) -> "Matrices":
        numbers = None if self.numbers is None else self.numbers[rows]
        return Matrices([part[rows] for part in self.words], numbers, [part[rows] for part in self.vectors])


@stored(schemas.Featurizer)
@dataclass(frozen=True)
class Featurizer:
    """What turns prepared rows into matrices. It never sees a label."""

    columns: list[Column]
    vocabulary: Vocabulary | None
    dense: dict[str, Scale | Levels]
    centres: dict[str, np.ndarray]

    @classmethod
    def fit(cls, rows: pl.DataFrame, columns: list[Column], found: Sequence[Grams] | None = None) -> "Featurizer":
        """`found` is the rows' `occurrences`, for a caller that has them already."""
        dense: dict[str, Scale | Levels] = {}
        centres, wordy = {}, False
        for column in columns:
            cells = rows[column.name]
            if column.role == "number":
                dense[column.name] = Scale.fit(cells)
            elif column.role == "category":
                dense[column.name] = Levels.fit(cells)
            elif column.role == "vector":
                centres[column.name] = _centre(_finite(cells.to_numpy()))
            wordy |= column.role in ("text", "terms") or (column.role == "category" and cells.n_unique() > LEVELS)
        return cls(columns, Vocabulary.fit(found or occurrences(rows, columns)) if wordy else None, dense, centres)

    def transform(self, rows: pl.DataFrame, found: Sequence[Grams] | None = None) -> Matrices:
        words = [self.vocabulary.weigh(found or occurrences(rows, self.columns))] if self.vocabulary else []
        vectors = [_finite(rows[name].to_numpy() - centre) for name, centre in self.centres.items()]
        return Matrices(words, self.numbers(rows), [unit_rows(part) for part in vectors])

    def numbers(self, rows: pl.DataFrame) -> np.ndarray | None:
        parts = [part for name, coder in self.dense.items() for part in coder.transform(rows[name])]
        return np.ascontiguousarray(np.array(parts, np.float32).T) if parts else None


def _finite(values: np.ndarray) -> np.ndarray:
    """An infinity counts as missing, and so does a value that is too large to square."""
    return np.where(np.abs(values) < HUGE, values, np.float32(0))


def _centre(vectors: np.ndarray) -> np.ndarray:
    """The mean, without the few rows that are so long that they would decide it."""
    lengths = np.abs(vectors).max(axis=1)
    usual = lengths <= FAR * np.median(lengths[lengths > 0]) if lengths.any() else lengths == 0
    return vectors.mean(axis=0, where=usual[:, None])


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32, copy=False)


@kernel
def _tally(slots: np.ndarray, counts: np.ndarray) -> None:
    for slot in slots:
        counts[slot] += 1


@kernel
def _count(
    starts: np.ndarray,
    slots: np.ndarray,
    positions: np.ndarray,
    last_seen: np.ndarray,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
) -> int:
    for at in range(len(slots)):  # a loop of its own lets the processor overlap these cache misses
        indices[at] = positions[np.uint32(slots[at])] - 1
    size = 0
    for row in range(len(starts) - 1):
        indptr[row] = first = size
        for found in indices[starts[row] : starts[row + 1]]:
            if found >= 0:  # written without a branch on whether it is a repeat, which could not be predicted
                seen = last_seen[np.uint32(found)]
                new = seen < first
                place = np.uint32(size if new else seen)
                last_seen[np.uint32(found)], indices[place] = place, found
                data[place] += 1
                size += new
    indptr[-1] = size
    return size


@kernel
def _weigh(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, weights: np.ndarray, lengths: np.ndarray) -> None:
    for row in range(len(indptr) - 1):
        columns, values = indices[indptr[row] : indptr[row + 1]], data[indptr[row] : indptr[row + 1]]
        squares, unknown = np.float32(0), np.float32(lengths[row])
        for at in range(len(values)):
            unknown -= values[at]
            values[at] = weights[np.uint32(columns[at])] * _DAMPED[min(np.uint32(values[at]), len(_DAMPED) - 1)]
            squares += values[at] * values[at]
        scale = np.float32(1) / np.sqrt(squares + np.float32(UNKNOWN_WEIGHT**2) * unknown)
        for at in range(len(values)):
            values[at] *= scale
