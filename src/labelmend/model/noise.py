"""The one fit and the one inference, which cleaning, training, prediction and transfer all use.

The likelihood is nearly flat between "sharp features, much noise" and "weak features, right labels". So the fit has two
results: which labels are wrong *if* some are, and how far the evidence shows that they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelmend.features.sparse import one_hot, scale_rows
from labelmend.labels.votes import Labels
from labelmend.model.anchors import FIRM, LOOSE
from labelmend.model.calibration import calibrate
from labelmend.model.candidates import Candidates
from labelmend.model.evidence import (
    CERTAIN,
    NO_EVIDENCE,
    Signs,
    beside_outcomes,
    from_checked_rows,
    from_signs,
    from_votes,
    support,
)
from labelmend.model.fitting import Likelihood
from labelmend.model.posterior import NoiseModel
from labelmend.model.random_noise import RandomNoise

FIT_ROWS, ROWS_A_BALLOT = 12_000, 80  # more would add time and little else
PRIOR_ROWS = 10  # of each class, without a confusion
BLENDING = 2.0  # log-odds, over which the model of random noise takes over as its evidence nears zero


class Posterior(NamedTuple):
    """What is inferred about some rows. Classes are numbers, and -1 is none."""

    probabilities: np.ndarray  # of the candidates, supposing that the labels are noisy
    given: np.ndarray  # the most voted class; of several, the most probable
    suggested: np.ndarray
    confidence: np.ndarray  # in the suggested class
    error_probability: np.ndarray  # which allows for the doubt that the labels are noisy at all
    pending: np.ndarray  # another class is suggested, but the evidence does not reach this row


@dataclass(frozen=True)
class FittedNoise:
    model: NoiseModel
    support: float  # from 0, where nothing shows that labels are wrong, to 1
    cutoff: float  # a suggestion is supported where the given label is less probable than this
    predictive: bool  # whether the features tell anything about the labels
    signs: list[tuple[float, ...]]  # of each fit so far

    def infer(
        self,
        candidates: Candidates,
        labels: Labels,
        votes: sparse.csr_array | None = None,
        further: np.ndarray | float = 0.0,
    ) -> Posterior:
        """The posterior, given other `votes` than the rows' own if there are any, and any `further` log-odds."""
        probabilities = self.model.posterior(candidates, labels.votes if votes is None else votes, further)
        counts = candidates.among(labels.tally).T
        most = counts.max(axis=1)
        given = candidates.classes[np.arange(len(counts)), (counts + probabilities / 2).argmax(axis=1)]
        given = np.where(most > 0, given, -1)
        suggested, confidence = candidates.best(probabilities)
        wrong = np.einsum("ij,ij->i", probabilities, candidates.classes != given[:, None])
        split = counts.sum(axis=1) > most  # a source that names another class is evidence for this very row
        supported = (candidates.of(probabilities, given) < self.cutoff) | (candidates.of(counts, suggested) > 0)
        pending = (given >= 0) & (suggested != given) & ~supported
        noisy = np.where(split | (supported & (suggested != given)), 1, (1 + self.support) / 2)
        return Posterior(probabilities, given, suggested, confidence, noisy * wrong, pending)


def first_rows(usable: np.ndarray, labels: Labels, rows: int) -> np.ndarray:
    """The first `rows` usable rows, or more with many classes or sources, and all the trusted ones."""
    enough = max(rows, ROWS_A_BALLOT * len(labels.sources.label))
    return usable & ((np.cumsum(usable) <= enough) | (labels.trusted >= 0))


