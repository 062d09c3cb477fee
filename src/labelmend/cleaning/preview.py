"""The few thousand rows of a run that the report and the review show, so that neither has to read the table.

Buckets are fair samples, so each nominates its share. The rows' cells are caught as the cleaned table is written.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np
import polars as pl

from labelmend.cleaning.buckets import Buckets
from labelmend.cleaning.plan import Plan
from labelmend.runs.preview import risk
from labelmend.runs.sampling import draws, reached
from labelmend.tasks.rows import Rows

# Rows drawn at random, which are also where similar rows are sought: fewer where rows are long.
MOST_DRAWN, LEAST_DRAWN, DRAWN_CELLS = 5_000, 1_000, 3_000_000
UNSURE_ROWS = 1_000
EXAMPLE_ROWS = 200  # each of the surest changes, of the surest pending ones and of the rows that fit no class
COPY_GROUPS, COPIES_A_GROUP = 30, 4
OTHER_COLUMNS = 40  # that are kept beside the features


def preview_rows(rows: Rows, verdicts: pl.DataFrame, buckets: Buckets) -> pl.DataFrame:
    """One bucket's rows for the preview. `draw` is a row's place in the random order, if that is near its start."""
    plan, confidence, unchecked = buckets.plan, verdicts["confidence"].to_numpy(), rows["trusted"] < 0
    wanted = np.clip(DRAWN_CELLS / max(plan.row_cells, 1), LEAST_DRAWN, MOST_DRAWN) + len(plan.answers)
    draw = draws(rows["key"], rows["row"], plan.options.seed)
    drawn = draw < wanted / plan.rows
    changed = (verdicts["suggested"] != verdicts["given"]) & (verdicts["given"] >= 0) & verdicts["hold"].is_null()
    misfit = (verdicts["hold"] == "misfit").fill_null(False)
    chosen = drawn | np.isin(rows["row"], plan.answers["row"].to_numpy())
    chosen[_highest(risk(verdicts), UNSURE_ROWS / buckets.count)] = True
    for kind in (changed, misfit, (verdicts["hold"] == "pending").fill_null(False)):
        chosen[_highest(np.where(kind.to_numpy() & unchecked, confidence, -1), EXAMPLE_ROWS / buckets.count)] = True
    copied = (verdicts["key"] != verdicts["leader"]) | verdicts["contested"]
    listed = _highest(np.where(copied, verdicts["doubtful"].to_numpy(), -1.0), COPY_GROUPS / buckets.count)
    chosen[listed] = True
    at = np.flatnonzero(chosen)
    return verdicts["row", "trusted", "leader"][at].with_columns(
        draw=pl.Series(np.where(drawn[at], draw[at], np.nan), nan_to_null=True),
        votes=rows.known["votes"].gather(at),
        listed=np.isin(at, listed),
    )


def _highest(scores: np.ndarray, count: float) -> np.ndarray:
    """The places of the highest scores that are not negative. Rows are in key order, which breaks ties."""
    size, near = ceil(count), np.flatnonzero(scores >= 0)
    if len(near) > size:
        near = near[scores[near] >= np.partition(scores[near], -size)[-size]]
    return near[np.argsort(-scores[near], kind="stable")[:size]]


@dataclass(frozen=True)
class PreviewSelection:
    """All the buckets' selected."""

    selected: pl.DataFrame
    sample: pl.Series  # the rows of the random sample that review has reached
    leaders: pl.Series  # of the groups of copies to list

    @classmethod
    def of(cls, parts: list[pl.DataFrame], plan: Plan) -> "PreviewSelection":
        selected = pl.concat(parts)
        leaders = selected.filter("listed")["leader"].unique().sort().head(COPY_GROUPS)
        return cls(selected, reached(selected, plan.answers.filter("random")["row"]), leaders)

    def mark_sample(self, verdicts: pl.DataFrame) -> pl.DataFrame:
        return verdicts.with_columns(pl.col("sampled") | pl.col("row").is_in(self.sample.implode()))

    def among(self, verdicts: pl.DataFrame) -> pl.DataFrame:
        """The chosen rows of a block of verdicts, and the rows that they are copies of."""
        is_selected = pl.col("row").is_in(self.selected["row"].implode())
        copies = verdicts.filter(pl.col("leader").is_in(self.leaders.implode())).filter(_first_copies())
        return pl.concat(
            [copies.with_columns(listed=True), verdicts.filter(is_selected).with_columns(listed=False)]
        ).unique("row", keep="first", maintain_order=True)

    def join(self, parts: list[pl.DataFrame], plan: Plan) -> pl.DataFrame:
        """The preview's verdicts, in the table's order. With several sources, `votes` has each one's name and class."""
        rows = pl.concat(parts).join(self.selected.select("row", "draw", "votes"), on="row", how="left").sort("row")
        listed = rows.filter("listed").filter(_first_copies())["row"]
        rows = rows.with_columns(listed=pl.col("row").is_in(listed.implode()), decimal=pl.lit(plan.table.decimal))
        sources = plan.sources
        if len(sources.names) == 1:
            return rows.drop("votes")
        ballots = pl.DataFrame({"source": pl.Series(sources.names).gather(sources.source), "label": sources.label})
        ballot = pl.element().replace_strict(range(len(ballots)), ballots.to_struct())
        return rows.with_columns(pl.col("votes").list.eval(ballot))


def _first_copies() -> pl.Expr:
    """Whether a row is among the first few of its group that differ in content or label."""
    new = pl.struct("key", "given").is_first_distinct()
    return (new & (new.cum_sum() <= COPIES_A_GROUP)).over("leader")


def shown_columns(plan: Plan) -> list[str]:
    """The features, the id, and whichever other columns might help a person to judge a row, such as a file's name."""
    schema, options = plan.table.schema, plan.options
    own = [*filter(None, [options.id]), *(column.name for column in plan.columns)]
    hidden = {*own, *options.label, options.trusted}
    plain = (name for name, dtype in schema.items() if not dtype.is_nested() and dtype not in (pl.Binary, pl.Object))
    return list(dict.fromkeys(own)) + [name for name in plain if name not in hidden][:OTHER_COLUMNS]
