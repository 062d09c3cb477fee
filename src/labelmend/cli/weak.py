"""`labelmend weak`"""

import shlex
from contextlib import ExitStack
from typing import Annotated

from typer import Option

import labelmend
from labelmend.cli import options as shared
from labelmend.cli.options import say

Emoticons = Annotated[bool, Option("--emoticons", help="Label by emoticons and emoji.")]
Lexicon = Annotated[
    list[str] | None,
    Option("--lexicon", metavar="FILE", help="A table of word, and score or label; or 'english'. May repeat."),
]
Rules = Annotated[str | None, Option("--rules", metavar="FILE", help="A table of label, and keyword or regex.")]
Positive = Annotated[str, Option("--positive", metavar="VALUE", help="Your name for the positive class.")]
Negative = Annotated[str, Option("--negative", metavar="VALUE", help="Your name for the negative class.")]


def weak(
    data: shared.Data,
    text: Annotated[list[str], Option("--text", metavar="COL", help="A column of text; may repeat.")],
    output: shared.OutputFile,
    emoticons: Emoticons = False,
    lexicon: Lexicon = None,
    rules: Rules = None,
    trusted: shared.Trusted = None,
    induce: Annotated[bool, Option("--induce", help="Label by a dictionary induced from the trusted rows.")] = False,
    save_lexicon: Annotated[str | None, Option(metavar="FILE", help="Induce a dictionary, and write it here.")] = None,
    positive: Positive = "positive",
    negative: Negative = "negative",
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
    from labelmend.store import locate, new_file
    from labelmend.tables import write_frame
    from labelmend.tables.files import format_for

    with ExitStack() as stack:
        if save_lexicon:  # refused before the work, if at all
            if locate(save_lexicon).absolute() == locate(output).absolute():
                raise labelmend.InputError(f"--save-lexicon and -o are both {output}: name two files")
            format_for(locate(save_lexicon))
            draft = stack.enter_context(new_file(save_lexicon, overwrite=overwrite))
        result = labelmend.weak(
            data,
            text=text,
            emoticons=emoticons,
            lexicon=lexicon,
            rules=rules,
            trusted=trusted,
            induce=induce or bool(save_lexicon),
            positive=positive,
            negative=negative,
            reading=labelmend.Reading(sheet=sheet, header=not no_header, encoding=encoding),
            output=output,
            overwrite=overwrite,
            jobs=jobs,
            scheduler=scheduler,
        )
        if save_lexicon and result.lexicon is not None:
            write_frame(result.lexicon, draft)
    given = {"--text": text, "--label": result.columns, "--trusted": [trusted] if trusted else []}
    options = [word for option, columns in given.items() for column in columns for word in (option, column)]
    say(
        repr(result),
        f"Wrote {output}. Combine the sources with: labelmend clean {shlex.join([output, *options])} -o run",
    )
