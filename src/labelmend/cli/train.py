"""`labelmend train` and `labelmend predict`"""

from shlex import quote
from typing import Annotated, Any

from typer import Argument

import labelmend
from labelmend.cli.options import (
    EXTRAS,
    OPTIONS,
    READING,
    RUNNING,
    Data,
    OutputFile,
    OutputFolder,
    parameter,
    say,
    takes,
)


@takes(
    *OPTIONS,
    parameter("method", str, "NAME", "'auto' or 'polish'; with --source, 'auto', 'nltl' or a baseline.", "auto"),
    parameter("min_confidence", float, "P", "How sure to be before overruling a label; at 1, never.", 0),
    parameter("source", list[str], "FILE", "A large noisy table, beside a trusted DATA; may repeat."),
    "pivot",
    *EXTRAS,
    *READING,
    *RUNNING,
)
def train(data: Data, output: OutputFolder, **options: Any) -> None:
    """Train a classifier from noisy labels."""
    model = labelmend.train(data, output=output, **options)
    say(repr(model), f"Wrote {output}. Label new rows with: labelmend predict {quote(output)} DATA -o FILE")


@takes(
    parameter("probabilities", bool, None, "Add a column p_<class> for each class."),
    parameter("label", str, "COL", "Check these labels against the model."),
    "assume_noise",
    "min_confidence",
    *READING,
    *RUNNING,
)
def predict(
    model: Annotated[str, Argument(help="A folder made by 'labelmend train'.")],
    data: Data,
    output: OutputFile,
    **options: Any,
) -> None:
    """Label new rows with a trained model."""
    labelmend.predict(model, data, output=output, **options)
    say(f"Wrote {output}.")
