"""`labelmend.find_errors`: the verdicts alone, on arrays, with no run folder."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from labelmend.cleaning.arrays import class_names, with_labels
from labelmend.cleaning.probabilities import check_against_labels, check_values
from labelmend.errors import InputError
from labelmend.features.columns import content_keys
from labelmend.labels.classes import Classes
from labelmend.labels.votes import Labels
from labelmend.model.crossfit import CHUNK_CELLS, Sample, without_learners
from labelmend.model.noise import FIT_ROWS, ROWS_A_BALLOT
from labelmend.options import MIN_CONFIDENCE
from labelmend.parallel import start_workers
from labelmend.tasks.decisions import decide
from labelmend.tasks.judge import Judge


class Errors(NamedTuple):
    """For each row: whether `clean` would fix it, the suggested class's column, and the chance of an error."""

    wrong: np.ndarray
    suggested: np.ndarray
    error_probability: np.ndarray


def find_errors(
    labels: Any,
    probabilities: Any,
    *,
    classes: Sequence[Any] | None = None,
    assume_noise: bool = False,
    jobs: int | None = None,
) -> Errors:
    """Judge labels by your model's out-of-sample probabilities alone, quickly and in memory.

    The verdicts are those of `clean`, without its reasons or its run folder.

    Parameters
    ----------
    labels, probabilities
        One label for each row, and an array of rows by classes.
    classes
        The class of each column; by default, the labels in sorted order.
    assume_noise
        As for `labelmend.clean`.

    Examples
    --------
    >>> import labelmend
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.model_selection import cross_val_predict
    >>> features, labels = load_iris(return_X_y=True)
    >>> labels[0] = 2
    >>> probabilities = cross_val_predict(GaussianNB(), features, labels, method="predict_proba")
    >>> errors = labelmend.find_errors(labels, probabilities, assume_noise=True)
    >>> bool(errors.wrong[0]), int(errors.suggested[0])
    (True, 0)
    """
    cells, predicted = with_labels(None, labels)[0].to_series(), np.asarray(probabilities)
    names = Classes(class_names(predicted, classes, cells), {})
    distinct = cells.unique()
    given = cells.replace_strict(distinct, names.encode(distinct)).cast(pl.Int32).fill_null(-1).to_numpy()
    if len(given) != len(predicted) or (given < 0).any():
        raise InputError("give each row of the probabilities one label, which is among the classes")
    check_values(predicted, 0)
    labels_of, step = partial(Labels.single, classes=len(names)), max(CHUNK_CELLS // len(names), 1)

    def sample_of(rows: np.ndarray | slice) -> Sample:
        return Sample.of_probabilities(labels_of(given[rows]), predicted[rows].astype(np.float32))

    def verdicts(start: int) -> pl.DataFrame:
        part = sample_of(slice(start, start + step))
        judgement = judge.judge(part.labels, part.candidates([], np.arange(len(part.labels))))
        return judgement.table(part.labels.trusted)

    # The lowest hashes are a sample that does not depend on the order of the rows.
    keys = content_keys(
        pl.DataFrame({"own": predicted[np.arange(len(given)), given], "first": predicted[:, 0], "label": given})
    )
    size = min(max(FIT_ROWS, ROWS_A_BALLOT * len(names)), len(keys))
    rows = np.argpartition(keys, size - 1)[:size]
    rows = rows[np.argsort(keys[rows])]
    check_against_labels(predicted[rows], given[rows], names)
    judge = Judge.of(without_learners(sample_of(rows), assume_noise), names, np.bincount(given, minlength=len(names)))
    with start_workers(jobs) as workers:
        found = pl.concat(workers.map(verdicts, range(0, len(given), step), title="Checking labels"))
    wrong = decide(found, MIN_CONFIDENCE)["action"] == "fix"
    return Errors(*(cells.to_numpy(writable=True) for cells in (wrong, found["suggested"], found["error_probability"])))
