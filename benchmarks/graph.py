"""The knowledge graph: discovery, typing, the threshold, and the speed of building and of weights."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize

from benchmarks.common import LABELMEND
from benchmarks.parts import COSTS, costs, print_parts
from labelmend.api import graph
from labelmend.graph import discovery, lists
from labelmend.graph.corpus import Corpus
from labelmend.graph.phrases import Units

# corpus, its text, its label, its entities
CORPORA = [
    ("questions_39net", "question", "department", "entities_kgdrug"),
    ("en_medical_abstracts", "text", "label", "en_entities_medquad"),
    ("zh_hant_health_titles", "text", "department", "entities_kgdrug"),
]
HIDDEN_SHARE = 0.2
THRESHOLDS = [0, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]
TRAIN_ROWS, TEST_ROWS, NOISE, SEEDS = 2_000, 20_000, 0.3, 3
SPEED_ENTITIES, WEIGHT_ENTITIES = 60_000, 64_000

# What a user writes today, from file to file. It folds neither case nor script, and knows no word boundaries.
PLAIN_LOOP = """
import sys
from collections import Counter
from itertools import combinations
import ahocorasick_rs as ac
import polars as pl

texts, entities = pl.read_parquet(sys.argv[1])["text"], pl.read_parquet(sys.argv[2])
names, types = entities["name"].to_list(), entities["type"].to_list()
matcher = ac.AhoCorasick(names, matchkind=ac.MatchKind.LeftmostLongest)
singles, pairs = Counter(), Counter()
for text in texts:
    found = sorted({number for number, _, _ in matcher.find_matches_as_indexes(text)})
    singles.update(found)
    pairs.update(combinations(found, 2))
rates = [(names[i], names[j], 2 * n / (singles[i] + singles[j])) for (i, j), n in pairs.items() if types[i] != types[j]]
pl.DataFrame(rates, ["source", "target", "rate"], orient="row").write_parquet(sys.argv[3])
"""


def discovery_rows(data: Path, rows: int) -> Iterator[tuple]:
    for name, text, label, listed in CORPORA:
        table = pl.read_parquet(data / f"{name}.parquet")
        table = table.sample(min(rows, len(table)), seed=0)
        entities = graph.build(table, text=text, entities=data / f"{listed}.parquet").entities
        occurring = entities.filter(pl.col("count") > 0)["name"]
        hidden = occurring.sample(fraction=HIDDEN_SHARE, seed=0)
        known = entities["name"].filter(~entities["name"].is_in(hidden.implode()))
        material = discovery.gather(Corpus.open(table, text), known, label)
        clues = {way: find(material) for way, find in discovery.WAYS.items()}
        scores = {"frequency": material.counts} | {way: discovery.score(material, clues[way]) for way in clues}
        scores["all four"] = discovery.score(material, [clue for found in clues.values() for clue in found])
        new, wanted = np.flatnonzero(~material.known & (material.counts > 1)), material.among(Units.cut(hidden))
        # Starting from nothing, the known names teach no weights; they are only struck from the ranking.
        cold = type(material)(material.phrases, Units.cut(known.clear()), material.labels)
        scores["tfidf, no list"] = discovery.score(cold, clues["tfidf"])
        scores["tfidf and gain, no list"] = discovery.score(cold, clues["tfidf"] + clues["gain"])
        title = f"`{name}`: {len(hidden)} hidden, {wanted[new].sum() / len(hidden):.0%} among the candidates"
        for way, score in scores.items():
            hits = wanted[new[np.argsort(-score[new], kind="stable")]]
            recalls = [f"{hits[:top].sum() / len(hidden):.0%}" for top in (1000, 10_000)]
            yield title, way, f"{hits[:100].mean():.0%}", f"{hits[:1000].mean():.1%}", *recalls
            title = ""


def typing_rows(data: Path, rows: int) -> Iterator[tuple]:
    chinese, english = (pl.read_parquet(data / f"{name}.parquet") for name in ("encyclopedia", "en_entities_medquad"))
    cases = {
        "`encyclopedia`: disease, symptom, check": chinese,
        "its `kgdrug` source alone: disease, symptom": chinese.filter(source="kgdrug"),
        "its `xywy` source alone: disease, check": chinese.filter(source="xywy"),
        "`en_entities_medquad`, names only: disease, drug, symptom": english.with_columns(description=pl.lit("")),
    }
    for title, entries in cases.items():
        entries = entries.sample(min(rows, len(entries)), seed=0)
        names = entries["name"].unique().sort().shuffle(seed=0)
        test = entries["name"].is_in(names.head(len(names) // 5).implode())
        figures = []
        for taught in (~test, entries["name"].is_in(names.tail(200).implode())):
            typed = graph.classify(entries.with_columns(type=pl.when(taught).then("type")))
            figures.append(f"{f1_score(entries['type'].filter(test), typed['type'].filter(test), average='macro'):.3f}")
        yield title, f"{len(entries):,}", *figures


def threshold_rows(data: Path, rows: int) -> Iterator[tuple]:
    """How well a row's entities and their neighbours alone predict its class."""
    cases = []
    for name, text, label, listed in CORPORA[:2]:
        table = pl.read_parquet(data / f"{name}.parquet")
        table = table.sample(min(rows, len(table)), shuffle=True, seed=0)
        whole = graph.build(table, text=text, entities=data / f"{listed}.parquet", threshold=0)
        table = table.head(TRAIN_ROWS + TEST_ROWS)
        indptr, numbers = whole.mentions(table[text])
        mentions = sparse.csr_array((np.ones(len(numbers)), numbers, indptr), (len(table), len(whole.names)))
        used = np.flatnonzero(whole.entities["count"].to_numpy())
        cases.append(
            (mentions[:, used].sign(), whole.adjacency[used][:, used], table[label].rank("dense").to_numpy() - 1)
        )
    for threshold in [*THRESHOLDS, np.inf]:
        cells = []
        for mentions, rates, gold in cases:
            rates = sparse.csr_array((rates.data * (rates.data >= threshold), rates.indices, rates.indptr), rates.shape)
            features = sparse.hstack([normalize(mentions), normalize(mentions @ normalize(rates))], format="csr")
            accuracy = np.mean([noisy_accuracy(features, gold, np.random.default_rng(seed)) for seed in range(SEEDS)])
            cells += [f"{rates.count_nonzero() // 2:,}", f"{accuracy:.1%}"]
        yield threshold if threshold < np.inf else "no edges", *cells


