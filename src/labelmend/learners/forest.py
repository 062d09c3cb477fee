"""Extremely randomised trees (Geurts et al. 2006) on soft labels, with sparse leaves."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.compiled import kernel
from labelmend.learners.words import parts
from labelmend.store import schemas, stored

TREES = 40
ROWS_A_TREE = 24_000
ROWS_A_SPLIT = 1_000  # enough to choose a split; a larger node is judged on this many of its rows
SHARE_TRIED = 0.6  # of the columns, at each split
MOST_LEAF_ROWS = 8  # a leaf must hold this many rows, or fewer where classes are small
CLASS_ROWS_A_LEAF_ROW = 25
FLOOR = 0.05  # of probability, shared among the classes before taking logarithms
LEAF = -1
COLUMN_STEP = 32  # the columns are padded to a multiple of this, as shorter loops are not vectorised


@stored(schemas.Forest)
@dataclass(frozen=True)
class Forest:
    """A split node is (column, left child), and the right child follows it. A leaf is (LEAF, its row of `shares`)."""

    roots: np.ndarray
    nodes: np.ndarray
    thresholds: np.ndarray
    share_starts: np.ndarray
    share_classes: np.ndarray
    shares: np.ndarray
    classes: int

    @classmethod
    def fit(
        cls,
        numbers: np.ndarray,
        targets: sparse.csr_array,
        rng: np.random.Generator,
        *,
        trees: int = TREES,
        most_leaf_rows: int = MOST_LEAF_ROWS,
    ) -> "Forest":
        used_rows = np.flatnonzero(np.diff(targets.indptr))
        used_rows = used_rows[: trees * ROWS_A_TREE // 10]  # so that they stay in the processor's cache
        numbers = np.pad(numbers[used_rows], [(0, 0), (0, -numbers.shape[1] % COLUMN_STEP)])
        known, targets, classes = np.arange(len(used_rows), dtype=np.uint32), targets[used_rows], targets.shape[1]
        leaf_rows = int(np.clip(len(known) / classes / CLASS_ROWS_A_LEAF_ROW, 1, most_leaf_rows))
        size = min(len(known), ROWS_A_TREE)
        nodes = np.empty((trees * (2 * size // leaf_rows + 1), 2), np.int32)
        thresholds = np.zeros(len(nodes), np.float32)
        members = np.concatenate([rng.choice(known, size, replace=False) for _ in range(trees)])
        roots, leaf_starts = np.empty(trees, np.int32), np.zeros(len(nodes) + 1, np.int32)
        sizes = (leaf_rows, classes, int(rng.integers(2**31)))
        used, leaves = _grow(numbers, *parts(targets), members, *sizes, roots, nodes, thresholds, leaf_starts)
        membership = np.ones(len(members), np.float32), members.view(np.int32), leaf_starts[: leaves + 1]
        shares = sparse.csr_array(membership, shape=(leaves, len(numbers))) @ targets
        shares.data /= np.repeat(shares.sum(axis=1), np.diff(shares.indptr)) * trees
        return cls(roots, nodes[:used].copy(), thresholds[:used].copy(), *parts(shares), classes)

    def scores(self, numbers: np.ndarray) -> np.ndarray:
        votes = np.zeros((len(numbers), self.classes), np.float32)
        leaves = self.share_starts, self.share_classes, self.shares
        _vote(numbers, self.roots, self.nodes, self.thresholds, *leaves, votes)
        return np.stack([np.log(votes + FLOOR / self.classes), votes], axis=-1)


@kernel
def _best_split(
    numbers: np.ndarray,
    target_starts: np.ndarray,
    target_classes: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    leaf_rows: int,
    left: np.ndarray,
    totals: np.ndarray,
    work: np.ndarray,
) -> tuple[int, float]:
    """Draw a threshold for every column at once, and return the column that most lowers the Gini impurity."""
    width = numbers.shape[1]
    low, high, cuts, left_rows, left_weight, left_squares, right_squares = (
        work[0], work[1], work[2], work[3], work[4], work[5], work[6]
    )  # fmt: skip
    for column in range(width):
        low[column] = high[column] = numbers[rows[0], column]
        left_rows[column] = left_weight[column] = left_squares[column] = right_squares[column] = 0
    for row in rows:
        values = numbers[row]
        for column in range(width):
            low[column] = values[column] if values[column] < low[column] else low[column]
            high[column] = values[column] if values[column] > high[column] else high[column]
    for column in range(width):
        cuts[column] = low[column]
        if high[column] > low[column]:
            cuts[column] += np.random.random() * (high[column] - low[column])  # noqa: NPY002
    for row in rows:
        values = numbers[row]
        for column in range(width):
            left_rows[column] += np.float32(values[column] <= cuts[column])
        for at in range(target_starts[row], target_starts[row + 1]):
            share, sums = targets[at], left[target_classes[at]]
            totals[target_classes[at]] += share
            for column in range(width):
                sums[column] += share * np.float32(values[column] <= cuts[column])
    weight = 0.0
    for label, total in enumerate(totals):
        if total:
            sums = left[label]
            for column in range(width):
                left_weight[column] += sums[column]
                left_squares[column] += sums[column] ** 2
                right_squares[column] += (total - sums[column]) ** 2
                sums[column] = 0
            weight, totals[label] = weight + total, 0
    best, best_purity = LEAF, -np.inf
    for column in range(width):
        if leaf_rows <= left_rows[column] <= len(rows) - leaf_rows:
            purity = left_squares[column] / left_weight[column]
            purity += right_squares[column] / max(weight - left_weight[column], 1e-6)
            if np.random.random() > SHARE_TRIED:  # noqa: NPY002
                purity -= weight  # taken only if no column that is tried can split
            if purity > best_purity:
                best, best_purity = column, purity
    return best, cuts[best]


@kernel
def _grow(
    numbers: np.ndarray,
    target_starts: np.ndarray,
    target_classes: np.ndarray,
    targets: np.ndarray,
    members: np.ndarray,
    leaf_rows: int,
    classes: int,
    seed: int,
    roots: np.ndarray,
    nodes: np.ndarray,
    thresholds: np.ndarray,
    leaf_starts: np.ndarray,
) -> tuple[int, int]:
    """Grow each tree on its own stretch of `members`, sorting that by leaf. Return the nodes and leaves used."""
    np.random.seed(seed)  # noqa: NPY002 (numba's generator belongs to this thread alone)
    left, totals = np.zeros((classes, numbers.shape[1]), np.float32), np.zeros(classes, np.float32)
    work = np.zeros((7, numbers.shape[1]), np.float32)
    used, leaves, size = 0, 0, len(members) // len(roots)
    for tree in range(len(roots)):
        roots[tree] = used
        waiting = [(used, tree * size, (tree + 1) * size)]
        used += 1
        while waiting:
            node, start, stop = waiting.pop()
            column, cut = LEAF, 0.0
            if stop - start >= 2 * leaf_rows:
                rows = members[start : min(stop, start + ROWS_A_SPLIT)]
                column, cut = _best_split(
                    numbers, target_starts, target_classes, targets, rows, leaf_rows, left, totals, work
                )
            if column == LEAF:
                nodes[node, 0], nodes[node, 1], leaf_starts[leaves + 1] = LEAF, leaves, stop
                leaves += 1
                continue
            middle = start
            for at in range(start, stop):
                row = members[at]
                members[at], members[middle] = members[middle], row
                middle += numbers[row, column] <= cut
            nodes[node, 0], nodes[node, 1], thresholds[node] = column, used, cut
            waiting.append((used + 1, middle, stop))
            waiting.append((used, start, middle))
            used += 2
    return used, leaves


@kernel
def _vote(
    numbers: np.ndarray,
    roots: np.ndarray,
    nodes: np.ndarray,
    thresholds: np.ndarray,
    share_starts: np.ndarray,
    share_classes: np.ndarray,
    shares: np.ndarray,
    votes: np.ndarray,
) -> None:
    block = 2_048  # rows that descend a level together, so that their memory reads overlap
    places = np.empty(block, np.int32)
    for first in range(0, len(numbers), block):
        count = min(block, len(numbers) - first)
        for root in roots:
            for at in range(count):
                places[at] = root
            moving = True
            while moving:
                moving = False
                for at in range(count):
                    node = np.uint32(places[at])
                    column = nodes[node, 0]
                    child = nodes[node, 1] + (numbers[first + at, np.uint32(max(column, 0))] > thresholds[node])
                    places[at] = child if column != LEAF else places[at]
                    moving |= column != LEAF
            for at in range(count):
                leaf = nodes[places[at], 1]
                for entry in range(share_starts[leaf], share_starts[leaf + 1]):
                    votes[first + at, share_classes[entry]] += shares[entry]
