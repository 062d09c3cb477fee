"""Several hundred small tasks with a known truth, in two sets that share no data set and no simulation seed.

`fit_evidence` fits its constants on the "fitting" set. `safety` judges the product on the "judging" set.
"""

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.common import load, with_noise

SIZES = 200, 700, 2_500
LEAST_ROWS_A_CLASS = 10
NOISES = ("uniform", 0.0), ("uniform", 0.1), ("uniform", 0.3), ("pairwise", 0.2), ("shuffled", 0.25)

# "name:column" takes another column as the label. Such labels are right, and the features predict them only in part.
CLASSES = {
    "fitting": [
        *("trec", "banking77", "questions_39net", "news_tnews", "en_medical_abstracts", "airline_tweets", "fanchuan"),
        *("airline_tweets:airline", "fanchuan:topic", "llm_media_bias", "weather_sentiment", "sms_rules"),
        *("ctg", "dry_bean", "wine_quality"),
    ],
    "judging": [
        *("stackoverflow", "zh_hant_health_titles", "qa_toyhom_internal", "noisy_ag_news", "hausa_news"),
        *("iac_4forums", "iac_4forums:topic", "llm_phrasebank", "llm_senator_party", "number_cebab_stars:label"),
        *("music_genre", "magic", "number_california:ocean_proximity"),
    ],
}
OUTCOMES = {
    "fitting": [
        *("adult", "adult:workclass", "adult:occupation", "adult:relationship", "adult:marital_status", "adult:race"),
        *("ctg:Tendency", "outcome_bank_marketing", "outcome_bank_marketing:job", "outcome_bank_marketing:marital"),
        "outcome_bank_marketing:education",
    ],
    "judging": [
        *("outcome_telco_churn", "outcome_telco_churn:Contract", "outcome_telco_churn:PaymentMethod"),
        *("outcome_telco_churn:OnlineBackup", "outcome_titanic", "outcome_titanic:pclass", "outcome_titanic:embarked"),
        *("outcome_stroke", "outcome_haberman", "number_abalone:sex"),
    ],
}
SEEDS = {"fitting": (1, 3, 5), "judging": (6,)}
SIMULATIONS = 6  # of each kind and size


class Task(NamedTuple):
    name: str
    kind: str  # "right labels", "outcomes", or the noise that was added
    table: pl.DataFrame  # the features, `label` and `gold`


def tasks(data: Path, part: str) -> Iterator[Task]:
    for seed in SEEDS[part]:
        yield from _draw_tasks(data, part, seed)


def _draw_tasks(data: Path, part: str, seed: int) -> Iterator[Task]:
    for name, rows in product(CLASSES[part], SIZES):
        if (table := _real(data, name, rows, seed)) is not None:
            yield from _with_each_noise(f"{name}, {len(table)}", table, seed)
    for name, rows in product(OUTCOMES[part], SIZES):
        if (table := _real(data, name, rows, seed)) is not None:
            yield Task(f"{name}, {len(table)}", "outcomes", table)
    for number, rows in product(range(SIMULATIONS), SIZES):
        for simulate in (_groups, _smooth_outcome, _rare_outcomes):
            rng = np.random.default_rng([seed, number, rows])
            yield Task(f"{simulate.__name__[1:]} {number}, {rows}", "outcomes", _simulated(simulate, rng, rows))
        for simulate in (_clusters, _topics) if number < SIMULATIONS / 2 else ():
            table = _simulated(simulate, np.random.default_rng([seed, number, rows]), rows)
            yield from _with_each_noise(f"{simulate.__name__[1:]} {number}, {rows}", table, seed)


def _with_each_noise(name: str, table: pl.DataFrame, seed: int) -> Iterator[Task]:
    for kind, share in NOISES:
        if kind != "pairwise" or table["gold"].n_unique() > 2:  # with two classes, that is uniform noise
            yield Task(name, f"{kind} {share:.0%}" if share else "right labels", with_noise(table, kind, share, seed))


def _real(data: Path, name: str, rows: int, seed: int) -> pl.DataFrame | None:
    """None if the classes would be too small, or the size before this one already took the whole data set."""
    name, _, column = name.partition(":")
    table = load(data, name, rows, seed, gold=column or None).drop("row", strict=False)
    repeated = len(table) <= max((size for size in SIZES if size < rows), default=0)
    if repeated or len(table) < LEAST_ROWS_A_CLASS * table["gold"].n_unique():
        return None
    return table.with_columns(label="gold")


