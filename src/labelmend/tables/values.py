"""Read cells as text, numbers or vectors, alike for every file format."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from labelmend.errors import InputError

SECONDS_A_DAY = 86_400
LONGEST_NUMBER = 40  # bytes; longer cells are prose, and are spared the search for a number or a date

_GROUP_MARKS = " '’"
_CURRENCY = r"^([-+]?)\s*\p{Sc}\s*|\s*[\p{Sc}%]$"
_MOMENT_FORMATS = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M", "%Y-%m-%d")
_NAMED_MONTHS = ("%d %B %Y", "%d-%B-%Y", "%B %d, %Y")
_NUMBER_OR_GAP = r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan|NaN|null|None)"
_VECTOR = rf"^\s*\[\s*(?:{_NUMBER_OR_GAP}(?:[,\s]+{_NUMBER_OR_GAP})*)?\s*\]\s*$"


def as_text(cells: pl.Series) -> pl.Series:
    """Cells as strings; null where empty. A whole number reads the same as an integer and as a float.

    Examples
    --------
    >>> as_text(pl.Series([1.0, 2.5, float("nan")])).to_list()
    ['1', '2.5', None]
    """
    dtype = cells.dtype
    if dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if dtype == pl.Datetime:
        offset = "%:z" if getattr(dtype, "time_zone", None) else ""
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + offset).str.strip_suffix(" 00:00:00")
    if dtype == pl.Duration:
        return cells.dt.to_string("iso")
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        cells = from_objects(cells.name, cells.to_list(), pl.String())
    text = cells.cast(pl.String)
    empty = text == ""
    return text.set(empty, None) if empty.any() else text


def as_identifiers(cells: pl.Series) -> pl.Series:
    """Cells that name something, without padding. A column with gaps is often saved as 12.0 where another has 12."""
    return as_text(cells).str.strip_chars().str.replace(r"^(\d+)[.,]0$", "$1").replace("", None)


def as_numbers(cells: pl.Series, decimal: str = ".") -> pl.Series:
    """Cells as Float64; null where empty or not a finite number.

    Thousands separators, currency signs and percentages are understood. Booleans are 0 and 1, and dates are days
    since 1970. `decimal` is the table's decimal mark, which settles cells such as "1,234" that can be read both ways.

    Examples
    --------
    >>> as_numbers(pl.Series(["1,234.5", "50%", "NA", "1970-01-03"])).to_list()
    [1234.5, 0.5, None, 2.0]
    """
    if cells.dtype in (pl.Date, pl.Datetime):
        numbers = cells.dt.epoch("ms") / (1000 * SECONDS_A_DAY)
    elif cells.dtype == pl.Duration:
        numbers = cells.dt.total_milliseconds() / (1000 * SECONDS_A_DAY)
    elif cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        numbers = cells.cast(pl.Float64)
    elif cells.dtype.is_nested():
        numbers = pl.Series(cells.name, dtype=pl.Float64).extend_constant(None, len(cells))
    else:
        numbers = _parse_numbers(as_text(cells), decimal)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _parse_numbers(text: pl.Series, decimal: str) -> pl.Series:
    # Swapping the marks leaves every cell with a point, which may separate thousands, to the slow way.
    plain = text if decimal == "." else text.str.replace_many([",", "."], [".", ","])
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    odd = text.filter(numbers.is_null() & (text.str.len_bytes() <= LONGEST_NUMBER)).unique()
    odd = odd.filter(odd.str.contains(r"\d|(?i)^\s*(true|false)\s*$"))
    if odd.is_empty():
        return numbers
    cell = pl.first().str.normalize("NFKC").str.strip_chars()
    truth = cell.str.to_lowercase().replace_strict({"true": 1.0, "false": 0.0}, default=None)
    values = odd.to_frame("cell").select(pl.coalesce(_dressed_number(cell, decimal), _days(cell), truth)).to_series()
    return numbers.fill_null(text.replace_strict(odd, values, default=None, return_dtype=pl.Float64))


def _dressed_number(cell: pl.Expr, decimal: str) -> pl.Expr:
    """A number as a spreadsheet shows it, read with the table's own decimal mark if possible, else the other."""
    bare = cell.str.replace("−", "-").str.replace(r"^\((.*)\)$|^(.*)-$", "-$1$2").str.replace_all(_CURRENCY, "$1")
    readings = []
    for mark, other in (".,", ",.") if decimal == "." else (",.", ".,"):
        group = f"[{other}{_GROUP_MARKS}]"
        fits = bare.str.contains(rf"^[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?$")
        digits = bare.str.replace_all(group, "").str.replace(",", ".", literal=True)
        readings.append(pl.when(fits).then(digits.cast(pl.Float64, strict=False)))
    return pl.coalesce(readings) / pl.when(cell.str.ends_with("%")).then(100).otherwise(1)


