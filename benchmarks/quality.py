"""Wrong labels left by labelmend at its defaults, beside cleanlab's best set-up, picked with the answer key."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import labelmend
from benchmarks import peers
from benchmarks.common import load, percent_wrong, print_table, run_parts, with_noise
from labelmend.features.encoders import Encoder

TEXTS = {"trec": 6_000, "stackoverflow": 15_000, "banking77": 13_083, "questions_39net": 30_000}
TABLES = {"ctg": 2_126, "dry_bean": 10_000, "adult": 10_000}
HARD = {"wine_quality": 6_497, "en_medical_abstracts": 2_888, "zh_hant_health_titles": 4_653}
REAL = ("noisy_ag_news", "hausa_news", "trec_rules", "sms_rules", "music_genre", "weather_sentiment")
VOTED = ("music_genre", "trec_rules", "sms_rules", "weather_sentiment")
TEXT_NOISES = (("uniform", 0.1), ("uniform", 0.4), ("pairwise", 0.2))
TABLE_NOISES = (("uniform", 0.1), ("uniform", 0.3), ("pairwise", 0.2))
TRUSTED_ROWS = 200
ENCODER = "Xenova/all-MiniLM-L6-v2"


def ours(table: pl.DataFrame, **options: object) -> pl.DataFrame:
    text = "text" if "text" in table.columns else None
    return labelmend.clean(table.drop("gold", "row", strict=False), label="label", text=text, **options).table


def attempts(table: pl.DataFrame) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each set-up's name, labels and out-of-sample probabilities."""
    trusted = table["trusted"] if "trusted" in table.columns else table["label"].clear(len(table))
    names, codes = peers.encode(trusted.fill_null(table["label"]))
    for setup in peers.setups(table):
        model, features = peers.model_and_features(setup, table)
        probabilities = peers.cross_validated(model, features, codes)
        yield setup, names[peers.cleanlab_fixes(codes, probabilities)], probabilities
        if len(known := np.flatnonzero(trusted.is_not_null())):
            yield (
                f"{setup}, trusted rows only",
                names[model.fit(features[known], codes[known]).predict(features)],
                probabilities,
            )


def calibration_error(risks: np.ndarray, errors: np.ndarray) -> float:
    bins = np.digitize(risks, np.arange(1, 10) / 10)
    return sum(abs((risks - errors)[bins == at].sum()) for at in range(10)) / len(risks)


def injected(sets: dict[str, int], noises: tuple[tuple[str, float], ...], arguments: Namespace) -> None:
    rows, totals = [], np.zeros(3)
    for name, size in sets.items():
        for kind, share in noises:
            table = with_noise(load(arguments.data, name, int(size * arguments.scale)), kind, share)
            # In a table with two classes, noise cannot show itself.
            word = {"assume_noise": bool(share) and table["gold"].n_unique() == 2}
            gold, cleaned = table["gold"], ours(table, **word)
            setup, labels, probabilities = min(attempts(table), key=lambda attempt: percent_wrong(attempt[1], gold))
            alone = labelmend.clean(None, label=table["label"], probabilities=probabilities, **word).table
            left = [percent_wrong(result, gold) for result in (labels, cleaned["clean_label"], alone["clean_label"])]
            error = calibration_error(cleaned["error_probability"].to_numpy(), (table["label"] != gold).to_numpy())
            totals += left
            rows.append(
                (
                    name,
                    f"{kind} {share:.0%}" if share else "none",
                    f"{left[0]:.2f} ({setup})",
                    f"{left[1]:.2f}",
                    f"{left[2]:.2f}",
                    f"{error:.3f}",
                )
            )
    rows.append(("**share of cleanlab's**", "", "", *(f"**{total / totals[0]:.2f}**" for total in totals[1:]), ""))
    print_table(
        ["Data", "Noise", "cleanlab", "labelmend", "labelmend, on its probabilities alone", "Calibration error"],
        rows,
        arguments.name,
    )


def real(arguments: Namespace, checked: int = 0) -> None:
    rows = []
    for name in REAL:
        table = load(arguments.data, name).drop_nulls("label")
        if checked:
            table = table.with_columns(trusted=pl.when(pl.int_range(pl.len()) < checked).then("gold"))
        cleaned, gold = (
            ours(table, **{"trusted": "trusted"} if checked else {"assume_noise": True})[checked:],
            table["gold"][checked:],
        )
        tried, given = list(attempts(table)), table["label"][checked:]
        setup, labels, _ = min(tried, key=lambda attempt: percent_wrong(attempt[1][checked:], gold))
        codes = peers.encode(table["trusted"].fill_null(table["label"]) if checked else table["label"])[1]
        doubts = [1 - probabilities[np.arange(len(codes)), codes][checked:] for *_, probabilities in tried]
        risks = cleaned["error_probability"].to_numpy()
        *theirs, own = (average_precision_score(given != gold, doubt) for doubt in (*doubts, risks))
        left = [f"{percent_wrong(result, gold):.2f}" for result in (given, labels[checked:], cleaned["clean_label"])]
        rows.append(
            (
                name,
                left[0],
                f"{left[1]} ({setup})",
                left[2],
                f"{max(theirs):.3f}",
                f"{own:.3f}",
                f"{100 * risks.mean():.1f}",
            )
        )
    print_table(
        ["Data", "Given", "Best peer", "labelmend", "Peer's ranking", "labelmend's ranking", "Estimate"],
        rows,
        arguments.name,
    )


