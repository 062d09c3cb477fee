"""A small neural network: one hidden layer, whose smooth boundaries pay little heed to scattered wrong labels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.store import schemas, stored

HIDDEN = 64
BATCH = 256
STEPS = 250, 1_500  # between these, by the rows
EPOCHS = 6
LEARNING_RATE = 0.02
DECAY = 10.0  # the precision of a Gaussian prior on each weight
MOMENTUM, MEMORY = 0.9, 0.99  # Adam's two averages


@stored(schemas.Network)
@dataclass(frozen=True)
class Network:
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    @classmethod
    def fit(cls, numbers: np.ndarray, targets: sparse.csr_array, rng: np.random.Generator) -> "Network":
        known, (width, classes) = np.flatnonzero(np.diff(targets.indptr)), (numbers.shape[1], targets.shape[1])
        shapes = (width, HIDDEN), (HIDDEN, classes), (HIDDEN,), (classes,)
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        values, gradient, mean, variance = np.zeros((4, ends[-1]), np.float32)
        hidden, output, hidden_bias, output_bias = map(np.reshape, np.split(values, ends[:-1]), shapes)
        network = cls(hidden, hidden_bias, output, output_bias)
        hidden[:] = rng.normal(size=hidden.shape) / width**0.5
        steps = int(np.clip(EPOCHS * len(known) / BATCH, *STEPS)) if len(known) else 0
        decay = DECAY / max(float(targets.sum()), 1)
        for step, (inputs, wanted) in enumerate(_batches(numbers, targets, known, steps, rng)):
            np.concatenate(network._gradient(inputs, wanted), axis=None, out=gradient)
            gradient[: ends[1]] += decay * values[: ends[1]]
            mean += (1 - MOMENTUM) * (gradient - mean)
            variance += (1 - MEMORY) * (gradient * gradient - variance)
            rate = LEARNING_RATE * (1 - step / steps) * (1 - MEMORY ** (step + 1)) ** 0.5
            values -= rate * mean / (np.sqrt(variance) + 1e-7)
            values[np.abs(values) < 1e-12] = 0  # a dead unit decays to subnormal numbers, which are very slow
        return network

    def scores(self, numbers: np.ndarray) -> np.ndarray:
        return (self._activate(numbers) @ self.output + self.output_bias)[..., None]

    def _activate(self, numbers: np.ndarray) -> np.ndarray:
        return np.maximum(numbers @ self.hidden + self.hidden_bias, 0)

    def _gradient(self, numbers: np.ndarray, wanted: np.ndarray) -> list[np.ndarray]:
        """The gradient of the mean cross-entropy. Classes run down the rows here, where sums over them are quick."""
        active = self._activate(numbers)
        odds = np.exp(np.clip(self.output.T @ active.T + self.output_bias[:, None], -40, 40))
        errors = (odds * (wanted.sum(axis=0) / odds.sum(axis=0)) - wanted) / len(numbers)
        back = errors.T @ self.output.T * (active > 0)
        return [numbers.T @ back, active.T @ errors.T, back.sum(axis=0), errors.sum(axis=1)]


def _batches(
    numbers: np.ndarray, targets: sparse.csr_array, known: np.ndarray, steps: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Random batches: their numbers, and their targets as classes by rows."""
    together = 16  # batches drawn at once, as picking from a sparse matrix has a high fixed cost
    for first in range(0, steps, together):
        rows = rng.choice(known, (min(together, steps - first), BATCH))
        wanted = targets[rows.ravel()].toarray().reshape(*rows.shape, -1)
        yield from zip(numbers[rows], np.ascontiguousarray(wanted.transpose(0, 2, 1)), strict=True)
