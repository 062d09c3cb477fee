"""The one way to run work in parallel."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from labelmend.errors import InputError
from labelmend.progress import track

R = TypeVar("R")

TASKS_AHEAD = 2  # per worker: enough to keep it busy, while few results wait in memory
CONNECT_SECONDS = 10


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Workers:
    """A pool of threads, or a Dask client."""

    count: int
    submit: Callable[..., Any]
    remote: bool = False

    def map(self, function: Callable[..., R], items: Iterable[Any], *shared: Any, title: str) -> Iterator[R]:
        """Yield `function(item, *shared)` for each item, in order, so that a reduction never depends on timing.

        `shared` is sent to each worker once. For Dask, everything must pickle and `function` may run twice.
        """
        total = len(items) if isinstance(items, Sized) else None
        return track(self._results(function, items, shared), title, total)

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """Run one task on a worker."""
        return self.submit(function, *arguments).result()

    def keep(self, function: Callable[..., R], *arguments: Any) -> R:
        """Run one task and leave its result with the workers. Use what is returned only as an argument to tasks."""
        task = self.submit(function, *arguments)
        return task if self.remote else task.result()

    def _results(self, function: Callable[..., R], items: Iterable[Any], shared: tuple[Any, ...]) -> Iterator[R]:
        # Shared values are tasks and not scattered data, which would be lost with a killed worker.
        handles = [self.keep(_unchanged, value) for value in shared] if self.remote else shared
        pending: deque[Any] = deque()
        try:
            for item in items:
                pending.append(self.submit(function, item, *handles))
                if len(pending) >= TASKS_AHEAD * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for task in pending:
                task.cancel()


@contextmanager
def start_workers(jobs: int | None = None, scheduler: Any = None) -> Iterator[Workers]:
    """Yield `jobs` threads (by default, one a core), or the workers of a Dask scheduler's address or client."""
    if scheduler is not None:
        with _dask_workers(scheduler) as workers:
            yield workers
        return
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}: give 1 or more, or leave it out to use every core")
    count = jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(count, lambda call, *given: pool.submit(copy_context().run, call, *given))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _dask_workers(scheduler: Any) -> Iterator[Workers]:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install labelmend's 'dask' extra") from None
    owned = isinstance(scheduler, str)
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False) if owned else scheduler
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {scheduler}: start one, or leave out --scheduler") from None

    def submit(function: Callable[..., Any], *arguments: Any) -> Any:
        return client.submit(function, *arguments, pure=False)

    try:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
            yield Workers(max(sum(client.nthreads().values()), 1), submit, remote=True)
    finally:
        if owned:
            client.close()
