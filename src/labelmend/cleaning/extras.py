"""What a run is given beside its table and its options."""

from dataclasses import dataclass, field
from typing import Any

from labelmend.tables import Reading


@dataclass(frozen=True, kw_only=True)
class Extras:
    """Candidates from outside the table."""

    votes: Any = None  # a table of id, source and label
    graph: Any = None  # a Graph, or its folder
    probabilities: Any = None  # a table with a column for each class, or the names of such columns of the data
    estimator: Any = None
    arrays: Any = None  # the features as the user gave them, if not as a table: what their estimator expects
    vetted: bool = False  # the probabilities are an earlier run's, so need no checking against the labels
    reading: Reading = field(default_factory=Reading)
