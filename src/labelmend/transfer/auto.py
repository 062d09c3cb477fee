"""The default: learn how far each source can be believed, train on the posterior, and check that it helps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from labelmend.features.matrices import Featurizer
from labelmend.features.sparse import one_hot, scale_rows
from labelmend.labels.votes import Labels, Sources
from labelmend.model.calibration import calibrate
from labelmend.model.candidates import Candidates
from labelmend.model.crossfit import FOLDS, LEAST_SHARE, Sample, cross_fit, targets_of
from labelmend.model.folds import fold_of
from labelmend.model.posterior import NoiseModel
from labelmend.parallel import Workers
from labelmend.transfer.domains import Domains, fold_keys
from labelmend.transfer.learning import Fitted, Learner, Vote
from labelmend.transfer.objects import Objects, merge

SIGNIFICANT = 3.0  # standard errors by which a source must beat chance
SHARES = np.linspace(0, 1, 11)
LEAST_PROBABILITY = 1e-4
CHANCE_LOSS = 2.0  # of log-likelihood over all trusted rows: shares that are this near the best are as good


@dataclass(frozen=True)
class Findings:
    """What the sources turned out to be worth."""

    accuracies: dict[str, float]  # of each source's labels, as estimated
    believed: list[str]  # the sources whose labels beat chance
    share: float  # of the answer that comes from the model that learned from the sources
    alone: float  # the accuracy on trusted rows, by cross-validation, of learning from them alone
    together: float  # and of the model that is kept


@dataclass(frozen=True)
class _Attempt:
    """A model, and what was found out of fold while making it."""

    learner: Learner
    probabilities: np.ndarray  # trusted rows by classes
    believed: list[str]
    accuracies: dict[str, float]


def fit_auto(domains: Domains, seed: int, workers: Workers) -> tuple[Fitted, Findings]:
    rng = np.random.default_rng(seed)
    objects = merge(domains, rng)
    objects = objects[rng.permutation(len(objects.trusted))]
    featurizer = Featurizer.fit(objects.rows, [column for column in domains.columns if column.name != domains.group])
    truth = objects.trusted[objects.trusted >= 0]
    labels = _labels(objects, list(objects.said), domains.classes)
    sample = Sample(featurizer.transform(objects.rows), labels, _folds(objects, domains.group, seed))

    alone = together = _learn_alone(sample, objects, seed, workers)
    # Teachers take every vote at face value, so sources that look like noise are kept from them. If all look so,
    # the trusted rows may just be too few to tell.
    if heard := alone.believed or labels.sources.names:
        sample = replace(sample, labels=_labels(objects, heard, domains.classes))
        together = _learn_together(sample, objects, seed, workers)
    believed = alone.believed or together.believed
    share = (
        _best_share(alone.probabilities, together.probabilities, truth, doubted=not alone.believed) if believed else 0.0
    )

    weights = np.array([1 - share, share])
    vote = Vote([(alone, together)[at].learner for at in np.flatnonzero(weights)], weights[weights > 0])
    blended = (1 - share) * alone.probabilities + share * together.probabilities
    scores = (float(np.mean(probabilities.argmax(axis=1) == truth)) for probabilities in (alone.probabilities, blended))
    accuracies = alone.accuracies | {name: together.accuracies[name] for name in believed}
    return (featurizer, vote), Findings(accuracies, believed, share, *scores)


def _folds(objects: Objects, group: str | None, seed: int) -> np.ndarray:
    if group is None:
        return fold_of(fold_keys(objects.rows), FOLDS, seed)
    # Groups take the folds in turn, as a hash could put all of a few in one fold.
    return (objects.rows[group].rank("dense").to_numpy() % FOLDS).astype(np.int8)


def _labels(objects: Objects, names: list[str], classes: int) -> Labels:
    """The trusted labels, and the votes of the named sources."""
    said, rows = objects.said, len(objects.trusted)
    used = {name: np.unique(said[name][said[name] >= 0]) for name in names if (said[name] >= 0).any()}
    source = np.repeat(np.arange(len(used), dtype=np.int32), [len(labels) for labels in used.values()])
    sources = Sources(list(used), source, np.concatenate([source[:0], *used.values()]).astype(np.int32), classes)
    parts = [one_hot(said[name], classes)[:, labels] for name, labels in used.items()]
    votes = sparse.hstack([sparse.csr_array((rows, 0), dtype=np.float32), *parts], format="csr")
    return Labels(sources, votes, objects.trusted, np.ones(rows, np.float32))


def _learn_alone(sample: Sample, objects: Objects, seed: int, workers: Workers) -> _Attempt:
    """Learn from the trusted rows alone."""
    known = np.flatnonzero(objects.trusted >= 0)
    *learners, whole = workers.map(_learn_without, range(FOLDS + 1), sample, known, seed, title="Learning from trusted")
    candidates = sample.out_of_fold([learner.ensemble for learner in learners], sample.labels.named)
    labels = sample.labels[known]
    deaf = NoiseModel(whole.weights, whole.bias, whole.bias, np.zeros((labels.votes.shape[1], len(whole.bias))))
    noise = calibrate(deaf, candidates[known], replace(labels, votes=labels.votes * 0))
    *learners, whole = (learner.weighed(noise) for learner in [*learners, whole])
    prior = noise.prior(candidates)
    return _Attempt(whole, _out_of_fold(learners, sample), *_judge(objects, sample.labels, candidates, prior, prior))


def _learn_without(fold: int, sample: Sample, known: np.ndarray, seed: int) -> Learner:
    labels = np.where(sample.folds[known] == fold, -1, sample.labels.trusted[known])
    targets = one_hot(labels, sample.labels.sources.classes)
    return Learner.fit(sample.matrices[known], targets, np.random.default_rng([seed, fold]), clean=True)


def _learn_together(sample: Sample, objects: Objects, seed: int, workers: Workers) -> _Attempt:
    """Learn from every object's posterior."""
    fitted, labels = cross_fit(sample, workers, assume_noise=True), sample.labels
    candidates, noise = fitted.candidates, fitted.noise.model
    posterior = noise.posterior(candidates, labels.votes)
    soft = scale_rows(candidates.spread(posterior, labels.sources.classes, LEAST_SHARE), labels.voted)
    whole = Learner.fit(sample.matrices, targets_of(soft, labels), np.random.default_rng(seed), clean=True)
    whole = whole.weighed(noise)
    probabilities = _out_of_fold([replace(whole, ensemble=student) for student in fitted.students], sample)
    return _Attempt(whole, probabilities, *_judge(objects, labels, candidates, noise.prior(candidates), posterior))


