"""The part of a run's summary that describes its input."""

import polars as pl

from labelmend.cleaning.plan import Plan
from labelmend.model.noise import FittedNoise
from labelmend.runs.summary import Summary
from labelmend.tasks.rows import Rows

SOURCE_CONFUSIONS_KEPT = 5


def describe(plan: Plan, votes: pl.DataFrame, noise: FittedNoise | None) -> Summary:
    """The part of the summary that does not depend on the threshold."""
    options = plan.options
    jobs = {
        getattr(options, job): job for job in ("id", "group", "trusted", "holdout") if getattr(options, job) is not None
    }
    return {
        "method": options.method,
        "seed": options.seed,
        "rows": plan.rows,
        "columns": dict.fromkeys(options.label, "label") | jobs | {column.name: column.role for column in plan.columns},
        "unused_columns": plan.unused,
        "merged_spellings": plan.classes.merged,
        "features_predict_labels": noise.predictive if noise and (plan.features or plan.probabilities) else None,
        "assume_noise": options.assume_noise,
        "support": noise.support if noise else 1.0,
        "sources": _sources(plan, votes),
        "stray_votes": plan.stray_votes,
    }


def _sources(plan: Plan, votes: pl.DataFrame) -> list[Summary]:
    sources, names = plan.sources, plan.classes.names
    ballots = votes["ballot"].to_numpy()
    votes = votes.with_columns(source=sources.source[ballots], said=sources.label[ballots])
    described = []
    for (source,), own in votes.sort(
        "source", "votes", "ballot", "suggested", descending=[False, True, False, False]
    ).group_by("source", maintain_order=True):
        errors, cast = own.filter(pl.col("said") != pl.col("suggested")), int(own["votes"].sum())
        confusions = errors.select("said", "suggested", "votes").head(SOURCE_CONFUSIONS_KEPT).iter_rows()
        described.append(
            {
                "name": sources.names[source],
                "votes": cast,
                "coverage": min(cast / plan.rows, 1.0),
                "accuracy": 1 - errors["votes"].sum() / cast,
                "confusions": [{"given": names[a], "suggested": names[b], "rows": rows} for a, b, rows in confusions],
            }
        )
    return described


def vote_counts(rows: Rows, verdicts: pl.DataFrame) -> pl.DataFrame:
    """For each `ballot` and most probable class (`suggested`), the `votes`."""
    cast = pl.DataFrame({"ballot": rows.known["votes"], "suggested": verdicts["suggested"]}).explode("ballot")
    return cast.drop_nulls().group_by("ballot", "suggested").agg(votes=pl.len().cast(pl.Int64))
