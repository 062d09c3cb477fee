"""Wording that several commands share."""

from collections.abc import Sequence

from labelmend.errors import InputError


def check_at_least(option: str, value: float, least: int) -> None:
    if value < least:
        raise InputError(f"{option} is {value}: give {least} or more")


def listed(items: Sequence[str], most: int) -> str:
    """The first few items, and how many more there are.

    Examples
    --------
    >>> listed(["tea", "jam", "pie"], 2)
    'tea, jam and 1 more'
    """
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
