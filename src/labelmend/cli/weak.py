"""`labelmend weak`"""

import shlex
from typing import Annotated

from typer import Option

import labelmend
from labelmend.cli import options as shared
from labelmend.cli.options import say


def weak(
    data: shared.Data,
    text: shared.RequiredText,
    output: shared.OutputFile,
    emoticons: shared.Emoticons = False,
    lexicon: shared.Lexicon = None,
    rules: shared.Rules = None,
    trusted: shared.Trusted = None,
    induce: Annotated[bool, Option("--induce", help="Label by a dictionary induced from the trusted rows.")] = False,
    save_lexicon: Annotated[str | None, Option(metavar="FILE", help="Induce a dictionary, and write it here.")] = None,
    positive: shared.Positive = "positive",
    negative: shared.Negative = "negative",
    sheet: shared.Sheet = None,
    no_header: shared.NoHeader = False,
    encoding: shared.Encoding = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Label rows by emoticons, a sentiment dictionary or rules.

    With no source named, it uses emoticons and the English dictionary.
    """
    result = labelmend.weak(
        data,
        text=text,
        emoticons=emoticons,
        lexicon=lexicon,
        rules=rules,
        trusted=trusted,
        induce=induce,
        save_lexicon=save_lexicon,
        positive=positive,
        negative=negative,
        reading=shared.reading(sheet, no_header, encoding),
        output=output,
        overwrite=overwrite,
        jobs=jobs,
        scheduler=scheduler,
    )
    given = {"--text": text, "--label": result.columns, "--trusted": [trusted] if trusted else []}
    options = [word for option, columns in given.items() for column in columns for word in (option, column)]
    say(
        repr(result),
        f"Wrote {output}. Combine the sources with: labelmend clean {shlex.join([output, *options])} -o RUN",
    )
