"""A run's `summary.json`, and its short form for the terminal."""

from typing import Any

import polars as pl

from labelmend.labels.classes import Classes
from labelmend.messages import listed
from labelmend.runs.preview import SETTLING_ROWS
from labelmend.runs.tallies import Tally
from labelmend.tasks.decisions import ACTIONS
from labelmend.tasks.safeguards import SMALL_CLASS

Summary = dict[str, Any]

CONFUSIONS_KEPT = 2_000
ENOUGH_CHECKED = 30  # rows, before which the estimate is still shown as a floor
SUPPORTED = 0.5  # the share of the suggestions that the evidence must allow, for the noise to count as seen
Z_95 = 1.96
SHOWN = 3


def outcome(tally: Tally, classes: Classes, min_confidence: float, support: float) -> Summary:
    """The part that does."""
    action, given, suggested = pl.col("action"), pl.col("given"), pl.col("suggested")
    sizes, wrong = (tally.by_class("given", len(classes), value) for value in ("rows", "wrong"))
    fixed, doubted = (tally.by_class("given", len(classes), "rows", action == name) for name in ("fix", "review"))
    moves = tally.cells.filter(given >= 0, given != suggested).group_by("given", "suggested").agg(pl.col("rows").sum())
    moves = moves.sort("rows", "given", "suggested", descending=[True, False, False]).head(CONFUSIONS_KEPT)
    return {
        "min_confidence": min_confidence,
        "noise": _noise(tally, float(wrong.sum() / sizes.sum()), support),
        "actions": {name: tally.count(action == name) for name in ACTIONS},
        "pending_rows": tally.count(pl.col("hold").cast(pl.String) == "pending", action == "review"),
        "blank_rows": tally.count(pl.col("blank")),
        "holdout_rows": tally.count(pl.col("hold") == "holdout"),
        "misfit_rows": tally.count(pl.col("hold") == "misfit", action == "review"),
        "near_copies": tally.count(pl.col("near_copy")),
        "classes": [
            {
                "name": name,
                "rows": int(size),
                "noise": float(bad / size) if size else None,
                "fix": int(a),
                "review": int(b),
            }
            for name, size, bad, a, b in zip(classes.names, sizes, wrong, fixed, doubted, strict=True)
        ],
        "confusions": [
            {"given": classes.names[a], "suggested": classes.names[b], "rows": rows} for a, b, rows in moves.iter_rows()
        ],
    }


def _noise(tally: Tally, estimate: float, support: float) -> Summary:
    """A model cannot see errors that it has learned, so only a random sample gives an upper end."""
    sampled = pl.col("sampled") & (pl.col("given") >= 0)
    checked = pl.col("action") == "trusted"
    size, skipped = tally.count(sampled), tally.count(sampled, ~checked)
    wrong = tally.count(sampled, checked, pl.col("given") != pl.col("suggested"))
    if interval := noise_interval(wrong, size, skipped):
        estimate = min(max(estimate, interval[0]), interval[1])
    learned = tally.count(checked, pl.col("hold").ne_missing("holdout"))
    unchecked = interval is None and learned < ENOUGH_CHECKED
    return {
        "estimate": estimate,
        "is_unknown": unchecked and support < SUPPORTED,
        "is_floor": unchecked and support >= SUPPORTED,
        "checked_rows": learned,
        "interval": interval,
        "sampled_rows": size - skipped,
        "skipped_rows": skipped,
    }


def noise_interval(wrong: int, size: int, skipped: int = 0) -> list[float] | None:
    """From a random sample of `size` rows. One that was drawn but skipped may be right or wrong."""
    return [_wilson(wrong, size, -Z_95), _wilson(wrong + skipped, size, Z_95)] if size > skipped else None


def _wilson(wrong: int, size: int, z: float) -> float:
    """One end of Wilson's interval for a share."""
    end = (wrong + z**2 / 2 + z * (wrong * (size - wrong) / size + z**2 / 4) ** 0.5) / (size + z**2)
    return min(max(end, 0.0), 1.0)


