"""The buttons that drive the playhead, and its read-out."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPixmap, QPolygonF
from PySide6.QtWidgets import QComboBox, QWidget

from adept_gui.models.bench import Bench
from adept_gui.models.playhead import SPEEDS
from adept_gui.views import theme
from adept_gui.views.widgets import ElidedLabel, row, tool_button

Shape = tuple[tuple[tuple[int, int], ...], ...]  # polygons on a grid of 16


def _bar(left: int, right: int) -> tuple[tuple[int, int], ...]:
    return (left, 3), (right, 3), (right, 13), (left, 13)


_PLAY: Shape = (((4, 2), (14, 8), (4, 14)),)
_PAUSE: Shape = (_bar(4, 7), _bar(9, 12))
_STEP: Shape = (((4, 3), (10, 8), (4, 13)), _bar(10, 12))
_SKIP: Shape = (((2, 3), (8, 8), (2, 13)), ((8, 3), (14, 8), (8, 13)))


def _icon(shape: Shape, backwards: bool = False) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(theme.TEXT))
        for polygon in shape:
            painter.drawPolygon(QPolygonF([QPointF(4 * (16 - x if backwards else x), 4 * y) for x, y in polygon]))
    return QIcon(pixmap)


class Transport(QWidget):
    def __init__(self, bench: Bench, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._playhead, self._actions = bench.playhead, actions
        self.speed = QComboBox()
        self.speed.addItems([f"{speed:g}×" for speed in SPEEDS])
        self.speed.setToolTip("Playback speed")
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.activated.connect(lambda index: self._playhead.set_speed(SPEEDS[index]))
        self.position = ElidedLabel("muted")
        self.position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        moves = [
            tool_button(actions[name])
            for name in ("previous_event", "previous_frame", "play", "next_frame", "next_event")
        ]
        extras = [tool_button(actions[name]) for name in ("loop", "bookmark")]
        self.setLayout(layout := row(*moves, self.speed, *extras, self.position, spacing=3))
        layout.setStretch(layout.count() - 1, 1)
        self._playhead.changed.connect(self._refresh)
        for signal in (self._playhead.moved, bench.updated):
            signal.connect(self._show_position)
        self._refresh()

    def _refresh(self) -> None:
        playhead, actions = self._playhead, self._actions
        actions["play"].setIcon(_icon(_PAUSE if playhead.playing else _PLAY))
        for name, shape in (("frame", _STEP), ("event", _SKIP)):
            actions[f"next_{name}"].setIcon(_icon(shape))
            actions[f"previous_{name}"].setIcon(_icon(shape, backwards=True))
        actions["loop"].setChecked(playhead.loop is not None)
        self.speed.setCurrentIndex(SPEEDS.index(playhead.speed))

    def _show_position(self) -> None:
        playhead = self._playhead
        self.position.show_text(
            f"frame {playhead.frame} of {playhead.last}   {playhead.time_s:.2f} s" if playhead.times_s else ""
        )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._refresh()
