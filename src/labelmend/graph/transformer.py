"""The graph's weights as a step of a scikit-learn pipeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from labelmend.errors import InputError
from labelmend.features.matching import look_up
from labelmend.graph.graph import DEFAULT_ALPHA, DEFAULT_DEPTH, Graph

_NUMBERS = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


class GraphWeighter(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Multiply each feature that is named after an entity by its weight in a graph, and the others by 1.

    Parameters
    ----------
    graph : Graph
    alpha, depth
        As in `Graph.weights`.
    keep : int, optional
        Select this many features, those of the highest weight.
    vectorizer : estimator, optional
        Take texts, and get features and their names from this, such as a `CountVectorizer`.
    feature_names : sequence of str, optional
        The names of a matrix's columns. A data frame has its own.

    Attributes
    ----------
    weights_ : ndarray
        Each input feature's weight.
    support_ : ndarray of bool
        Whether each input feature is kept.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> entities = pl.DataFrame({"name": ["flu", "fever"], "type": ["disease", "symptom"]})
    >>> graph = Graph.from_lists(entities, pl.DataFrame({"source": ["flu"], "target": ["fever"], "rate": [0.5]}))
    >>> weighter = GraphWeighter(graph, alpha=1, vectorizer=CountVectorizer())
    >>> weighter.fit_transform(["bad flu", "fever"]).toarray().tolist()
    [[1.0, 0.0, 1.5], [0.0, 1.5, 0.0]]
    >>> weighter.get_feature_names_out().tolist()
    ['bad', 'fever', 'flu']
    """

    def __init__(
        self,
        graph: Graph,
        *,
        alpha: float = DEFAULT_ALPHA,
        depth: int | None = DEFAULT_DEPTH,
        keep: int | None = None,
        vectorizer: Any = None,
        feature_names: Sequence[str] | None = None,
    ) -> None:
        self.graph = graph
        self.alpha = alpha
        self.depth = depth
        self.keep = keep
        self.vectorizer = vectorizer
        self.feature_names = feature_names

    def fit(self, X: Any, y: Any = None) -> "GraphWeighter":
        if self.keep is not None and self.keep < 1:
            raise InputError(f"keep is {self.keep}: give 1 or more, or None to keep every feature")
        if self.vectorizer is None:
            validate_data(self, X, **_NUMBERS)
        else:
            self.vectorizer_ = clone(self.vectorizer).fit(X, y)
        names = self._names(None)
        numbers = look_up(pl.Series(names.tolist(), dtype=pl.String), self.graph.entities["name"])
        if numbers.is_null().all():
            raise InputError(
                f"no feature, such as '{names[0]}', is an entity of the graph:"
                " name the features by a data frame, `feature_names` or `vectorizer`"
            )
        weights = pl.Series(self.graph.weights(alpha=self.alpha, depth=self.depth))
        self.weights_ = weights.gather(numbers).fill_null(1).to_numpy()
        self.support_ = np.zeros(len(names), bool)
        self.support_[np.argsort(-self.weights_, kind="stable")[: self.keep]] = True
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self, "weights_")
        if self.vectorizer is None:
            X = validate_data(self, X, reset=False, **_NUMBERS)
        else:
            X = check_array(self.vectorizer_.transform(X), **_NUMBERS)
        kept, weights = X[:, self.support_], self.weights_[self.support_].astype(X.dtype)
        return kept.multiply(weights).tocsr() if sparse.issparse(kept) else kept * weights

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "weights_")
        return self._names(input_features)[self.support_]

    def _names(self, input_features: Any) -> np.ndarray:
        if self.vectorizer is not None:
            return self.vectorizer_.get_feature_names_out()
        return super().get_feature_names_out(self.feature_names if input_features is None else input_features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
