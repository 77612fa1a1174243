"""One open clip under one set of settings: its pictures, and its results as they come."""

import threading
import time
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from adept_core.analysis.bookmarks import Bookmarks
from adept_core.analysis.overview import Overview
from adept_core.analysis.record import Analysis, FrameResult
from adept_core.analysis.request import Request
from adept_core.clips.filmstrip import Filmstrip
from adept_core.clips.frames import promised_frames
from adept_core.clips.truth import Truth, read_truth
from adept_core.errors import describe_failure
from adept_gui import tasks
from adept_gui.models.playhead import frame_at
from adept_gui.models.worker import Job, Worker

_REFRESH_MS = 100
_FRAMES_PER_EXTRA_MS = 10  # redrawing a longer trace costs more, so it is done less often


class Take(QObject):
    changed = Signal()
    analysed = Signal(object, str)  # the Overview or None, and the error
    failed = Signal(str)
    _loaded = Signal()

    def __init__(self, request: Request, title: str, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.request, self.title = request, title
        self.film = Filmstrip()
        self.results: list[FrameResult] = []
        self.analysis: Analysis | None = None  # of the results so far
        self.truth: Truth | None = None
        self.bookmarks: Bookmarks | None = None
        self.promised = 0
        self.finished, self.error = False, ""
        self._overview: Overview | None = None
        self._giving_way = True  # to the panes' first drawing
        self._worker, self._closing = worker, threading.Event()
        self._refresh = QTimer(self, singleShot=True)
        self._refresh.timeout.connect(self._publish)
        self._loaded.connect(self._publish_soon)
        self._loader = threading.Thread(target=self._load, daemon=True)

    def start(self) -> None:
        self._loader.start()
        self._job = self._worker.submit(Job(tasks.analyse, (self.request, True), self._receive, self._end))

    def close(self) -> None:
        self._closing.set()
        self._worker.cancel(self._job)
        self._refresh.stop()
        self.results, self.analysis = [], None
        self.blockSignals(True)
        self._dispose()

    def give_way(self) -> None:
        """Pause decoding for a moment, as drawing needs the processor more."""
        self._giving_way = True

    def wait_closed(self) -> None:
        self._loader.join()

    def _dispose(self) -> None:
        """Only once the loading thread has let go: Qt objects must die in the thread that made them."""
        if self._loader.is_alive():
            QTimer.singleShot(_REFRESH_MS, self, self._dispose)
        else:
            self.film.close()
            self.deleteLater()

    def frame_at(self, time_s: float) -> int:
        return frame_at(self.film.times_s, time_s)

    def result_at(self, time_s: float) -> FrameResult | None:
        frame = self.frame_at(time_s)
        return self.results[frame] if frame < len(self.results) else None

    def _load(self) -> None:
        """In a thread of its own."""
        clip, told_at = self.request.clip, 0.0
        try:
            self.promised = promised_frames(clip) or 0
            for _ in self.film.fill(clip, self.request.fps):
                if self._closing.is_set():
                    break
                if time.monotonic() - told_at > _REFRESH_MS / 1000:
                    told_at = time.monotonic()
                    self._loaded.emit()
                if self._giving_way:
                    self._giving_way = False
                    self._closing.wait(_REFRESH_MS / 1000)
            else:
                self.promised = len(self.film.times_s)
                self._load_extras()
        except Exception as error:
            self.failed.emit(describe_failure(error, clip))
        self._loaded.emit()

    def _load_extras(self) -> None:
        try:
            self.bookmarks = Bookmarks(self.request.clip)
        finally:
            self.truth = read_truth(self.request.clip)

    def _receive(self, items: list[Any]) -> None:
        if isinstance(items[-1], Overview):
            self._overview = items.pop()
        self.results += items
        self._publish_soon()

    def _end(self, error: str) -> None:
        self.finished, self.error = True, error
        self._publish()
        self.analysed.emit(self._overview, error)
        if error:
            self.failed.emit(error)

    def _publish_soon(self) -> None:
        if not self._refresh.isActive():
            self._refresh.start(_REFRESH_MS + len(self.results) // _FRAMES_PER_EXTRA_MS if self.analysis else 10)

    def _publish(self) -> None:
        if len(self.results) > (len(self.analysis.frames) if self.analysis else 0):
            self.analysis = Analysis(self.request, tuple(self.results))
        self.changed.emit()
