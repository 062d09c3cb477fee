"""Weak labels and sentiment diffusion: accuracy on public data, and speed."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import f1_score

import labelmend
from benchmarks.common import LABELMEND
from benchmarks.parts import COSTS, costs, print_parts

IAC = {"positive": "same_side", "negative": "opposite_side", "topic_text": "thread_text"}
FANCHUAN = {"positive": "positive", "negative": "negative", "topic_text": "post_text"}
PAPER_SHARE = 0.17
TRUSTED_ROWS, TEST_ROWS, SEEDS = 200, 3_000, 5
TOPICS, REPLIES_A_USER = 100, 20

FEATURES = """
import sys
import polars as pl
from labelmend.diffusion.history import History
from labelmend.diffusion.records import TRUSTED, Columns, Reader
from labelmend.labels.weak import Poles, choose_labelers
from labelmend.parallel import start_workers
from labelmend.tables import open_table

poles = Poles("positive", "negative")
labelers = choose_labelers(poles, emoticons=True, lexicon="english", rules=None, usual=False)
reader = Reader(Columns("poster", "replier", "topic", "about"), poles, {TRUSTED: "label"}, labelers, "text")
with start_workers() as workers:
    records = reader.read(open_table(sys.argv[1]), workers)
history = History.of(records, 0)
features = history.features(records.places, (pl.Series(history.topics), history.signatures), records.signs.columns)
assert len(features.together()) == len(records)
"""

# The same dictionary, as its own package applies it.
TEXTBLOB = """
import sys
import polars as pl
from textblob.en import polarity

rows = pl.read_parquet(sys.argv[1])
rows.with_columns(score=pl.Series([polarity(text) for text in rows["text"]])).write_parquet(sys.argv[2])
"""


def airline_rows(data: Path, _rows: int) -> Iterator[tuple]:
    tweets = pl.read_parquet(data / "airline_tweets.parquet").select("text", "label")
    for title, rows, silence in (
        ("three classes", tweets, "neutral"),
        ("without neutral", tweets.filter(pl.col("label") != "neutral"), "negative"),
    ):
        scores = [_airline(rows.sample(fraction=1, shuffle=True, seed=seed), silence) for seed in range(SEEDS)]
        for way in scores[0]:
            yield title, way, *(f"{100 * mean:.1f}" for mean in np.mean([own[way] for own in scores], axis=0))


def _airline(rows: pl.DataFrame, silence: str) -> dict[str, tuple[float, float]]:
    test, train = rows[:TEST_ROWS], rows[TEST_ROWS:]
    train = train.with_columns(label=pl.when(pl.int_range(pl.len()) < TRUSTED_ROWS).then("label"))
    weak = labelmend.weak(train, text="text", emoticons=True, lexicon="english", trusted="label", induce=True)
    models = {
        "trusted rows alone": labelmend.train(train[:TRUSTED_ROWS], label="label", text="text"),
        "with emoticons and dictionary": labelmend.train(
            weak.table, label=weak.columns[:2], trusted="label", text="text"
        ),
        "and an induced dictionary": labelmend.train(weak.table, label=weak.columns, trusted="label", text="text"),
    }
    guesses = {"dictionary alone": labelmend.weak(test, text="text").table["weak_lexicon"].fill_null(silence)}
    guesses |= {way: labelmend.predict(model, test)["predicted_label"] for way, model in models.items()}
    truth = test["label"]
    return {way: ((guess == truth).mean(), f1_score(truth, guess, average="macro")) for way, guess in guesses.items()}


def source_rows(data: Path, _rows: int) -> Iterator[tuple]:
    for name, options in (("airline_tweets", FANCHUAN), ("iac_4forums", IAC), ("fanchuan", FANCHUAN)):
        poles = {pole: options[pole] for pole in ("positive", "negative")}
        rows = pl.read_parquet(data / f"{name}.parquet").filter(pl.col("label").is_in(list(poles.values())))
        for column, facts in labelmend.weak(rows, text="text", trusted="label", **poles).summary["sources"].items():
            yield f"`{name}`", column, f"{facts['covered'] / len(rows):.1%}", f"{facts['right'] / facts['checked']:.1%}"


def _side_by_side(log: Path, runs: list[dict]) -> Iterator[tuple]:
    tables = [labelmend.diffusion.evaluate(log, label="label", **options).table for options in runs]
    for rows in zip(*(table.rows() for table in tables), strict=True):
        yield rows[0][0], *(f"{every:.1f} / {best:.1f}" for _, every, best in rows)


def iac_rows(data: Path, _rows: int) -> Iterator[tuple]:
    runs = [{}, {"label_share": PAPER_SHARE}, {"label_share": PAPER_SHARE, "paper_features": True}]
    return _side_by_side(data / "iac_4forums.parquet", [IAC | run for run in runs])


def fanchuan_rows(data: Path, _rows: int) -> Iterator[tuple]:
    return _side_by_side(data / "fanchuan.parquet", [FANCHUAN, FANCHUAN | {"label_share": PAPER_SHARE}])


def made_up_log(texts: pl.Series, rows: int) -> pl.DataFrame:
    """For timing only: real tweets, dealt at random to users of whom a few are very busy."""
    random = np.random.default_rng(0)
    poster, replier = (rows // REPLIES_A_USER * random.random((2, rows)) ** 3).astype(int)
    topic = random.integers(TOPICS, size=rows)
    labels = np.where((poster % 2 == replier % 2) ^ (random.random(rows) < 0.2), "positive", "negative")
    log = pl.DataFrame({"poster": poster, "replier": replier, "topic": topic, "label": labels})
    return log.with_columns(
        label=pl.when(pl.Series(random.random(rows) < PAPER_SHARE)).then("label"),
        about=texts.gather(topic * TOPICS + random.integers(TOPICS, size=rows)),
        text=texts.sample(rows, with_replacement=True, seed=0),
    )


def speed_rows(data: Path, rows: int) -> Iterator[tuple]:
    texts = pl.read_parquet(data / "airline_tweets.parquet")["text"]
    with tempfile.TemporaryDirectory() as name:
        log, model, out = (Path(name) / part for part in ("log.parquet", "model", "out.parquet"))
        command, classes = LABELMEND, ("--label", "label", "--positive", "positive", "--negative", "negative")
        jobs = {
            "weak": (*command, "weak", log, "--text", "text", "-o", out, "--overwrite"),
            "every record's features, from the raw log": (sys.executable, "-c", FEATURES, log),
            "diffusion train": (*command, "diffusion", "train", log, *classes, "-o", model, "--overwrite"),
            "diffusion predict": (*command, "diffusion", "predict", model, log, "-o", out, "--overwrite"),
        }
        for size in (rows // 10, rows):
            made_up_log(texts, size).write_parquet(log)
            if size < rows:
                yield f"{size:,}", "TextBlob's own scoring", *costs(sys.executable, "-c", TEXTBLOB, log, out)
            for job, arguments in jobs.items():
                yield f"{size:,}", job, *costs(*arguments)


PARTS = {
    "sources": (source_rows, ["Data", "Source", "Coverage", "Right"]),
    "airline": (airline_rows, ["Task", "Learned from", "Accuracy", "Macro-F1"]),
    "iac": (
        iac_rows,
        ["Method: AUC, all / best features", "Every label", "17% of labels", "17%, the paper's features"],
    ),
    "fanchuan": (fanchuan_rows, ["Method: AUC, all / best features", "Every label", "17% of labels"]),
    "speed": (speed_rows, ["Records", "Work", *COSTS]),
}


if __name__ == "__main__":
    print_parts(__doc__, PARTS, rows=700_000)
