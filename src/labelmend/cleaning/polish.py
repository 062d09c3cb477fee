"""Polishing (Guo et al. 2014): ten naive Bayes models, each trained without one fold.

A row whose own fold's model disagrees with its label is a suspect. If all ten predict one and the same other class,
it gets that class. With a graph, entities are further features, whose counts are multiplied by their weights.
"""

from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.cleaning.buckets import Buckets
from labelmend.errors import InputError
from labelmend.features.columns import Column, is_blank
from labelmend.features.matrices import Scale, Vocabulary, occurrences
from labelmend.features.sparse import one_hot
from labelmend.labels.classes import Classes
from labelmend.learners.bayes import VOTERS, FoldedBayes
from labelmend.model.folds import fold_of
from labelmend.parallel import Workers
from labelmend.tasks import reasons, safeguards
from labelmend.tasks.rows import Rows
from labelmend.tasks.verdicts import Judgement, verdicts

if TYPE_CHECKING:
    from labelmend.graph.features import Entities

KNOTS_A_BIN = 4  # a number is counted as one of about eight bins


@dataclass(frozen=True)
class Counter:
    """Turns rows into the counts that naive Bayes reads, and puts them in folds."""

    columns: list[Column]
    vocabulary: Vocabulary
    edges: dict[str, np.ndarray]  # of each number's bins
    entities: "Entities | None"
    weights: np.ndarray | None  # of the entities
    seed: int

    def texts(self, features: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([features[column.name] for column in self.columns if column.role == "text"])

    def counts(self, features: pl.DataFrame) -> sparse.csr_array:
        """The columns are the grams, then the entities, then the numbers' bins."""
        found = occurrences(features, self.columns, pieces=False)
        parts = [self.vocabulary.counts(found)] if found else []
        if self.entities:
            parts.append(self.entities.counts(self.texts(features)).multiply(self.weights).tocsr())
        for name, edges in self.edges.items():
            bins = np.where(features[name].is_null().to_numpy(), -1, np.searchsorted(edges, features[name].to_numpy()))
            parts.append(one_hot(bins, len(edges) + 1))
        return sparse.hstack(parts, format="csr", dtype=np.float32) if parts[1:] else parts[0]

    def folds(self, rows: Rows) -> np.ndarray:
        return fold_of(rows["group"], VOTERS, self.seed)


@dataclass(frozen=True)
class Polish:
    counter: Counter
    voters: FoldedBayes
    classes: Classes

    def verdicts(self, rows: Rows) -> pl.DataFrame:
        given, folds = rows.labels.plurality, self.counter.folds(rows)
        votes = self.voters.predict(self.counter.counts(rows.features))
        own = votes[np.arange(len(rows)), folds]
        blank = is_blank(rows.features)
        suspect = (own != given) & ~(blank & (given >= 0))
        suggested = np.where(suspect, own, given)
        agreeing = (votes == suggested[:, None]).mean(axis=1)
        holds = {"blank": blank & suspect, "split": suspect & (agreeing < 1), "tied": rows.labels.tied}
        contested = safeguards.disagreements(rows, given, suggested, holds["split"])[0]
        holds["copies"] = contested & (np.bincount(rows.copies, holds["split"]) > 0)[rows.copies]
        against = np.where(blank, 0, (votes != given[:, None]).mean(axis=1))
        judgement = Judgement(given, suggested, agreeing, against, holds, contested & ~blank).with_all_votes(rows)
        return verdicts(rows, judgement, self._explain(rows, judgement), rows["key"], folds)

    def _explain(self, rows: Rows, judgement: Judgement) -> pl.DataFrame:
        at, counter = np.flatnonzero(judgement.doubtful), self.counter
        cells, suggested, given = rows.features[at], judgement.suggested[at], judgement.given[at]
        rivals = np.where((given == suggested) | (given >= rows.labels.sources.classes), -1, given)

        def support(first: int, columns: np.ndarray, owners: np.ndarray) -> np.ndarray:
            return self.voters.support(np.where(columns < 0, -1, first + columns), suggested[owners], rivals[owners])

        words = reasons.word_clues(cells, counter.columns, counter.vocabulary, partial(support, 0), pieces=False)
        others = {}
        if counter.entities:
            by_entity = partial(support, len(counter.vocabulary.slots))
            others["entities"] = reasons.entity_clues(counter.entities, counter.texts(cells), by_entity, spread=False)
        counts = pl.Series(np.round(judgement.confidence[at] * VOTERS)).cast(pl.Int8).cast(pl.String)
        return reasons.explain(self.classes, suggested, words, others | {"voters": counts + f" of {VOTERS} voters"}, "")


def learn(buckets: Buckets, entities: "Entities | None", weights: np.ndarray | None, workers: Workers) -> Polish:
    counter = workers.call(_make_counter, buckets, entities, weights)
    counts = reduce(add, workers.map(_count, range(buckets.count), buckets, counter, title="Counting"))
    return Polish(counter, FoldedBayes.fit(counts), buckets.plan.classes)


def _make_counter(buckets: Buckets, entities: "Entities | None", weights: np.ndarray | None) -> Counter:
    plan, features = buckets.plan, buckets.sample().features
    if plan.probabilities or not plan.features or any(column.role == "vector" for column in plan.features):
        raise InputError("--method polish counts words, categories and numbers, and nothing else: use --method auto")
    edges = {c.name: Scale.fit(features[c.name]).knots[::KNOTS_A_BIN] for c in plan.features if c.role == "number"}
    vocabulary = Vocabulary.fit(occurrences(features, plan.features, pieces=False))
    counter = Counter(plan.features, vocabulary, edges, entities, weights, plan.options.seed)
    if entities:
        entities.check_mentioned(counter.texts(features))
    return counter


def _count(bucket: int, buckets: Buckets, counter: Counter) -> sparse.csr_array:
    rows = buckets.read(bucket)
    return FoldedBayes.count(
        counter.counts(rows.features), rows.hard_labels, counter.folds(rows), len(buckets.plan.sizes)
    )
