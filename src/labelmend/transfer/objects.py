"""One row an object: the best estimate of its features from all the tables, and what each says of its label."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.features.columns import is_blank
from labelmend.transfer.domains import Domains
from labelmend.transfer.mapping import UNKNOWN, map_source

LEAST_ERROR = 1e-6


@dataclass(frozen=True)
class Objects:
    """The trusted rows come first."""

    rows: pl.DataFrame
    trusted: np.ndarray  # a class, or -1
    said: dict[str, np.ndarray]  # by each source: a class, or -1

    def __getitem__(self, places: np.ndarray) -> "Objects":
        return Objects(self.rows[places], self.trusted[places], {name: s[places] for name, s in self.said.items()})


def merge(domains: Domains, rng: np.random.Generator) -> Objects:
    """Objects whose features no table tells are left out."""
    numbers = np.unique(np.concatenate([np.arange(len(domains)), *(source.objects for source in domains.sources)]))
    places = np.full((len(numbers), len(domains.sources)), -1)  # of each object in each source
    said = places.copy()
    for at, source in enumerate(domains.sources):
        pairs = pl.DataFrame({"object": np.searchsorted(numbers, source.objects), "label": source.labels})
        # A source that lists an object several times gives it the commonest of its labels.
        counted = pairs.with_row_index().with_columns(count=pl.len().over("object", "label"))
        chosen = counted.sort("count", pl.col("index").hash()).unique("object", keep="last")
        places[chosen["object"], at], said[chosen["object"], at] = chosen["index"], chosen["label"]

    mapped = [map_source(domains, source, rng) for source in domains.sources]
    others, starts = places[len(domains) :], np.cumsum([0, *map(len, domains.sources)])[:-1]
    estimates = []
    for column in domains.columns:
        cells = pl.concat([part.fine[column.name] for part in mapped])
        errors = np.array([part.errors[column.name] for part in mapped])
        absent = np.append(is_blank(cells.to_frame()), True)[np.where(others < 0, -1, others + starts)]
        best = np.where(others < 0, np.inf, np.where(absent, 2 * UNKNOWN, errors)).argmin(axis=1)
        estimate = cells.gather((others + starts)[np.arange(len(others)), best])
        if column.role == "number" and len(cells):
            # Sources' errors overlap, so the closer estimate counts for more than its precision alone would give it.
            weights = ~absent / (errors + LEAST_ERROR) ** 2
            values = np.nan_to_num(cells.to_numpy())[np.where(absent, 0, others + starts)]
            mean = (values * weights).sum(axis=1) / np.where(absent.all(axis=1), np.nan, weights.sum(axis=1))
            estimate = pl.Series(column.name, mean, pl.Float32).fill_nan(None)
        estimates.append(estimate)
    rows = pl.concat([domains.rows, pl.DataFrame(estimates)])
    trusted = np.concatenate([domains.labels, np.full(len(others), -1, np.int32)])
    kept = ~is_blank(rows) | (np.arange(len(rows)) < len(domains))
    by_source = {source.name: labels for source, labels in zip(domains.sources, said.T, strict=True)}
    return Objects(rows, trusted, by_source)[np.flatnonzero(kept)]
