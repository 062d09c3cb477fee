"""The few thousand rows of a run that the report and the review show, so that neither has to read the table.

Buckets are fair samples, so each nominates its share. The rows' cells are caught as the cleaned table is written.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from pathlib import Path

import numpy as np
import polars as pl

from labelmend import store
from labelmend.cleaning.buckets import Buckets, Rows
from labelmend.cleaning.drawing import draws, reached
from labelmend.cleaning.plan import Plan
from labelmend.features.columns import MAX_CHARACTERS
from labelmend.tables import as_text
from labelmend.tables.source import pick
from labelmend.tables.table import AddColumns

VERDICTS_FILE, CELLS_FILE, PIECES = "verdicts.parquet", "cells.parquet", "pieces"

# Rows drawn at random, which are also where similar rows are sought: fewer where rows are long.
MOST_DRAWN, LEAST_DRAWN, DRAWN_CELLS = 5_000, 1_000, 3_000_000
UNSURE_ROWS = 1_000
EXAMPLE_ROWS = 200  # each of the surest changes and of the rows that fit no class
COPY_GROUPS, COPIES_A_GROUP = 30, 4
OTHER_COLUMNS = 40  # that are kept beside the features


def risk(verdicts: pl.DataFrame) -> np.ndarray:
    """The chance that a row's label is still wrong after cleaning; -1 where a person has settled it."""
    held = pl.col("hold").is_not_null()
    chance = pl.when(held).then(pl.col("error_probability").fill_null(1)).otherwise(1 - pl.col("confidence"))
    return verdicts.select(pl.when("trusted").then(-1).otherwise(chance)).to_series().to_numpy()


def nominate(rows: Rows, verdicts: pl.DataFrame, buckets: Buckets) -> pl.DataFrame:
    """One bucket's rows for the excerpt. `draw` is a row's place in the random order, if that is near its start."""
    plan, confidence, unchecked = buckets.plan, verdicts["confidence"].to_numpy(), rows["trusted"] < 0
    wanted = np.clip(DRAWN_CELLS / max(plan.row_cells, 1), LEAST_DRAWN, MOST_DRAWN) + len(plan.answers)
    draw = draws(rows["key"], rows["row"], plan.options.seed)
    drawn = draw < wanted / plan.rows
    changed = (verdicts["suggested"] != verdicts["given"]) & (verdicts["given"] >= 0) & verdicts["hold"].is_null()
    misfit = (verdicts["hold"] == "misfit").fill_null(False)
    chosen = drawn | np.isin(rows["row"], plan.answers["row"].to_numpy())
    chosen[_highest(risk(verdicts), UNSURE_ROWS / buckets.count)] = True
    for kind in (changed, misfit):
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
class Choice:
    """All the buckets' nominees."""

    nominees: pl.DataFrame
    sample: pl.Series  # the rows of the random sample that review has reached
    leaders: pl.Series  # of the groups of copies to list

    @classmethod
    def of(cls, parts: list[pl.DataFrame], plan: Plan) -> "Choice":
        nominees = pl.concat(parts)
        leaders = nominees.filter("listed")["leader"].unique().sort().head(COPY_GROUPS)
        return cls(nominees, reached(nominees, plan.answers.filter("random")["row"]), leaders)

    def mark_sample(self, verdicts: pl.DataFrame) -> pl.DataFrame:
        return verdicts.with_columns(pl.col("sampled") | pl.col("row").is_in(self.sample.implode()))

    def among(self, verdicts: pl.DataFrame) -> pl.DataFrame:
        """The chosen rows of a block of verdicts, and the rows that they are copies of."""
        nominated = pl.col("row").is_in(self.nominees["row"].implode())
        copies = verdicts.filter(pl.col("leader").is_in(self.leaders.implode())).filter(_first_copies())
        return pl.concat(
            [copies.with_columns(listed=True), verdicts.filter(nominated).with_columns(listed=False)]
        ).unique("row", keep="first", maintain_order=True)

    def join(self, parts: list[pl.DataFrame], plan: Plan) -> pl.DataFrame:
        """The excerpt's verdicts, in the table's order. With several sources, `votes` has each one's name and class."""
        rows = pl.concat(parts).join(self.nominees.select("row", "draw", "votes"), on="row", how="left").sort("row")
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


@dataclass(frozen=True)
class Catch:
    """Stands between `Table.write` and what it adds, and sets aside the cells of some rows as they pass."""

    add: AddColumns
    rows: np.ndarray
    columns: list[str]
    shard_starts: list[int]
    folder: Path

    def __call__(self, batch: pl.DataFrame, shard: int, start: int) -> pl.DataFrame:
        first = self.shard_starts[shard] + start
        caught = self.rows[slice(*np.searchsorted(self.rows, [first, first + len(batch)]))] - first
        if len(caught) and batch.width:
            cells = batch[caught].with_columns(pl.selectors.string().str.slice(0, MAX_CHARACTERS))
            piece = self.folder / PIECES / f"{first:015}.arrow"
            with store.new_file(piece, overwrite=True) as draft, draft.open("wb") as file:
                cells.write_ipc(file, compat_level=pl.CompatLevel.oldest())
        return self.add(batch, shard, start)


@dataclass(frozen=True)
class Excerpt:
    """The stored excerpt: `verdicts` and `cells` hold the same rows, in the table's order."""

    folder: Path

    def write(self, verdicts: pl.DataFrame) -> None:
        """Store the verdicts, and gather the cells that were caught."""
        pieces = sorted((self.folder / PIECES).glob("*.arrow"))
        self.folder.mkdir(exist_ok=True)
        frames = {VERDICTS_FILE: verdicts}
        if pieces:
            frames[CELLS_FILE] = pl.concat([pl.read_ipc(piece.read_bytes()) for piece in pieces])
        for name, frame in frames.items():
            with (self.folder / name).open("wb") as file:
                frame.write_parquet(file, compression="lz4", statistics=False)
        store.remove(self.folder / PIECES)

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        """With `at`, each row's place in the excerpt."""
        return pl.read_parquet((self.folder / VERDICTS_FILE).read_bytes()).with_row_index("at")

    @cached_property
    def cells(self) -> pl.DataFrame:
        path = self.folder / CELLS_FILE
        return pl.read_parquet(path.read_bytes()) if path.exists() else pl.DataFrame(height=len(self.verdicts))

    def text(self, at: pl.Series, columns: list[str]) -> pl.DataFrame:
        """Some cells of some rows, as strings."""
        if not columns:
            return pl.DataFrame(height=len(at))
        return pl.DataFrame([as_text(cells).alias(cells.name) for cells in pick(self.cells, columns)[at]])
