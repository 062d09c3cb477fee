"""Fit the posterior to the likelihood of the noisy votes."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from labelmend.noise.anchors import Anchors
from labelmend.noise.confusion import Confusion
from labelmend.noise.optimise import Objective, Prior, Values, centres, maximise
from labelmend.noise.posterior import Evidence, NoiseModel, softmax, vote_slopes
from labelmend.noise.votes import Labels, one_hot, scale_rows
from labelmend.noise.weighing import Weighing

LOOSE_SPREAD = 2.0  # of the cells, while looking for a pattern
RATE_SPREAD = 0.01  # how far a noise rate that is held may still move
VOTE_LOG_ODDS, MAJORITY_WEIGHT = 3.0, 20.0  # what a vote adds to a soft plurality, and how much that counts for rules
FEW_ROWS = 4_000

# The features predict the labels if they gain this much log-likelihood, in all and for each row.
LEAST_GAIN, LEAST_GAIN_A_ROW = 8.0, 0.002


@dataclass(frozen=True)
class Account:
    """One fit of the votes."""

    priors: dict[str, Prior]  # of the blocks that were free
    values: Values
    model: NoiseModel
    gain: float  # in log-likelihood, over taking the votes at face value
    oddity: float  # how improbable its pattern was beforehand, in the same units
    wrong: float  # labels that it calls wrong
    sureness: float  # of the features alone, in their best class, on average
    skill: float  # that sureness on a scale from 0, for always guessing the largest class, to 1


@dataclass(frozen=True)
class Fit:
    """The steps of fitting one sample of rows."""

    evidence: Evidence
    labels: Labels

    @property
    def predictive(self) -> bool:
        """Whether the features tell anything about the labels."""
        return self.feature_gain > max(LEAST_GAIN, LEAST_GAIN_A_ROW * self.rows)

    def bold(self) -> Account:
        """Take the noise to be what the clearest rows show, and weigh the views to fit.

        Views that were trained on noisy labels have learned any regular noise, so the likelihood alone could not
        tell it from the truth.
        """
        return self._account(self._likelihood, self._free_views, self._anchored)

    def flawless(self) -> NoiseModel:
        """Take every vote to be right."""
        views = self._views.best if self.predictive else centres(self._views.priors)
        return self._model(centres(self._confusion.priors()) | views | self._confusion.flawless())

    def patterned(self) -> Account:
        """Fit the views' weights and the sources' confusions together."""
        return self._account(self._likelihood, self._free_views | self._confusion.priors(), self._anchored)

    def even(self, start: Account) -> Account:
        """The same, where a source is as likely to err toward any class."""
        priors = dict(start.priors)
        level = centres({name: priors.pop(name) for name in Confusion.PATTERN})
        return self._account(self._likelihood, priors, start.values | level)

    def at_rate(self, start: Account, noise: float) -> Account:
        """Fit again, with the share of wrong votes held near `noise`."""
        sizes = np.bincount(self._anchors.guesses, minlength=self.labels.sources.classes)

        def held(values: Values) -> tuple[float, Values]:
            (value, slopes), (right, pulls) = self._likelihood(values), self._confusion.accuracy(values, sizes)
            gap = (1 - noise - right) / RATE_SPREAD
            return value - gap**2 / 2, slopes | {name: slopes[name] + gap / RATE_SPREAD * pulls[name] for name in pulls}

        return self._account(held, start.priors, start.values)

    @property
    def disagreement(self) -> tuple[float, float]:
        """The share of votes that are not for the features' guess: in the clearest rows, and in all."""
        shares = self._views.shares / np.maximum(self._views.shares.sum(axis=0), 1e-9)
        against = 1 - self.evidence.of(shares.T, self._anchors.guesses)
        return float(against[self._anchors.clearest].mean()), float(against.mean())

    def confusions_for(self, model: NoiseModel) -> NoiseModel:
        """Fit how the sources err, given a model of the features that is to stand as it is."""
        views = {"weights": np.linalg.lstsq(self._views.basis, model.weights)[0], "bias": model.bias}
        fitted = self._model(maximise(self._likelihood, self._confusion.priors(), self._anchored | views))
        return replace(model, silence=fitted.silence, table=fitted.table)

    @property
    def _free_views(self) -> dict[str, Prior]:
        """With rules, the views keep their face value. Set free, they would predict whether a rule fires."""
        if self._majority:
            return {}
        return self._views.priors if self.predictive else {"bias": self._views.priors["bias"]}

    def _account(self, objective: Objective, priors: dict[str, Prior], start: Values) -> Account:
        values = maximise(objective, priors, start)
        model, evidence, everything = self._model(values), self.evidence, self._confusion.priors()
        prior = model.prior(evidence)
        sureness = float(evidence.best(prior)[1].mean())
        largest = float(np.bincount(evidence.classes.ravel(), prior.ravel()).max() / len(prior))
        return Account(
            priors=priors,
            values=values,
            model=model,
            gain=self._likelihood(values)[0] - self._views.best_likelihood,
            oddity=sum(everything[name].oddity(values[name]) for name in Confusion.PATTERN),
            wrong=float((self._views.shares * (1 - model.posterior(evidence, self.labels.votes).T)).sum()),
            sureness=sureness,
            skill=(sureness - largest) / max(1 - largest, 1e-6),
        )

    # The views

    @cached_property
    def rows(self) -> float:
        return float(self.labels.weights.sum())

    @cached_property
    def feature_gain(self) -> float:
        """The log-likelihood that the features add, with the votes at face value."""
        blind = maximise(self._views.likelihood, {"bias": self._views.priors["bias"]}, centres(self._views.priors))
        return self._views.best_likelihood - self._views.likelihood(blind)[0]

    @cached_property
    def _views(self) -> Weighing:
        """The views against the votes, as if those were free of noise."""
        votes = self.evidence.among(self.labels.tally)
        shares = votes * (self.labels.weights / np.maximum(votes.sum(axis=0), 1))
        return Weighing(self.evidence, shares, self.labels.sources.classes, self.rows)

    # The noise

    @cached_property
    def _anchors(self) -> Anchors:
        prior = self._views.best_model.prior(self.evidence)
        if 1 < len(prior) < FEW_ROWS:  # weights that were fitted to a row would rank it by its label
            first = np.arange(len(prior)) < len(prior) / 2
            for half in (first, ~first):
                other = Fit(self.evidence[~half], self.labels[~half])
                prior[half] = other._views.best_model.prior(self.evidence[half])
        return Anchors(*self.evidence.best(prior), self.labels.sources.classes)

    @cached_property
    def _confusion(self) -> Confusion:
        return Confusion.of(self.labels.sources, self.labels.votes, self._anchors.guesses)

    def _model(self, values: Values) -> NoiseModel:
        silence, table, _ = self._confusion.terms(values)
        return replace(self._views.model(values), silence=silence, table=table).with_doubt()

    @cached_property
    def _anchored(self) -> Values:
        """The confusions among each class's clearest rows, with the features' guess taken for the truth."""
        clear, priors = self._anchors.rows, self._confusion.priors()
        if not self.predictive:
            return centres(self._views.priors | priors)
        certain = Evidence(self._anchors.guesses[clear, None], self.evidence.views[clear, :1].copy())
        likelihood = partial(self._likelihood, rows=Fit(certain, self.labels[clear]))
        # Start with the cells let loose: from zero, their prior would hold even a plain pattern down.
        loose = priors | {"cells": replace(priors["cells"], spread=LOOSE_SPREAD, heavy=False)}
        return maximise(likelihood, priors, maximise(likelihood, loose, self._views.best | centres(priors)))

    def _likelihood(self, values: Values, rows: "Fit | None" = None) -> tuple[float, Values]:
        evidence, labels = (self if rows is None else rows).evidence, (self if rows is None else rows).labels
        silence, table, chances = self._confusion.terms(values)
        model = replace(self._views.model(values), silence=silence, table=table)
        scores = model.feature_scores(evidence)
        prior, before = softmax(scores)
        posterior, after = softmax(scores + model.vote_scores(evidence, labels.votes))
        expected = vote_slopes(evidence, labels.votes, posterior * labels.weights, labels.sources.classes)
        value = float((after - before).astype(float) @ labels.weights)
        if self._majority:
            class_rows, counts = self._majority
            value += silence @ class_rows + (table * counts).sum()
            expected = expected[0] + class_rows, expected[1] + counts
        slopes = self._views.slopes(model, evidence, (posterior - prior) * labels.weights)
        return value, slopes | self._confusion.slopes(chances, *expected)

    @cached_property
    def _majority(self) -> tuple[np.ndarray, np.ndarray] | None:
        """What the rules' counts would be if the plurality were right, or the features where no rule fired.

        Rules fire together for reasons other than the class. Left free, the fit gives the classes over to
        explaining that, so these counts are weighted to outweigh the likelihood.
        """
        sources, labels = self.labels.sources, self.labels
        if not sources.one_sided.any():
            return None
        rarity = np.log((len(labels) + 1) / (self._confusion.cast + 1))  # a rule that fires on most rows says little
        strengths = (VOTE_LOG_ODDS + rarity) * self._confusion.independence[sources.source]
        says = scale_rows(one_hot(sources.label, sources.classes), strengths)
        by_votes = self.evidence.among(labels.votes @ says)
        by_features = self._views.best_model.feature_scores(self.evidence)
        chances = softmax(np.where(np.diff(labels.votes.indptr) > 0, by_votes, by_features))[0]
        class_rows, counts = vote_slopes(self.evidence, labels.votes, chances * labels.weights, sources.classes)
        return MAJORITY_WEIGHT * class_rows, MAJORITY_WEIGHT * counts * sources.one_sided[sources.source, None]
