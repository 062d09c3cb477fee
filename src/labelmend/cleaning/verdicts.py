"""What a method concludes about each row, before any threshold. A run stores these, so deciding again is cheap."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.cleaning.buckets import Rows
from labelmend.features.columns import is_blank

DOUBT = 1 / 3  # a label that is this likely to be wrong goes to review, if it is not fixed

# A `hold` says why a row must not be changed without a person.
HOLDS = {
    "holdout": "held out, so never changed",
    "blank": "no text or features",
    "unpredictable": "the features do not predict the labels",
    "rare": "its class is too small or unclear to be changed automatically",
    "typo": "its label looks like a misspelling",
    "misfit": "fits no class",
    "split": "the voters do not all agree",
    "copies": "identical rows have other labels",
}
Hold = pl.Enum(list(HOLDS))


@dataclass
class Judgement:
    """A method's findings for the rows of one bucket. Classes are numbers, and -1 is none."""

    given: np.ndarray
    suggested: np.ndarray
    confidence: np.ndarray  # in the suggested class
    error_probability: np.ndarray
    leaders: np.ndarray  # the key of the row that each is a near-copy of, or its own
    folds: np.ndarray
    holds: dict[str, np.ndarray]  # where several apply, the first in HOLDS is given
    contested: np.ndarray  # identical rows have other labels

    @property
    def doubtful(self) -> np.ndarray:
        """The rows that some threshold would fix or send to review, and which therefore need a reason."""
        flagged = self.contested | self.holds.get("misfit", False)
        return (self.suggested != self.given) | (self.error_probability >= DOUBT) | flagged


def verdicts(rows: Rows, judgement: Judgement, explanations: pl.DataFrame) -> pl.DataFrame:
    """The stored form. `explanations` has `reason` and `clues` for each doubtful row."""
    trusted, given, doubtful = rows["trusted"], judgement.given, judgement.doubtful
    known = trusted >= 0
    holds = judgement.holds | {"holdout": rows["holdout"]}
    held = np.select([holds.get(name, np.zeros(len(rows), np.bool_)) for name in HOLDS], range(len(HOLDS)), len(HOLDS))
    error = np.where(known, trusted != given, judgement.error_probability.clip(0, 1))
    explained = pl.Series(np.cumsum(doubtful) - 1).set(pl.Series(~doubtful), None)
    return pl.DataFrame(
        {
            "row": rows["row"],
            "key": rows["key"],
            "leader": judgement.leaders,
            "fold": judgement.folds,
            "given": given.astype(np.int32),
            "suggested": np.where(known, trusted, judgement.suggested).astype(np.int32),
            "confidence": np.where(known, 1, judgement.confidence).astype(np.float32),
            "error_probability": pl.Series(np.where(given < 0, np.nan, error).astype(np.float32), nan_to_null=True),
            "trusted": known,
            "sampled": rows["sampled"],
            "blank": is_blank(rows.features) & bool(rows.features.width),
            "doubtful": doubtful,
            "contested": judgement.contested,
            "hold": pl.Series([*HOLDS, None], dtype=Hold).gather(held),
            "reason": explanations["reason"].gather(explained),
            "clues": explanations["clues"].gather(explained),
        }
    )
