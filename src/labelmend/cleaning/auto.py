"""The default method: cross-fitted base models, a fitted noise model, and each row's posterior."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from labelmend.cleaning.buckets import Buckets
from labelmend.cleaning.probabilities import check_against_labels
from labelmend.errors import InputError
from labelmend.features.columns import tabular_arrays
from labelmend.features.duplicates import NearDuplicateIndex, detailed, signatures
from labelmend.features.matrices import Featurizer, Matrices, occurrences
from labelmend.labels.classes import Classes
from labelmend.learners.ensemble import Ensemble
from labelmend.model.candidates import Candidates
from labelmend.model.crossfit import FOLDS, CrossFit, Sample, cross_fit
from labelmend.model.folds import fold_of
from labelmend.model.inputs import Inputs
from labelmend.model.outliers import least_familiarity, outliers
from labelmend.parallel import Workers
from labelmend.tasks import reasons, safeguards
from labelmend.tasks.explainer import Explainer
from labelmend.tasks.judge import Judge
from labelmend.tasks.rows import Rows
from labelmend.tasks.verdicts import Judgement, verdicts

if TYPE_CHECKING:
    from labelmend.graph.features import Entities


@dataclass(frozen=True)
class Preprocessor:
    """How rows are read and put in folds."""

    inputs: Inputs
    duplicates: (
        NearDuplicateIndex | None
    )  # None where the user's groups decide the folds, or only exact copies share one

    def read(self, rows: Rows) -> tuple[Sample, np.ndarray]:
        """The rows as learners see them, and the key of each one's leader."""
        found = occurrences(rows.features, self.inputs.featurizer.columns)
        matrices = self.inputs.transform(rows.features, found)
        return self.place(rows, matrices, signatures(len(rows), found, matrices) if self.duplicates else None)

    def place(self, rows: Rows, matrices: Matrices, marks: np.ndarray | None) -> tuple[Sample, np.ndarray]:
        leaders = self.duplicates.leaders(rows["key"], marks) if self.duplicates and marks is not None else rows["key"]
        folds = fold_of(leaders if self.duplicates else rows["group"], FOLDS)
        return Sample(matrices, rows.labels, folds, rows.probabilities), leaders


@dataclass(frozen=True)
class Auto:
    """All that was learned, which can judge any row of the table."""

    preprocessor: Preprocessor
    students: list[Ensemble]
    judge: Judge
    classes: Classes
    centres: np.ndarray | None  # of each class's numbers
    least_fit: float  # the familiarity under which a row may fit no class

    def verdicts(self, rows: Rows) -> pl.DataFrame:
        sample, leaders = self.preprocessor.read(rows)
        judgement = self.judgement(rows, sample)[0]
        explainer = Explainer(self.classes, self.preprocessor.inputs, self.students, self.centres)
        return verdicts(rows, judgement, explainer.explain(rows, sample, judgement), leaders, sample.folds)

    def judgement(self, rows: Rows, sample: Sample) -> tuple[Judgement, Candidates]:
        pooled, named = safeguards.pooled_votes(rows)
        candidates = sample.out_of_fold(self.students, named)
        confidence = candidates.best(self.judge.noise.model.prior(candidates))[1]
        misfit = outliers(sample, self.students, confidence, self.least_fit)
        return self.judge.judge_rows(rows, pooled, candidates, misfit), candidates


def study(buckets: Buckets, entities: "Entities | None") -> tuple[Preprocessor, Sample]:
    """Read the sample, and fit to it all that needs no labels."""
    plan, rows = buckets.plan, buckets.sample()
    if rows.probabilities is not None and plan.probabilities and not plan.probabilities.vetted:
        check_against_labels(rows.probabilities, rows.labels.plurality, plan.classes)
    found = occurrences(rows.features, plan.features)
    inputs = Inputs(Featurizer.fit(rows.features, plan.features, found), entities)
    matrices = inputs.transform(rows.features, found)
    if entities:
        entities.check_mentioned(inputs.texts(rows.features))
    marks, duplicates = None, None
    if plan.options.group is None and detailed(plan.features):
        marks = signatures(len(rows), found, matrices)
        duplicates = NearDuplicateIndex.fit(rows["key"], marks)
    preprocessor = Preprocessor(inputs, duplicates)
    sample, leaders = preprocessor.place(rows, matrices, marks)
    if any(column.role == "text" for column in plan.features):  # rows of a table that are alike are still two cases
        _, alike, sizes = np.unique(leaders, return_inverse=True, return_counts=True)
        weights = np.where(rows["trusted"] >= 0, rows.labels.weights, 1 / sizes[alike])
        sample = replace(sample, labels=replace(rows.labels, weights=weights.astype(np.float32)))
    if plan.options.group is not None and len(np.unique(sample.folds)) < 2:
        raise InputError(f"column '{plan.options.group}' has too few groups to learn across: name a finer one, or none")
    if plan.options.group is None:  # cases that look alike must be learned from, and tested, in every fold
        sample = replace(sample, folds=(sample.folds + rows.cases * np.arange(len(rows))) % FOLDS)
    return preprocessor, replace(
        sample, columns=tabular_arrays(rows.features, plan.features) if plan.features else None
    )


def learn(buckets: Buckets, entities: "Entities | None", workers: Workers) -> Auto:
    options, studied = buckets.plan.options, workers.keep(study, buckets, entities)
    sample = workers.keep(lambda studied: studied[1], studied)
    fitted = cross_fit(sample, workers, assume_noise=options.assume_noise)
    return workers.call(_conclude, studied, fitted, buckets)


def _conclude(studied: tuple[Preprocessor, Sample], fitted: CrossFit, buckets: Buckets) -> Auto:
    (preprocessor, sample), plan, centres = studied, buckets.plan, None
    if (numbers := sample.matrices.numbers) is not None:
        suggested = fitted.noise.infer(fitted.candidates, fitted.labels).suggested
        centres = reasons.class_centres(numbers, suggested, len(plan.sizes))
    least_fit = least_familiarity(sample, fitted.students) if fitted.noise.predictive else 0.0
    judge = plan.task.judge(fitted, plan.classes, plan.sizes)
    return Auto(preprocessor, fitted.students, judge, plan.classes, centres, least_fit)
