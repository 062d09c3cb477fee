"""The task of one class a row."""

from collections import Counter

import numpy as np
import polars as pl

from labelmend.labels.ballots import Spoken
from labelmend.labels.classes import Classes, class_key
from labelmend.model.crossfit import Outcome
from labelmend.tasks.decisions import decide, output_columns
from labelmend.tasks.judge import Judge

OPPOSITES = {"1": "0", "0": "1", "true": "false", "false": "true", "yes": "no", "no": "yes"}


class Multiclass:
    name = "multiclass"

    def accepts(self, spoken: Spoken) -> bool:
        return True

    def parse(self, spoken: Spoken, checked: set[str], column: str, cased: set[str]) -> Classes:
        """The noisy labels' spellings come first, whatever the checked rows use."""
        given = sum(spoken.values(), Counter[str]())
        counts = Counter(dict.fromkeys(checked, 0) | given) if given else given
        if len(spoken) > 1 and len(keys := {class_key(name) for name in counts}) == 1:  # rules that all say one class
            counts[OPPOSITES.get(keys.pop(), f"not {counts.most_common(1)[0][0]}")] = 0
        return Classes.from_counts(counts, column, cased)

    def judge(self, outcome: Outcome, classes: Classes, sizes: np.ndarray) -> Judge:
        return Judge.of(outcome, classes, sizes)

    def decide(self, verdicts: pl.DataFrame, min_confidence: float) -> pl.DataFrame:
        return decide(verdicts, min_confidence)

    def columns(self, decided: pl.DataFrame, classes: Classes) -> pl.DataFrame:
        return output_columns(decided, classes)
