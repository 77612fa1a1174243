"""Any frame of a clip at once, for scrubbing."""

import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from adept_core.arrays import Image
from adept_core.clips.frames import read_frames, resized

_MOST_PIXELS = 960 * 640
_QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 93]


class Filmstrip:
    """Frames decoded once, in order, and kept as JPEGs in a temporary file.

    Seeking in a video is slow and may land on the wrong frame; this is exact, and needs no memory.
    One thread may fill it while another reads.
    """

    def __init__(self) -> None:
        self.times_s: list[float] = []
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._ends = [0]
        self._lock = threading.Lock()

    def fill(self, clip: Path, fps: float | None) -> Iterator[None]:
        """Yields after each frame."""
        for frame in read_frames(clip, fps, _MOST_PIXELS // 2):
            rgb = resized(frame, min(_MOST_PIXELS, frame.rgb.shape[0] * frame.rgb.shape[1]))
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _QUALITY)[1]
            with self._lock:
                self._file.seek(self._ends[-1])
                self._ends.append(self._ends[-1] + self._file.write(jpeg.tobytes()))
            self.times_s.append(frame.time_s)
            yield

    def picture(self, frame: int) -> Image:
        with self._lock:
            self._file.seek(self._ends[frame])
            jpeg = self._file.read(self._ends[frame + 1] - self._ends[frame])
        return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))

    def close(self) -> None:
        self._file.close()
