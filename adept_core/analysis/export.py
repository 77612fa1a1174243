"""One clip's analysis as a figure, a film or tables."""

from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from adept_core.analysis.drawing import draw_belief, draw_strokes
from adept_core.analysis.outputs import write_outputs
from adept_core.analysis.overlays import DEFAULT_LAYERS, Layer, strokes
from adept_core.analysis.plots import draw_trace, save_figure, trace_figure
from adept_core.analysis.record import Analysis
from adept_core.arrays import Image
from adept_core.clips.clip import clip_name
from adept_core.clips.encode import Mp4Encoder
from adept_core.clips.frames import DEFAULT_FPS, read_frames, resized
from adept_core.clips.truth import read_truth
from adept_core.errors import InputError

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_MOMENTS = 5
_PANE_PIXELS = 600 * 400
_TRACE_HEIGHT, _DPI = 340, 110


def check_target(clip: Path, out: Path) -> None:
    if out.suffix.lower() not in (*FIGURE_SUFFIXES, ".mp4", "") and not out.is_dir():
        raise InputError(f"{out}: must end in {', '.join(FIGURE_SUFFIXES)} or .mp4, or be a folder")
    if out.exists() and clip.exists() and out.is_file() and out.samefile(clip):
        raise InputError(f"{out}: is the clip itself; choose another name")


def _panes(
    analysis: Analysis, frames: Collection[int], layers: Collection[Layer]
) -> Iterator[tuple[int, Image, Image]]:
    """For each chosen frame, the video with its overlays, and the belief."""
    request = analysis.request
    truth = read_truth(request.clip) if Layer.TRUTH in layers else None
    for index, frame in zip(range(max(frames) + 1), read_frames(request.clip, request.fps), strict=False):
        if index in frames:
            video = draw_strokes(resized(frame, _PANE_PIXELS, 2), strokes(analysis.frames, index, layers, truth))
            yield index, video, draw_belief(analysis.frames[index].belief, video.shape[1], video.shape[0])


def _moments(analysis: Analysis) -> list[int]:
    """Evenly spaced frames, one of them moved to just after the peak if the clip is surprising."""
    frames = np.linspace(0, len(analysis.frames) - 1, _MOMENTS).round().astype(int)
    if analysis.surprising:
        after = min(analysis.peak_frame + 2, frames[-1])
        frames[1 + np.abs(frames[1:-1] - after).argmin()] = after
    return sorted(set(frames.tolist()))


def story_figure(analysis: Analysis, layers: Collection[Layer]) -> Figure:
    """Like the paper's Fig. 4: frames, the beliefs at those frames, and the trace."""
    panes = list(_panes(analysis, _moments(analysis), layers))
    row_inches = min(3.0, 2.2 * panes[0][1].shape[0] / panes[0][1].shape[1])
    figure = Figure(figsize=(12, 2 * row_inches + 3.2), layout="constrained")
    grid = figure.add_gridspec(3, len(panes), height_ratios=(row_inches, row_inches, 1.9))
    trace = figure.add_subplot(grid[2, :])
    draw_trace(trace, analysis)
    for column, (frame, *pictures) in enumerate(panes):
        trace.axvline(analysis.time_s[frame], color="black", linewidth=0.6, alpha=0.35, clip_on=False)
        for row, (picture, name) in enumerate(zip(pictures, ("Input", "Belief"), strict=True)):
            axes = figure.add_subplot(grid[row, column], xticks=[], yticks=[], ylabel="" if column else name)
            axes.imshow(picture)
            axes.spines[:].set_visible(False)
            axes.set_title("" if row else f"{analysis.time_s[frame]:.2f} s", fontsize=10)
    event = analysis.main_event if analysis.surprising else None
    source = " (from true states)" if analysis.request.true_states else ""
    title = f"{clip_name(analysis.request.clip)}{source}: score {analysis.score:.1f}"
    figure.suptitle(f"{title}; {event.explanation}" if event else title, parse_math=False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    return figure


def _write_film(analysis: Analysis, out: Path, layers: Collection[Layer]) -> Iterator[int]:
    time_s, encoder, shown = analysis.time_s, None, 0
    fps = (len(time_s) - 1) / time_s[-1] if len(time_s) > 1 else DEFAULT_FPS
    for frame, video, belief in _panes(analysis, range(len(time_s)), layers):
        if encoder is None:
            figure = trace_figure(clip_name(analysis.request.clip), analysis)
            figure.set(dpi=_DPI, size_inches=((2 * video.shape[1] + 0.5) / _DPI, (_TRACE_HEIGHT + 0.5) / _DPI))
            rgba, _ = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
            trace = np.frombuffer(rgba, np.uint8).reshape(_TRACE_HEIGHT, -1, 4)[..., :3]
            encoder = Mp4Encoder(trace.shape[1], len(video) + _TRACE_HEIGHT, fps)
        picture, axes = np.vstack([np.hstack([video, belief]), trace]), figure.axes[0]
        ends = [
            (round(x), round(len(picture) - y))
            for x, y in axes.get_xaxis_transform().transform([(time_s[frame], 0), (time_s[frame], 1)])
        ]
        cv2.line(picture, ends[0], ends[1], (30, 30, 30), 2)
        while shown < (
            time_s[frame + 1] * fps - 0.5 if frame + 1 < len(time_s) else len(time_s)
        ):  # the film's rate is steady
            encoder.add(picture)
            shown += 1
        yield frame + 1
    assert encoder
    encoder.save(out)


def export_analysis(analysis: Analysis, out: Path, layers: Collection[Layer] = DEFAULT_LAYERS) -> Iterator[int]:
    """The suffix of `out` says what to make. Run it to its end; it yields how many frames are done."""
    check_target(analysis.request.clip, out)
    if out.is_dir() or not out.suffix:
        write_outputs(out, clip_name(analysis.request.clip), analysis)
    elif out.suffix.lower() == ".mp4":
        yield from _write_film(analysis, out, layers)
    else:
        save_figure(story_figure(analysis, layers), out, dpi=200)
    yield len(analysis.frames)
