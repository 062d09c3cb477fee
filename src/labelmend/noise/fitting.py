"""Fit the posterior to the likelihood of the noisy votes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from labelmend.noise.anchors import Anchors
from labelmend.noise.confusion import Confusion
from labelmend.noise.optimise import Prior, Values, centres, maximise
from labelmend.noise.posterior import Evidence, NoiseModel, feature_slopes, softmax, vote_slopes
from labelmend.noise.votes import Labels, one_hot, scale_rows

WEIGHT_SPREAD = 5.0  # of the weight of a view of unit spread
BIAS_SPREAD = 0.5
LOOSE_SPREAD = 2.0  # of the cells, while looking for a pattern
FIRMNESS = 20.0  # how many times over the clearest rows count toward the noise rate, where they show it plainly
VOTE_LOG_ODDS, MAJORITY_WEIGHT = 3.0, 20.0  # what a vote adds to a soft plurality, and how much that counts for rules
FEW_ROWS = 4_000
CROWD = 8  # votes a row, from which voters' shared mistakes would pass for each one's pattern

# A model must gain this much log-likelihood over a simpler one, in all and for each row: for features to count as
# predicting the labels, and for noise that the clearest rows do not show to count as real.
LEAST_GAIN, LEAST_GAIN_A_ROW = 8.0, 0.002
SCATTERED_GAIN = 2.0  # enough for noise among three classes or more, where it also lands far from any boundary

# Faint features and right labels look much like sharp features and noise, and to mistake them spoils good labels. So
# the clearest rows are doubted by more standard errors where the features gain little for each row, and by none only
# where they also split the rows sharply.
FAINT_GAIN, FAINT_CAUTION = 0.03, 1.5
STRONG_GAIN, SHARP_FEATURES = 0.05, 0.88
BINARY_GAIN, BLUNT_BINARY_GAIN = 32.0, 120.0  # in all: with two classes and less, rows may look level by chance
CLEAR_OF_NEIGHBOURS = 0.82  # with less sure features, a class that lies between two others has no clear rows at all

# Classes that merely overlap look like a pattern of noise. So unless the features are this sure on average,
# a pattern must earn this much log-likelihood for each further label that it calls wrong.
SURE_FEATURES, GAIN_A_WRONG_LABEL = 0.8, 0.22

Objective = Callable[[Values], tuple[float, Values]]


@dataclass(frozen=True)
class Fit:
    """The steps of fitting one sample of rows."""

    evidence: Evidence
    labels: Labels

    @property
    def predictive(self) -> bool:
        """Whether the features tell anything about the labels."""
        return self._matters(self._feature_gain)

    def bold(self) -> NoiseModel:
        """Take the noise to be what the clearest rows show, and weigh the views to fit.

        Views that were trained on noisy labels have learned any regular noise, so the likelihood alone could not
        tell it from the truth.
        """
        return self._model(maximise(self._likelihood, self._view_priors, self._anchored))

    def best(self, *, caution: float = 1.0) -> NoiseModel:
        """Fit the views' weights and the sources' confusions together. For `caution`, see `Anchors.level`."""
        priors, alone = self._view_priors | self._confusion.priors(), len(self.labels.sources.names) == 1
        if alone and not self.predictive:
            return self._model(centres(priors) | self._confusion.flawless())
        if not self.predictive:
            del priors["weights"]
        level = self.predictive and self._is_level(caution)
        objective: Objective = self._at_anchored_rate if level else self._likelihood
        patterned = maximise(objective, priors, self._anchored)
        gain = self._likelihood(patterned)[0] - self._face_value(self._plain)[0]
        if alone and not level and not self._matters(gain, LEAST_GAIN if self._binary else SCATTERED_GAIN):
            return self._model(centres(priors) | self._plain | self._confusion.flawless())
        crowd = self.labels.votes.nnz >= CROWD * len(self.labels) and not self._majority
        if not crowd and self._sureness(self._model(patterned)) >= SURE_FEATURES:
            return self._model(patterned)
        free = {name: prior for name, prior in priors.items() if name not in Confusion.PATTERN}
        even = maximise(objective, free, patterned | centres({name: priors[name] for name in Confusion.PATTERN}))
        gain = self._likelihood(patterned)[0] - self._likelihood(even)[0]
        earned = gain >= GAIN_A_WRONG_LABEL * (self._wrong_votes(patterned) - self._wrong_votes(even))
        return self._model(patterned if earned and not crowd else even)

    def confusions_for(self, model: NoiseModel) -> NoiseModel:
        """Fit how the sources err, given a model of the features that is to stand as it is."""
        views = {"weights": np.linalg.lstsq(self._basis, model.weights)[0], "bias": model.bias}
        fitted = self._model(maximise(self._likelihood, self._confusion.priors(), self._anchored | views))
        return replace(model, silence=fitted.silence, table=fitted.table)

    @property
    def _binary(self) -> bool:
        return self.labels.sources.classes == 2

    def _matters(self, gain: float, least: float = LEAST_GAIN) -> bool:
        return gain > max(least, LEAST_GAIN_A_ROW * self._rows)

    def _sureness(self, model: NoiseModel) -> float:
        return float(self.evidence.best(model.prior(self.evidence))[1].mean())

    def _is_level(self, caution: float) -> bool:
        shares = self._shares / np.maximum(self._shares.sum(axis=0), 1e-9)
        level = partial(self._anchors.level, self.evidence.of(shares.T, self._anchors.guesses))
        gain, sureness = self._feature_gain / self._rows, self._sureness(self.bold())
        if self._binary and self._feature_gain < (BINARY_GAIN if sureness >= SHARP_FEATURES else BLUNT_BINARY_GAIN):
            return False
        if not self._binary and sureness < CLEAR_OF_NEIGHBOURS:
            return False
        if gain < FAINT_GAIN:
            return level(FAINT_CAUTION)
        caution *= FAINT_CAUTION if self._binary else 1
        return level(caution) or (gain >= STRONG_GAIN and sureness >= SHARP_FEATURES and level(0))

    # The views

    @cached_property
    def _rows(self) -> float:
        return float(self.labels.weights.sum())

    @cached_property
    def _feature_gain(self) -> float:
        blind = maximise(self._face_value, {"bias": self._view_priors["bias"]}, centres(self._view_priors))
        return self._face_value(self._plain)[0] - self._face_value(blind)[0]

    @cached_property
    def _basis(self) -> np.ndarray:
        return self.evidence.basis()

    @cached_property
    def _view_priors(self) -> dict[str, Prior]:
        classes, rows = self.labels.sources.classes, self._rows
        return {
            "weights": Prior(np.zeros(self._basis.shape[1]), WEIGHT_SPREAD, rows / 20),
            "bias": Prior(np.zeros(classes), BIAS_SPREAD, rows / classes / 10),
        }

    def _views_only(self, values: Values) -> NoiseModel:
        return NoiseModel.without_votes(self._basis @ values["weights"], values["bias"])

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
        return maximise(self._face_value, self._view_priors, centres(self._view_priors))

    # The noise

    @cached_property
    def _anchors(self) -> Anchors:
        prior = self._views_only(self._plain).prior(self.evidence)
        if 1 < len(prior) < FEW_ROWS:  # weights that were fitted to a row would rank it by its label
            first = np.arange(len(prior)) < len(prior) / 2
            for half in (first, ~first):
                other = Fit(self.evidence[~half], self.labels[~half])
                prior[half] = other._views_only(other._plain).prior(self.evidence[half])
        return Anchors(*self.evidence.best(prior), self.labels.sources.classes)

    @cached_property
    def _confusion(self) -> Confusion:
        return Confusion.of(self.labels.sources, self.labels.votes, self._anchors.guesses)

    def _model(self, values: Values) -> NoiseModel:
        silence, table, _ = self._confusion.terms(values)
        return replace(self._views_only(values), silence=silence, table=table).with_doubt()

    @cached_property
    def _anchored(self) -> Values:
        """The confusions among each class's clearest rows, with the features' guess taken for the truth."""
        clear, priors = self._anchors.rows, self._confusion.priors()
        if not self.predictive:
            return centres(self._view_priors | priors)
        certain = Evidence(self._anchors.guesses[clear, None], self.evidence.views[clear, :1].copy())
        likelihood = partial(self._likelihood, rows=Fit(certain, self.labels[clear]))
        # Start with the cells let loose: from zero, their prior would hold even a plain pattern down.
        loose = priors | {"cells": replace(priors["cells"], spread=LOOSE_SPREAD, heavy=False)}
        return maximise(likelihood, priors, maximise(likelihood, loose, self._plain | centres(priors)))

    def _likelihood(self, values: Values, rows: "Fit | None" = None) -> tuple[float, Values]:
        evidence, labels = (self if rows is None else rows).evidence, (self if rows is None else rows).labels
        silence, table, chances = self._confusion.terms(values)
        model = replace(self._views_only(values), silence=silence, table=table)
        scores = model.feature_scores(evidence)
        prior, before = softmax(scores)
        posterior, after = softmax(scores + model.vote_scores(evidence, labels.votes))
        expected = vote_slopes(evidence, labels.votes, posterior * labels.weights, labels.sources.classes)
        value = float((after - before).astype(float) @ labels.weights)
        if self._majority:
            class_rows, counts = self._majority
            value += silence @ class_rows + (table * counts).sum()
            expected = expected[0] + class_rows, expected[1] + counts
        slopes = self._view_slopes(evidence, (posterior - prior) * labels.weights)
        return value, slopes | self._confusion.slopes(chances, *expected)

    def _at_anchored_rate(self, values: Values) -> tuple[float, Values]:
        """The likelihood, with the share of right votes held near what the clearest rows show.

        Blunter views and less noise fit about as well, so the likelihood alone drifts toward those.
        """
        (value, slopes), (rate, rate_slopes) = self._likelihood(values), self._confusion.accuracy(values, self._sizes)
        stiffness = FIRMNESS * len(self._anchors.rows) / max(self._anchored_rate * (1 - self._anchored_rate), 0.01)
        pull = stiffness * (self._anchored_rate - rate)
        return value - pull**2 / stiffness / 2, slopes | {
            name: slopes[name] + pull * slope for name, slope in rate_slopes.items()
        }

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.bincount(self._anchors.guesses, minlength=self.labels.sources.classes)

    @cached_property
    def _anchored_rate(self) -> float:
        return self._confusion.accuracy(self._anchored, self._sizes)[0]

    @cached_property
    def _majority(self) -> tuple[np.ndarray, np.ndarray] | None:
        """What the rules' counts would be if the plurality were right, or the features where no rule fired.

        Rules fire together for reasons other than the class. Left free, the fit gives the classes over to
        explaining that, so these counts are weighted to outweigh the likelihood.
        """
        sources, labels = self.labels.sources, self.labels
        if not sources.one_sided.any():
            return None
        says = scale_rows(one_hot(sources.label, sources.classes), self._confusion.independence[sources.source])
        by_votes = VOTE_LOG_ODDS * self.evidence.among(labels.votes @ says)
        by_features = self._views_only(self._plain).feature_scores(self.evidence)
        chances = softmax(np.where(np.diff(labels.votes.indptr) > 0, by_votes, by_features))[0]
        class_rows, counts = vote_slopes(self.evidence, labels.votes, chances * labels.weights, sources.classes)
        return MAJORITY_WEIGHT * class_rows, MAJORITY_WEIGHT * counts * sources.one_sided[sources.source, None]

    def _wrong_votes(self, values: Values) -> float:
        posterior = self._model(values).posterior(self.evidence, self.labels.votes)
        return float((self._shares * (1 - posterior.T)).sum())
