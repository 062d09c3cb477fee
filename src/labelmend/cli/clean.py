"""`labelmend clean` and `labelmend decide`"""

from shlex import quote
from typing import Any

import labelmend
from labelmend.cli.options import EXTRAS, OPTIONS, READING, RUNNING, Data, OutputFolder, Run, say, takes
from labelmend.errors import InputError


@takes(*OPTIONS, *EXTRAS, *READING, *RUNNING)
def clean(data: Data, output: OutputFolder, **options: Any) -> None:
    """Find and correct wrong labels."""
    say(
        repr(labelmend.clean(data, output=output, **options)),
        f"Wrote {output}. Open its report.html, then check rows with: labelmend review {quote(output)}",
    )


@takes("min_confidence")
def decide(run: Run, **options: Any) -> None:
    """Make a finished run's fixes bolder or more cautious."""
    if not options:
        raise InputError("nothing to decide by: give --min-confidence")
    say(repr(labelmend.open_run(run).decide(**options)))