def noise_in_words(summary: Summary) -> str:
    noise = summary["noise"]
    if noise["interval"]:
        (low, high), sample = noise["interval"], f"from {noise['sampled_rows']:,} random rows"
        return f"{noise['estimate']:.1%} (95% interval {low:.1%} to {high:.1%}, {sample})"
    if noise["is_unknown"]:
        return "unknown (nothing in the table tells wrong labels from surprising ones)"
    if noise["is_floor"]:
        return f"at least {noise['estimate']:.1%} (a floor: errors that follow a pattern show only in checked rows)"
    return f"about {noise['estimate']:.1%} (no interval, as the checked rows are not known to be a random sample)"


def remarks(summary: Summary) -> list[str]:
    """What the user should know about the input."""
    merged = [f"{', '.join(map(repr, others))} as {name!r}" for name, others in summary["merged_spellings"].items()]
    unused = [f"{name} ({reason})" for name, reason in summary["unused_columns"].items()]
    blind = summary["features_predict_labels"] is False
    alone = len(summary["sources"]) == 1
    small = [own["name"] for own in summary["classes"] if 0 < own["rows"] < SMALL_CLASS and summary["method"] == "auto"]
    lines = [
        summary["pending_rows"] and _pending(summary),
        small and f"Classes with too few rows to be fixed, under {SMALL_CLASS}: {listed(small, SHOWN)}.",
        unused and f"Not used: {listed(unused, 10)}. Name a column with --feature to use it anyway.",
        merged and f"Read as one class: {listed(merged, SHOWN)}.",
        blind and "The features do not predict the labels" + (", so nothing was fixed." if alone else "."),
        summary["blank_rows"] and f"Rows with no text or features: {summary['blank_rows']:,}.",
        summary["misfit_rows"] and f"Rows that fit no class: {summary['misfit_rows']:,}.",
        summary["stray_votes"] and f"Votes for an id that is not in the data, left out: {summary['stray_votes']:,}.",
        summary.get("stray_answers")
        and f"Answers whose row is no longer in the data, kept aside: {summary['stray_answers']:,}.",
    ]
    return [line for line in lines if isinstance(line, str)]


def _pending(summary: Summary) -> str:
    start = f"Suggestions that wait for evidence: {summary['pending_rows']:,}."
    if summary["noise"]["checked_rows"] >= SETTLING_ROWS:
        return f"{start} The checked rows do not support them."
    return (
        f"{start} Check {SETTLING_ROWS} rows with 'labelmend review', or pass --assume-noise if some labels are wrong."
    )


def roles_in_words(summary: Summary, most: int) -> str:
    roles: dict[str, list[str]] = {}
    for name, role in summary["columns"].items():
        roles.setdefault(role, []).append(name)
    return "; ".join(f"{role}: {listed(names, most)}" for role, names in roles.items())


def in_words(summary: Summary) -> list[str]:
    actions, verbs = summary["actions"], {"fix": "fixed", "review": "to review", "fill": "filled", "trusted": "trusted"}
    confusions = [f"{c['given']} -> {c['suggested']} ({c['rows']:,})" for c in summary["confusions"][:SHOWN]]
    sources = [f"{s['name']} ({s['accuracy']:.0%} right, on {s['coverage']:.0%} of rows)" for s in summary["sources"]]
    lines = {
        "Rows": f"{summary['rows']:,} in {len(summary['classes']):,} classes",
        "Columns": roles_in_words(summary, 8),
        "Sources": listed(sources, SHOWN) if sources[1:] else "",
        "Wrong labels": noise_in_words(summary),
        "Result": ", ".join(
            f"{actions[a]:,} {verb}" for a, verb in verbs.items() if actions[a] or a in ("fix", "review")
        ),
        "Most confused": ", ".join(confusions),
    }
    return [f"{name + ':':15}{text}" for name, text in lines.items() if text] + remarks(summary)
