"""Analyse and scrub ten minutes of 1080p in the window: python -m benchmarks.long_clip [CLIP]"""

import os
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import psutil
from pyvirtualdisplay.display import Display

from adept_core.clips.encode import Mp4Encoder
from adept_core.clips.frames import read_frames
from adept_core.files import RESOURCES

FPS = 25
_FRAMES = 600 * FPS


def enlarge(clip: Path, out: Path, least_frames: int) -> int:
    """The clip at 1080p, forwards and backwards again and again. Returns how many frames that took."""
    frames = [frame.rgb for frame in read_frames(clip)]
    encoder, period = Mp4Encoder(1620, 1080, FPS), 2 * len(frames)
    for rgb in frames + frames[::-1]:
        encoder.add(cv2.resize(rgb, (1620, 1080)).astype(rgb.dtype))
    encoder.save(once := out.with_stem("once"))
    starts = range(0, least_frames, period)
    with av.open(once) as source, av.open(out, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for start in starts:
            source.seek(0)
            for packet in source.demux(video=0):
                if packet.pts is not None and packet.dts is not None:
                    shift = round(Fraction(start, FPS) / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    target.mux(packet)
    return len(starts) * period


def _measure(clip: Path, frames: int) -> None:
    from adept_gui.app import create_window

    application, window = create_window(None)
    window.commands.open_paths([clip])
    rng, process, peaks, tenth_s = np.random.default_rng(0), psutil.Process(), (0, 0), 0.0

    def worker_s() -> float:
        return sum(sum(child.cpu_times()[:2]) for child in process.children() if child.name() != "Xvfb")

    while not (take := window.bench.main) or not take.finished or len(take.film.times_s) < len(take.results):
        window.bench.playhead.seek(int(rng.integers(frames)) % (window.bench.playhead.last + 1))
        application.processEvents()
        time.sleep(0.25)
        largest = max((child.memory_info().rss for child in process.children()), default=0)
        peaks = max(peaks[0], process.memory_info().rss), max(peaks[1], largest)
        tenth_s = worker_s() if take and len(take.results) <= frames / 10 else tenth_s
    print(f"{len(take.results)} frames of 1080p {take.error}: {peaks[0] / 2**30:.2f} GB in the window,", end=" ")
    print(
        f"{peaks[1] / 2**30:.2f} GB in its worker; the worker took {worker_s():.0f} s, and {tenth_s:.0f} s for a tenth"
    )
    window.close()
    application.shutdown()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Display(size=(1920, 1080)):
        os.environ.update(XDG_CONFIG_HOME=folder, LIBGL_ALWAYS_SOFTWARE="1", QT_QPA_PLATFORM="xcb")
        short = Path(sys.argv[1]) if len(sys.argv) > 1 else RESOURCES / "demo/vanish-control.mp4"
        _measure(long := Path(folder) / "long.mp4", enlarge(short, long, _FRAMES))
