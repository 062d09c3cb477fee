"""A run's `report.html`: one file with no script, made from the summary and the preview.

Every run ends here, so it imports no template engine. `Markup.format` escapes all that is put into it.
"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import polars as pl
from markupsafe import Markup

from labelmend.messages import listed
from labelmend.report.cards import Card, cards
from labelmend.report.markup import bar, heat_map, section, table, tag
from labelmend.runs.preview import ROUND_ROWS, SETTLING_ROWS
from labelmend.runs.run import REPORT_FILE, Run
from labelmend.runs.summary import Summary, noise_in_words, remarks
from labelmend.tasks.decisions import decide

CHANGES, EXAMPLES, COPY_GROUPS, PAIRS = 40, 20, 10, 8
EACH_PAIR = 3  # changes between the same two classes that are listed before other pairs have had their turn
CHARACTERS, FIELDS = 220, 4
HEAT_CLASSES = 20
# Two classes overlap if each loses to the other a multiple of what it loses to a typical class, and some rows more.
OVERLAP_ROWS, OVERLAP_RATIO = 3, 2

_PAGE = Markup("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>labelmend report</title>
<style>{}</style>
<main>{}</main>
</html>
""")


def write_report(run: Run) -> None:
    summary = run.summary
    rows = decide(run.preview.verdicts, summary["min_confidence"]).sort("confidence", "key", "given", descending=True)
    parts = [
        _overview(summary),
        _next_step(summary),
        _classes(summary),
        _confusions(summary),
        _overlaps(summary),
        _sources(summary),
        _changes(run, rows),
        _misfits(run, rows, summary),
        _copies(run, rows, summary),
        _method(summary),
    ]
    style = Markup(Path(__file__).with_name("run.css").read_text(encoding="utf-8"))
    (run.folder / REPORT_FILE).write_text(str(_PAGE.format(style, Markup("\n").join(parts))), encoding="utf-8")


def _overview(summary: Summary) -> Markup:
    noise, actions = summary["noise"], summary["actions"]
    figures = [(f"{'≥ ' * noise['is_floor']}{noise['estimate']:.1%}", "of the given labels are wrong")]
    if noise.get("is_unknown"):
        figures = [("Unknown", "share of wrong labels")]
    words = {"fix": "fixed", "review": "left for review", "fill": "filled in", "trusted": "checked by a person"}
    figures += [(f"{actions[a]:,}", word) for a, word in words.items() if actions[a] or a in ("fix", "review")]
    return tag(
        "header",
        tag("p", "labelmend report", kind="brand"),
        tag("h1", f"{summary['rows']:,} rows in {len(summary['classes']):,} classes"),
        tag("div", *(tag("p", tag("b", figure), word) for figure, word in figures), kind="figures"),
        tag("p", f"Wrong labels: {noise_in_words(summary)}.", kind="note"),
        *(tag("p", remark, kind="note") for remark in remarks(summary)),
    )


def _next_step(summary: Summary) -> Markup:
    actions, command = summary["actions"], tag("code", "labelmend review RUN")
    if actions["trusted"] == summary["rows"]:
        advice = ["Every row is checked. Train on ", tag("code", "clean_label"), "."]
    elif summary.get("pending_rows") and actions["trusted"] < SETTLING_ROWS:
        advice = [f"Check {SETTLING_ROWS} suggestions with ", command, ". If you accept them, the rest are applied."]
    elif actions["trusted"] < ROUND_ROWS:
        more = min(ROUND_ROWS, summary["rows"]) - actions["trusted"]
        advice = [f"Check {more} {'more ' * bool(actions['trusted'])}rows with ", command, ", and labelmend corrects"]
        advice += [" the rest. Errors that follow a pattern, as people's and rules' do, show only in checked rows."]
    else:
        advice = ["Train on ", tag("code", "clean_label"), ". To mend more, check another round with ", command, "."]
    return tag("aside", tag("b", "Next step. "), *advice)


def _classes(summary: Summary) -> Markup:
    classes = sorted(summary["classes"], key=lambda own: (-(own["noise"] or 0), own["name"]))
    most = classes[0]["noise"] or 1
    rows = [[own["name"], bar(own["noise"], most), own["rows"], own["fix"], own["review"]] for own in classes]
    header = ["Given label", "Estimated wrong", "Rows", "Fixed", "For review"]
    return section("Noise by class", "", table(header, rows, "classes"))


def _confusions(summary: Summary) -> Markup:
    moves = {(move["given"], move["suggested"]): move["rows"] for move in summary["confusions"]}
    if not moves:
        return Markup()
    sizes, note = {own["name"]: own["rows"] for own in summary["classes"]}, ""
    names = list(sizes)
    if len(names) > HEAT_CLASSES:
        # In the order of the largest confusions, so that classes which are mixed up lie side by side.
        names = list(dict.fromkeys(name for pair in moves for name in pair))[:HEAT_CLASSES]
        note = f" These are the {len(names)} most confused of the {len(sizes):,} classes."
    about = (
        "Rows whose most probable label is not the given one. The darker, the larger their share of the given class."
    )
    return section("Confusions", about + note, heat_map(names, moves, sizes))


