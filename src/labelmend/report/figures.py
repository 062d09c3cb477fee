"""Figures 2 to 5 of Guo et al., drawn from an evaluation's scores."""

from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each line's name, colour and marker, by its method and depth.
LINES = {
    ("none", None): ("No correction", "#666666", "x"),
    ("polish", None): ("Polishing", "#e69f00", "s"),
    ("polish+graph", 1): ("Polishing with the graph", "#009e73", "^"),
    ("auto", None): ("Default method", "#0072b2", "o"),
    ("auto+graph", None): ("Default method with the graph", "#0072b2", "o"),
}
DEPTH_LINES = {
    ("polish+graph", 1): ("Polishing, depth 1", "#009e73", "^"),
    ("polish+graph", 2): ("Depth 2", "#cc79a7", "v"),
    ("polish+graph", 3): ("Depth 3", "#d55e00", "+"),
    ("auto+graph", None): LINES["auto+graph", None],
}
ACCURACIES = {
    "accuracy_cross_validated": "Accuracy against the corrected labels (flattering)",
    "accuracy_held_out": "Accuracy on held-out rows with true labels",
}
PANEL_WIDTH, HEIGHT, LEAST_WIDTH, DPI = 4.8, 4.0, 8.0, 120  # inches


def draw_figures(scores: pl.DataFrame) -> dict[str, "Figure"]:
    changes = {"precision": "Precision: changes that are right", "recall": "Recall: errors that are corrected"}
    figures = {
        "figure2_accuracy": _draw(scores, ACCURACIES, LINES),
        "figure3_noise_reduction": _draw(scores, {"noise_reduction": "Wrong labels before, less those after"}, LINES),
        "figure4_precision_recall": _draw(scores, changes, LINES),
    }
    if scores["depth"].count():
        figures["figure5_depth"] = _draw(scores, ACCURACIES, DEPTH_LINES)
    return figures


def _line(scores: pl.DataFrame, method: str, depth: int | None, measure: str) -> pl.DataFrame:
    """For each level of noise, the mean, lowest and highest of the repeats."""
    own, values = scores.filter(pl.col("method") == method, pl.col("depth").eq_missing(depth)), pl.col(measure)
    return own.group_by("noise").agg(mean=values.mean(), low=values.min(), high=values.max()).sort("noise")


def _draw(scores: pl.DataFrame, measures: dict[str, str], lines: dict) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(max(PANEL_WIDTH * len(measures), LEAST_WIDTH), HEIGHT), dpi=DPI, layout="constrained")
    panels = figure.subplots(1, len(measures), sharex=True, sharey=True, squeeze=False)[0]
    for panel, (measure, title) in zip(panels, measures.items(), strict=True):
        for (method, depth), (name, colour, marker) in lines.items():
            if len(line := _line(scores, method, depth, measure)):
                noise, mean, low, high = line.to_numpy().T
                panel.plot(noise, mean, color=colour, marker=marker, markersize=5, label=name)
                panel.fill_between(noise, low, high, color=colour, alpha=0.15, linewidth=0)
        panel.set_title(title, fontsize="medium")
        panel.set_xlabel("Labels made wrong")
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        panel.grid(color="#e6e6e6")
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False, fontsize="small"
    )
    return figure


def as_lines(scores: pl.DataFrame) -> list[str]:
    """Two measures as aligned columns of text."""
    lines = []
    for measure, title in {"wrong_after": "Wrong labels left", "accuracy_held_out": "Held-out accuracy"}.items():
        rows = [[f"{title}, at noise", *(f"{100 * level:g}%" for level in scores["noise"].unique().sort())]]
        for (method, depth), (name, _, _) in LINES.items():
            if len(line := _line(scores, method, depth, measure)):
                rows.append([f"  {name}", *(f"{value:.1%}" for value in line["mean"])])
        lines += ["", *(f"{name:32}" + "".join(f"{cell:>8}" for cell in cells) for name, *cells in rows)]
    return lines
