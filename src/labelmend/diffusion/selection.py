"""Wrapper forward selection (Kohavi and John 1997), scored on topics that the learner has not seen."""

from collections import defaultdict

import numpy as np
import polars as pl

from labelmend.diffusion.history import feature_of

FOLDS = 10
MAX_ROWS = 20_000
MIN_GAIN = 0.005  # of AUC, for a feature to be worth adding
RIDGE = 1e-3


def topic_folds(topics: pl.Series, counted: np.ndarray, folds: int) -> np.ndarray:
    """Each record's fold. Whole topics go, largest first, to the fold with the fewest `counted` records."""
    frame = pl.DataFrame({"topic": topics, "size": counted}).group_by("topic").sum()
    sizes, assigned = np.zeros(folds), {}
    for topic, size in frame.sort("size", "topic", descending=True).iter_rows():
        assigned[topic] = int(sizes.argmin())
        sizes[assigned[topic]] += size
    return topics.replace_strict(assigned).to_numpy()


def auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The area under the ROC curve; one half without both classes. Selection takes thousands, so it checks no input."""
    count = int(positive.sum())
    if count in (0, len(positive)):
        return 0.5
    negatives = np.sort(scores[~positive])
    beaten = sum(np.searchsorted(negatives, np.sort(scores[positive]), side).sum() for side in ("left", "right"))
    return float(beaten / (2 * count * len(negatives)))


def select_features(rows: pl.DataFrame, positive: np.ndarray, topics: pl.Series) -> list[str]:
    """Columns in the order in which their features were added. The rows must be in random order.

    The wrapped learner is least squares, as one matrix of products for each fold then serves every subset.
    """
    rows, positive = rows.head(MAX_ROWS), positive[:MAX_ROWS]
    folds = topic_folds(topics.head(MAX_ROWS), np.ones(len(rows)), FOLDS)
    values = np.arcsinh(rows.to_numpy().astype(np.float64))  # sums over a user's replies have long tails
    values = np.column_stack([(values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9), np.ones(len(rows))])
    parts = [(np.asfortranarray(values[folds == fold]), positive[folds == fold]) for fold in np.unique(folds)]
    products, moments = values.T @ values + RIDGE * len(rows) * np.eye(values.shape[1]), values.T @ positive
    without = [(products - own.T @ own, moments - own.T @ labels) for own, labels in parts]

    def score(columns: list[int]) -> float:
        columns, total = [*columns, -1], 0.0
        for (own, labels), (left, right) in zip(parts, without, strict=True):
            weights = np.linalg.solve(left[np.ix_(columns, columns)], right[columns])
            total += len(labels) * auc((own[:, columns] * weights).sum(axis=1), labels)
        return total / len(rows)

    candidates = defaultdict(list)
    for place, name in enumerate(rows.columns):
        candidates[feature_of(name)].append(place)
    chosen: list[int] = []
    best = -np.inf
    while candidates:
        scores = {name: score(chosen + columns) for name, columns in candidates.items()}
        winner = max(scores, key=scores.__getitem__)
        if scores[winner] < best + MIN_GAIN:
            break
        chosen, best = chosen + candidates.pop(winner), scores[winner]
    return [rows.columns[place] for place in chosen]
