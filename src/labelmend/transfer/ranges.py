"""Read a range, such as an age group, as the number in its middle."""

import polars as pl

from labelmend.tables import as_numbers, as_text

_NUMBER = r"-?\p{Sc}?\d[\d.,]*%?"
_BETWEEN = (
    rf"^(?:from |between )?({_NUMBER}) ?(?:[-–—~至到]|to|and) ?({_NUMBER}) ?\p{{L}}*$",
    rf"^[\[(] ?({_NUMBER}) ?[,;] ?({_NUMBER}) ?[\])]$",
)
_BEYOND = (
    rf"^(?:[<>≤≥]=?|under|over|below|above|up to|less than|more than) ?({_NUMBER}) ?\p{{L}}*$",
    rf"^({_NUMBER}) ?(?:\+|(?:and|or) (?:over|under|above|below|more|less|up|older|younger)|\p{{Han}}?以[上下])$",
    rf"^[\[(]-inf, ?({_NUMBER})[\])]$",
    rf"^[\[(]({_NUMBER}), ?inf[\])]$",
)


def midpoints(cells: pl.Series, decimal: str = ".") -> pl.Series:
    """Numbers as they are, a range by its middle, and an open range by its one end. Anything else is null.

    Examples
    --------
    >>> midpoints(pl.Series(["20-30", "20 to 30", "(-4, -2]", "65+", "7", "young"])).to_list()
    [25.0, 25.0, -3.0, 65.0, 7.0, None]
    """
    numbers = as_numbers(cells, decimal)
    if cells.dtype.is_nested() or numbers.null_count() == cells.null_count():
        return numbers
    text = as_text(cells)
    seen = text.filter(numbers.is_null()).drop_nulls().unique()
    plain = seen.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()

    def end(patterns: tuple[str, ...], group: int) -> pl.Series:
        found = pl.select(pl.coalesce(plain.str.extract(pattern, group) for pattern in patterns)).to_series()
        return as_numbers(found, decimal)

    low, high = end(_BETWEEN, 1), end(_BETWEEN, 2)
    middles = pl.select(pl.when(low <= high).then((low + high) / 2).otherwise(end(_BEYOND, 1))).to_series()
    return numbers.fill_null(text.replace_strict(seen, middles, default=None, return_dtype=pl.Float64))
