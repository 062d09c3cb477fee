"""Feature columns in a plain form, the same whichever file format they came from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from labelmend.compiled import kernel
from labelmend.errors import InputError
from labelmend.features.folding import characters, fold
from labelmend.features.grams import mix
from labelmend.store import schemas, stored
from labelmend.tables import as_numbers, as_text, as_vectors

Role = Literal["text", "number", "category", "vector", "terms"]  # terms: the columns of a sparse matrix, as text

MAX_CHARACTERS = 20_000  # of a text that are read: some 3,000 words, past which a label is no clearer
CASE_MARK = "\x1f"
_COMBINING = r"[\u0300-\u036f\u1161-\u11c2\u3099\u309a]"
_LARGEST = float(np.finfo(np.float32).max)


@stored(schemas.Column)
@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    width: int = 1  # of a vector
    cased: bool = False  # whether a category's levels differ by case, as the genotypes AA and Aa do


def tabular(columns: list[Column]) -> list[Column]:
    return [column for column in columns if column.role in ("number", "category")]


def tabular_arrays(rows: pl.DataFrame, columns: list[Column]) -> list[np.ndarray]:
    """The prepared numbers as floats, and the categories as whole numbers."""
    cells = (rows[column.name] for column in tabular(columns))
    return [(own.rank("dense").fill_null(0) if own.dtype == pl.String else own).to_numpy() for own in cells]


def prepare(batch: pl.DataFrame, columns: list[Column], decimal: str = ".") -> pl.DataFrame:
    """The feature columns of a batch of cells: strings, Float32 or arrays of it, null where missing."""
    return pl.DataFrame([_prepare(batch[column.name], column, decimal).alias(column.name) for column in columns])


def _prepare(cells: pl.Series, column: Column, decimal: str) -> pl.Series:
    if column.role == "number":
        return as_numbers(cells, decimal).clip(-_LARGEST, _LARGEST).cast(pl.Float32)
    if column.role == "vector":
        vectors = as_vectors(cells) if cells.count() else np.full((len(cells), column.width), np.nan, np.float32)
        if vectors is None or vectors.shape[1] != column.width:
            raise InputError(f"column '{column.name}' should hold vectors of {column.width} numbers in every row")
        return pl.Series(vectors)
    text = as_text(cells).str.slice(0, MAX_CHARACTERS).str.strip_chars()
    if text.str.contains(_COMBINING).any():  # accents as macOS may save them; the check is far cheaper than the cure
        text = text.str.normalize("NFC")
    if column.cased:  # keys and grams ignore case, so it is spelled out after the level
        text = text.replace("", None)
        return text + CASE_MARK + text.str.encode("hex")
    return (fold(text) if column.role == "category" else text).replace("", None)


def content_keys(rows: pl.DataFrame, salt: int = 0) -> np.ndarray:
    """A 64-bit hash of each prepared row. Case, script and spaces make no difference.

    Review answers are stored under these keys, so the hash must never change.
    """
    keys = np.full(len(rows), salt + 1, np.uint64)
    for cells in rows:
        if cells.dtype == pl.String:
            _mix_texts(*characters(cells), keys)
        else:
            numbers = np.nan_to_num(cells.to_numpy().reshape(len(rows), -1), nan=_LARGEST) + 0  # -0.0 is 0.0
            _mix_numbers(np.ascontiguousarray(numbers, np.float32).view(np.uint32), keys)
    return keys


def is_blank(rows: pl.DataFrame) -> np.ndarray:
    """Whether every feature of a prepared row is missing."""
    blank = np.ones(len(rows), np.bool_)
    for cells in rows:
        blank &= (cells.arr.first().fill_nan(None) if cells.dtype == pl.Array else cells).is_null().to_numpy()
    return blank


@kernel
def _mix_texts(starts: np.ndarray, points: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        key = keys[row]
        for point in points[starts[row] : starts[row + 1]]:
            if point > 32:  # past the space and the control characters
                key = mix(key, point)
        keys[row] = mix(mix(key, 0), 0)


@kernel
def _mix_numbers(bits: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        for value in bits[row]:
            keys[row] = mix(mix(keys[row], value), 0)
