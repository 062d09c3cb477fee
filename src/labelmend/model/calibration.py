"""Move the posterior toward what the trusted rows show, as far as their number warrants."""

from dataclasses import replace

import numpy as np

from labelmend.features.sparse import one_hot
from labelmend.labels.votes import Labels
from labelmend.model.candidates import Candidates
from labelmend.model.optimise import Prior, Values, centres, maximise
from labelmend.model.posterior import NoiseModel, feature_gradient, softmax, vote_gradient

# How far each part may move: the spread of its prior.
SHIFTS = {
    "sharpness": 0.3,  # a factor on all the scores
    "weights": 0.6,
    "bias": 0.7,
    "trust": 0.4,  # a factor on all the votes
    "source_trust": 0.3,
    "right": 1.0,  # added where a vote names the class
    "cells": 0.5,
}

# A model that is known to be right would only chase the luck of a few rows. There, SHIFTS are allowed in full only if
# they gain this much log-likelihood, on many more than FEW_ROWS.
FULL_GAIN, LEAST_SLACK, FEW_ROWS = 12.0, 0.1, 5


def calibrate(model: NoiseModel, candidates: Candidates, labels: Labels, *, belief: float = 1.0) -> NoiseModel:
    """Fit the trusted labels *given* their rows' votes and features, so it does not matter how they were chosen.

    `belief`, from 0 to 1, is how far the model already rests on evidence.
    """
    known = np.flatnonzero((labels.trusted >= 0) & (labels.weights > 0))
    if not len(known):
        return model
    basis, sources, classes = candidates.basis(), labels.sources, labels.sources.classes
    candidates, labels = candidates[known], labels[known]
    count = float(labels.weights.sum())
    truth = (candidates.classes == labels.trusted[:, None]).T
    right = np.arange(len(sources.label)), sources.label
    believed = candidates.best(model.posterior(candidates, labels.votes))[0]
    cells = (labels.votes.T @ (one_hot(labels.trusted, classes) + one_hot(believed, classes))).nonzero()
    sizes = dict.fromkeys(SHIFTS, 1)
    sizes |= {"weights": basis.shape[1], "bias": classes, "source_trust": len(sources.names), "cells": len(cells[0])}
    priors = {name: Prior(np.zeros(size), SHIFTS[name], count / 10 / (size + 1) ** 0.5) for name, size in sizes.items()}

    def moved(values: Values) -> NoiseModel:
        table = model.table * (1 + values["trust"] + values["source_trust"][sources.source, None])
        table[right] += values["right"]
        table[cells] += values["cells"]
        weights = model.weights * (1 + values["sharpness"]) + basis @ values["weights"]
        return NoiseModel(weights, model.bias + values["bias"], model.silence * (1 + values["trust"]), table)

    def likelihood(values: Values) -> tuple[float, Values]:
        noise = moved(values)
        logits = noise.feature_logits(candidates) + noise.vote_logits(candidates, labels.votes)
        posterior, total = softmax(logits)
        errors = (truth - posterior) * labels.weights
        weights, bias = feature_gradient(noise, candidates, errors)
        silence, table = vote_gradient(candidates, labels.votes, errors, classes)
        by_source = sources.members @ (table * model.table).sum(axis=1)
        return float((truth * (logits - total)).sum(axis=0, dtype=float) @ labels.weights), {
            "sharpness": np.array([weights @ model.weights]),
            "weights": weights @ basis,
            "bias": bias,
            "trust": np.array([by_source.sum() + silence @ model.silence]),
            "source_trust": by_source,
            "right": table[right].sum(keepdims=True),
            "cells": table[cells],
        }

    free = maximise(likelihood, priors, centres(priors))
    gain = (
        likelihood(free)[0]
        - likelihood(centres(priors))[0]
        - sum(priors[name].neg_log_prior(free[name]) for name in free)
    )
    slack = np.clip((gain / FULL_GAIN) ** 2, max(LEAST_SLACK, 1 - belief), 1) * count / (count + FEW_ROWS)
    allowed = {name: replace(prior, spread=slack * prior.spread) for name, prior in priors.items()}
    return moved(maximise(likelihood, allowed, free))
