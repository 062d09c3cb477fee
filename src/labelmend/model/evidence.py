"""Evidence that the labels which a model doubts are wrong, and not just surprising. All of it is in log-odds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelmend.labels.votes import Labels
from labelmend.model.fitting import Likelihood
from labelmend.model.groups import group_gain
from labelmend.model.random_noise import RandomNoise

NO_EVIDENCE, CERTAIN = -3.0, 10.0
ENOUGH = 1.0  # from here on, every suggestion is applied; at zero, none is

# A logistic regression on `Signs`, and the share of the features' gain that coarse groups reach in tables of outcomes.
# `python -m benchmarks.fit_evidence` writes these two lines.
SIGN_WEIGHTS, INTERCEPT = (8.24, 12.26), -6.65
GROUP_SHARE = 0.90
GROUP_SLOPE = 40.0

WEAK_GAIN = 40.0  # in log-likelihood: features that add no more can look sharp by luck
FEW_PAIRS = 10
DOUBTED_PRECISION = 0.3  # if the model is not to be believed, so many of the errors that it expects are real


class Signs(NamedTuple):
    """What fits of random noise look like. Both are larger where the noise is real.

    `gain` is the log-likelihood that noise adds, for each class and on a logarithmic scale, times how well the features
    separate the classes. Where classes are far apart, noise adds nothing, and `clarity` speaks instead. That runs from
    0 to 1, and is high only if all its factors are.
    """

    gain: float
    clarity: float

    @classmethod
    def of(cls, likelihood: Likelihood, anchored: RandomNoise, gain: float) -> "Signs":
        """`anchored` has the rate that the clearest rows show, and `gain` is that of a fit with a free rate."""
        candidates, labels, classes = likelihood.candidates, likelihood.labels, likelihood.stacking.classes
        prior = anchored.model.prior(candidates)
        predicted, confidence = candidates.best(prior)
        sizes, hits = (np.bincount(candidates.classes.ravel(), (prior**power).ravel(), classes) for power in (1, 2))
        base_rates = sizes / len(labels)
        skills = ((hits / (sizes + 1e-9) - base_rates) / (1 - base_rates + 1e-6)).clip(0, 1)
        separation = np.average(skills, weights=np.bincount(labels.plurality, minlength=classes) ** 0.25)
        factors = [
            # The features are sure, once the noise is allowed for.
            confidence.mean() ** 3,
            # They tell the small classes apart too, so the noise does not merely explain those away.
            separation**0.5,
            # The noise explains most of their disagreement with the labels.
            min(anchored.rate / (np.average(predicted != labels.plurality, weights=labels.weights) + 1e-3), 1),
            # They tell so much that none of this is luck.
            1 - WEAK_GAIN / (max(likelihood.feature_gain, 0) + WEAK_GAIN),
        ]
        return cls(float(separation**2 * np.log1p(max(gain, 0) / classes)), float(np.prod(factors)))


def from_signs(signs: Sequence[tuple[float, ...]]) -> float:
    """From one or more fits to the same rows."""
    return float(np.mean(signs, axis=0) @ SIGN_WEIGHTS + INTERCEPT)


def group_share(columns: Sequence[np.ndarray], likelihood: Likelihood, noise_gain: float) -> tuple[float, float]:
    """What a few coarse columns tell about the labels, as a share of what all the features do, and its standard error.

    By chance alone, a gain in log-likelihood varies by about its square root.
    """
    whole = max(likelihood.feature_gain + max(noise_gain, 0), 1)
    return group_gain(columns, likelihood.labels.plurality) * likelihood.rows / whole, whole**-0.5


def beside_outcomes(columns: Sequence[np.ndarray] | None, likelihood: Likelihood, noise_gain: float) -> float:
    """The most that the signs can be worth, since outcomes in a table may show them too.

    `columns` are the numbers and categories among the features, or None if the features are not known.
    """
    if likelihood.stacking.classes == 2 and (columns is None or len(columns)):
        return NO_EVIDENCE  # with no unrelated class, every pattern of noise is also one of outcomes
    if not columns:
        return CERTAIN
    share, error = group_share(columns, likelihood, noise_gain)
    return GROUP_SLOPE * (GROUP_SHARE - share - 2 * error)  # the features must beat the groups by more than chance


def from_votes(labels: Labels, wrong_votes: float) -> float:
    """Independent sources that err at some rate must disagree at least as often. Copies of one source do not.

    Two sources cannot tell which of them is wrong, so only rows with three votes or more count.
    """
    cast, squares = labels.tally.sum(axis=1), labels.tally.power(2).sum(axis=1)
    if labels.sources.unnamed >= 0:  # each silent rule votes for the other class
        fired, cast = labels.votes.sum(axis=1), np.full(len(labels), len(labels.sources.names))
        squares = fired**2 + (cast - fired) ** 2
    weights = labels.weights * (cast >= 3) / np.maximum(cast * (cast - 1), 1)
    disagreeing = weights @ (cast**2 - squares)
    ratio = disagreeing / (labels.weights @ (cast >= 3) + FEW_PAIRS) / max(wrong_votes, 1e-6)
    return float(np.interp(ratio, [0, 1], [NO_EVIDENCE, CERTAIN]))


def from_checked_rows(error_probability: np.ndarray, wrong: np.ndarray, weights: np.ndarray) -> float:
    """The likelihood ratio of "the model is right" against "most errors that it expects are not there"."""
    expected = error_probability.clip(0, 0.9)
    ratios = np.where(wrong, 1 / DOUBTED_PRECISION, (1 - expected) / (1 - DOUBTED_PRECISION * expected))
    return float(np.log(ratios) @ weights)


def support(evidence: float) -> float:
    """The share of the suggestions that some evidence allows. It has no step, so a borderline table cannot flip."""
    return float(np.clip(evidence / ENOUGH, 0, 1))
