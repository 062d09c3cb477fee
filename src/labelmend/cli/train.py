"""`labelmend train`, `predict` and `compare`"""


def train() -> None:
    """Train a classifier from noisy labels."""


def predict() -> None:
    """Label new rows with a trained model."""


def compare() -> None:
    """Compare the ways of learning from trusted and noisy tables."""
