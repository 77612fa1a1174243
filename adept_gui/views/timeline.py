"""The surprise trace, which is also the scrub bar."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QWidget

from adept_core import palette
from adept_core.analysis.diagram import display_colour
from adept_core.analysis.models import ADEPT, model_title
from adept_gui.models.bench import COMPARED, MAIN, Bench
from adept_gui.models.playhead import frame_at
from adept_gui.views import theme
from adept_gui.views.widgets import column, tooltip

_HEADROOM = 1.3
_EVENTS_AT, _BOOKMARKS_AT = 0.86, 0.06  # of the height


def _tinted(colour: str | QColor, alpha: int) -> QColor:
    tinted = QColor(colour)
    tinted.setAlpha(alpha)
    return tinted


class Timeline(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.show_nll, self.by_object = True, False
        self._zoomed = False
        self._loop_from: int | None = None
        self.plot = pg.PlotWidget(enableMenu=False)
        self._box = self.plot.getViewBox()
        self._box.setMouseEnabled(x=True, y=False)
        self._box.disableAutoRange()
        self._box.sigRangeChangedManually.connect(lambda: setattr(self, "_zoomed", True))
        self.plot.hideButtons()
        self._legend = self.plot.addLegend(offset=(8, 1), colCount=5, verSpacing=-6)
        self._curves: list[Any] = []  # they are used again, since adding one takes longer than drawing it
        self._drawn: list[str] = []  # the name of each that is in use
        self._named: list[str] = []  # those that the legend has
        self._markers: list[Any] = []
        self._loop = pg.LinearRegionItem(movable=False, brush=_tinted(palette.SKY, 40), pen=pg.mkPen(None))
        self._cursor = pg.InfiniteLine(angle=90)
        self._cursor.setZValue(10)
        for item in (self._loop, self._cursor):
            self.plot.addItem(item)
        self.plot.viewport().installEventFilter(self)
        self.plot.setToolTip("Drag to scrub, Shift-drag to set a loop. Scroll to zoom, middle-drag to pan.")
        self.setLayout(column(self.plot))
        self.setMinimumHeight(130)
        bench.opened.connect(self.fit)
        bench.updated.connect(self.redraw)
        bench.restyled.connect(self.redraw)
        bench.playhead.moved.connect(self._follow)
        bench.playhead.changed.connect(self._follow)
        self._restyle()

    def set_options(self, show_nll: bool, by_object: bool) -> None:
        self.show_nll, self.by_object = show_nll, by_object
        self.redraw()

    def fit(self) -> None:
        self._zoomed = False
        self.redraw()

    def zoom(self, factor: float) -> None:
        self._zoomed = True
        self._box.scaleBy(x=1 / factor, center=(self._bench.playhead.time_s, 0))

    def _restyle(self) -> None:
        self.plot.setBackground(theme.colour(theme.BASE))
        muted = theme.colour(theme.MUTED)
        for side, title in (("bottom", "Time (s)"), ("left", "Surprise (nats)")):
            axis = self.plot.getAxis(side)
            axis.setPen(theme.colour(theme.LINE))
            axis.setTextPen(muted)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(title, color=muted.name())
        self._legend.setLabelTextColor(muted)
        self._cursor.setPen(pg.mkPen(theme.colour(theme.TEXT), width=2))
        self.redraw()

    def _curve(self, x: Any, y: Any, colour: str | QColor, name: str, fill: int = 0) -> None:
        # Only the corners of a trace that is mostly flat need drawing.
        keep = np.r_[True, np.abs(np.diff(y, 2)) > 1e-3, True][: len(y)]
        if len(self._drawn) == len(self._curves):
            self._curves.append(pg.PlotCurveItem())
            self._box.addItem(self._curves[-1], ignoreBounds=True)
        curve = self._curves[len(self._drawn)]
        shading = {"fillLevel": 0 if fill else None, "brush": _tinted(colour, fill)}
        curve.setData(x[keep], y[keep], pen=pg.mkPen(colour), antialias=bool(keep.sum() < 600), **shading)
        self._drawn.append(name)

    def _marks(self, marks: dict[float, str], height: float, symbol: str, colour: str) -> None:
        if not marks:
            return
        spots = [{"pos": (time_s, height), "data": text} for time_s, text in marks.items()]
        tip = lambda x, y, data: tooltip(data)  # noqa: E731
        markers = pg.ScatterPlotItem(spots, symbol=symbol, size=11, brush=colour, pen=None, hoverable=True, tip=tip)
        self._box.addItem(markers, ignoreBounds=True)
        self._markers.append(markers)

    def _finish_curves(self) -> None:
        for curve in self._curves[len(self._drawn) :]:
            curve.clear()
        # A legend is slow to lay out, and a clip that is opening will mostly need the last one's.
        opening = self._bench.main is not None and not self._bench.main.analysis and not self._bench.main.finished
        self._legend.setVisible(not opening)
        if self._drawn != self._named and not opening:
            self._named = self._drawn
            self._legend.clear()
            for curve, name in zip(self._curves, self._drawn, strict=False):
                self._legend.addItem(curve, name)

    def redraw(self) -> None:
        while self._markers:
            self._box.removeItem(self._markers.pop())
        self._drawn = []
        takes = [take for take in self._bench.takes if take]
        threshold = (takes[0].request if takes else self._bench.library.like).settings.score.threshold
        top = _HEADROOM * max(
            [threshold, 1] + [take.analysis.score for take in takes if take.analysis and take.request.model == ADEPT]
        )
        for side in (MAIN, COMPARED):
            self._draw_take(side, top)
        if takes:
            self._curve(np.array([0, 1e5]), np.full(2, threshold), _tinted(palette.NLL, 90), "threshold")
            if bookmarks := takes[0].bookmarks:
                times_s = takes[0].film.times_s
                notes = {
                    times_s[frame]: note or "Bookmark"
                    for frame, note in bookmarks.notes.items()
                    if frame < len(times_s)
                }
                self._marks(notes, _BOOKMARKS_AT * top, "d", palette.GREEN)
        self._finish_curves()
        end_s = (
            max(
                (t.film.times_s[-1] * max(1, t.promised / len(t.film.times_s)) for t in takes if t.film.times_s),
                default=0,
            )
            or 1
        )
        self._box.setLimits(xMin=-0.005 * end_s, xMax=1.005 * end_s, minXRange=min(0.2, end_s))
        self._box.setRange(
            xRange=None if self._zoomed else (-0.005 * end_s, 1.005 * end_s), yRange=(-0.02 * top, top), padding=0
        )
        self._follow()

    def _draw_take(self, side: int, top: float) -> None:
        take = self._bench.takes[side]
        if not take or not (analysis := take.analysis):
            return
        colour, time_s = palette.SURPRISE if side == MAIN else palette.COMPARED, analysis.time_s
        if take.request.model != ADEPT:  # its unit is its own
            trace = analysis.surprise - float(analysis.surprise.min(initial=0))
            title = html.escape(model_title(take.request.model))
            self._curve(time_s, trace * top / _HEADROOM / (trace.max() or 1), colour, f"{title}, scaled to fit", 50)
            return
        if side == MAIN and self.show_nll:
            self._curve(time_s, analysis.nll, _tinted(palette.NLL, 170), "−log p")
        window_s = take.request.settings.score.window_s
        self._curve(
            time_s, analysis.running_score, colour, f"surprise over {window_s:g} s" if side == MAIN else "compared", 50
        )
        for label, (rgb, trace) in analysis.by_object.items():
            if self.by_object or label == self._bench.selected(side):
                self._curve(time_s, trace, QColor.fromRgbF(*display_colour(rgb)), f"object {label}", 130)
        events = {time_s[event.frame]: f"Frame {event.frame}: {event.explanation}" for event in analysis.events}
        self._marks(events, _EVENTS_AT * top, "t", colour)

    def _follow(self) -> None:
        playhead = self._bench.playhead
        self._cursor.setValue(playhead.time_s)
        self._cursor.setVisible(bool(playhead.times_s))
        self._loop.setVisible(playhead.loop is not None)
        if playhead.loop:
            self._loop.setRegion([playhead.times_s[frame] for frame in playhead.loop])
        left, right = self._box.viewRange()[0]
        if self._zoomed and not left <= playhead.time_s <= right:
            self._box.translateBy(x=playhead.time_s - (left + right) / 2)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or Qt.MouseButton.LeftButton not in event.buttons():
            return False
        playhead, time_s = (
            self._bench.playhead,
            self._box.mapSceneToView(self.plot.mapToScene(event.position().toPoint())).x(),
        )
        if event.type() != QEvent.Type.MouseMove:
            shifted = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
            self._loop_from = frame_at(playhead.times_s, time_s) if shifted and playhead.times_s else None
        if self._loop_from is None:
            playhead.seek_time(time_s)
        else:
            frame = frame_at(playhead.times_s, time_s)
            playhead.set_loop((self._loop_from, frame) if frame != self._loop_from else None)
        return True

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._restyle()
