"""The default method: out-of-fold evidence, a fitted noise model, and each row's posterior."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from labelmend.cleaning import reasons, safeguards
from labelmend.cleaning.buckets import Buckets, Rows
from labelmend.cleaning.probabilities import check_against_labels
from labelmend.cleaning.verdicts import Judgement, verdicts
from labelmend.errors import InputError
from labelmend.evidence.crossfit import FOLDS, Outcome, Sample, cross_fit
from labelmend.evidence.folds import Twins, detailed, fold_of, signatures
from labelmend.evidence.inputs import Inputs
from labelmend.evidence.misfits import least_familiarity, misfits
from labelmend.features.columns import is_blank
from labelmend.features.matrices import Featurizer, Matrices, occurrences
from labelmend.learners.committee import Committee
from labelmend.noise.posterior import Evidence, NoiseModel
from labelmend.noise.votes import Labels
from labelmend.shards import Workers
from labelmend.store import stored
from labelmend.tables import Classes

if TYPE_CHECKING:
    from labelmend.evidence.entities import Entities

BLANK_DOUBT = 0.01  # the most error probability of a row with nothing to judge it by
TRUSTED_COPY = 12.0  # log-odds that an identical row has the label that a person gave this one


@stored("lens")
@dataclass(frozen=True)
class Lens:
    """How rows are read and put in folds."""

    inputs: Inputs
    twins: Twins | None  # None where the user's groups decide the folds, or only exact copies share one
    seed: int

    def read(self, rows: Rows) -> tuple[Sample, np.ndarray]:
        """The rows as learners see them, and the key of each one's leader."""
        found = occurrences(rows.features, self.inputs.featurizer.columns)
        matrices = self.inputs.transform(rows.features, found)
        return self.place(rows, matrices, signatures(len(rows), found, matrices) if self.twins else None)

    def place(self, rows: Rows, matrices: Matrices, marks: np.ndarray | None) -> tuple[Sample, np.ndarray]:
        leaders = self.twins.leaders(rows["key"], marks) if self.twins and marks is not None else rows["key"]
        folds = fold_of(leaders if self.twins else rows["group"], FOLDS, self.seed)
        return Sample(matrices, rows.labels, folds, rows.probabilities), leaders


@stored("auto")
@dataclass(frozen=True)
class Auto:
    """All that was learned, which can judge any row of the table."""

    lens: Lens
    students: list[Committee]
    noise: NoiseModel
    predictive: bool
    classes: Classes
    protected: np.ndarray  # of each class
    meant: np.ndarray  # of each class: the one that it is a misspelling of, or -1
    centres: np.ndarray | None  # of each class's numbers
    least_fit: float  # the familiarity under which a row may fit no class

    def judge(self, rows: Rows) -> pl.DataFrame:
        sample, leaders = self.lens.read(rows)
        votes, named = safeguards.pooled_votes(rows)
        evidence = sample.out_of_fold(self.students, named)
        vouched = TRUSTED_COPY * safeguards.trusted_copies(rows, evidence)
        posterior = self.noise.posterior(evidence, votes, vouched)
        given = plurality(rows.labels, evidence, posterior)
        suggested = evidence.best(posterior)[0]
        meant = np.append(self.meant, -1)[given]
        lone = rows.labels.tally.sum(axis=1) < 2  # several votes are evidence enough without the features
        blank = is_blank(rows.features) & bool(rows.features.width) & lone
        suggested = np.where(blank & (given >= 0), given, np.where(meant >= 0, meant, suggested))
        wrong = np.einsum("ij,ij->i", posterior, evidence.classes != given[:, None])
        alone = len(rows.sources.names) == 1 and not self.predictive
        holds = {
            "blank": blank & (given < 0),
            "unpredictable": np.full(len(rows), alone),
            "rare": np.append(self.protected, False)[given] & (suggested != given) & (meant < 0),
            "typo": meant >= 0,
            "misfit": misfits(sample, self.students, evidence.best(self.noise.prior(evidence))[1], self.least_fit)
            & ~blank
            & lone,
        }
        # Identical rows may have two right labels, so one is overruled only if it would be without its copies' votes.
        own = posterior if votes is rows.labels.votes else self.noise.posterior(evidence, rows.labels.votes, vouched)
        firm = evidence.best(own)[0] != suggested
        held = np.any([firm, *holds.values()], axis=0)
        contested, holds["copies"] = safeguards.disagreements(rows, given, suggested, held)
        confidence = evidence.of(posterior, suggested)
        holds["copies"] |= contested & (confidence < safeguards.SURE_OF_COPIES)
        judgement = Judgement(
            given=given,
            suggested=suggested,
            confidence=confidence,
            error_probability=np.where(blank, np.minimum(wrong, BLANK_DOUBT), wrong),
            leaders=leaders,
            folds=sample.folds,
            holds=holds,
            contested=contested & ~blank,
        )
        return verdicts(rows, judgement, self._explain(rows, sample, judgement))

    def _explain(self, rows: Rows, sample: Sample, judgement: Judgement) -> pl.DataFrame:
        at = np.flatnonzero(judgement.doubtful)
        cells, suggested, folds = rows.features[at], judgement.suggested[at], judgement.folds[at]
        rivals = np.where(judgement.given[at] == suggested, -1, judgement.given[at]).astype(np.int32)
        inputs, featurizer = self.lens.inputs, self.lens.inputs.featurizer

        def support_of(part: int) -> reasons.Support:
            def support(columns: np.ndarray, owners: np.ndarray) -> np.ndarray:
                strength, of_fold = np.zeros(len(columns), np.float32), folds[owners]
                for fold, student in enumerate(self.students):
                    own = np.flatnonzero(of_fold == fold)
                    strength[own] = student.words[part].support(
                        columns[own], suggested[owners[own]], rivals[owners[own]]
                    )
                return strength

            return support

        words, others = reasons.no_clues(len(at)), {}
        if featurizer.vocabulary:
            words = reasons.word_clues(cells, featurizer.columns, featurizer.vocabulary, support_of(0))
        if inputs.entities:
            others["entities"] = reasons.entity_clues(inputs.entities, inputs.texts(cells), support_of(1), spread=True)
        if self.centres is not None and sample.matrices.numbers is not None:
            numbers = sample.matrices.numbers[at]
            others[""] = reasons.feature_clues(
                cells, featurizer, numbers, self.centres[suggested], self.centres[rivals]
            )
        if len(rows.sources.names) > 1:
            others["votes"] = reasons.vote_clues(rows.labels.tally[at], suggested)
        otherwise = "the labels of similar rows" if rows.probabilities is None else "your model's probabilities"
        return reasons.explain(self.classes, suggested, words, others, otherwise)


