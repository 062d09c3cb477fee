"""Map a function over shards, on threads or on Dask; the caller reduces the results in order."""

from labelmend.parallel.workers import Workers, start_workers

__all__ = ["Workers", "start_workers"]
