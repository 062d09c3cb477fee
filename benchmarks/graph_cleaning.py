"""Cleaning with a knowledge graph: the default method, and the claims of Guo et al. about polishing."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import labelmend
from benchmarks.parts import print_parts
from labelmend.graph.graph import DEFAULT_ALPHA, Graph

NOISE, SEEDS = 0.3, 5
ALPHAS = [0, 0.01, 0.03, 0.1, 0.3, 1]
LEVELS = [0, 0.2, 0.4, 0.6, 0.7]
TEXT_ALPHA = 0.1  # which a graph without known relations can bear
FIGURE = Path("docs/images/evaluation_accuracy.png")


@functools.cache
def questions(data: Path) -> pl.DataFrame:
    return pl.read_parquet(data / "questions_39net.parquet").select(text="question", label="department")


@functools.cache
def chinese_graphs(data: Path) -> dict[str, Graph]:
    relations, entities = (pl.read_parquet(data / f"{name}.parquet") for name in ("relations", "entities_kgdrug"))
    names = [*relations.filter(relation="department")["target"].unique(), *questions(data)["label"].unique()]
    build = functools.partial(labelmend.graph.build, questions(data), text="text")
    others = entities.filter(~pl.col("name").is_in(names))
    unnamed = relations.filter(~pl.col("source").is_in(names), ~pl.col("target").is_in(names))
    return {
        "with all relations": build(entities=entities, relations=relations),
        "without departments": build(entities=others, relations=unnamed),
        "from the text alone": build(entities=others),
    }


def abstracts(data: Path) -> tuple[pl.DataFrame, Graph]:
    table = pl.read_parquet(data / "en_medical_abstracts.parquet")
    return table, labelmend.graph.build(table, text="text", entities=data / "en_entities_medquad.parquet")


def irrelevant_graph(table: pl.DataFrame) -> Graph:
    """Two thousand pairs of characters from the texts, linked at random."""
    rng = np.random.default_rng(0)
    names = table["text"].str.slice(3, 2).unique().sort()
    names = names.filter(names.str.contains(r"^\w\w$")).sample(2_000, seed=0)
    ends = {end: names.gather(rng.integers(len(names), size=20_000)) for end in ("source", "target")}
    edges = pl.DataFrame(ends).filter(pl.col("source") != pl.col("target")).with_columns(rate=1.0)
    return Graph.from_lists(pl.DataFrame({"name": names, "type": "other"}), edges)


def wrong_left(table: pl.DataFrame, rows: int, **options: object) -> np.ndarray:
    """For each seed, the percentage."""
    left = []
    for seed in range(SEEDS):
        noisy = labelmend.corrupt(table.sample(min(rows, len(table)), seed=seed), label="label", noise=NOISE, seed=seed)
        cleaned = labelmend.clean(noisy, label="noisy_label", text="text", **options).table
        left.append(100 * (cleaned["clean_label"] != cleaned["label"]).mean())
    return np.array(left)


def default_rows(data: Path, rows: int) -> Iterator[tuple]:
    english, medical = abstracts(data)
    chinese = chinese_graphs(data) | {"irrelevant: random": irrelevant_graph(questions(data))}
    cases = [
        ("questions_39net", questions(data), rows // 5, chinese),
        ("questions_39net", questions(data), rows, chinese),
        ("en_medical_abstracts", english, rows // 5, {"from the text alone": medical}),
    ]
    for name, table, size, graphs in cases:
        without = wrong_left(table, size)
        yield f"`{name}`, {size:,} rows", "none", f"{without.mean():.2f}%", "", ""
        for title, graph in graphs.items():
            left = wrong_left(table, size, graph=graph)
            gap = f"{(left - without).mean():+.2f} ± {(left - without).std(ddof=1) / SEEDS**0.5:.2f}"
            yield "", title, f"{left.mean():.2f}%", gap, f"{1 - left.mean() / without.mean():.1%}"


def alpha_rows(data: Path, rows: int) -> Iterator[tuple]:
    graphs, (english, medical) = chinese_graphs(data), abstracts(data)
    cases = [
        ("Chinese, with all relations", questions(data), rows, graphs["with all relations"]),
        ("Chinese, from the text alone", questions(data), rows, graphs["from the text alone"]),
        ("English", english, rows // 5, medical),
    ]
    for title, table, size, graph in cases:
        runs = [{}, *({"graph": graph, "alpha": alpha} for alpha in ALPHAS)]
        yield (
            title,
            f"{size:,}",
            *(f"{wrong_left(table, size, method='polish', **run).mean():.2f}%" for run in runs),
        )


def paper_rows(data: Path, rows: int) -> Iterator[tuple]:
    graph = chinese_graphs(data)["from the text alone"]
    found = labelmend.evaluate(
        questions(data), label="label", graph=graph, alpha=TEXT_ALPHA, noise=LEVELS, rows=rows, repeats=SEEDS
    )
    if FIGURE.parent.is_dir():
        found.figures()["figure2_accuracy"].savefig(FIGURE)
    for measure in ("accuracy_cross_validated", "accuracy_held_out", "wrong_after"):
        means = found.table.pivot("noise", index=["method", "depth"], values=measure, aggregate_function="mean")
        for at, (method, depth, *values) in enumerate(means.iter_rows()):
            name = f"{method}, depth {depth}" if depth else method
            yield "" if at else f"`{measure}`", name, *(f"{value:.1%}" for value in values)


PARTS = {
    "default": (default_rows, ["Data", "Graph", "Wrong labels left", "Points, ± standard error", "Fewer by"]),
    "alpha": (
        alpha_rows,
        ["Graph", "Rows", "No graph", *(f"Alpha {a}{' (default)' * (a == DEFAULT_ALPHA)}" for a in ALPHAS)],
    ),
    "paper": (paper_rows, ["Measure", "Method", *(f"{level:.0%} noise" for level in LEVELS)]),
}


if __name__ == "__main__":
    print_parts(__doc__, PARTS, rows=10_000)
