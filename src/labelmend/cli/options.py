"""Options that several commands share, so that they are named and described alike."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from labelmend.errors import InputError

if TYPE_CHECKING:
    from labelmend.tables import Reading

Data = Annotated[str, Argument(help="A CSV, TSV, JSON, JSON Lines, Parquet or Excel file, or a folder or glob.")]
OutputFile = Annotated[
    str, Option("--output", "-o", metavar="FILE", help="The file to write; its ending sets the format.")
]
OutputFolder = Annotated[str, Option("--output", "-o", metavar="FOLDER", help="The folder to create.")]
ResultsFolder = Annotated[
    str | None, Option("--output", "-o", metavar="FOLDER", help="A folder to create for the scores and their plots.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier output.")]

Text = Annotated[list[str] | None, Option("--text", metavar="COL", help="A column of text; may repeat.")]
RequiredText = Annotated[list[str], Option("--text", metavar="COL", help="A column of text; may repeat.")]
Feature = Annotated[list[str] | None, Option("--feature", metavar="COL", help="A feature column; may repeat.")]
Ignore = Annotated[list[str] | None, Option("--ignore", metavar="COL", help="A column to leave out; may repeat.")]
Id = Annotated[str | None, Option("--id", metavar="COL", help="The column that identifies a row.")]
Labels = Annotated[
    list[str] | None, Option("--label", metavar="COL", help="The labels; repeat it for several sources.")
]
Votes = Annotated[str | None, Option("--votes", metavar="FILE", help="Labels in the long form: id, source, label.")]
Group = Annotated[str | None, Option("--group", metavar="COL", help="Rows of one group never vouch for each other.")]
Trusted = Annotated[str | None, Option("--trusted", metavar="COL", help="Checked labels; empty elsewhere.")]
TrustedRandom = Annotated[bool, Option("--trusted-random", help="The trusted rows are a random sample.")]
Holdout = Annotated[
    str | None, Option("--holdout", metavar="COL", help="Marks test rows: never learned from or fixed.")
]
Graph = Annotated[str | None, Option("--graph", metavar="FOLDER", help="A knowledge graph, as further evidence.")]
Encoder = Annotated[str | None, Option("--encoder", metavar="NAME", help="A sentence encoder's name or folder.")]
Probabilities = Annotated[
    str | None, Option(metavar="FILE", help="Your model's out-of-sample probabilities, a column for each class.")
]
Probability = Annotated[
    list[str] | None, Option(metavar="COL", help="Such a column of DATA, as 'cat' or 'p_cat'; may repeat.")
]
Builtin = Annotated[bool, Option(help="Judge the labels by labelmend's own models too, beside your probabilities.")]
AssumeNoise = Annotated[
    bool, Option("--assume-noise", help="Each row has one right label, and some given ones are wrong.")
]
Pivot = Annotated[
    list[str] | None, Option("--pivot", metavar="COL", help="A column that is alike in every --source; may repeat.")
]
Alpha = Annotated[float | None, Option("--alpha", metavar="A", help="How much the graph adds to a weight of 1.")]
Depth = Annotated[int | None, Option("--depth", metavar="N", help="The most edges on a path that adds to a weight.")]
Run = Annotated[str, Argument(help="A folder made by 'labelmend clean'.")]

Emoticons = Annotated[bool, Option("--emoticons", help="Label by emoticons and emoji.")]
Lexicon = Annotated[
    list[str] | None,
    Option("--lexicon", metavar="FILE", help="A table of word, and score or label; or 'english'. May repeat."),
]
Rules = Annotated[str | None, Option("--rules", metavar="FILE", help="A table of label, and keyword or regex.")]
Positive = Annotated[str, Option("--positive", metavar="VALUE", help="Your name for the positive class.")]
Negative = Annotated[str, Option("--negative", metavar="VALUE", help="Your name for the negative class.")]

Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")]
NoHeader = Annotated[bool, Option("--no-header", help="The file has no header; name columns by number, from 1.")]
Encoding = Annotated[str | None, Option("--encoding", metavar="NAME", help="The file's encoding, if it is misread.")]

Seed = Annotated[int, Option("--seed", metavar="N", help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", help="Threads to use; by default, one a core.")]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")]


def reading(sheet: str | None, no_header: bool, encoding: str | None) -> "Reading":
    from labelmend.tables import Reading

    return Reading(sheet=sheet, header=not no_header, encoding=encoding)


def probabilities(file: str | None, columns: list[str] | None) -> str | list[str] | None:
    if file and columns:
        raise InputError("give the probabilities one way: with --probabilities or with --probability")
    return file or columns


def given(**values: Any) -> dict[str, Any]:
    """The options that the user set. The library holds the defaults, and is too slow to import for --help."""
    return {name: value for name, value in values.items() if value is not None}


def say(*lines: str) -> None:
    """Messages go to standard error."""
    print(*lines, sep="\n", file=sys.stderr)
