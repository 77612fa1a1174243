"""A study's results as a figure, a page and tables."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from adept_core import palette
from adept_core.analysis.plots import save_figure
from adept_core.evaluation.page import Table, write_page
from adept_core.files import write_table
from adept_core.study.results import ClipMean, Comparison, HumanAccuracy, HumanResults
from adept_core.study.store import PILOT, REAL, SIMULATED
from adept_core.tables import figure_text

_MARKERS = "osD^v<>PX*"
_DISAGREEMENTS = 10
METHOD = (
    "Ratings are z-scored within each participant. One who always gives the same rating has no z-scores, and is "
    "excluded. Within a group, relative accuracy is the share of pairs of a surprise's rating and a control's, across "
    "participants, that are in the right order. Intervals resample participants for people, and groups for models. "
    "Reliability is the correlation of the clips' mean z-scores between random halves of the participants, with "
    "the Spearman-Brown correction. RMSE is over the scenarios' accuracies, from 0 to 1; the values that the paper "
    "prints are on another scale."
)


def sample_title(sample: str) -> str:
    titles = {REAL: "Participants", PILOT: "Pilot participants", SIMULATED: "Simulated raters"}
    return titles.get(sample, f"Imported: {sample}")


def headline(human: HumanResults) -> str:
    counts = f"{sample_title(human.sample)}: {human.included} included, {len(human.excluded)} excluded."
    if not human.accuracies:
        return f"{counts} No group has ratings of both a surprise and a control yet."
    _, accuracy, low, high, _ = human.accuracies[0]
    reliability = f"Split-half reliability {figure_text(human.reliability)}."
    return f"{counts} Relative accuracy {accuracy:.2f} (95% interval {low:.2f} to {high:.2f}). {reliability}"


def comparison_figure(human: HumanResults, comparisons: list[Comparison]) -> Figure:
    """The paper's Fig. 6: for each model, its accuracy against people's, by scenario."""
    columns = min(len(comparisons), 4)
    rows = math.ceil(len(comparisons) / columns)
    figure = Figure(figsize=(3.7 * columns + 2.1, 3.7 * rows), layout="constrained")
    order = {row.subset: k for k, row in enumerate(human.accuracies)}
    handles: dict[str, Any] = {}
    for panel, comparison in enumerate(comparisons, 1):
        axes = figure.add_subplot(rows, columns, panel, xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
        axes.axline((0, 0), slope=1, color="black", linestyle="--", linewidth=0.8)
        for line in (axes.axhline, axes.axvline):
            line(0.5, color=palette.NLL, linewidth=0.6)
        for people, model in comparison.scenarios:
            k, (x_bar, y_bar) = (
                order[people.subset],
                (np.abs(np.array([row[2:4]]).T - row[1]) for row in (model, people)),
            )
            style = {"fmt": _MARKERS[k % len(_MARKERS)], "color": palette.SERIES[k % len(palette.SERIES)]}
            handles[people.subset] = axes.errorbar(model[1], people[1], y_bar, x_bar, elinewidth=1, **style)  # type: ignore[arg-type]
        axes.set_title(f"{comparison.model}: RMSE {figure_text(comparison.rmse)}", fontsize=10, parse_math=False)
        axes.set_xlabel("Model's relative accuracy")
        axes.set_ylabel(f"{sample_title(human.sample)}\nrelative accuracy", parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    legend = figure.legend(list(handles.values()), list(handles), loc="outside right center", frameon=False, fontsize=8)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def write_report(out: Path, name: str, human: HumanResults, comparisons: list[Comparison]) -> None:
    fits = [(c.model, c.rmse, c.pearson, c.spearman, len(c.disagreements), len(c.unscored)) for c in comparisons]
    scores = [{clip.clip: clip.score for clip in c.disagreements} for c in comparisons]
    clips = [(*clip, *(model.get(clip.clip) for model in scores)) for clip in human.clips]
    for file, columns, rows in (
        ("human_accuracy.csv", HumanAccuracy._fields, human.accuracies),
        ("clip_means.csv", (*ClipMean._fields, *(c.model for c in comparisons)), clips),
        ("models.csv", ("model", "rmse", "pearson", "spearman", "clips", "unscored"), fits),
        ("exclusions.csv", ("participant", "reason"), human.excluded),
    ):
        write_table(out / file, ("sample", *columns), ((human.sample, *row) for row in rows))
    parts: list[str | Table | Figure] = [
        headline(human),
        Table("Relative accuracy", ("Subset", "Accuracy", "Low", "High", "Groups"), human.accuracies),
    ]
    if comparisons:
        save_figure(figure := comparison_figure(human, comparisons), out / "comparison.png", dpi=200)
        titles = ("Model", "RMSE", "Pearson r by clip", "Spearman's rho", "Clips", "Not scored")
        parts += [Table("Models", titles, fits), figure]
    for c in comparisons:
        heads = ("Clip", "Label", "Mean z", "Score", "Model less people (SD)")
        parts.append(Table(f"Where {c.model} disagrees most", heads, c.disagreements[:_DISAGREEMENTS]))
    parts += [Table("Exclusions", ("Participant", "Reason"), human.excluded), METHOD]
    write_page(out / "report.html", name, parts)
