"""Find the header among title rows, and give every column a name of its own."""

import unicodedata
from collections.abc import Sequence

HEAD_ROWS = 100  # the header is looked for among this many rows that are not empty
HEADER_FILL = 2 / 3  # a header fills at least this share of the cells that a typical row does; a title, fewer

Row = Sequence[str]


def name_key(name: str) -> str:
    """What is left of a column's name without its case and padding."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def count_expected(row: Row, expect: Sequence[str]) -> int:
    return len(set(map(name_key, expect)) & set(map(name_key, row))) if expect else 0


def count_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Row], expect: Sequence[str], *, headed: bool) -> int | None:
    """The header's place among the first rows, none of which is empty; None if the table has no header."""
    if not headed:
        # Our copy of a table with no header has one, and shows it by holding a name that was asked for.
        return 0 if count_expected(rows[0], [name for name in expect if not name.strip().isdigit()]) else None
    filled = [count_filled(row) for row in rows]
    typical = sorted(filled)[(len(rows) - 1) // 2]
    # An index column has no name, and counts all the same.
    full = [count + (not row[0].strip()) >= HEADER_FILL * typical for count, row in zip(filled, rows, strict=True)]
    first = full.index(True)
    best = max(range(len(rows)), key=lambda place: (count_expected(rows[place], expect), full[place], -place))
    # A name that recurs further down is a class, given by mistake for its column, and its row is no header.
    recurs = any(count_expected(row, expect) and row != rows[best] for row in rows[best + 1 :])
    return first if best > first and recurs and count_expected(rows[best], expect) == 1 else best


def column_names(header: Row) -> list[str]:
    """Names without padding: "column_3" where there is none, and "size_2" for a second "size"."""
    names = [cell.strip() for cell in header]
    taken, unique = set(names), {}
    for place, given in enumerate(names, 1):
        name = stem = given or f"column_{place}"
        copy = 1
        while name in unique or (name != given and name in taken):
            copy += 1
            name = f"{stem}_{copy}"
        unique[name] = place
    return list(unique)


def numbered(width: int) -> list[str]:
    return [str(place + 1) for place in range(width)]
