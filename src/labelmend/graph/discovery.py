"""Rank a corpus's phrases as candidate entities, for a person to accept or reject."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logsumexp

from labelmend.errors import InputError
from labelmend.graph import clues, lists
from labelmend.graph.classifying import guess_types
from labelmend.graph.corpus import Corpus
from labelmend.graph.phrases import Phrases, Units
from labelmend.messages import check_at_least
from labelmend.progress import track

WAYS = {"affix": clues.affix, "context": clues.context, "tfidf": clues.tfidf, "gain": clues.gain}

SAMPLE_CHARACTERS = 10_000_000  # which bounds time and memory
MIN_COUNT = 2  # a phrase that is used once shows nothing of where it starts and ends
EXAMPLE_CONTEXT = 25  # characters on each side
PRIOR_STRENGTH = 10.0  # of the clues' default weights, against what the known names show
TOLERANCE = 1e-6

SHEET = pl.Schema(
    {"name": pl.String, "type": pl.String, "accept": pl.String, "score": pl.Float64, "count": pl.Int64}
    | {"evidence": pl.String, "example": pl.String}
)


def discover(corpus: Corpus, reviewed: pl.DataFrame, *, label: str | None, by: Sequence[str], top: int) -> pl.DataFrame:
    """The `top` new candidates, followed by all earlier decisions, so that each round needs only the last sheet."""
    known = lists.merge_entities(lists.accepted(reviewed))
    ways = _choose_ways(by, has_entities=len(known) > 0, has_label=label is not None)
    check_at_least("--top", top, 1)
    material = gather(corpus, known["name"], label)
    evidence = [clue for way in track(ways, "Stacking phrases", len(ways)) for clue in WAYS[way](material)]
    candidates = _describe(material, score(material, evidence), evidence, Units.cut(reviewed["name"]), top)

    examples = known.select("name", pl.col("type").str.split(lists.TYPE_SEPARATOR)).explode("type")
    types = guess_types(pl.concat([candidates.select("name"), examples], how="diagonal"))["type"].head(len(candidates))
    answer = pl.col("accept").replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
    decided = reviewed.drop_nulls("accept").select("name", "type", answer).unique(maintain_order=True)
    return pl.concat([SHEET.to_frame(), candidates.with_columns(types), decided], how="diagonal")


def _choose_ways(by: Sequence[str], *, has_entities: bool, has_label: bool) -> list[str]:
    lacks = dict.fromkeys([] if has_entities else ["affix", "context"], "known names in --entities")
    lacks |= {} if has_label else {"gain": "a --label column"}
    for way in by:
        if way not in WAYS:
            raise InputError(f"--by is '{way}': choose from {', '.join(WAYS)}")
        if way in lacks:
            raise InputError(f"--by {way} needs {lacks[way]}: give that, or leave out --by")
    return [way for way in WAYS if way not in lacks and (way in by or not by)]


def gather(corpus: Corpus, known: pl.Series, label: str | None) -> clues.Material:
    documents = corpus.sample(label, SAMPLE_CHARACTERS)
    phrases = Phrases.find(Units.cut(documents["text"]), MIN_COUNT)
    if not len(phrases):
        raise InputError(f"no phrase recurs in {' or '.join(corpus.columns)} of {corpus.table.name}: give more text")
    if label and documents["label"].drop_nulls().n_unique() < 2:
        raise InputError(f"column '{label}' has fewer than two labels: name another, or leave out --label")
    return clues.Material(phrases, Units.cut(known), documents["label"])


def score(material: clues.Material, evidence: list[clues.Clue]) -> np.ndarray:
    """Each phrase's weighted sum of clues, in which an average phrase has 0.

    The weights come from a logistic regression of the known names against all other phrases. Its prior is centred on
    the clues' defaults, so the same code serves with no known name, with ten and with thousands.
    """
    every = clues.shape(material) + evidence
    values = np.column_stack([clue.values - clue.values.mean() for clue in every])
    default = np.array([clue.weight for clue in every])
    if not material.known.any():
        return values @ default
    signs = np.where(material.known, 1.0, -1.0)

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        weights, intercept = fitted[:-1], fitted[-1]
        margins, shift = signs * (values @ weights + intercept), weights - default
        gradient = -signs * expit(-margins)
        gradient = np.append(gradient @ values + PRIOR_STRENGTH * shift, gradient.sum())
        return PRIOR_STRENGTH * (shift @ shift) / 2 - log_expit(margins).sum(), gradient

    start = np.append(default, np.log(material.known.sum()) - logsumexp(values @ default))
    return values @ minimize(loss, start, jac=True, method="L-BFGS-B", tol=TOLERANCE).x[:-1]


def _describe(
    material: clues.Material, scores: np.ndarray, evidence: list[clues.Clue], decided: Units, top: int
) -> pl.DataFrame:
    phrases, rows = material.phrases, []
    new = np.flatnonzero(~material.among(decided) & (material.counts >= MIN_COUNT))
    # Rounded, so that the order of a floating-point sum cannot decide between equals.
    for phrase in new[np.argsort(-scores[new].round(6), kind="stable")]:
        place = phrases.first[phrase], phrases.size[phrase]
        name = phrases.units.wording(*place)
        if not any(map(str.isalpha, name)):
            continue
        reasons = "; ".join(filter(None, (clue.explain(phrase) for clue in evidence)))
        example = phrases.units.wording(*place, context=EXAMPLE_CONTEXT)
        rows.append((name, round(scores[phrase], 2), material.counts[phrase], reasons, example))
        if len(rows) == top:
            break
    columns = {name: SHEET[name] for name in ("name", "score", "count", "evidence", "example")}
    return pl.DataFrame(rows, columns, orient="row")
