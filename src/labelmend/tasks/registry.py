"""The tasks. A task is a kind of label, and a table gets the first one that accepts its labels."""

from typing import Protocol

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.labels.ballots import LabelCounts
from labelmend.labels.classes import Classes
from labelmend.model.crossfit import CrossFit
from labelmend.tasks.judge import Judge
from labelmend.tasks.multiclass import Multiclass


class Task(Protocol):
    name: str  # as a run stores it

    def accepts(self, label_counts: LabelCounts) -> bool:
        """Whether the labels, as the sources spell them, are of this kind."""

    def parse(self, label_counts: LabelCounts, checked: set[str], column: str, cased: set[str]) -> Classes:
        """Number the labels, or refuse them. `checked` are the trusted ones, and `cased` the keys that keep case."""

    def judge(self, fitted: CrossFit, classes: Classes, sizes: np.ndarray) -> Judge:
        """Add the safeguards to a fitted model."""

    def decide(self, verdicts: pl.DataFrame, min_confidence: float) -> pl.DataFrame:
        """Add `action`, and `clean`, the number of the label to use."""

    def columns(self, decided: pl.DataFrame, classes: Classes) -> pl.DataFrame:
        """The five columns that the user gets."""


TASKS: list[Task] = [Multiclass()]


def task_for(label_counts: LabelCounts) -> Task:
    return next(task for task in TASKS if task.accepts(label_counts))


def task_named(name: str) -> Task:
    for task in TASKS:
        if task.name == name:
            return task
    raise InputError(f"the task '{name}' is from a newer labelmend: upgrade to open it")
