"""Show methods' scores with their intervals, as lines of text and as a plot."""

from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = {"auc": "AUC", "accuracy": "Accuracy", "gain": "Gain in AUC"}
BETTER, WORSE, UNCLEAR = "#0072b2", "#d55e00", "#666666"
WIDTH, ROW, FRAME, PAD = 10.0, 0.32, 1.5, 0.15  # inches


def as_lines(scores: pl.DataFrame) -> list[str]:
    """The table in aligned columns."""
    rows = [["Method", *MEASURES.values()]]
    for row in scores.iter_rows(named=True):
        forms = {name: "+.1f" if name == "gain" else ".1f" for name in MEASURES}
        cells = [f"{row[n]:{f}} ({row[n + '_low']:{f}} to {row[n + '_high']:{f}})" for n, f in forms.items()]
        rows.append([row["method"], *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def draw_comparison(scores: pl.DataFrame, caption: str) -> "Figure":
    """A panel for each measure. A method is in colour if the interval of its gain leaves out zero."""
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    figure = Figure(figsize=(WIDTH, FRAME + ROW * len(scores)), layout=ConstrainedLayoutEngine(w_pad=PAD, h_pad=PAD))
    panels, places = figure.subplots(1, len(MEASURES), sharey=True), range(len(scores))
    gains = scores.select("gain_low", "gain_high").rows()
    colours = [BETTER if low > 0 else WORSE if high < 0 else UNCLEAR for low, high in gains]
    for panel, (name, title) in zip(panels, MEASURES.items(), strict=True):
        panel.hlines(places, scores[f"{name}_low"], scores[f"{name}_high"], colors=colours, linewidth=2)
        panel.scatter(scores[name], places, c=colours, zorder=3)
        panel.set_title(title, fontsize="medium")
        panel.grid(color="#e6e6e6")
        panel.set_axisbelow(True)
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
    panels[-1].axvline(0, color="black", linewidth=0.8)
    panels[0].set_yticks(places, scores["method"], parse_math=False)
    panels[0].set_ylim(len(scores) - 0.5, -0.5)
    key = "Blue is clearly better than that, and orange clearly worse."
    figure.supxlabel(f"{caption}\n{key}", fontsize="small", color=UNCLEAR, parse_math=False)
    return figure
