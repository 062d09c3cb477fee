"""Rows of a run's preview as the report and the review page show them, with their evidence marked."""

import re
from typing import Any

import polars as pl

from labelmend.runs.run import Run

Card = dict[str, Any]

SUREST = 0.99  # so that no suggestion is rounded up to a certainty
LEAD_SHARE = 0.3  # of a shortened text, that comes before its first clue
_LETTER = "[0-9A-Za-zÀ-ɏ]"


def cards(run: Run, verdicts: pl.DataFrame, *, characters: int | None = None, fields: int | None = None) -> list[Card]:
    """A card for each of the preview's `verdicts`, with texts cut to `characters` and at most so many `fields`."""
    settings, preview = run.settings, run.preview
    roles, id, names = {c.name: c.role for c in settings.columns}, settings.options.id, [*settings.classes.names, None]
    texts = [name for name, role in roles.items() if role == "text"]
    others = [name for name in preview.cells.columns if name != id and roles.get(name) not in ("text", "vector")]
    others = others[:fields]
    cells = preview.text(verdicts["at"], list(dict.fromkeys([*filter(None, [id]), *texts, *others]))).to_dict()
    decided = settings.output_columns(verdicts)
    made = []
    for at, (verdict, decision) in enumerate(zip(verdicts.to_dicts(), decided.to_dicts(), strict=True)):
        reason = decision["reason"] or ""
        made.append(
            {
                "row": verdict["row"],
                "id": None if id is None else cells[id][at],
                "texts": [
                    {"name": name, "parts": marked(cells[name][at] or "", verdict["clues"] or [], characters)}
                    for name in texts
                ],
                "fields": [
                    {"name": name, "value": cells[name][at], "used": name in roles, "clue": f" {name} = " in reason}
                    for name in others
                ],
                "votes": [{"source": v["source"], "label": names[v["label"]]} for v in verdict.get("votes") or []],
                "given": names[verdict["given"]],
                "suggested": decision["suggested_label"],
                "clean": decision["clean_label"],
                "confidence": min(verdict["confidence"], SUREST),
                "action": decision["action"],
                "reason": reason,
            }
        )
    return made


def marked(text: str, clues: list[str], characters: int | None = None) -> list[str]:
    """Split a text so that every second part is a clue, having cut it to some `characters` around the first one.

    >>> marked("No card, and discarded", ["card"])
    ['No ', 'card', ', and discarded']
    """
    words = "|".join(map(_whole, sorted(filter(None, clues), key=len, reverse=True)))
    if characters and len(text) > characters:
        first = re.search(words, text)
        start = min(max((first.start() if first else 0) - int(LEAD_SHARE * characters), 0), len(text) - characters)
        text = "…" * (start > 0) + text[start : start + characters] + "…" * (start + characters < len(text))
    return re.split(f"({words})", text) if words else [text]


def _whole(clue: str) -> str:
    """A pattern for the clue where it is not part of a longer word, in the scripts that have spaces."""
    edges = zip((clue[0], clue[-1]), (f"(?<!{_LETTER})", f"(?!{_LETTER})"), strict=True)
    before, after = (edge if re.match(_LETTER, end) else "" for end, edge in edges)
    return before + re.escape(clue) + after
