"""TrAdaBoost and NLTL as scikit-learn classifiers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from labelmend.features.columns import Column, prepare
from labelmend.features.matrices import Featurizer, Matrices
from labelmend.features.roles import infer
from labelmend.tables import open_table
from labelmend.transfer.domains import Domains, Source
from labelmend.transfer.learning import Vote, flat
from labelmend.transfer.matching import match_columns, prepare_matched
from labelmend.transfer.nltl import design, side_by_side
from labelmend.transfer.tradaboost import ROUNDS, boost, learn_weakly

MAX_SEED = 2**31 - 1


class _Classifier(ClassifierMixin, BaseEstimator):
    classes_: np.ndarray
    random_state: Any

    def predict(self, X: Any) -> np.ndarray:
        """Each row's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(MAX_SEED))


class TrAdaBoostClassifier(_Classifier):
    """TrAdaBoost (Dai et al. 2007): boost on a few trusted rows, and fade out the noisy rows that do not fit them.

    Parameters
    ----------
    estimator
        Any classifier whose `fit` takes `sample_weight`. By default, a few extremely randomised trees, or logistic
        regression if `X` is sparse.
    n_estimators
        The rounds. The later half of them vote.
    random_state
        Seeds every round's learner.

    Attributes
    ----------
    estimators_, estimator_weights_
        The voters, and the say of each.
    estimator_errors_
        Every round's weighted error on the trusted rows.
    row_weights_
        After the last round. The noisy rows with the lowest are those that fit the trusted ones least.

    Examples
    --------
    >>> from labelmend import TrAdaBoostClassifier
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[1::5] = 2
    >>> model = TrAdaBoostClassifier(random_state=0).fit(X, y, trusted=np.arange(150) % 5 == 0)
    >>> model.predict(X[[0, 50, 100]]).tolist()
    [0, 1, 2]
    """

    def __init__(self, estimator: Any = None, *, n_estimators: int = ROUNDS, random_state: Any = None) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: Any, y: Any, trusted: Any = None, first_weights: Any = None) -> "TrAdaBoostClassifier":
        """Learn from all rows. `trusted` is true where a label is right; by default everywhere, as in AdaBoost."""
        X, y = validate_data(self, X, y, **self._checks())
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        trusted, weights = self._check_rows(labels, trusted, first_weights)
        rng = self._generator()
        self._builtin = self.estimator is None and not sparse.issparse(X)
        rows = self._rows(X)

        def learn(weights: np.ndarray) -> tuple[Any, np.ndarray]:
            if self._builtin:
                return learn_weakly(rows, labels, len(self.classes_), rng, weights)
            model = LogisticRegression() if self.estimator is None else clone(self.estimator)
            seeds = [name for name in model.get_params() if name.endswith("random_state")]
            model.set_params(**{name: int(rng.integers(MAX_SEED)) for name in seeds})
            model.fit(rows, labels, sample_weight=weights * len(weights))  # penalties expect weights of about one
            return model, model.predict(rows)

        boosted = boost(learn, labels, trusted, weights, classes=len(self.classes_), rounds=self.n_estimators)
        self.estimators_, self.estimator_weights_ = boosted.voters, boosted.says
        self.estimator_errors_, self.row_weights_ = boosted.errors, boosted.weights
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The voters' weighted mean probability of each class."""
        check_is_fitted(self)
        rows = self._rows(validate_data(self, X, reset=False, **self._checks()))
        voters = self.estimators_ if self._builtin else [_Voter(model) for model in self.estimators_]
        predicted = Vote(voters, self.estimator_weights_).probabilities(rows).astype(np.float64)
        return predicted / predicted.sum(axis=1, keepdims=True)

    def _checks(self) -> dict[str, Any]:
        return {"accept_sparse": "csr", "ensure_all_finite": not get_tags(self).input_tags.allow_nan}

    def _rows(self, X: Any) -> Any:
        if not self._builtin:
            return X
        return Matrices([], np.array(X.toarray() if sparse.issparse(X) else X, np.float32, order="C"), [])

    def _check_rows(self, labels: np.ndarray, trusted: Any, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class: give rows of two or more")
        if self.n_estimators < 1:
            raise ValueError(f"n_estimators is {self.n_estimators}: give 1 or more")
        if self.estimator is not None and not has_fit_parameter(self.estimator, "sample_weight"):
            raise ValueError(f"{type(self.estimator).__name__} takes no sample_weight: choose an estimator that does")
        trusted, weights = (np.ones(len(labels)) if part is None else column_or_1d(part) for part in (trusted, weights))
        check_consistent_length(labels, trusted, weights)
        if not np.isin(trusted, [0, 1]).all() or not trusted.any():
            raise ValueError("trusted must be true or false for each row, and true for some")
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise ValueError("first_weights must all be above zero")
        return trusted.astype(np.bool_), weights.astype(np.float64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        own = None if self.estimator is None else get_tags(self.estimator).input_tags
        tags.input_tags.sparse = own is None or own.sparse
        tags.input_tags.allow_nan = own is not None and own.allow_nan
        return tags


class _Voter:
    """A user's estimator in a vote. One without probabilities gives all to the class that it predicts."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def probabilities(self, matrices: Any) -> np.ndarray:
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(matrices)
        return self.model.predict(matrices)[:, None] == self.model.classes_


class NLTLClassifier(_Classifier):
    """Noise-Label Transfer Learning (Lin et al. 2014), from trusted rows and sources with coarse features.

    `X` and `y` are the trusted rows alone, so scikit-learn splits and scores just those. Frames may hold numbers,
    categories and text, and a source's may hold ranges.

    Parameters
    ----------
    estimator, n_estimators, random_state
        As for `TrAdaBoostClassifier`.
    pivots
        The columns that are the same in every table, by name or, for arrays, by place. By default, those on which
        twins agree.

    Attributes
    ----------
    booster_
        The `TrAdaBoostClassifier` on the doubled features.

    Examples
    --------
    >>> from labelmend import NLTLClassifier
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ids = np.arange(0, 150, 5)
    >>> twins = [row if row in ids else None for row in range(150)]
    >>> model = NLTLClassifier(random_state=0).fit(X[ids], y[ids], sources=[(X.round(), y, twins)], ids=ids)
    >>> model.predict(X[[1, 51, 102]]).tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = ROUNDS,
        pivots: Sequence[str | int] | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.pivots = pivots
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sources: Sequence[tuple[Any, ...]] = (), ids: Any = None) -> "NLTLClassifier":
        """Learn from the trusted rows and the sources.

        Parameters
        ----------
        X, y
            The trusted rows.
        sources
            Each is `(X, y)` or `(X, y, twins)`. `twins` holds the id of each row's trusted twin, or None. A row whose
            twin is not among `ids` is left out, so that cross-validation learns nothing about a held-out object.
        ids
            Of the trusted rows.
        """
        cells, y = self._cells(X, y, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(cells, y, ids)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        columns = [Column(part.name, "number") if part.dtype.is_numeric() else infer(part, ".") for part in cells]
        noisy = [self._source(source, columns, ids, len(y)) for source in sources]
        pivots = None if self.pivots is None else [str(name) for name in self.pivots]
        if unknown := set(pivots or []) - set(cells.columns):
            raise ValueError(f"X has no column '{min(unknown)}': choose pivots from its columns")
        domains = Domains(len(self.classes_), columns, prepare(cells, columns), labels, noisy, pivots)
        rows = design(domains, self._generator())
        self.featurizer_ = Featurizer.fit(rows.fine, columns)
        self.booster_ = TrAdaBoostClassifier(
            self.estimator, n_estimators=self.n_estimators, random_state=self.random_state
        ).fit(flat(rows.matrices(self.featurizer_)), rows.labels, rows.trusted, rows.weights)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, for rows with the trusted table's columns."""
        check_is_fitted(self)
        cells, columns = self._cells(X, "no_validation", reset=False), self.featurizer_.columns
        cells.columns = [column.name for column in columns]  # by place, as scikit-learn has compared any names
        matrices = self.featurizer_.transform(prepare(cells, columns))
        return self.booster_.predict_proba(flat(side_by_side(matrices, matrices)))

    def _cells(self, X: Any, y: Any, *, reset: bool) -> pl.DataFrame:
        framed = hasattr(X, "columns")
        checks = {"skip_check_array": True} if framed else {"ensure_all_finite": "allow-nan"}
        checked = validate_data(self, X, y, reset=reset, **checks)
        return _frame(checked[0] if reset else checked)

    def _source(self, source: tuple[Any, ...], columns: list[Column], ids: Any, trusted_rows: int) -> Source:
        X, y, *links = source
        check_consistent_length(X, y, *links)
        cells, numbers = _frame(X), {label: number for number, label in enumerate(self.classes_)}
        if not hasattr(X, "columns") and cells.width != len(columns):  # places mean nothing across other widths
            cells = cells.select(pl.all().name.prefix("source "))
        labels = np.array([numbers.get(label, -1) for label in column_or_1d(y)])
        if (labels < 0).all():
            raise ValueError(f"a source has none of y's classes: use those, such as {self.classes_[0]!r}")
        objects = trusted_rows + np.arange(len(labels))
        if links and ids is None:
            raise ValueError("a source names twins: pass the trusted rows' ids too, as ids=")
        if links:
            places = {id: place for place, id in enumerate(ids)}
            for row, twin in enumerate(links[0]):
                if twin is not None and twin == twin:  # NaN is no twin either
                    objects[row] = places.get(twin, -1)
        matched = match_columns(cells, columns)
        rows = prepare_matched(cells, matched)
        return Source("", list(matched.values()), rows, labels, objects)[(labels >= 0) & (objects >= 0)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _frame(X: Any) -> pl.DataFrame:
    if hasattr(X, "columns"):
        return open_table(X).read()
    return pl.DataFrame({str(place): cells for place, cells in enumerate(np.asarray(X, np.float64).T)})
