"""The video, with what was perceived and believed drawn on it."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QWidget

from adept_core.analysis.overlays import Layer, Stroke, strokes
from adept_gui.models.bench import Bench
from adept_gui.views import theme
from adept_gui.views.widgets import to_qimage

_MOST_ZOOM = 16.0
_CLICK_PX = 4
_WELCOME = "Drop videos or folders here,\nor choose File, Open Clips."


class VideoPane(QWidget):
    def __init__(self, bench: Bench, side: int) -> None:
        super().__init__()
        self._bench, self._side = bench, side
        self._image: QImage | None = None
        self._showing: tuple[int, int] | None = None
        self.strokes: list[Stroke] = []
        self.zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self._pressed_at = self._dragged_to = QPointF()
        self.setMinimumSize(200, 130)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setToolTip("Click an object to select it. Scroll to zoom, drag to pan, double-click to fit.")
        for signal in (bench.updated, bench.restyled, bench.playhead.moved):
            signal.connect(self.refresh)
        bench.opened.connect(self._reopen)

    def _reopen(self) -> None:
        self._image = self._showing = None
        self.refresh()

    def refresh(self) -> None:
        take, self.strokes = self._bench.takes[self._side], []
        if take and take.film.times_s:
            frame = take.frame_at(self._bench.playhead.time_s)
            if self._showing != (id(take), frame):
                self._image, self._showing = to_qimage(take.film.picture(frame)), (id(take), frame)
            if frame < len(take.results):
                self.strokes = strokes(take.results, frame, self._bench.layers, take.truth)
        self.update()

    def fit(self) -> None:
        self.zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self.update()

    def frame_rect(self) -> QRectF:
        """Where the frame lies in the pane."""
        size = (self._image or self).size().toSizeF().scaled(
            self.size().toSizeF(), Qt.AspectRatioMode.KeepAspectRatio
        ) * self.zoom
        corner = QRectF(self.rect()).center() - QPointF(
            self._centre.x() * size.width(), self._centre.y() * size.height()
        )
        return QRectF(corner, size)

    def _polygon(self, stroke: Stroke) -> QPolygonF:
        rect = self.frame_rect()
        points = stroke.points * (rect.width(), rect.height()) + (rect.left(), rect.top())
        return QPolygonF([QPointF(x, y) for x, y in points.tolist()])

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour(theme.BASE))
            if self._image is None:
                take = self._bench.takes[self._side]
                painter.setPen(theme.colour(theme.MUTED))
                text = _WELCOME if not take else "This clip cannot be read." if take.error else "Reading the clip…"
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)
                return
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.frame_rect(), self._image)
            painter.setClipRect(self.frame_rect())
            for stroke in self.strokes:
                self._draw(painter, stroke)

    def _draw(self, painter: QPainter, stroke: Stroke) -> None:
        polygon, colour = self._polygon(stroke), QColor(stroke.colour)
        selected = stroke.label is not None and stroke.label == self._bench.selected(self._side)
        style = Qt.PenStyle.DashLine if stroke.layer == Layer.GHOSTS else Qt.PenStyle.SolidLine
        painter.setOpacity(0.3 + 0.7 * stroke.opacity)
        painter.setPen(QPen(colour, 3.5 if selected else 1.0 if stroke.layer == Layer.MASKS else 1.8, style))
        colour.setAlpha(45)
        painter.setBrush(
            colour if selected or stroke.layer in (Layer.GHOSTS, Layer.ERROR) else Qt.GlobalColor.transparent
        )
        (painter.drawPolygon if stroke.closed else painter.drawPolyline)(polygon)
        if stroke.text:
            box, width = polygon.boundingRect(), self.fontMetrics().horizontalAdvance(stroke.text) + 8
            tag = QRectF(
                box.center().x() - width / 2,
                box.top() - self.fontMetrics().height() - 3,
                width,
                self.fontMetrics().height(),
            )
            painter.fillRect(tag, QColor(0, 0, 0, 150))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, stroke.text)

    def _pan(self, by: QPointF) -> None:
        rect = self.frame_rect()
        x, y = self._centre.x() - by.x() / rect.width(), self._centre.y() - by.y() / rect.height()
        reach = (1 - 1 / self.zoom) / 2
        self._centre = QPointF(*(min(max(value, 0.5 - reach), 0.5 + reach) for value in (x, y)))
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        before, self.zoom = self.zoom, min(max(self.zoom * 1.0015 ** event.angleDelta().y(), 1.0), _MOST_ZOOM)
        self._pan((event.position() - QRectF(self.rect()).center()) * (1 - self.zoom / before))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._dragged_to = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pan(event.position() - self._dragged_to)
        self._dragged_to = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        take = self._bench.takes[self._side]
        result = take and take.result_at(self._bench.playhead.time_s)
        if take and result and (event.position() - self._pressed_at).manhattanLength() < _CLICK_PX:
            outlines = strokes(take.results, result.frame, (Layer.MASKS, Layer.PREDICTED, Layer.GHOSTS))
            hit = (
                s.label
                for s in reversed(outlines)
                if self._polygon(s).containsPoint(event.position(), Qt.FillRule.OddEvenFill)
            )
            self._bench.select(self._side, next((label for label in hit if label is not None), None))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()
