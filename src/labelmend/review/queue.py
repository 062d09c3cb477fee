"""The order in which rows are put to a person: pending suggestions, then random rows and those that teach most."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from labelmend.runs.answers import Answer
from labelmend.runs.preview import SETTLING_ROWS, risk
from labelmend.runs.sampling import mostly_known

# Every fourth row is random until the sample is this large. It then grows more slowly, as its interval hardly narrows.
SAMPLE_ROWS, EARLY_SHARE, LATE_SHARE = 100, 1 / 4, 1 / 8


def next_rows(
    verdicts: pl.DataFrame, answers: Mapping[int, Answer], count: int, passed: Collection[int] = ()
) -> dict[int, bool]:
    """The next rows of an preview, each with whether it was drawn at random. `passed` rows are left out."""
    answered = pl.col("row").is_in(list(answers))
    rows = verdicts.with_columns(
        risk=risk(verdicts), seen=pl.col("leader").is_in(pl.col("leader").filter(answered).implode())
    )
    rows = rows.filter(~answered & ~pl.col("trusted") & ~pl.col("row").is_in(list(passed)))
    drawn_rows = rows.drop_nulls("draw").sort("draw")["row"]
    lines = {True: iter(drawn_rows), False: iter(_most_teaching(rows))}
    drawn = sum(answer.random for answer in answers.values())
    # First a sample of the pending suggestions, in the random order, as far as that reaches.
    pending = rows.filter(pl.col("hold").cast(pl.String) == "pending").sort("draw", "key", "row", nulls_last=True)
    pending = pending.filter(pl.col("leader").is_first_distinct())
    queue = dict.fromkeys(pending["row"].head(min(count, max(SETTLING_ROWS - len(answers), 0))), False)
    while len(queue) < min(count, len(rows)):
        random = drawn < _random_rows(len(answers) + len(queue) + 1)
        row = next((row for row in lines[random] if row not in queue), None)
        if row is None:  # the random rows of the preview are used up, until the answers are applied
            random, row = False, next(row for row in lines[False] if row not in queue)
        queue[row] = random
        drawn += random
    return queue


def _random_rows(checked: int) -> int:
    """How many of this many checked rows should be random."""
    early = min(checked, SAMPLE_ROWS / EARLY_SHARE)
    return int(early * EARLY_SHARE + (checked - early) * LATE_SHARE)


def _most_teaching(rows: pl.DataFrame) -> pl.Series:
    """The rows most likely to be wrong still, after cleaning. Of rows that are copies, one is enough."""
    rows = rows.sort("risk", "key", "row", descending=[True, False, False])
    return rows.sort(pl.col("seen") | ~pl.col("leader").is_first_distinct(), maintain_order=True)["row"]


def fair_draws(verdicts: pl.DataFrame, answered: Collection[int]) -> np.ndarray:
    """The rows that may count as random: not those which someone picked out from among many unanswered ones."""
    order = verdicts.drop_nulls("draw").sort("draw")
    return order.filter(mostly_known(pl.col("trusted") | pl.col("row").is_in(list(answered))))["row"].to_numpy()
