"""From the user's options to named labelers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from labelmend.errors import InputError
from labelmend.labels.classes import class_key
from labelmend.labels.weak.emoticons import Emoticons
from labelmend.labels.weak.lexicon import ENGLISH, Lexicon, read_lexicon
from labelmend.labels.weak.rules import read_rules
from labelmend.tables import Data, as_text

# Given texts, return a label for each, or null. It pickles, and threads may share it.
Labeler = Callable[[pl.Series], pl.Series]


@dataclass(frozen=True)
class Poles:
    """What the user calls the two sentiments."""

    positive: str
    negative: str

    @classmethod
    def of(cls, positive: Any, negative: Any) -> "Poles":
        """Spell each as a cell of its type is read."""
        names = [as_text(pl.Series([value])).fill_null("").item() for value in (positive, negative)]
        if len({"", *map(class_key, names)}) < 3:
            raise InputError(f"--positive is '{names[0]}' and --negative is '{names[1]}': name two different classes")
        return cls(*names)


def choose_labelers(poles: Poles, *, emoticons: bool, lexicon: Data, rules: Data, usual: bool) -> dict[str, Labeler]:
    """The labelers asked for. If there are none, `usual` gives the emoticons and the English dictionary."""
    lexicons = list(lexicon) if isinstance(lexicon, list | tuple) else [] if lexicon is None else [lexicon]
    if usual and not emoticons and not lexicons and rules is None:
        emoticons, lexicons = True, [ENGLISH]
    names = poles.positive, poles.negative
    labelers: dict[str, Labeler] = {"emoticons": Emoticons(*names)} if emoticons else {}
    if lexicons:
        labelers["lexicon"] = Lexicon.of(pl.concat([read_lexicon(data, *names) for data in lexicons]), *names)
    if rules is not None:
        labelers |= read_rules(rules)
    return labelers


def label_texts(labelers: Mapping[str, Labeler], texts: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({name: labeler(texts) for name, labeler in labelers.items()})
