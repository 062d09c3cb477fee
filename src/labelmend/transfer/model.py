"""Train by any of the transfer methods."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from labelmend.errors import InputError
from labelmend.features.columns import Column
from labelmend.features.matrices import Featurizer
from labelmend.labels.classes import Classes
from labelmend.options import Options, as_list
from labelmend.parallel import Workers, start_workers
from labelmend.store import schemas, stored
from labelmend.tables import Table
from labelmend.transfer import baselines
from labelmend.transfer.auto import Findings, fit_auto
from labelmend.transfer.domains import Domains
from labelmend.transfer.learning import Classifier, Fitted, chunks
from labelmend.transfer.nltl import fit_nltl
from labelmend.transfer.reading import read_tables
from labelmend.transfer.summary import summarise

_PUBLISHED: dict[str, Callable[[Domains, np.random.Generator], Fitted]] = {
    "nltl": fit_nltl,
    "tradaboost": baselines.fit_tradaboost,
    "trusted": baselines.fit_trusted,
    "source": baselines.fit_sources,
    "pooled": baselines.fit_pooled,
    "scl": baselines.fit_scl,
    "powerset": baselines.fit_powerset,
}
METHODS = ("auto", *_PUBLISHED)  # and "source:NAME", for one source alone


@stored(schemas.TransferModel)
@dataclass(frozen=True)
class TransferModel:
    """A classifier of rows that have the trusted table's columns."""

    classes: Classes
    featurizer: Featurizer
    classifier: Classifier
    summary: dict[str, Any]

    @property
    def columns(self) -> list[Column]:
        return self.featurizer.columns

    def probabilities(self, rows: pl.DataFrame) -> np.ndarray:
        """Prepared rows by classes."""
        probabilities = np.empty((len(rows), len(self.classes)), np.float32)
        for chunk in chunks(*probabilities.shape):
            probabilities[chunk] = self.classifier.probabilities(self.featurizer.transform(rows[chunk]))
        return probabilities


def fit_transfer(
    trusted: Table,
    sources: Mapping[str, Table],
    options: Options,
    *,
    pivots: Sequence[str] | None = None,
    group: str | None = None,
    method: str = "auto",
    jobs: int | None = None,
) -> TransferModel:
    """Learn from a trusted table and noisy sources, linked by the id column.

    `pivots` names the columns that mean the same in every table. By default, they are those on which the linked rows
    agree. `group`, for the default method, is one of the pivots that sets the folds instead of being learned from.
    """
    check_method(method, list(sources))

    with start_workers(jobs) as workers, threadpool_limits(1):
        tables = read_tables(trusted, sources, options, None if pivots is None else as_list(pivots), workers)
        fitted, findings = fit_method(method, replace(tables.domains, group=group), options.seed, workers)
    return TransferModel(tables.classes, *fitted, summarise(tables, method, findings))


def check_method(method: str, sources: list[str]) -> None:
    known = [*METHODS, *(f"source:{name}" for name in sources)]
    if method not in known:
        raise InputError(f"--method is '{method}': choose from {', '.join(known)}")


def fit_method(method: str, domains: Domains, seed: int, workers: Workers) -> tuple[Fitted, Findings | None]:
    if method == "auto":
        return fit_auto(domains, seed, workers)
    method, _, name = method.partition(":")
    if name:
        domains = replace(domains, sources=[source for source in domains.sources if source.name == name])
    return _PUBLISHED[method](domains, np.random.default_rng(seed)), None
