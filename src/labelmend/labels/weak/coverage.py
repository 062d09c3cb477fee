"""How often each source speaks, how often another contradicts it, and how often it is right."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import polars as pl

from labelmend.labels.classes import class_key
from labelmend.tables import as_text

CONFLICT = "\0"  # in place of a label, where a source's own rules disagree
Tally = Counter[tuple[str | None, ...]]  # rows for each combination of the weak labels and, last, the trusted one


def tally(batch: pl.DataFrame, sources: Sequence[str], trusted: str | None) -> Tally:
    """Tallies of several batches add up."""
    cells = [as_text(batch[name]) for name in sources]
    cells.append(as_text(batch[trusted]) if trusted else pl.repeat(None, len(batch), dtype=pl.String, eager=True))
    counts = pl.DataFrame({str(place): column for place, column in enumerate(cells)}).group_by(pl.all()).len()
    return Counter({row[:-1]: row[-1] for row in counts.iter_rows()})


def summarise(counts: Tally, sources: Sequence[str]) -> dict[str, Any]:
    totals: Counter[str] = Counter()
    own: list[Counter[str]] = [Counter() for _ in sources]
    labels: list[Counter[str]] = [Counter() for _ in sources]
    for (*votes, trusted), rows in counts.items():
        cast = {place: vote for place, vote in enumerate(votes) if vote and vote != CONFLICT}
        conflict, truth = len(set(map(class_key, cast.values()))) > 1, class_key(trusted or "")
        totals.update(rows=rows, covered=rows * bool(cast), conflicts=rows * (conflict or CONFLICT in votes))
        for place in (place for place, vote in enumerate(votes) if vote == CONFLICT):
            own[place].update(conflicts=rows)
        for place, vote in cast.items():
            labels[place][vote] += rows
            own[place].update(covered=rows, overlaps=rows * (len(cast) > 1), conflicts=rows * conflict)
            own[place].update(checked=rows * bool(truth), right=rows * (class_key(vote) == truth))
    shares = ("covered", "overlaps", "conflicts", "checked", "right")
    described = {
        name: {key: own[place][key] for key in shares} | {"labels": dict(sorted(labels[place].items()))}
        for place, name in enumerate(sources)
    }
    classes = {class_key(trusted) for *_, trusted in counts if trusted and trusted.strip()}
    strays = {label for counted in labels for label in counted if classes and class_key(label) not in classes}
    return {**totals, "sources": described, "unknown_labels": sorted(strays)}


def in_words(summary: dict[str, Any]) -> list[str]:
    rows, width = summary["rows"], max(map(len, ["Column", *summary["sources"]]))
    lines = [
        f"{summary['covered']:,} of {rows:,} rows have a weak label; sources conflict on {summary['conflicts']:,}.",
        f"{'Column':<{width}}  Coverage  Overlaps  Conflicts",
    ]
    for name, own in summary["sources"].items():
        line = f"{name:<{width}}  {own['covered'] / rows:8.1%}  {own['overlaps'] / rows:8.1%}  "
        line += f"{own['conflicts'] / rows:9.1%}"
        lines.append(line + (f"  right on {own['right']:,} of {own['checked']:,} trusted" if own["checked"] else ""))
    if strays := summary["unknown_labels"]:
        lines.append(
            f"No trusted row has the label '{strays[0]}'. If your name for that class is another, "
            "use it in --positive, --negative or the rules."
        )
    return lines
