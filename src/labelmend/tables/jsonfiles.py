"""JSON and JSON Lines. Any row may bring a new key or type, so opening a file reads it through once."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from labelmend.errors import InputError
from labelmend.tables.source import BATCH_ROWS, File, Layout, Part, Reading, check_width, slices
from labelmend.tables.textfiles import HEAD_BYTES, Text
from labelmend.tables.values import as_text, common_type, from_objects, type_of

Record = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False).encode
_decode = json.JSONDecoder(strict=False).decode


class JsonFile(File):
    sparse = True

    def __init__(self, path: Path, expect: Sequence[str], reading: Reading) -> None:
        super().__init__(path, expect, reading)
        self.text = Text(path, reading.encoding)
        types: dict[str, pl.DataType] = {}
        for records, _ in self._records():
            keys = dict.fromkeys(chain.from_iterable(records))
            check_width(len(types.keys() | keys.keys()), path)
            for key in keys:
                types[key] = common_type(types.get(key, pl.Null()), type_of([row.get(key) for row in records]))
        self.schema, self.empty = pl.Schema(types), not types

    @abstractmethod
    def _records(self) -> Iterator[tuple[list[Record], list[str]]]:
        """Yield rows that are not empty, and their lines if the file has one a row."""

    def _frame(self, records: list[Record], columns: Sequence[str]) -> pl.DataFrame:
        cells = [from_objects(name, [row.get(name) for row in records], self.schema[name]) for name in columns]
        return pl.DataFrame(cells or None, height=len(records))

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for records, _ in self._records():
            yield from slices(self._frame(records, columns))

    def originals(self, columns: Sequence[str], needs: Sequence[str]) -> Iterator[tuple[Any, pl.DataFrame]]:
        dropped = self.schema.keys() - columns
        for records, lines in self._records():
            if dropped or not lines:
                lines = [_encode({key: row[key] for key in row if key not in dropped}) for row in records]
            yield lines, self._frame(records, needs)


class JsonLines(JsonFile):
    endings = (".jsonl", ".ndjson")

    def _records(self) -> Iterator[tuple[list[Record], list[str]]]:
        rest, number = b"", 1
        for block in chain(self.text.blocks(), [b"\n"]):
            text, newline, rest = (rest + block).rpartition(b"\n")
            lines = text.decode().split("\n") if newline else []
            for start in range(0, len(lines), BATCH_ROWS):
                batch = [line.strip() or "{}" for line in lines[start : start + BATCH_ROWS]]
                records = self._parse(batch, number + start)
                if any(records):
                    yield list(filter(None, records)), [line for line, row in zip(batch, records, strict=True) if row]
            number += len(lines)
            self.text.check_length(len(rest), number)

    def _parse(self, lines: list[str], first: int) -> list[Record]:
        records = _parse_objects(lines)
        if records is None:
            bad = next(place for place, line in enumerate(lines) if _parse_objects([line]) is None)
            raise InputError(
                f"line {first + bad:,} of {self.path} is not one whole JSON object: mend it, or delete the line"
            )
        return records

    @staticmethod
    def write(file: IO[bytes], parts: Iterable[Part], layout: Layout) -> None:
        (codec, mark), line_end = ("utf-8", b""), "\n"
        if layout.model:
            codec, mark = layout.model.text.encoding
            line_end = "\r\n" if b"\r\n" in next(layout.model.text.blocks(HEAD_BYTES), b"") else "\n"
        file.write(mark)
        for lines in _join(parts):
            file.write(_to_bytes(line_end.join([*lines, ""]), codec))


class JsonDocument(JsonFile):
    """A list of rows, an object around such a list, or an object of columns as pandas writes by default."""

    endings = (".json",)

    def _document(self) -> Any:
        try:
            return _decode(b"".join(self.text.blocks()).decode().strip("\ufeff") or "[]")
        except ValueError as error:
            place = f"line {error.lineno:,} of " if isinstance(error, json.JSONDecodeError) else ""
            raise InputError(f"{place}{self.path} is not valid JSON: mend it, or check that it is whole") from None

    def _records(self) -> Iterator[tuple[list[Record], list[str]]]:
        rows = document = self._document()
        if key := _rows_key(document):
            rows = document[key]
        elif index := _index(document):
            columns = {name: dict(_entries(column)) for name, column in document.items()}
            rows = [{name: column.get(place) for name, column in columns.items()} for place in index]
        if not isinstance(rows, list) or set(map(type, rows)) - {dict}:
            raise InputError(f'{self.path} holds no rows: save a list of objects, such as [{{"text": "..."}}]')
        rows = list(filter(None, rows))
        for start in range(0, len(rows), BATCH_ROWS):
            yield rows[start : start + BATCH_ROWS], []

    @property
    def manner(self) -> object:
        return self.path  # each document has its own surroundings

    @staticmethod
    def write(file: IO[bytes], parts: Iterable[Part], layout: Layout) -> None:
        codec, mark = layout.model.text.encoding if layout.model else ("utf-8", b"")
        document: Any = layout.model._document() if layout.model else []
        text = "[\n" + ",\n".join(chain.from_iterable(_join(parts))) + "\n]"
        if key := _rows_key(document):
            text = _encode(document | {key: _decode(text)})
        elif index := _index(document):
            rows, keyed = _decode(text), isinstance(next(iter(document.values())), dict)
            columns = {name: [row[name] for row in rows] for name in rows[0]}
            text = _encode(
                {name: dict(zip(index, cells, strict=True)) if keyed else cells for name, cells in columns.items()}
            )
        file.write(mark + _to_bytes(text + "\n", codec))


def holds_lines(path: Path, reading: Reading) -> bool:
    """Whether a file of JSON has an object on each line. Spark and others call such files ".json" too."""
    head = b""
    for block in Text(path, reading.encoding).blocks():
        head = (head + block).lstrip()
        if not head.startswith(b"{") or b"\n" in head.rstrip():
            break
    first, _, rest = head.partition(b"\n")
    records = _parse_objects([first.decode(errors="replace")]) if first.startswith(b"{") else None
    return bool(records and (rest.strip() or not (_rows_key(records[0]) or _index(records[0]))))


def _parse_objects(lines: list[str]) -> list[Record] | None:
    """Parse many lines in one call, which is three times faster than a call a line."""
    try:
        records = _decode("[" + ",".join(lines) + "]")
    except ValueError:
        return None
    return records if len(records) == len(lines) and set(map(type, records)) == {dict} else None


def _rows_key(document: Any) -> str | None:
    """The key of the longest list of objects, in a document such as {"data": [...]}."""
    if not isinstance(document, dict):
        return None
    keys = [key for key, rows in document.items() if isinstance(rows, list) and set(map(type, rows)) == {dict}]
    return max(keys, key=lambda key: len(document[key]), default=None)


def _index(document: Any) -> list[Any]:
    """The names or numbers of the rows, if the document is an object of columns."""
    if not isinstance(document, dict) or set(map(type, document.values())) not in ({dict}, {list}):
        return []
    if len(set(map(len, document.values()))) > 1:
        return []
    return list(dict.fromkeys(place for column in document.values() for place, _ in _entries(column)))


def _entries(column: Any) -> Iterable[tuple[Any, Any]]:
    return column.items() if isinstance(column, dict) else enumerate(column)


def _join(parts: Iterable[Part]) -> Iterator[list[str]]:
    """Put the added keys before each row's closing brace, which leaves the rest of its text as it was."""
    for rows, added in parts:
        lines = _lines(rows) if isinstance(rows, pl.DataFrame) else rows
        if added.width:
            pairs = zip(lines, _lines(added), strict=True)
            lines = [new if old == "{}" else f"{old[:-1]}, {new[1:]}" for old, new in pairs]
        yield lines


def _lines(frame: pl.DataFrame) -> list[str]:
    writable = pl.DataFrame([as_text(cells) if _is_foreign(cells.dtype) else cells for cells in frame])
    return writable.write_ndjson().split("\n")[:-1]


def _is_foreign(dtype: pl.DataType) -> bool:
    return "Binary" in str(dtype) or dtype in (pl.Object, pl.Datetime)


def _to_bytes(text: str, codec: str) -> bytes:
    try:
        return text.encode(codec)
    except UnicodeEncodeError:  # JSON's own escapes fit every encoding
        return "".join(char if char.isascii() else json.dumps(char)[1:-1] for char in text).encode(codec)
