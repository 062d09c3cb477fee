"""Feature transfer: estimate the trusted table's fine features from a source's coarse ones, by least squares."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.features.columns import Column
from labelmend.features.matrices import Scale
from labelmend.tables.source import pick
from labelmend.transfer.domains import Domains, Source

MAX_EXAMPLES = 5_000
MAX_LEVELS = 300  # of a category, on either side of the mapping
SAME_SHARE = 0.9  # of the twins, for a column to be a pivot
FAMILIAR_SHARE = 0.2  # of a source's values that the trusted table must use, if no twins show them to be the same
NAME_LENGTH = 20  # characters; a shorter text is a name, such as a city's, and can be mapped like a category
PENALTIES = 10.0 ** np.arange(-2, 5)
REFILLS = 10
CHUNK_ROWS = 8_192
UNKNOWN = 10.0  # the error of a column that a source says nothing about


@dataclass(frozen=True)
class Mapped:
    """A source's rows in the trusted table's columns."""

    fine: pl.DataFrame  # each feature's estimate
    coarse: pl.DataFrame  # the source's own value where it has one of that kind, and the estimate elsewhere
    errors: dict[str, float]  # of each estimate: the mean square, for a column of unit spread; 0 for a pivot


def map_source(domains: Domains, source: Source, rng: np.random.Generator) -> Mapped:
    """A category is drawn by its probabilities, so that a country speaks for all its cities and not for one."""
    twins = domains.twins(source)
    linked = np.flatnonzero(twins >= 0)[:MAX_EXAMPLES]
    shared = [column for column in domains.columns if column in source.columns]
    if domains.linked(source) and source.columns:
        inputs, given, wanted = source.columns, source.rows[linked], domains.rows[twins[linked]]
        found = [column.name for column in shared if _agrees(given[column.name], wanted[column.name])]
        same = [column for column in shared if column.name in (found if domains.pivots is None else domains.pivots)]
    else:
        given = wanted = domains.rows.head(MAX_EXAMPLES)
        inputs = same = [c for c in shared if _familiar(source.rows[c.name], domains.rows[c.name], c)]
    same = same + [c for c in shared if c not in same and not _mappable(domains.rows[c.name], c)]

    fine = domains.rows.clear(len(source)).with_columns(source.rows[column.name] for column in same)
    errors = {column.name: 0.0 if column in same else UNKNOWN for column in domains.columns}
    inputs = [column for column in inputs if _mappable(given[column.name], column)]
    outputs = [c.name for c in domains.columns if c not in same and _mappable(wanted[c.name], c)]
    if inputs and outputs:
        coders = {column.name: _coder(given[column.name]) for column in inputs}
        for cells, error in _estimate(coders, given, pick(wanted, outputs), source.rows, rng):
            fine, errors[cells.name] = fine.with_columns(cells), error
    own = [source.rows[column.name] for column in shared if column.role == "number"]
    return Mapped(fine, fine.with_columns(own), errors)


def _agrees(given: pl.Series, wanted: pl.Series) -> bool:
    if given.dtype == pl.Array:
        return True
    return bool(given.eq_missing(wanted).sum() >= SAME_SHARE * len(given))


def _familiar(given: pl.Series, wanted: pl.Series, column: Column) -> bool:
    if column.role != "category":
        return True
    return bool(given.is_in(wanted.drop_nulls().implode()).sum() >= FAMILIAR_SHARE * given.count())


def _mappable(cells: pl.Series, column: Column) -> bool:
    if column.role == "vector" or not cells.count():
        return False
    return column.role != "text" or cells.drop_nulls().str.len_bytes().to_numpy().mean() < NAME_LENGTH


_Coder = Scale | list[str]


def _coder(cells: pl.Series) -> _Coder:
    if cells.dtype != pl.String:
        return Scale.fit(cells)
    counts = cells.drop_nulls().alias("level").value_counts()
    return counts.sort("count", "level", descending=True)["level"].head(MAX_LEVELS).to_list()


def _encode(cells: pl.Series, coder: _Coder) -> np.ndarray:
    if isinstance(coder, Scale):
        return np.column_stack(coder.transform(cells))
    codes = cells.cast(pl.Enum(coder), strict=False).to_physical().to_numpy()
    return (codes[:, None] == np.arange(len(coder))).astype(float)


def _estimate(
    coders: dict[str, _Coder],
    given: pl.DataFrame,
    wanted: pl.DataFrame,
    rows: pl.DataFrame,
    rng: np.random.Generator,
) -> list[tuple[pl.Series, float]]:
    """Learn each column of `wanted` from `given`, and estimate it for `rows`. Return the estimates and their errors."""
    targets = {cells.name: _coder(cells) for cells in wanted}
    # A number's namesake is also read on the number's own scale, where a range's middle is nearly right as it stands.
    namesakes = [name for name in targets if isinstance(targets[name], Scale) and isinstance(coders.get(name), Scale)]

    def design(part: pl.DataFrame) -> np.ndarray:
        first = [_encode(part[name], targets[name])[:, :1] for name in namesakes]
        return np.hstack([*first, *(_encode(part[name], coder) for name, coder in coders.items())])

    examples, fits = design(given), {}
    ridge = _Ridge.of(examples)
    for name, coder in targets.items():
        known = wanted[name].is_not_null().to_numpy()
        values = _encode(wanted[name], coder)[:, : 1 if isinstance(coder, Scale) else None]
        fits[name] = ridge.fit(values, known)
        if name in namesakes:
            at = namesakes.index(name)
            weights, bias, error = ridge.fit(values - examples[:, at : at + 1], known)
            weights[at] += 1
            fits[name] = min(fits[name], (weights, bias, error), key=lambda fit: fit[2])

    parts: dict[str, list[pl.Series]] = {name: [] for name in targets}
    for chunk in map(design, rows.iter_slices(CHUNK_ROWS)):
        for name, (weights, bias, _) in fits.items():
            parts[name].append(_decode(chunk @ weights + bias, targets[name], rng))
    return [(pl.concat(parts[name]).alias(name), fits[name][2]) for name in targets]


def _decode(scores: np.ndarray, coder: _Coder, rng: np.random.Generator) -> pl.Series:
    if isinstance(coder, Scale):
        return pl.Series(np.interp(scores[:, 0], coder.values, coder.knots), dtype=pl.Float32)
    # The first of exponential clocks to ring is a draw in proportion to their rates.
    return pl.Series(coder).gather((np.maximum(scores, 0) / rng.exponential(size=scores.shape)).argmax(axis=1))


@dataclass(frozen=True)
class _Ridge:
    """Ridge regression that takes its penalty from the leave-one-out error. One decomposition serves all targets."""

    centre: np.ndarray
    left: np.ndarray
    sizes: np.ndarray
    right: np.ndarray
    kept: np.ndarray  # penalties by directions: what is left of each
    leverages: np.ndarray  # penalties by examples

    @classmethod
    def of(cls, examples: np.ndarray) -> "_Ridge":
        centre = examples.mean(axis=0)
        left, sizes, right = np.linalg.svd(examples - centre, full_matrices=False)
        kept = sizes**2 / (sizes**2 + PENALTIES[:, None])
        return cls(centre, left, sizes, right, kept, np.minimum(kept @ left.T**2 + 1 / len(examples), 1 - 1e-6))

    def fit(self, values: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The weights, the bias and the mean squared error. Values that are not `known` follow the fit."""
        mean = values[known].mean(axis=0)
        values = (values - mean) * known[:, None]
        along, errors = self.left.T @ values, []
        for kept, leverage in zip(self.kept, self.leverages, strict=True):
            misses = (values - self.left @ (kept[:, None] * along)) / (1 - leverage[:, None])
            errors.append(float((misses[known] ** 2).sum(axis=1).mean()))
        best = int(np.argmin(errors))
        for _ in range(0 if known.all() else REFILLS):
            values[~known] = self.left[~known] @ (self.kept[best][:, None] * along) + values.mean(axis=0)
            along = self.left.T @ values
        weights = self.right.T @ ((self.sizes / (self.sizes**2 + PENALTIES[best]))[:, None] * along)
        return weights, mean + values.mean(axis=0) - self.centre @ weights, errors[best]
