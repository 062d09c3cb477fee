"""`labelmend weak`"""


def weak() -> None:
    """Label rows by emoticons, a sentiment dictionary or rules."""
