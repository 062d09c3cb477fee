"""Two rounds of out-of-fold learning, in which no row's label can come back to judge it.

*Teachers* learn from the noisy labels, and their posterior becomes the soft labels of *students*. The student that
judges a fold must not be taught by anyone who saw that fold, and a row's soft label must not come from a teacher who
saw that row. So every two folds need a teacher that left both out. With seven folds, seven teachers that each leave
out three are enough: they are the lines of the Fano plane.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelmend.evidence.candidates import shortlist
from labelmend.evidence.inputs import probability_views
from labelmend.features.matrices import Matrices
from labelmend.learners.committee import Committee
from labelmend.noise.calibration import calibrate
from labelmend.noise.choosing import choose
from labelmend.noise.fitting import Fit
from labelmend.noise.posterior import Evidence, NoiseModel
from labelmend.noise.votes import Labels, one_hot, scale_rows
from labelmend.shards import Workers

FOLDS = 7
LINE = np.array([0, 1, 3])  # teacher `t` leaves out the folds `t + LINE`, modulo FOLDS

TRUSTED_WEIGHT = 4.0  # in training, beside a noisy row's 1
TRUSTED_ROWS = 30  # from which they also teach a committee of their own
TEACHER_TREES = 20
LEAST_SHARE = 0.1  # smaller probabilities are dropped from a soft label
FIT_ROWS, TEACHER_ROWS, ROWS_A_BALLOT = 12_000, 30_000, 80  # more would add time and little else
CHUNK_CELLS = 1 << 19  # rows times classes that are scored at once


@dataclass(frozen=True)
class Sample:
    """Rows that fit in memory, in key order."""

    matrices: Matrices
    labels: Labels
    folds: np.ndarray
    probabilities: np.ndarray | None = None  # the user's own

    def evidence(
        self, committees: list[Committee], rows: np.ndarray, named: sparse.csr_array | None = None
    ) -> Evidence:
        """The views of some rows. The classes in `named`, by default the rows' own, are always listed."""
        named = self.labels.named if named is None else named
        parts, step = [], max(CHUNK_CELLS // self.labels.sources.classes, 1)
        for start in range(0, max(len(rows), 1), step):
            chunk = rows[start : start + step]
            matrices = self.matrices[chunk]
            views = [part for committee in committees for part in committee.views(matrices)]
            if self.probabilities is not None:
                views.append(probability_views(self.probabilities[chunk]))
            views = views or [np.zeros((len(chunk), named.shape[1], 1), np.float32)]  # votes alone
            parts.append(shortlist(np.concatenate(views, axis=-1) if views[1:] else views[0], named[chunk]))
        return Evidence.join(parts)

    def out_of_fold(self, students: Sequence[Committee], named: sparse.csr_array) -> Evidence:
        """Each row's evidence, from the student that left out its fold."""
        parts = [
            self.evidence([student], np.flatnonzero(self.folds == fold), named) for fold, student in enumerate(students)
        ]
        return in_row_order(parts, self.folds)


@dataclass(frozen=True)
class Outcome:
    students: list[Committee]
    noise: NoiseModel
    predictive: bool
    labels: Labels  # of the sample
    evidence: Evidence  # out of fold, of the sample


def in_row_order(parts: list[Evidence], folds: np.ndarray) -> Evidence:
    """Join the evidence of each fold's rows."""
    places = np.empty(len(folds), np.int64)
    places[np.argsort(folds, kind="stable")] = np.arange(len(folds))
    return Evidence.join(parts)[places]


def targets_of(soft: sparse.csr_array, labels: Labels, used: np.ndarray | bool = True) -> sparse.csr_array:
    """What a learner is shown: each row's soft label, or its trusted one, at the row's weight."""
    weights, trusted = labels.weights * used, one_hot(labels.trusted, labels.sources.classes)
    noisy = scale_rows(soft, weights * (labels.trusted < 0) / np.maximum(soft.sum(axis=1), 1e-9))
    return noisy + scale_rows(trusted, TRUSTED_WEIGHT * weights)


def cross_fit(sample: Sample, workers: Workers, seed: int) -> Outcome:
    """Learn the students and the noise model. `sample` may be one that the workers keep."""
    labels, folds = workers.call(_known, sample)
    lessons = list(workers.map(_teach, range(FOLDS), sample, seed, title="Learning from the given labels"))
    own = [lesson[folds[_left_out(folds, teacher)] == teacher] for teacher, lesson in enumerate(lessons)]
    fit = _fit(in_row_order(own, folds), labels)
    noise = calibrate(fit.bold().model if fit.predictive else choose(fit), fit.evidence, fit.labels)
    soft = list(workers.map(_soft_labels, enumerate(lessons), noise, labels, folds, title="Correcting"))
    del lessons, own
    results = list(workers.map(_study, range(FOLDS), sample, soft, seed, title="Learning from the corrected labels"))
    evidence = in_row_order([evidence for _, evidence in results], folds)
    fit = _fit(evidence, labels)
    students = [student for student, _ in results]
    featureless = not (students[0].words or students[0].numbers or students[0].vectors)
    noise = calibrate(choose(fit, uncorrected=featureless), fit.evidence, fit.labels)
    return Outcome(students, noise, fit.predictive, labels, evidence)


def _known(sample: Sample) -> tuple[Labels, np.ndarray]:
    return sample.labels, sample.folds


def _left_out(folds: np.ndarray, teacher: int) -> np.ndarray:
    return np.isin(np.arange(FOLDS), (teacher + LINE) % FOLDS)[folds]


def _first(usable: np.ndarray, labels: Labels, rows: int) -> np.ndarray:
    """The first `rows` usable rows, or more with many classes or sources, and all the trusted ones."""
    enough = max(rows, ROWS_A_BALLOT * len(labels.sources.label))
    return usable & ((np.cumsum(usable) <= enough) | (labels.trusted >= 0))


def _fit(evidence: Evidence, labels: Labels) -> Fit:
    voted = (labels.weights > 0) & (np.diff(labels.votes.indptr) > 0)
    usable = (labels.weights > 0) if labels.sources.one_sided.any() else voted  # a rule's silence is a vote
    rows = np.flatnonzero(_first(usable | (labels.trusted >= 0), labels, FIT_ROWS))
    return Fit(evidence[rows], labels[rows])


def _teach(teacher: int, sample: Sample, seed: int) -> Evidence:
    labels, left_out = sample.labels, _left_out(sample.folds, teacher)
    rng, trusted = np.random.default_rng([seed, teacher]), (labels.trusted >= 0) & (labels.weights > 0)
    taught = [_first(~left_out, labels, TEACHER_ROWS)]
    if trusted.sum() >= TRUSTED_ROWS:  # where the noise has a pattern, only these rows have not learned it
        taught.append(trusted & ~left_out)
    committees = [
        Committee.fit(sample.matrices, targets_of(labels.tally, labels, rows), rng, trees=TEACHER_TREES)
        for rows in taught
    ]
    return sample.evidence(committees, np.flatnonzero(left_out))


def _soft_labels(
    lesson: tuple[int, Evidence], noise: NoiseModel, labels: Labels, folds: np.ndarray
) -> sparse.csr_array:
    """A teacher's posterior for the rows that it left out and that have a vote. The other rows are empty."""
    teacher, evidence = lesson
    left_out = _left_out(folds, teacher)
    votes = labels.votes[left_out]
    posterior = noise.posterior(evidence, votes) * (np.diff(votes.indptr) > 0)[:, None]
    placing = one_hot(np.where(left_out, np.cumsum(left_out) - 1, -1), len(evidence))
    return placing @ evidence.spread(posterior, labels.sources.classes, LEAST_SHARE)


def _study(fold: int, sample: Sample, soft: list[sparse.csr_array], seed: int) -> tuple[Committee, Evidence]:
    first, *rest = (soft[teacher] for teacher in (fold - LINE) % FOLDS)
    targets = targets_of(sum(rest, first), sample.labels, sample.folds != fold)
    committee = Committee.fit(sample.matrices, targets, np.random.default_rng([seed, FOLDS + fold]))
    return committee, sample.evidence([committee], np.flatnonzero(sample.folds == fold))
