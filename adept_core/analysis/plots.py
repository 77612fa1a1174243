"""The trace plot, and saving figures."""

import io
import warnings
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adept_core import palette
from adept_core.analysis.models import ADEPT, model_title
from adept_core.analysis.record import Analysis
from adept_core.files import write_whole

_LABEL_ROOM = 0.1  # of the axis


def figure_bytes(figure: Figure, kind: str, dpi: int) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a clip may be named in any script
        figure.savefig(content, format=kind, dpi=dpi)
    return content.getvalue()


def save_figure(figure: Figure, path: Path, dpi: int = 120) -> None:
    write_whole(path, figure_bytes(figure, path.suffix[1:].lower(), dpi))


def draw_trace(axes: Axes, analysis: Analysis) -> None:
    time_s, score = analysis.time_s, analysis.request.settings.score
    axes.spines[["top", "right"]].set_visible(False)
    if analysis.request.model != ADEPT:
        axes.plot(time_s, analysis.surprise, color=palette.SURPRISE, label=model_title(analysis.request.model))
        axes.set(xlim=(0, max(time_s[-1], 0.04)), xlabel="Time (s)", ylabel="Surprise")
        return
    axes.plot(time_s, analysis.nll, color=palette.NLL, linewidth=0.7, label="−log p(frame | past)")
    axes.fill_between(time_s, analysis.surprise, color=palette.SURPRISE, linewidth=0, label="surprise")
    if analysis.windowed:
        axes.plot(
            time_s,
            analysis.running_score,
            color=palette.SURPRISE,
            linewidth=1.2,
            label=f"its total over {score.window_s:g} s",
        )
    axes.axhline(score.threshold, color=palette.NLL, linestyle=":", linewidth=1, label="threshold")
    top = 1.25 * max(analysis.score, analysis.max_nll, score.threshold)
    labelled: list[float] = []
    for event in sorted(analysis.events, key=lambda event: -event.surprise):
        axes.plot(time_s[event.frame], 0.88 * top, "v", color=palette.SURPRISE, markersize=5)
        if all(abs(time_s[event.frame] - other) > _LABEL_ROOM * time_s[-1] for other in labelled):
            labelled.append(time_s[event.frame])
            axes.text(time_s[event.frame], 0.92 * top, event.event.replace("_", " "), ha="center", fontsize=8)
    axes.set(xlim=(0, max(time_s[-1], 0.04)), ylim=(0, top), xlabel="Time (s)", ylabel="Nats")


def trace_figure(name: str, analysis: Analysis) -> Figure:
    figure = Figure(figsize=(8, 3.2))
    axes = figure.add_axes((0.08, 0.24, 0.9, 0.64))
    draw_trace(axes, analysis)
    source = " (from true states)" if analysis.request.true_states else ""
    axes.set_title(f"{name}{source}: score {analysis.score:.1f}", loc="left", y=1, fontsize=10, parse_math=False)
    figure.legend(loc="lower center", ncols=4, frameon=False, fontsize=8)
    return figure
