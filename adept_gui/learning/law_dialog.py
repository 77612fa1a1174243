"""Watching a network learn from a law."""

from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QFormLayout, QLineEdit, QProgressBar, QSpinBox, QWidget

from adept_core import palette
from adept_core.arrays import Image
from adept_gui import learning_tasks
from adept_gui.learning_tasks import Glimpse, Preview
from adept_gui.models.bench import Bench
from adept_gui.models.worker import Job, Worker
from adept_gui.views import theme
from adept_gui.views.widgets import button, column, label, row, to_qimage

_LAWS = {
    "Free fall": ("free-fall", False),
    "Pendulum, by its equation": ("pendulum", False),
    "Pendulum, by an adversary": ("pendulum", True),
    "A implies B (images)": ("implication", False),
}
_FRAME_MS, _IMAGE_MS = 110, 700
_GLOW = np.array([240, 228, 66], np.float32)


class _Viewer(QWidget):
    """The preview in a loop, lit where the network looks, with a ring at what it finds."""

    def __init__(self) -> None:
        super().__init__()
        self.pictures: list[Image] = []
        self.glimpse: Glimpse | None = None
        self.frame = 0
        self.setMinimumSize(380, 240)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour(theme.BASE))
            if not self.pictures:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Choose footage and a law, then Learn.")
                return
            picture, glimpse = self.pictures[self.frame], self.glimpse
            if glimpse and glimpse.attention is not None:
                attention = glimpse.attention[self.frame]
                glow = 0.6 * cv2.resize(attention / attention.max(), picture.shape[1::-1])[..., None]
                picture = (picture * (1 - glow) + _GLOW * glow).astype(np.uint8)
            image = to_qimage(picture)
            rect = QRectF(QPointF(), image.size().toSizeF().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            rect.moveCenter(QRectF(self.rect()).center())
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(rect, image)
            marks = glimpse.points[self.frame] if glimpse else np.empty((0, 2))
            for name, colour, (u, v) in zip("AB", (palette.SKY, palette.VERMILION), marks, strict=False):
                if np.isfinite(u):
                    painter.setPen(QPen(QColor(colour), 3))
                    painter.drawEllipse(at := rect.topLeft() + QPointF(u * rect.width(), v * rect.height()), 14, 14)
                    painter.drawText(at + QPointF(17, -10), name * (len(marks) > 1))


def _plot(bottom: str, left: str) -> Any:
    plot = pg.PlotWidget(background=theme.colour(theme.BASE), enableMenu=False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    for side, title in (("bottom", bottom), ("left", left)):
        plot.getAxis(side).enableAutoSIPrefix(False)
        plot.getAxis(side).setTextPen(theme.colour(theme.MUTED))
        plot.getAxis(side).setLabel(title, color=theme.colour(theme.MUTED).name())
    return plot


class LawDialog(QDialog):
    def __init__(self, bench: Bench, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Learn from a Law")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._bench, self._worker = bench, Worker()
        self.losses: list[float] = []
        self.source = QLineEdit(str(bench.main.request.clip) if bench.main else "")
        self.source.setPlaceholderText("A clip or a folder. For images, leave it empty to use generated scenes")
        self.law, self.seed = QComboBox(), QSpinBox(maximum=999_999)
        self.law.addItems(list(_LAWS))
        self.out = QLineEdit(str(Path.home() / "ADEPT tracks"))
        self.viewer, self.status, self.progress = _Viewer(), label(tone="muted"), QProgressBar(textVisible=False)
        loss_plot, track_plot = _plot("Step", "Loss"), _plot("Picture", "Track")
        self._loss, self._track = (p.plot(pen=pg.mkPen(palette.SKY, width=2)) for p in (loss_plot, track_plot))
        self._cursor = track_plot.addLine(x=0, pen=theme.colour(theme.MUTED))
        self.start = button("Learn", "Train, and write the tracker and its track to the folder", self._learn)
        self._apply = button("Apply a Saved One…", "Run a saved tracker on this footage", self._apply_saved)
        self.residual = button("Show Its Residual", "Trace where the open clip breaks the law", self._show_residual)
        self.residual.setEnabled(False)
        form = QFormLayout()
        choose = button("Clip…", "", self._choose_clip), button("Folder…", "", lambda: self._choose_folder(self.source))
        form.addRow("Footage", row(self.source, *choose))
        form.addRow("Law", row(self.law, label("Seed", wrap=False), self.seed, None))
        form.addRow("Write to", row(self.out, button("Folder…", "", lambda: self._choose_folder(self.out))))
        (middle := row(self.viewer, column(loss_plot, track_plot))).setStretch(0, 3)
        middle.setStretch(1, 2)
        bottom = row(self.start, self._apply, self.residual, None, button("Close", "Stop any training", self.reject))
        self.setLayout(layout := column(middle, self.progress, self.status, bottom, margin=12))
        layout.insertLayout(0, form)
        layout.setStretch(1, 1)
        self.resize(1040, 640)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self.finished.connect(self._worker.close)

    def _choose_clip(self) -> None:
        self.source.setText(QFileDialog.getOpenFileName(self, "A Clip")[0] or self.source.text())

    def _choose_folder(self, field: QLineEdit) -> None:
        field.setText(QFileDialog.getExistingDirectory(self, "A Folder") or field.text())

    def _inputs(self) -> tuple[Path, ...]:
        return (Path(self.source.text()).expanduser(),) if self.source.text().strip() else ()

    def _fresh_folder(self, name: str) -> Path:
        """So that an earlier result is never replaced."""
        out = Path(self.out.text()).expanduser()
        return next(path for k in count(1) if not (path := out / f"{name}-{k}").exists())

    def _run(self, job: Job) -> None:
        self.losses.clear()
        self.status.setText("Reading the footage…")
        for widget in (self.start, self._apply, self.residual):
            widget.setEnabled(False)
        self._worker.submit(job)

    def _learn(self) -> None:
        law, adversarial = _LAWS[self.law.currentText()]
        self._saved = (out := self._fresh_folder(law)) / f"{law}.tracker"
        arguments = law, self._inputs(), out, self._bench.library.like.fps, self.seed.value(), adversarial
        if self._inputs() or law == "implication":
            self._run(Job(learning_tasks.learn, arguments, self._receive, self._end))
        else:
            self.status.setText("Choose some footage first.")

    def _apply_saved(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "A Saved Tracker", self.out.text(), "*.tracker *.detectors")[0]:
            self._saved = Path(file)
            arguments = (
                self._saved,
                self._inputs() or (Path(),),
                self._fresh_folder("applied"),
                self._bench.library.like.fps,
            )
            self._run(Job(learning_tasks.apply_saved, arguments, self._receive, self._end))

    def _receive(self, items: list[Any]) -> None:
        for item in items:
            if isinstance(item, Preview):
                self.viewer.pictures, self.viewer.glimpse, self.viewer.frame = item.pictures, None, 0
            elif isinstance(item, Glimpse):
                self.viewer.glimpse = item
                self._track.setData(item.values)
                if not self._timer.isActive():
                    self._timer.start()
                self._timer.setInterval(_IMAGE_MS if item.attention is None else _FRAME_MS)
            elif isinstance(item, str):
                self.status.setText(item)
            else:
                self.status.setText("Training…")
                self.progress.setValue(round(100 * item[0]))
                self.losses.append(item[1])
        self._loss.setData(self.losses)
        self.viewer.update()

    def _advance(self) -> None:
        self.viewer.frame = (self.viewer.frame + 1) % len(self.viewer.pictures)
        self._cursor.setValue(self.viewer.frame)
        self.viewer.update()

    def _end(self, error: str) -> None:
        if error:
            self.status.setText(error)
        for widget in (self.start, self._apply):
            widget.setEnabled(True)
        self.residual.setEnabled(not error and self._saved.suffix == ".tracker" and self._saved.exists())

    def _show_residual(self) -> None:
        self._bench.compare_with_model(str(self._saved))
