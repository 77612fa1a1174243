"""A surprise and its control, saved in each ordinary form: python -m benchmarks.forms [SURPRISE CONTROL]"""

import sys
import tempfile
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from adept_core import analyze
from adept_core.arrays import Image
from adept_core.clips.frames import read_frames
from adept_core.files import RESOURCES
from adept_core.parallel import run_jobs

_FAST = {"libx264": {"preset": "ultrafast", "crf": "18"}, "libvpx": {"deadline": "realtime", "b": "2M"}}


def _video(
    suffix: str,
    codec: str,
    pixels: str,
    frames: list[Image],
    stem: Path,
    size: tuple[int, int] = (480, 320),
    turned: bool = False,
    uneven: bool = False,
) -> Path:
    with av.open(str(path := stem.with_suffix(suffix)), "w") as container:
        stream = container.add_stream(codec, 25, options=_FAST.get(codec, {"b": "4M"}))
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = size[::-1] if turned else size
        stream.pix_fmt = pixels
        if turned:
            stream.set_display_rotation(-90)
        for k, rgb in enumerate(frames):
            if not (uneven and k % 7 in (2, 3, 5)):
                picture = np.ascontiguousarray(np.rot90(cv2.resize(rgb, size), turned), np.uint8)
                frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
                frame.pts, frame.time_base = k, Fraction(1, 25)
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def _images(frames: list[Image], stem: Path) -> Path:
    (folder := stem.with_name(f"é 视频 {stem.name}")).mkdir()
    for k, rgb in enumerate(frames):
        (folder / f"frame{k}.png").write_bytes(cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA))[1].tobytes())
    for stray in ("notes.txt", "Thumbs.db", "._frame1.png"):
        (folder / stray).write_text("stray")
    return folder


_H264 = partial(_video, ".mp4", "libx264")
FORMS: dict[str, Callable[[list[Image], Path], Path]] = {
    "MOV with alpha": partial(_video, ".mov", "qtrle", "argb"),
    "AVI": partial(_video, ".avi", "mjpeg", "yuvj420p"),
    "MKV, 10-bit": partial(_video, ".mkv", "ffv1", "yuv420p10le"),
    "WebM": partial(_video, ".webm", "libvpx", "yuv420p"),
    "Ogg": partial(_video, ".ogv", "libvpx", "yuv420p"),
    "GIF": partial(_video, ".gif", "gif", "rgb8"),
    "rotation tag": partial(_H264, "yuv420p", turned=True),
    "variable frame rate": partial(_H264, "yuv420p", uneven=True),
    "grey": partial(_H264, "gray"),
    "odd size": partial(_H264, "yuv444p", size=(333, 223)),
    "4K": partial(_H264, "yuv420p", size=(3240, 2160)),
    "images with alpha, unpadded numbers, stray files and an accented path": _images,
}


def score_in_form(form: str, clip: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        saved = FORMS[form]([frame.rgb for frame in read_frames(clip)], Path(folder) / "clip")
        return analyze(saved, use_cache=False).score


if __name__ == "__main__":
    pair = list(map(Path, sys.argv[1:])) or [RESOURCES / f"demo/vanish-{name}.mp4" for name in ("surprise", "control")]
    scores = dict(run_jobs(score_in_form, [(form, clip) for form in FORMS for clip in pair]))
    for k, form in enumerate(FORMS):
        print(f"{form}: surprise {scores[2 * k]:.1f}, control {scores[2 * k + 1]:.1f}")
