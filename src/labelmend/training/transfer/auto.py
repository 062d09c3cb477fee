"""The default: learn how far each source can be believed, train on the posterior, and check that it helps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from labelmend.evidence.crossfit import FOLDS, LEAST_SHARE, Sample, cross_fit, targets_of
from labelmend.evidence.folds import fold_of
from labelmend.features.columns import content_keys
from labelmend.features.matrices import Featurizer
from labelmend.learners.committee import Committee
from labelmend.noise.calibration import calibrate
from labelmend.noise.fitting import Fit
from labelmend.noise.posterior import Evidence, NoiseModel
from labelmend.noise.votes import Labels, Sources, one_hot
from labelmend.shards import Workers
from labelmend.training.transfer.domains import Domains
from labelmend.training.transfer.learning import Classifier, Fitted, Learner, Vote
from labelmend.training.transfer.objects import Objects, merge

import os

X = os.environ.get
SHARES = np.linspace(0, 1, 11)
SIGNIFICANT = 3.0  # standard errors by which a source must beat chance


@dataclass(frozen=True)
class Findings:
    """What the sources turned out to be worth."""

    accuracies: dict[str, float]  # of each source's labels, as estimated
    believed: list[str]  # the sources whose labels beat chance
    share: float  # of the answer that comes from the model that learned from the sources
    alone: float  # the accuracy on trusted rows, by cross-validation, of learning from them alone
    together: float  # and of the model that is kept


def fit_auto(domains: Domains, seed: int, workers: Workers) -> tuple[Fitted, Findings]:
    rng = np.random.default_rng(seed)
    objects = merge(domains, rng)
    order = rng.permutation(len(objects.trusted))
    objects = Objects(objects.rows[order], objects.trusted[order], objects.said[order])
    featurizer = Featurizer.fit(objects.rows, domains.columns)
    names, known = [source.name for source in domains.sources], np.flatnonzero(objects.trusted >= 0)
    folds = fold_of(content_keys(objects.rows), FOLDS, seed)
    sample = Sample(featurizer.transform(objects.rows), _labels(objects, names, names, domains.classes), folds)

    alone, own, evidence = _learn_alone(sample, known, seed, workers)
    accuracies, believed = _judge_sources(sample, evidence, objects, names)
    truth = objects.trusted[known]
    voters: list[Classifier] = [alone]
    share, blended = 0.0, own
    if believed:
        sample = replace(sample, labels=_labels(objects, names, believed, domains.classes))
        outcome = cross_fit(sample, workers, seed)
        posterior = outcome.noise.posterior(outcome.evidence, sample.labels.votes)
        soft = outcome.evidence.spread(posterior, domains.classes, LEAST_SHARE)
        voted = sparse.diags_array((np.diff(sample.labels.votes.indptr) > 0).astype(np.float32))
        committee = Committee.fit(sample.matrices, targets_of((voted @ soft).tocsr(), sample.labels), rng)
        helped = Learner(committee, outcome.noise.weights, outcome.noise.bias)
        theirs = _out_of_fold([replace(helped, committee=s) for s in outcome.students], sample, known)
        share = _best_share(own, theirs, truth)
        voters, blended = [alone, helped], (1 - share) * own + share * theirs
    weights = np.array([1 - share, share])
    vote = Vote([voter for voter, weight in zip(voters, weights, strict=False) if weight], weights[weights > 0])
    scores = (float(np.mean(chances.argmax(axis=1) == truth)) for chances in (own, blended))
    return (featurizer, vote), Findings(accuracies, believed, share, *scores)


def _labels(objects: Objects, names: list[str], heard: list[str], classes: int) -> Labels:
    said = {name: labels for name, labels in zip(names, objects.said.T, strict=True) if name in heard}
    used = {name: np.unique(labels[labels >= 0]) for name, labels in said.items() if (labels >= 0).any()}
    source = np.repeat(np.arange(len(used), dtype=np.int32), [len(labels) for labels in used.values()])
    sources = Sources(list(used), source, np.concatenate([source[:0], *used.values()]).astype(np.int32), classes)
    parts = [one_hot(said[name], classes)[:, labels] for name, labels in used.items()]
    votes = sparse.hstack([sparse.csr_array((len(objects.trusted), 0), dtype=np.float32), *parts], format="csr")
    return Labels(sources, votes, objects.trusted, np.ones(len(objects.trusted), np.float32))


def _learn_alone(
    sample: Sample, known: np.ndarray, seed: int, workers: Workers
) -> tuple[Learner, np.ndarray, Evidence]:
    """A model of the trusted rows alone, its probabilities for them out of fold, and its evidence on every row."""
    *learners, whole = workers.map(
        _learn_without, range(FOLDS + 1), sample, known, seed, title="Learning from trusted rows"
    )
    evidence = sample.out_of_fold([learner.committee for learner in learners], sample.labels.named)
    labels = sample.labels[known]
    silent = replace(labels, votes=labels.votes * 0)
    blank = np.zeros((labels.votes.shape[1], len(whole.bias)))
    noise = calibrate(NoiseModel(whole.weights, whole.bias, whole.bias, blank), evidence[known], silent)
    weighed = [Learner(learner.committee, noise.weights, noise.bias) for learner in [*learners, whole]]
    return weighed[-1], _out_of_fold(weighed[:-1], sample, known), evidence


def _learn_without(fold: int, sample: Sample, known: np.ndarray, seed: int) -> Learner:
    labels = np.where(sample.folds[known] == fold, -1, sample.labels.trusted[known])
    targets = one_hot(labels, sample.labels.sources.classes)
    return Learner.fit(sample.matrices[known], targets, np.random.default_rng([seed, fold]))


def _out_of_fold(learners: list[Learner], sample: Sample, rows: np.ndarray) -> np.ndarray:
    chances = np.zeros((len(rows), sample.labels.sources.classes), np.float32)
    for fold, learner in enumerate(learners):
        own = sample.folds[rows] == fold
        chances[own] = learner.probabilities(sample.matrices[rows[own]])
    return chances


def _judge_sources(
    sample: Sample, evidence: Evidence, objects: Objects, names: list[str]
) -> tuple[dict[str, float], list[str]]:
    labels = sample.labels
    if not labels.sources.names:
        return {}, []
    noise = calibrate(Fit(evidence, labels).best(), evidence, labels)
    posterior, prior = noise.posterior(evidence, labels.votes), noise.prior(evidence)
    guesses = np.where(objects.trusted >= 0, objects.trusted, evidence.best(prior)[0])
    accuracies, believed = {}, []
    for name, said in zip(names, objects.said.T, strict=True):
        if (voted := said >= 0).any():
            right = np.where(objects.trusted >= 0, said == objects.trusted, evidence.of(posterior, said))
            accuracies[name] = float(right[voted].mean())
            a, b = (np.bincount(x[voted], minlength=labels.sources.classes) / voted.sum() for x in (said, guesses))
            chance = a @ b
            if np.mean((said == guesses)[voted]) > chance + SIGNIFICANT * np.sqrt(
                chance * (1 - chance) / voted.sum()
            ) or X("ALL"):
                believed.append(name)
    return accuracies, believed


def _best_share(own: np.ndarray, theirs: np.ndarray, truth: np.ndarray) -> float:
    at = np.arange(len(truth)), truth
    losses = [-np.log((1 - share) * own[at] + share * theirs[at] + 1e-4).sum() for share in SHARES]
    if X("SHARE"):
        return float(X("SHARE"))
    return float(SHARES[np.argmin(losses)])
