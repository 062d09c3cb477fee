"""From the labels as people typed them to numbered classes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.store import schemas, stored
from labelmend.tables.values import as_text

MAX_CLASSES = 5_000
CONTINUOUS_VALUES = 20  # more distinct fractions than this, most of them seen once or twice, are a measurement

_WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,]0$")
_SYMBOL = re.compile(r".|(?:([a-z])[/|]?\1 ?)+", re.IGNORECASE)
_FRACTION = re.compile(r"-?\d*[.,]\d+(e[-+]?\d+)?")


def class_key(spelling: str, *, cased: bool = False) -> str:
    """What the spellings of one class share. Symbols keep their case: single letters, and pairs as in genotypes."""
    key = " ".join(unicodedata.normalize("NFKC", spelling).split())
    return _WHOLE_NUMBER.sub(r"\1", key if cased or _SYMBOL.fullmatch(key) else key.casefold())


def count_labels(cells: pl.Series) -> Counter[str]:
    """Count each spelling in one batch of a label column. Counters of several batches add up."""
    if cells.dtype.is_nested():
        raise InputError(f"column '{cells.name}' holds several values a row: labelmend needs one label a row")
    counts = as_text(cells).drop_nulls().alias("label").value_counts()
    return Counter({spelling: count for spelling, count in counts.iter_rows() if spelling.strip()})


@stored(schemas.Classes)
@dataclass(frozen=True)
class Classes:
    """The classes in a fixed order, each named by its commonest spelling."""

    names: list[str]
    merged: dict[str, list[str]]  # a class's other spellings, where it has any

    @classmethod
    def from_counts(cls, counts: Counter[str], column: str, cased: Collection[str] = ()) -> "Classes":
        """Merge spellings into classes, and refuse a column that does not hold classes.

        Spellings whose key is in `cased` stay apart if they differ by case.
        """
        spellings: dict[str, list[str]] = defaultdict(list)
        for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], len(spelling), spelling)):
            spellings[class_key(spelling, cased=class_key(spelling) in cased)].append(spelling)
        _check_classes({key: sum(counts[s] for s in group) for key, group in spellings.items()}, column)
        groups = [spellings[key] for key in sorted(spellings)]
        return cls([group[0] for group in groups], {group[0]: group[1:] for group in groups if group[1:]})

    def __len__(self) -> int:
        return len(self.names)

    def find(self, spelling: str) -> int:
        """The number of a label's class, or -1."""
        return self._numbers.get(class_key(spelling, cased=True), self._numbers.get(class_key(spelling), -1))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        numbered = list(enumerate(self.names))[::-1]
        return {class_key(name, cased=cased): number for cased in (False, True) for number, name in numbered}

    def with_others(self, spellings: Iterable[str]) -> "Classes":
        """These classes, and after them the spellings that are of none."""
        others = {class_key(name): name for name in sorted(spellings, reverse=True) if self.find(name) < 0}
        return Classes([*self.names, *(others[key] for key in sorted(others))], self.merged)

    def encode(self, cells: pl.Series) -> np.ndarray:
        """Each cell's class number, or -1 where it is empty or of no known class."""
        text = as_text(cells)
        seen = text.drop_nulls().unique()
        codes = pl.Series(list(map(self.find, seen)), dtype=pl.Int32)
        return text.replace_strict(seen, codes, default=-1, return_dtype=pl.Int32).to_numpy(writable=True)

    def decode(self, codes: np.ndarray) -> pl.Series:
        """The classes' names; null for -1."""
        return pl.Series([*self.names, None], dtype=pl.String).gather(np.where(codes < 0, len(self), codes))


def _check_classes(sizes: dict[str, int], column: str) -> None:
    if not sizes:
        raise InputError(f"column '{column}' holds no labels: name the column that does")
    if len(sizes) == 1:
        raise InputError(f"column '{column}' holds one class, '{next(iter(sizes))}': give rows of two or more")
    fractions = [key for key in sizes if _FRACTION.fullmatch(key)]
    rare = sum(sizes[key] <= 2 for key in fractions)
    if len(fractions) > CONTINUOUS_VALUES and rare > len(sizes) / 2:
        raise InputError(
            f"column '{column}' holds continuous values such as {fractions[0]}: cut them into classes first"
        )
    lists = [key for key in sizes if re.fullmatch(r"""\[(['"].*['"]|\d+(, ?\d+)*)\]""", key)]
    if len(lists) > len(sizes) / 2 and any("," in key for key in lists):
        raise InputError(f"column '{column}' holds lists such as {lists[-1]}: labelmend needs one label a row")
    if len(sizes) > MAX_CLASSES:
        raise InputError(
            f"column '{column}' holds {len(sizes):,} classes, over the limit of {MAX_CLASSES:,}: "
            "check that it is the label, or clean one branch of the classes at a time"
        )
