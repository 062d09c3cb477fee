"""Progress on standard error, shown only where it was asked for and only for slow work."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0  # quicker steps never draw a bar, nor pay for importing one
LOG_SECONDS = 10.0  # between lines, where standard error is not a terminal

_wanted = ContextVar("progress_wanted", default=False)


@contextmanager
def show_progress(wanted: bool = True) -> Iterator[None]:
    """Show the progress of slow steps inside this block.

    Examples
    --------
    >>> import labelmend
    >>> with labelmend.show_progress():
    ...     pass  # any call to labelmend
    """
    token = _wanted.set(wanted)
    try:
        yield
    finally:
        _wanted.reset(token)


def track(items: Iterable[T], title: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, showing how many are done and, given `total`, the time left."""
    remaining = iter(items)
    if not _wanted.get():
        yield from remaining
        return
    terminal = sys.stderr.isatty()
    started = shown = time.monotonic()
    for done, item in enumerate(remaining, start=1):
        yield item
        now = time.monotonic()
        if done == total or now - shown < (QUIET_SECONDS if terminal else LOG_SECONDS):
            continue
        if terminal:
            yield from _with_bar(remaining, title, done, total)
            return
        left = f" of {total}, about {(now - started) / done * (total - done):.0f} s left" if total else ""
        print(f"{title}: {done}{left}", file=sys.stderr)
        shown = now


def _with_bar(items: Iterator[T], title: str, done: int, total: int | None) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)
