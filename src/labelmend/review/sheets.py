"""A round of review as a spreadsheet, which may come back sorted, filtered or in another format."""

import re
from dataclasses import dataclass

import polars as pl

from labelmend.errors import InputError
from labelmend.labels.classes import Classes, class_key
from labelmend.tables import Table, as_text

ANSWER, GIVEN, SUGGESTED, TICKET = "answer", "given_label", "suggested_label", "ticket"
SHORTHANDS = {"keep": GIVEN, "accept": SUGGESTED}

_TICKET = re.compile(r"([rt])(\d{1,15})-([0-9a-f]{16})")


@dataclass(frozen=True)
class Ticket:
    """What ties a line of the sheet to its row. It begins with a letter, so no spreadsheet takes it for a number."""

    row: int
    key: int
    random: bool

    def __str__(self) -> str:
        return f"{'r' if self.random else 't'}{self.row}-{self.key:016x}"


def read_sheet(table: Table, classes: Classes, *, new_classes: bool) -> dict[Ticket, str]:
    """The label on each line that has an answer. Any fault refuses the whole sheet."""
    names = [TICKET, ANSWER, GIVEN, SUGGESTED]
    cells = table.read([table.column(name) for name in names])
    lines = pl.DataFrame([as_text(part).str.strip_chars().alias(name) for part, name in zip(cells, names, strict=True)])
    known, labels = set(map(class_key, classes.names)), dict[Ticket, str]()
    for line in lines.filter(pl.col(ANSWER) != "").iter_rows(named=True):
        answer, found = line[ANSWER], _TICKET.fullmatch((line[TICKET] or "").lower())
        if not found:
            raise InputError(
                f"column '{TICKET}' of {table.name} holds '{line[TICKET] or ''}' beside the answer '{answer}': "
                "leave that column as it was exported"
            )
        label = answer
        if class_key(answer) not in known and class_key(answer) in SHORTHANDS:
            label = line[SHORTHANDS[class_key(answer)]]
            if not label:
                raise InputError(
                    f"column '{ANSWER}' of {table.name} holds '{answer}' for a row with no label: name one"
                )
        if class_key(label) not in known and not new_classes:
            raise InputError(
                f"column '{ANSWER}' of {table.name} holds {unknown_class(label, classes)}, or pass --new-classes"
            )
        ticket = Ticket(int(found[2]), int(found[3], 16), found[1] == "r")
        if class_key(labels.setdefault(ticket, label)) != class_key(label):
            raise InputError(
                f"{table.name} answers ticket {ticket} with both '{labels[ticket]}' and '{label}': keep one"
            )
    return labels


def unknown_class(label: str, classes: Classes) -> str:
    from difflib import get_close_matches

    hint = "".join(f" (did you mean '{name}'?)" for name in get_close_matches(label, classes.names, 1))
    return f"'{label}', which is not a class{hint}: correct it"
