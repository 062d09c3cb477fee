"""Stacking: weigh the base-model scores to predict labels that are taken at face value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelmend.model.candidates import Candidates
from labelmend.model.optimise import Prior, Values, centres, maximise
from labelmend.model.posterior import NoiseModel, feature_gradient, softmax

WEIGHT_SPREAD, EXPECTED_SPREAD = 5.0, 1.0  # of the weight of a score of unit spread
BIAS_SPREAD = 0.5


@dataclass(frozen=True)
class Stacking:
    """The parameters are `bias`, and `weights` of mixtures of the scores."""

    candidates: Candidates
    shares: np.ndarray  # candidates by rows: each one's share of the row's label, times the row's weight
    classes: int
    rows: float
    expected: np.ndarray | None = None  # the weights that should be about right, if any are known

    @cached_property
    def basis(self) -> np.ndarray:
        return self.candidates.basis()

    @cached_property
    def priors(self) -> dict[str, Prior]:
        known = self.expected is not None
        centre = np.zeros(self.basis.shape[1]) if self.expected is None else np.linalg.solve(self.basis, self.expected)
        return {
            "weights": Prior(centre, EXPECTED_SPREAD if known else WEIGHT_SPREAD, self.rows / 20),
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

    def gradient(self, model: NoiseModel, candidates: Candidates, gradient: np.ndarray) -> Values:
        """Carry the gradient of some rows' feature logits back to the parameters."""
        weights, bias = feature_gradient(model, candidates, gradient)
        return {"weights": weights @ self.basis, "bias": bias}

    def likelihood(self, values: Values) -> tuple[float, Values]:
        model = self.model(values)
        logits = model.feature_logits(self.candidates)
        probabilities, total = softmax(logits)
        gradient = self.gradient(model, self.candidates, self.shares - probabilities * self.shares.sum(axis=0))
        return float((self.shares * (logits - total)).sum(dtype=float)), gradient
