"""Teach a model the posterior of each row's true label, and not the label as given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from labelmend.cleaning.auto import Auto, plurality, study
from labelmend.cleaning.buckets import Buckets, Rows
from labelmend.cleaning.decisions import decide, is_sure
from labelmend.cleaning.plan import Plan
from labelmend.cleaning.polish import Polish
from labelmend.cleaning.reasons import class_centres
from labelmend.cleaning.summary import noise_interval
from labelmend.evidence.crossfit import FIT_ROWS, LEAST_SHARE, Sample, targets_of
from labelmend.learners.committee import Committee
from labelmend.messages import listed
from labelmend.noise.fitting import Fit
from labelmend.noise.posterior import Evidence
from labelmend.noise.votes import one_hot, scale_rows
from labelmend.noise.weighing import Weighing
from labelmend.training.robust import RobustModel, WeighedCommittee

WEIGHING_ROWS = 4_000  # folds are held out until they hold so many
NAMES_SHOWN = 8


@dataclass(frozen=True)
class Lesson:
    """What cleaning believes of some rows' true labels. Classes are numbers, and -1 is none."""

    given: np.ndarray
    likeliest: np.ndarray
    beliefs: sparse.csr_array  # rows by classes
    doubt: np.ndarray  # that the given label is right

    @classmethod
    def of_posterior(cls, auto: Auto, sample: Sample, min_confidence: float) -> "Lesson":
        """The posterior, except that a row keeps its given label where no class is sure enough."""
        evidence = sample.out_of_fold(auto.students, sample.labels.named)
        posterior = auto.noise.posterior(evidence, sample.labels.votes)
        given = plurality(sample.labels, evidence, posterior)
        sure = is_sure(evidence.best(posterior)[1], min_confidence) | (given < 0)
        chances = np.where(sure[:, None], posterior, evidence.classes == given[:, None])
        beliefs = evidence.spread(chances, len(auto.classes))
        return cls(given, evidence.best(chances)[0], beliefs, 1 - evidence.of(chances, given))

    @classmethod
    def of_polishing(cls, polish: Polish, rows: Rows, min_confidence: float) -> "Lesson":
        """The labels that cleaning would write."""
        decided = decide(polish.judge(rows), min_confidence)
        given, polished = decided["given"].to_numpy(), decided["clean"].to_numpy()
        return cls(given, polished, one_hot(polished, len(polish.classes)), polished != given)


def fit_robust(buckets: Buckets, method: Auto | Polish) -> RobustModel:
    """The model that follows from what cleaning has learned of a table. It reads the features, and nothing else."""
    plan, rows = buckets.plan, buckets.sample()
    if isinstance(method, Polish):
        lens, sample = study(buckets, method.counter.entities)
        lesson = Lesson.of_polishing(method, rows, plan.options.min_confidence)
    else:
        lens, sample = method.lens, method.lens.read(rows)[0]
        lesson = Lesson.of_posterior(method, sample, plan.options.min_confidence)
        if not lens.inputs.featurizer.columns:  # the user's probabilities were the only evidence
            lens, sample = study(buckets, None)
    classifier, unseen = fit_classifier(replace(sample, probabilities=None), lesson, plan.options.seed)
    # Cleaning has tested the features already, unless it polished or had other evidence too.
    predictive = method.predictive if isinstance(method, Auto) and not plan.probabilities else unseen.predictive
    numbers = sample.matrices.numbers
    return RobustModel(
        classes=plan.classes,
        columns=plan.columns,
        encoder=plan.encoder,
        inputs=lens.inputs,
        classifier=classifier,
        centres=None if numbers is None else class_centres(numbers, lesson.likeliest, len(plan.classes)),
        summary=_summary(plan, rows, lesson, predictive=predictive),
    )


def fit_classifier(sample: Sample, lesson: Lesson, seed: int) -> tuple[WeighedCommittee, Fit]:
    """Learn from all rows, and weigh the views on rows that a committee taught in the same way did not see.

    Cleaning's students will not do for that. They had other targets, so their views are on other scales, and weights
    that play one view against another could turn this committee's answers around. The views of those
    unseen rows are returned too.
    """
    labels, classes = sample.labels, sample.labels.sources.classes
    voted, trusted = np.diff(labels.votes.indptr) > 0, labels.trusted >= 0
    soft = scale_rows(lesson.beliefs, voted)
    soft.data *= soft.data > LEAST_SHARE
    soft.eliminate_zeros()

    def taught(rows: np.ndarray | bool) -> Committee:
        return Committee.fit(sample.matrices, targets_of(soft, labels, rows), np.random.default_rng(seed))

    usable = (labels.weights > 0) & (voted | trusted)
    folds = np.unique(sample.folds[usable])
    folds = folds[: np.searchsorted(np.cumsum(np.bincount(sample.folds[usable])[folds]), WEIGHING_ROWS) + 1]
    held = [np.flatnonzero(usable & (sample.folds == fold))[:FIT_ROWS] for fold in folds]
    unseen = Evidence.join(
        [sample.evidence([taught(sample.folds != fold)], own) for fold, own in zip(folds, held, strict=True)]
    )
    rows = np.concatenate(held)
    truth = scale_rows(lesson.beliefs[rows], ~trusted[rows]) + one_hot(labels.trusted[rows], classes)
    shares = unseen.among(truth) * labels.weights[rows]
    model = Weighing(unseen, shares, classes, float(shares.sum())).best_model
    classifier = WeighedCommittee(taught(True), model.weights.astype(np.float32), model.bias.astype(np.float32))
    return classifier, Fit(unseen, labels[rows])


def _summary(plan: Plan, rows: Rows, lesson: Lesson, *, predictive: bool) -> dict[str, Any]:
    labels, given = rows.labels, lesson.given
    wrong = np.where(labels.trusted >= 0, labels.trusted != given, lesson.doubt)
    used = (labels.weights > 0) & ((given >= 0) | (labels.trusted >= 0))
    noise = float(wrong[used & (given >= 0)].sum() / max((used & (given >= 0)).sum(), 1))
    drawn = rows["sampled"] & (given >= 0)
    checked = int((used & (labels.trusted >= 0)).sum())
    interval = noise_interval(int(wrong[drawn].sum()), int(drawn.sum()))
    unused = [f"{name} ({reason})" for name, reason in plan.unused.items()]
    lines = [
        f"Learned from {used.sum():,} of {plan.rows:,} rows ({checked:,} trusted), in {len(plan.classes):,} classes.",
        f"Features: {listed([f'{column.name} ({column.role})' for column in plan.columns], NAMES_SHOWN)}.",
        f"Wrong labels allowed for: {'about' if checked else 'at least'} {noise:.1%}.",
    ]
    if interval:
        lines.append(
            f"Wrong labels, by {drawn.sum():,} random rows: {interval[0]:.1%} to {interval[1]:.1%} (95% interval)."
        )
    if unused:
        lines.append(f"Not used: {listed(unused, NAMES_SHOWN)}. Name a column with --feature to use it anyway.")
    if not predictive:
        lines.append("The features do not predict the labels, so the model is little better than a guess.")
    return {
        "method": plan.options.method,
        "seed": plan.options.seed,
        "rows": plan.rows,
        "learned_rows": int(used.sum()),
        "trusted_rows": checked,
        "noise": noise,
        "noise_interval": interval,
        "columns": {column.name: column.role for column in plan.columns},
        "unused_columns": plan.unused,
        "features_predict_labels": bool(predictive),
        "lines": lines,
    }
