"""Time each feature through each interface: python -m benchmarks.speed [FOLDER OF 480×320 CLIPS]

Everything runs against an empty cache in a temporary folder, so the first figure includes compiling.
"""

import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import psutil
from pyvirtualdisplay.display import Display

from adept_core.clips.clip import find_clips
from adept_core.clips.encode import Mp4Encoder
from adept_core.clips.frames import read_frames
from benchmarks.long_clip import enlarge
from benchmarks.plain_filter import particle_steps_per_s

_CLIPS = 24


def command(title: str, *arguments: object, frames: int = 0) -> None:
    """Run `adept` in a new process, start-up included."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([Path(sys.executable).with_name("adept"), *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(p.memory_info().rss for p in (process, *process.children(recursive=True))))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.5)  # looking more often would take time from the command
    if process.returncode:
        raise SystemExit(f"{title} failed")
    seconds = time.perf_counter() - start
    rate = f"{frames / seconds:.0f} frames/s, " if frames else ""
    print(f"{title}: {seconds:.1f} s, {rate}{peak / 2**30:.2f} GB in the largest process", flush=True)


def _rate(title: str, frames: int, work: Callable[[], object]) -> None:
    start = time.perf_counter()
    work()
    print(f"{title}: {frames / (time.perf_counter() - start):.0f} frames/s", flush=True)


def _stages(clips: list[Path]) -> None:
    """In this process, on one core."""
    from adept_core import Settings, analyze
    from adept_core.analysis.request import SHIPPED_WEIGHTS
    from adept_core.perception.perceiver import Perceiver
    from adept_core.reasoning.reasoner import Reasoner

    analyze(clips[0], use_cache=False)
    frames = [list(read_frames(clip)) for clip in clips]
    count = sum(map(len, frames))
    seen = [list(map(Perceiver(SHIPPED_WEIGHTS), clip)) for clip in frames]
    _rate("Python: decoding", count, lambda: [sum(1 for _ in read_frames(clip)) for clip in clips])
    _rate("Python: perception", count, lambda: [list(map(Perceiver(SHIPPED_WEIGHTS), clip)) for clip in frames])
    for particles in (1024, 10_240):

        def reason(settings: Settings = Settings(particles=particles)) -> object:  # noqa: B008
            return [list(map(Reasoner(settings), clip)) for clip in seen]

        _rate(f"Python: reasoning, {particles} particles", count, reason)
    print(f"A plain filter in PyBullet: {particle_steps_per_s():.0f} particles/s, or frames/s with one particle")
    _rate("Python: analyze, pixels to surprise", count, lambda: [analyze(clip, use_cache=False) for clip in clips])


def _study(clips: list[Path], work: Path) -> None:
    """64 groups of two-second excerpts."""
    rows, scores = ["clip,group,label,scenario"], ["clip,score"]
    (source := work / "excerpts").mkdir()
    for k in range(128):
        encoder = Mp4Encoder(480, 320, 25)
        for frame in islice(read_frames(clips[k % len(clips)]), k // 2, k // 2 + 50):
            encoder.add(frame.rgb)
        encoder.save(source / f"{k}.mp4")
        rows.append(f"{k}.mp4,g{k // 2},{('surprise', 'control')[k % 2]},kind{k // 16}")
        scores.append(f"{k},{k * 7 % 11}")
    (source / "clips.csv").write_text("\n".join(rows))
    (file := work / "rival.csv").write_text("\n".join(scores))
    command("adept study new, 128 clips", "study", "new", study := work / "study", "--clips", source)
    for raters in (60, 1000):
        command(f"adept study simulate, {raters} raters", "study", "simulate", study, "--participants", raters)
        command(
            f"adept study results, {raters} raters", "study", "results", study, "--scores", file, "--out", work / "r"
        )
        command(f"adept study export, {raters} raters", "study", "export", study, "--out", work / "ratings")
    subprocess.run([sys.executable, "-m", "benchmarks.study", study, "session"], check=True)


def _laws(work: Path) -> None:
    encoder = Mp4Encoder(480, 320, 25)
    for k in range(250):
        centre = round(240 + 150 * math.sin(k / 7)), 200
        encoder.add(np.asarray(cv2.circle(np.full((320, 480, 3), 170, np.uint8), centre, 16, (200, 30, 30), -1)))
    encoder.save(work / "swing.mp4")
    command("adept learn pendulum, 250 frames", "learn", "pendulum", work / "swing.mp4", "--out", work / "swing")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        os.environ.update(
            ADEPT_CACHE=str(work / "cache"), XDG_CONFIG_HOME=name, XDG_DATA_HOME=name, OMP_NUM_THREADS="1"
        )
        cv2.setNumThreads(1)
        command("adept stimuli, 22 clips", "stimuli", "--shape", "animal-7", "--seed", 7, "--out", work / "made")
        folder = Path(sys.argv[1]) if len(sys.argv) > 1 else work / "made"
        clips = find_clips([folder])[:_CLIPS]
        counts = [sum(1 for _ in read_frames(clip)) for clip in clips]
        fresh = ("--no-cache", "--out", work / "out")
        command("adept analyze, 1 clip, first ever run", "analyze", clips[0], *fresh)
        command("adept analyze, 1 clip", "analyze", clips[0], *fresh, frames=counts[0])
        command("adept analyze, 2 clips", "analyze", *clips[:2], *fresh, frames=sum(counts[:2]))
        shutil.rmtree(work / "cache" / "analyses", ignore_errors=True)
        command(f"adept analyze, {len(clips)} clips", "analyze", *clips, "--out", work / "many", frames=sum(counts))
        command("adept analyze, the same again", "analyze", *clips, "--out", work / "many")
        large = work / "large.mp4"
        frames = enlarge(clips[0], large, 1300)
        command(f"adept analyze, {frames} frames of 1080p", "analyze", large, *fresh, frames=frames)
        command("adept evaluate, 22 clips", "evaluate", work / "made", "--out", work / "evaluated")
        command(
            "adept evaluate, with the three baselines",
            "evaluate",
            work / "made",
            "--model",
            "all",
            "--out",
            work / "all",
        )
        scores = work / "scores.csv"
        names = (
            f"human_disappear_{shape:04}_{index},{(shape * 7 + index) % 11}"
            for shape in range(5000)
            for index in range(5)
        )
        scores.write_text("\n".join(["clip,score", *names]))
        command("adept evaluate --scores, 25,000 clips", "evaluate", "--scores", scores, "--out", work / "scored")
        for suffix in ("png", "mp4"):
            command(f"adept export, {suffix}", "export", clips[0], "--out", work / f"export.{suffix}")
        _stages(clips[::6])
        os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", QT_QPA_PLATFORM="xcb")
        with Display(size=(1920, 1080)):
            subprocess.run([sys.executable, "-m", "benchmarks.window", work, large, *clips], check=True)
            _study(clips, work)
        _laws(work)


if __name__ == "__main__":
    main()
