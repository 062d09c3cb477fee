"""`labelmend.find_errors`: the posterior alone, on arrays, with no run folder."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from labelmend.api.arrays import class_names, with_labels
from labelmend.cleaning.probabilities import check_against_labels, check_values
from labelmend.errors import InputError
from labelmend.evidence.candidates import shortlist
from labelmend.evidence.crossfit import CHUNK_CELLS, FIT_ROWS, ROWS_A_BALLOT
from labelmend.evidence.inputs import probability_views
from labelmend.features.columns import content_keys
from labelmend.noise.choosing import choose
from labelmend.noise.fitting import Fit
from labelmend.noise.posterior import Evidence
from labelmend.noise.votes import Labels, Sources, one_hot
from labelmend.shards import start_workers
from labelmend.tables import Classes


class Errors(NamedTuple):
    """For each row: whether another class is more probable, that class's column, and the chance of an error."""

    wrong: np.ndarray
    suggested: np.ndarray
    error_probability: np.ndarray


def find_errors(
    labels: Any, probabilities: Any, *, classes: Sequence[Any] | None = None, jobs: int | None = None
) -> Errors:
    """Judge labels by your model's out-of-sample probabilities alone, quickly and in memory.

    This is the posterior of `clean` without its reasons, its review, or its care for small classes and copies.

    Parameters
    ----------
    labels, probabilities
        One label for each row, and an array of rows by classes.
    classes
        The class of each column; by default, the labels in sorted order.

    Examples
    --------
    >>> import labelmend
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.model_selection import cross_val_predict
    >>> features, labels = load_iris(return_X_y=True)
    >>> labels[0] = 2
    >>> probabilities = cross_val_predict(GaussianNB(), features, labels, method="predict_proba")
    >>> errors = labelmend.find_errors(labels, probabilities)
    >>> bool(errors.wrong[0]), int(errors.suggested[0])
    (True, 0)
    """
    cells, chances = with_labels(None, labels)[0].to_series(), np.asarray(probabilities)
    names = Classes(class_names(chances, classes, cells), {})
    distinct = cells.unique()
    given = cells.replace_strict(distinct, names.encode(distinct)).cast(pl.Int32).fill_null(-1).to_numpy()
    if len(given) != len(chances) or (given < 0).any():
        raise InputError("give each row of the probabilities one label, which is among the classes")
    check_values(chances, 0)
    sources, everyone = Sources.single("label", len(names)), np.arange(len(names), dtype=np.int32)

    def evidence(rows: np.ndarray | slice) -> Evidence:
        values = chances[rows].astype(np.float32)
        return Evidence(np.tile(everyone, (len(values), 1)), probability_views(values))

    def judge(start: int) -> tuple[np.ndarray, np.ndarray]:
        part, own = evidence(slice(start, start + step)), given[start : start + step]
        posterior = noise.posterior(part, one_hot(own, len(names)))
        return part.best(posterior)[0], 1 - posterior[np.arange(len(own)), own]

    # The lowest hashes are a sample that does not depend on the order of the rows.
    keys = content_keys(
        pl.DataFrame({"own": chances[np.arange(len(given)), given], "first": chances[:, 0], "label": given})
    )
    size = min(max(FIT_ROWS, ROWS_A_BALLOT * len(names)), len(keys))
    sample = np.argpartition(keys, size - 1)[:size]
    sample, step = sample[np.argsort(keys[sample])], max(CHUNK_CELLS // len(names), 1)
    known = Labels(sources, one_hot(given[sample], len(names)), np.full(size, -1), np.ones(size, np.float32))
    fit = Fit(shortlist(evidence(sample).views, known.named), known)
    check_against_labels(chances[sample], given[sample], names)
    noise = choose(fit, uncorrected=True)
    with start_workers(jobs) as workers:
        suggested, risks = map(
            np.concatenate, zip(*workers.map(judge, range(0, len(given), step), title="Checking labels"), strict=True)
        )
    suggested = suggested if fit.predictive else given
    return Errors(suggested != given, suggested, risks)
