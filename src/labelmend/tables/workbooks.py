"""Excel. Cells are read as text, as from CSV, and each one's type is noted for the copy."""

import datetime as dt
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.tables.headers import HEAD_ROWS, column_names, count_expected, find_header, numbered
from labelmend.tables.source import File, Layout, Part, Reading, blame, open_bytes, pick, slices
from labelmend.tables.values import as_text

TEXT, NUMBER, BOOLEAN, MOMENT = range(4)

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
EXACT_INTEGERS = 10**15  # Excel keeps 15 digits
FIRST_DATE = "1900-03-01"  # before this, Excel's calendar is wrong or has no dates at all
DAY_ZERO = "1899-12-31"  # the date that a bare time of day is read with
FOOTER_ROWS = 10
WIDEST_COLUMN = 60  # characters
ERRORS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!", "Num": "#NUM!", "Ref": "#REF!"}


@dataclass(frozen=True)
class Cells:
    """Rows of a sheet: each cell's text, and its kind."""

    text: pl.DataFrame
    kinds: np.ndarray

    def take(self, rows: Any, columns: Sequence[int]) -> "Cells":
        return Cells(self.text[rows][:, list(columns)], self.kinds[rows][:, columns])


class Workbook(File):
    endings = (".xlsx",)

    def __init__(self, path: Path, expect: Sequence[str], reading: Reading) -> None:
        super().__init__(path, expect, reading)
        self.sheet = self._choose_sheet(expect)
        text = self._cells().text
        filled = _count_filled(text)
        used = np.flatnonzero(filled)
        place = find_header(_head(text), expect, headed=reading.header) if len(used) else None
        self.header = None if place is None else int(used[place])
        self.start = 0 if self.header is None else self.header + 1
        self.stop = _find_footer(filled, self.start)
        header = numbered(text.width) if self.header is None else [cell or "" for cell in text.row(self.header)]
        self.schema = pl.Schema(dict.fromkeys(column_names(header), pl.String()))
        self.empty = not filled[self.start : self.stop].any()

    def _choose_sheet(self, expect: Sequence[str]) -> str:
        import fastexcel

        with blame(self.path, fastexcel.FastExcelError):
            book = _open_book(self.path)
            names, wanted = book.sheet_names, self.reading.sheet
            if wanted is not None:
                found = [name for name in names if name == wanted]
                found = found or [name for name in names if count_expected([name], [wanted])]
                if not found:
                    raise InputError(f"{self.path} has no sheet '{wanted}': choose from {', '.join(names)}")
                return found[0]
            if len(names) == 1:
                return names[0]
            scores = {}
            for name in names:
                sheet = book.load_sheet(name, header_row=None, dtypes="string")
                if head := _head(pl.DataFrame(sheet.to_arrow()) if sheet.width else pl.DataFrame()):
                    scores[name] = max(count_expected(row, expect) for row in head), sheet.visible == "visible"
        best = [name for name in scores if scores[name] == max(scores.values())]
        if len(best) > 1:
            raise InputError(f"{self.path} has several sheets that could be meant, {', '.join(best)}: pass --sheet")
        return (best or names)[0]

    def _cells(self) -> Cells:
        status = self.path.stat()
        return _read_sheet(self.path, self.sheet, (status.st_size, status.st_mtime))

    def _data(self, columns: Sequence[str]) -> Cells:
        cells, places = self._cells(), self._places(columns)
        rows = self.start + np.flatnonzero(_count_filled(cells.text)[self.start : self.stop])
        data = cells.take(rows, places)
        data.text.columns = list(columns)
        return data

    def _places(self, columns: Sequence[str]) -> list[int]:
        places = {name: place for place, name in enumerate(self.schema)}
        return [places[name] for name in columns]

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return slices(self._data(columns).text)

    def originals(self, columns: Sequence[str], needs: Sequence[str]) -> Iterator[tuple[Any, pl.DataFrame]]:
        data, start = self._data(columns), 0
        for text in slices(data.text):
            yield Cells(text, data.kinds[start : start + len(text)]), pick(text, needs)
            start += len(text)

    @staticmethod
    def write(file: IO[bytes], parts: Iterable[Part], layout: Layout) -> None:
        model = layout.model
        sheet = _SheetWriter(file, model.sheet if model else None)
        try:
            if model:
                whole, places = model._cells(), model._places(layout.columns)
                sheet.add(whole.take(slice(model.header or 0), places))
            kinds_of = {new: _kinds_by_text(model._data([old])) for new, old in layout.like.items() if model}
            for number, (rows, added) in enumerate(parts):
                old, new = rows if model else _typed(rows), _typed(added)
                for name, kinds in kinds_of.items():
                    new.kinds[:, added.get_column_index(name)] = [kinds.get(label, TEXT) for label in new.text[name]]
                cells = Cells(old.text.hstack(new.text.get_columns()), np.hstack([old.kinds, new.kinds]))
                if number == 0:
                    header = whole.take([model.header], places) if model and model.header is not None else None
                    sheet.start(cells.text, header)
                sheet.add(cells)
            if model:
                sheet.add(whole.take(slice(model.stop, None), places))
        finally:
            sheet.book.close()


