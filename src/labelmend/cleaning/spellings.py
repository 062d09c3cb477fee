"""Tell whether spellings that differ only by case are one thing, as Billing and billing are, or two, as Co and CO."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from labelmend.features.columns import Column, content_keys, prepare, tabular_arrays
from labelmend.features.matrices import Featurizer
from labelmend.labels.classes import Classes, class_key, count_labels
from labelmend.labels.votes import Labels
from labelmend.model.crossfit import FOLDS, Sample, cross_fit
from labelmend.model.folds import fold_of
from labelmend.model.groups import group_gain
from labelmend.parallel import start_workers
from labelmend.progress import show_progress
from labelmend.tables import as_text

LEAST_ROWS = 10  # of a spelling, for it to be more than a slip
LEAST_GAIN = 0.05  # of log-likelihood, for each row


def with_case(column: Column, cells: pl.Series, labels: pl.Series | None) -> Column:
    """The column, made `cased` if it holds symbols, or if the labels tell its spellings apart."""
    if column.role != "category" or not (variants := _variants(cells, str.casefold)):
        return column
    symbols = any(class_key(first) != class_key(second) for first, second, *_ in variants.values())
    if labels is not None and not symbols:
        codes = as_text(labels).rank("dense").fill_null(0).to_numpy()
        folded, cased = (
            group_gain(tabular_arrays(prepare(cells.to_frame(), [own]), [own]), codes)
            for own in (column, replace(column, cased=True))
        )
        symbols = cased > folded + LEAST_GAIN
    return replace(column, cased=symbols)


def cased_labels(labels: pl.Series, features: pl.DataFrame, columns: list[Column]) -> set[str]:
    """The keys of the labels whose spellings the features tell apart.

    Where most classes have several spellings, those are habits of typing, even if a date or an author predicts them.
    """
    variants, classes = _variants(labels, class_key), {class_key(name) for name in count_labels(labels)}
    if not columns or (len(variants) > 1 and 2 * len(variants) > len(classes)):
        return set()
    spelled = as_text(labels).str.strip_chars()
    return {key for key, names in variants.items() if _predictable(spelled, names, features, columns)}


def _variants(cells: pl.Series, key: Callable[[str], str]) -> dict[str, list[str]]:
    """The common spellings under each key that has several."""
    counts, groups = Counter[str](), defaultdict(list)
    for spelling, count in count_labels(cells).items():
        counts[class_key(spelling, cased=True)] += count
    for spelling in sorted(counts):
        if counts[spelling] >= LEAST_ROWS:
            groups[key(spelling)].append(spelling)
    return {key: spellings for key, spellings in groups.items() if spellings[1:]}


def _predictable(labels: pl.Series, names: list[str], features: pl.DataFrame, columns: list[Column]) -> bool:
    codes = Classes(names, {}).encode(labels)
    rows, codes = features.filter(codes >= 0), codes[codes >= 0]
    known = Labels.single(codes, len(names))
    sample = Sample(Featurizer.fit(rows, columns).transform(rows), known, fold_of(content_keys(rows), FOLDS))
    with start_workers(1) as workers, show_progress(False):
        return cross_fit(sample, workers, assume_noise=False).noise.predictive
