"""The files of an evaluation of one model or several."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from adept_core import palette
from adept_core.analysis.plots import save_figure
from adept_core.clips.manifest import Entry
from adept_core.evaluation.metrics import PAPER, PAPER_AVERAGES, Accuracy, Difference, Evaluation, Pair, differences
from adept_core.evaluation.page import Table, write_page
from adept_core.files import write_table

_MOST_BARS, _MOST_PAIRS = 60, 20
_METHOD = (
    "Relative accuracy is the share of a group's surprise-control pairs in which the surprise scores higher, a tie "
    "counting one half, averaged over groups. Intervals are 95%, from resampling groups; differences resample the same "
    "groups for both models. The paper is Smith et al. (2019), whose figures are for its own 1,512 clips."
)


def _subsets(evaluations: Mapping[str, Evaluation]) -> list[str]:
    return list(dict.fromkeys(row.subset for evaluation in evaluations.values() for row in evaluation.accuracies))


def accuracy_table(evaluations: Mapping[str, Evaluation]) -> Table:
    """The paper's Table 1: a column for each model."""
    cells = [
        {row.subset: "{:.3f} ({:.2f}-{:.2f})".format(*row[1:4]) for row in evaluation.accuracies}
        for evaluation in evaluations.values()
    ]
    rows = [(subset, *(column.get(subset) for column in cells)) for subset in _subsets(evaluations)]
    return Table("Relative accuracy", ("Subset", *evaluations), rows)


def accuracy_figure(evaluations: Mapping[str, Evaluation]) -> Figure:
    subsets, count = _subsets(evaluations)[:_MOST_BARS], len(evaluations)
    figure = Figure(figsize=(7.5, 1.6 + (0.22 + 0.08 * count) * len(subsets)), layout="constrained")
    axes = figure.add_subplot()
    axes.axvline(0.5, color=palette.NLL, linestyle=":", linewidth=1, label="chance")
    for k, (model, evaluation) in enumerate(evaluations.items()):
        rows = [row for row in evaluation.accuracies if row.subset in subsets]
        places = np.array([subsets.index(row.subset) for row in rows]) + 0.7 * (k - (count - 1) / 2) / count
        value, low, high = np.reshape([row[1:4] for row in rows], (-1, 3)).T
        colour, bars = palette.SERIES[k % len(palette.SERIES)], np.abs([value - low, high - value])
        axes.errorbar(value, places, xerr=bars, fmt="os^v"[k % 4], color=colour, ms=4, clip_on=False, label=model)
    if any(subset in PAPER for subset in subsets[1:]):
        paper = [PAPER.get(subset, np.nan) for subset in subsets]
        axes.plot(paper, range(len(subsets)), "x", color="black", label="the paper's ADEPT, on its own clips")
    axes.set_yticks(range(len(subsets)), subsets, parse_math=False)
    axes.set(xlim=(0, 1.02), ylim=(len(subsets) - 0.4, -0.6), xlabel="Relative accuracy, with its 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    for text in figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=8).get_texts():
        text.set_parse_math(False)
    return figure


def write_report(out: Path, evaluations: Mapping[str, Evaluation]) -> list[tuple[str, str, Difference]]:
    """Returns how the first model differs from each of the others."""
    first, *others = evaluations
    gaps = [(first, other, row) for other in others for row in differences(evaluations[first], evaluations[other])]
    for file, fields, part in (
        ("accuracy.csv", Accuracy._fields, "accuracies"),
        ("wrong_pairs.csv", Pair._fields, "wrong_pairs"),
        ("missing.csv", Entry._fields, "missing"),
    ):
        rows = ((model, *row) for model, evaluation in evaluations.items() for row in getattr(evaluation, part))
        write_table(out / file, ("model", *fields), rows)
    write_table(out / "differences.csv", ("model", "other", *Difference._fields), ((a, b, *row) for a, b, row in gaps))
    save_figure(figure := accuracy_figure(evaluations), out / "accuracy.png")
    overall = [
        (model, *e.accuracies[0][4:], len(e.wrong_pairs), len({m.clip for m in e.missing}), PAPER_AVERAGES.get(model))
        for model, e in evaluations.items()
        if e.accuracies
    ]
    titles = ("Model", "AUC", "Groups", "Wrong or tied pairs", "Clips with no score", "Accuracy in the paper")
    parts: list[str | Table | Figure] = [accuracy_table(evaluations), figure, Table("Overall", titles, overall)]
    if gaps:
        differing = [(other, *row[1:]) for _, other, row in gaps if row.subset == "all"]
        parts.append(Table(f"The lead of {first}", ("Over", "Difference", "Low", "High", "Groups"), differing))
    worst = [pair[3:] for pair in evaluations[first].wrong_pairs[:_MOST_PAIRS]]
    parts += [
        Table(f"The worst pairs of {first}", ("Surprise", "Control", "Its score", "The control's"), worst),
        _METHOD,
    ]
    write_page(out / "report.html", "Surprises against their controls", parts)
    return gaps
