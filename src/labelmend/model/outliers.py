"""Rows that fit no class: the features are unsure of them, and they are unlike the rows that were learned from."""

from collections.abc import Sequence

import numpy as np

from labelmend.learners.ensemble import Ensemble
from labelmend.model.crossfit import Sample

UNSURE = 0.6  # the features' probability for their best class
SPREADS = 1.5  # interquartile ranges below the median, from where a row is unfamiliar
ROWS = 4_000  # enough to find those quartiles


def least_familiarity(sample: Sample, students: Sequence[Ensemble]) -> float:
    low, middle, high = np.quantile(
        _familiarity(sample, students, np.arange(min(len(sample.folds), ROWS))), [0.25, 0.5, 0.75]
    )
    return float(middle - SPREADS * (high - low)) if high > low else 0.0


def outliers(sample: Sample, students: Sequence[Ensemble], confidence: np.ndarray, least: float) -> np.ndarray:
    found = (confidence < UNSURE) & (least > 0)
    found[found] = _familiarity(sample, students, np.flatnonzero(found)) < least
    return found


def _familiarity(sample: Sample, students: Sequence[Ensemble], rows: np.ndarray) -> np.ndarray:
    familiarity, folds = np.zeros(len(rows)), sample.folds[rows]
    for fold in np.unique(folds):
        familiarity[folds == fold] = students[fold].familiarity(sample.matrices[rows[folds == fold]])
    return familiarity
