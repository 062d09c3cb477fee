"""TrAdaBoost (Dai et al. 2007), extended to many classes as SAMME extends AdaBoost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from labelmend.features.matrices import Matrices
from labelmend.progress import track
from labelmend.transfer.learning import Vote, WeakLearner, chunks

M = TypeVar("M")

ROUNDS = 20
LEAST_WEIGHT = 1e-12  # of a row, when all sum to one
CHANCE_MARGIN = 1e-3  # the error is held this far under chance's, so that a round always has some say


@dataclass(frozen=True)
class Boosted(Generic[M]):
    voters: list[M]  # of the later half of the rounds
    says: np.ndarray  # of each voter
    errors: np.ndarray  # of every round, on the trusted rows
    weights: np.ndarray  # of the rows, after the last round


def boost(
    learn: Callable[[np.ndarray], tuple[M, np.ndarray]],
    labels: np.ndarray,
    trusted: np.ndarray,
    weights: np.ndarray,
    *,
    classes: int,
    rounds: int,
) -> Boosted[M]:
    """`learn` is given the rows' weights, which sum to one, and returns a model and its class for each row."""
    fading = 1 / (1 + np.sqrt(2 * np.log(max(int(np.count_nonzero(~trusted)), 1)) / rounds))
    least_error = 0.5 / int(trusted.sum() + 1)  # a flawless round is taken to miss half a row
    weights, voters, says, errors = weights / weights.sum(), [], [], []
    for number in track(range(rounds), "Boosting", rounds):
        model, guesses = learn(weights)
        wrong = guesses != labels
        errors.append(float(np.average(wrong[trusted], weights=weights[trusted])))
        error = min(max(errors[-1], least_error), 1 - 1 / classes - CHANCE_MARGIN)
        odds = (1 - error) / error * (classes - 1)
        weights = weights * np.where(wrong, np.where(trusted, odds, fading), 1)
        weights = np.maximum(weights / weights.sum(), LEAST_WEIGHT)
        if number >= rounds // 2:
            voters.append(model)
            says.append(np.log(odds))
    return Boosted(voters, np.array(says), np.array(errors), weights)


def boost_matrices(
    matrices: Matrices,
    labels: np.ndarray,
    trusted: np.ndarray,
    weights: np.ndarray,
    *,
    classes: int,
    rng: np.random.Generator,
) -> Vote:
    """Boost the built-in learner."""
    learn = partial(learn_weakly, matrices, labels, classes, rng)
    boosted = boost(learn, labels, trusted, weights, classes=classes, rounds=ROUNDS)
    return Vote(list(boosted.voters), boosted.says)


def learn_weakly(
    matrices: Matrices, labels: np.ndarray, classes: int, rng: np.random.Generator, weights: np.ndarray
) -> tuple[WeakLearner, np.ndarray]:
    model = WeakLearner.fit(matrices, classes, rng, labels, weights)
    guesses = [model.probabilities(matrices[rows]).argmax(axis=1) for rows in chunks(len(labels), classes)]
    return model, np.concatenate(guesses)