def _out_of_fold(learners: list[Learner], sample: Sample) -> np.ndarray:
    known = np.flatnonzero(sample.labels.trusted >= 0)
    probabilities = np.zeros((len(known), sample.labels.sources.classes), np.float32)
    for fold, learner in enumerate(learners):
        own = sample.folds[known] == fold
        probabilities[own] = learner.probabilities(sample.matrices[known[own]])
    return probabilities


def _judge(
    objects: Objects, labels: Labels, candidates: Candidates, prior: np.ndarray, posterior: np.ndarray
) -> tuple[list[str], dict[str, float]]:
    """The sources in `labels` that beat chance, and the expected share of each one's votes that are right."""
    trusted = objects.trusted >= 0
    guesses, believed, accuracies = np.where(trusted, objects.trusted, candidates.best(prior)[0]), [], {}
    for name in labels.sources.names:
        said = objects.said[name]
        if any(_beats_chance(said[rows], guesses[rows]) for rows in (said >= 0, (said >= 0) & trusted)):
            believed.append(name)
        accuracies[name] = float(np.where(trusted, said == guesses, candidates.of(posterior, said))[said >= 0].mean())
    return believed, accuracies


def _beats_chance(said: np.ndarray, guesses: np.ndarray) -> bool:
    if not len(said):
        return False
    chance = np.bincount(said, minlength=guesses.max() + 1)[guesses].mean() / len(said)
    return bool(np.mean(said == guesses) > chance + SIGNIFICANT * np.sqrt(chance * (1 - chance) / len(said)))


def _best_share(alone: np.ndarray, together: np.ndarray, truth: np.ndarray, *, doubted: bool) -> float:
    """The most that the trusted rows do not speak against; nothing if it only harms, or is doubted and does not win."""
    at = np.arange(len(truth)), truth
    losses = -np.log(np.outer(1 - SHARES, alone[at]) + np.outer(SHARES, together[at]) + LEAST_PROBABILITY).sum(axis=1)
    if not losses.argmin() or (doubted and losses[-1] > losses[0] - CHANCE_LOSS):
        return 0.0
    return float(SHARES[losses <= losses.min() + CHANCE_LOSS].max())