def fit_noise(
    candidates: Candidates,
    labels: Labels,
    *,
    assume_noise: bool = False,
    columns: Sequence[np.ndarray] | None = None,
    expected: np.ndarray | None = None,
    earlier: FittedNoise | None = None,
) -> FittedNoise:
    """Fit the model to rows in key order, whose candidates are scored out of fold.

    `columns` are their numbers and categories, or None if the features are not known. `expected` are stacking
    weights that should be about right, and `earlier` is a fit to other scores of the same rows.
    """
    voted = labels.voted | labels.sources.one_sided.any()  # a rule's silence is a vote
    rows = np.flatnonzero(first_rows((labels.weights > 0) & (voted | (labels.trusted >= 0)), labels, FIT_ROWS))
    candidates, labels = candidates[rows], labels[rows]
    likelihood, signs = Likelihood(candidates, labels, expected), earlier.signs if earlier else []
    alone, seen, evidence, model = len(labels.sources.names) == 1, NO_EVIDENCE, NO_EVIDENCE, None
    if likelihood.predictive:
        labelled = likelihood if labels.voted.all() else likelihood[labels.voted]
        anchored, gain = RandomNoise.fit(labelled, FIRM), RandomNoise.fit(labelled, LOOSE).gain
        signs = [*signs, Signs.of(labelled, anchored, gain)]
        evidence = seen = max(from_signs(signs), NO_EVIDENCE)
        if seen > 0:
            own = None if columns is None else [column[rows[labels.voted]] for column in columns]
            evidence = max(min(seen, beside_outcomes(own, labelled, gain)), NO_EVIDENCE)
        if alone:
            model = _average(likelihood, anchored.model, seen, assume_noise)
    model = model or likelihood.maximum()
    model = calibrate(model.with_doubt(), candidates, labels, belief=support(seen) if alone else 1)
    fitted = FittedNoise(model, 1.0, np.inf, likelihood.predictive, signs)
    posterior = fitted.infer(candidates, labels)
    if not alone:
        agreeing = np.einsum("ij,ji->i", posterior.probabilities, candidates.among(labels.tally)) @ labels.weights
        evidence = max(evidence, from_votes(labels, 1 - agreeing / (labels.tally.sum(axis=1) @ labels.weights)))
    checked = (labels.trusted >= 0) & (posterior.given >= 0)
    evidence = (CERTAIN if assume_noise else evidence) + from_checked_rows(
        posterior.error_probability[checked], (labels.trusted != posterior.given)[checked], labels.weights[checked]
    )
    changed = (posterior.given >= 0) & (posterior.suggested != posterior.given)
    kept = candidates.of(posterior.probabilities, posterior.given)[changed]
    return replace(fitted, support=support(evidence), cutoff=_cutoff(kept, support(evidence)))


def _average(likelihood: Likelihood, random: NoiseModel, seen: float, assume_noise: bool) -> NoiseModel:
    """For one source: average the model of `random` noise, as far as that is `seen`, with a free confusion matrix."""
    share = float(np.clip(1 + seen / BLENDING, 0, 1))
    random = replace(random, table=random.table[likelihood.labels.sources.label])
    if share == 1 and not assume_noise:
        return random
    free = _with_hidden_noise(likelihood.maximum(anchored=assume_noise), likelihood, 1 - share)
    return free.blend(random, share / 2 if assume_noise else share)


def _with_hidden_noise(model: NoiseModel, likelihood: Likelihood, unseen: float) -> NoiseModel:
    """Take a share of each confusion between the predictions and the labels for noise, at the least.

    Mistakes that are not random fall on hard rows, where no likelihood can tell them from the base models' own. So
    the less of the disagreement the fit explains, the more noise must be hidden in it.
    """
    candidates, labels = likelihood.candidates, likelihood.labels
    predicted = one_hot(candidates.best(model.prior(candidates))[0], labels.sources.classes)
    met = (labels.votes.T @ scale_rows(predicted, labels.weights)).toarray()
    fitted, wrong = np.exp(model.table), labels.sources.label[:, None] != np.arange(labels.sources.classes)
    explained = (fitted * met.sum(axis=0))[wrong].sum() / (met[wrong].sum() + 1)
    confusion = np.maximum(fitted, unseen * (1 - explained) * met / (met.sum(axis=0) + PRIOR_ROWS))
    return replace(model, table=np.log(confusion / confusion.sum(axis=0)))


def _cutoff(given_probabilities: np.ndarray, share: float) -> float:
    """The probability of the given label that lets the surest `share` of the suggestions through."""
    if share >= 1:
        return np.inf
    allowed = int(share * len(given_probabilities))
    return float(np.sort(given_probabilities)[allowed]) if allowed else 0.0
