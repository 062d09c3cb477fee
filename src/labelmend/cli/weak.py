"""`labelmend weak`"""

import shlex
from typing import Any

import labelmend
from labelmend.cli.options import (
    READING,
    RUNNING,
    WEAK,
    Data,
    Negative,
    OutputFile,
    Positive,
    RequiredText,
    parameter,
    say,
    takes,
)


@takes(
    *WEAK,
    "trusted",
    parameter("induce", bool, None, "Label by a dictionary induced from the trusted rows."),
    parameter("save_lexicon", str, "FILE", "Induce a dictionary, and write it here."),
    *READING,
    *RUNNING,
)
def weak(
    data: Data,
    text: RequiredText,
    output: OutputFile,
    positive: Positive = "positive",
    negative: Negative = "negative",
    **options: Any,
) -> None:
    """Label rows by emoticons, a sentiment dictionary or rules.

    With no source named, it uses emoticons and the English dictionary.
    """
    result = labelmend.weak(data, text=text, positive=positive, negative=negative, output=output, **options)
    given = {"--text": text, "--label": result.columns, "--trusted": filter(None, [options.get("trusted")])}
    words = [word for option, columns in given.items() for column in columns for word in (option, column)]
    say(
        repr(result),
        f"Wrote {output}. Combine the sources with: labelmend clean {shlex.join([output, *words])} -o RUN",
    )