def _open_book(path: Path) -> Any:
    import fastexcel

    with open_bytes(path) as file:
        return fastexcel.read_excel(file.read())


@lru_cache(maxsize=1)  # a run reads its table several times, and a sheet can only be parsed whole
def _read_sheet(path: Path, name: str, version: object) -> Cells:
    """fastexcel gives a column one type, so a cell's own shows only in which types it can be read as."""
    import fastexcel

    def load(dtype: str) -> pl.DataFrame:
        return pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_arrow())

    with blame(path, fastexcel.FastExcelError):
        book = _open_book(path)
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if not sheet.width:
            return Cells(pl.DataFrame(), np.zeros((0, 0), np.uint8))
        batch, failures = sheet.to_arrow_with_errors()
        text = pl.DataFrame(batch)
        kinds = np.full(text.shape, TEXT, np.uint8)
        if any(column.str.contains(r"^(-?[\d.]+|true|false)$").any() for column in text):
            kinds[_present(load("boolean"))] = NUMBER
            kinds[(kinds == NUMBER) & text.select(pl.all().is_in(["true", "false"]).fill_null(False)).to_numpy()] = (
                BOOLEAN
            )
            # As text, numbers are rounded to nine places.
            text = _overlay(text, kinds == NUMBER, map(as_text, load("float")))
        if any(column.str.contains(r"^\d{4}-\d\d-\d\d[ T]\d\d:").any() for column in text):
            kinds[_present(load("datetime")) & (kinds == TEXT)] = MOMENT
            short = (column.str.strip_prefix(DAY_ZERO + " ").str.strip_suffix(" 00:00:00") for column in text)
            text = _overlay(text, kinds == MOMENT, short)
    errors = np.full(text.shape, None) if failures else None
    if errors is not None:
        for failure in failures.errors:
            errors[failure.offset_position] = ERRORS.get(re.sub(r".*\(|\).*", "", failure.detail), "#VALUE!")
        text = _overlay(text, errors.astype(bool), (pl.Series(list(column), dtype=pl.String) for column in errors.T))
    return Cells(text, kinds)


def _present(cells: pl.DataFrame) -> np.ndarray:
    return cells.select(pl.all().is_not_null()).to_numpy()


def _overlay(text: pl.DataFrame, where: np.ndarray, others: Iterable[pl.Series]) -> pl.DataFrame:
    triples = zip(text, where.T, others, strict=True)
    return pl.DataFrame([new.zip_with(pl.Series(mask), old).alias(old.name) for old, mask, new in triples])


def _count_filled(text: pl.DataFrame) -> np.ndarray:
    if text.is_empty():
        return np.zeros(0, int)
    return text.select(pl.sum_horizontal(pl.all().str.strip_chars() != "")).to_series().to_numpy()


def _head(text: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in text.row(int(row))] for row in np.flatnonzero(_count_filled(text))[:HEAD_ROWS]]


def _find_footer(filled: np.ndarray, start: int) -> int:
    """Where the data stops. Totals and notes are a few last rows, after an empty one, that are less than half full."""
    used = start + np.flatnonzero(filled[start:])
    if not len(used):
        return len(filled)
    last_full = used[filled[used] >= np.median(filled[used]) / 2][-1]
    gaps = last_full + np.flatnonzero(filled[last_full:] == 0)
    return int(gaps[0]) if len(gaps) and (used > gaps[0]).sum() <= FOOTER_ROWS else len(filled)


