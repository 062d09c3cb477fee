"""What the label sources said, in memory that grows with the votes and not with rows times sources."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from labelmend.store import stored

COPY_AGREEMENT = 0.85  # past this share of identical votes, two sources begin to count as one


@stored("sources")
@dataclass(frozen=True)
class Sources:
    """The label sources. A *ballot* is one thing that one source ever says; ballots are sorted by source.

    Votes are a sparse matrix of rows by ballots.
    """

    names: list[str]
    source: np.ndarray  # of each ballot
    label: np.ndarray  # of each ballot
    classes: int

    @classmethod
    def single(cls, name: str, classes: int) -> "Sources":
        """One source that uses every class, so that a ballot's number is its class's."""
        return cls([name], np.zeros(classes, np.int32), np.arange(classes, dtype=np.int32), classes)

    @cached_property
    def one_sided(self) -> np.ndarray:
        """Whether each source only ever says one class. Such a rule tells as much by its silence."""
        return np.bincount(self.source, minlength=len(self.names)) == 1

    @cached_property
    def members(self) -> sparse.csr_array:
        """Sources by ballots: 1 where the ballot is the source's."""
        return one_hot(self.source, len(self.names)).T.tocsr()

    def independence(self, votes: sparse.csr_array) -> np.ndarray:
        """The weight of each source's vote: 1, shared out among sources that repeat each other."""
        if len(self.names) == 1:
            return np.ones(1)
        both = (votes.T @ votes).tocoo()
        both.data *= self.label[both.row] == self.label[both.col]
        agreed = (self.members @ both @ self.members.T).tocoo()
        cast = self.members @ votes.sum(axis=0)
        share = agreed.data / np.sqrt(cast[agreed.row] * cast[agreed.col])
        likeness = np.clip((share - COPY_AGREEMENT) / (1 - COPY_AGREEMENT), 0, 1) ** 2
        return 1 / np.maximum(np.bincount(agreed.row, likeness, len(self.names)), 1)


@dataclass(frozen=True)
class Labels:
    """All that is known of some rows' labels."""

    sources: Sources
    votes: sparse.csr_array
    trusted: np.ndarray  # a class, or -1
    weights: np.ndarray  # in learning: copies of a row share a weight of one, and a held-out row has none

    def __len__(self) -> int:
        return len(self.trusted)

    def __getitem__(self, rows: np.ndarray | slice) -> "Labels":
        return Labels(self.sources, self.votes[rows], self.trusted[rows], self.weights[rows])

    @cached_property
    def tally(self) -> sparse.csr_array:
        """Rows by classes: the votes for each."""
        return self.votes @ one_hot(self.sources.label, self.sources.classes)

    @cached_property
    def named(self) -> sparse.csr_array:
        """Rows by classes: the votes, and a trusted label above them all."""
        return self.tally + len(self.sources.label) * one_hot(self.trusted, self.sources.classes)


def one_hot(labels: np.ndarray, width: int) -> sparse.csr_array:
    """Rows by `width`, with a 1 at each label. A label of -1 leaves its row empty."""
    known = labels >= 0
    starts = np.concatenate([[0], np.cumsum(known)]).astype(np.int32)
    entries = np.ones(starts[-1], np.float32), labels[known].astype(np.int32), starts
    return sparse.csr_array(entries, shape=(len(labels), width))


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """Each row times its factor; a factor of zero leaves the row empty."""
    scaled = matrix.astype(np.float32)
    scaled.data *= np.repeat(factors, np.diff(scaled.indptr))
    scaled.eliminate_zeros()
    return scaled