Simulation = Callable[[np.random.Generator, int], tuple[pl.DataFrame, np.ndarray]]


def _simulated(simulate: Simulation, rng: np.random.Generator, rows: int) -> pl.DataFrame:
    features, gold = simulate(rng, rows)
    return features.with_columns(gold="c" + pl.Series(gold).cast(pl.String)).with_columns(label="gold")


def _draw(rng: np.random.Generator, probabilities: np.ndarray) -> np.ndarray:
    return (rng.random((len(probabilities), 1)) > probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)


def _groups(rng: np.random.Generator, rows: int) -> tuple[pl.DataFrame, np.ndarray]:
    """One or two coarse columns cut the rows into groups, each with a steady mix of outcomes, just as noise gives."""
    classes, values = rng.integers(2, 6), rng.normal(size=(rows, rng.integers(3, 12)))
    plan = rng.integers(0, rng.integers(classes, 2 * classes), rows)
    group = [plan, plan + (values[:, 0] > 0), np.digitize(values[:, 0], np.linspace(-1, 1, classes - 1))][
        rng.integers(3)
    ]
    values[:, 1] += rng.choice([0, 0.7]) * group  # a column that follows the group, as a bill follows a plan
    purity = rng.uniform(0.6, 0.9, rng.choice([1, group.max() + 1]))
    own = np.broadcast_to(purity, group.max() + 1)[group, None]
    mix = np.where(np.eye(classes)[group % classes], own, (1 - own) / (classes - 1))
    return pl.DataFrame(values.round(2)).with_columns(plan="plan " + pl.Series(plan).cast(pl.String)), _draw(rng, mix)


def _smooth_outcome(rng: np.random.Generator, rows: int) -> tuple[pl.DataFrame, np.ndarray]:
    """The odds of each outcome rise with the features, and level off at the extremes."""
    classes, values = rng.integers(2, 6), rng.standard_t(rng.choice([3, 30]), (rows, rng.integers(3, 16)))
    scores = values @ rng.normal(size=(values.shape[1], classes)) / values.shape[1] ** 0.5
    odds = np.exp(rng.uniform(1, 4) * np.tanh(scores / 2) * 2 + rng.normal(size=classes) / 2)
    return pl.DataFrame(values.round(2)), _draw(rng, odds / odds.sum(axis=1, keepdims=True))


def _rare_outcomes(rng: np.random.Generator, rows: int) -> tuple[pl.DataFrame, np.ndarray]:
    """One outcome is by far the commonest, and the features tell little. Such tables are large."""
    classes, values = rng.integers(3, 6), rng.normal(size=(4 * rows, rng.integers(5, 12)))
    scores = values @ rng.normal(size=(values.shape[1], classes)) / values.shape[1] ** 0.5
    odds = rng.uniform(0.02, 0.1) * (1 + rng.uniform(0.2, 2) * np.exp(np.minimum(2 * scores - 2, 3)))
    odds[:, 0] = 1
    return pl.DataFrame(values.round(2)), _draw(rng, odds / odds.sum(axis=1, keepdims=True))


def _clusters(rng: np.random.Generator, rows: int) -> tuple[pl.DataFrame, np.ndarray]:
    """Classes are clouds of points, from well apart to overlapping."""
    classes, width = rng.integers(3, 8), rng.integers(6, 25)
    gold = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, 6)))
    centres = rng.normal(size=(classes, width)) * rng.uniform(1.5, 5) / width**0.5
    return pl.DataFrame((centres[gold] + rng.standard_t(8, (rows, width))).round(2)), gold


def _topics(rng: np.random.Generator, rows: int) -> tuple[pl.DataFrame, np.ndarray]:
    """Texts in which a share of the words, from a few to most, are the class's own."""
    classes, share = rng.integers(2, 9), rng.uniform(0.08, 0.6)
    gold = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, 6)))
    words = np.array(["".join(word) for word in rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (1_000, 6))])
    own, common = 20 * gold[:, None] + rng.integers(0, 20, (rows, 12)), rng.integers(100, 1_000, (rows, 12))
    return pl.DataFrame(
        {"text": list(map(" ".join, words[np.where(rng.random(own.shape) < share, own, common)]))}
    ), gold
