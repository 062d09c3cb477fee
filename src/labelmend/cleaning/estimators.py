"""Cross-validate a user's own classifier on our folds, which keep the copies of a row together."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.cleaning.buckets import Buckets
from labelmend.cleaning.extras import Extras
from labelmend.cleaning.plan import Plan
from labelmend.cleaning.probabilities import store_probabilities
from labelmend.errors import InputError
from labelmend.features.duplicates import NearDuplicateIndex, detailed, signatures
from labelmend.features.matrices import Featurizer, Matrices, occurrences
from labelmend.model.folds import fold_of
from labelmend.parallel import Workers, start_workers
from labelmend.tasks.rows import Rows
from labelmend.tasks.safeguards import TYPO_ROWS

FOLDS = 5


def gather_probabilities(plan: Plan, extras: Extras, workers: Workers) -> None:
    """Put the user's probabilities, or their estimator's, where the plan expects them."""
    if plan.probabilities is None:
        return
    if extras.estimator is None:
        needed = np.pad(plan.sizes > TYPO_ROWS, (0, len(plan.classes) - len(plan.sizes)))
        workers.call(store_probabilities, plan.probabilities, plan.table, extras.probabilities, needed)
    elif extras.probabilities is None:
        plan.probabilities.write(iter([cross_validate(plan, extras, workers)]))
    else:
        raise InputError("give either estimator or probabilities, not both")


def cross_validate(plan: Plan, extras: Extras, workers: Workers) -> np.ndarray:
    """Rows by classes, in the table's order. The estimator runs here, so it need not pickle."""
    if not hasattr(extras.estimator, "fit"):
        raise InputError(f"estimator is {extras.estimator!r}: give a scikit-learn classifier or pipeline")
    if not plan.columns:
        raise InputError("the estimator has no features to learn from: give data with features")
    bare = replace(
        plan,
        probabilities=None,
        encoder=None,
        options=replace(plan.options, builtin=True),
        scratch=plan.scratch / "bare",
    )
    rows = Buckets.partition(bare, workers).everything()
    found = occurrences(rows.features, plan.columns)
    matrices = Featurizer.fit(rows.features, plan.columns, found).transform(rows.features, found)
    marks = signatures(len(rows), found, matrices)
    groups = (
        rows["group"]
        if plan.options.group or not detailed(plan.columns)
        else NearDuplicateIndex.fit(rows["key"], marks).leaders(rows["key"], marks)
    )
    folds, labels = fold_of(groups, FOLDS), rows.hard_labels
    failures = []
    for inputs in _forms(plan, extras, rows, matrices):
        try:
            with start_workers(1 if workers.remote else workers.count) as threads:
                shared = extras.estimator, inputs, labels, folds, len(plan.classes)
                parts = list(threads.map(_predict_fold, range(FOLDS), *shared, title="Fitting your model"))
        except (ValueError, TypeError, AttributeError, KeyError, IndexError) as error:
            failures.append(error)
            continue
        probabilities = np.empty((len(rows), len(plan.classes)), np.float32)
        probabilities[rows["row"][np.argsort(folds, kind="stable")]] = np.concatenate(parts)
        return probabilities
    raise InputError(
        f"the estimator failed on the features: {type(failures[0]).__name__}: {failures[0]}"
    ) from failures[0]


def _forms(plan: Plan, extras: Extras, rows: Rows, matrices: Matrices) -> Iterator[Any]:
    """The forms in which an estimator may want the features: as the user has them, and last as our own matrix."""
    order, names = rows["row"], [column.name for column in plan.columns]
    if extras.arrays is not None:
        yield _take(extras.arrays, order)
    elif [column.role for column in plan.columns] == ["text"]:
        yield rows.features[names[0]].fill_null("").to_list()
    if extras.arrays is None and not any(column.role == "vector" for column in plan.columns):
        frame = plan.table.frame
        if hasattr(frame, "iloc"):
            yield frame.iloc[order, [plan.table.columns.index(name) for name in names]]
        else:
            cells = plan.table.read(names)[order]
            yield cells.with_columns(
                rows.features[c.name] for c in plan.columns if c.role == "number" and cells[c.name].dtype == pl.String
            )
    parts = [*matrices.vectors, *([] if matrices.numbers is None else [matrices.numbers])]
    yield (
        sparse.hstack([*matrices.words, *map(sparse.csr_array, parts)], format="csr")
        if matrices.words
        else np.hstack(parts)
    )


def _take(inputs: Any, rows: np.ndarray) -> Any:
    if isinstance(inputs, list):
        return [inputs[row] for row in rows]
    return inputs.iloc[rows] if hasattr(inputs, "iloc") else inputs[rows]


def _predict_fold(
    fold: int, estimator: Any, inputs: Any, labels: np.ndarray, folds: np.ndarray, classes: int
) -> np.ndarray:
    from scipy.special import softmax
    from sklearn.base import clone

    train, test = np.flatnonzero((folds != fold) & (labels >= 0)), np.flatnonzero(folds == fold)
    probabilities = np.zeros((len(test), classes), np.float32)
    if not len(test):
        return probabilities
    seen, codes = np.unique(labels[train], return_inverse=True)  # some libraries insist on 0, 1, 2, ...
    model, held = clone(estimator, safe=False), _take(inputs, test)
    model.fit(_take(inputs, train), codes)
    if hasattr(model, "predict_proba"):
        probabilities[:, seen] = model.predict_proba(held)
    elif hasattr(model, "decision_function"):
        scores = model.decision_function(held)
        probabilities[:, seen] = softmax(scores if scores.ndim == 2 else np.column_stack([-scores, scores]), axis=1)
    else:
        probabilities[np.arange(len(test)), seen[model.predict(held)]] = 1
    if np.isnan(probabilities).any():
        raise ValueError("it predicted NaN")
    return probabilities
