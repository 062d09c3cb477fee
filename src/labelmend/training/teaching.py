"""Teach a model the posterior of each row's true label, and not the label as given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from labelmend.cleaning.auto import Auto, plurality
from labelmend.cleaning.buckets import Buckets
from labelmend.evidence.crossfit import FIT_ROWS, LEAST_SHARE, Sample, targets_of
from labelmend.learners.committee import Committee
from labelmend.noise.fitting import BIAS_SPREAD, WEIGHT_SPREAD
from labelmend.noise.optimise import Prior, Values, maximise
from labelmend.noise.posterior import Evidence, NoiseModel, feature_slopes, softmax
from labelmend.training.robust import Classifier, RobustModel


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


def fit_classifier(sample: Sample, evidence: Evidence, posterior: np.ndarray, seed: int) -> Classifier:
    """Learn from all rows. `evidence` is out of fold, so the weights that fit it give honest probabilities."""
    labels, classes = sample.labels, sample.labels.sources.classes
    voted = np.diff(labels.votes.indptr) > 0
    targets = targets_of(evidence.spread(posterior * voted[:, None], classes, LEAST_SHARE), labels)
    committee = Committee.fit(sample.matrices, targets, np.random.default_rng(seed))
    trusted = labels.trusted >= 0
    truth = np.where(trusted[:, None], evidence.classes == labels.trusted[:, None], posterior)
    rows = np.flatnonzero((labels.weights > 0) & (voted | trusted))[:FIT_ROWS]
    return Classifier(committee, *_weigh_views(evidence[rows], truth[rows].T * labels.weights[rows], classes))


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
        f"Features: {_listed([f'{column.name} ({column.role})' for column in plan.columns])}.",
        f"Wrong labels allowed for: {'about' if checked else 'at least'} {noise:.1%}.",
    ]
    if unused:
        lines.append(f"Not used: {_listed(unused)}. Name a column with --feature to use it anyway.")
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


def _listed(items: Sequence[str], most: int = 8) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if items[most:] else "")
