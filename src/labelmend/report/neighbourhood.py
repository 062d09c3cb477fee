"""Draw an entity and its closest neighbours as SVG. Names stay text, so the viewer's fonts show any script."""

import math
import unicodedata
from html import escape
from itertools import cycle

from labelmend.graph.graph import Graph

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#666666")
FONT, ROW, MARGIN, DOT = 14.0, 28.0, 24.0, 6.0  # pixels
REACH = 190.0  # from the centre to each column of neighbours
THINNEST, THICKEST = 0.6, 5.0


def draw_neighbourhood(graph: Graph, name: str, *, top: int) -> str:
    """Neighbours stand in two columns, the closest at the top. A line's thickness is its rate, and a colour a type."""
    name, own_type, count = graph.entities.row(graph.number(name))
    every = graph.neighbours(name)
    near = every.head(top).rows()
    colours = dict(zip(dict.fromkeys([own_type, *(row[1] for row in near)]), cycle(COLOURS)))
    caption = f"In {count:,} documents. The closest {len(near)} of {len(every):,} neighbours, with their rates."

    widest = max((_width(f"{row[0]} {row[3]:.2g}") for row in near), default=0)
    half = MARGIN + max(REACH + 2 * DOT + widest, _width(name), _width(caption) / 2)
    first, rows = MARGIN + 3 * ROW, max(math.ceil(len(near) / 2), 1)
    middle = first + (rows - 1) * ROW / 2
    lines, marks = [], []
    for place, (other, kind, _, rate) in enumerate(near):
        side, y = (1 if place % 2 else -1), first + place // 2 * ROW
        x, thickness = side * REACH, THINNEST + (THICKEST - THINNEST) * rate / near[0][3]
        lines.append(
            f'<path d="M0 {middle}C{x / 2} {middle} {x / 2} {y} {x} {y}" fill="none" stroke="{colours[kind]}"'
            f' stroke-opacity="0.5" stroke-width="{thickness:.1f}"/>'
        )
        label = f'{escape(other)} <tspan fill="#666">{rate:.2g}</tspan>'
        marks += [_dot(x, y, colours[kind]), _text(x + side * 2 * DOT, y, label, "start" if side > 0 else "end")]
    marks += [
        _dot(0, middle, colours[own_type], radius=2 * DOT),
        _text(0, MARGIN, f'<tspan font-size="{1.5 * FONT}" font-weight="bold">{escape(name)}</tspan>', "middle"),
        _text(0, MARGIN + ROW, f'<tspan fill="#666">{caption}</tspan>', "middle"),
    ]

    x, y = MARGIN - half, first + (rows + 0.5) * ROW
    for kind, colour in colours.items():
        if x + _width(kind) > half - MARGIN:
            x, y = MARGIN - half, y + ROW
        marks += [_dot(x, y, colour), _text(x + 2 * DOT, y, escape(kind), "start")]
        x += _width(kind) + 2 * DOT + MARGIN
    width, height = 2 * half, y + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:.0f}" height="{height:.0f}"'
            f' viewBox="{-half:.0f} 0 {width:.0f} {height:.0f}" font-family="sans-serif" font-size="{FONT}">',
            f"<title>The neighbours of {escape(name)}</title>",
            f'<rect x="{-half:.0f}" width="100%" height="100%" fill="white"/>',
            *lines,
            *marks,
            "</svg>\n",
        ]
    )


def as_page(drawing: str, name: str) -> str:
    return f'<!doctype html>\n<meta charset="utf-8">\n<title>{escape(name)}</title>\n{drawing}'


def _width(text: str) -> float:
    """Roughly, in pixels: the viewer chooses the font."""
    return FONT * sum(1 if unicodedata.east_asian_width(character) in "WF" else 0.62 for character in text)


def _dot(x: float, y: float, colour: str, *, radius: float = DOT) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius}" fill="{colour}"/>'


def _text(x: float, y: float, markup: str, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" dy="0.35em" text-anchor="{anchor}">{markup}</text>'
