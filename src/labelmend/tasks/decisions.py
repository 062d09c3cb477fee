"""From verdicts and a threshold to the five columns."""

import polars as pl

from labelmend.labels.classes import Classes
from labelmend.tasks.verdicts import HOLDS

COLUMNS = ("clean_label", "suggested_label", "error_probability", "action", "reason")  # that a run adds
ACTIONS = ("keep", "fix", "review", "fill", "trusted")
FILL_CONFIDENCE = 0.6  # at the least, since a filled label has nothing but the features behind it
DECIMALS = 9

DECIDING = ["given", "suggested", "confidence", "error_probability", "trusted", "doubtful", "contested", "hold"]


def decide(verdicts: pl.DataFrame, min_confidence: float) -> pl.DataFrame:
    """Add `action`, and `clean`, the number of the class to use."""
    given, suggested, confidence = map(pl.col, ("given", "suggested", "confidence"))
    hold = pl.col("hold").cast(pl.String)  # an older run knows fewer holds
    tied = hold.eq_missing("tied") & (suggested == given)  # no class is the user's own, so one is filled in
    allowed = (hold.is_null() | (hold == "tied")) & (confidence >= min_confidence) & (min_confidence < 1)
    action = (
        pl.when("trusted")
        .then(pl.lit("trusted"))
        .when((given < 0) | tied)
        .then(pl.when(allowed & (confidence >= FILL_CONFIDENCE)).then(pl.lit("fill")).otherwise(pl.lit("review")))
        .when(allowed & (suggested != given))
        .then(pl.lit("fix"))
        .when(pl.col("doubtful") & ~(allowed & pl.col("contested")))
        .then(pl.lit("review"))
        .otherwise(pl.lit("keep"))
    )
    changed = pl.col("action").is_in(["trusted", "fix", "fill"])
    return verdicts.with_columns(action=action).with_columns(clean=pl.when(changed).then(suggested).otherwise(given))


def output_columns(rows: pl.DataFrame, classes: Classes) -> pl.DataFrame:
    """From decided verdicts."""
    notes = {name: note[0].upper() + note[1:] + "." for name, note in HOLDS.items()}
    note = pl.when(pl.col("action") == "review").then(
        pl.col("hold").cast(pl.String).replace_strict(notes, return_dtype=pl.String)
    )
    reason = pl.concat_str(note, "reason", separator=" ", ignore_nulls=True)
    return rows.select(
        clean_label=classes.decode(rows["clean"].to_numpy()),
        suggested_label=classes.decode(rows["suggested"].to_numpy()),
        error_probability=pl.col("error_probability").cast(pl.Float64).round(DECIMALS),
        action="action",
        reason=pl.when(pl.col("action").is_in(["fix", "review", "fill"])).then(reason),
    )
