"""What a method concludes about each row, before any threshold. A run stores these, so deciding again is cheap."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from labelmend.tasks.rows import Rows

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
    "pending": "not applied, as nothing yet shows that this label is wrong and not just surprising",
    "tied": "the votes tie",
}
Hold = pl.Enum(list(HOLDS))


@dataclass
class Judgement:
    """A method's findings for the rows of one bucket. Classes are numbers, and -1 is none."""

    given: np.ndarray
    suggested: np.ndarray
    confidence: np.ndarray  # in the suggested class
    error_probability: np.ndarray
    holds: dict[str, np.ndarray]  # where several apply, the first in HOLDS is given
    contested: np.ndarray  # identical rows have other labels

    @property
    def doubtful(self) -> np.ndarray:
        """The rows that some threshold would fix or send to review, and which therefore need a reason."""
        flagged = self.contested | self.holds.get("misfit", False) | self.holds.get("tied", False)
        return (self.suggested != self.given) | (self.error_probability >= DOUBT) | flagged

    def with_all_votes(self, rows: Rows) -> "Judgement":
        """Give held-out rows back the labels that the model does not know."""
        if not rows.learned:
            return self
        lost = np.diff(rows.all_labels.votes.indptr) > np.diff(rows.labels.votes.indptr)
        given = np.where(lost, rows.all_labels.plurality, self.given)
        wrong = np.where(given == self.suggested, 1 - self.confidence, self.confidence)
        return replace(
            self, given=given, error_probability=np.where(given == self.given, self.error_probability, wrong)
        )

    def table(self, trusted: np.ndarray) -> pl.DataFrame:
        """The columns that a decision needs. A `trusted` label overrules the findings."""
        known, given, none = trusted >= 0, self.given, np.zeros(len(trusted), np.bool_)
        held = np.select([self.holds.get(name, none) for name in HOLDS], range(len(HOLDS)), len(HOLDS))
        error = np.where(known, trusted != given, self.error_probability.clip(0, 1))
        return pl.DataFrame(
            {
                "given": given.astype(np.int32),
                "suggested": np.where(known, trusted, self.suggested).astype(np.int32),
                "confidence": np.where(known, 1, self.confidence).astype(np.float32),
                "error_probability": pl.Series(np.where(given < 0, np.nan, error).astype(np.float32), nan_to_null=True),
                "trusted": known,
                "doubtful": self.doubtful,
                "contested": self.contested,
                "hold": pl.Series([*HOLDS, None], dtype=Hold).gather(held),
            }
        )


def verdicts(
    rows: Rows, judgement: Judgement, explanations: pl.DataFrame, leaders: np.ndarray, folds: np.ndarray
) -> pl.DataFrame:
    """The stored form.

    `explanations` has `reason` and `clues` for each doubtful row. `leaders` has the key of the row that each is a
    near-copy of, or its own.
    """
    table = replace(judgement, holds=judgement.holds | {"holdout": rows["holdout"]}).table(rows["trusted"])
    explained = pl.Series(np.cumsum(judgement.doubtful) - 1).set(~table["doubtful"], None)
    return table.with_columns(
        *rows.known.select("row", "key", "sampled"),
        leader=leaders,
        fold=folds,
        blank=rows.blank,
        reason=explanations["reason"].gather(explained),
        clues=explanations["clues"].gather(explained),
    )
