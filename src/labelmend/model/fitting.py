"""Maximum likelihood for the stacking weights and each source's confusion matrix: Dawid-Skene, with features."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from labelmend.features.sparse import one_hot, scale_rows
from labelmend.labels.votes import Labels
from labelmend.model.anchors import FIRM, Anchors
from labelmend.model.candidates import Candidates
from labelmend.model.confusion import Confusion
from labelmend.model.optimise import Objective, Prior, Values, centres, maximise
from labelmend.model.posterior import NoiseModel, softmax, vote_gradient
from labelmend.model.stacking import Stacking

LOOSE_SPREAD = 2.0  # of the cells, while looking for a pattern
VOTE_LOG_ODDS, MAJORITY_WEIGHT = 3.0, 20.0  # what a vote adds to a soft plurality, and how much that counts for rules
FEW_ROWS = 4_000

# The features predict the labels if they gain this much log-likelihood, in all and for each row.
LEAST_GAIN, LEAST_GAIN_A_ROW = 8.0, 0.002


@dataclass(frozen=True)
class Likelihood:
    """The likelihood of the votes on a sample of rows, and what its fits have in common."""

    candidates: Candidates
    labels: Labels
    expected: np.ndarray | None = None  # stacking weights
    shared: bool = True  # whether several sources may have a pattern of mistakes in common

    def __getitem__(self, rows: np.ndarray) -> "Likelihood":
        return Likelihood(self.candidates[rows], self.labels[rows], self.expected)

    @cached_property
    def rows(self) -> float:
        return float(self.labels.weights.sum())

    @cached_property
    def stacking(self) -> Stacking:
        """The base-model scores against the votes, as if those were free of noise."""
        votes = self.candidates.among(self.labels.tally)
        shares = votes * (self.labels.weights / np.maximum(votes.sum(axis=0), 1))
        return Stacking(self.candidates, shares, self.labels.sources.classes, self.rows, self.expected)

    @cached_property
    def feature_gain(self) -> float:
        """The log-likelihood that the features add, with the votes at face value."""
        stacking = self.stacking
        none = {name: 0 * centre for name, centre in centres(stacking.priors).items()}
        blind = maximise(stacking.likelihood, {"bias": stacking.priors["bias"]}, none)
        return stacking.best_likelihood - stacking.likelihood(blind)[0]

    @property
    def predictive(self) -> bool:
        """Whether the features tell anything about the labels."""
        return self.feature_gain > max(LEAST_GAIN, LEAST_GAIN_A_ROW * self.rows)

    @cached_property
    def anchors(self) -> Anchors:
        prior = self.stacking.best_model.prior(self.candidates)
        # Weights that were fitted to a row would rank it by its label.
        if 1 < len(prior) < FEW_ROWS and self.expected is None:
            first = np.arange(len(prior)) < len(prior) / 2
            for half in (first, ~first):
                prior[half] = self[~half].stacking.best_model.prior(self.candidates[half])
        return Anchors(*self.candidates.best(prior), self.labels.sources.classes)

    def maximum(self, *, anchored: bool = False) -> NoiseModel:
        """Fit the stacking weights and the confusions together. `anchored` believes a lone source's anchor points."""
        priors, sources = self._free_stacking | self.confusion.priors(), self.labels.sources
        objective: Objective = self.value
        if len(sources.names) == 1 and self.predictive:
            log_odds, spread = self.anchors.noise_log_odds(self.labels.plurality, FIRM * self.labels.weights)
            priors["skill"] = replace(priors["skill"], centre=np.log([sources.classes - 1]) - log_odds, spread=spread)
            objective = self._with_anchors if anchored else objective
        values = maximise(objective, priors, self._anchored)
        silence, table, probabilities = self.confusion.terms(values)
        if self.confusion.shared and not self.confusion.is_identified(probabilities):
            return replace(self, shared=False).maximum()
        return replace(self.stacking.model(values), silence=silence, table=table)

    @cached_property
    def confusion(self) -> Confusion:
        predicted = self.anchors.predicted if self.predictive else self.labels.plurality
        return Confusion.of(self.labels.sources, self.labels.votes, predicted, shared=self.shared)

    def value(self, values: Values, rows: "Likelihood | None" = None) -> tuple[float, Values]:
        """The log-likelihood and its gradient, on this sample or on other `rows`."""
        candidates, labels = (self.candidates, self.labels) if rows is None else (rows.candidates, rows.labels)
        silence, table, probabilities = self.confusion.terms(values)
        model = replace(self.stacking.model(values), silence=silence, table=table)
        logits = model.feature_logits(candidates)
        prior, before = softmax(logits)
        posterior, after = softmax(logits + model.vote_logits(candidates, labels.votes))
        expected = vote_gradient(candidates, labels.votes, posterior * labels.weights, labels.sources.classes)
        value = float((after - before).astype(float) @ labels.weights)
        if self._majority:
            class_rows, counts = self._majority
            value += silence @ class_rows + (table * counts).sum()
            expected = expected[0] + class_rows, expected[1] + counts
        gradient = self.stacking.gradient(model, candidates, (posterior - prior) * labels.weights)
        return value, gradient | self.confusion.gradient(probabilities, *expected)

    @property
    def _free_stacking(self) -> dict[str, Prior]:
        """With rules, the weights keep their face value. Set free, they would predict whether a rule fires."""
        if self._majority:
            return {}
        return self.stacking.priors if self.predictive else {"bias": self.stacking.priors["bias"]}

    def _with_anchors(self, values: Values) -> tuple[float, Values]:
        """Where classes are far apart, the likelihood cannot tell how each one errs, and the anchor points can."""
        (value, gradient), (more, pull) = self.value(values), self.value(values, self._at_anchors)
        return value + more, {name: gradient[name] + pull[name] for name in gradient}

    @cached_property
    def _at_anchors(self) -> "Likelihood":
        """The anchor points, with each prediction taken for the truth."""
        clear = self.anchors.rows
        certain = Candidates(self.anchors.predicted[clear, None], self.candidates.scores[clear, :1].copy())
        return Likelihood(certain, self.labels[clear])

    @cached_property
    def _anchored(self) -> Values:
        """A start for the search: the confusions at the anchor points.

        Base models have learned any regular noise from the labels, so a search from no noise would stay there.
        """
        priors = self.confusion.priors()
        if not self.predictive:
            return centres(self.stacking.priors | priors)
        likelihood = partial(self.value, rows=self._at_anchors)
        # Start with the cells let loose: from zero, their prior would hold even a plain pattern down.
        loose = priors | {"cells": replace(priors["cells"], spread=LOOSE_SPREAD, heavy=False)}
        return maximise(likelihood, priors, maximise(likelihood, loose, self.stacking.best | centres(priors)))

    @cached_property
    def _majority(self) -> tuple[np.ndarray, np.ndarray] | None:
        """What the rules' counts would be if the plurality were right, or the features where no rule fired.

        Rules fire together for reasons other than the class. Left free, the fit gives the classes over to
        explaining that, so these counts are weighted to outweigh the likelihood.
        """
        sources, labels = self.labels.sources, self.labels
        if not sources.one_sided.any() or sources.unnamed >= 0:
            return None
        rarity = np.log((len(labels) + 1) / (self.confusion.cast + 1))  # a rule that fires on most rows says little
        strengths = (VOTE_LOG_ODDS + rarity) * self.confusion.independence[sources.source]
        says = scale_rows(one_hot(sources.label, sources.classes), strengths)
        by_votes = self.candidates.among(labels.votes @ says)
        by_features = self.stacking.best_model.feature_logits(self.candidates)
        shares = softmax(np.where(np.diff(labels.votes.indptr) > 0, by_votes, by_features))[0]
        class_rows, counts = vote_gradient(self.candidates, labels.votes, shares * labels.weights, sources.classes)
        return MAJORITY_WEIGHT * class_rows, MAJORITY_WEIGHT * counts * sources.one_sided[sources.source, None]
