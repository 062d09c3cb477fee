"""Which row of a run each answer belongs to, and which answers the run has not learned from yet."""

import os
from dataclasses import dataclass
from pathlib import Path

from labelmend import store
from labelmend.runs.answers import ANSWERS_FILE, Answer, read_answers
from labelmend.runs.run import APPLIED_FILE
from labelmend.store.schemas import AppliedAnswer


def note_applied(run: Path, answers: list[Answer], placed: dict[int, Answer]) -> None:
    """Record the answers that a run was made with, and where each one's row is now, if anywhere."""
    rows = {answer: row for row, answer in placed.items()}
    notes = [AppliedAnswer(a.row, a.key, a.label or "", rows.get(a)) for a in answers]
    store.write_json(run / APPLIED_FILE, notes)


def share_log(old: Path, new: Path) -> None:
    """Give the folder that is to replace `old` the very same log, so that an answer given meanwhile is in both."""
    if not old.exists():
        return
    log, own = old / ANSWERS_FILE, new / ANSWERS_FILE
    earlier = log.read_bytes() if log.exists() else b""
    if own.exists():
        own.write_bytes(earlier + own.read_bytes())
        return
    log.open("ab").close()
    try:
        os.link(log, own)
    except (OSError, TypeError):  # a file system with no hard links
        store.copy(log, own)


@dataclass(frozen=True)
class AppliedAnswers:
    """What a run knows of its answers."""

    moved: dict[tuple[int, str], int | None]  # from an applied answer's row and key to its row now
    applied: dict[int, str]  # labels by row

    @classmethod
    def of(cls, run: Path) -> "AppliedAnswers":
        notes = store.read_json(run / APPLIED_FILE, list[AppliedAnswer])
        return cls(
            {(note.row, note.key): note.now_at for note in notes},
            {note.now_at: note.label for note in notes if note.now_at is not None},
        )

    def standing(self, run: Path, keys: dict[int, int]) -> dict[int, Answer]:
        """The log's answers by their row in the run, oldest first.

        One that came while the table was being cleaned in another order contradicts `keys`, and waits for Apply.
        """
        standing = {}
        for answer in read_answers(run):
            key = int(answer.key, 16)
            row = self.moved.get((answer.row, answer.key), answer.row if keys.get(answer.row, key) == key else None)
            if row is not None:
                standing[row] = answer
        return standing

    def pending(self, standing: dict[int, Answer]) -> int:
        """How many rows were answered, or answered otherwise, or had their answer taken back, since the run."""
        labels = {row: answer.label for row, answer in standing.items()}
        return sum(labels.get(row) != self.applied.get(row) for row in labels.keys() | self.applied.keys())
