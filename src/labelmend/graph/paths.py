"""Shortest paths of a limited number of edges, from one entity at a time, so that no all-pairs matrix exists."""

from typing import TYPE_CHECKING

import numpy as np

from labelmend.compiled import kernel
from labelmend.parallel import start_workers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SOURCES_PER_TASK = 256

Lengths = tuple[np.ndarray, np.ndarray, np.ndarray]  # CSR arrays; each row's neighbours in falling order


def distances(rates: "csr_array", source: int, depth: int) -> np.ndarray:
    """The length of the shortest path of at most `depth` edges to each entity; infinity where there is none."""
    size = rates.shape[0]
    found = np.full(size, np.inf)
    _search(*_lengths(rates), source, depth, -1, found, np.empty(size + 1, np.uint32))
    return found


def relatedness(rates: "csr_array", depth: int, jobs: int | None = None) -> np.ndarray:
    """For each entity, the sum of `1 / distance` over all others within `depth` steps."""
    if depth == 1:
        return rates.sum(axis=1)
    # Each pair is measured once, from its busier end: the last step, which is most of the work, then skips the hubs.
    order = np.argsort(-np.diff(rates.indptr), kind="stable")
    firsts = range(0, len(order), SOURCES_PER_TASK)
    sums = np.zeros(len(order))
    with start_workers(jobs) as workers:
        for part in workers.map(_sum_from, firsts, _lengths(rates[order][:, order]), depth, title="Stacking entities"):
            sums[order] += part
    return sums


def _lengths(rates: "csr_array") -> Lengths:
    rates = rates.sorted_indices()
    backwards = np.repeat(rates.indptr[:-1] + rates.indptr[1:] - 1, np.diff(rates.indptr)) - np.arange(rates.nnz)
    # Unsigned, which spares the compiled loops a check for negative indices.
    return rates.indptr.astype(np.uint64), rates.indices[backwards].astype(np.uint32), 1 / rates.data[backwards]


def _sum_from(first: int, lengths: Lengths, depth: int) -> np.ndarray:
    size = len(lengths[0]) - 1
    sums, found, reached = np.zeros(size), np.full(size, np.inf), np.empty(size + 1, np.uint32)
    for source in range(first, min(first + SOURCES_PER_TASK, size)):
        count = _search(*lengths, source, depth, source, found, reached)
        _collect(source, found, reached[:count], sums)
    return sums


@kernel
def _collect(source: int, found: np.ndarray, reached: np.ndarray, sums: np.ndarray) -> None:
    """Credit both ends of each pair, and leave `found` ready for the next source."""
    total = 0.0
    for target in reached:
        if target > source:
            related = 1 / found[target]
            sums[target] += related
            total += related
        found[target] = np.inf
    sums[source] += total


@kernel
def _search(
    indptr: np.ndarray,
    neighbours: np.ndarray,
    lengths: np.ndarray,
    source: int,
    depth: int,
    above: int,
    found: np.ndarray,
    reached: np.ndarray,
) -> int:
    """Bellman-Ford, stopped after `depth` rounds. Fill `found`, which is right for the entities numbered over `above`.

    Return how many entities were listed in `reached`.
    """
    found[source], reached[0], count = 0.0, source, 1
    before = np.empty(0)
    for step in range(1, depth + 1):
        # A round goes on from the distances that the last one left, and only from those that it shortened.
        now, moved = np.empty(count), False
        for place in range(count):
            now[place] = found[reached[place]]
        lowest = above if step == depth else -1
        for place in range(len(now)):
            if place < len(before) and before[place] == now[place]:
                continue
            moved, entity, so_far = True, reached[place], now[place]
            for edge in range(indptr[entity], indptr[entity + 1]):
                target = neighbours[edge]
                if target <= lowest:
                    break
                reached[count] = target
                count += found[target] == np.inf
                found[target] = min(found[target], so_far + lengths[edge])
        if not moved:
            break
        before = now
    return count
