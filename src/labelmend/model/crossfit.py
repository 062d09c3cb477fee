"""Two rounds of out-of-fold learning, in which no row's label can come back to judge it.

*Teachers* learn from the noisy labels, and their posterior becomes the soft labels of *students*. The student that
judges a fold must not be taught by anyone who saw that fold, and a row's soft label must not come from a teacher who
saw that row. So every two folds need a teacher that left both out. With seven folds, seven teachers that each leave
out three are enough: they are the lines of the Fano plane.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from labelmend.features.matrices import Matrices
from labelmend.features.sparse import one_hot, scale_rows
from labelmend.labels.votes import Labels
from labelmend.learners.ensemble import Ensemble
from labelmend.model.candidates import Candidates, shortlist
from labelmend.model.inputs import AS_GIVEN, probability_scores
from labelmend.model.noise import FIT_ROWS, FittedNoise, first_rows, fit_noise
from labelmend.model.posterior import NoiseModel
from labelmend.parallel import Workers

FOLDS = 7
LINE = np.array([0, 1, 3])  # teacher `t` leaves out the folds `t + LINE`, modulo FOLDS

TRUSTED_WEIGHT = 4.0  # in training, beside a noisy row's 1
TRUSTED_ROWS = 30  # from which they also teach an ensemble of their own
TEACHER_TREES = 20
LEAST_SHARE = 0.1  # smaller probabilities are dropped from a soft label
TEACHER_ROWS = 30_000  # more would add time and little else
CHUNK_CELLS = 1 << 19  # rows times classes that are scored at once


@dataclass(frozen=True)
class Sample:
    """Rows that fit in memory, in key order."""

    matrices: Matrices
    labels: Labels
    folds: np.ndarray
    probabilities: np.ndarray | None = None  # the user's own
    columns: list[np.ndarray] | None = None  # the numbers and categories, if the features are known

    @classmethod
    def of_probabilities(cls, labels: Labels, probabilities: np.ndarray) -> "Sample":
        return cls(Matrices([], None, []), labels, np.zeros(len(labels), np.int8), probabilities)

    def candidates(
        self, ensembles: list[Ensemble], rows: np.ndarray, named: sparse.csr_array | None = None
    ) -> Candidates:
        """The scores of some rows. The classes in `named`, by default the rows' own, are always listed."""
        named = self.labels.named if named is None else named
        parts, step = [], max(CHUNK_CELLS // self.labels.sources.classes, 1)
        for start in range(0, max(len(rows), 1), step):
            chunk = rows[start : start + step]
            matrices = self.matrices[chunk]
            scores = [part for ensemble in ensembles for part in ensemble.scores(matrices)]
            if self.probabilities is not None:
                scores.append(probability_scores(self.probabilities[chunk]))
            scores = scores or [np.zeros((len(chunk), named.shape[1], 1), np.float32)]  # votes alone
            parts.append(shortlist(np.concatenate(scores, axis=-1) if scores[1:] else scores[0], named[chunk]))
        return Candidates.join(parts)

    def out_of_fold(self, students: Sequence[Ensemble], named: sparse.csr_array) -> Candidates:
        """Each row's candidates, from the student that left out its fold."""
        parts = [
            self.candidates([student], np.flatnonzero(self.folds == fold), named)
            for fold, student in enumerate(students)
        ]
        return in_row_order(parts, self.folds)


@dataclass(frozen=True)
class CrossFit:
    students: list[Ensemble]
    noise: FittedNoise
    labels: Labels  # of the sample
    candidates: Candidates  # out of fold, of the sample


def in_row_order(parts: list[Candidates], folds: np.ndarray) -> Candidates:
    """Join the candidates of each fold's rows."""
    places = np.empty(len(folds), np.int64)
    places[np.argsort(folds, kind="stable")] = np.arange(len(folds))
    return Candidates.join(parts)[places]


def targets_of(soft: sparse.csr_array, labels: Labels, used: np.ndarray | bool = True) -> sparse.csr_array:
    """What a learner is shown: each row's soft label, or its trusted one, at the row's weight."""
    weights, trusted = labels.weights * used, one_hot(labels.trusted, labels.sources.classes)
    noisy = scale_rows(soft, weights * (labels.trusted < 0) / np.maximum(soft.sum(axis=1), 1e-9))
    return noisy + scale_rows(trusted, TRUSTED_WEIGHT * weights)


def cross_fit(sample: Sample, workers: Workers, *, assume_noise: bool) -> CrossFit:
    """Learn the students and the noise model. `sample` may be one that the workers keep.

    It takes no seed: whether a table is cleaned must follow from the table alone.
    """
    labels, folds, featureless = workers.call(_known, sample)
    if featureless:
        return workers.call(without_learners, sample, assume_noise)
    predictions = list(workers.map(_fit_teacher, range(FOLDS), sample, title="Learning from the given labels"))
    first = workers.call(_fit_to_teachers, sample, predictions, assume_noise)
    soft = list(workers.map(_soft_labels, enumerate(predictions), first.model, labels, folds, title="Correcting"))
    del predictions
    results = list(workers.map(_fit_student, range(FOLDS), sample, soft, title="Learning from the corrected labels"))
    candidates = in_row_order([candidates for _, candidates in results], folds)
    noise = workers.call(_fit_to_students, sample, candidates, first, assume_noise)
    return CrossFit([student for student, _ in results], noise, labels, candidates)


def without_learners(sample: Sample, assume_noise: bool) -> CrossFit:
    """Fit to the votes alone, or to them and the user's probabilities."""
    candidates = sample.candidates([], np.arange(len(sample.labels)))
    expected = None if sample.probabilities is None else AS_GIVEN
    noise = fit_noise(candidates, sample.labels, assume_noise=assume_noise, columns=sample.columns, expected=expected)
    return CrossFit([Ensemble([], [], [])] * FOLDS, noise, sample.labels, candidates)


def _fit_to_teachers(sample: Sample, predictions: list[Candidates], assume_noise: bool) -> FittedNoise:
    """Three teachers left out each row. A small table is fitted to all three, which steadies the evidence."""
    folds, repeats = sample.folds, int(np.clip(FIT_ROWS / len(sample.folds), 1, len(LINE)))
    parts = []
    for offset in LINE[:repeats]:
        teachers = (np.arange(FOLDS) - offset) % FOLDS
        own = [predictions[teacher][folds[_left_out(folds, teacher)] == fold] for fold, teacher in enumerate(teachers)]
        parts.append(in_row_order(own, folds))
    candidates, labels = parts[0], sample.labels
    if repeats > 1:
        rows, repeat = np.divmod(np.arange(repeats * len(folds)), repeats)
        candidates = Candidates.join(parts)[repeat * len(folds) + rows]
        labels = replace(labels[rows], weights=labels.weights[rows] / repeats)
    # Whether these are groups of outcomes is left to the last fit, which is the one that changes labels.
    return fit_noise(candidates, labels, assume_noise=assume_noise, columns=[])


def _fit_to_students(sample: Sample, candidates: Candidates, first: FittedNoise, assume_noise: bool) -> FittedNoise:
    return fit_noise(candidates, sample.labels, assume_noise=assume_noise, columns=sample.columns, earlier=first)


def _known(sample: Sample) -> tuple[Labels, np.ndarray, bool]:
    matrices = sample.matrices
    return sample.labels, sample.folds, not (matrices.words or matrices.vectors) and matrices.numbers is None


def _left_out(folds: np.ndarray, teacher: int) -> np.ndarray:
    return np.isin(np.arange(FOLDS), (teacher + LINE) % FOLDS)[folds]


def _fit_teacher(teacher: int, sample: Sample) -> Candidates:
    labels, left_out = sample.labels, _left_out(sample.folds, teacher)
    rng, trusted = np.random.default_rng(teacher), (labels.trusted >= 0) & (labels.weights > 0)
    taught = [first_rows(~left_out, labels, TEACHER_ROWS)]
    if trusted.sum() >= TRUSTED_ROWS:  # where the noise has a pattern, only these rows have not learned it
        taught.append(trusted & ~left_out)
    ensembles = [
        Ensemble.fit(sample.matrices, targets_of(labels.tally, labels, rows), rng, trees=TEACHER_TREES)
        for rows in taught
    ]
    return sample.candidates(ensembles, np.flatnonzero(left_out))


def _soft_labels(
    prediction: tuple[int, Candidates], noise: NoiseModel, labels: Labels, folds: np.ndarray
) -> sparse.csr_array:
    """A teacher's posterior for the rows that it left out and that have a vote. The other rows are empty."""
    teacher, candidates = prediction
    left_out = _left_out(folds, teacher)
    votes = labels.votes[left_out]
    posterior = noise.posterior(candidates, votes) * labels.voted[left_out, None]
    placing = one_hot(np.where(left_out, np.cumsum(left_out) - 1, -1), len(candidates))
    return placing @ candidates.spread(posterior, labels.sources.classes, LEAST_SHARE)


def _fit_student(fold: int, sample: Sample, soft: list[sparse.csr_array]) -> tuple[Ensemble, Candidates]:
    first, *rest = (soft[teacher] for teacher in (fold - LINE) % FOLDS)
    targets = targets_of(sum(rest, first), sample.labels, sample.folds != fold)
    ensemble = Ensemble.fit(sample.matrices, targets, np.random.default_rng(FOLDS + fold))
    return ensemble, sample.candidates([ensemble], np.flatnonzero(sample.folds == fold))
