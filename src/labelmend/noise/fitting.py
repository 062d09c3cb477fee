"""Fit the posterior to the likelihood of the noisy votes."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from labelmend.noise.confusion import Confusion
from labelmend.noise.optimise import Prior, Values, maximise
from labelmend.noise.posterior import Evidence, NoiseModel, feature_slopes, softmax, vote_slopes
from labelmend.noise.votes import Labels

WEIGHT_SPREAD = 5.0  # of the weight of a view of unit spread
BIAS_SPREAD = 0.5
CLEAREST_SHARE = 0.3  # of each class's rows, taken to show the noise alone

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
        patterned = maximise(self._likelihood, priors, self._anchored)
        if self._model(patterned).prior(self.evidence).max(axis=1).mean() >= SURE_FEATURES:
            return self._model(patterned)
        even_priors = {name: prior for name, prior in priors.items() if name not in Confusion.PATTERN}
        even = maximise(self._likelihood, even_priors, self._centre(priors) | {n: patterned[n] for n in even_priors})
        gain = self._likelihood(patterned)[0] - self._likelihood(even)[0]
        earned = gain >= GAIN_A_WRONG_LABEL * (self._wrong_votes(patterned) - self._wrong_votes(even))
        return self._model(patterned if earned else even)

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
    def _guesses(self) -> tuple[np.ndarray, np.ndarray]:
        return self.evidence.best(self._views_only(self._plain).prior(self.evidence))

    @cached_property
    def _confusion(self) -> Confusion:
        return Confusion.of(self.labels.sources, self.labels.votes, self._guesses[0])

    @cached_property
    def _anchored(self) -> Values:
        """The confusions among each class's clearest rows, with the features' guess taken for the truth."""
        guesses, chances = self._guesses
        order = np.lexsort((-chances, guesses))
        sizes = np.bincount(guesses, minlength=self.labels.sources.classes)
        rank = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[guesses[order]]
        clear = order[rank < CLEAREST_SHARE * sizes[guesses[order]]]
        certain = Evidence(guesses[clear, None], self.evidence.views[clear, :1].copy())
        priors = self._confusion.priors()
        likelihood = partial(self._likelihood, rows=replace(self, evidence=certain, labels=self.labels[clear]))
        return maximise(likelihood, priors, self._plain | self._centre(priors))

    def _likelihood(self, values: Values, rows: "Fit | None" = None) -> tuple[float, Values]:
        evidence, labels = (rows or self).evidence, (rows or self).labels
        silence, table, chances = self._confusion.terms(values)
        model = replace(self._views_only(values), silence=silence, table=table)
        scores = model.feature_scores(evidence)
        prior, before = softmax(scores)
        posterior, after = softmax(scores + model.vote_scores(evidence, labels.votes))
        expected = vote_slopes(evidence, labels.votes, posterior * labels.weights, labels.sources.classes)
        slopes = self._confusion.slopes(chances, *expected) | self._view_slopes(
            evidence, (posterior - prior) * labels.weights
        )
        return float((after - before).astype(float) @ labels.weights), slopes

    def _wrong_votes(self, values: Values) -> float:
        posterior = self._model(values).posterior(self.evidence, self.labels.votes)
        return float((self._shares * (1 - posterior.T)).sum())
