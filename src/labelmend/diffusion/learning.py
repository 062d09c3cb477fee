"""Learn from the records' features by one of the transfer methods."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.diffusion.history import PAPER, PIVOTS, Features, History, feature_of
from labelmend.diffusion.records import TRUSTED, Records
from labelmend.diffusion.selection import select_features, topic_folds
from labelmend.errors import InputError
from labelmend.features.columns import prepare
from labelmend.model.crossfit import FOLDS
from labelmend.options import Options
from labelmend.store import schemas, stored
from labelmend.tables import Table, open_table
from labelmend.transfer import TransferModel, fit_transfer
from labelmend.transfer.model import check_method
from labelmend.transfer.reading import SAMPLE_ROWS

MIN_LABELS = 5  # of each sign, for a source to be learned from
POSITIVE, NEGATIVE, FOLD = "positive", "negative", "fold"


@stored(schemas.DiffusionLearner)
@dataclass(frozen=True)
class Learner:
    model: TransferModel
    version: str | None  # the source whose version of the features it reads; None for all of them

    def p_positive(self, features: Features) -> np.ndarray:
        rows = prepare(_view(features, self.version), self.model.columns)
        return self.model.probabilities(rows)[:, self.model.classes.names.index(POSITIVE)]


@dataclass(frozen=True)
class Examples:
    """A history, and a bounded sample of its labelled records, in random order, with their features."""

    history: History
    features: Features
    signs: pl.DataFrame
    topics: pl.Series
    seed: int

    @classmethod
    def of(cls, records: Records, seed: int) -> "Examples":
        if records.places["topic"].n_unique() < 2:
            raise InputError("the log has one topic, and a reply's features come from the others: give two or more")
        if not usable(records.signs[TRUSTED]):
            raise InputError(f"too few replies have a label to learn from: give {MIN_LABELS} or more of each class")
        history = History.of(records, seed)
        order = np.random.default_rng(seed).permutation(len(records))
        signs = records.signs[order].select(signs.name for signs in records.signs if usable(signs))
        labelled = pl.all() != 0
        kept = signs.select(pl.any_horizontal(labelled & (labelled.cum_sum() <= SAMPLE_ROWS))).to_series()
        places = records.places[order].filter(kept)
        features = history.features(places, (pl.Series(history.topics), history.signatures), signs.columns)
        return cls(history, features, signs.filter(kept), places["topic"], seed)

    @property
    def weak_sources(self) -> list[str]:
        return self.signs.columns[1:]

    def fit(self, method: str, *, select: bool, paper_features: bool, jobs: int | None) -> Learner:
        check_method(method, self.weak_sources)
        teacher, weak = TRUSTED, self.weak_sources
        if method.startswith("source:"):  # no trusted label has a part, not even through the features
            teacher, weak, method = method.removeprefix("source:"), [], "trusted"
        elif not weak and method not in ("auto", "trusted"):
            raise InputError(f"--method {method} needs weak labels, and there are too few: give --lexicon or --weak")
        version = None if method == "auto" else teacher
        columns = self._columns(version, teacher, select, paper_features)
        # Within a topic, the features all but name the users. Only other topics can show what was really learned.
        columns += [FOLD] if method == "auto" else []
        trusted = self._table(teacher, version, columns)
        sources = {source: self._table(source, version and source, columns) for source in weak}
        pivots = [name for name in columns if version is None or feature_of(name) in PIVOTS]
        model = fit_transfer(
            trusted,
            sources or {teacher: trusted},
            Options(label=["label"], id="id", feature=columns, seed=self.seed),
            pivots=pivots,
            group=FOLD if method == "auto" else None,
            method=method,
            jobs=jobs,
        )
        return Learner(model, version)

    def _columns(self, version: str | None, teacher: str, select: bool, paper_features: bool) -> list[str]:
        rows, signs = _view(self.features, version), self.signs[teacher]
        columns = [name for name in rows.columns if not paper_features or feature_of(name).split(":")[-1] in PAPER]
        if not select:
            return columns
        known = signs != 0
        return select_features(
            rows[columns].filter(known), (signs.filter(known) > 0).to_numpy(), self.topics.filter(known)
        )

    def _table(self, source: str, version: str | None, columns: list[str]) -> Table:
        labels = self.signs[source].replace_strict({1: POSITIVE, -1: NEGATIVE}, default=None)
        folds = pl.Series(FOLD, topic_folds(self.topics, self.signs[TRUSTED].to_numpy() != 0, FOLDS))
        rows = _view(self.features, version).hstack([folds])[columns].with_row_index("id").with_columns(label=labels)
        return open_table(rows.drop_nulls("label"))


def usable(signs: pl.Series) -> bool:
    return min((signs > 0).sum(), (signs < 0).sum()) >= MIN_LABELS


def _view(features: Features, version: str | None) -> pl.DataFrame:
    return features.together() if version is None else features.version(version)
