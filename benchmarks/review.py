"""Review: wrong labels left against rows checked, with each set's gold labels as the answers."""

import argparse
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from cleanlab.rank import get_label_quality_scores
from matplotlib.figure import Figure

import labelmend
from benchmarks import peers
from benchmarks.common import load, print_table

SETS = ["noisy_ag_news", "hausa_news", "trec_rules", "sms_rules", "music_genre", "weather_sentiment"]
CHECKED = [0, 100, 200, 400, 600, 800, 1000]  # the answers are applied at each of these
PLOT = Path(__file__).parents[1] / "docs" / "images" / "review_curves.png"

QUEUE, RANDOM = "labelmend's queue, labelmend corrects", "random order, labelmend corrects"
RANKED, PEER = "cleanlab's ranking, labelmend corrects", "cleanlab's ranking, cleanlab corrects"
BY_HAND = "cleanlab's ranking, only checked rows change"
STYLES = {
    QUEUE: {"color": "#0b7261", "linewidth": 2.6, "marker": "o", "markersize": 4, "zorder": 3},
    RANDOM: {"color": "#5d6975"},
    RANKED: {"color": "#c4481c"},
    PEER: {"color": "#c4481c", "linestyle": "--"},
    BY_HAND: {"color": "#c4481c", "linestyle": ":"},
}

Curves = dict[str, np.ndarray]  # percent wrong at each number of checked rows


def labelled(data: Path, name: str, rows: int) -> tuple[pl.DataFrame, np.ndarray]:
    table = load(data, name).drop_nulls("label").head(rows)
    return table.drop("row", "gold", strict=False), table["gold"].to_numpy()


def stops(rows: int) -> list[int]:
    return [checked for checked in CHECKED if checked < rows]


def replay(
    table: pl.DataFrame, gold: np.ndarray, seed: int, choose: Callable[[labelmend.Review, int, int], np.ndarray]
) -> Iterator[np.ndarray]:
    """The cleaned labels at each stop. `choose` gives the rows to check between two stops."""
    result = labelmend.clean(table, label="label", seed=seed)
    review = labelmend.open_review(result)
    yield result.table["clean_label"].to_numpy()
    for start, stop in pairwise(stops(len(gold))):
        review.answer({row: gold[row] for row in choose(review, start, stop)}, new_classes=True)
        review.apply()
        yield result.table["clean_label"].to_numpy()


def cleanlab_rounds(table: pl.DataFrame, gold: np.ndarray) -> tuple[np.ndarray, dict[str, list[np.ndarray]]]:
    """The order in which cleanlab offers rows, and its labels at each stop. It is trained again after every round."""
    model, features = peers.model_and_features("n-grams" if "text" in table.columns else "extra trees", table)
    labels, order, lines = table["label"].to_numpy().astype(object), np.zeros(0, int), {PEER: [], BY_HAND: []}
    for start, stop in pairwise([*stops(len(gold)), len(gold)]):
        classes, codes = np.unique(labels, return_inverse=True)
        probabilities = peers.cross_validated(model, features, codes)
        fixed, quality = (
            classes[peers.cleanlab_fixes(codes, probabilities)],
            get_label_quality_scores(codes, probabilities),
        )
        fixed[order], quality[order] = gold[order], np.inf
        lines[PEER].append(fixed)
        lines[BY_HAND].append(labels.copy())
        order = np.append(order, np.argsort(quality, kind="stable")[: stop - start])
        labels[order] = gold[order]
    return order, lines


def curves(table: pl.DataFrame, gold: np.ndarray, seeds: int) -> Curves:
    ranking, peer = cleanlab_rounds(table, gold)

    def wrong(rounds: Iterator[np.ndarray] | list[np.ndarray]) -> list[float]:
        return [100 * np.mean(labels != gold) for labels in rounds]

    def measure(seed: int) -> list[list[float]]:
        shuffled = np.random.default_rng(seed).permutation(len(gold))
        choosers = [
            lambda review, start, stop: review.queue(stop - start)["row"],
            lambda review, start, stop: shuffled[start:stop],
            lambda review, start, stop: ranking[start:stop],
        ]
        return [wrong(replay(table, gold, seed, choose)) for choose in choosers]

    ours = np.mean([measure(seed) for seed in range(seeds)], axis=0)
    return dict(zip([QUEUE, RANDOM, RANKED], ours, strict=True)) | {k: np.array(wrong(v)) for k, v in peer.items()}


def plot(results: dict[str, Curves], path: Path) -> None:
    columns = min(len(results), 3)
    lines = -(-len(results) // columns)
    figure = Figure((3.7 * columns, 2.9 * lines + 0.8), layout="constrained")
    for place, (name, own) in enumerate(results.items()):
        axes = figure.add_subplot(lines, columns, place + 1, title=name, xlabel="rows checked")
        for line, wrong in own.items():
            axes.plot(CHECKED[: len(wrong)], wrong, label=line, **STYLES[line])
        axes.set(ylim=(0, None), xlim=(0, None), ylabel="wrong labels left, %" if place % columns == 0 else "")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e2e7ec")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns, frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=20_000, help="the most rows of each set")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--only", choices=SETS, nargs="+", default=SETS)
    parser.add_argument("--plot", type=Path, default=PLOT)
    arguments = parser.parse_args()
    results = {
        name: curves(*labelled(arguments.data, name, arguments.rows), arguments.seeds) for name in arguments.only
    }
    whole = arguments.only == SETS and arguments.rows == parser.get_default("rows")
    rows = ((name, *(f"{wrong[1:].mean():.1f}" for wrong in own.values())) for name, own in results.items())
    print_table(["Data", *next(iter(results.values()))], rows, "benchmarks.review" if whole else None)
    plot(results, arguments.plot)


if __name__ == "__main__":
    main()
