"""Score several methods' probabilities for the same rows, with intervals."""

from collections.abc import Mapping

import numpy as np
import polars as pl

DEVIATIONS = 1.96  # on each side of a 95% interval


def score_methods(truth: np.ndarray, probabilities: Mapping[str, np.ndarray], *, baseline: str) -> pl.DataFrame:
    """Each method's AUC, accuracy and gain in AUC over `baseline`, in percent, best first.

    `truth` holds class numbers, and each method's probabilities are rows by classes. With over two classes, the AUC is
    the mean of each one's against the rest. Intervals are DeLong's; that of a gain is paired, and so much narrower.

    Examples
    --------
    >>> good, blind = np.array([[0.9, 0.1], [0.2, 0.8]]), np.full((2, 2), 0.5)
    >>> scores = score_methods(np.array([0, 1]), {"blind": blind, "good": good}, baseline="blind")
    >>> scores.select("method", "auc", "gain").rows()
    [('good', 100.0, 50.0), ('blind', 50.0, 0.0)]
    """
    aucs = {method: _auc_terms(truth, predicted) for method, predicted in probabilities.items()}
    rows = [
        {"method": method}
        | _interval("auc", aucs[method])
        | _interval("accuracy", predicted.argmax(axis=1) == truth)
        | _interval("gain", aucs[method] - aucs[baseline], least=-1)
        for method, predicted in probabilities.items()
    ]
    return pl.DataFrame(rows).sort("auc", descending=True, maintain_order=True)


def _auc_terms(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """A term for each row, such that the AUC is their mean and varies as a mean of independent terms would."""
    classes, total = np.unique(truth), np.zeros(len(truth))
    for label in classes:
        own, scores = truth == label, predicted[:, label]
        beaten, beating = _share_below(scores[own], scores[~own]), 1 - _share_below(scores[~own], scores[own])
        auc = beaten.mean()
        total[own] += auc + (beaten - auc) / own.mean()
        total[~own] += auc + (beating - auc) / (~own).mean()
    return total / len(classes)


def _share_below(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.sort(others)
    return (np.searchsorted(others, scores) + np.searchsorted(others, scores, "right")) / (2 * len(others))


def _interval(name: str, terms: np.ndarray, least: float = 0) -> dict[str, float]:
    margin = DEVIATIONS * terms.std(ddof=1) / np.sqrt(len(terms))
    ends = 100 * np.clip(terms.mean() + np.array([0, -margin, margin]), least, 1)
    return dict(zip((name, f"{name}_low", f"{name}_high"), ends.tolist(), strict=True))
