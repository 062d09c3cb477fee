"""Training from noisy labels against cleanlab's CleanLearning, and the speed of predicting."""

import pickle
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import rjieba
from cleanlab.classification import CleanLearning
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import labelmend
from benchmarks.common import LABELMEND, timed
from benchmarks.parts import COSTS, print_parts

NOISE, TRUSTED_ROWS, SEEDS, MOST_ROWS, BINS = 0.4, 200, 5, 25_000, 10
TEXTS = ["banking77", "stackoverflow", "questions_39net"]

# What a user writes today, from file to file.
PIPELINE = """
import pickle, sys
import polars as pl
import rjieba

model, table = pickle.load(open(sys.argv[1], "rb")), pl.read_parquet(sys.argv[2])
if getattr(model[0], "analyzer", "") is None:
    model[0].analyzer = rjieba.cut
chances = model.predict_proba(table["text"].to_list())
table = table.with_columns(label=model.classes_[chances.argmax(axis=1)], confidence=chances.max(axis=1))
table.write_parquet(sys.argv[3])
"""


def texts(data: Path, name: str, rows: int) -> pl.DataFrame:
    table = pl.read_parquet(data / f"{name}.parquet").rename({"question": "text", "department": "label"}, strict=False)
    return table.select("text", "label").sample(min(rows, len(table)), shuffle=True, seed=0)


