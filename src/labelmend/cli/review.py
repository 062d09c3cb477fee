"""`labelmend review`"""

import shlex
import sys
from typing import Annotated

from typer import Option

import labelmend
from labelmend.cli import options as shared
from labelmend.cli.options import say


def review(
    run: shared.Run,
    port: Annotated[int | None, Option(metavar="N", min=0, max=65535, help="The page's port on this machine.")] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    export: Annotated[str | None, Option(metavar="FILE", help="Write the next rows as a spreadsheet.")] = None,
    rows: Annotated[int | None, Option(metavar="N", help="How many rows to export; by default, 200.")] = None,
    filled: Annotated[
        str | None, Option("--import", metavar="FILE", help="Read a spreadsheet's answers, and apply them.")
    ] = None,
    new_classes: Annotated[bool, Option("--new-classes", help="Let imported answers name new classes.")] = False,
    apply: Annotated[bool, Option("--apply", help="Apply the answers so far, without opening the page.")] = False,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Check rows in a local page or a spreadsheet, and let labelmend correct the rest."""
    if export is not None and (filled is not None or apply):
        raise labelmend.InputError("--export starts a round, and --import or --apply ends one: give one of them")
    if rows is not None and export is None:
        raise labelmend.InputError("--rows is the size of a spreadsheet: name its file with --export")
    if export is not None:
        count = labelmend.open_review(run).export(export, overwrite=overwrite, **shared.given(rows=rows))
        say(
            f"Wrote {count:,} rows to {export}. Under 'answer', type keep, accept or a class, from the top down.",
            f"Then run: labelmend review {shlex.quote(run)} --import {shlex.quote(export)}",
        )
    elif filled is not None or apply:
        opened = labelmend.open_review(run)
        if filled is not None:
            reading = labelmend.Reading(sheet=sheet, encoding=encoding)
            say(f"Stored {opened.import_answers(filled, new_classes=new_classes, reading=reading):,} answers.")
        say(repr(opened.apply(jobs=jobs, scheduler=scheduler)), f"Updated {run}.")
    else:
        labelmend.serve_review(run, port=port, browser=browser and sys.stderr.isatty(), jobs=jobs, scheduler=scheduler)
