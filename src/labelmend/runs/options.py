"""What the user asked for."""

from dataclasses import dataclass, field, replace
from typing import Any

from labelmend.errors import InputError
from labelmend.messages import check_at_least
from labelmend.tables import Reading, Table
from labelmend.tasks.decisions import MIN_CONFIDENCE

METHODS = ("auto", "polish")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `clean`, which `labelmend.clean` describes."""

    label: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    feature: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    id: str | None = None
    group: str | None = None
    trusted: str | None = None
    trusted_random: bool = False
    holdout: str | None = None
    encoder: str | None = None
    builtin: bool = True
    assume_noise: bool = False
    method: str = "auto"
    min_confidence: float = MIN_CONFIDENCE
    alpha: float | None = None
    depth: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"--method is '{self.method}': choose from {', '.join(METHODS)}")
        check_confidence(self.min_confidence)
        check_at_least("--seed", self.seed, 0)
        if self.trusted_random and not self.trusted:
            raise InputError("--trusted-random describes the trusted rows: name their column with --trusted")

    @property
    def jobs(self) -> list[str]:
        """The columns that have a job other than being a feature."""
        return [*self.label, *(name for name in (self.id, self.group, self.trusted, self.holdout) if name is not None)]

    @property
    def columns(self) -> list[str]:
        return [*self.jobs, *self.text, *self.feature, *self.ignore]

    def spelled_as(self, table: Table) -> "Options":
        """The options with each column named as the table names it."""
        names: dict[str, Any] = {}
        for option in ("label", "text", "feature", "ignore"):
            names[option] = list(dict.fromkeys(map(table.column, getattr(self, option))))
        for option in ("id", "group", "trusted", "holdout"):
            names[option] = None if getattr(self, option) is None else table.column(getattr(self, option))
        options = replace(self, **names)
        answers = [*options.label, options.trusted]
        for name in [*options.text, *options.feature, options.group, options.holdout, options.id]:
            if name is not None and name in answers:
                raise InputError(f"column '{name}' holds labels, so it cannot have another job: name another")
        return options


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


def check_confidence(min_confidence: float) -> None:
    if not 0 <= min_confidence <= 1:
        raise InputError(f"--min-confidence is {min_confidence}: give a probability, from 0 to 1")


def as_list(names: Any) -> list[str]:
    """A column's name, several, or None, as a list."""
    if names is None:
        return []
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]
