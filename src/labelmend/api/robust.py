"""`labelmend.train` as a scikit-learn classifier."""

from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from labelmend.api.train import predict, train
from labelmend.cleaning.arrays import features_frame, is_array
from labelmend.cleaning.plan import MIN_ROWS
from labelmend.errors import InputError
from labelmend.tables.frames import to_polars

LABEL, TRUSTED, GROUP = "__label", "__trusted", "__group"
SEEDS = 2**31 - 1


class RobustClassifier(ClassifierMixin, BaseEstimator):
    """A classifier for labels that are partly wrong.

    It takes an array, a sparse matrix, a list of texts, or a frame of texts, numbers and categories. Missing values
    are allowed, and nothing needs scaling or encoding first.

    Parameters
    ----------
    graph, encoder
        A knowledge graph and a sentence encoder, as for `labelmend.clean`.
    assume_noise
        Your word that some labels are wrong, as for `labelmend.clean`.
    random_state
        The same number gives the same model.
    n_jobs
        The number of threads. None is one, and -1 is one a core.

    Attributes
    ----------
    classes_ : numpy.ndarray
    noise_ : float
        The estimated share of wrong labels.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from labelmend import RobustClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> noisy = y.copy()
    >>> noisy[::5] = (y[::5] + 1) % 3
    >>> RobustClassifier().fit(X, noisy).score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        *,
        graph: Any = None,
        encoder: str | None = None,
        assume_noise: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.graph = graph
        self.encoder = encoder
        self.assume_noise = assume_noise
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, *, trusted: Any = None, groups: Any = None) -> "RobustClassifier":
        """`trusted` holds checked labels, and None or NaN elsewhere. Each group stays in one fold."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        features, y = self._features(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(features, y, trusted, groups)
        check_classification_targets(y)
        if len(y) < MIN_ROWS:
            raise InputError(f"X has {len(y)} sample(s): labelmend needs {MIN_ROWS} or more to learn from")
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y holds one class, '{self.classes_[0]}': give rows of two or more")
        # Names of one length sort as their numbers do, so the model's classes are in the order of `classes_`.
        names = pl.int_range(len(self.classes_), eager=True).cast(pl.String).str.zfill(len(str(len(self.classes_))))
        known = {LABEL: names.gather(codes)}
        if trusted is not None:
            known[TRUSTED] = names.gather(self._numbered(trusted))
        if groups is not None:
            known[GROUP] = pl.Series(np.unique(groups, return_inverse=True)[1])
        self._model = train(
            features.with_columns(**known),
            label=LABEL,
            feature=features.columns,
            text=features.columns if _are_texts(X) or (sparse.issparse(X) and features.dtypes == [pl.String]) else None,
            trusted=None if trusted is None else TRUSTED,
            group=None if groups is None else GROUP,
            graph=self.graph,
            encoder=self.encoder,
            assume_noise=self.assume_noise,
            seed=int(check_random_state(self.random_state).randint(SEEDS)),
            jobs=self._jobs,
        )
        self.noise_ = self._model.summary["noise"]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows by `classes_`: the probability of each true label."""
        check_is_fitted(self)
        features = self._features(X, reset=False)
        if features.width == len(self._model.columns):  # by place, as scikit-learn has compared any names
            features = pl.DataFrame(dict(zip(self._model.columns, features, strict=True)))
        scored = predict(self._model, features, probabilities=True, jobs=self._jobs)
        predicted = scored[:, -len(self.classes_) :].to_numpy()
        return predicted / predicted.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's most probable true label."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _numbered(self, trusted: Any) -> pl.Series:
        numbers = {label: number for number, label in enumerate(self.classes_)}
        labels = np.asarray(trusted, object)
        for label in set(labels) - set(numbers):
            if isinstance(label, str | Real) and label == label:
                raise InputError(f"trusted holds '{label}', which y does not: give a class of y, or None")
        return pl.Series([numbers.get(label) for label in labels], dtype=pl.Int64)

    @property
    def _jobs(self) -> int | None:
        return 1 if self.n_jobs is None else None if self.n_jobs < 0 else self.n_jobs

    def _features(self, X: Any, *, reset: bool) -> pl.DataFrame:
        if _are_texts(X):
            return features_frame(list(X))
        if not sparse.issparse(X) and not is_array(X):  # one sparse format is a dictionary
            return to_polars(validate_data(self, X, reset=reset, skip_check_array=True))
        dtype = object if isinstance(X, list) and X and any(isinstance(cell, str) for cell in np.ravel(X[0])) else None
        checks = {"dtype": dtype, "accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
        return features_frame(validate_data(self, X, reset=reset, **checks))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _are_texts(X: Any) -> bool:
    flat = isinstance(X, list | tuple) or (not sparse.issparse(X) and len(getattr(X, "shape", ())) == 1)
    return flat and any(isinstance(item, str) for item in X)