def sources(arguments: Namespace) -> None:
    from cleanlab.multiannotator import get_label_quality_multiannotator

    rows, silent_rows = [], []
    for name in VOTED:
        table, votes = load(arguments.data, name), pl.read_parquet(arguments.data / f"{name}_votes.parquet")
        counts = votes.group_by("row", "label").len().sort("row", "label").sample(fraction=1, shuffle=True, seed=0)
        majority = counts.sort("len", maintain_order=True).group_by("row").agg(pl.col("label").last())
        table = table.drop("label").join(majority, on="row", how="left", maintain_order="left")
        cleaned = labelmend.clean(table.drop("label", "gold"), id="row", votes=votes).table
        voted, gold = table["label"].is_not_null().to_numpy(), table["gold"]
        names, codes = peers.encode(table["label"].filter(voted))
        wide = votes.with_columns(label=np.searchsorted(names, votes["label"])).pivot(
            "source", index="row", values="label", aggregate_function="first"
        )
        wide = table.filter(voted).select("row").join(wide, on="row", maintain_order="left").drop("row").to_pandas()
        crowdlab, classified = [], []
        for setup in peers.setups(table):
            model, features = peers.model_and_features(setup, table)
            found = get_label_quality_multiannotator(
                wide, peers.cross_validated(model, features[voted], codes), verbose=False
            )
            crowdlab.append(
                percent_wrong(names[found["label_quality"]["consensus_label"].to_numpy(int)], gold.filter(voted))
            )
            if not voted.all():
                classified.append(
                    percent_wrong(
                        names[model.fit(features[voted], codes).predict(features[~voted])], gold.filter(~voted)
                    )
                )
        left = [
            percent_wrong(labels.filter(voted), gold.filter(voted))
            for labels in (table["label"], cleaned["clean_label"])
        ]
        rows.append((name, f"{left[0]:.2f}", f"{min(crowdlab):.2f}", f"{left[1]:.2f}"))
        if classified:
            suggested = percent_wrong(cleaned["suggested_label"].filter(~voted), gold.filter(~voted))
            silent_rows.append((name, f"{(~voted).sum():,}", f"{min(classified):.2f}", f"{suggested:.2f}"))
    print_table(["Data", "Majority vote", "CROWDLAB", "labelmend"], rows, arguments.name)
    print_table(
        ["Data", "Rows where no rule fired", "Classifier on the majority", "labelmend's suggestion"], silent_rows
    )


def encoder(arguments: Namespace) -> None:
    rows, banking = [], load(arguments.data, "banking77")
    news = load(arguments.data, "noisy_ag_news")
    cases = {f"banking77, {kind} {share:.0%}": with_noise(banking, kind, share) for kind, share in TEXT_NOISES}
    checked = news.with_columns(trusted=pl.when(pl.int_range(pl.len()) < TRUSTED_ROWS).then("gold"))
    for name, table in (cases | {"noisy_ag_news": news, "noisy_ag_news, 200 trusted": checked}).items():
        trusted = "trusted" if table is checked else None
        names, codes = peers.encode(table["trusted"].fill_null(table["label"]) if trusted else table["label"])
        vectors = Encoder.open(ENCODER).encode(table["text"].str.strip_chars())
        theirs = [
            names[peers.cleanlab_fixes(codes, peers.cross_validated(LogisticRegression(C=c), vectors, codes))]
            for c in (1, 10)
        ]
        own = [ours(table, trusted=trusted, encoder=model)["clean_label"] for model in (None, ENCODER)]
        left = [percent_wrong(labels, table["gold"]) for labels in (*theirs, *own)]
        rows.append((name, *(f"{value:.2f}" for value in (min(left[:2]), *left[2:]))))
    print_table(["Data", "cleanlab on the vectors", "labelmend", "labelmend --encoder"], rows)


def misfits(arguments: Namespace) -> None:
    banking, rows = load(arguments.data, "banking77"), []
    strangers = len(banking) // 20
    texts = pl.concat([load(arguments.data, "trec", strangers)["text"], banking["text"][strangers:]])
    for share in (0, 0.1):
        table = with_noise(banking, "uniform", share).with_columns(text=texts)
        for model in (None, ENCODER):
            actions = ours(table, encoder=model)["action"]
            shares = (actions[:strangers] == "review", actions[:strangers] == "fix", actions[strangers:] == "review")
            rows.append((f"{share:.0%}", "yes" if model else "no", *(f"{part.mean():.1%}" for part in shares)))
    print_table(["Noise", "Encoder", "Strangers sent to review", "Strangers fixed", "Other rows sent to review"], rows)


if __name__ == "__main__":
    parts = {
        "text": partial(injected, TEXTS, TEXT_NOISES),
        "tables": partial(injected, TABLES, TABLE_NOISES),
        "clean": partial(injected, TEXTS | TABLES, (("uniform", 0),)),
        "overlapping": partial(injected, HARD, (("uniform", 0), ("uniform", 0.2))),
        "real": real,
        "trusted": partial(real, checked=TRUSTED_ROWS),
    }
    run_parts(__doc__, parts | {"sources": sources, "encoder": encoder, "misfits": misfits})
