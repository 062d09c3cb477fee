"""The methods that Lin et al. compare theirs with."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.errors import InputError
from labelmend.features.columns import is_blank
from labelmend.features.matrices import Featurizer, Matrices
from labelmend.features.sparse import one_hot
from labelmend.store import schemas, stored
from labelmend.transfer.domains import Domains
from labelmend.transfer.learning import Classifier, Fitted, Learner, flat
from labelmend.transfer.mapping import map_source
from labelmend.transfer.objects import merge
from labelmend.transfer.tradaboost import boost_matrices

SCL_WORDS, SCL_PIVOTS, SCL_DIMENSIONS = 1_000, 100, 25
SCL_ROWS, SCL_PENALTY = 20_000, 1.0
MAX_COMBINATIONS = 100  # of labels; an object with a rarer one counts under its likeliest class


@dataclass(frozen=True)
class Pool:
    """The labelled rows of every table in the trusted table's columns, each with its features as it gave them."""

    featurizer: Featurizer
    matrices: Matrices
    labels: np.ndarray
    trusted: np.ndarray
    pivots: list[str]

    @classmethod
    def of(cls, domains: Domains, rng: np.random.Generator, *, with_trusted: bool = True) -> "Pool":
        mapped = [map_source(domains, source, rng) for source in domains.sources]
        rows = pl.concat([domains.rows, *(part.coarse for part in mapped)])
        labels = np.concatenate([domains.labels, *(source.labels for source in domains.sources)])
        trusted = np.arange(len(labels)) < len(domains)
        kept = np.where(trusted, (labels >= 0) & with_trusted, ~is_blank(rows))
        if not kept.any():
            raise InputError(
                f"source {domains.sources[0].name} tells nothing of the trusted table's features: "
                "give it some of their columns, or link its rows with --id"
            )
        order = rng.permutation(np.flatnonzero(kept))  # learners expect shuffled rows
        featurizer = Featurizer.fit(rows[order], domains.columns)
        pivots = [c.name for c in domains.columns if not any(part.errors[c.name] for part in mapped)]
        return cls(featurizer, featurizer.transform(rows[order]), labels[order], trusted[order], pivots)


def fit_pooled(domains: Domains, rng: np.random.Generator, *, with_trusted: bool = True) -> Fitted:
    pool = Pool.of(domains, rng, with_trusted=with_trusted)
    return pool.featurizer, Learner.fit(
        pool.matrices, one_hot(pool.labels, domains.classes), rng, clean=not domains.sources
    )


def fit_trusted(domains: Domains, rng: np.random.Generator) -> Fitted:
    return fit_pooled(replace(domains, sources=[]), rng)


def fit_sources(domains: Domains, rng: np.random.Generator) -> Fitted:
    return fit_pooled(domains, rng, with_trusted=False)


def fit_tradaboost(domains: Domains, rng: np.random.Generator) -> Fitted:
    pool = Pool.of(domains, rng)
    weights = np.ones(len(pool.labels))
    vote = boost_matrices(pool.matrices, pool.labels, pool.trusted, weights, classes=domains.classes, rng=rng)
    return pool.featurizer, vote


@stored(schemas.Projected)
@dataclass(frozen=True)
class Projected:
    """Shows a classifier each row with its projection added to its numbers."""

    classifier: Classifier
    projection: np.ndarray

    def probabilities(self, matrices: Matrices) -> np.ndarray:
        return self.classifier.probabilities(_project(matrices, self.projection))


def _plain(matrices: Matrices) -> sparse.csr_array:
    """The numbers, the vectors and the commonest words."""
    return sparse.csr_array(flat(replace(matrices, words=[part[:, :SCL_WORDS] for part in matrices.words])))


def _project(matrices: Matrices, projection: np.ndarray) -> Matrices:
    added = _plain(matrices) @ projection
    return replace(matrices, numbers=added if matrices.numbers is None else np.hstack([matrices.numbers, added]))


def fit_scl(domains: Domains, rng: np.random.Generator) -> Fitted:
    """Structural correspondence learning (Blitzer et al. 2006): add the directions that best predict the pivots."""
    pool = Pool.of(domains, rng)
    plain, targets = _plain(pool.matrices[:SCL_ROWS]).toarray(), one_hot(pool.labels, domains.classes)
    plain = plain - plain.mean(axis=0)
    pivots = np.zeros(plain.shape[1], np.bool_)
    named = [name in pool.pivots for name, coder in pool.featurizer.dense.items() for _ in range(coder.width)]
    pivots[: len(named)] = named
    if pivots.all() or not pivots.any():  # then, as Blitzer et al. later did, those that say most about the label
        telling = np.abs(targets[:SCL_ROWS].T @ plain).max(axis=0) / (plain.std(axis=0) + 1e-9)
        pivots = np.argsort(np.argsort(-telling, kind="stable")) < min(SCL_PIVOTS, len(pivots) // 2)
    rest = plain * ~pivots
    predictors = np.linalg.solve(rest.T @ rest + SCL_PENALTY * np.eye(len(pivots)), rest.T @ plain[:, pivots])
    directions = np.linalg.svd(predictors, full_matrices=False)[0][:, :SCL_DIMENSIONS]
    projection = (directions / ((plain @ directions).std(axis=0) + 1e-3)).astype(np.float32)
    return pool.featurizer, Projected(Learner.fit(_project(pool.matrices, projection), targets, rng), projection)


@stored(schemas.Decoded)
@dataclass(frozen=True)
class Decoded:
    """Turns the probabilities of combinations of labels into those of classes."""

    classifier: Classifier
    meanings: np.ndarray  # combinations by classes

    def probabilities(self, matrices: Matrices) -> np.ndarray:
        return self.classifier.probabilities(matrices) @ self.meanings


def fit_powerset(domains: Domains, rng: np.random.Generator) -> Fitted:
    """Label powerset: the combination of an object's labels across the tables is one class."""
    objects, classes = merge(domains, rng), domains.classes
    said = np.column_stack(list(objects.said.values()))
    order = rng.permutation(np.flatnonzero((objects.trusted >= 0) | (said >= 0).any(axis=1)))
    truth, said = objects.trusted[order], said[order]
    # A combination stands for its trusted label; without one, for those of the trusted rows with the same votes.
    ballots, ballot = np.unique(said, axis=0, return_inverse=True)
    votes = sum(one_hot(labels, classes) for labels in ballots.T) / said.shape[1]
    meant = (one_hot(ballot, len(ballots)).T @ one_hot(truth, classes) + votes).tocsr()
    combinations, combination, sizes = np.unique(np.c_[truth, ballot], axis=0, return_inverse=True, return_counts=True)
    common = np.argsort(-sizes, kind="stable")[:MAX_COMBINATIONS]
    checked = combinations[common, :1]
    meanings = np.where(checked >= 0, checked == np.arange(classes), meant[combinations[common, 1]].toarray())
    codes = len(common) + np.where(
        combinations[:, 0] >= 0, combinations[:, 0], meant.argmax(axis=1)[combinations[:, 1]]
    )
    codes[common] = np.arange(len(common))
    used, targets = np.unique(codes[combination], return_inverse=True)
    meanings = np.vstack([meanings / meanings.sum(axis=1, keepdims=True), np.eye(classes)])[used]
    featurizer = Featurizer.fit(objects.rows, domains.columns)
    learner = Learner.fit(featurizer.transform(objects.rows[order]), one_hot(targets, len(used)), rng)
    return featurizer, Decoded(learner, meanings.astype(np.float32))
