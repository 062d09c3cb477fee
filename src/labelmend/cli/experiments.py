"""`labelmend corrupt`, `labelmend evaluate` and `labelmend compare`"""

from shlex import quote
from typing import Annotated, Any

from typer import Option

import labelmend
from labelmend.cli.options import READING, Data, OutputFile, ResultsFolder, parameter, say, takes

TrueLabel = Annotated[str, Option("--label", metavar="COL", help="The labels, which are taken to be true.")]
KIND = parameter("kind", str, "uniform|pair|conditional", "Which classes the wrong labels go to.", "uniform")
FEATURES = "text", "feature", "ignore", "id"


@takes(
    parameter("noise", float, "P", "The share of labels to change.", 0.2),
    KIND,
    parameter("rates", str, "FILE", "Your own noise: columns from, to and rate."),
    *(*READING, "seed", "overwrite"),
)
def corrupt(data: Data, label: TrueLabel, output: OutputFile, **options: Any) -> None:
    """Make some labels wrong on purpose, keeping the truth."""
    from labelmend.experiments.corrupt import Corruption
    from labelmend.tables import open_table

    table = open_table(data, expect=[label], reading=options.pop("reading", None))
    overwrite = options.pop("overwrite", False)
    corruption = Corruption.of(table, label, **options)
    corruption.write(table, output, overwrite=overwrite)
    changed, noisy, true = (corruption.changes >= 0).sum(), corruption.name, corruption.label
    say(
        f"Wrote {output}. In '{noisy}', {changed:,} of {len(corruption.changes):,} rows have a wrong label.",
        f"Clean it without the truth: labelmend clean {quote(output)} --label {noisy} --ignore {quote(true)} -o RUN",
    )


@takes(
    *(*FEATURES, "group", "graph", "alpha", "assume_noise"),
    parameter("noise", list[float], "P", "A share of labels to change; may repeat. By default, 0 to 0.7."),
    KIND,
    parameter("rows", int, "N", "The most rows to use.", 10_000),
    parameter("repeats", int, "N", "How many times to draw the noise at each level.", 1),
    *(*READING, "seed", "jobs", "overwrite"),
)
def evaluate(data: Data, label: TrueLabel, output: ResultsFolder = None, **options: Any) -> None:
    """Measure the cleaning methods on your own data."""
    print(labelmend.evaluate(data, label=label, output=output, **options))
    if output is not None:
        say(f"Wrote {output}, with scores.csv and the figures.")


@takes(
    *(*FEATURES, "pivot"),
    parameter("method", list[str], "NAME", "A method to compare; may repeat. By default, all."),
    parameter("test", str, "FILE", "New rows with right labels, in place of cross-validation."),
    parameter("folds", int, "N", "Folds of the cross-validation.", 5),
    *(*READING, "seed", "jobs", "overwrite"),
)
def compare(
    data: Data,
    label: Annotated[str, Option("--label", metavar="COL", help="The labels, in every table.")],
    source: Annotated[list[str], Option(metavar="FILE", help="A large noisy table; may repeat.")],
    output: ResultsFolder = None,
    **options: Any,
) -> None:
    """Compare the ways of learning from trusted and noisy tables."""
    print(labelmend.compare(data, label=label, source=source, output=output, **options))
    if output is not None:
        say(f"Wrote {output}, with comparison.csv and comparison.svg.")
