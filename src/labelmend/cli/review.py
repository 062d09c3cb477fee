"""`labelmend review`"""

import sys
from shlex import quote
from typing import Annotated, Any

from typer import Option

import labelmend
from labelmend.cli.options import RUNNING, Run, say, takes
from labelmend.errors import InputError


@takes("sheet", "encoding", *RUNNING)
def review(
    run: Run,
    port: Annotated[int | None, Option(metavar="N", min=0, max=65535, help="The page's port on this machine.")] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    export: Annotated[str | None, Option(metavar="FILE", help="Write the next rows as a spreadsheet.")] = None,
    rows: Annotated[int | None, Option(metavar="N", help="How many rows to export; by default, 200.")] = None,
    filled: Annotated[
        str | None, Option("--import", metavar="FILE", help="Read a spreadsheet's answers, and apply them.")
    ] = None,
    new_classes: Annotated[bool, Option("--new-classes", help="Let imported answers name new classes.")] = False,
    apply: Annotated[bool, Option("--apply", help="Apply the answers so far, without opening the page.")] = False,
    **options: Any,
) -> None:
    """Check rows in a local page or a spreadsheet, and let labelmend correct the rest."""
    reading, overwrite = options.pop("reading", None), options.pop("overwrite", False)
    if export is not None and (filled is not None or apply):
        raise InputError("--export starts a round, and --import or --apply ends one: give one of them")
    if rows is not None and export is None:
        raise InputError("--rows is the size of a spreadsheet: name its file with --export")
    if export is not None:
        count = labelmend.open_review(run).export(
            export, overwrite=overwrite, **({} if rows is None else {"rows": rows})
        )
        say(
            f"Wrote {count:,} rows to {export}. Under 'answer', type keep, accept or a class, from the top down.",
            f"Then run: labelmend review {quote(run)} --import {quote(export)}",
        )
    elif filled is not None or apply:
        opened = labelmend.open_review(run)
        if filled is not None:
            say(f"Stored {opened.import_answers(filled, new_classes=new_classes, reading=reading):,} answers.")
        say(repr(opened.apply(**options)), f"Updated {run}.")
    else:
        labelmend.serve_review(run, port=port, browser=browser and sys.stderr.isatty(), **options)
