"""Where the rows of delimited text begin and end. Arrow parses the cells, but trusts every quote that it meets."""

import re
from collections.abc import Iterator

QUOTED = rb'"(?:[^"]++|"")*+'  # up to the closing quote
_OPEN_QUOTE = re.compile(QUOTED + rb"\Z")
_LINE_END = re.compile(rb"\r\n|\r|\n")


class Records:
    """The grammar for one separator, over UTF-8 that ends with a line end.

    A cell is quoted only if it starts with a quote and the matching quote ends it. Any other quote is text.
    """

    def __init__(self, separator: bytes) -> None:
        self.separator = separator
        stops = re.escape(separator) + rb"\r\n"
        quoted = rb'%b"(?=[%b])' % (QUOTED, stops)
        self._quoted = re.compile(QUOTED + b'"')
        self._cell = re.compile(rb"%b|[^%b]*+" % (quoted, stops))
        self._regular = re.compile(rb'(?:(?:[^"\r\n]++|(?<=[^%b])"|%b)*+[\r\n])*+' % (stops, quoted))

    def rows(self, text: bytes, start: int = 0, *, lenient: bool = False) -> Iterator[tuple[list[bytes], int, int]]:
        """Yield each row's cells as spelled, its start and its end. Stop at an open quote, unless `lenient`."""
        while line_end := _LINE_END.search(text, start):
            line = text[start : line_end.start()]
            if b'"' in line:
                cells, place = [], start
                while not cells or text[place - 1 : place] == self.separator:
                    if not lenient and _OPEN_QUOTE.match(text, place):
                        return
                    cells.append(self._cell.match(text, place)[0])  # type: ignore[index]
                    place += len(cells[-1]) + 1
                end = place + text.startswith(b"\r\n", place - 1)
            else:
                cells, end = line.split(self.separator), line_end.end()
            yield cells, start, end
            start = end

    def value(self, cell: bytes) -> bytes:
        return cell[1:-1].replace(b'""', b'"') if self._quoted.fullmatch(cell) else cell

    def whole(self, text: bytes, *, lenient: bool) -> tuple[bytes, int]:
        """The whole rows that `text` starts with, with stray quotes escaped, and the length that they had."""
        if b'"' not in text:
            return text, len(text)
        pieces, place = [], 0
        while True:
            pieces.append(self._regular.match(text, place)[0])  # type: ignore[index]
            place += len(pieces[-1])
            row = next(self.rows(text, place, lenient=lenient), None)
            if row is None:
                return b"".join(pieces), place
            cells, _, place = row
            ending = b"\r\n" if text.endswith(b"\r\n", 0, place) else text[place - 1 : place]
            pieces += [self.separator.join(cell and quote(self.value(cell)) for cell in cells), ending]


def quote(value: bytes) -> bytes:
    return b'"%b"' % value.replace(b'"', b'""')
