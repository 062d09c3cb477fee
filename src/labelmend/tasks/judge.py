"""The one decision: from the posterior to a verdict on each row, with every safeguard."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.labels.classes import Classes
from labelmend.labels.votes import Labels
from labelmend.model.candidates import Candidates
from labelmend.model.crossfit import CrossFit
from labelmend.model.noise import FittedNoise, Posterior
from labelmend.tasks import safeguards
from labelmend.tasks.rows import Rows
from labelmend.tasks.verdicts import Judgement

BLANK_DOUBT = 0.01  # the most error probability of a row with nothing to judge it by
TRUSTED_COPY = 12.0  # log-odds that an identical row has the label that a person gave this one


@dataclass(frozen=True)
class Judge:
    noise: FittedNoise
    protected: np.ndarray  # of each class
    meant: np.ndarray  # of each class: the one that it is a misspelling of, or -1

    @classmethod
    def of(cls, fitted: CrossFit, classes: Classes, sizes: np.ndarray) -> "Judge":
        """`sizes` has the votes for each class in the whole table."""
        found = fitted.noise.infer(fitted.candidates, fitted.labels)
        protected = safeguards.protected_classes(found.given, found.suggested, fitted.labels.trusted, len(sizes))
        return cls(fitted.noise, protected, safeguards.misspelled_classes(classes, sizes))

    def judge(self, labels: Labels, candidates: Candidates) -> Judgement:
        """For rows of which nothing else is known."""
        return self._guarded(self.noise.infer(candidates, labels), candidates, labels, np.zeros(len(labels), np.bool_))

    def judge_rows(self, rows: Rows, pooled: sparse.csr_array, candidates: Candidates, misfit: np.ndarray) -> Judgement:
        """For rows that may be blank, or copies of each other. `pooled` gives each the votes of all its copies."""
        labels, checked = rows.labels, TRUSTED_COPY * safeguards.trusted_copies(rows, candidates)
        lone = labels.tally.sum(axis=1) < 2  # several votes are evidence enough without the features
        blank = rows.blank & lone
        found = self._guarded(self.noise.infer(candidates, labels, pooled, checked), candidates, labels, blank)
        found.holds["misfit"] = misfit & lone & ~blank
        held = np.any(list(found.holds.values()), axis=0)
        if pooled is not labels.votes:
            # Identical rows may have two right labels, so one is overruled only if it would be without its copies.
            held |= self.noise.infer(candidates, labels, further=checked).suggested != found.suggested
        contested, stuck = safeguards.disagreements(rows, found.given, found.suggested, held)
        found.holds["copies"] = stuck | (contested & (found.confidence < safeguards.SURE_OF_COPIES))
        found.contested = contested & ~blank
        return found.with_all_votes(rows)

    def _guarded(self, found: Posterior, candidates: Candidates, labels: Labels, blank: np.ndarray) -> Judgement:
        given, meant = found.given, np.append(self.meant, -1)[found.given]
        suggested = np.where(blank & (given >= 0), given, np.where(meant >= 0, meant, found.suggested))
        holds = {
            "blank": blank & (given < 0),
            "unpredictable": np.full(len(given), len(labels.sources.names) == 1 and not self.noise.predictive),
            "rare": np.append(self.protected, False)[given] & (suggested != given) & (meant < 0),
            "typo": meant >= 0,
            "pending": found.pending & ~blank,
            "tied": labels.tied,
        }
        return Judgement(
            given=given,
            suggested=suggested,
            confidence=candidates.of(found.probabilities, suggested),
            error_probability=np.where(blank, found.error_probability.clip(max=BLANK_DOUBT), found.error_probability),
            holds=holds,
            contested=np.zeros(len(given), np.bool_),
        )