def noisy_accuracy(features: sparse.csr_array, gold: np.ndarray, rng: np.random.Generator) -> float:
    train, test = np.split(rng.permutation(len(gold)), [min(TRAIN_ROWS, len(gold) // 2)])
    classes = gold.max() + 1
    noisy = (gold[train] + (rng.random(len(train)) < NOISE) * rng.integers(1, classes, len(train))) % classes
    return LogisticRegression(solver="newton-cg").fit(features[train], noisy).score(features[test], gold[test])


def building_rows(data: Path, rows: int) -> Iterator[tuple]:
    """Real documents, repeated. The real names are made up to 60,000 by pairing halves of them."""
    real = pl.concat([lists.read_entities(data / f"entities_{name}.parquet") for name in ("kgdrug", "cmedqaner")])
    crossed = [
        real.with_columns(name=pl.col("name").str.head(3) + pl.col("name").str.tail(3).shuffle(s)) for s in (0, 1)
    ]
    entities = lists.merge_entities(real, *crossed).head(SPEED_ENTITIES)
    corpora = {
        "questions": pl.read_parquet(data / "questions_39net.parquet").select(text="question"),
        "questions with answers": pl.read_parquet(data / "qa_toyhom_internal.parquet").select(
            text=pl.concat_str("question", "answer", separator=" ", ignore_nulls=True)
        ),
    }
    with tempfile.TemporaryDirectory() as name:
        corpus, listed, output = (Path(name) / part for part in ("corpus.parquet", "entities.parquet", "graph"))
        entities.write_parquet(listed)
        for title, texts in corpora.items():
            texts.sample(rows, with_replacement=True, seed=0).write_parquet(corpus)
            command = ("graph", "build", corpus, "--text", "text", "--entities", listed, "-o", output, "--overwrite")
            ours = costs(*LABELMEND, *command, repeats=3)
            plain = costs(sys.executable, "-c", PLAIN_LOOP, corpus, listed, Path(name) / "plain.parquet", repeats=2)
            yield f"{rows:,} {title}", "plain loop", *plain, ""
            yield "", "`graph build`", *ours, f"{float(plain[0]) / float(ours[0]):.1f}"


def weight_rows(data: Path, rows: int) -> Iterator[tuple]:
    """Random graphs of `rows` edges: one where all entities are alike, and one with hubs, as real graphs have."""
    rng, size = np.random.default_rng(0), max(WEIGHT_ENTITIES * rows // 1_000_000, 100)
    entities = pl.select(name=pl.format("e{}", pl.int_range(size)), type=pl.lit("any"))
    for title, skew in (("even", 0), ("with hubs", 0.8)):
        chances = np.arange(1.0, size + 1) ** -skew
        ends = np.sort(rng.choice(size, (2 * rows, 2), p=chances / chances.sum()))
        pairs = (
            pl.DataFrame(ends[ends[:, 0] != ends[:, 1]], ["source", "target"]).unique(maintain_order=True).head(rows)
        )
        edges = pairs.select(pl.format("e{}", end).alias(end) for end in pairs.columns)
        made = graph.Graph.from_lists(entities, edges.with_columns(rate=rng.uniform(0.001, 1, len(edges))))
        with tempfile.TemporaryDirectory() as name:
            made.save(folder := Path(name) / "graph")
            for depth in (1, 2, 3):
                command = ("graph", "weights", folder, "--depth", depth, "-o", Path(name) / f"{depth}.parquet")
                yield (
                    f"{size:,} entities, {len(edges):,} edges, {title}",
                    depth,
                    *costs(*LABELMEND, *command),
                )


PARTS = {
    "discovery": (discovery_rows, ["Corpus", "Ranked by", "P@100", "P@1,000", "Recall@1,000", "Recall@10,000"]),
    "typing": (typing_rows, ["Entries", "Rows", "Macro-F1, four fifths typed", "Macro-F1, 200 names typed"]),
    "threshold": (threshold_rows, ["Threshold", "Chinese: edges", "Accuracy", "English: edges", "Accuracy"]),
    "building": (building_rows, ["Documents", "Program", *COSTS, "Times faster"]),
    "weights": (weight_rows, ["Graph", "Depth", *COSTS]),
}


if __name__ == "__main__":
    print_parts(__doc__, PARTS, rows=1_000_000)
