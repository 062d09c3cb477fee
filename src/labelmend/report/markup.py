"""The report's pieces of HTML. Whatever is not `Markup` is escaped on its way in."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup, escape

OPEN_ROWS = 12  # of a table; the rest are folded away
MOST_ROWS = 500
DARK_CELL = 0.6  # past this shade, a cell's number is written in white
FAINTEST = 0.08


def tag(name: str, *content: object, kind: str = "", **attributes: object) -> Markup:
    """An element, whose CSS class is `kind`."""
    pairs = "".join(f' {key}="{escape(value)}"' for key, value in ({"class": kind} | attributes).items() if value)
    return Markup(f"<{name}{pairs}>{''.join(map(escape, content))}</{name}>")


def section(title: str, about: str, content: Markup) -> Markup:
    """A titled part of the page, or nothing if it has no content."""
    return content and tag("section", tag("h2", title), about and tag("p", about, kind="note"), content)


def bar(share: float | None, most: float, kind: str = "") -> Markup:
    if share is None:
        return Markup()
    filled = tag("i", kind=kind, style=f"width:{share / most:.1%}")
    return tag("span", tag("span", filled), f"{share:.1%}", kind="bar")


def table(header: Sequence[str], rows: Sequence[Sequence[object]], noun: str) -> Markup:
    """Whole numbers are counts, and others are shares. A checkbox unfolds the later rows, with no script."""
    if not rows:
        return Markup()
    kinds = ["number" if isinstance(cell, int | float) else "" for cell in rows[0]]

    def line(name: str, cells: Sequence[object]) -> Markup:
        return tag("tr", *(tag(name, _shown(cell), kind=kind) for cell, kind in zip(cells, kinds, strict=True)))

    lines = [line("td", row) for row in rows[:MOST_ROWS]]
    parts = [tag("thead", line("th", header)), tag("tbody", *lines[:OPEN_ROWS])]
    if not lines[OPEN_ROWS:]:
        return tag("div", tag("table", *parts), kind="table")
    rest = f" (summary.json has all {len(rows):,})" if rows[MOST_ROWS:] else ""
    unfold = tag("label", Markup('<input type="checkbox">'), f" Show {len(lines):,} {noun}{rest}")
    return tag("div", tag("table", *parts, tag("tbody", *lines[OPEN_ROWS:], kind="folded")), unfold, kind="table")


def _shown(cell: object) -> object:
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.0%}" if isinstance(cell, float) else cell


def heat_map(names: Sequence[str], moves: Mapping[tuple[str, str], int], sizes: Mapping[str, int]) -> Markup:
    """Given labels down the side, and most probable ones along the top."""
    shares = {(a, b): moves[a, b] / sizes[a] for a in names for b in names if (a, b) in moves}
    most = max(shares.values())

    def cell(given: str, suggested: str) -> Markup:
        if (given, suggested) not in shares:
            return Markup('<td class="same"></td>' if given == suggested else "<td></td>")
        rows, share = moves[given, suggested], shares[given, suggested]
        shade = max(share / most, FAINTEST)
        return tag(
            "td",
            rows if rows < 10_000 else f"{rows // 1000}k",
            kind="dark" * (shade > DARK_CELL),
            style=f"--shade:{shade:.2f}",
            title=f"{given} → {suggested}: {rows:,} rows, {share:.1%} of {given}",
        )

    def heading(name: str) -> Markup:
        return tag("th", tag("span", name, title=name))

    top = tag(
        "thead", tag("tr", tag("th", "Most probable →", Markup("<br>"), "Given ↓", kind="corner"), *map(heading, names))
    )
    body = tag("tbody", *(tag("tr", heading(given), *(cell(given, other) for other in names)) for given in names))
    return tag("div", tag("table", top, body, kind="heat" + " roomy" * (len(names) <= OPEN_ROWS // 2)), kind="table")
