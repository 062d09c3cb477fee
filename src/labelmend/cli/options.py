"""Options that several commands share, so that they are named and described alike."""

import sys
from typing import Annotated

from typer import Argument, Option

Data = Annotated[str, Argument(help="A CSV, TSV, JSON, JSON Lines, Parquet or Excel file, or a folder or glob.")]
OutputFile = Annotated[
    str, Option("--output", "-o", metavar="FILE", help="The file to write; its ending sets the format.")
]
OutputFolder = Annotated[str, Option("--output", "-o", metavar="FOLDER", help="The folder to create.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier output.")]

Text = Annotated[list[str] | None, Option("--text", metavar="COL", help="A column of text; may repeat.")]
Feature = Annotated[list[str] | None, Option("--feature", metavar="COL", help="A feature column; may repeat.")]
Ignore = Annotated[list[str] | None, Option("--ignore", metavar="COL", help="A column to leave out; may repeat.")]
Id = Annotated[str | None, Option("--id", metavar="COL", help="The column that identifies a row.")]
Labels = Annotated[
    list[str] | None, Option("--label", metavar="COL", help="The labels; repeat it for several sources.")
]
Votes = Annotated[str | None, Option("--votes", metavar="FILE", help="Labels in the long form: id, source, label.")]
Group = Annotated[str | None, Option("--group", metavar="COL", help="Rows of one group never vouch for each other.")]
Trusted = Annotated[str | None, Option("--trusted", metavar="COL", help="Checked labels; empty elsewhere.")]
Holdout = Annotated[
    str | None, Option("--holdout", metavar="COL", help="Marks test rows: never learned from or fixed.")
]
Graph = Annotated[str | None, Option("--graph", metavar="FOLDER", help="A knowledge graph, as further evidence.")]
Encoder = Annotated[str | None, Option("--encoder", metavar="NAME", help="A sentence encoder's name or folder.")]
Run = Annotated[str, Argument(help="A folder made by 'labelmend clean'.")]

Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")]
NoHeader = Annotated[bool, Option("--no-header", help="The file has no header; name columns by number, from 1.")]
Encoding = Annotated[str | None, Option("--encoding", metavar="NAME", help="The file's encoding, if it is misread.")]

Seed = Annotated[int, Option("--seed", metavar="N", help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", help="Threads to use; by default, one a core.")]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")]


def say(*lines: str) -> None:
    """Messages go to standard error."""
    print(*lines, sep="\n", file=sys.stderr)
