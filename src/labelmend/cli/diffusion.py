"""`labelmend diffusion ...`"""

import typer

app = typer.Typer(help="Predict the sentiment of replies on new topics.", no_args_is_help=True)
