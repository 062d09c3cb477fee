"""`labelmend review`"""


def review() -> None:
    """Check rows in a local page or a spreadsheet, and let labelmend correct the rest."""