def _overlaps(summary: Summary) -> Markup:
    sizes = {own["name"]: own["rows"] for own in summary["classes"]}
    moves = {(move["given"], move["suggested"]): move["rows"] for move in summary["confusions"]}
    lost = Counter[str]()
    for (given, _), count in moves.items():
        lost[given] += count
    usual = {pair: (lost[pair[0]] - count) / max(len(sizes) - 2, 1) for pair, count in moves.items()}
    large = {pair for pair, count in moves.items() if count >= OVERLAP_RATIO * usual[pair] + OVERLAP_ROWS}
    pairs = [(a, b) for a, b in moves if a < b and {(a, b), (b, a)} <= large]
    shares = {(a, b): (moves[a, b] + moves[b, a]) / (sizes[a] + sizes[b]) for a, b in pairs}
    if not shares or len(sizes) == 2:
        return Markup()
    top = sorted(shares, key=lambda pair: -shares[pair])[:PAIRS]
    rows = [[a, b, bar(shares[a, b], shares[top[0]]), moves[a, b], moves[b, a]] for a, b in top]
    header = ["Class", "and class", "Share of their rows", "Rows →", "Rows ←"]
    about = "Unusually many rows move both ways between these. Consider merging them, or defining them more sharply."
    return section("Overlapping classes", about, table(header, rows, "pairs"))


def _sources(summary: Summary) -> Markup:
    if len(summary["sources"]) < 2:
        return Markup()
    rows = [
        [
            source["name"],
            bar(source["accuracy"], 1, kind="good"),
            bar(source["coverage"], 1, kind="plain"),
            source["votes"],
            "; ".join(f"{c['given']} for {c['suggested']} ({c['rows']:,})" for c in source["confusions"][:2]),
        ]
        for source in sorted(summary["sources"], key=lambda source: -source["votes"])
    ]
    about = "Accuracy is how often a source names the most probable label."
    return section(
        "Label sources", about, table(["Source", "Accuracy", "Coverage", "Votes", "Often says"], rows, "sources")
    )


def _changes(run: Run, rows: pl.DataFrame) -> Markup:
    title, about = "Top changes", "The surest fixes between each two classes, with the evidence marked."
    changes = rows.filter(pl.col("action") == "fix")
    if changes.is_empty():
        title, about = "Top suggestions", "No label was fixed. These are the surest of the suggestions."
        changes = rows.filter(pl.col("action").is_in(["review", "fill"]), pl.col("suggested") != pl.col("given"))
    turn = pl.int_range(pl.len()).over("given", "suggested") // EACH_PAIR
    changes = changes.filter(pl.col("key").is_first_distinct()).sort(turn, maintain_order=True).head(CHANGES)
    lines = [
        [_row(card), _content(card, reason=True), _move(card), card["confidence"]] for card in _cards(run, changes)
    ]
    return section(title, about, table(["Row", "Content and reason", "Label", "Sure"], lines, "changes"))


def _misfits(run: Run, rows: pl.DataFrame, summary: Summary) -> Markup:
    misfits = rows.filter(pl.col("hold") == "misfit", pl.col("action") == "review").head(EXAMPLES)
    lines = [[_row(card), _content(card), _label(card["given"])] for card in _cards(run, misfits)]
    about = f"{summary['misfit_rows']:,} in all. They keep their labels, and are marked for review."
    return section("Rows that fit no class", about, table(["Row", "Content", "Given label"], lines, "rows"))


def _copies(run: Run, rows: pl.DataFrame, summary: Summary) -> Markup:
    copies = rows.filter("listed").filter(pl.len().over("leader") > 1)
    copies = copies.sort(pl.col("given").n_unique().over("leader") == 1, "leader", "key", "given")
    copies = copies.with_columns(group=pl.col("leader").rle_id() + 1).filter(pl.col("group") <= COPY_GROUPS)
    lines = [
        [tag("b", group) if first else "", _row(card), _content(card), _label(card["given"])]
        for group, first, card in zip(
            copies["group"], copies["group"].is_first_distinct(), _cards(run, copies), strict=True
        )
    ]
    about = f"Rows that nearly repeat another: {summary['near_copies']:,}. Copies never vouch for each other. "
    about += "Here are some groups, first those whose labels disagree."
    return section("Copies and near-copies", about, table(["Group", "Row", "Content", "Given label"], lines, "rows"))


def _method(summary: Summary) -> Markup:
    roles: dict[str, list[str]] = {}
    for name, role in summary["columns"].items():
        roles.setdefault(role, []).append(name)
    columns = "; ".join(f"{role}: {listed(names, EXAMPLES)}" for role, names in roles.items())
    settings = f"Method {summary['method']}, seed {summary['seed']}, least confidence {summary['min_confidence']:g}."
    return tag("footer", f"{settings} Columns: {columns}. Rows are numbered from 1, below the header.")


def _cards(run: Run, rows: pl.DataFrame) -> Iterable[Card]:
    has_text = any(column.role == "text" for column in run.settings.columns)
    return cards(run, rows, characters=CHARACTERS, fields=0 if has_text else FIELDS) if len(rows) else []


def _row(card: Card) -> Markup:
    return tag("span", card["id"] or f"{card['row'] + 1:,}", kind="row")


def _content(card: Card, *, reason: bool = False) -> Markup:
    texts = [
        tag("p", *(tag("mark", part) if at % 2 else part for at, part in enumerate(text["parts"])))
        for text in card["texts"]
    ]
    if reason:
        return Markup().join([*texts, tag("p", card["reason"], kind="note" if texts else "")])
    fields = ", ".join(f"{field['name']} = {(field['value'] or '')[:CHARACTERS]}" for field in card["fields"])
    return Markup().join(texts) or tag("p", fields)


def _label(name: str | None, kind: str = "") -> Markup:
    return tag("span", "no label" if name is None else name, kind=f"label {kind}")


def _move(card: Card) -> Markup:
    return _label(card["given"]) + " → " + _label(card["suggested"], "new")
