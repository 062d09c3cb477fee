"""Where the posterior's best guess must wait for a person: small classes, typos, and copies that disagree."""

from difflib import get_close_matches

import numpy as np
from scipy import sparse

from labelmend.features.sparse import one_hot
from labelmend.labels.classes import Classes, class_key
from labelmend.model.candidates import Candidates
from labelmend.tasks.rows import Rows

SMALL_CLASS = 6  # a class with fewer rows than this is never taken from
RARE_SHARE = 0.25  # of an average class's size
REFUTING_ROWS = 3
TYPO_ROWS, TYPO_RATIO, TYPO_LIKENESS = 3, 5, 0.8
SURE_OF_COPIES = 0.95  # identical rows with two labels may well have two right ones, so choosing takes this much
OVERRULED_COPIES = 3  # more identical rows than this with one label are a pattern, not a slip


def protected_classes(given: np.ndarray, suggested: np.ndarray, trusted: np.ndarray, classes: int) -> np.ndarray:
    """Whether each class is spared automatic fixes, because they would empty it or might be doing so in error.

    Base models know a rare class badly. So it may lose rows only where every class loses about as many, as under even
    noise, or where people have found most of its checked rows to be wrong.
    """
    sizes, kept, checked, wrong = (
        np.bincount(given[(given >= 0) & rows], minlength=classes)
        for rows in (True, given == suggested, trusted >= 0, (trusted >= 0) & (trusted != given))
    )
    lost = sizes - kept
    typical = np.median(lost[sizes >= SMALL_CLASS]) if (sizes >= SMALL_CLASS).any() else 0
    like_the_rest = (typical / 2 <= lost) & (lost <= 2 * typical) & (classes > 2)
    rare = (sizes < RARE_SHARE * sizes.mean()) | ((sizes < 2 * SMALL_CLASS) & (lost > kept))
    refuted = (wrong >= REFUTING_ROWS) & (2 * wrong > checked)
    return (sizes < SMALL_CLASS) | (((kept == 0) | (rare & ~like_the_rest)) & ~refuted)


def misspelled_classes(classes: Classes, sizes: np.ndarray) -> np.ndarray:
    """For each class, the much larger one whose name it nearly has, or -1."""
    meant, keys = np.full(len(classes), -1, np.int32), [class_key(name) for name in classes.names]
    for small in np.flatnonzero((sizes > 0) & (sizes <= TYPO_ROWS)):
        digits = _digits(keys[small])
        larger = {
            keys[at]: at for at in np.flatnonzero(sizes >= TYPO_RATIO * sizes[small]) if _digits(keys[at]) == digits
        }
        for match in get_close_matches(keys[small], larger, 1, TYPO_LIKENESS):
            meant[small] = larger[match]
    return meant


def _digits(name: str) -> list[str]:
    return [character for character in name if character.isdigit()]


def pooled_votes(rows: Rows) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Give each row the votes of all its copies, and return those and the classes that any copy names.

    A source counts once for the ballot that it cast most, however many copies there are, and less for any other.
    """
    labels, copies = rows.labels, rows.copies
    if len(rows) == copies[-1] + 1:
        return labels.votes, labels.named
    sets = one_hot(copies, copies[-1] + 1).T.tocsr()
    votes = (sets @ labels.votes).sorted_indices()
    owners = (
        np.repeat(np.arange(votes.shape[0]), np.diff(votes.indptr)) * len(labels.sources.names)
        + labels.sources.source[votes.indices]
    )
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    if len(firsts):
        votes.data /= np.repeat(np.maximum.reduceat(votes.data, firsts), np.diff(firsts, append=len(owners)))
    return votes[copies], (sets @ labels.named)[copies]


def disagreements(
    rows: Rows, given: np.ndarray, suggested: np.ndarray, held: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have a copy with another label, and which of those cannot all be given the suggested one."""
    copies, trusted = rows.copies, rows["trusted"]
    labels = np.where(trusted >= 0, trusted, given)
    firsts = np.flatnonzero(np.diff(copies, prepend=-1))
    differ = np.minimum.reduceat(np.where(labels < 0, labels.max(), labels), firsts) < np.maximum.reduceat(
        labels, firsts
    )
    overruled = (labels != suggested) & (labels >= 0)
    stuck = np.bincount(copies, overruled & (held | (trusted >= 0))) > 0
    stuck |= np.minimum.reduceat(suggested, firsts) < np.maximum.reduceat(suggested, firsts)
    return differ[copies], (differ & (stuck | (np.bincount(copies, overruled) > OVERRULED_COPIES)))[copies]


def trusted_copies(rows: Rows, candidates: Candidates) -> np.ndarray:
    """Rows by candidates: whether the row, or a copy of it, has that trusted label."""
    firsts = np.flatnonzero(np.diff(rows.copies, prepend=-1))
    return candidates.classes == np.maximum.reduceat(rows.labels.trusted, firsts)[rows.copies, None]
