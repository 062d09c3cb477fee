"""Table 2 of Lin et al.: each method's AUC on whole topics held out, with all features and with the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from labelmend.diffusion.learning import Examples, usable
from labelmend.diffusion.records import TRUSTED, Records
from labelmend.diffusion.selection import auc, topic_folds
from labelmend.errors import InputError
from labelmend.messages import check_at_least
from labelmend.progress import track
from labelmend.transfer.model import check_method

FOLDS = 4
MIN_TOPICS = 3  # one to hold out, and two to give each other a history
TRANSFERRING = ("pooled", "scl", "tradaboost", "powerset", "nltl")
COLUMNS = {"all_features": False, "best_features": True}  # and whether each selects


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `labelmend.diffusion.evaluate` measured.

    Attributes
    ----------
    table : polars.DataFrame
        Each `method`'s AUC in percent, with `all_features` and with `best_features`: the mean over the folds.
    folds : polars.DataFrame
        The same for each `fold`.
    """

    folds: pl.DataFrame

    @property
    def table(self) -> pl.DataFrame:
        return self.folds.group_by("method", maintain_order=True).agg(pl.col(*COLUMNS).mean().round(2))

    def __repr__(self) -> str:
        width = max(map(len, ["Method", *self.folds["method"]]))
        lines = [f"{'Method':<{width}}  All features  Best features"]
        lines += [f"{method:<{width}}  {every:12.2f}  {best:13.2f}" for method, every, best in self.table.iter_rows()]
        return "\n".join(
            [*lines, f"AUC in percent, the mean of {self.folds['fold'].n_unique()} folds of whole topics."]
        )


@dataclass(frozen=True, kw_only=True)
class Protocol:
    methods: Sequence[str]
    folds: int
    label_share: float
    paper_features: bool
    seed: int
    jobs: int | None

    def __post_init__(self) -> None:
        check_at_least("--folds", self.folds, 2)
        if not 0 < self.label_share <= 1:
            raise InputError(f"--label-share is {self.label_share}: give a share above 0, up to 1")

    def run(self, records: Records) -> Evaluation:
        if (topics := records.places["topic"].n_unique()) < MIN_TOPICS:
            raise InputError(f"the log has {topics} topics, too few to hold some out: give {MIN_TOPICS} or more")
        weak = [signs.name for signs in records.signs if usable(signs) and signs.name != TRUSTED]
        for method in self.methods:
            check_method(method, weak)
        methods = list(dict.fromkeys(self.methods or _possible_methods(weak)))
        scores = list(track(self._scores(records, methods), "Evaluating", min(self.folds, topics) * len(methods)))
        if not scores:
            raise InputError("no fold of topics has labels of both classes: label replies on more topics")
        return Evaluation(pl.DataFrame(scores, ["fold", "method", *COLUMNS], orient="row"))

    def _scores(self, records: Records, methods: list[str]) -> Iterator[tuple]:
        truth = records.signs[TRUSTED].to_numpy()
        folds = topic_folds(records.places["topic"], truth != 0, self.folds)
        for fold in range(self.folds):
            test = records[(folds == fold) & (truth != 0)]
            if test.signs[TRUSTED].n_unique() < 2:
                continue
            examples = Examples.of(self._with_fewer_labels(records[folds != fold]), self.seed)
            signatures = examples.history.themes.signatures(test.descriptions)
            features = examples.history.features(test.places, signatures, examples.signs.columns)
            positive = test.signs[TRUSTED].to_numpy() > 0
            for method in methods:
                # A sparse source may have too few labels once a fold is held out.
                if self.methods or method in _possible_methods(examples.weak_sources):
                    fit = partial(examples.fit, method, paper_features=self.paper_features, jobs=self.jobs)
                    learners = (fit(select=select) for select in COLUMNS.values())
                    yield fold + 1, method, *(100 * auc(each.p_positive(features), positive) for each in learners)

    def _with_fewer_labels(self, records: Records) -> Records:
        shown = np.random.default_rng([self.seed, 1]).random(len(records)) < self.label_share
        return replace(records, signs=records.signs.with_columns(records.signs[TRUSTED] * shown.astype(np.int8)))


def _possible_methods(weak: list[str]) -> list[str]:
    return ["trusted", *(f"source:{name}" for name in weak), *(TRANSFERRING if weak else ()), "auto"]
