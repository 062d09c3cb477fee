"""Teach a model the posterior of each row's true label, and not the label as given."""

from typing import Any

import numpy as np

from labelmend.cleaning.auto import Auto, plurality
from labelmend.cleaning.buckets import Buckets
from labelmend.evidence.crossfit import FIT_ROWS, LEAST_SHARE, Sample, targets_of
from labelmend.learners.committee import Committee
from labelmend.messages import listed
from labelmend.noise.fitting import BIAS_SPREAD, WEIGHT_SPREAD
from labelmend.noise.optimise import Prior, Values, maximise
from labelmend.noise.posterior import Evidence, NoiseModel, feature_slopes, softmax
from labelmend.training.robust import RobustModel, WeighedCommittee

WEIGHING_ROWS = 4_000  # folds are held out until they hold so many
NAMES_SHOWN = 8


def fit_robust(buckets: Buckets, auto: Auto) -> RobustModel:
    """The model that follows from what cleaning has learned of a table."""
    plan, sample = buckets.plan, auto.lens.read(buckets.sample())[0]
    evidence = sample.out_of_fold(auto.students, sample.labels.named)
    posterior = auto.noise.posterior(evidence, sample.labels.votes)
    return RobustModel(
        classes=plan.classes,
        columns=plan.columns,
        encoder=plan.encoder,
        inputs=auto.lens.inputs,
        classifier=fit_classifier(sample, evidence, posterior, plan.options.seed),
        centres=auto.centres,
        summary=_summary(buckets, sample, evidence, posterior, predictive=auto.predictive),
    )


def fit_classifier(sample: Sample, evidence: Evidence, posterior: np.ndarray, seed: int) -> WeighedCommittee:
    """Learn from all rows, and weigh the views on rows that a committee taught in the same way did not see.

    Cleaning's students will not do for that. They had other targets, so their views are on other scales, and weights
    that play one view against another could turn this committee's answers around.
    """
    labels, classes = sample.labels, sample.labels.sources.classes
    voted, trusted = np.diff(labels.votes.indptr) > 0, labels.trusted >= 0
    soft = evidence.spread(posterior * voted[:, None], classes, LEAST_SHARE)

    def taught(rows: np.ndarray | bool) -> Committee:
        return Committee.fit(sample.matrices, targets_of(soft, labels, rows), np.random.default_rng(seed))

    usable = (labels.weights > 0) & (voted | trusted)
    folds = np.unique(sample.folds[usable])
    folds = folds[: np.searchsorted(np.cumsum(np.bincount(sample.folds[usable])[folds]), WEIGHING_ROWS) + 1]
    held = [np.flatnonzero(usable & (sample.folds == fold))[:FIT_ROWS] for fold in folds]
    unseen = Evidence.join(
        [sample.evidence(taught(sample.folds != fold), own) for fold, own in zip(folds, held, strict=True)]
    )
    rows = np.concatenate(held)
    truth = np.where(trusted[rows, None], evidence.classes[rows] == labels.trusted[rows, None], posterior[rows])
    shares = unseen.among(evidence[rows].spread(truth, classes, 0)) * labels.weights[rows]
    return WeighedCommittee(taught(True), *_weigh_views(unseen, shares, classes))


def _weigh_views(evidence: Evidence, truth: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The weights and bias that best predict `truth`, which is candidates by rows."""
    basis, sizes, rows = evidence.basis(), truth.sum(axis=0), float(truth.sum())
    priors = {
        "weights": Prior(np.zeros(basis.shape[1]), WEIGHT_SPREAD, rows / 20),
        "bias": Prior(np.zeros(classes), BIAS_SPREAD, rows / classes / 10),
    }

    def likelihood(values: Values) -> tuple[float, Values]:
        scores = NoiseModel.without_votes(basis @ values["weights"], values["bias"]).feature_scores(evidence)
        chances, total = softmax(scores)
        weights, bias = feature_slopes(evidence, truth - chances * sizes, classes)
        return float((truth * (scores - total)).sum(dtype=float)), {"weights": weights @ basis, "bias": bias}

    values = maximise(likelihood, priors, {name: prior.centre for name, prior in priors.items()})
    return (basis @ values["weights"]).astype(np.float32), values["bias"].astype(np.float32)


def _summary(
    buckets: Buckets, sample: Sample, evidence: Evidence, posterior: np.ndarray, *, predictive: bool
) -> dict[str, Any]:
    plan, labels = buckets.plan, sample.labels
    given = plurality(labels, evidence, posterior)
    wrong = np.where(labels.trusted >= 0, labels.trusted != given, 1 - evidence.of(posterior, given))
    used = (labels.weights > 0) & ((given >= 0) | (labels.trusted >= 0))
    noise = float(wrong[used & (given >= 0)].sum() / max((used & (given >= 0)).sum(), 1))
    checked = int((used & (labels.trusted >= 0)).sum())
    unused = [f"{name} ({reason})" for name, reason in plan.unused.items()]
    lines = [
        f"Learned from {used.sum():,} of {plan.rows:,} rows ({checked:,} trusted), in {len(plan.classes):,} classes.",
        f"Features: {listed([f'{column.name} ({column.role})' for column in plan.columns], NAMES_SHOWN)}.",
        f"Wrong labels allowed for: {'about' if checked else 'at least'} {noise:.1%}.",
    ]
    if unused:
        lines.append(f"Not used: {listed(unused, NAMES_SHOWN)}. Name a column with --feature to use it anyway.")
    if not predictive:
        lines.append("The features do not predict the labels, so the model is little better than a guess.")
    return {
        "method": "auto",
        "seed": plan.options.seed,
        "rows": plan.rows,
        "learned_rows": int(used.sum()),
        "trusted_rows": checked,
        "noise": noise,
        "columns": {column.name: column.role for column in plan.columns},
        "unused_columns": plan.unused,
        "features_predict_labels": bool(predictive),
        "lines": lines,
    }
