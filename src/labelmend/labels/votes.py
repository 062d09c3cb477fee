"""What the label sources said, in memory that grows with the votes and not with rows times sources."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from labelmend.features.sparse import one_hot

COPY_AGREEMENT = 0.85  # past this share of identical votes, two sources begin to count as one


@dataclass(frozen=True)
class Sources:
    """The label sources. A *ballot* is one thing that one source ever says; ballots are sorted by source.

    Votes are a sparse matrix of rows by ballots.
    """

    names: list[str]
    source: np.ndarray  # of each ballot
    label: np.ndarray  # of each ballot
    classes: int

    @cached_property
    def one_sided(self) -> np.ndarray:
        """Whether each source only ever says one class. Such a rule tells as much by its silence."""
        return np.bincount(self.source, minlength=len(self.names)) == 1

    @cached_property
    def unnamed(self) -> int:
        """Of two classes, the one that no source ever says; otherwise -1."""
        said = np.unique(self.label)
        return int(1 - said[0]) if self.classes == 2 and len(said) == 1 else -1

    def renumbering(self, other: "Sources") -> sparse.csr_array:
        """The matrix that turns votes of these sources into votes of `other`, leaving out the ballots that it lacks."""
        numbers = {ballot: number for number, ballot in enumerate(other._ballots)}
        return one_hot(np.array([numbers.get(ballot, -1) for ballot in self._ballots]), len(numbers))

    @property
    def _ballots(self) -> list[tuple[str, int]]:
        return [(self.names[source], label) for source, label in zip(self.source, self.label.tolist(), strict=True)]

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

    @classmethod
    def single(cls, given: np.ndarray, classes: int) -> "Labels":
        """One label a row, or -1 for none, from one source. No row is trusted."""
        sources = Sources(["label"], np.zeros(classes, np.int32), np.arange(classes, dtype=np.int32), classes)
        return cls(sources, one_hot(given, classes), np.full(len(given), -1), np.ones(len(given), np.float32))

    def __len__(self) -> int:
        return len(self.trusted)

    def __getitem__(self, rows: np.ndarray | slice) -> "Labels":
        return Labels(self.sources, self.votes[rows], self.trusted[rows], self.weights[rows])

    @cached_property
    def tally(self) -> sparse.csr_array:
        """Rows by classes: the votes for each. If all sources say one class, their silence is a vote for the other."""
        sources = self.sources
        tally = self.votes @ one_hot(sources.label, sources.classes)
        if sources.unnamed < 0:
            return tally
        return tally + one_hot(np.where(np.diff(tally.indptr), -1, sources.unnamed), sources.classes)

    @cached_property
    def voted(self) -> np.ndarray:
        return np.diff(self.tally.indptr) > 0

    @cached_property
    def plurality(self) -> np.ndarray:
        """Each row's most voted class, the first of any that tie; -1 with no vote."""
        tally = self.tally.sorted_indices()
        counts = np.diff(tally.indptr)
        firsts = tally.indptr[:-1][counts > 0]
        if counts.max(initial=0) > 1:
            firsts = np.lexsort((-tally.data, np.repeat(np.arange(len(self)), counts)))[firsts]
        given = np.full(len(self), -1, np.int32)
        given[counts > 0] = tally.indices[firsts]
        return given

    @cached_property
    def tied(self) -> np.ndarray:
        """Whether several classes have a row's most votes."""
        tally, counts = self.tally, np.diff(self.tally.indptr)
        if counts.max(initial=0) < 2:
            return np.zeros(len(self), np.bool_)
        most = tally.data == np.repeat(tally.max(axis=1).toarray(), counts)
        return np.diff(np.append(0, most.cumsum())[tally.indptr]) > 1

    @cached_property
    def named(self) -> sparse.csr_array:
        """Rows by classes: the votes, and a trusted label above them all."""
        return self.tally + len(self.sources.label) * one_hot(self.trusted, self.sources.classes)
