"""The small tables that users write by hand, rules and dictionaries, with faults named by their line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from labelmend.errors import InputError
from labelmend.tables import Data, Table, as_text, open_table
from labelmend.tables.headers import name_key
from labelmend.tables.textfiles import Text


@dataclass(frozen=True)
class Sheet:
    table: Table
    rows: pl.DataFrame  # of text with no padding, null where empty; columns are named in lower case

    @classmethod
    def read(cls, data: Data, required: str, optional: Sequence[str], header: str) -> "Sheet":
        """`header` tells, for a message, what the header should be. Optional columns that are absent are empty."""
        try:
            table = open_table(data, expect=[required])
        except InputError as error:
            raise InputError(f"{error} (its header must have {header})") from None
        rows = table.read()
        cells = {name_key(column.name): as_text(column).str.strip_chars().replace("", None) for column in rows}
        absent = {name: pl.lit(None, pl.String) for name in optional if name not in cells}
        return cls(table, pl.DataFrame(cells).with_columns(**absent))

    def fault(self, row: int, message: str) -> InputError:
        return InputError(f"{self._place(row)} of {self.table.name}: {message}")

    def refuse(self, wrong: pl.Expr | pl.Series, message: str) -> None:
        """Name the first row that is `wrong`. The message may hold its cells, as in "{word}"."""
        if len(rows := self.rows.select(wrong).to_series().arg_true()):
            cells = {name: cell or "" for name, cell in self.rows.row(rows[0], named=True).items()}
            raise self.fault(rows[0], message.format_map(cells))

    def _place(self, row: int) -> str:
        """Titles and empty lines are not rows, so the rows are looked for in the file, in order."""
        text = getattr(self.table.shards[0].source, "text", None)
        if isinstance(text, Text):
            lines = enumerate(map(_bare, b"".join(text.blocks()).decode().splitlines()), 1)
            spellings = [_bare("".join(filter(None, cells))) for cells in self.rows.head(row + 1).iter_rows()]
            found = [next((number for number, line in lines if line == wanted), None) for wanted in spellings]
            if found[-1]:
                return f"line {found[-1]}"
        return f"entry {row + 1}"


def _bare(line: str) -> str:
    return re.sub(r'[\s",;|]', "", line)
