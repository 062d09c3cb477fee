"""`labelmend.open_review`: check some rows of a run, and let it correct the rest."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from labelmend.api.clean import CleanResult
from labelmend.api.runs import apply_answers
from labelmend.errors import InputError
from labelmend.labels.classes import class_key
from labelmend.messages import check_at_least
from labelmend.parallel import start_workers
from labelmend.review.changes import Changes, Snapshot
from labelmend.review.queue import next_rows
from labelmend.review.session import ReviewSession, with_retries
from labelmend.review.sheets import ANSWER, GIVEN, SUGGESTED, TICKET, Ticket, read_sheet, unknown_class
from labelmend.runs.preview import ROUND_ROWS
from labelmend.runs.run import KIND
from labelmend.store import Location, open_folder
from labelmend.tables import Data, Reading, as_text, open_table, write_frame
from labelmend.tables.headers import name_key
from labelmend.tables.values import from_objects

SHEET_CHARACTERS = 10_000  # of a cell: a spreadsheet holds little more


class Review:
    """The review of one run. Get one from `labelmend.open_review`.

    Rows are named by their place in the table, from 0. Answers are kept in the run's folder, so the page, a
    spreadsheet and Python can be mixed freely.
    """

    def __init__(self, run: CleanResult | Location) -> None:
        self._source = run if isinstance(run, CleanResult) else open_folder(run, KIND).absolute()
        if "://" in str(self.folder):
            raise InputError(f"{self.folder} is remote, where answers cannot be added safely: review a local copy")
        self._desk = ReviewSession.open(self.folder)
        self._drawn: set[int] = set()  # the keys of the rows that `queue` drew at random

    @property
    def folder(self) -> Path:
        return self._source.folder if isinstance(self._source, CleanResult) else self._source

    @property
    def session(self) -> ReviewSession:
        if self._desk.run.folder != self.folder or not self._desk.current:
            self._desk = with_retries(lambda: ReviewSession.open(self.folder))
        return self._desk

    @property
    def answers(self) -> dict[int, str | None]:
        """The label of each answered row, oldest first."""
        return {row: answer.label for row, answer in self.session.answers.items()}

    def queue(self, rows: int = ROUND_ROWS) -> pl.DataFrame:
        """The next rows to check, in order; fewer than asked for if the answers must first be applied.

        The columns are `row`, the id and features as text, `given_label`, `suggested_label`, `error_probability`,
        `reason`, and `random`, which marks the sample for the noise estimate.
        """
        check_at_least("--rows", rows, 1)
        session = self.session
        settings, preview = session.run.settings, session.run.preview
        queue = next_rows(preview.verdicts, session.answers, rows)
        self._drawn |= {session.keys[row] for row, random in queue.items() if random}
        verdicts = session.rows(list(queue))
        decided = settings.output_columns(verdicts)
        ours = {
            GIVEN: settings.classes.decode(verdicts["given"].to_numpy()),
            SUGGESTED: decided["suggested_label"],
            "error_probability": decided["error_probability"].round(3),
            "reason": decided["reason"],
            "random": pl.Series(list(queue.values()), dtype=pl.Boolean),
        }
        shown = [column.name for column in settings.columns if column.role != "vector"]
        names = [*filter(None, [settings.options.id]), *shown] if shown else preview.cells.columns
        vectors = {column.name for column in settings.columns if column.role == "vector"}
        cells = preview.text(verdicts["at"], [name for name in dict.fromkeys(names) if name not in vectors])
        taken = {"row", ANSWER, TICKET, *ours}
        theirs = {f"{c.name} (yours)" if name_key(c.name) in set(map(name_key, taken)) else c.name: c for c in cells}
        return pl.DataFrame({"row": verdicts["row"]} | theirs | ours)

    def answer(self, labels: Mapping[int, Any], *, new_classes: bool = False) -> None:
        """Store the true label of each of some rows. None takes an answer back.

        A label that is not a class is taken for a slip, unless `new_classes` is true.
        """
        session = self.session
        spelled = as_text(from_objects("label", list(labels.values()), pl.String())).str.strip_chars().replace("", None)
        known = set(map(class_key, session.classes))
        for label in spelled.drop_nulls():
            if class_key(label) not in known and not new_classes:
                fault = unknown_class(label, session.run.settings.classes)
                raise InputError(f"an answer is {fault}, or pass new_classes=True")
        keys = {int(row): session.key(int(row)) for row in labels}
        tickets = [Ticket(row, key, key in self._drawn) for row, key in keys.items()]
        session.record(dict(zip(tickets, spelled, strict=True)))

    def export(self, file: Location, *, rows: int = ROUND_ROWS, overwrite: bool = False) -> int:
        """Write the next rows as a spreadsheet with an empty column `answer`, and return how many there are."""
        queue, keys = self.queue(rows), self.session.keys
        tickets = [str(Ticket(row, keys[row], random)) for row, random in queue.select("row", "random").iter_rows()]
        if not tickets:
            raise InputError(f"{self.folder} has no more rows to check: apply the answers, which may bring up others")
        sheet = queue.drop("random").with_columns(
            pl.col("row") + 1, pl.selectors.string().str.slice(0, SHEET_CHARACTERS)
        )
        sheet.insert_column(sheet.get_column_index(SUGGESTED) + 1, pl.Series(ANSWER, [None] * len(sheet), pl.String))
        write_frame(sheet.with_columns(pl.Series(TICKET, tickets)), file, overwrite=overwrite)
        return len(sheet)

    def import_answers(self, sheet: Data, *, new_classes: bool = False, reading: Reading | None = None) -> int:
        """Store the answers of an exported sheet, and return how many there are. Call `apply` next.

        An answer is a class, "keep" for the given label or "accept" for the suggested one. A blank is a skip.
        """
        session, table = self.session, open_table(sheet, expect=[TICKET, ANSWER], reading=reading)
        labels = read_sheet(table, session.run.settings.classes, new_classes=new_classes)
        if not labels:
            raise InputError(
                f"column '{ANSWER}' of {table.name} is empty: fill it with a class, keep or accept, and save"
            )
        session.record(dict(zip(session.find(list(labels)), labels.values(), strict=True)))
        return len(labels)

    def apply(self, *, jobs: int | None = None, scheduler: Any = None) -> Changes:
        """Clean the table again with the answers as trusted labels, replacing the run's files."""
        name = hashlib.sha256(str(self.folder.resolve()).encode()).hexdigest()[:16]
        try:
            with FileLock(Path(tempfile.gettempdir(), f"labelmend-{name}.lock"), timeout=0):
                run = self.session.run
                before = Snapshot.of(run)
                with start_workers(jobs, scheduler) as workers:
                    run.check_unchanged(workers)
                    run = apply_answers(run, workers)
                changes = before.changes(run)
        except Timeout:
            raise InputError(f"the answers of {self.folder} are being applied already: wait for that to end") from None
        if isinstance(self._source, CleanResult):
            self._source.refresh(run)
        return changes

    def __repr__(self) -> str:
        session = self.session
        pending = session.applied.pending(session.answers)
        return f"Review of {self.folder}: {len(session.answers):,} answers, {pending:,} to apply"


def open_review(run: CleanResult | Location) -> Review:
    """Check rows of a run from Python, as `labelmend review` does in a page.

    Parameters
    ----------
    run
        A run's folder, or the result of `labelmend.clean`, which `Review.apply` then brings up to date.

    Examples
    --------
    >>> import labelmend
    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True).frame
    >>> result = labelmend.clean(flowers, label="target")
    >>> review = labelmend.open_review(result)
    >>> review.answer({row: flowers["target"][row] for row in review.queue(20)["row"]})
    >>> changes = review.apply()
    >>> result.summary["actions"]["trusted"]
    20
    """
    return Review(run)
