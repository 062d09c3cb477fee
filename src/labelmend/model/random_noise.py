"""Fit noise that strikes every class at one rate: symmetric noise, plus pair flips to one other class each.

Classes that overlap, and outcomes, leave some classes much purer than others. So this model has little room to take
them for noise, where a free confusion matrix has plenty. Even letting wrong labels favour the common classes gives too
much room: a class such as "neutral" or "other" then passes for noise.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from labelmend.features.sparse import one_hot
from labelmend.model.fitting import Likelihood
from labelmend.model.optimise import Prior, Values, centres, maximise
from labelmend.model.posterior import NoiseModel, softmax

PAIR_SPREAD = 3.0  # of the log-odds that a wrong label is a pair flip


@dataclass(frozen=True)
class RandomNoise:
    model: NoiseModel  # for one source, which uses every class
    rate: float
    gain: float  # in log-likelihood, over taking the labels to be right

    @classmethod
    def fit(cls, likelihood: Likelihood, anchoring: float) -> "RandomNoise":
        """Every row must have a vote. Where it has several, its plurality is taken for its label.

        `anchoring` is the weight of the clearest rows in the prior on the rate.
        """
        given = likelihood.labels.plurality
        candidates, stacking, weights = likelihood.candidates, likelihood.stacking, likelihood.labels.weights
        classes, clear = stacking.classes, likelihood.anchors.rows
        predicted = likelihood.anchors.predicted[clear]
        partners = _partners(predicted, given[clear], classes)

        def kinds(true: np.ndarray, said: np.ndarray) -> list[np.ndarray]:
            """The probability of a label, if it was left alone, if it fell anywhere, and if it was flipped."""
            same = true == said
            return [same, ~same * np.float32(1 / (classes - 1)), partners[true] == said]

        def shares(values: Values) -> np.ndarray:
            rate, pair = expit(values["rate"][0]), expit(values["pair"][0])
            return np.array([1 - rate, rate * (1 - pair), rate * pair], np.float32)

        by_kind = np.array(kinds(candidates.classes.T, given), np.float32)

        def value(values: Values) -> tuple[float, Values]:
            model, share = stacking.model(values), shares(values)
            prior = softmax(model.feature_logits(candidates))[0]
            joint = prior * np.tensordot(share, by_kind, 1)
            total = joint.sum(axis=0) + np.float32(1e-20)
            gradient = stacking.gradient(model, candidates, (joint / total - prior) * weights)
            expected = share * (np.einsum("kcr,cr->kr", by_kind, prior) @ (weights / total))
            wrong = expected[1:].sum(keepdims=True)
            gradient["rate"] = wrong - likelihood.rows * (1 - share[0])
            gradient["pair"] = expected[2] - wrong * expit(values["pair"])
            return float(np.log(total).astype(float) @ weights), gradient

        log_odds, spread = likelihood.anchors.noise_log_odds(given, anchoring * weights)
        priors = stacking.priors | {
            "rate": Prior(np.array([log_odds]), spread, likelihood.rows / 20),
            "pair": Prior(np.zeros(1), PAIR_SPREAD, likelihood.rows / 50),
        }
        best = maximise(value, priors, centres(priors) | stacking.best)
        everyone = np.arange(classes)
        confusion = sum(map(np.multiply, shares(best), kinds(everyone, everyone[:, None])))
        model = replace(stacking.model(best), silence=np.zeros(classes), table=np.log(confusion))
        return cls(model, 1 - float(shares(best)[0]), value(best)[0] - stacking.best_likelihood)


def _partners(predicted: np.ndarray, given: np.ndarray, classes: int) -> np.ndarray:
    """For each class, the one that its anchor points most often carry. No two classes have the same partner."""
    met = np.log1p((one_hot(predicted, classes).T @ one_hot(given, classes)).toarray())
    np.fill_diagonal(met, -np.inf)
    return linear_sum_assignment(met, maximize=True)[1]
