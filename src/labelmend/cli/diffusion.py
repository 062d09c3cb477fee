"""`labelmend diffusion ...`"""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import labelmend
from labelmend.cli.options import READING, WEAK, Negative, OutputFile, OutputFolder, Positive, parameter, say, takes

app = typer.Typer(help="Predict the sentiment of replies on new topics.", no_args_is_help=True)

Log = Annotated[str, Argument(help="A table with a row for each reply.")]
Label = Annotated[str, Option("--label", metavar="COL", help="The trusted labels; may be mostly empty.")]
METHODS = "auto, nltl, tradaboost, scl, powerset, pooled, trusted or source:NAME"
PLACES = [
    parameter("poster", str, "COL", "Who was replied to.", "poster"),
    parameter("replier", str, "COL", "Who replied.", "replier"),
    parameter("topic", str, "COL", "The topic's name.", "topic"),
    parameter("topic_text", str, "COL", "Describes the topic, such as its opening post."),
]
LEARNING = [
    parameter("text", str, "COL", "The reply, for weak labels.", "text"),
    parameter("weak", list[str], "COL", "Weak labels that you have; may repeat."),
    parameter("paper_features", bool, None, "Use only the features of Lin et al."),
]


@app.command()
@takes(
    *PLACES,
    *LEARNING,
    parameter("method", str, "NAME", f"{METHODS}.", "auto"),
    parameter("select", bool, None, "Keep only the features that forward selection picks.", True),
    *(*WEAK, *READING, "seed", "jobs", "overwrite"),
)
def train(log: Log, label: Label, positive: Positive, negative: Negative, output: OutputFolder, **options: Any) -> None:
    """Learn from a log of who replied to whom, and how."""
    model = labelmend.diffusion.train(log, label=label, positive=positive, negative=negative, output=output, **options)
    say(repr(model), f"Wrote {output}.")


@app.command()
@takes(*PLACES, *READING, "jobs", "overwrite")
def predict(
    model: Annotated[str, Argument(help="A folder made by 'diffusion train'.")],
    pairs: Annotated[str, Argument(help="A table of poster, replier and topic, named as in the log.")],
    output: OutputFile,
    **options: Any,
) -> None:
    """Add p_positive for replies that are yet to be written."""
    labelmend.diffusion.predict(model, pairs, output=output, **options)
    say(f"Wrote {output}.")


@app.command()
@takes(
    *PLACES,
    *LEARNING,
    parameter("method", list[str], "NAME", f"{METHODS}; may repeat. By default, all."),
    parameter("folds", int, "N", "How many folds of whole topics.", 4),
    parameter("label_share", float, "P", "Train on only this share of the trusted labels.", 1),
    *(*WEAK, *READING, "seed", "jobs", "overwrite"),
)
def evaluate(
    log: Log,
    label: Label,
    positive: Positive,
    negative: Negative,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Also write the table here.")] = None,
    **options: Any,
) -> None:
    """Score each method on whole topics held out, with all features and with the best."""
    print(
        labelmend.diffusion.evaluate(log, label=label, positive=positive, negative=negative, output=output, **options)
    )
    if output is not None:
        say(f"Wrote {output}.")