def _kinds_by_text(column: Cells) -> dict[str, int]:
    return dict(zip(column.text.to_series(), column.kinds[:, 0].tolist(), strict=True))


def _typed(frame: pl.DataFrame) -> Cells:
    """The cells of a frame. What Excel would round or has no type for is text."""
    text = frame.with_columns(map(as_text, frame))
    kinds = np.full(frame.shape, TEXT, np.uint8)
    for place, cells in enumerate(frame):
        if cells.dtype.is_numeric():
            limit = math.inf if cells.dtype.is_float() else EXACT_INTEGERS
            kinds[np.abs(cells.cast(pl.Float64).to_numpy()) < limit, place] = NUMBER
        elif cells.dtype == pl.Boolean:
            kinds[:, place] = BOOLEAN
        elif cells.dtype in (pl.Date, pl.Datetime) and not getattr(cells.dtype, "time_zone", None):
            kinds[(text.to_series(place) >= FIRST_DATE).fill_null(False).to_numpy(), place] = MOMENT
    return Cells(text, kinds)


class _Exact(float):
    """xlsxwriter formats a number to 16 digits, one too few for some."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


class _SheetWriter:
    """A workbook of one sheet, written row by row."""

    def __init__(self, file: IO[bytes], name: str | None) -> None:
        import xlsxwriter

        self.book = xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True})
        self.sheet, self.row = self.book.add_worksheet(name and name[:31]), 0
        forms = ("yyyy-mm-dd", "hh:mm:ss", "yyyy-mm-dd hh:mm:ss")
        self.date, self.time, self.moment = (self.book.add_format({"num_format": form}) for form in forms)

    def start(self, first: pl.DataFrame, spelled: Cells | None) -> None:
        """Write the header, which begins with the input's own if it had one, and fit the columns to the first rows."""
        names, kinds = first.columns, [TEXT] * first.width
        if spelled:
            names[: spelled.text.width], kinds[: spelled.text.width] = spelled.text.row(0), spelled.kinds[0]
        for place, cells in enumerate(first.head(HEAD_ROWS)):
            longest = max(len(cell.encode()) for cell in [cells.name, *cells.drop_nulls()])
            self.sheet.set_column(place, place, min(longest + 2, WIDEST_COLUMN))
        self._add_row(names, kinds)
        self.sheet.freeze_panes(self.row, 0)

    def add(self, cells: Cells) -> None:
        self._check_room(len(cells.text), cells.text.width)
        for row, kinds in zip(cells.text.iter_rows(), cells.kinds.tolist(), strict=True):
            self._add_row(row, kinds)

    def _check_room(self, rows: int, columns: int) -> None:
        if self.row + rows > SHEET_ROWS or columns > SHEET_COLUMNS:
            raise InputError(
                f"an Excel sheet holds {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns, too few for this table: "
                "write .csv or .parquet"
            )

    def _add_row(self, cells: Sequence[str | None], kinds: Sequence[int]) -> None:
        for column, (text, kind) in enumerate(zip(cells, kinds, strict=True)):
            if text is None:
                continue
            if kind == NUMBER:
                self.sheet.write_number(self.row, column, _Exact(text))
            elif kind == BOOLEAN:
                self.sheet.write_boolean(self.row, column, text == "true")
            elif kind == MOMENT and "-" not in text:
                self.sheet.write_datetime(self.row, column, dt.time.fromisoformat(text), self.time)
            elif kind == MOMENT:
                form = self.moment if ":" in text else self.date
                self.sheet.write_datetime(self.row, column, dt.datetime.fromisoformat(text), form)
            elif len(text) > CELL_CHARACTERS:
                raise InputError(
                    f"row {self.row + 1:,}, column {column + 1} has {len(text):,} characters, "
                    f"and an Excel cell holds {CELL_CHARACTERS:,}: write .csv or .parquet"
                )
            elif text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take it for its own markup
                self.sheet.write_rich_string(self.row, column, text[0], text[1], text[2:])
            else:
                self.sheet.write_string(self.row, column, text)
        self.row += 1