def _days(cell: pl.Expr) -> pl.Expr:
    """Dates whose order is beyond doubt: year first, day.month.year, or a named month, but not 01/02/2024."""
    iso = cell.str.replace(r"^(\d\d?)\.(\d\d?)\.(\d{4})", "$3-$2-$1").str.replace_all("/", "-").str.replace("T", " ")
    iso = pl.when(iso.str.contains(r"^\d{4}-")).then(iso)
    named = pl.when(cell.str.contains(r"\d{4}$")).then(cell)
    readings = [*((iso, form) for form in _MOMENT_FORMATS), *((named, form) for form in _NAMED_MONTHS)]
    moments = (text.str.to_datetime(form, time_unit="ms", strict=False).dt.epoch("ms") for text, form in readings)
    return pl.coalesce(moments) / (1000 * SECONDS_A_DAY)


def as_vectors(cells: pl.Series) -> np.ndarray | None:
    """Lists of numbers, or their text, as the rows of a float32 matrix; None if the cells are anything else.

    An empty cell gives a row of NaN, and so a typed column with no vector at all gives a matrix with no columns.

    Examples
    --------
    >>> as_vectors(pl.Series(["[1, 2]", None])).tolist()
    [[1.0, 2.0], [nan, nan]]
    """
    if cells.dtype == pl.String:
        cells = as_text(cells)
        filled = cells.drop_nulls()
        if filled.is_empty() or not all(part.str.contains(_VECTOR).all() for part in (filled.head(1), filled)):
            return None
        cells = cells.str.extract_all(r"[^\[\],\s]+")
    elif not isinstance(cells.dtype, pl.List | pl.Array) or not cells.dtype.inner.is_numeric():
        return None
    lists = cells.cast(pl.List(pl.Float32), strict=False)
    lengths = lists.list.len().fill_null(0).to_numpy()
    present, width = lengths > 0, int(lengths.max(initial=0))
    if (shortest := lengths[present].min(initial=width)) != width:
        raise InputError(
            f"column '{cells.name}' holds vectors of {shortest} and of {width} numbers: "
            "give them one length, or leave the column out"
        )
    vectors = np.full((len(cells), width), np.nan, np.float32)
    if width:
        vectors[present] = lists.filter(present).list.to_array(width).to_numpy()
    return vectors


def as_type(labels: pl.Series, dtype: pl.DataType) -> pl.Series | None:
    """Undo `as_text`; None if some label has no spelling in this type."""
    text = as_text(labels)
    if dtype == pl.String:
        return text
    try:
        if dtype == pl.Boolean:
            text = text.str.to_lowercase()
            values = text == "true"
        elif dtype.is_temporal():
            values = text.str.to_datetime(strict=False).cast(dtype)
        else:
            values = text.cast(dtype, strict=False)
    except pl.exceptions.PolarsError:
        return None
    return values if as_text(values).equals(text) else None


def common_type(first: pl.DataType, second: pl.DataType) -> pl.DataType:
    """The type that holds the values of both; text, where nothing narrower does."""
    if first == second or pl.Null in (first, second):
        return second if first == pl.Null else first
    if first.is_numeric() and second.is_numeric():
        return pl.Int64() if first.is_integer() and second.is_integer() else pl.Float64()
    if isinstance(first, pl.List | pl.Array) and isinstance(second, pl.List | pl.Array):
        return pl.List(common_type(first.inner, second.inner))  # type: ignore[arg-type]
    return pl.String()


def type_of(values: Sequence[Any]) -> pl.DataType:
    """The type of a column of Python's plain values."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        inner = type_of([item for value in values if value for item in value])
        return pl.String() if inner.is_nested() else pl.List(inner)
    if int in kinds and any(type(value) is int and abs(value) >= 2**63 for value in values):
        return pl.String()
    if kinds <= {int, float}:
        return pl.Float64() if float in kinds else pl.Int64() if kinds else pl.Null()
    return pl.Boolean() if kinds == {bool} else pl.String()


def from_objects(name: str, values: Sequence[Any], dtype: pl.DataType) -> pl.Series:
    """A column of Python's values. In a column of text, whatever is not text is spelled as in JSON."""
    if dtype == pl.String:
        values = [value if type(value) is str else _spell(value) for value in values]
    elif dtype == pl.List(pl.String):
        values = [value and list(map(_spell, value)) for value in values]
    try:
        return pl.Series(name, values, dtype, strict=dtype == pl.String)
    except (UnicodeError, TypeError):  # half of an emoji, as left by a program that cut the text short
        return pl.Series(name, [value and value.encode(errors="replace").decode() for value in values], dtype)


def _spell(value: Any) -> str | None:
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return None if value is None else str(value)
