"""`labelmend graph ...`"""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from labelmend.cli import options as shared
from labelmend.cli.options import given, say

app = typer.Typer(help="Build and inspect a knowledge graph.", no_args_is_help=True)

Folder = Annotated[str, Argument(metavar="GRAPH", help="A folder made by 'graph build'.")]
Name = Annotated[str, Argument(help="An entity's name.")]
Other = Annotated[str | None, Argument(help="A second entity, to mean the edge between the two.")]
_ENTITIES = Option("--entities", metavar="FILE", help="A table of name and type, or a reviewed sheet; may repeat.")


def _size(graph: Any) -> str:
    return f"{len(graph.entities):,} entities and {len(graph.edges):,} edges"


@app.command()
def classify(
    entries: shared.Data,
    output: shared.OutputFile,
    name: Annotated[str, Option("--name", metavar="COL", help="The column of titles.")] = "name",
    text: Annotated[list[str] | None, Option("--text", metavar="COL", help="Descriptions; may repeat.")] = None,
    type: Annotated[str, Option("--type", metavar="COL", help="Known types, empty elsewhere.")] = "type",
    entities: Annotated[list[str] | None, _ENTITIES] = None,
    min_confidence: Annotated[float | None, Option(metavar="P", help="How sure a type must be to accept it.")] = None,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Sort encyclopedia entries into types, learning from those whose type is known."""
    from labelmend.api import graph

    chosen = given(text=text, entities=entities, min_confidence=min_confidence)
    reading = shared.reading(sheet, no_header, encoding)
    typed = graph.classify(entries, name=name, type=type, reading=reading, output=output, overwrite=overwrite, **chosen)
    say(f"Wrote {len(typed):,} entries to {output}; {typed['accept'].null_count():,} are too unsure to accept.")


@app.command()
def discover(
    corpus: shared.Data,
    text: shared.RequiredText,
    output: shared.OutputFile,
    entities: Annotated[list[str] | None, _ENTITIES] = None,
    label: Annotated[str | None, Option("--label", metavar="COL", help="Labels, for information gain.")] = None,
    by: Annotated[
        list[str] | None, Option(metavar="WAY", help="Only affix, context, tfidf or gain; may repeat.")
    ] = None,
    top: Annotated[int | None, Option(metavar="N", help="How many candidates to propose.")] = None,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Propose new entities from a corpus, in a sheet for you to accept or reject."""
    from labelmend.api import graph

    chosen = given(entities=entities, label=label, by=by, top=top)
    reading = shared.reading(sheet, no_header, encoding)
    found = graph.discover(corpus, text=text, reading=reading, output=output, overwrite=overwrite, **chosen)
    say(
        f"Wrote {found['accept'].null_count():,} candidates to {output}.",
        "Write yes or no in its column 'accept', check 'type', and pass it as --entities to 'discover' or 'build'.",
    )


@app.command()
def build(
    corpus: shared.Data,
    text: shared.RequiredText,
    entities: Annotated[list[str], _ENTITIES],
    output: shared.OutputFolder,
    relations: Annotated[str | None, Option(metavar="FILE", help="Known edges: source, target, perhaps rate.")] = None,
    threshold: Annotated[float | None, Option(metavar="M", help="The lowest rate that makes an edge.")] = None,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Link the entities that documents mention together."""
    from labelmend.api import graph

    chosen = given(relations=relations, threshold=threshold, jobs=jobs, scheduler=scheduler)
    reading = shared.reading(sheet, no_header, encoding)
    built = graph.build(
        corpus, text=text, entities=entities, output=output, overwrite=overwrite, reading=reading, **chosen
    )
    mentioned = (built.entities["count"] > 0).sum()
    say(f"Wrote {_size(built)} to {output}. The corpus mentions {mentioned:,} of the entities.")
    if built.edges.is_empty():
        say("An edge needs two entities of different types in one document, at a rate of --threshold or more.")
    if len(built.edits.rows):
        say(f"Changes by hand that were kept: {len(built.edits.rows):,}.")


@app.command()
def add(
    folder: Folder,
    name: Name,
    other: Other = None,
    type: Annotated[str | None, Option("--type", metavar="TYPE", help="The new entity's type.")] = None,
    rate: Annotated[float, Option(metavar="R", help="The new edge's rate, above 0 and up to 1.")] = 1.0,
) -> None:
    """Add an entity or an edge. It survives a rebuild."""
    from labelmend.api import graph

    say(f"{folder} now has {_size(graph.add(folder, name, other, type=type, rate=rate))}.")


@app.command()
def remove(folder: Folder, name: Name, other: Other = None) -> None:
    """Remove an entity or an edge. It stays out after a rebuild."""
    from labelmend.api import graph

    say(f"{folder} now has {_size(graph.remove(folder, name, other))}.")


@app.command()
def weights(
    folder: Folder,
    output: shared.OutputFile,
    alpha: shared.Alpha = None,
    depth: shared.Depth = None,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Weigh each entity by how closely it is related to others."""
    from labelmend.api import graph

    table = graph.weights(folder, output=output, overwrite=overwrite, jobs=jobs, **given(alpha=alpha, depth=depth))
    say(f"Wrote {len(table):,} weights to {output}.")


@app.command()
def show(
    folder: Folder,
    name: Name,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Draw to .svg or .html.")] = None,
    top: Annotated[int | None, Option(metavar="N", help="How many neighbours to show.")] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """List or draw an entity's closest neighbours."""
    from labelmend.api import graph

    near = graph.show(folder, name, output=output, overwrite=overwrite, **given(top=top))
    for other, kind, _, rate in near.iter_rows():
        print(f"{rate:.4f}  {other} ({kind})")
    if output:
        say(f"Drew {len(near)} neighbours in {output}.")
    else:
        say("Add -o FILE.svg for a drawing." if len(near) else f"'{name}' has no neighbours.")


@app.command()
def export(
    folder: Folder,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="The .graphml file to write.")],
    overwrite: shared.Overwrite = False,
) -> None:
    """Write the graph as GraphML."""
    from labelmend.api import graph

    graph.export(folder, output, overwrite=overwrite)
    say(f"Wrote {output}.")
