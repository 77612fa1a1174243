"""The fixation cross, and then a clip, once, on the clock."""

import queue
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from PySide6.QtCore import QLineF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from adept_core.clips.frames import DEFAULT_FPS, read_frames, resized
from adept_core.errors import describe_failure
from adept_gui.session.pages import INK, PAPER
from adept_gui.views.widgets import to_qimage

_BUFFER_BYTES = 400 * 2**20
_TICK_MS = 2
_CROSS_PX = 14


class Reel:
    """A clip's frames at the size that they are shown, decoded ahead by a thread."""

    def __init__(self, clip: Path, fps: float, room: QSize) -> None:
        self.frames = queue.Queue[tuple[float, QImage]](max(8, _BUFFER_BYTES // (4 * room.width() * room.height())))
        self.ended, self.error = False, ""
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._decode, args=(clip, fps, room), daemon=True)
        self._thread.start()

    def _decode(self, clip: Path, fps: float, room: QSize) -> None:
        try:
            with closing(read_frames(clip, fps)) as frames:
                for frame in frames:
                    size = QSize(round(frame.rgb.shape[1] * frame.pixel_aspect), frame.rgb.shape[0])
                    size.scale(room, Qt.AspectRatioMode.KeepAspectRatio)
                    item = frame.time_s, to_qimage(resized(frame, size.width() * size.height()))
                    while not self._closing.is_set():
                        with suppress(queue.Full):
                            self.frames.put(item, timeout=0.05)
                            break
                    else:
                        return
        except Exception as error:
            self.error = describe_failure(error, clip)
        self.ended = True

    def close(self) -> None:
        self._closing.set()
        self._thread.join()


class Player(QWidget):
    ended = Signal(int, int)  # frames shown, and frames dropped
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.image: QImage | None = None
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def play(self, reel: Reel, fixation_s: float) -> None:
        """The cross stays until the reel is decoded, or its buffer is full."""
        self._reel, self.image, self._shown, self._dropped = reel, None, 0, 0
        self._earliest = time.perf_counter() + fixation_s
        self._started: float | None = None
        self._next: tuple[float, QImage] | None = None
        self._last_s, self._step_s = 0.0, 1 / DEFAULT_FPS
        self.update()
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def _tick(self) -> None:
        reel, now, decoded = self._reel, time.perf_counter(), self._reel.ended
        if reel.error:
            self.stop()
            self.failed.emit(reel.error)
            return
        if self._started is None:
            if now < self._earliest or not (decoded or reel.frames.full()):
                return
            self._started = now
        due = []
        while self._next or not reel.frames.empty():
            self._next = time_s, image = self._next or reel.frames.get()
            if time_s > now - self._started:
                break
            due.append(image)
            self._next, self._last_s, self._step_s = None, time_s, time_s - self._last_s or self._step_s
        if due:  # a late frame is skipped, so that motion keeps its speed
            self.image, self._shown, self._dropped = due[-1], self._shown + 1, self._dropped + len(due) - 1
            self.image.setDevicePixelRatio(self.devicePixelRatioF())
            self.repaint(self._place(self.image).toAlignedRect())
        elif decoded and not self._next and now - self._started >= self._last_s + self._step_s:
            self.stop()
            self.ended.emit(self._shown, self._dropped)

    def _place(self, image: QImage) -> QRectF:
        place = QRectF(0, 0, *image.deviceIndependentSize().toTuple())
        place.moveTo((self.width() - place.width()) // 2, (self.height() - place.height()) // 2)
        return place

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), PAPER)
            if self.image is not None:
                painter.drawImage(self._place(self.image).topLeft(), self.image)
                return
            painter.setPen(QPen(INK, 3))
            painter.translate(QRectF(self.rect()).center())
            painter.drawLines([QLineF(-_CROSS_PX, 0, _CROSS_PX, 0), QLineF(0, -_CROSS_PX, 0, _CROSS_PX)])
