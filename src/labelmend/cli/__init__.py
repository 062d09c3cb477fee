"""The command line: parse arguments, call the library, show the answer.

Commands import the library inside their bodies, so that `--help` loads nothing heavy.
"""

import gc
import os
import sys
from collections.abc import Callable, Sequence

import typer

from labelmend.cli import clean, diffusion, experiments, graph, review, train, weak
from labelmend.cli.options import say
from labelmend.errors import InputError
from labelmend.progress import show_progress

USER_MISTAKE, SYSTEM_FAILURE = 2, 1
GC_THRESHOLD = 500_000  # new objects between collections: more than the imports make

app = typer.Typer(
    help="Find and correct wrong labels, and train good classifiers from noisy ones.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_COMMANDS: list[Callable[..., None]] = [
    *(clean.clean, review.review, clean.decide, train.train, train.predict, weak.weak),
    *(experiments.corrupt, experiments.evaluate, experiments.compare),
]
for command in _COMMANDS:
    app.command()(command)
app.add_typer(graph.app, name="graph")
app.add_typer(diffusion.app, name="diffusion")


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        with show_progress():
            app(arguments, prog_name="labelmend")
    except (InputError, OSError) as error:
        say("labelmend: " + " ".join(str(error).splitlines()))
        sys.exit(USER_MISTAKE if isinstance(error, InputError) else SYSTEM_FAILURE)


def run() -> None:
    """The command, in a process of its own. Start-up and shut-down are most of a small run, so both are cut short."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers fill the cores
    gc.set_threshold(GC_THRESHOLD)
    try:
        main()
    finally:
        gc.freeze()  # spares a last search of every imported object for cycles
