"""How well a few coarse columns explain the labels.

Groups of rows that each have a steady mix of outcomes look exactly like classes with noise. They differ in that two or
three columns tell all there is to tell. An oblivious decision tree, scored by leave-one-out, measures that.
"""

from collections.abc import Iterator, Sequence

import numpy as np

MOST_COLUMNS, MOST_SPLITS = 3, 6
PRIOR_ROWS = 2  # in each group, at the base rates
COLUMNS_TRIED, ROWS = 10, 3_000
CUTS, SCREENING_CUTS = np.linspace(0, 1, 25)[1:-1], np.linspace(0, 1, 7)[1:-1]  # quantiles


def group_gain(columns: Sequence[np.ndarray], labels: np.ndarray) -> float:
    """The log-likelihood for each row that the groups add. A number is a float array, and a category an integer one."""
    columns, labels = [column[:ROWS] for column in columns], labels[:ROWS].astype(np.int64)
    classes = int(labels.max()) + 1
    base_rates = np.bincount(labels)[labels] / len(labels)

    def score(groups: np.ndarray) -> float:
        cells = groups * classes + labels
        alike, size = np.bincount(cells)[cells] - 1, np.bincount(groups)[groups] - 1
        return float(np.log((alike + PRIOR_ROWS * base_rates) / (size + PRIOR_ROWS)).sum())

    screened = np.argsort([-score(_binned(column)) for column in columns], kind="stable")[:COLUMNS_TRIED]
    splits = [(at, split) for at in screened for split in _splits(columns[at])]
    groups, used = np.zeros(len(labels), np.int64), set[int]()
    first = best = score(groups)
    for _ in range(MOST_SPLITS):
        allowed = [(at, _crossed(groups, split)) for at, split in splits if len(used | {at}) <= MOST_COLUMNS]
        scores = [score(finer) for _, finer in allowed]
        if max(scores) - np.log(len(scores)) <= best:  # the best of so many gains that much by luck
            break
        (at, finer), best = allowed[np.argmax(scores)], max(scores)
        groups = _numbered(finer)
        used.add(at)
    return (best - first) / len(labels)


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _cuts(column: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    return np.unique(np.sort(column)[(quantiles * len(column)).astype(int)])


def _binned(column: np.ndarray) -> np.ndarray:
    return np.searchsorted(_cuts(column, SCREENING_CUTS), column) if column.dtype.kind == "f" else _numbered(column)


def _splits(column: np.ndarray) -> Iterator[np.ndarray]:
    if column.dtype.kind != "f":
        yield _numbered(column)
    else:
        yield np.isnan(column)
        yield from (column > cut for cut in _cuts(column, CUTS))


def _crossed(groups: np.ndarray, split: np.ndarray) -> np.ndarray:
    return 2 * groups + split if split.dtype == bool else _numbered(groups * len(split) + split)
