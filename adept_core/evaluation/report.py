"""The files of an evaluation."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from adept_core import palette
from adept_core.analysis.plots import save_figure
from adept_core.clips.manifest import Entry
from adept_core.evaluation.metrics import PAPER, Accuracy, Evaluation, Pair
from adept_core.files import write_table

_MOST_BARS = 60


def accuracy_figure(model: str, accuracies: list[Accuracy]) -> Figure:
    rows = accuracies[:_MOST_BARS]
    figure = Figure(figsize=(7, 1.6 + 0.3 * len(rows)), layout="constrained")
    axes, places = figure.add_subplot(), np.arange(len(rows))
    value, low, high = np.reshape([row[1:4] for row in rows], (-1, 3)).T
    axes.axvline(0.5, color=palette.NLL, linestyle=":", linewidth=1, label="chance")
    errors = np.abs([value - low, high - value])
    axes.errorbar(
        value, places, xerr=errors, fmt="o", color=palette.BLUE, clip_on=False, label="this model, 95% interval"
    )
    if any(row.subset in PAPER for row in rows[1:]):
        paper = [PAPER.get(row.subset, np.nan) for row in rows]
        axes.plot(paper, places, "D", color=palette.ORANGE, markersize=4, label="the paper's, on its own clips")
    axes.set_yticks(places, [f"{row.subset} ({row.groups})" for row in rows], parse_math=False)
    axes.set(xlim=(0, 1.02), ylim=(len(rows) - 0.4, -0.6), xlabel="Relative accuracy", ylabel="Subset (groups)")
    axes.set_title(model, loc="left", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=8)
    return figure


def write_report(out: Path, model: str, evaluation: Evaluation) -> None:
    write_table(out / "accuracy.csv", ("model", *Accuracy._fields), ((model, *row) for row in evaluation.accuracies))
    write_table(out / "wrong_pairs.csv", ("model", *Pair._fields), ((model, *pair) for pair in evaluation.wrong_pairs))
    write_table(out / "missing.csv", Entry._fields, evaluation.missing)
    save_figure(accuracy_figure(model, evaluation.accuracies), out / "accuracy.png")
