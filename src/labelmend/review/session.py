"""A run as review sees it at one moment. Its folder may be replaced at any time, by Apply or by a rerun."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.labels.classes import class_key
from labelmend.review.queue import fair_draws
from labelmend.review.sheets import Ticket
from labelmend.review.similarity import SimilarityIndex
from labelmend.runs.answers import ANSWERS_FILE, Answer, append_answers
from labelmend.runs.applied import AppliedAnswers
from labelmend.runs.run import SETTINGS_FILE, Run

T = TypeVar("T")

TRIES, PAUSE_SECONDS = 20, 0.05


def with_retries(action: Callable[[], T]) -> T:
    """Try again for a moment if the folder is missing, as it is between the two renames that replace it."""
    for _ in range(TRIES):
        try:
            return action()
        except (FileNotFoundError, InputError):
            time.sleep(PAUSE_SECONDS)
    return action()


def stamp(path: Path) -> tuple[float, int] | None:
    """What changes when a file does."""
    return ((status := path.stat()).st_mtime, status.st_size) if path.exists() else None


@dataclass(frozen=True, eq=False)
class ReviewSession:
    run: Run
    applied: AppliedAnswers
    version: object

    @classmethod
    def open(cls, folder: Path) -> "ReviewSession":
        version, run = stamp(folder / SETTINGS_FILE), Run.open(folder)
        _ = run.preview.verdicts, run.preview.cells  # read now, while they belong to these settings
        return cls(run, AppliedAnswers.of(folder), version)

    @property
    def current(self) -> bool:
        return self.version == stamp(self.run.folder / SETTINGS_FILE)

    @property
    def answers(self) -> dict[int, Answer]:
        """The answers that stand, by row, oldest first."""
        return with_retries(lambda: _standing(self, stamp(self.run.folder / ANSWERS_FILE)))

    @property
    def classes(self) -> list[str]:
        """The run's classes, and the new ones that answers name."""
        names = [*self.run.settings.classes.names, *(answer.label or "" for answer in self.answers.values())]
        return list({class_key(name): name for name in reversed(names)}.values())[::-1]

    @cached_property
    def similarity(self) -> SimilarityIndex:
        return SimilarityIndex.of(self.run)

    @cached_property
    def keys(self) -> dict[int, int]:
        """Of the preview's rows."""
        return dict(self.run.preview.verdicts.select("row", "key").iter_rows())

    def key(self, row: int) -> int:
        rows = self.run.verdicts.rows
        if not 0 <= row < rows:
            raise InputError(f"the run has no row {row}: give one from 0 to {rows - 1}")
        return self.keys[row] if row in self.keys else self.run.verdicts.slice(row, 1, ["key"]).item()

    def find(self, tickets: list[Ticket]) -> list[Ticket]:
        """The tickets with their rows' present places, since the table may have been cleaned again in another order."""
        lost = [ticket for ticket in tickets if self.keys.get(ticket.row) != ticket.key]
        wanted, verdicts = np.array([ticket.key for ticket in lost], np.uint64), self.run.verdicts
        free: dict[int, set[int]] = {ticket.key: set() for ticket in lost}
        start = 0
        for block in range(len(verdicts) if lost else 0):
            keys = verdicts.read(block, ["key"])["key"].to_numpy()
            for at in np.flatnonzero(np.isin(keys, wanted)):
                free[int(keys[at])].add(start + int(at))
            start += len(keys)
        moved: dict[Ticket, Ticket] = {}
        for ticket in lost:
            if not (rows := free[ticket.key]):
                raise InputError(f"the row of ticket {ticket} is not in this run: give the run that it came from")
            if ticket.row not in rows:
                untaken = rows - {other.row for other in [*tickets, *moved.values()] if other.key == ticket.key}
                moved[ticket] = replace(ticket, row=min(untaken or rows))
        return [moved.get(ticket, ticket) for ticket in tickets]

    def record(self, labels: Mapping[Ticket, str | None]) -> None:
        """Put answers on disk. None takes a row's answer back."""
        standing, columns = self.answers, tuple(self.run.settings.key_columns)
        spellings = {class_key(name): name for name in self.classes}
        fair = set(fair_draws(self.run.preview.verdicts, [*standing, *(ticket.row for ticket in labels)]).tolist())
        answers = []
        for ticket, label in labels.items():
            earlier, key = standing.get(ticket.row), f"{ticket.key:016x}"
            if earlier and (label is None or (earlier.row, earlier.key) != (ticket.row, key)):
                answers.append(replace(earlier, label=None))
            if label is not None:
                random = (ticket.random and ticket.row in fair) or (earlier is not None and earlier.random)
                answers.append(Answer(ticket.row, key, columns, spellings.get(class_key(label), label), random))
        with_retries(lambda: append_answers(self.run.folder, answers))

    def rows(self, rows: list[int]) -> pl.DataFrame:
        """The preview's verdicts on these rows, in this order."""
        wanted = pl.DataFrame({"row": rows}, {"row": pl.Int64})
        return wanted.join(self.run.preview.verdicts, on="row", maintain_order="left")


@lru_cache(1)
def _standing(session: ReviewSession, log_version: object) -> dict[int, Answer]:
    answers = session.applied.standing(session.run.folder, session.keys)
    session.run.folder.stat()  # a missing folder is not an empty log
    return answers
