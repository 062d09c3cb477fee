"""Read cells as text or as numbers, alike for every file format."""

import polars as pl


def as_text(cells: pl.Series) -> pl.Series:
    """Cells as strings; null where empty. A whole number reads the same as an integer and as a float."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).replace("", None)


def as_numbers(cells: pl.Series, decimal: str = ".") -> pl.Series:
    """Cells as Float64; null where empty or not a finite number. `decimal` is the table's decimal mark."""
    if cells.dtype == pl.String:
        cells = cells.str.strip_chars().str.replace(decimal, ".", literal=True)
    numbers = cells.cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)
