"""Making a footage profile for the open clips."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QDialog,
    QFileDialog,
    QLabel,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QSlider,
    QWidget,
)

from adept_core.errors import describe_failure
from adept_core.scene.profile import SUFFIX, Profile, read_profile, write_profile
from adept_gui import learning_tasks
from adept_gui.learning.profile_canvas import FLOOR, MASK, ProfileCanvas
from adept_gui.models.bench import Bench
from adept_gui.models.take import Take
from adept_gui.models.worker import Job, Worker
from adept_gui.views.widgets import button, column, label, panel, row, to_qimage

_TOOLS = {
    "object": ("Object", "Click each object that the model misses, on a few frames."),
    "screen": ("Screen", "Click each screen or box that the model misses."),
    "stage": ("Not a Body", "Click what the model takes for a body, but is part of the stage."),
    FLOOR: ("Floor Grid", "Drag up or down until the grid lies on the floor. Scroll to match the lens."),
    MASK: ("Mask Out", "Drag over a region to ignore, such as a clock or a hand. Objects count as hidden there."),
}
_STRIP_HEIGHT = 110
_FITTED = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation


class ProfileDialog(QDialog):
    def __init__(self, bench: Bench, take: Take, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Footage Profile")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._bench, self._take, self._worker = bench, take, Worker()
        saved = bench.library.like.profile
        profile, self._weights = read_profile(saved) if saved else (Profile(), {})
        self._undo: list[Profile] = []
        self._adapted = False
        self.canvas = ProfileCanvas(profile, str(take.request.clip))
        if take.results:
            self.canvas.estimated_pitch_deg = take.results[-1].observation.camera.pitch_deg
        self.canvas.edited.connect(self._undo.append)
        self.hint, self.status, self.progress = label(), label(tone="muted"), QProgressBar(textVisible=False)
        self.tools, group = (
            {name: QPushButton(text, autoDefault=False) for name, (text, _) in _TOOLS.items()},
            QButtonGroup(self),
        )
        for name, tool in self.tools.items():
            tool.setCheckable(True)
            tool.clicked.connect(lambda _=False, name=name: self._choose(name))
            group.addButton(tool)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(take.film.times_s) - 1)
        self.slider.valueChanged.connect(self._show_frame)
        self.sam = QCheckBox("Use SAM")
        self.sam.setToolTip("Better masks from clicks, with SAM 2.1 tiny. It needs the sam extra")
        self.sam.setEnabled(find_spec("transformers") is not None)
        self.by_clicks = button("Adapt to the Clicks", "Under a minute", lambda: self._adapt([]))
        tip = "Learn from what moves lawfully in the open clips that are not labelled as surprises"
        self.by_laws = button("Adapt without Clicks", tip, lambda: self._adapt(self._possible_clips()))
        self.save = button("Save and Apply…", "Use this profile for all open clips", self._save)
        self.strips = QLabel(), QLabel()
        titles = (label(text, "heading", wrap=False) for text in ("Before", "After"))
        self._comparison = panel(column(*(row(t, None, strip) for t, strip in zip(titles, self.strips, strict=True))))
        self._comparison.hide()
        top = row(*self.tools.values(), None, button("Undo", "Take back the last edit", self._take_back))
        bottom = row(self.by_clicks, self.sam, self.by_laws, None, self.save, button("Cancel", "", self.reject))
        parts = top, self.hint, self.canvas, self.slider, self._comparison, self.progress, self.status, bottom
        self.setLayout(layout := column(*parts, margin=12))
        layout.setStretch(2, 1)
        self.resize(900, min(780, self.screen().availableSize().height() - 40))
        self.finished.connect(self._worker.close)
        self.tools["object"].click()
        self.slider.setValue(bench.playhead.frame)
        self._show_frame()

    def _choose(self, tool: str) -> None:
        self.canvas.tool = tool
        self.hint.setText(_TOOLS[tool][1])
        self.canvas.update()

    def _show_frame(self) -> None:
        self.canvas.show_frame(self.slider.value(), to_qimage(self._take.film.picture(self.slider.value())))

    def _take_back(self) -> None:
        if self._undo:
            self.canvas.profile = self._undo.pop()
            self.canvas.update()

    def _possible_clips(self) -> list[Path]:
        clips = [row.path for row in self._bench.library.rows.values() if "surprise" not in row.label]
        return clips or [self._take.request.clip]

    def _adapt(self, unlabelled: list[Path]) -> None:
        def set_busy(busy: bool, text: str) -> None:
            self.status.setText(text)
            for widget in (self.by_clicks, self.by_laws, self.save):
                widget.setEnabled(not busy)

        set_busy(True, "Adapting perception…")
        self._bench.library.pause()
        arguments = self._take.request, self.canvas.profile, self.slider.maximum() + 1, self.sam.isChecked(), unlabelled
        done = "Objects are outlined in blue, and screens in orange. Add clicks and adapt again, or save."
        self._worker.submit(Job(learning_tasks.adapt, arguments, self._receive, lambda e: set_busy(False, e or done)))

    def _receive(self, items: list[Any]) -> None:
        if isinstance(items[-1], float):
            self.progress.setValue(round(100 * items[-1]))
            return
        (self._weights, strips), self._adapted = items[-1], True
        for widget, strip in zip(self.strips, strips, strict=True):
            pixmap = QPixmap.fromImage(to_qimage(strip))
            widget.setPixmap(pixmap.scaled(self.width() - 120, _STRIP_HEIGHT, *_FITTED))
        self._comparison.show()

    def _save(self) -> None:
        start = self._bench.library.like.profile or self._take.request.clip.parent / f"footage{SUFFIX}"
        dialog = QFileDialog(self, "Save the Profile", str(start), f"Footage profiles (*{SUFFIX})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SUFFIX)
        if dialog.exec():
            try:
                write_profile(path := Path(dialog.selectedFiles()[0]), self.canvas.profile, self._weights)
            except OSError as error:
                self.status.setText(describe_failure(error))
                return
            self._bench.analyse_like(replace(self._bench.library.like, profile=path))
            self.accept()

    def reject(self) -> None:
        question = "Close without saving the profile?"
        if (
            not (self._undo or self._adapted)
            or QMessageBox.question(self, "", question) == QMessageBox.StandardButton.Yes
        ):
            self._bench.library.resume()
            super().reject()
