"""Tell from a sample of a column what it holds."""

import re

import numpy as np
import polars as pl

from labelmend.features.columns import Column
from labelmend.tables import as_numbers, as_text, as_vectors

MISSING = ["na", "n/a", "nan", "null", "none", "?", "-", "#n/a", "."]
NUMERIC_SHARE = 0.95  # of the cells that are not missing
MOSTLY_DISTINCT = 0.9
LONG_ID = 1e8  # whole numbers from here up, of one length, that never repeat are identifiers, not amounts
TEXT_WORDS = 3
TEXT_DISTINCT = 0.2  # a column of phrases with a smaller share of distinct values is a category
RESTATING_MISSES = 0.01  # as a share of the misses of always guessing the commonest value

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|index|idx|row|no|nr)\W*$|^unnamed|^\s*$|^__index)|[a-z]I[dD]$|编号|序号|編號"
)
_TIME_NAME = re.compile(r"(?i)date|time|stamp|epoch|year|quarter|month|week|day|hour|_at$|[日年月週周]|时间|時間")
_TERMS = r"^x\d+( x\d+)*$"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"


def infer(cells: pl.Series, decimal: str) -> Column:
    """The role that suits a column, supposing that it is a feature."""
    if (vectors := as_vectors(cells)) is not None and vectors.shape[1]:
        return Column(cells.name, "vector", vectors.shape[1])
    text = _filled(cells)
    if as_numbers(cells, decimal).count() >= NUMERIC_SHARE * len(text):
        return Column(cells.name, "number")
    if text.str.contains(_TERMS).all() and text.str.contains(" ").any():
        return Column(cells.name, "terms")
    words = (text.str.count_matches(r"\s+") + text.str.count_matches(_UNSPACED) / 2 + 1).to_numpy().mean()
    distinct = text.n_unique() / len(text)
    wordy = words >= 2 * TEXT_WORDS or (words >= TEXT_WORDS and distinct > TEXT_DISTINCT) or distinct > 0.5
    return Column(cells.name, "text" if wordy else "category")


def why_unused(cells: pl.Series, column: Column, decimal: str, rows: int) -> str | None:
    """Why a column that the user did not name should not be a feature. `cells` is a sample of `rows` rows."""
    if column.role == "vector":
        return None
    text = _filled(cells)
    if text.is_empty():
        return "empty"
    if text.n_unique() == 1 and len(text) == len(cells):
        return "constant"
    if _is_identifier(cells, text, column, decimal, rows):
        return "identifier"
    return None


def _filled(cells: pl.Series) -> pl.Series:
    text = as_text(cells).drop_nulls().str.strip_chars()
    return text.filter(~text.str.to_lowercase().is_in(["", *MISSING]))


def _is_identifier(cells: pl.Series, text: pl.Series, column: Column, decimal: str, rows: int) -> bool:
    if text.n_unique() < MOSTLY_DISTINCT * len(text):
        return False
    if column.role != "number":
        coded = text.str.contains(r"^[\w\-.:#]*\d[\w\-.:#]*$") & ~text.str.contains(_UNSPACED)
        return bool(
            coded.sum() >= MOSTLY_DISTINCT * len(text)
            or (_ID_NAME.search(cells.name) and not text.str.contains(" ").any())
        )
    numbers = as_numbers(cells, decimal).drop_nulls().to_numpy()
    if (numbers != np.round(numbers)).any() or not text.str.contains(r"^\d+(\.0)?$").all():  # a date is no whole number
        return False
    counting = np.ptp(numbers) < 2 * rows
    long = numbers.min() >= LONG_ID and text.str.len_chars().n_unique() == 1
    unique = text.n_unique() == len(text) and not _TIME_NAME.search(cells.name)
    return bool(_ID_NAME.search(cells.name) or (unique and (counting or long)))


def restates(cells: pl.Series, column: Column, labels: pl.Series) -> bool:
    """Whether either column is a function of the other: a code for the label, a finer class, or a coarser one.

    A text that always has one label is a repeated row, and no finer class.
    """
    if column.role == "vector":
        return False
    pairs = pl.DataFrame(
        {"cell": as_text(cells).fill_null(""), "label": as_text(labels).str.strip_chars().str.to_lowercase()}
    ).drop_nulls()
    counts = pairs.group_by("cell", "label").len()
    for known, guessed in [("cell", "label"), ("label", "cell")][column.role == "text" :]:
        groups = (
            counts.group_by(known).agg(rows=pl.col("len").sum(), hits=pl.col("len").max()).filter(pl.col("rows") > 1)
        )
        blind_misses = len(pairs) - counts.group_by(guessed).agg(pl.col("len").sum())["len"].to_numpy().max(initial=0)
        repeats = groups["rows"].sum() - len(groups)
        misses = int((groups["rows"] - groups["hits"]).sum())
        if repeats >= 0.75 * len(pairs) and misses <= RESTATING_MISSES * blind_misses and blind_misses >= 10:
            return True
    return False
