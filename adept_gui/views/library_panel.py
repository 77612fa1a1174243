"""The list of clips, and the state of the queue."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QPointF,
    QRect,
    QSize,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QListView,
    QMenu,
    QProgressBar,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from adept_core import palette
from adept_core.clips.frames import read_frames, resized
from adept_core.errors import InputError
from adept_gui.models.bench import Bench
from adept_gui.models.library import Row
from adept_gui.views import theme
from adept_gui.views.widgets import ElidedLabel, button, column, row, to_qimage, tooltip

Index = QModelIndex | QPersistentModelIndex
_ORDERS: dict[str, Callable[[Row], Any]] = {
    "Name": lambda clip: 0,  # the order in which they were found
    "Score": lambda clip: -clip.overview.score if clip.overview else 1,
    "Scenario": lambda clip: clip.scenario,
    "Label": lambda clip: clip.label,
}
_THUMBNAIL = QSize(57, 38)
_THUMBNAIL_FRAME = 50  # far enough in for something to have happened
_TRACE_WIDTH, _PAD = 44, 6


class _Clips(QAbstractListModel):
    thumbnail_ready = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self._thumbnails: dict[Path, QImage | None] = {}
        self._wanted: list[Path] = []
        self.loader = ThreadPoolExecutor(1)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        clip = self.rows[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip("\n".join(filter(None, (str(clip.path), clip.label, clip.scenario, clip.error))))
        return clip.name if role == Qt.ItemDataRole.DisplayRole else None

    def thumbnail(self, clip: Path) -> QImage | None:
        if clip not in self._thumbnails:
            self._thumbnails[clip] = None
            self._wanted.append(clip)
            self.loader.submit(self._load_latest)
        return self._thumbnails[clip]

    def _load_latest(self) -> None:
        """The rows that were asked for last are the ones still in sight."""
        clip = self._wanted.pop()
        with suppress(InputError), closing(read_frames(clip)) as frames:
            frame = next(frames)
            for later in islice(frames, _THUMBNAIL_FRAME * 480 * 320 * 3 // frame.rgb.size):
                frame = later
            self._thumbnails[clip] = to_qimage(resized(frame, 4 * _THUMBNAIL.width() * _THUMBNAIL.height()))
            self.thumbnail_ready.emit()


class _Painter(QStyledItemDelegate):
    def __init__(self, clips: _Clips, bench: Bench) -> None:
        super().__init__(clips)
        self._clips, self._library = clips, bench.library

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, max(_THUMBNAIL.height(), 2 * option.fontMetrics.height()) + 2 * _PAD)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        clip, box = self._clips.rows[index.row()], option.rect.adjusted(_PAD, _PAD, -_PAD, -_PAD)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.colour(theme.HIGHLIGHT))
        painter.fillRect(slot := QRect(box.topLeft(), _THUMBNAIL), theme.colour(theme.LINE))
        if image := self._clips.thumbnail(clip.path):
            fitted = QRect(QPoint(), image.size().scaled(_THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio))
            fitted.moveCenter(slot.center())
            painter.drawImage(fitted, image)

        top = QRect(slot.right() + _PAD + 2, box.top(), box.right() - slot.right() - _PAD - 2, box.height() // 2)
        bottom, middle = top.translated(0, top.height()), Qt.AlignmentFlag.AlignVCenter
        detail = "cannot be analysed" if clip.error else " · ".join(filter(None, (clip.label, clip.scenario)))
        for line, text, tone, spare, where in (
            (top, clip.name, theme.TEXT, 34, Qt.TextElideMode.ElideMiddle),
            (bottom, detail, theme.MUTED, _TRACE_WIDTH + _PAD, Qt.TextElideMode.ElideRight),
        ):
            painter.setPen(theme.colour(tone))
            painter.drawText(line, middle, option.fontMetrics.elidedText(text, where, line.width() - spare))
        threshold, score = (
            self._library.like.settings.score.threshold,
            "!" if clip.error else "…" * (clip is self._library.working_on),
        )
        if clip.error or (clip.overview and clip.overview.score > threshold):
            painter.setPen(QColor(palette.SURPRISE))
        if clip.overview:
            score, trace = f"{clip.overview.score:.1f}", clip.overview.trace
            step, scale = (
                _TRACE_WIDTH / len(trace),
                (bottom.height() - 3) / max(clip.overview.score, 2 * threshold, 1),
            )
            left = bottom.right() - _TRACE_WIDTH
            painter.drawPolyline(
                QPolygonF([QPointF(left + k * step, bottom.bottom() - v * scale) for k, v in enumerate(trace)])
            )
        painter.drawText(top, middle | Qt.AlignmentFlag.AlignRight, score)
        painter.restore()


class LibraryPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._library = bench, bench.library
        self.clips, self.list = _Clips(), QListView(uniformItemSizes=True)
        self.list.setModel(self.clips)
        self.list.setItemDelegate(_Painter(self.clips, bench))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the window's keys step through it
        self.list.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.list.customContextMenuRequested.connect(self._offer_menu)
        self.list.clicked.connect(lambda index: bench.show(self.clips.rows[index.row()].path))
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setObjectName("field")
        self.filter.setToolTip("Show the clips whose name, scenario or label has all these words")
        self.filter.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.filter.textChanged.connect(self._arrange)
        self.filter.returnPressed.connect(self.filter.clearFocus)
        self.order = QComboBox()
        self.order.addItems(list(_ORDERS))
        self.order.setToolTip("Sort by")
        self.order.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.order.activated.connect(self._arrange)
        self.progress, self.state = QProgressBar(textVisible=False), ElidedLabel("muted")
        self.toggle = button("Cancel", "Stop or resume analysing the other clips", self._toggle)
        footer = row(self.state, self.toggle)
        footer.setStretch(0, 1)
        self.setLayout(column(row(self.filter, self.order), self.list, self.progress, footer, margin=6))
        self._later = QTimer(self, singleShot=True, interval=100)
        self._later.timeout.connect(self._show_progress)
        self.clips.thumbnail_ready.connect(self._show_progress_soon)
        self._library.updated.connect(self._show_progress_soon)
        self._library.reset.connect(self._arrange)
        bench.opened.connect(self._mark_open)
        self._show_progress()

    def step(self, direction: int) -> None:
        """Show the next or previous clip of the list."""
        if rows := self.clips.rows:
            at = self._open_row()
            to = 0 if at is None else min(max(at + direction, 0), len(rows) - 1)
            if to != at:
                self._bench.show(rows[to].path)

    def stop(self) -> None:
        self.clips.thumbnail = lambda clip: None  # type: ignore[method-assign]
        self.clips.loader.shutdown(cancel_futures=True)

    def _open_row(self) -> int | None:
        main = self._bench.main
        return next((k for k, clip in enumerate(self.clips.rows) if main and clip.path == main.request.clip), None)

    def _arrange(self) -> None:
        words = self.filter.text().casefold().split()
        rows = self._library.rows.values()
        kept = [
            clip
            for clip in rows
            if all(word in f"{clip.name} {clip.scenario} {clip.label}".casefold() for word in words)
        ]
        self.clips.beginResetModel()
        self.clips.rows = sorted(kept, key=_ORDERS[self.order.currentText()])
        self.clips.endResetModel()
        self._mark_open()
        self._show_progress()

    def _mark_open(self) -> None:
        selection = self.list.selectionModel()
        selection.clear()
        if (at := self._open_row()) is not None:
            selection.select(self.clips.index(at), selection.SelectionFlag.Select)
            self.list.scrollTo(self.clips.index(at))

    def _show_progress_soon(self) -> None:
        if not self._later.isActive():
            self._later.start()

    def _show_progress(self) -> None:
        library = self._library
        total, waiting, failed = (
            len(library.rows),
            len(library.waiting),
            sum(bool(clip.error) for clip in library.rows.values()),
        )
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(total - waiting)
        self.progress.setVisible(waiting > 0)
        self.toggle.setVisible(waiting > 0)
        self.toggle.setText("Cancel" if library.busy else "Resume")
        state = f"{total - waiting - failed} of {total} analysed" + f", {failed} failed" * bool(failed)
        self.state.show_text("Drop clips here" if not total else state if self.clips.rows else "No clip matches")
        self.list.viewport().update()

    def _toggle(self) -> None:
        (self._library.pause if self._library.busy else self._library.resume)()

    def _offer_menu(self, at: QPoint) -> None:
        if (index := self.list.indexAt(at)).isValid():
            clip, menu = self.clips.rows[index.row()].path, QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Open", lambda: self._bench.show(clip))
            menu.addAction("Compare with the Open Clip", lambda: self._bench.compare(clip)).setEnabled(
                self._bench.main is not None
            )
            menu.popup(self.list.viewport().mapToGlobal(at))
