"""`labelmend graph ...`"""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import labelmend
from labelmend.cli.options import READING, RUNNING, Data, OutputFile, OutputFolder, RequiredText, parameter, say, takes

app = typer.Typer(help="Build and inspect a knowledge graph.", no_args_is_help=True)

Folder = Annotated[str, Argument(metavar="GRAPH", help="A folder made by 'graph build'.")]
Name = Annotated[str, Argument(help="An entity's name.")]
Other = Annotated[str | None, Argument(help="A second entity, to mean the edge between the two.")]
ENTITIES = "A table of name and type, or a reviewed sheet; may repeat."


def _size(graph: Any) -> str:
    return f"{len(graph.entities):,} entities and {len(graph.edges):,} edges"


@app.command()
@takes(
    parameter("name", str, "COL", "The column of titles.", "name"),
    parameter("text", list[str], "COL", "Descriptions; may repeat."),
    parameter("type", str, "COL", "Known types, empty elsewhere.", "type"),
    parameter("entities", list[str], "FILE", ENTITIES),
    parameter("min_confidence", float, "P", "How sure a type must be to accept it."),
    *(*READING, "overwrite"),
)
def classify(entries: Data, output: OutputFile, **options: Any) -> None:
    """Sort encyclopedia entries into types, learning from those whose type is known."""
    typed = labelmend.graph.classify(entries, output=output, **options)
    say(f"Wrote {len(typed):,} entries to {output}; {typed['accept'].null_count():,} are too unsure to accept.")


@app.command()
@takes(
    parameter("entities", list[str], "FILE", ENTITIES),
    parameter("label", str, "COL", "Labels, for information gain."),
    parameter("by", list[str], "WAY", "Only affix, context, tfidf or gain; may repeat."),
    parameter("top", int, "N", "How many candidates to propose."),
    *(*READING, "overwrite"),
)
def discover(corpus: Data, text: RequiredText, output: OutputFile, **options: Any) -> None:
    """Propose new entities from a corpus, in a sheet for you to accept or reject."""
    found = labelmend.graph.discover(corpus, text=text, output=output, **options)
    say(
        f"Wrote {found['accept'].null_count():,} candidates to {output}.",
        "Write yes or no in its column 'accept', check 'type', and pass it as --entities to 'discover' or 'build'.",
    )


@app.command()
@takes(
    parameter("relations", str, "FILE", "Known edges: source, target, perhaps rate."),
    parameter("threshold", float, "M", "The lowest rate that makes an edge."),
    *READING,
    *RUNNING,
)
def build(
    corpus: Data,
    text: RequiredText,
    entities: Annotated[list[str], Option(metavar="FILE", help=ENTITIES)],
    output: OutputFolder,
    **options: Any,
) -> None:
    """Link the entities that documents mention together."""
    built = labelmend.graph.build(corpus, text=text, entities=entities, output=output, **options)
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
    say(f"{folder} now has {_size(labelmend.graph.add(folder, name, other, type=type, rate=rate))}.")


@app.command()
def remove(folder: Folder, name: Name, other: Other = None) -> None:
    """Remove an entity or an edge. It stays out after a rebuild."""
    say(f"{folder} now has {_size(labelmend.graph.remove(folder, name, other))}.")


@app.command()
@takes("alpha", "depth", "jobs", "overwrite")
def weights(folder: Folder, output: OutputFile, **options: Any) -> None:
    """Weigh each entity by how closely it is related to others."""
    table = labelmend.graph.weights(folder, output=output, **options)
    say(f"Wrote {len(table):,} weights to {output}.")


@app.command()
@takes(parameter("top", int, "N", "How many neighbours to show."), "overwrite")
def show(
    folder: Folder,
    name: Name,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Draw to .svg or .html.")] = None,
    **options: Any,
) -> None:
    """List or draw an entity's closest neighbours."""
    near = labelmend.graph.show(folder, name, output=output, **options)
    for other, kind, _, rate in near.iter_rows():
        print(f"{rate:.4f}  {other} ({kind})")
    if output:
        say(f"Drew {len(near)} neighbours in {output}.")
    else:
        say("Add -o FILE.svg for a drawing." if len(near) else f"'{name}' has no neighbours.")


@app.command()
@takes("overwrite")
def export(
    folder: Folder,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="The .graphml file to write.")],
    **options: Any,
) -> None:
    """Write the graph as GraphML."""
    labelmend.graph.export(folder, output, **options)
    say(f"Wrote {output}.")
