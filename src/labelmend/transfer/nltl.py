"""Noise-Label Transfer Learning (Lin et al. 2014): mapped features, twice the width, ranked weights, TrAdaBoost."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from labelmend.features.columns import is_blank
from labelmend.features.matrices import Featurizer, Matrices
from labelmend.store import schemas, stored
from labelmend.transfer.domains import Domains
from labelmend.transfer.learning import Classifier, Fitted
from labelmend.transfer.mapping import map_source
from labelmend.transfer.tradaboost import boost_matrices

FIRST_WEIGHT, FALL = 10.0, 0.7
CONFIRMED, TRUSTED, AGREEING, ALONE, CONTRADICTING = range(5)  # the ranks of rows


@dataclass(frozen=True)
class Design:
    """One training row for each object in each table, in two halves that both have the trusted table's columns."""

    coarse: pl.DataFrame
    fine: pl.DataFrame
    labels: np.ndarray
    ranks: np.ndarray

    @property
    def trusted(self) -> np.ndarray:
        return self.ranks <= TRUSTED

    @property
    def weights(self) -> np.ndarray:
        return FIRST_WEIGHT * FALL**self.ranks

    def matrices(self, featurizer: Featurizer) -> Matrices:
        wordless = replace(featurizer, vocabulary=None)
        return side_by_side(wordless.transform(self.coarse), featurizer.transform(self.fine))


def design(domains: Domains, rng: np.random.Generator) -> Design:
    """An object in both tables is [coarse, fine]; in the trusted one, [fine, fine]; in a source, [mapped, mapped]."""
    # Both halves are picked from one pile: the trusted rows, then each source's coarse rows and its mapped ones.
    pile, own = [domains.rows], np.arange(len(domains))
    coarse, fine, ranks = [own.copy()], [own], [np.full(len(domains), TRUSTED)]
    for source in domains.sources:
        mapped, twins = map_source(domains, source, rng), domains.twins(source)
        places, linked = sum(map(len, pile)) + np.arange(len(source)), twins >= 0
        pile += [mapped.coarse, mapped.fine]
        told = linked & ~is_blank(mapped.coarse)
        coarse.append(np.where(told, places, np.where(linked, twins, places + len(source))))
        fine.append(np.where(linked, twins, places + len(source)))
        first = told & (coarse[0][twins] == twins)  # a trusted row takes its coarse half from its first source
        coarse[0][twins[first]] = places[first]
        truth = np.append(domains.labels, -1)[twins]
        ranks.append(np.where(truth < 0, ALONE, np.where(truth == source.labels, AGREEING, CONTRADICTING)))
        ranks[0][twins[truth == source.labels]] = CONFIRMED
    rows, labels = pl.concat(pile), np.concatenate([domains.labels, *(source.labels for source in domains.sources)])
    left, right, rank = map(np.concatenate, (coarse, fine, ranks))
    kept = (labels >= 0) & ((rank <= TRUSTED) | ~is_blank(rows)[right])
    return Design(rows[left[kept]], rows[right[kept]], labels[kept], rank[kept])


@stored(schemas.Doubled)
@dataclass(frozen=True)
class Doubled:
    """Shows a classifier each new row as [fine, fine]."""

    classifier: Classifier

    def probabilities(self, matrices: Matrices) -> np.ndarray:
        return self.classifier.probabilities(side_by_side(matrices, matrices))


def side_by_side(coarse: Matrices, fine: Matrices) -> Matrices:
    """Words and vectors are not mapped, so they are not repeated."""
    if coarse.numbers is None or fine.numbers is None:
        return fine
    return replace(fine, numbers=np.hstack([coarse.numbers, fine.numbers]))


def fit_nltl(domains: Domains, rng: np.random.Generator) -> Fitted:
    rows = design(domains, rng)
    featurizer = Featurizer.fit(rows.fine, domains.columns)
    matrices = rows.matrices(featurizer)
    vote = boost_matrices(matrices, rows.labels, rows.trusted, rows.weights, classes=domains.classes, rng=rng)
    return featurizer, Doubled(vote)
