"""The task of one class a row."""

from collections import Counter

import numpy as np
import polars as pl

from labelmend.labels.ballots import LabelCounts
from labelmend.labels.classes import Classes, class_key
from labelmend.model.crossfit import CrossFit
from labelmend.tasks.decisions import decide, output_columns
from labelmend.tasks.judge import Judge

OPPOSITES = {"1": "0", "0": "1", "true": "false", "false": "true", "yes": "no", "no": "yes"}


class Multiclass:
    name = "multiclass"

    def accepts(self, label_counts: LabelCounts) -> bool:
        return True

    def parse(self, label_counts: LabelCounts, checked: set[str], column: str, cased: set[str]) -> Classes:
        """The noisy labels' spellings come first, whatever the checked rows use."""
        given = sum(label_counts.values(), Counter[str]())
        counts = Counter(dict.fromkeys(checked, 0) | given) if given else given
        if (
            len(label_counts) > 1 and len(keys := {class_key(name) for name in counts}) == 1
        ):  # rules that all say one class
            counts[OPPOSITES.get(keys.pop(), f"not {counts.most_common(1)[0][0]}")] = 0
        return Classes.from_counts(counts, column, cased)

    def judge(self, fitted: CrossFit, classes: Classes, sizes: np.ndarray) -> Judge:
        return Judge.of(fitted, classes, sizes)

    def decide(self, verdicts: pl.DataFrame, min_confidence: float) -> pl.DataFrame:
        return decide(verdicts, min_confidence)

    def columns(self, decided: pl.DataFrame, classes: Classes) -> pl.DataFrame:
        return output_columns(decided, classes)
