"""Match a source's columns with the trusted table's, and read its cells accordingly."""

from dataclasses import replace

import polars as pl

from labelmend.features.columns import Column, prepare
from labelmend.features.roles import MISSING, NUMERIC_SHARE, infer
from labelmend.tables import as_text
from labelmend.tables.headers import name_key
from labelmend.transfer.ranges import midpoints


def match_columns(sample: pl.DataFrame, fine: list[Column], decimal: str = ".") -> dict[str, Column]:
    """A source's feature columns by its own names, each called what the trusted table calls it."""
    namesakes, matched = {name_key(column.name): column for column in fine}, {}
    for cells in sample:
        namesake = namesakes.get(name_key(cells.name))
        own = Column(cells.name, "number") if _holds_numbers(cells, decimal) else infer(cells, decimal)
        if namesake is None:
            matched[cells.name] = own
        elif "vector" in (namesake.role, own.role):
            if replace(own, name=namesake.name) == namesake:
                matched[cells.name] = namesake
        elif namesake.role == "number" and own.role != "number":
            matched[cells.name] = Column(namesake.name, "category")  # such as "young" for an age
        else:
            matched[cells.name] = namesake
    # One text on each side is the same text, whatever each calls it.
    lacking = [column for column in fine if column.role == "text" and column not in matched.values()]
    spare = [name for name, column in matched.items() if column.role == "text" and column not in fine]
    if len(lacking) == len(spare) == 1:
        matched[spare[0]] = lacking[0]
    return dict(sorted(matched.items(), key=lambda item: item[1].name))


def prepare_matched(batch: pl.DataFrame, matched: dict[str, Column], decimal: str = ".") -> pl.DataFrame:
    """The matched columns of a batch, prepared, with each range as its middle."""
    cells = {
        column.name: midpoints(batch[name], decimal) if column.role == "number" else batch[name]
        for name, column in matched.items()
    }
    return prepare(pl.DataFrame(cells), list(matched.values()), decimal)


def _holds_numbers(cells: pl.Series, decimal: str) -> bool:
    if cells.dtype.is_numeric() or cells.dtype.is_nested():
        return cells.dtype.is_numeric()
    filled = ~as_text(cells).str.strip_chars().str.to_lowercase().is_in(["", *MISSING])
    return midpoints(cells, decimal).count() >= NUMERIC_SHARE * int(filled.sum())
