"""Fit the posterior to the likelihood of the noisy votes."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from labelmend.noise.anchors import Anchors
from labelmend.noise.confusion import Confusion
from labelmend.noise.optimise import Prior, Values, maximise
from labelmend.noise.posterior import Evidence, NoiseModel, feature_slopes, softmax, vote_slopes
from labelmend.noise.votes import Labels, one_hot, scale_rows

WEIGHT_SPREAD = 5.0  # of the weight of a view of unit spread
BIAS_SPREAD = 0.5
LOOSE_SPREAD = 2.0  # of the cells, while looking for a pattern
FIRM_SPREAD = 0.1  # of the skill, where the clearest rows show it plainly
VOTE_LOG_ODDS, MAJORITY_WEIGHT = 3.0, 20.0  # what a vote adds to a soft plurality, and how much that counts for rules
CROWD = 8  # votes a row, from which voters' shared mistakes would pass for each one's pattern

# Features predict the labels if they gain this much log-likelihood over the classes' sizes: in all, and for each row.
LEAST_GAIN, LEAST_GAIN_A_ROW = 8.0, 0.002

# Classes that merely overlap look like a pattern of noise. So unless the features are this sure on average,
# a pattern must earn this much log-likelihood for each further label that it calls wrong.
SURE_FEATURES, GAIN_A_WRONG_LABEL = 0.8, 0.25


@dataclass(frozen=True)
class Fit:
    """The steps of fitting one sample of rows."""

    evidence: Evidence
    labels: Labels

    @cached_property
    def predictive(self) -> bool:
        """Whether the features tell anything about the labels."""
        blind = maximise(self._face_value, {"bias": self._view_priors["bias"]}, self._centre(self._view_priors))
        gain = self._face_value(self._plain)[0] - self._face_value(blind)[0]
        return gain > max(LEAST_GAIN, LEAST_GAIN_A_ROW * float(self.labels.weights.sum()))

    def bold(self) -> NoiseModel:
        """Take the noise to be what the clearest rows show, and weigh the views to fit.

        Views that were trained on noisy labels have learned any regular noise, so the likelihood alone could not
        tell it from the truth.
        """
        return self._model(maximise(self._likelihood, self._view_priors, self._anchored))

    def best(self) -> NoiseModel:
        """Fit the views' weights and the sources' confusions together."""
        priors = self._view_priors | self._confusion.priors()
        if not self.predictive and len(self.labels.sources.names) == 1:
            return self._model(self._centre(priors) | self._confusion.flawless())
        shares = self._shares / np.maximum(self._shares.sum(axis=0), 1e-9)
        if self._anchors.level(self.evidence.of(shares.T, self._anchors.guesses)):
            # Blunter views and less noise fit about as well, so the likelihood alone would drift between the two.
            priors["skill"] = replace(priors["skill"], centre=self._anchored["skill"], spread=FIRM_SPREAD, heavy=True)
        patterned = maximise(self._likelihood, priors, self._anchored)
        crowd = self.labels.votes.nnz >= CROWD * len(self.labels) and not self._majority
        if not crowd and self._model(patterned).prior(self.evidence).max(axis=1).mean() >= SURE_FEATURES:
            return self._model(patterned)
        free = {name: prior for name, prior in priors.items() if name not in Confusion.PATTERN}
        even = maximise(self._likelihood, free, self._centre(priors) | {name: patterned[name] for name in free})
        gain = self._likelihood(patterned)[0] - self._likelihood(even)[0]
        earned = gain >= GAIN_A_WRONG_LABEL * (self._wrong_votes(patterned) - self._wrong_votes(even))
        return self._model(patterned if earned and not crowd else even)

    @cached_property
    def _basis(self) -> np.ndarray:
        return self.evidence.basis()

    @cached_property
    def _view_priors(self) -> dict[str, Prior]:
        classes, rows = self.labels.sources.classes, float(self.labels.weights.sum())
        return {
            "weights": Prior(np.zeros(self._basis.shape[1]), WEIGHT_SPREAD, rows / 20),
            "bias": Prior(np.zeros(classes), BIAS_SPREAD, rows / classes / 10),
        }

    @staticmethod
    def _centre(priors: dict[str, Prior]) -> Values:
        return {name: prior.centre for name, prior in priors.items()}

    def _views_only(self, values: Values) -> NoiseModel:
        return NoiseModel(self._basis @ values["weights"], values["bias"], np.zeros(0), np.zeros((0, 0)))

    def _model(self, values: Values) -> NoiseModel:
        silence, table, _ = self._confusion.terms(values)
        return NoiseModel(self._basis @ values["weights"], values["bias"], silence, table).with_doubt()

    def _view_slopes(self, evidence: Evidence, slopes: np.ndarray) -> Values:
        weights, bias = feature_slopes(evidence, slopes, self.labels.sources.classes)
        return {"weights": weights @ self._basis, "bias": bias}

    @cached_property
    def _shares(self) -> np.ndarray:
        """Candidates by rows: each one's share of the row's votes, times the row's weight."""
        votes = self.evidence.among(self.labels.tally)
        return votes * (self.labels.weights / np.maximum(votes.sum(axis=0), 1))

    def _face_value(self, values: Values) -> tuple[float, Values]:
        """The likelihood if the votes were free of noise."""
        scores = self._views_only(values).feature_scores(self.evidence)
        prior, total = softmax(scores)
        slopes = self._view_slopes(self.evidence, self._shares - prior * self._shares.sum(axis=0))
        return float((self._shares * (scores - total)).sum(dtype=float)), slopes

    @cached_property
    def _plain(self) -> Values:
        return maximise(self._face_value, self._view_priors, self._centre(self._view_priors))

    @cached_property
    def _anchors(self) -> Anchors:
        prior = self._views_only(self._plain).prior(self.evidence)
        return Anchors(*self.evidence.best(prior), self.labels.sources.classes)

    @cached_property
    def _confusion(self) -> Confusion:
        return Confusion.of(self.labels.sources, self.labels.votes, self._anchors.guesses)

    @cached_property
    def _anchored(self) -> Values:
        """The confusions among each class's clearest rows, with the features' guess taken for the truth."""
        guesses, clear = self._anchors.guesses, self._anchors.rows
        certain = Evidence(guesses[clear, None], self.evidence.views[clear, :1].copy())
        priors = self._confusion.priors()
        likelihood = partial(self._likelihood, rows=replace(self, evidence=certain, labels=self.labels[clear]))
        # Start with the cells let loose: from zero, their prior would hold even a plain pattern down.
        loose = priors | {"cells": replace(priors["cells"], spread=LOOSE_SPREAD, heavy=False)}
        return maximise(likelihood, priors, maximise(likelihood, loose, self._plain | self._centre(priors)))

    def _likelihood(self, values: Values, rows: "Fit | None" = None) -> tuple[float, Values]:
        evidence, labels = (rows or self).evidence, (rows or self).labels
        silence, table, chances = self._confusion.terms(values)
        model = replace(self._views_only(values), silence=silence, table=table)
        scores = model.feature_scores(evidence)
        prior, before = softmax(scores)
        posterior, after = softmax(scores + model.vote_scores(evidence, labels.votes))
        expected = vote_slopes(evidence, labels.votes, posterior * labels.weights, labels.sources.classes)
        slopes = self._view_slopes(evidence, (posterior - prior) * labels.weights)
        value = float((after - before).astype(float) @ labels.weights)
        if self._majority:
            class_rows, counts = self._majority
            value += silence @ class_rows + (table * counts).sum()
            expected = expected[0] + class_rows, expected[1] + counts
        return value, slopes | self._confusion.slopes(chances, *expected)

    @cached_property
    def _majority(self) -> tuple[np.ndarray, np.ndarray] | None:
        """What the rules' counts would be if the plurality were right, weighted to outweigh the likelihood.

        Rules fire together for reasons other than the class. Left free, the fit gives the classes over to
        explaining that.
        """
        sources, labels = self.labels.sources, self.labels
        if not sources.one_sided.any():
            return None
        chances = softmax(VOTE_LOG_ODDS * self.evidence.among(self._independent_tally))[0]
        class_rows, counts = vote_slopes(self.evidence, labels.votes, chances * labels.weights, sources.classes)
        return MAJORITY_WEIGHT * class_rows, MAJORITY_WEIGHT * counts * sources.one_sided[sources.source, None]

    @property
    def _independent_tally(self) -> sparse.csr_array:
        sources = self.labels.sources
        weights = self._confusion.independence[sources.source]
        return self.labels.votes @ scale_rows(one_hot(sources.label, sources.classes), weights)

    def _wrong_votes(self, values: Values) -> float:
        posterior = self._model(values).posterior(self.evidence, self.labels.votes)
        return float((self._shares * (1 - posterior.T)).sum())
