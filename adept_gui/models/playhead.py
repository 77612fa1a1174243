"""The one playhead that every pane follows."""

import time
from bisect import bisect_right

from PySide6.QtCore import QObject, Qt, QTimer, Signal

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
_TICK_MS = 5


def frame_at(times_s: list[float], time_s: float) -> int:
    """The frame on show at a time."""
    return max(0, bisect_right(times_s, time_s + 1e-6) - 1)


class Playhead(QObject):
    moved = Signal()
    changed = Signal()  # playing, speed or loop

    def __init__(self) -> None:
        super().__init__()
        self.times_s: list[float] = []  # it grows while the clip is decoded
        self.frame = 0
        self.speed = 1.0
        self.loop: tuple[int, int] | None = None
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._anchor = (0.0, 0.0)  # a reading of the clock, and the clip's time then

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def last(self) -> int:
        return max(0, len(self.times_s) - 1)

    @property
    def time_s(self) -> float:
        return self.times_s[self.frame] if self.times_s else 0.0

    def load(self, times_s: list[float]) -> None:
        self.times_s, self.frame, self.loop = times_s, 0, None
        self.set_playing(False)
        self.moved.emit()

    def seek(self, frame: int) -> None:
        self._show(frame)
        self._anchor = time.monotonic(), self.time_s

    def seek_time(self, time_s: float) -> None:
        """To the nearest frame."""
        before = frame_at(self.times_s, time_s)
        late = before < self.last and self.times_s[before + 1] - time_s < time_s - self.times_s[before]
        self.seek(before + late)

    def step(self, frames: int) -> None:
        self.set_playing(False)
        self.seek(self.frame + frames)

    def set_playing(self, playing: bool) -> None:
        self._timer.stop()
        if playing and self.times_s:
            first, last = self.loop or (0, self.last)
            self.seek(self.frame if first <= self.frame < last else first)
            self._timer.start()
        self.changed.emit()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.seek(self.frame)
        self.changed.emit()

    def change_speed(self, steps: int) -> None:
        self.set_speed(SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)])

    def set_loop(self, loop: tuple[int, int] | None) -> None:
        self.loop = (min(loop), max(loop)) if loop else None
        self.changed.emit()

    def _show(self, frame: int) -> None:
        frame = min(max(frame, 0), self.last)
        if frame != self.frame:
            self.frame = frame
            self.moved.emit()

    def _tick(self) -> None:
        """Playback keeps to the clock, and skips frames rather than slow down."""
        first, last = self.loop or (0, self.last)
        time_s = self._anchor[1] + (time.monotonic() - self._anchor[0]) * self.speed
        if time_s < self.times_s[last] + self.times_s[-1] / max(self.last, 1):
            self._show(min(last, frame_at(self.times_s, time_s)))
        elif self.loop:
            self.seek(first)
        else:
            self._show(last)
            self.set_playing(False)
