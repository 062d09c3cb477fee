"""Weigh the views to predict labels that are taken at face value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelmend.noise.optimise import Prior, Values, centres, maximise
from labelmend.noise.posterior import Evidence, NoiseModel, feature_slopes, softmax

WEIGHT_SPREAD = 5.0  # of the weight of a view of unit spread
BIAS_SPREAD = 0.5


@dataclass(frozen=True)
class Weighing:
    """The parameters are `bias`, and `weights` of mixtures of the views."""

    evidence: Evidence
    shares: np.ndarray  # candidates by rows: each one's share of the row's label, times the row's weight
    classes: int
    rows: float

    @cached_property
    def basis(self) -> np.ndarray:
        return self.evidence.basis()

    @cached_property
    def priors(self) -> dict[str, Prior]:
        return {
            "weights": Prior(np.zeros(self.basis.shape[1]), WEIGHT_SPREAD, self.rows / 20),
            "bias": Prior(np.zeros(self.classes), BIAS_SPREAD, self.rows / self.classes / 10),
        }

    @cached_property
    def best(self) -> Values:
        return maximise(self.likelihood, self.priors, centres(self.priors))

    @cached_property
    def best_model(self) -> NoiseModel:
        return self.model(self.best)

    @cached_property
    def best_likelihood(self) -> float:
        return self.likelihood(self.best)[0]

    def model(self, values: Values) -> NoiseModel:
        return NoiseModel.without_votes(self.basis @ values["weights"], values["bias"])

    def slopes(self, model: NoiseModel, evidence: Evidence, slopes: np.ndarray) -> Values:
        """Carry the gradient of some rows' feature scores back to the parameters."""
        weights, bias = feature_slopes(model, evidence, slopes)
        return {"weights": weights @ self.basis, "bias": bias}

    def likelihood(self, values: Values) -> tuple[float, Values]:
        model = self.model(values)
        scores = model.feature_scores(self.evidence)
        chances, total = softmax(scores)
        slopes = self.slopes(model, self.evidence, self.shares - chances * self.shares.sum(axis=0))
        return float((self.shares * (scores - total)).sum(dtype=float)), slopes
