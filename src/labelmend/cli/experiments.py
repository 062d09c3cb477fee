"""`labelmend corrupt` and `evaluate`"""


def corrupt() -> None:
    """Make some labels wrong on purpose, keeping the truth."""


def evaluate() -> None:
    """Measure the cleaning methods on your own data."""
