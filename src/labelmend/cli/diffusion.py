"""`labelmend diffusion ...`"""

from typing import Annotated

import typer
from typer import Argument, Option

import labelmend
from labelmend.cli import options as shared
from labelmend.cli.options import say

app = typer.Typer(help="Predict the sentiment of replies on new topics.", no_args_is_help=True)

Log = Annotated[str, Argument(help="A table with a row for each reply.")]
Label = Annotated[str, Option("--label", metavar="COL", help="The trusted labels; may be mostly empty.")]
_POSTER = Option("--poster", metavar="COL", help="Who was replied to.")
_REPLIER = Option("--replier", metavar="COL", help="Who replied.")
_TOPIC = Option("--topic", metavar="COL", help="The topic's name.")
TopicText = Annotated[str | None, Option(metavar="COL", help="Describes the topic, such as its opening post.")]
Text = Annotated[str | None, Option("--text", metavar="COL", help="The reply, for weak labels; by default 'text'.")]
Weak = Annotated[list[str] | None, Option("--weak", metavar="COL", help="Weak labels that you have; may repeat.")]
PaperFeatures = Annotated[bool, Option("--paper-features", help="Use only the features of Lin et al.")]
_METHODS = "auto, nltl, tradaboost, scl, powerset, pooled, trusted or source:NAME"


@app.command()
def train(
    log: Log,
    label: Label,
    positive: shared.Positive,
    negative: shared.Negative,
    output: shared.OutputFolder,
    poster: Annotated[str, _POSTER] = "poster",
    replier: Annotated[str, _REPLIER] = "replier",
    topic: Annotated[str, _TOPIC] = "topic",
    topic_text: TopicText = None,
    text: Text = None,
    emoticons: shared.Emoticons = False,
    lexicon: shared.Lexicon = None,
    rules: shared.Rules = None,
    weak: Weak = None,
    method: Annotated[str, Option(metavar="NAME", help=f"{_METHODS}.")] = "auto",
    select: Annotated[bool, Option(help="Keep only the features that forward selection picks.")] = True,
    paper_features: PaperFeatures = False,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Learn from a log of who replied to whom, and how."""
    model = labelmend.diffusion.train(
        log,
        label=label,
        positive=positive,
        negative=negative,
        poster=poster,
        replier=replier,
        topic=topic,
        topic_text=topic_text,
        text=text,
        emoticons=emoticons,
        lexicon=lexicon,
        rules=rules,
        weak=weak,
        method=method,
        select=select,
        paper_features=paper_features,
        seed=seed,
        reading=shared.reading(sheet, no_header, encoding),
        output=output,
        overwrite=overwrite,
        jobs=jobs,
    )
    say(repr(model), f"Wrote {output}.")


@app.command()
def predict(
    model: Annotated[str, Argument(help="A folder made by 'diffusion train'.")],
    pairs: Annotated[str, Argument(help="A table of poster, replier and topic, named as in the log.")],
    output: shared.OutputFile,
    poster: Annotated[str | None, _POSTER] = None,
    replier: Annotated[str | None, _REPLIER] = None,
    topic: Annotated[str | None, _TOPIC] = None,
    topic_text: TopicText = None,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Add p_positive for replies that are yet to be written."""
    labelmend.diffusion.predict(
        model,
        pairs,
        poster=poster,
        replier=replier,
        topic=topic,
        topic_text=topic_text,
        reading=shared.reading(sheet, no_header, encoding),
        output=output,
        overwrite=overwrite,
        jobs=jobs,
    )
    say(f"Wrote {output}.")


@app.command()
def evaluate(
    log: Log,
    label: Label,
    positive: shared.Positive,
    negative: shared.Negative,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Also write the table here.")] = None,
    poster: Annotated[str, _POSTER] = "poster",
    replier: Annotated[str, _REPLIER] = "replier",
    topic: Annotated[str, _TOPIC] = "topic",
    topic_text: TopicText = None,
    text: Text = None,
    emoticons: shared.Emoticons = False,
    lexicon: shared.Lexicon = None,
    rules: shared.Rules = None,
    weak: Weak = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"{_METHODS}; may repeat. By default, all.")
    ] = None,
    folds: Annotated[int, Option(metavar="N", help="The groups into which topics are dealt.")] = 4,
    label_share: Annotated[float, Option(metavar="P", help="Train on only this share of the trusted labels.")] = 1.0,
    paper_features: PaperFeatures = False,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Score each method on whole topics held out, with all features and with the best."""
    result = labelmend.diffusion.evaluate(
        log,
        label=label,
        positive=positive,
        negative=negative,
        poster=poster,
        replier=replier,
        topic=topic,
        topic_text=topic_text,
        text=text,
        emoticons=emoticons,
        lexicon=lexicon,
        rules=rules,
        weak=weak,
        method=method,
        folds=folds,
        label_share=label_share,
        paper_features=paper_features,
        seed=seed,
        reading=shared.reading(sheet, no_header, encoding),
        output=output,
        overwrite=overwrite,
        jobs=jobs,
    )
    print(result)
    if output is not None:
        say(f"Wrote {output}.")
