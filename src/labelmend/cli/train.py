"""`labelmend train` and `labelmend predict`"""

import shlex
from typing import Annotated

from typer import Argument, Option

import labelmend
from labelmend.cli import options as shared
from labelmend.cli.options import say


def train(
    data: shared.Data,
    output: shared.OutputFolder,
    label: shared.Labels = None,
    votes: shared.Votes = None,
    source: Annotated[
        list[str] | None, Option(metavar="FILE", help="A large noisy table, beside a trusted DATA; may repeat.")
    ] = None,
    text: shared.Text = None,
    feature: shared.Feature = None,
    ignore: shared.Ignore = None,
    id: shared.Id = None,
    group: shared.Group = None,
    trusted: shared.Trusted = None,
    trusted_random: shared.TrustedRandom = False,
    holdout: shared.Holdout = None,
    graph: shared.Graph = None,
    encoder: shared.Encoder = None,
    probabilities: shared.Probabilities = None,
    probability: shared.Probability = None,
    builtin: shared.Builtin = True,
    assume_noise: shared.AssumeNoise = False,
    min_confidence: Annotated[
        float | None, Option(metavar="P", help="How sure to be before overruling a label; at 1, never.")
    ] = None,
    pivot: shared.Pivot = None,
    method: Annotated[
        str, Option(metavar="NAME", help="'auto' or 'polish'; with --source, 'auto', 'nltl' or a baseline.")
    ] = "auto",
    alpha: shared.Alpha = None,
    depth: shared.Depth = None,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Train a classifier from noisy labels."""
    model = labelmend.train(
        data,
        label=label,
        votes=votes,
        source=source,
        text=text,
        feature=feature,
        ignore=ignore,
        id=id,
        group=group,
        trusted=trusted,
        trusted_random=trusted_random,
        holdout=holdout,
        graph=graph,
        encoder=encoder,
        probabilities=shared.probabilities(probabilities, probability),
        builtin=builtin,
        assume_noise=assume_noise,
        pivot=pivot,
        method=method,
        **shared.given(min_confidence=min_confidence),
        alpha=alpha,
        depth=depth,
        seed=seed,
        reading=shared.reading(sheet, no_header, encoding),
        output=output,
        overwrite=overwrite,
        jobs=jobs,
        scheduler=scheduler,
    )
    say(repr(model), f"Wrote {output}. Label new rows with: labelmend predict {shlex.quote(output)} DATA -o FILE")


def predict(
    model: Annotated[str, Argument(help="A folder made by 'labelmend train'.")],
    data: shared.Data,
    output: shared.OutputFile,
    probabilities: Annotated[bool, Option("--probabilities", help="Add a column p_<class> for each class.")] = False,
    label: Annotated[str | None, Option("--label", metavar="COL", help="Check these labels against the model.")] = None,
    assume_noise: shared.AssumeNoise = False,
    min_confidence: Annotated[float | None, Option(metavar="P", help="With --label: how sure a fix must be.")] = None,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Label new rows with a trained model."""
    labelmend.predict(
        model,
        data,
        probabilities=probabilities,
        assume_noise=assume_noise,
        label=label,
        **shared.given(min_confidence=min_confidence),
        reading=shared.reading(sheet, no_header, encoding),
        output=output,
        overwrite=overwrite,
        jobs=jobs,
        scheduler=scheduler,
    )
    say(f"Wrote {output}.")
