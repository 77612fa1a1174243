"""The open clip's events, and its bookmarks with their notes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from adept_gui.models.bench import Bench
from adept_gui.views.widgets import button, column, label, row

_FRAME = Qt.ItemDataRole.UserRole


class NotesPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._listed: dict[QListWidget, list[tuple[int, str]]] = {}
        self.events, self.bookmarks = (QListWidget(), QListWidget())
        for listing in (self.events, self.bookmarks):
            listing.setWordWrap(True)
            listing.setSpacing(3)
            listing.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            listing.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            listing.itemClicked.connect(self._go_to)
        self.note = QLineEdit(placeholderText="Note")
        self.note.setObjectName("field")
        self.note.textEdited.connect(self._save)  # at every key, so that no way of leaving loses it
        self.note.returnPressed.connect(self.note.clearFocus)
        self.remove = button(
            "Remove", "Remove this frame's bookmark", lambda: bench.set_bookmark(bench.playhead.frame, None)
        )
        headings = label("Events", "heading"), label("Bookmarks", "heading")
        self.setLayout(
            column(headings[0], self.events, headings[1], self.bookmarks, row(self.note, self.remove), margin=6)
        )
        for signal in (bench.opened, bench.updated):
            signal.connect(self._refresh)
        bench.playhead.moved.connect(self._show_note)
        self._refresh()

    def add_bookmark(self) -> None:
        """Mark the current frame, and take the user's note for it."""
        self._bench.playhead.set_playing(False)
        if self._bench.playhead.frame not in self._notes():
            self._bench.set_bookmark(self._bench.playhead.frame, "")
        self.note.setFocus()

    def _notes(self) -> dict[int, str]:
        main = self._bench.main
        return main.bookmarks.notes if main and main.bookmarks else {}

    def _go_to(self, item: QListWidgetItem) -> None:
        if item.data(_FRAME) is not None:
            self._bench.playhead.step(item.data(_FRAME) - self._bench.playhead.frame)

    def _save(self, text: str) -> None:
        self._bench.set_bookmark(self._bench.playhead.frame, text)

    def _fill(self, listing: QListWidget, rows: list[tuple[int, str]], empty: str) -> None:
        if rows == self._listed.get(listing):
            return
        self._listed[listing] = rows
        listing.clear()
        for frame, text in rows:
            QListWidgetItem(f"Frame {frame}: {text}" if text else f"Frame {frame}", listing).setData(_FRAME, frame)
        if not rows:
            QListWidgetItem(empty, listing).setFlags(Qt.ItemFlag.NoItemFlags)

    def _refresh(self) -> None:
        main = self._bench.main
        events = main.analysis.events if main and main.analysis else ()
        self._fill(
            self.events, [(e.frame, f"{e.explanation} ({e.surprise:.1f} nats)") for e in events], "No surprises so far."
        )
        self._fill(self.bookmarks, list(self._notes().items()), "Press B to mark a frame.")
        self._show_note()

    def _show_note(self) -> None:
        note = self._notes().get(self._bench.playhead.frame)
        self.note.setEnabled(note is not None)
        self.remove.setEnabled(note is not None)
        if self.note.text() != (note or ""):
            self.note.setText(note or "")
