"""`labelmend compare`"""

from typing import Annotated

from typer import Option

import labelmend
from labelmend.cli import options as shared
from labelmend.cli.options import say


def compare(
    data: shared.Data,
    label: Annotated[str, Option("--label", metavar="COL", help="The labels, in every table.")],
    source: Annotated[list[str], Option(metavar="FILE", help="A large noisy table; may repeat.")],
    output: shared.ResultsFolder = None,
    text: shared.Text = None,
    feature: shared.Feature = None,
    ignore: shared.Ignore = None,
    id: shared.Id = None,
    pivot: shared.Pivot = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="A method to compare; may repeat. By default, all.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="New rows with right labels, in place of cross-validation.")
    ] = None,
    folds: Annotated[int, Option(metavar="N", help="Folds of the cross-validation.")] = 5,
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Compare the ways of learning from trusted and noisy tables."""
    comparison = labelmend.compare(
        data,
        source=source,
        label=label,
        id=id,
        text=text,
        feature=feature,
        ignore=ignore,
        pivot=pivot,
        method=method,
        test=test,
        folds=folds,
        seed=seed,
        reading=shared.reading(sheet, no_header, encoding),
        output=output,
        overwrite=overwrite,
        jobs=jobs,
    )
    print(comparison)
    if output is not None:
        say(f"Wrote {output}, with comparison.csv and comparison.svg.")
