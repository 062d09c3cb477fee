"""Where the rows of delimited text begin and end. Arrow parses the cells, but trusts every quote that it meets."""

import re
from collections.abc import Iterator

TAB = b"\t"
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
        self._quoted = re.compile(QUOTED + b'"')
        self._cell = re.compile(rb'%b"(?=[%b])|[^%b]*+' % (QUOTED, stops, stops))
        # Rows that need no closer look: those with no quote, or with quotes only inside cells or around them.
        around = rb'"(?:[^"\t]++|"")*+' if separator == TAB else QUOTED
        row = rb'(?:[^"\r\n]++|(?<=[^%b])"|%b"(?=[%b]))*+[\r\n]' % (stops, around, stops)
        self._regular = re.compile(rb'(?:[^"]*[\r\n]|%b)*+' % row)

    def rows(self, text: bytes, start: int = 0, *, lenient: bool = False) -> Iterator[tuple[list[bytes], int, int]]:
        """Yield each row's cells as spelled, its start and its end. Stop at an open quote, unless `lenient`."""
        while line_end := _LINE_END.search(text, start):
            line = text[start : line_end.start()]
            if b'"' in line:
                cells: list[bytes] = []
                place = start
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

    def whole(self, text: bytes, width: int, *, lenient: bool) -> tuple[bytes, int]:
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
            lines = text[place : row[2]].splitlines(keepends=True)
            cells = row[0]
            # In TSV that was never quoted, two stray quotes can enclose lines that are each a whole row.
            lone = self.separator == TAB and sum(cell.startswith(b'"') for cell in cells) == 1
            if lone and all(line.count(TAB) == width - 1 > 0 for line in lines):
                cells, lines = lines[0].rstrip(b"\r\n").split(TAB), lines[:1]
            place += sum(map(len, lines))
            escaped = (cell and b'"%b"' % self.value(cell).replace(b'"', b'""') for cell in cells)
            pieces += [self.separator.join(escaped), lines[-1][len(lines[-1].rstrip(b"\r\n")) :]]
