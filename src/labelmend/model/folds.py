"""Assign rows to cross-validation folds by a hash, so that their order does not matter."""

import numpy as np


def fold_of(keys: np.ndarray, folds: int, seed: int = 0) -> np.ndarray:
    mixed = (keys ^ np.uint64(seed * 0x9E3779B97F4A7C15 % 2**64)) * np.uint64(0xD1342543DE82EF95)
    return ((mixed >> np.uint64(32)) % np.uint64(folds)).astype(np.int8)