def plurality(labels: Labels, evidence: Evidence, posterior: np.ndarray) -> np.ndarray:
    """Each row's most voted class, or -1. The posterior breaks ties."""
    votes = evidence.among(labels.tally).T
    most = evidence.classes[np.arange(len(votes)), (votes + posterior / 2).argmax(axis=1)]
    return np.where(np.diff(labels.votes.indptr) > 0, most, -1)


def study(buckets: Buckets, entities: "Entities | None") -> tuple[Lens, Sample]:
    """Read the sample, and fit to it all that needs no labels."""
    plan, rows = buckets.plan, buckets.sample()
    if not (rows.labels.weights @ rows.labels.named).any():
        raise InputError("every row with a label is held out: leave some to learn from")
    if rows.probabilities is not None and plan.probabilities and not plan.probabilities.vetted:
        check_against_labels(rows.probabilities, rows.plurality, plan.classes)
    found = occurrences(rows.features, plan.features)
    inputs = Inputs(Featurizer.fit(rows.features, plan.features, found), entities)
    matrices = inputs.transform(rows.features, found)
    if entities:
        entities.check_mentioned(inputs.texts(rows.features))
    marks, twins = None, None
    if plan.options.group is None and detailed(plan.features):
        marks = signatures(len(rows), found, matrices)
        twins = Twins.fit(rows["key"], marks)
    lens = Lens(inputs, twins, plan.options.seed)
    sample, leaders = lens.place(rows, matrices, marks)
    if any(column.role == "text" for column in plan.features):  # rows of a table that are alike are still two cases
        _, alike, sizes = np.unique(leaders, return_inverse=True, return_counts=True)
        weights = np.where(rows["trusted"] >= 0, rows.labels.weights, ~rows["holdout"] / sizes[alike])
        sample = replace(sample, labels=replace(rows.labels, weights=weights.astype(np.float32)))
    if plan.options.group is not None and len(np.unique(sample.folds)) < 2:
        raise InputError(f"column '{plan.options.group}' has too few groups to learn across: name a finer one, or none")
    return lens, sample


def learn(buckets: Buckets, entities: "Entities | None", workers: Workers) -> Auto:
    studied = workers.keep(study, buckets, entities)
    sample = workers.keep(lambda studied: studied[1], studied)
    outcome = cross_fit(sample, workers, buckets.plan.options.seed)
    return workers.call(_conclude, studied, outcome, buckets)


def _conclude(studied: tuple[Lens, Sample], outcome: Outcome, buckets: Buckets) -> Auto:
    (lens, sample), classes = studied, buckets.plan.classes
    posterior = outcome.noise.posterior(outcome.evidence, outcome.labels.votes)
    suggested = outcome.evidence.best(posterior)[0]
    given = np.where(outcome.labels.weights > 0, plurality(outcome.labels, outcome.evidence, posterior), -1)
    numbers = sample.matrices.numbers
    return Auto(
        lens=lens,
        students=outcome.students,
        noise=outcome.noise,
        predictive=outcome.predictive,
        classes=classes,
        protected=safeguards.protected_classes(given, suggested, len(classes)),
        meant=safeguards.misspelled_classes(classes, buckets.plan.sizes),
        centres=None if numbers is None else reasons.class_centres(numbers, suggested, len(classes)),
        least_fit=least_familiarity(sample, outcome.students) if outcome.predictive else 0.0,
    )
