"""Small parts that several views share."""

import html
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from adept_core.arrays import Image
from adept_gui.views import theme

Part = QWidget | QBoxLayout | None  # None is a stretch


def _filled(layout: QBoxLayout, parts: Sequence[Part], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
    return layout


def row(*parts: Part, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def panel(layout: QBoxLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QBoxLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(panel(layout))
    return area


def label(text: str = "", tone: str = "", wrap: bool = True) -> QLabel:
    """Always plain text, since much of it is the user's. It never widens its panel."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("tone", tone)
    widget.setMinimumWidth(int(wrap))
    return widget


def tooltip(text: str) -> str:
    """Qt takes a tooltip for HTML whenever it looks like it."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"


def button(text: str, tip: str, act: Callable[[], object]) -> QPushButton:
    widget = QPushButton(text, autoDefault=False)
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click must not steal the space bar
    widget.clicked.connect(lambda: act())
    return widget


def tool_button(action: QAction) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(action)
    widget.setIconSize(QSize(18, 18))
    return widget


def table(*titles: str) -> QTreeWidget:
    tree = QTreeWidget()
    tree.setRootIsDecorated(False)
    tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    tree.setHeaderLabels(titles)
    tree.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    tree.header().setStretchLastSection(False)
    tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    for k in range(1, len(titles)):
        tree.headerItem().setTextAlignment(k, Qt.AlignmentFlag.AlignRight)
    return tree


def add_row(tree: QTreeWidget, tip: str, *cells: str) -> QTreeWidgetItem:
    item = QTreeWidgetItem(list(cells))
    for k in range(len(cells)):
        item.setToolTip(k, tooltip(tip))
        if k:
            item.setTextAlignment(k, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    tree.addTopLevelItem(item)  # last, or each change above would have the tree measure all its rows
    return item


def to_qimage(rgb: Image) -> QImage:
    rgb = np.ascontiguousarray(rgb)
    image = QImage(rgb.data, rgb.shape[1], rgb.shape[0], rgb.strides[0], QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)  # a copy, in the form that paints fastest


class ElidedLabel(QLabel):
    """One line that gives way in the middle when it is too long."""

    def __init__(self, tone: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.whole = ""

    def show_text(self, text: str) -> None:
        self.whole = text
        self.setToolTip(tooltip(text))
        self.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_text(self.whole)


class Bar(NamedTuple):
    text: str
    share: float
    colour: QColor
    label: int | None = None


class Bars(QWidget):
    """Rows of wrapped text, each over a bar that shows a probability."""

    clicked = Signal(object)  # the row's label
    _NUMBER_WIDTH, _PAD, _BAR = 54, 4, 3

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Bar] = []
        self._selected: int | None = None

    def show_rows(self, rows: list[Bar], selected: int | None = None) -> None:
        if (rows, selected) != (self.rows, self._selected):
            self.rows, self._selected = rows, selected
            self._fit()
            self.update()

    def _boxes(self) -> list[QRect]:
        boxes, top, room = [], 0, QRect(0, 0, self.width() - self._NUMBER_WIDTH - self._PAD, 0)
        for bar in self.rows:
            text = self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, bar.text)
            boxes.append(QRect(0, top, self.width(), text.height() + 3 * self._PAD + self._BAR))
            top += boxes[-1].height()
        return boxes

    def _fit(self) -> None:
        self.setFixedHeight(sum(box.height() for box in self._boxes()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for bar, box in zip(self.rows, self._boxes(), strict=True):
                if bar.label is not None and bar.label == self._selected:
                    painter.fillRect(box, theme.colour(theme.HIGHLIGHT))
                inner = box.adjusted(self._PAD, self._PAD, -self._PAD, -self._PAD)
                painter.setPen(theme.colour(theme.TEXT))
                painter.drawText(
                    inner.adjusted(0, 0, self._PAD - self._NUMBER_WIDTH, 0), Qt.TextFlag.TextWordWrap, bar.text
                )
                painter.drawText(
                    inner, Qt.AlignmentFlag.AlignRight, f"{bar.share:.0%}" if bar.share >= 0.01 else f"{bar.share:.0e}"
                )
                track = QRect(inner.left(), inner.bottom() - self._BAR + 1, inner.width(), self._BAR)
                painter.fillRect(track, theme.colour(theme.LINE))
                track.setWidth(round(bar.share * track.width()))
                painter.fillRect(track, bar.colour)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for bar, box in zip(self.rows, self._boxes(), strict=True):
            if box.contains(event.position().toPoint()):
                self.clicked.emit(bar.label)


class Banner(QFrame):
    """Errors, in the window and out of the way."""

    _MOST = 3

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.messages: list[str] = []
        self._text = label()
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(layout := row(self._text, button("Dismiss", "Hide these messages", self.dismiss), margin=6))
        layout.setStretch(0, 1)
        self.hide()

    def add(self, message: str) -> None:
        self.messages = [*(earlier for earlier in self.messages if earlier != message), message][-self._MOST :]
        self._text.setText("\n".join(text[:600] for text in self.messages))
        self.show()

    def dismiss(self) -> None:
        self.messages = []
        self.hide()
