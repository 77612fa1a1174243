"""A frame on which the floor grid is dragged, regions are masked out, and bodies are clicked."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from adept_core import palette
from adept_core.scene.camera import ADEPT_PITCH_DEG, project
from adept_core.scene.profile import PITCHES_DEG, ZOOMS, Click, Profile
from adept_gui.views import theme

FLOOR, MASK = "floor", "mask"  # the other tools are the kinds of click
_COLOURS = {"object": palette.SKY, "screen": palette.ORANGE, "stage": palette.PINK}
_DEGREES_PER_HEIGHT, _SMALLEST_MASK = 40, 0.01


class ProfileCanvas(QWidget):
    edited = Signal(object)  # the profile as it was before

    def __init__(self, profile: Profile, clip: str) -> None:
        super().__init__()
        self.profile, self.tool, self.estimated_pitch_deg = profile, "object", ADEPT_PITCH_DEG
        self._clip, self._frame, self._image = clip, 0, QImage()
        self._pressed, self._before = QPointF(), profile
        self.setMinimumSize(420, 260)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def show_frame(self, frame: int, image: QImage) -> None:
        self._frame, self._image = frame, image
        self.update()

    def frame_rect(self) -> QRectF:
        rect = QRectF(QPointF(), self._image.size().toSizeF().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        rect.moveCenter(QRectF(self.rect()).center())
        return rect

    def _shares(self, point: QPointF) -> tuple[float, float]:
        rect = self.frame_rect()
        u, v = np.clip(np.divide((point - rect.topLeft()).toTuple(), rect.size().toTuple()), 0, 1).tolist()
        return u, v

    def _point(self, u: float, v: float) -> QPointF:
        return (rect := self.frame_rect()).topLeft() + QPointF(u * rect.width(), v * rect.height())

    def _change(self, **fields: object) -> None:
        self.profile = self._before.model_copy(update=fields)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._before = event.position(), self.profile
        if self.tool in _COLOURS and self.frame_rect().contains(self._pressed):
            click = Click(self._clip, self._frame, *self._shares(self._pressed), self.tool)  # type: ignore[arg-type]
            self._change(clicks=(*self.profile.clicks, click))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.tool == FLOOR:
            lift = _DEGREES_PER_HEIGHT * (self._pressed - event.position()).y() / self.frame_rect().height()
            self._change(
                pitch_deg=float(np.clip((self._before.pitch_deg or self.estimated_pitch_deg) + lift, *PITCHES_DEG))
            )
        elif self.tool == MASK:
            low, high = np.sort([self._shares(self._pressed), self._shares(event.position())], axis=0)
            box = [tuple(np.r_[low, high].tolist())] * bool((high - low).min() > _SMALLEST_MASK)
            self._change(ignored=(*self._before.ignored, *box))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.profile != self._before:
            self.edited.emit(self._before)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.tool == FLOOR:
            self._before, zoom = (
                self.profile,
                float(np.clip(self.profile.zoom * 1.0005 ** event.angleDelta().y(), *ZOOMS)),
            )
            self._change(pitch_deg=self.profile.pitch_deg or self.estimated_pitch_deg, zoom=zoom)
            self.edited.emit(self._before)

    def _grid(self) -> list[QLineF]:
        rect = self.frame_rect()
        camera = self.profile.camera(int(rect.width()), int(rect.height()), self.estimated_pitch_deg)
        near, far = camera.x - 1, -12.0
        ends = [((x, -12), (x, 12)) for x in np.arange(far, near)] + [((far, y), (near, y)) for y in range(-12, 13)]
        return [
            QLineF(*(rect.topLeft() + QPointF(*project(camera, float(x), float(y), 0.0)[:2]) for x, y in line))
            for line in ends
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour(theme.BASE))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.frame_rect(), self._image)
            painter.setClipRect(self.frame_rect())
            if self.tool == FLOOR:
                painter.setPen(QPen(QColor(palette.YELLOW), 1))
                painter.drawLines(self._grid())
            for left, top, right, bottom in self.profile.ignored:
                painter.fillRect(QRectF(self._point(left, top), self._point(right, bottom)), QColor(213, 94, 0, 130))
            painter.setPen(QPen(QColor("black"), 1.5))
            for clip, frame, u, v, kind in self.profile.clicks:
                if (clip, frame) == (self._clip, self._frame):
                    painter.setBrush(QColor(_COLOURS[kind]))
                    painter.drawEllipse(self._point(u, v), 5, 5)
