"""`labelmend clean` and `labelmend decide`"""

import shlex
from typing import Annotated

from typer import Option

import labelmend
from labelmend.cli import options as shared
from labelmend.cli.options import say

_CONFIDENCE = Option("--min-confidence", metavar="P", help="How sure a fix must be; at 1, only suggest.")


def clean(
    data: shared.Data,
    output: shared.OutputFolder,
    label: shared.Labels = None,
    votes: shared.Votes = None,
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
    min_confidence: Annotated[float | None, _CONFIDENCE] = None,
    method: Annotated[
        str, Option(metavar="auto|polish", help="'polish' (Guo et al.) takes --alpha and --depth.")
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
    """Find and correct wrong labels."""
    result = labelmend.clean(
        data,
        label=label,
        votes=votes,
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
    say(
        repr(result),
        f"Wrote {output}. Open its report.html, then check rows with: labelmend review {shlex.quote(output)}",
    )


def decide(run: shared.Run, min_confidence: Annotated[float, _CONFIDENCE]) -> None:
    """Make a finished run's fixes bolder or more cautious."""
    say(repr(labelmend.open_run(run).decide(min_confidence)))
