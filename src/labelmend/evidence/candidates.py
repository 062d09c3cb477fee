"""Keep only a row's few plausible classes, so that nothing of size rows by classes is held."""

import numpy as np
from scipy import sparse

from labelmend.compiled import kernel
from labelmend.noise.posterior import Evidence

CANDIDATES = 12
LOT_SCALE = 7_654_321.0


def shortlist(views: np.ndarray, named: sparse.csr_array) -> Evidence:
    """From rows by classes by views, keep the classes that a row's labels name and those that score best."""
    rows, classes, _ = views.shape
    if classes <= CANDIDATES:
        return Evidence(np.tile(np.arange(classes, dtype=np.int32), (rows, 1)), views)
    kept = Evidence(
        np.empty((rows, CANDIDATES), np.int32),
        np.empty((rows, CANDIDATES, views.shape[2]), np.float32),
        others=classes - CANDIDATES + 1,
    )
    starts, labels = named.indptr.astype(np.int32), named.indices.astype(np.int32)
    _shortlist(views, starts, labels, named.data.astype(np.float32), kept.classes, kept.views)
    return kept


@kernel
def _shortlist(
    views: np.ndarray, starts: np.ndarray, named: np.ndarray, votes: np.ndarray, classes: np.ndarray, kept: np.ndarray
) -> None:
    rows, count, width = views.shape
    listed = classes.shape[1] - 1
    scores, best = np.empty(count, np.float32), np.empty(listed + 1, np.float32)
    merits = np.empty(count, np.float32)  # the scores, before the votes lift them
    for row in range(rows):
        for label in range(count):
            scores[label] = 0
        for view in range(width):  # each view scores from 0 to 1
            low = high = views[row, 0, view]
            for label in range(count):
                low, high = min(low, views[row, label, view]), max(high, views[row, label, view])
            scale = np.float32(1) / (high - low + np.float32(1e-9))
            for label in range(count):
                score = (views[row, label, view] - low) * scale
                scores[label] += score if 0 < score < 2 else 0  # never negative or NaN, whatever the rounding
        for label in range(count):
            merits[label] = scores[label]
        for at in range(starts[row], starts[row + 1]):
            scores[named[at]] += (width + 1) * (1 + votes[at])
        for place in range(listed):
            best[place] = -1
        for label in range(count):  # insertion into a short sorted list
            place = listed
            while place and best[place - 1] < scores[label]:
                best[place], classes[row, place] = best[place - 1], classes[row, place - 1]
                place -= 1
            best[place], classes[row, place] = scores[label], label
        for place in range(listed):
            scores[classes[row, place]] = -1
        # One unlisted class, drawn by the last digits of the row's views, stands for all.
        lot = np.int64(LOT_SCALE * views[row, 0, 0] + LOT_SCALE * views[row, count - 1, width - 1]) % (count - listed)
        edge = np.float32(0)
        for label in range(count):
            if scores[label] >= 0:
                if lot == 0:
                    classes[row, listed] = label
                lot, edge = lot - 1, max(edge, scores[label])
        # A class that is listed only for its votes lends it its views. Else a fit could learn to spot the label.
        lender = classes[row, listed]
        for place in range(listed - 1, -1, -1):
            if merits[classes[row, place]] < edge:
                lender = classes[row, place]
        for place in range(listed + 1):
            for view in range(width):
                kept[row, place, view] = views[row, classes[row, place] if place < listed else lender, view]
