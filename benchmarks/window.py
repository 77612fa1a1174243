"""Time the window on a virtual screen with software OpenGL. `benchmarks.speed` runs this with its clips."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil

from adept_core.files import cache_folder
from benchmarks.pauses import Pauses

_LISTED, _OPENED = 1512, 100
_SHOW = """
from adept_gui.app import create_window
application, window = create_window(None)
application.processEvents()
print(flush=True)
window.close()
"""


def _start_up() -> None:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", _SHOW], stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        print(f"Window: up in {time.perf_counter() - start:.2f} s")


def _measure(work: Path, large: Path, clips: list[Path]) -> None:
    from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer

    from adept_gui.app import create_window

    shutil.rmtree(cache_folder() / "analyses", ignore_errors=True)
    pauses = Pauses()
    application, window = create_window(None)
    bench, playhead = window.bench, window.bench.playhead
    ticks, painted = [time.perf_counter()], list[int]()
    heart = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(lambda: ticks.append(time.perf_counter()))
    heart.start()
    window.stages[0].belief.canvas.events.draw.connect(lambda _: painted.append(playhead.frame))

    def until(done: Callable[[], object]) -> float:
        start = time.perf_counter()
        while not done():
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            application.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as a real event loop does
        return time.perf_counter() - start

    def ready() -> bool:
        return all(take.finished and len(take.film.times_s) >= len(take.results) for take in bench.takes if take)

    def report(title: str, figure: str) -> None:
        gaps = sorted(pairwise(ticks), key=lambda gap: gap[0] - gap[1])
        own_s = next((end - start for start, end in gaps if not pauses.overlap(start, end)), 0)
        stall = f"{1000 * np.diff(ticks).max(initial=0):.0f} ms, or {1000 * own_s:.0f} ms while the machine ran"
        print(f"Window: {title}: {figure}; longest stall {stall}", flush=True)
        ticks[:] = [time.perf_counter()]

    def scrub(title: str) -> None:
        times = []
        for frame in np.random.default_rng(0).permutation(min(len(take.results) for take in bench.takes if take))[:100]:
            if frame != playhead.frame:
                painted.clear()
                start = time.perf_counter()
                playhead.seek(int(frame))
                until(lambda: painted)
                application.processEvents()
                times.append(1000 * (time.perf_counter() - start))
        assert bench.library.busy or not ready(), "an analysis must be running"
        report(title, "median {:.0f} ms, 95th percentile {:.0f} ms".format(*np.percentile(times, (50, 95))))

    until(lambda: len(ticks) > 100)
    ticks[:] = [time.perf_counter()]
    window.commands.open_paths([large])
    report("first result of a new clip", f"{until(lambda: bench.main and bench.main.results):.1f} s")
    until(lambda: bench.main and len(bench.main.results) > 150)
    scrub("scrubbing 1080p while it is analysed")
    window.commands.open_paths(clips)
    until(lambda: bench.main and bench.main.request.clip != large and ready())
    scrub("scrubbing, with an analysis running")
    painted.clear()
    playhead.seek(0)
    playhead.set_playing(True)
    seconds = until(lambda: not playhead.playing)
    report(
        "playback, with an analysis running",
        f"{len(set(painted) | {0})} of {playhead.last + 1} frames in {seconds:.1f} s",
    )
    bench.compare(clips[1])
    until(ready)
    scrub("scrubbing a comparison")
    until(lambda: not bench.library.busy)

    memory, times = [], []
    for k in range(2 * _OPENED):
        start = time.perf_counter()
        bench.show(clips[k % len(clips)])
        until(lambda: bench.main and bench.main.finished and bench.main.film.times_s)
        times.append(time.perf_counter() - start)
        if k in (len(clips) - 1, _OPENED - 1, 2 * _OPENED - 1):
            memory.append(psutil.Process().memory_info().rss / 2**20)
    growth = "memory {:.0f} MB after each once, {:.0f} MB after 100, {:.0f} MB after 200".format(*memory)
    report("opening a cached clip", f"median {np.median(times):.2f} s, slowest {max(times):.2f} s; {growth}")

    (listed := work / "listed").mkdir(exist_ok=True)
    cases = {"disappear": 5, "disappear_fixed": 5, "overturn": 4, "discontinuous": 6, "delay": 2, "block": 2}
    names = (
        f"human_{case}_{shape:04}_{index}.mp4" for shape in range(63) for case, n in cases.items() for index in range(n)
    )
    for k, name in enumerate(names):
        (listed / name).write_bytes(clips[k % len(clips)].read_bytes())
    os.sync()  # or saving the list of recent files would wait for all these to reach the disk
    bench.clear()
    ticks[:] = [time.perf_counter()]
    window.commands.open_paths([listed])
    listing_s = until(lambda: len(window.library.clips.rows) == _LISTED)
    scoring_s = until(lambda: not bench.library.waiting)
    window.left.setCurrentWidget(window.results)
    until(window.results.table.topLevelItemCount)
    until(lambda: time.perf_counter() - ticks[-1] < 0.01)
    report(f"a list of {_LISTED} clips", f"{listing_s:.2f} s, and {scoring_s:.1f} s more for their cached scores")
    window.close()


if __name__ == "__main__":
    for _ in range(3):  # the first may have to read the libraries from disk
        _start_up()
    _measure(Path(sys.argv[1]), Path(sys.argv[2]), [Path(clip) for clip in sys.argv[3:]])
