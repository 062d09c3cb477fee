"""Teach a model the posterior of each row's true label, and not the label as given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.cleaning.auto import Auto, study
from labelmend.cleaning.buckets import Buckets
from labelmend.cleaning.plan import Plan
from labelmend.cleaning.polish import Polish
from labelmend.features.sparse import one_hot, scale_rows
from labelmend.learners.ensemble import Ensemble
from labelmend.messages import listed
from labelmend.model.candidates import Candidates
from labelmend.model.classifier import StackedEnsemble
from labelmend.model.crossfit import LEAST_SHARE, Sample, targets_of
from labelmend.model.fitting import Likelihood
from labelmend.model.noise import FIT_ROWS
from labelmend.model.stacking import Stacking
from labelmend.runs.summary import SUPPORTED, noise_interval
from labelmend.tasks.decisions import ACTIONS, decide
from labelmend.tasks.reasons import class_centres
from labelmend.tasks.rows import Rows
from labelmend.training.robust import RobustModel

WEIGHING_ROWS = 4_000  # folds are held out until they hold so many
NAMES_SHOWN = 8


@dataclass(frozen=True)
class SoftLabels:
    """What cleaning concludes about some rows' true labels."""

    decided: pl.DataFrame  # the verdicts, with `action` and `clean`
    beliefs: sparse.csr_array  # rows by classes
    support: float

    @classmethod
    def of_posterior(cls, auto: Auto, rows: Rows, sample: Sample, min_confidence: float) -> "SoftLabels":
        """The posterior of each row that is fixed. Any other is doubted only as far as the evidence of noise goes."""
        (judgement, candidates), noise = auto.judgement(rows, sample), auto.judge.noise
        decided = decide(judgement.table(rows["trusted"]), min_confidence)
        changed, kept = decided["action"].is_in(["fix", "fill"]).to_numpy(), (decided["action"] == "keep").to_numpy()
        sure = (judgement.confidence >= min_confidence) & (min_confidence < 1)
        agreed = sure & (kept | (judgement.suggested == judgement.given))
        share = np.where(changed | (judgement.given < 0), 1, agreed * noise.support)[:, None]
        given = candidates.classes == judgement.given[:, None]
        beliefs = share * noise.model.posterior(candidates, sample.labels.votes) + (1 - share) * given
        return cls(decided, candidates.spread(beliefs.astype(np.float32), sample.labels.sources.classes), noise.support)

    @classmethod
    def of_polishing(cls, polish: Polish, rows: Rows, min_confidence: float) -> "SoftLabels":
        """The labels that cleaning would write."""
        decided = decide(polish.verdicts(rows), min_confidence)
        return cls(decided, one_hot(decided["clean"].to_numpy(), rows.labels.sources.classes), 1.0)


def fit_robust(buckets: Buckets, method: Auto | Polish) -> RobustModel:
    """The model that follows from what cleaning has learned of a table. It reads the features, and nothing else."""
    plan, rows = buckets.plan, buckets.sample()
    if isinstance(method, Polish):
        preprocessor, sample = study(buckets, method.counter.entities)
        soft_labels = SoftLabels.of_polishing(method, rows, plan.options.min_confidence)
    else:
        preprocessor, sample = method.preprocessor, method.preprocessor.read(rows)[0]
        soft_labels = SoftLabels.of_posterior(method, rows, sample, plan.options.min_confidence)
        if not preprocessor.inputs.featurizer.columns:  # the user's probabilities were the only candidates
            preprocessor, sample = study(buckets, None)
    classifier, unseen = fit_classifier(replace(sample, probabilities=None), soft_labels, plan.options.seed)
    # Cleaning has tested the features already, unless it polished or had other candidates too.
    predictive = (
        method.judge.noise.predictive if isinstance(method, Auto) and not plan.probabilities else unseen.predictive
    )
    numbers = sample.matrices.numbers
    return RobustModel(
        classes=replace(plan.classes, names=plan.classes.names[: len(plan.sizes)]),
        columns=plan.columns,
        encoder=plan.encoder,
        inputs=preprocessor.inputs,
        classifier=classifier,
        centres=None
        if numbers is None
        else class_centres(numbers, soft_labels.decided["suggested"].to_numpy(), len(plan.sizes)),
        summary=_summary(plan, rows, soft_labels, predictive=predictive),
    )


def fit_classifier(sample: Sample, soft_labels: SoftLabels, seed: int) -> tuple[StackedEnsemble, Likelihood]:
    """Learn from all rows, and weigh the scores on rows that an ensemble taught in the same way did not see.

    Cleaning's students will not do for that. They had other targets, so their scores are on other scales, and weights
    that play one score against another could turn this ensemble's answers around. The scores of those
    unseen rows are returned too.
    """
    labels, classes = sample.labels, sample.labels.sources.classes
    voted, trusted = labels.voted, labels.trusted >= 0
    soft = scale_rows(soft_labels.beliefs, voted)
    soft.data *= soft.data > LEAST_SHARE
    soft.eliminate_zeros()

    def taught(rows: np.ndarray | bool) -> Ensemble:
        return Ensemble.fit(sample.matrices, targets_of(soft, labels, rows), np.random.default_rng(seed))

    usable = (labels.weights > 0) & (voted | trusted)
    folds = np.unique(sample.folds[usable])
    folds = folds[: np.searchsorted(np.cumsum(np.bincount(sample.folds[usable])[folds]), WEIGHING_ROWS) + 1]
    held = [np.flatnonzero(usable & (sample.folds == fold))[:FIT_ROWS] for fold in folds]
    unseen = Candidates.join(
        [sample.candidates([taught(sample.folds != fold)], own) for fold, own in zip(folds, held, strict=True)]
    )
    rows = np.concatenate(held)
    truth = scale_rows(soft_labels.beliefs[rows], ~trusted[rows]) + one_hot(labels.trusted[rows], classes)
    shares = unseen.among(truth) * labels.weights[rows]
    model = Stacking(unseen, shares, classes, float(shares.sum())).best_model
    classifier = StackedEnsemble(taught(True), model.weights.astype(np.float32), model.bias.astype(np.float32))
    return classifier, Likelihood(unseen, labels[rows])


def _summary(plan: Plan, rows: Rows, soft_labels: SoftLabels, *, predictive: bool) -> dict[str, Any]:
    labels, decided = rows.labels, soft_labels.decided
    given, wrong = decided["given"].to_numpy(), decided["error_probability"].to_numpy()
    used, noise = (given >= 0) | (labels.trusted >= 0), float(np.nanmean(wrong))
    actions = {name: int((decided["action"] == name).sum()) for name in ACTIONS}
    drawn = rows["sampled"] & (given >= 0)
    checked = int((used & (labels.trusted >= 0)).sum())
    interval = noise_interval(int(wrong[drawn].sum()), int(drawn.sum()))
    unused = [f"{name} ({reason})" for name, reason in plan.unused.items()]
    lines = [
        f"Learned from {used.sum():,} of {plan.rows:,} rows ({checked:,} trusted), in {len(plan.sizes):,} classes.",
        f"Features: {listed([f'{column.name} ({column.role})' for column in plan.columns], NAMES_SHOWN)}.",
        f"Wrong labels allowed for: {'about' if checked else 'at least'} {noise:.1%}."
        if soft_labels.support >= SUPPORTED
        else "Nothing shows that labels are wrong, so they were learned as given. If some are, pass --assume-noise.",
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
        "support": soft_labels.support,
        "actions": actions,
        "columns": {column.name: column.role for column in plan.columns},
        "unused_columns": plan.unused,
        "features_predict_labels": bool(predictive),
        "lines": lines,
    }
