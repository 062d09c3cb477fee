"""CSV and TSV. Every cell is text, and a copy keeps the file's title, separator, encoding and line ends."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import polars as pl
import pyarrow as pa

from labelmend.errors import InputError
from labelmend.tables.headers import HEAD_ROWS, column_names, count_expected, count_filled, find_header, numbered
from labelmend.tables.records import TAB, Records
from labelmend.tables.source import MAX_ROW_BYTES, File, Layout, Part, Reading, check_width, pick, slices
from labelmend.tables.textfiles import BLOCK_BYTES, HEAD_BYTES, Text
from labelmend.tables.values import as_text

SEPARATORS = (TAB, b";", b",", b"|")  # on a tie, the rarer one in prose and in numbers wins
HEAD_LINES = 5  # read at least these at open, however long they are
ONE_COLUMN_FIT = 0.5  # any text fits as one column, so a separator that fits most rows is the better guess
DOUBTFUL_VOTE = 1e-6

_DECLARED = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
# A spreadsheet runs a cell that starts like a formula, unless a tab comes first inside its quotes.
_FORMULA = r"\t*[=+\-@]"
_NUMBER = r"^[-+]?[\d.]+$"
_FRACTION = re.compile(r"[-+ $€£]*((?:\d{1,3}(?:[., ]\d{3})+|\d*)([.,])\d+)(?:[eE][-+]?\d+)?[ %$€£]*")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")

_TEXTS, _FLOATS = pl.col(pl.String), pl.col(pl.Float32, pl.Float64)

Lines = list[list[str]]


@dataclass(frozen=True)
class Dialect:
    separator: bytes
    line_end: bytes = b"\r\n"
    title: bytes = b""  # all that comes before the header
    header: Sequence[bytes] = ()  # as spelled, quotes and all
    start: int = 0  # of the data, in bytes of UTF-8


class Delimited(File):
    endings = (".csv", ".tsv", ".txt", ".tab")

    def __init__(self, path: Path, expect: Sequence[str], reading: Reading) -> None:
        super().__init__(path, expect, reading)
        self.text = Text(path, reading.encoding)
        head = self._head()
        usual = _usual_separator(self.ending)
        declared = _DECLARED.match(head)
        separators = [declared[1]] if declared else [mark for mark in SEPARATORS if mark in head + usual + TAB]
        guesses = [self._guess(head, declared.end() if declared else 0, mark, expect) for mark in separators]
        _, self.dialect, rows = max(guesses, key=lambda guess: guess[0])
        check_width(len(self.dialect.header), path)
        self.records = Records(self.dialect.separator)
        names = column_names([self.records.value(cell).decode() for cell in self.dialect.header])
        self.schema = pl.Schema(dict.fromkeys(names, pl.String()))
        self.decimal = _decimal_mark(rows, self.dialect.separator)
        self.empty = not rows and not (names and any(len(batch) for batch in self.batches(names[:1])))

    def _head(self) -> bytes:
        head, lines = bytearray(), 0
        for block in self.text.blocks(HEAD_BYTES):
            if lines >= HEAD_LINES or (lines and len(head) > BLOCK_BYTES):
                return bytes(head[: _after_last_line(head)])
            head += block
            lines += max(block.count(b"\n"), block.count(b"\r"))
            self.text.check_length(len(head), 1)
        return bytes(head) + b"\n"

    def _guess(self, head: bytes, start: int, separator: bytes, expect: Sequence[str]) -> tuple[Any, Dialect, Lines]:
        """Read the head with one separator: how well that goes, the dialect, and the first rows of data."""
        records = Records(separator)
        spelled = (row for row in records.rows(head, start) if b"".join(row[0]).strip(b'" \t'))
        found = list(islice(spelled, HEAD_ROWS)) or list(islice(records.rows(head, start, lenient=True), 1))
        rows = [[records.value(cell).decode() for cell in cells] for cells, _, _ in found]
        if not any(map(count_filled, rows)):
            return (0, 0.0, False), Dialect(separator), []
        place = find_header(rows, expect, headed=self.reading.header)
        header, begin, end = found[place or 0]
        line_end = b"\r\n" if head.endswith(b"\r\n", 0, end) else head[end - 1 : end]
        if place is None:
            header, end = [name.encode() for name in numbered(len(header))], begin
        fit = sum(len(row) == len(header) for row in rows[place:]) / len(rows)
        alone = len(header) == 1
        score = (
            0 if place is None else count_expected(rows[place], expect),
            fit * ONE_COLUMN_FIT if alone else fit,
            alone and separator == _usual_separator(self.ending),
        )
        return score, Dialect(separator, line_end, head[:begin], header, end), rows[0 if place is None else place + 1 :]

    @property
    def manner(self) -> object:
        return self.text.encoding, self.dialect.separator

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return (_unguard(cells) if guarded else cells for cells, guarded in self._cells(columns))

    def originals(self, columns: Sequence[str], needs: Sequence[str]) -> Iterator[tuple[Any, pl.DataFrame]]:
        for cells, guarded in self._cells(columns):
            yield cells, _unguard(pick(cells, needs)) if guarded else pick(cells, needs)

    def _cells(self, columns: Sequence[str]) -> Iterator[tuple[pl.DataFrame, bool]]:
        """Yield batches as they are spelled, and whether any cell in them may start with a tab."""
        for text, line in self._whole_rows():
            cells = self._parse(text, line, columns)
            if _blank(cells).any():  # only the other columns can tell whether such a row is empty
                cells = cells if cells.width == len(self.schema) else self._parse(text, line, self.schema.names())
                cells = pick(cells.filter(~_blank(cells)), columns)
            guarded = (b'"\t' if self.dialect.separator == TAB else TAB) in text
            yield from ((batch, guarded) for batch in slices(cells))

    def _whole_rows(self) -> Iterator[tuple[bytes, int]]:
        """Yield the data in blocks of whole rows, each with the number of its first line."""
        newline, skip = self.dialect.line_end[-1:], self.dialect.start
        rest, line = b"", 1
        for block in chain(self.text.blocks(), [None]):
            if block is not None:
                line += block.count(newline, 0, skip)
                rest, skip = rest + block[skip:], max(skip - len(block), 0)
            # Many programs write TSV with no quoting at all, so there a quote that never closes is text.
            lenient = self.dialect.separator == TAB and (
                len(rest) > MAX_ROW_BYTES or (block is None and rest.endswith(newline))
            )
            if block is None and rest:
                rest += newline
            text, length = self.records.whole(rest[: _after_last_line(rest)], len(self.schema), lenient=lenient)
            if text and not text.isspace():
                yield text, line
            rest, line = rest[length:], line + text.count(newline)
            self.text.check_length(len(rest), line)
        if rest:
            raise InputError(
                f"line {line:,} of {self.path} opens a quote that never closes: close it, or check the file's end"
            )

    def _parse(self, text: bytes, line: int, columns: Sequence[str]) -> pl.DataFrame:
        from pyarrow import csv

        separator = self.dialect.separator.decode()
        try:
            cells = csv.read_csv(
                # Arrow would drop the first cell's own byte order mark, and skips an empty line.
                pa.BufferReader(b"\n" + text if text.startswith(codecs.BOM_UTF8) else text),
                csv.ReadOptions(column_names=self.schema.names(), block_size=len(text) + 2, use_threads=False),
                csv.ParseOptions(
                    delimiter=separator,
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: "error" if row.text.strip(separator + '" \t') else "skip",
                ),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(columns, pa.string()),
                    include_columns=list(columns),
                    check_utf8=False,
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            )
        except pa.ArrowInvalid:
            self._name_ragged_row(text, line)
            raise
        return pl.DataFrame(cells)

    def _name_ragged_row(self, text: bytes, line: int) -> None:
        for cells, start, _ in self.records.rows(text):
            if len(cells) != len(self.schema) and b"".join(cells).strip(b'" \t'):
                line += text.count(self.dialect.line_end[-1:], 0, start)
                cure = "quote the cell that holds a separator" if len(cells) > len(self.schema) else "complete the row"
                raise InputError(
                    f"line {line:,} of {self.path} has {len(cells)} cell{'s' * (len(cells) > 1)} "
                    f"where the table has {len(self.schema)}: {cure}, or delete the line"
                ) from None

    @staticmethod
    def write(file: IO[bytes], parts: Iterable[Part], layout: Layout) -> None:
        model = layout.model
        dialect = model.dialect if model else Dialect(_usual_separator(layout.ending))
        # Without the mark, Excel reads UTF-8 in the computer's own code page.
        codec, mark = model.text.encoding if model else ("utf-8", codecs.BOM_UTF8 if layout.ours else b"")
        spelled = dict(zip(model.schema, dialect.header, strict=True)) if model else {}
        between = dialect.separator if len(spelled) > 1 else _usual_separator(layout.ending)
        separator, line_end = between.decode(), dialect.line_end.decode()
        decimal = "." if separator == "," else layout.decimal

        def put(text: bytes) -> None:
            # The input's cells came from this encoding, so only added text can need an escape.
            file.write(text if codec == "utf-8" else text.decode().encode(codec, "backslashreplace"))

        file.write(mark)
        for number, (rows, added) in enumerate(parts):
            cells = rows.hstack(added.get_columns())
            if number == 0:
                names = _spell(pl.DataFrame({"name": cells.columns}), separator, decimal, guard=layout.ours)["name"]
                header = (spelled.get(name, new.encode()) for name, new in zip(cells.columns, names, strict=True))
                put(dialect.title + between.join(header) + dialect.line_end)
            buffer = io.BytesIO()
            _spell(cells, separator, decimal, guard=layout.ours).write_csv(
                buffer, include_header=False, separator=separator, line_terminator=line_end, quote_style="never"
            )
            put(buffer.getvalue())


def _usual_separator(ending: str) -> bytes:
    return b"," if ending == ".csv" else TAB


def _after_last_line(text: bytes | bytearray) -> int:
    end = text.rfind(b"\n") + 1
    return max(end, text.rfind(b"\r", end) + 1)


def _blank(cells: pl.DataFrame) -> pl.Series:
    blank = pl.repeat(True, len(cells), eager=True)
    for column in cells:
        blank &= column.str.strip_chars().fill_null("") == ""
        if not blank.any():
            break
    return blank


def _decimal_mark(rows: Lines, separator: bytes) -> str:
    """The mark that more cells use. One before exactly three digits may separate thousands, and counts for less."""
    votes = {".": 0.0, ",": 0.0}
    for cell in chain.from_iterable(rows):
        if number := _FRACTION.fullmatch(cell):
            if not _THOUSANDS.fullmatch(number[1]):
                votes[number[2]] += 1
            elif number[2] == "." or separator == b";":
                votes[number[2]] += DOUBTFUL_VOTE
    return max(votes, key=votes.__getitem__)


def _spell(cells: pl.DataFrame, separator: str, decimal: str, *, guard: bool) -> pl.DataFrame:
    """Cells as they stand in the file. Most columns need no change, which one pass over all of them finds out."""
    others = [column for column in cells if column.dtype != pl.String and not column.dtype.is_numeric()]
    cells = cells.with_columns(*map(as_text, others), _FLOATS.fill_nan(None))
    if decimal != ".":
        cells = cells.with_columns(_FLOATS.cast(pl.String).str.replace(".", decimal, literal=True))
    if guard:
        formula = _TEXTS.str.contains("^" + _FORMULA) & ~_TEXTS.str.contains(_NUMBER)
        cells = cells.with_columns(pl.when(formula).then(_TEXTS.str.replace("^", "\t")).otherwise(_TEXTS))
    # In TSV a quote inside a cell is left bare, which suits both the programs that quote and those that never do.
    marks = [separator, "\r", "\n"] + ([] if separator == "\t" else ['"', "\t"])
    special = cells.select(_TEXTS.str.contains_any(marks) | _TEXTS.str.starts_with('"') | (_TEXTS == ""))
    quoted = []
    for flags in filter(pl.Series.any, special):
        text, places = cells[flags.name].clone(), flags.arg_true()
        quoted.append(text.scatter(places, '"' + text.gather(places).str.replace_all('"', '""', literal=True) + '"'))
    return cells.with_columns(quoted)


def _unguard(cells: pl.DataFrame) -> pl.DataFrame:
    """Take off the tab that keeps a spreadsheet from running a cell."""
    return cells.with_columns(_TEXTS.str.replace(rf"^\t({_FORMULA})", "$1"))
