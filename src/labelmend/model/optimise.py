"""Maximise a likelihood times priors, over named blocks of parameters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

Values = dict[str, np.ndarray]
Objective = Callable[[Values], tuple[float, Values]]  # a log-likelihood, and its gradient

MAX_STEPS = 80
TOLERANCE = 2e-6
TAIL = 1.5  # a heavy-tailed prior's log-density is -TAIL * log(1 + z**2): Student's t with two degrees of freedom


@dataclass(frozen=True)
class Prior:
    """What is believed of one block before the data."""

    centre: np.ndarray
    spread: float | np.ndarray
    rows: float | np.ndarray  # roughly the information in the data about each parameter, to scale the steps
    heavy: bool = False  # most values are near the centre, and a few far from it

    def neg_log_prior(self, values: np.ndarray) -> float:
        """Relative to that of the centre."""
        return _neg_log_prior((values - self.centre) / self.spread, self.heavy)


def _neg_log_prior(z: np.ndarray, heavy: np.ndarray | bool) -> float:
    return float(np.where(heavy, TAIL * np.log1p(z * z), z * z / 2).sum())


def centres(priors: dict[str, Prior]) -> Values:
    return {name: prior.centre for name, prior in priors.items()}


def maximise(likelihood: Objective, priors: dict[str, Prior], start: Values) -> Values:
    """Return `start` with the blocks in `priors` moved to their most probable values."""
    if not priors:
        return start

    def flat(read: Callable[[Prior], object]) -> np.ndarray:
        return np.concatenate([np.broadcast_to(np.array(read(p)), p.centre.shape) for p in priors.values()])

    centre, spread, heavy = flat(lambda p: p.centre), flat(lambda p: p.spread), flat(lambda p: p.heavy)
    unit = (flat(lambda p: p.rows) + spread**-2.0) ** -0.5
    ends = np.cumsum([len(prior.centre) for prior in priors.values()])[:-1]

    def values(steps: np.ndarray) -> Values:
        return start | dict(zip(priors, np.split(centre + unit * steps, ends), strict=True))

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = likelihood(values(steps))
        z = unit * steps / spread
        pull = np.where(heavy, 2 * TAIL * z / (1 + z * z), z) / spread
        return _neg_log_prior(z, heavy) - value, unit * (pull - np.concatenate([gradient[name] for name in priors]))

    first = (np.concatenate([start[name] for name in priors]) - centre) / unit
    return values(
        minimize(loss, first, jac=True, method="L-BFGS-B", options={"maxiter": MAX_STEPS, "ftol": TOLERANCE}).x
    )
