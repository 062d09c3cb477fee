"""Give a command the options that several commands share, so that they are named and described alike."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from labelmend.errors import InputError
from labelmend.options import Options

Command = Callable[..., None]

Data = Annotated[str, Argument(help="A CSV, TSV, JSON, JSON Lines, Parquet or Excel file, or a folder or glob.")]
Run = Annotated[str, Argument(help="A folder made by 'labelmend clean'.")]
OutputFile = Annotated[
    str, Option("--output", "-o", metavar="FILE", help="The file to write; its ending sets the format.")
]
OutputFolder = Annotated[str, Option("--output", "-o", metavar="FOLDER", help="The folder to create.")]
ResultsFolder = Annotated[
    str | None, Option("--output", "-o", metavar="FOLDER", help="A folder to create for the scores and their plots.")
]
RequiredText = Annotated[list[str], Option("--text", metavar="COL", help="A column of text; may repeat.")]
Positive = Annotated[str, Option("--positive", metavar="VALUE", help="Your name for the positive class.")]
Negative = Annotated[str, Option("--negative", metavar="VALUE", help="Your name for the negative class.")]


def parameter(name: str, kind: Any, value: str | None, help: str, default: object = None) -> inspect.Parameter:
    """An option. One that is not given is None, and is not passed on, so the library's default holds."""
    flag = "--" + name.replace("_", "-")
    flags = f"{flag}/--no-{flag[2:]}" if default is True else flag
    shown = False if default is None or kind is bool else str(default)
    annotation = Annotated[kind | None, Option(flags, metavar=value, help=help, show_default=shown)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _from_field(own: Field[Any]) -> inspect.Parameter:
    default = None if own.type == list[str] else own.default
    return parameter(own.name, own.type, own.metadata["value"], own.metadata["help"], default)


OPTIONS = [own.name for own in fields(Options)]
READING = ["sheet", "no_header", "encoding"]
EXTRAS = ["votes", "graph", "probabilities", "probability"]
WEAK = ["emoticons", "lexicon", "rules"]
RUNNING = ["jobs", "scheduler", "overwrite"]

_SHARED = [
    *map(_from_field, fields(Options)),
    parameter("votes", str, "FILE", "Labels in the long form: id, source, label."),
    parameter("graph", str, "FOLDER", "A knowledge graph, as further evidence."),
    parameter("probabilities", str, "FILE", "Your model's out-of-sample probabilities, a column for each class."),
    parameter("probability", list[str], "COL", "Such a column of DATA, as 'cat' or 'p_cat'; may repeat."),
    parameter("pivot", list[str], "COL", "A column that is alike in every --source; may repeat."),
    parameter("emoticons", bool, None, "Label by emoticons and emoji."),
    parameter("lexicon", list[str], "FILE", "A table of word, and score or label; or 'english'. May repeat."),
    parameter("rules", str, "FILE", "A table of label, and keyword or regex."),
    parameter("sheet", str, "NAME", "The sheet of a workbook to read."),
    parameter("no_header", bool, None, "The file has no header; name columns by number, from 1."),
    parameter("encoding", str, "NAME", "The file's encoding, if it is misread."),
    parameter("jobs", int, "N", "Threads to use; by default, one a core."),
    parameter("scheduler", str, "ADDRESS", "Run on this Dask scheduler."),
    parameter("overwrite", bool, None, "Replace an earlier output."),
]


def takes(*options: str | inspect.Parameter) -> Callable[[Command], Command]:
    """Add options to a command, which gets them in `**options` as the library's keywords.

    An option is a shared one's name, or a `parameter`. Of two with one name, the later stands.
    """
    shared = {own.name: own for own in _SHARED}
    added = {own.name: own for own in (shared[own] if isinstance(own, str) else own for own in options)}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            command(**_keywords({name: value for name, value in given.items() if value is not None}))

        signature = inspect.signature(command)
        named = [own for own in signature.parameters.values() if own.kind != own.VAR_KEYWORD]
        run.__signature__ = signature.replace(parameters=[*named, *added.values()])  # type: ignore[attr-defined]
        run.__annotations__ = {own.name: own.annotation for own in [*named, *added.values()]}
        return run

    return decorate


def _keywords(given: dict[str, Any]) -> dict[str, Any]:
    if given.keys() & set(READING):
        from labelmend.tables import Reading

        sheet, no_header, encoding = (given.pop(name, None) for name in READING)
        given["reading"] = Reading(sheet=sheet, header=not no_header, encoding=encoding)
    if "probability" in given:
        if "probabilities" in given:
            raise InputError("give the probabilities one way: with --probabilities or with --probability")
        given["probabilities"] = given.pop("probability")
    return given


def say(*lines: str) -> None:
    """Messages go to standard error."""
    print(*lines, sep="\n", file=sys.stderr)
