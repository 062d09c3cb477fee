"""A run's `report.html`: one file with no script, made from the summary and the preview."""

from collections import Counter
from typing import Any

import polars as pl

from labelmend.report.cards import Card, cards
from labelmend.report.pages import render
from labelmend.runs.preview import ROUND_ROWS, SETTLING_ROWS
from labelmend.runs.run import REPORT_FILE, Run
from labelmend.runs.summary import noise_in_words, remarks, roles_in_words

CHANGES, EXAMPLES, COPY_GROUPS, PAIRS = 40, 20, 10, 8
EACH_PAIR = 3  # changes between the same two classes that are listed before other pairs have had their turn
CHARACTERS, FIELDS = 220, 4
HEAT_CLASSES, FAINTEST = 20, 0.08
# Two classes overlap if each loses to the other a multiple of what it loses to a typical class, and some rows more.
OVERLAP_ROWS, OVERLAP_RATIO = 3, 2


Moves = dict[tuple[str, str], int]  # rows, by their given and their most probable label


def write_report(run: Run) -> None:
    summary = run.summary
    rows = run.settings.decide(run.preview.verdicts).sort("confidence", "key", "given", descending=True)
    moves = {(move["given"], move["suggested"]): move["rows"] for move in summary["confusions"]}
    sizes = {own["name"]: own["rows"] for own in summary["classes"]}
    page = render(
        "run.html",
        **summary,
        notes=[f"Wrong labels: {noise_in_words(summary)}.", *remarks(summary)],
        settling_rows=SETTLING_ROWS,
        round_rows=ROUND_ROWS,
        noisiest=sorted(summary["classes"], key=lambda own: (-(own["noise"] or 0), own["name"])),
        heat=_heat_map(moves, sizes),
        overlaps=_overlaps(moves, sizes),
        changes=_cards(run, _changes(rows)),
        outliers=_cards(run, rows.filter(hold="misfit", action="review").head(EXAMPLES)),
        copies=_copies(run, rows),
        roles=roles_in_words(summary, EXAMPLES),
    )
    (run.folder / REPORT_FILE).write_text(page, encoding="utf-8")


def _heat_map(moves: Moves, sizes: dict[str, int]) -> dict[str, dict[str, tuple[int, float, float]]]:
    """For each given and most probable class: the rows, their share of the given class, and a shade."""
    names = list(sizes) if moves else []
    if len(names) > HEAT_CLASSES:
        # In the order of the largest confusions, so that classes which are mixed up lie side by side.
        names = list(dict.fromkeys(name for pair in moves for name in pair))[:HEAT_CLASSES]
    shares = {(a, b): moves[a, b] / sizes[a] for a in names for b in names if (a, b) in moves}
    most = max(shares.values(), default=1)
    return {
        a: {b: (moves[a, b], shares[a, b], max(shares[a, b] / most, FAINTEST)) for b in names if (a, b) in shares}
        for a in names
    }


def _overlaps(moves: Moves, sizes: dict[str, int]) -> list[dict[str, Any]]:
    lost = Counter[str]()
    for (given, _), count in moves.items():
        lost[given] += count
    usual = {pair: (lost[pair[0]] - count) / max(len(sizes) - 2, 1) for pair, count in moves.items()}
    large = {pair for pair, count in moves.items() if count >= OVERLAP_RATIO * usual[pair] + OVERLAP_ROWS}
    pairs = [(a, b) for a, b in moves if a < b and {(a, b), (b, a)} <= large and len(sizes) > 2]
    shares = {(a, b): (moves[a, b] + moves[b, a]) / (sizes[a] + sizes[b]) for a, b in pairs}
    return [
        {"first": a, "second": b, "share": shares[a, b], "forth": moves[a, b], "back": moves[b, a]}
        for a, b in sorted(shares, key=lambda pair: -shares[pair])[:PAIRS]
    ]


def _changes(rows: pl.DataFrame) -> pl.DataFrame:
    """The fixes or, if there are none, the suggestions."""
    changes = rows.filter(action="fix")
    if changes.is_empty():
        changes = rows.filter(pl.col("action").is_in(["review", "fill"]), pl.col("suggested") != pl.col("given"))
    turn = pl.int_range(pl.len()).over("given", "suggested") // EACH_PAIR
    return changes.filter(pl.col("key").is_first_distinct()).sort(turn, maintain_order=True).head(CHANGES)


def _copies(run: Run, rows: pl.DataFrame) -> list[Card]:
    """Cards in groups, the first of each with the `group`'s number."""
    copies = rows.filter("listed").filter(pl.len().over("leader") > 1)
    copies = copies.sort(pl.col("given").n_unique().over("leader") == 1, "leader", "key", "given")
    copies = copies.with_columns(group=pl.col("leader").rle_id() + 1).filter(pl.col("group") <= COPY_GROUPS)
    numbers = copies["group"] * copies["group"].is_first_distinct()
    return [card | {"group": number} for card, number in zip(_cards(run, copies), numbers, strict=True)]


def _cards(run: Run, rows: pl.DataFrame) -> list[Card]:
    has_text = any(column.role == "text" for column in run.settings.columns)
    return cards(run, rows, characters=CHARACTERS, fields=0 if has_text else FIELDS) if len(rows) else []
