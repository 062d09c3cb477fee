"""The options of `clean` and `train`, each declared once, with its default and its help.

The command's options and the stored settings are made from these. Tests hold the Python signatures and the reference
pages to them. This module imports nothing heavy, so that `--help` stays quick.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from labelmend.errors import InputError
from labelmend.messages import check_at_least

METHODS = ("auto", "polish")
COLUMN = "COL"
MIN_CONFIDENCE = 0.25


def option(default: Any, value: str | None, help: str) -> Any:
    """`value` is what the help calls the option's value; a flag has none."""
    about = {"value": value, "help": help}
    return field(default_factory=list, metadata=about) if default == [] else field(default=default, metadata=about)


@dataclass(frozen=True, kw_only=True)
class Options:
    label: list[str] = option([], COLUMN, "The labels; repeat it for several sources.")
    text: list[str] = option([], COLUMN, "A column of text; may repeat.")
    feature: list[str] = option([], COLUMN, "A feature column; may repeat.")
    ignore: list[str] = option([], COLUMN, "A column to leave out; may repeat.")
    id: str | None = option(None, COLUMN, "The column that identifies a row.")
    group: str | None = option(None, COLUMN, "Keep each group in one cross-validation fold.")
    trusted: str | None = option(None, COLUMN, "Checked labels; empty elsewhere.")
    trusted_random: bool = option(False, None, "The trusted rows are a random sample.")
    holdout: str | None = option(None, COLUMN, "Marks test rows: never learned from or fixed.")
    encoder: str | None = option(None, "NAME", "A sentence encoder's name or folder.")
    builtin: bool = option(True, None, "Use labelmend's own models too, beside your probabilities.")
    assume_noise: bool = option(False, None, "Each row has one right label, and some given ones are wrong.")
    method: str = option("auto", "auto|polish", "'polish' (Guo et al.) takes --alpha and --depth.")
    min_confidence: float = option(MIN_CONFIDENCE, "P", "How probable a new label must be; at 1, only suggest.")
    alpha: float | None = option(None, "A", "How much the graph adds to an entity's weight of 1.")
    depth: int | None = option(None, "N", "The most edges on a path that adds to a weight.")
    seed: int = option(0, "N", "The same seed gives the same result.")

    @classmethod
    def of(cls, arguments: Mapping[str, Any], **others: Any) -> "Options":
        """From the `locals()` of a public function. Arguments that are not options are left out."""
        given = {**arguments, **others}
        lists: dict[str, Any] = {own.name: as_list(given.get(own.name)) for own in fields(cls) if own.type == list[str]}
        return cls(**{own.name: given[own.name] for own in fields(cls) if own.name in given} | lists)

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

    def spelled_by(self, column: Callable[[str], str]) -> "Options":
        """The options with each column named as a table's `column` method names it."""
        names: dict[str, Any] = {}
        for own in fields(self):
            if own.metadata["value"] == COLUMN and (given := getattr(self, own.name)) is not None:
                names[own.name] = list(dict.fromkeys(map(column, given))) if isinstance(given, list) else column(given)
        options = replace(self, **names)
        answers = [*options.label, options.trusted]
        for name in [*options.text, *options.feature, options.group, options.holdout, options.id]:
            if name is not None and name in answers:
                raise InputError(f"column '{name}' holds labels, so it cannot have another job: name another")
        return options


def check_confidence(min_confidence: float) -> None:
    if not 0 <= min_confidence <= 1:
        raise InputError(f"--min-confidence is {min_confidence}: give a probability, from 0 to 1")


def as_list(names: Any) -> list[str]:
    """A column's name, several, or None, as a list."""
    if names is None:
        return []
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]
