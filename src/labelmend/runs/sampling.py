"""The random order of a table's rows, from which review takes its sample for the noise estimate.

The order depends on the rows' content and the seed alone, so it is the same in every round of review and in a rerun.
The sample is a stretch from its start, *with no row left out*: one that was answered for another reason still counts,
or the sample would lack the most suspicious rows, and one that was skipped widens the interval.
"""

import numpy as np
import polars as pl

# The constants of the SplitMix64 generator.
_STEP, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


def draws(keys: np.ndarray, rows: np.ndarray, seed: int) -> np.ndarray:
    """A uniform number under 1 for each row, given its sorted `keys`. Identical rows are drawn apart."""
    repeated = np.diff(keys) == 0
    copies = np.flatnonzero(np.append(repeated, False) | np.append(False, repeated))
    ordinal = np.ones(len(keys), np.uint64)
    ordinal[copies[np.lexsort((rows[copies], keys[copies]))]] = copies - np.searchsorted(keys, keys[copies]) + 1
    state = keys + ordinal * _STEP + np.uint64(seed % 2**64)
    state = (state ^ state >> np.uint64(30)) * _FIRST
    state = (state ^ state >> np.uint64(27)) * _SECOND
    return (state >> np.uint64(11)) / 2.0**53


def mostly_known(known: pl.Expr) -> pl.Expr:
    """Along the random order: whether at least half of the rows so far are `known`.

    Past that, someone has chosen which rows to answer, and they are no sample.
    """
    return 2 * known.cum_sum() > pl.int_range(pl.len())


def reached(rows: pl.DataFrame, answered_at_random: pl.Series) -> pl.Series:
    """The sample: of `rows`, which have `row`, `draw` and `trusted`, those up to the last one answered at random."""
    order = rows.drop_nulls("draw").sort("draw")
    ends = pl.col("row").is_in(answered_at_random.implode()) & mostly_known(pl.col("trusted"))
    return order.filter(ends.cum_sum(reverse=True) > 0)["row"]
