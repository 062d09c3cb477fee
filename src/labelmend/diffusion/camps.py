"""Place users between two camps, so that friends of friends, and foes of foes, come out on one side.

This is structural balance. It speaks for pairs who have never met, where a link's own history is silent.
"""

import numpy as np
from scipy import sparse

ROUNDS = 40
SHARPNESS = 2.0  # a user at the typical distance from the middle counts as nearly sure


def find_camps(ends: np.ndarray, scores: np.ndarray, counts: np.ndarray, users: int) -> np.ndarray:
    """Each user's side, from -1 to 1: the leading eigenvector of the signed network, by power iteration.

    `ends` holds the two users of each link, `scores` its positive less its negative replies, and `counts` their sum.
    """
    if not counts.any():
        return np.zeros(users)
    ends, scores, counts = ends[:, counts > 0], scores[counts > 0], counts[counts > 0]
    # Where nearly all replies are friendly, the camps show in which links are less so than usual.
    leaning = (scores - counts * max(scores.sum() / counts.sum(), 0)) / (counts + 1)
    links = sparse.coo_array((leaning, tuple(ends)), (users, users)).tocsr()
    degrees = 1 + np.bincount(ends.ravel(), np.tile(counts / (counts + 1), 2), users)
    sides = np.random.default_rng(0).normal(size=users) * (degrees > 1)
    for _ in range(ROUNDS):
        sides += (links @ sides + links.T @ sides) / degrees
        sides /= np.sqrt(np.average(sides**2, weights=degrees))
    return np.tanh(SHARPNESS * sides)