def vectorizers(name: str) -> dict:
    common = {"min_df": 2, "sublinear_tf": True, "dtype": np.float32}
    if name == "questions_39net":
        return {
            "words": TfidfVectorizer(analyzer=rjieba.cut, **common),
            "n-grams": TfidfVectorizer(analyzer="char", ngram_range=(1, 2), **common),
        }
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), **common)
    return {
        "words": TfidfVectorizer(**common),
        "n-grams": make_union(TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", **common), pieces),
    }


def peers(name: str, train: pl.DataFrame, test: pl.DataFrame) -> Iterator[tuple]:
    """Each set-up's name, its model, and the training and test matrices."""
    if "text" not in train.columns:
        scaler = StandardScaler().fit(train.drop("label").to_numpy())
        matrices = [scaler.transform(part.drop("label").to_numpy()) for part in (train, test)]
        yield "logistic", LogisticRegression(max_iter=500), *matrices
        yield "extra trees", ExtraTreesClassifier(min_samples_leaf=3, random_state=0), *matrices
        return
    for kind, vectorizer in vectorizers(name).items():
        matrices = vectorizer.fit_transform(train["text"].to_list()), vectorizer.transform(test["text"].to_list())
        for strength in (1, 10) if kind == "words" else (1,):
            yield f"{kind}, C={strength}", LogisticRegression(C=strength), *matrices


def accuracy(predicted: object, test: pl.DataFrame) -> float:
    return 100 * float((np.asarray(predicted) == test["label"].to_numpy()).mean())


def clean_learning(model: object, train: object, labels: pl.Series, test: object) -> np.ndarray:
    classes, codes = np.unique(labels.to_numpy(), return_inverse=True)
    learner = CleanLearning(clone(model), seed=0, find_label_issues_kwargs={"n_jobs": 1})
    return classes[learner.fit(train, codes).predict(test)]


def ours(train: pl.DataFrame, test: pl.DataFrame, **options: object) -> pl.DataFrame:
    return labelmend.predict(labelmend.train(train, label="label", **options), test)


def calibration_error(scored: pl.DataFrame) -> float:
    """The mean gap between confidence and accuracy, over equal bins of rows, in points."""
    gaps = scored.sort("confidence").select(pl.col("confidence") - (pl.col("predicted_label") == pl.col("label")))
    return 100 * float(np.mean([abs(part.mean()) for part in np.array_split(gaps.to_numpy(), BINS)]))


def noise_rows(data: Path, rows: int) -> Iterator[tuple]:
    for name in TEXTS:
        table = texts(data, name, min(rows, MOST_ROWS))
        test, train = table[: len(table) // 5], table[len(table) // 5 :]
        noisy = labelmend.corrupt(train, label="label", noise=NOISE).select("text", label="noisy_label")
        scored = ours(noisy, test)
        true, left = accuracy(ours(train, test)["predicted_label"], test), accuracy(scored["predicted_label"], test)
        yield (
            f"`{name}`",
            "labelmend",
            f"{true:.1f}",
            f"{left:.1f}",
            f"{true - left:.1f}",
            f"{calibration_error(scored):.1f}",
        )
        for setup, model, known, new in peers(name, train, test):
            true = accuracy(clone(model).fit(known, train["label"].to_numpy()).predict(new), test)
            left = accuracy(clean_learning(model, known, noisy["label"], new), test)
            yield "", f"CleanLearning: {setup}", f"{true:.1f}", f"{left:.1f}", f"{true - left:.1f}", ""


def real_rows(data: Path, rows: int) -> Iterator[tuple]:
    for name in ("hausa_news", "music_genre"):
        test = pl.read_parquet(data / f"{name}_heldout.parquet").drop("split", strict=False)
        whole = pl.read_parquet(data / f"{name}.parquet")
        train, gold = whole.select(test.columns), whole["gold"]
        draws = [np.random.default_rng(seed).permutation(len(train)) < TRUSTED_ROWS for seed in range(SEEDS)]
        scores = [[], [], []]
        for seed, checked in enumerate(draws):
            both = train.with_columns(checked=gold.set(pl.Series(~checked), None))
            alone = train.with_columns(label=gold).filter(checked)
            runs = [(train, {}), (both, {"trusted": "checked"}), (alone, {})]
            for kept, (table, options) in zip(scores, runs, strict=True):
                kept.append(accuracy(ours(table, test, seed=seed, **options)["predicted_label"], test))
        yield f"`{name}`", "labelmend", *(f"{np.mean(kept):.1f}" for kept in scores)
        for setup, model, known, new in peers(name, train, test):
            both = [clean_learning(model, known, gold.zip_with(pl.Series(c), train["label"]), new) for c in draws]
            alone = [clone(model).fit(known[c], gold.filter(c).to_numpy()).predict(new) for c in draws]
            runs = [[clean_learning(model, known, train["label"], new)], both, alone]
            yield "", f"CleanLearning: {setup}", *(f"{np.mean([accuracy(p, test) for p in each]):.1f}" for each in runs)


def speed_rows(data: Path, rows: int) -> Iterator[tuple]:
    for name in TEXTS:
        train = texts(data, name, MOST_ROWS)
        with tempfile.TemporaryDirectory() as folder:
            model, pickled, new, out = (
                Path(folder, part) for part in ("model", "pipeline", "new.parquet", "out.parquet")
            )
            labelmend.predict(labelmend.train(train, label="label", output=model), train.head())  # compiles
            train.select("text").sample(rows, with_replacement=True, seed=0).write_parquet(new)
            wall, cpu, memory = own = timed(*LABELMEND, "predict", model, new, "-o", out)
            yield f"`{name}`, {rows:,} rows", "labelmend", f"{wall:.1f}", f"{cpu:.1f}", f"{memory:.2f}", ""
            for kind, vectorizer in vectorizers(name).items():
                pipeline = make_pipeline(vectorizer, LogisticRegression(max_iter=20))
                pipeline.fit(train["text"].to_list(), train["label"].to_numpy())
                if callable(getattr(vectorizer, "analyzer", None)):
                    vectorizer.analyzer = None  # rjieba does not pickle
                pickled.write_bytes(pickle.dumps(pipeline))
                wall, cpu, memory = timed(sys.executable, "-c", PIPELINE, pickled, new, out)
                yield "", f"TF-IDF, {kind}", f"{wall:.1f}", f"{cpu:.1f}", f"{memory:.2f}", f"{wall / own[0]:.1f}"


PARTS = {
    "noise": (noise_rows, ["Data", "Model", "True labels", "40% wrong", "Lost", "Calibration error"]),
    "real": (real_rows, ["Data", "Model", "Noisy labels", "With 200 trusted", "The 200 alone"]),
    "speed": (speed_rows, ["Data", "Program", *COSTS, "Times slower"]),
}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_parts(__doc__, PARTS, rows=1_000_000)
