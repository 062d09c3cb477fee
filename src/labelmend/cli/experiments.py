"""`labelmend corrupt` and `labelmend evaluate`"""

from shlex import quote
from typing import Annotated

from typer import Option

import labelmend
from labelmend.cli import options as shared
from labelmend.cli.options import say

_TrueLabel = Annotated[str, Option("--label", metavar="COL", help="The labels, which are taken to be true.")]
_Kind = Annotated[str, Option(metavar="uniform|pair|conditional", help="Which classes the wrong labels go to.")]


def corrupt(
    data: shared.Data,
    label: _TrueLabel,
    output: shared.OutputFile,
    noise: Annotated[float | None, Option(metavar="P", help="The share of labels to change; 0.2 by default.")] = None,
    kind: _Kind = "uniform",
    rates: Annotated[str | None, Option(metavar="FILE", help="Your own noise: columns from, to and rate.")] = None,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    seed: shared.Seed = 0,
    overwrite: shared.Overwrite = False,
) -> None:
    """Make some labels wrong on purpose, keeping the truth."""
    from labelmend.experiments.corrupt import Corruption
    from labelmend.tables import open_table

    reading = shared.reading(sheet, no_header, encoding)
    table = open_table(data, expect=[label], reading=reading)
    corruption = Corruption.of(table, label, noise, kind, rates, seed)
    corruption.write(table, output, overwrite=overwrite)
    changed, noisy, true = (corruption.changes >= 0).sum(), corruption.name, corruption.label
    say(
        f"Wrote {output}. In '{noisy}', {changed:,} of {len(corruption.changes):,} rows have a wrong label.",
        f"Clean it without the truth: labelmend clean {quote(output)} --label {noisy} --ignore {quote(true)} -o RUN",
    )


def evaluate(
    data: shared.Data,
    label: _TrueLabel,
    output: shared.ResultsFolder = None,
    text: shared.Text = None,
    feature: shared.Feature = None,
    ignore: shared.Ignore = None,
    id: shared.Id = None,
    group: shared.Group = None,
    graph: shared.Graph = None,
    alpha: shared.Alpha = None,
    assume_noise: shared.AssumeNoise = False,
    noise: Annotated[
        list[float] | None, Option(metavar="P", help="A share of labels to change; may repeat. By default, 0 to 0.7.")
    ] = None,
    kind: _Kind = "uniform",
    rows: Annotated[int | None, Option(metavar="N", help="The most rows to use; 10,000 by default.")] = None,
    repeats: Annotated[int, Option(metavar="N", help="How many times to draw the noise at each level.")] = 1,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Measure the cleaning methods on your own data."""
    from labelmend.experiments.evaluate import SCORES_FILE

    found = labelmend.evaluate(
        data,
        label=label,
        text=text,
        feature=feature,
        ignore=ignore,
        id=id,
        group=group,
        graph=graph,
        alpha=alpha,
        assume_noise=assume_noise,
        kind=kind,
        **shared.given(noise=noise, rows=rows),
        repeats=repeats,
        seed=seed,
        reading=shared.reading(sheet, no_header, encoding),
        output=output,
        overwrite=overwrite,
        jobs=jobs,
    )
    print(found)
    if output is not None:
        say(f"Wrote {output}, with {SCORES_FILE} and the figures.")
