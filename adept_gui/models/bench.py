"""The state of the workbench: which clips are on it, the playhead, the selection, and what is shown."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from adept_core.analysis.models import model_title
from adept_core.analysis.overlays import DEFAULT_LAYERS, Layer
from adept_core.analysis.request import Request
from adept_core.clips.clip import clip_name
from adept_core.errors import InputError, describe_failure
from adept_core.settings import Settings
from adept_gui.models.library import Found, Library, scan
from adept_gui.models.playhead import Playhead
from adept_gui.models.take import Take
from adept_gui.models.worker import Worker

MAIN, COMPARED = range(2)


class Bench(QObject):
    opened = Signal()  # a take came or went
    updated = Signal()  # a take has more frames, results or bookmarks
    restyled = Signal()  # the selection or the layers changed
    failed = Signal(str)
    _scanned = Signal(object, object)

    def __init__(self, fps: float | None = None) -> None:
        super().__init__()
        self.worker = Worker()  # for analyses
        self.chores = Worker()  # for exports and stimuli, which opening a clip must not interrupt
        self.library = Library(Request(Path(), fps=fps), self.worker)
        self.playhead = Playhead()
        self.takes: list[Take | None] = [None, None]
        self.selection: tuple[int, int] | None = None  # which take, and a label in it
        self.layers = set(DEFAULT_LAYERS)
        self._scanner = ThreadPoolExecutor(1)
        self._scanned.connect(self._add)
        self.playhead.moved.connect(self._favour_scrubbing)

    def _favour_scrubbing(self) -> None:
        for take in self.takes:
            if take and not self.playhead.playing:
                take.give_way()

    @property
    def main(self) -> Take | None:
        return self.takes[MAIN]

    def open(self, paths: list[Path], first: Path | None = None) -> None:
        """Add clips to the library, and show one."""

        def look() -> None:
            try:
                self._scanned.emit(scan(paths), first)
            except Exception as error:
                self.failed.emit(describe_failure(error))

        self._scanner.submit(look)

    def _add(self, found: Found, first: Path | None) -> None:
        self.library.add(found)
        if found.clips:
            listed = next((path for _, path in found.entries if path in self.library.rows), found.clips[0])
            self.show(first or listed)
            self.library.resume()
        for error in found.errors:
            self.failed.emit(error)

    def show(self, clip: Path) -> None:
        self._put(COMPARED, None)
        self._put(MAIN, self.library.request(clip))

    def compare(self, clip: Path | None) -> None:
        self._put(COMPARED, self.library.request(clip) if clip else None)

    def compare_with_partner(self) -> None:
        if self.main and (partner := self.library.partner(self.main.request.clip)):
            self.compare(partner.path)

    def compare_settings(self, settings: Settings) -> None:
        if self.main:
            self._put(COMPARED, replace(self.main.request, settings=settings), "with the edited settings")

    def compare_with_truth(self) -> None:
        if self.main:
            self._put(COMPARED, replace(self.main.request, true_states=True), "from true states")

    def compare_with_model(self, model: str) -> None:
        if self.main:
            self._put(COMPARED, replace(self.main.request, model=model), f"by {model_title(model)}")

    def apply_settings(self, settings: Settings) -> None:
        self.analyse_like(replace(self.library.like, settings=settings))

    def analyse_like(self, like: Request) -> None:
        self.library.analyse_like(like)
        if self.main:
            self.show(self.main.request.clip)

    def clear(self) -> None:
        for side in (COMPARED, MAIN):
            self._put(side, None)
        self.library.clear()

    def _put(self, side: int, request: Request | None, remark: str = "") -> None:
        if old := self.takes[side]:
            old.close()
        take = None
        if request:
            row = self.library.rows.get(request.clip)
            name = row.name if row else clip_name(request.clip)
            take = Take(request, f"{name}, {remark}" if remark else name, self.worker, self)
            take.changed.connect(self.updated)
            take.failed.connect(self.failed)
            take.analysed.connect(lambda overview, error: self.library.record(request, overview, error))
            take.start()
        if old or take:
            self.takes[side], self.selection = take, None
            if side == MAIN:
                self.playhead.load(take.film.times_s if take else [])
            self.opened.emit()

    def select(self, side: int, label: int | None) -> None:
        selection = None if label is None else (side, label)
        if selection != self.selection:
            self.selection = selection
            self.restyled.emit()

    def selected(self, side: int) -> int | None:
        return self.selection[1] if self.selection and self.selection[0] == side else None

    def set_layers(self, layers: set[Layer]) -> None:
        self.layers = layers
        self.restyled.emit()

    def step_event(self, direction: int) -> None:
        """To the next or previous event of either take, or bookmark."""
        times = [t.analysis.time_s[event.frame] for t in self.takes if t and t.analysis for event in t.analysis.events]
        if self.main:
            frames = {self.main.frame_at(time_s) for time_s in times} | set(
                self.main.bookmarks.notes if self.main.bookmarks else ()
            )
            if ahead := [
                frame - self.playhead.frame for frame in frames if (frame - self.playhead.frame) * direction > 0
            ]:
                self.playhead.step(min(ahead, key=abs))

    def set_bookmark(self, frame: int, note: str | None) -> None:
        if self.main and self.main.bookmarks:
            try:
                self.main.bookmarks.set(frame, note)
            except (InputError, OSError) as error:
                self.failed.emit(f"The bookmark was not saved. {describe_failure(error)}")
            self.updated.emit()

    def close(self) -> None:
        self.blockSignals(True)
        self._scanned.disconnect()
        self._scanner.shutdown(cancel_futures=True)
        self.playhead.set_playing(False)
        for take in filter(None, self.takes):
            take.close()
        for take in self.findChildren(Take):
            take.wait_closed()
        self.takes = [None, None]
        self.worker.close()
        self.chores.close()
