"""Choosing the clips of a new study."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QProgressBar, QWidget

from adept_core.study.assignment import Groups
from adept_gui import study_tasks
from adept_gui.models.worker import Job, Worker
from adept_gui.views.widgets import Part, add_row, button, column, label, row, table


class NewStudyDialog(QDialog):
    made = Signal(Path)

    def __init__(self, parent: QWidget, source: Path | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("New Study")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._worker, self._groups, self._paths = Worker(), Groups(), dict[str, Path]()
        self.source, self.folder = QLineEdit(readOnly=True), QLineEdit(str(Path.home() / "Surprise study"))
        self.groups = table("Group", "Scenario", "Shape class", "Clips")
        self.groups.itemChanged.connect(self._count)
        self.status, self.progress = (
            label("Choose a folder with a clips.csv.", "muted"),
            QProgressBar(textVisible=False),
        )
        self.make = button("Make the Study", "Copy and check the chosen clips", self._make)
        self.make.setEnabled(False)
        (bottom := row(self.status, self.make, button("Cancel", "", self.reject))).setStretch(0, 1)
        parts: list[Part] = [
            label("Clips", "heading"),
            row(self.source, button("Choose…", "", self._choose_source)),
            self.groups,
        ]
        parts += [
            label("The study's new folder", "heading"),
            row(self.folder, button("Choose…", "", self._choose_place)),
        ]
        self.setLayout(column(*parts, self.progress, bottom, margin=12))
        self.resize(720, 560)
        self.finished.connect(self._worker.close)
        if source:
            self.look_in(source)

    def _choose_source(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder of Clips"):
            self.look_in(Path(folder))

    def _choose_place(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Where to Put the Study"):
            self.folder.setText(str(Path(folder) / Path(self.folder.text()).name))

    def look_in(self, source: Path) -> None:
        self.source.setText(str(source))
        self.groups.clear()
        self.make.setEnabled(False)
        self._worker.submit(Job(study_tasks.offer_groups, (source,), self._offer, self._show_error))

    def _show_error(self, error: str) -> None:
        if error:
            self.status.setText(error)

    def _offer(self, items: list[tuple[Groups, dict[str, Path], list[str], list[str]]]) -> None:
        self._groups, self._paths, missing, chosen = items[0]
        self._missing = f" {len(missing)} listed clips are missing." * bool(missing)
        with QSignalBlocker(self.groups):
            for name, group in self._groups.items():
                item = add_row(self.groups, name, name, group[0].scenario, group[0].shape_class, str(len(group)))
                item.setCheckState(0, Qt.CheckState.Checked if name in chosen else Qt.CheckState.Unchecked)
        self._count()

    def _chosen(self) -> list[str]:
        items = (self.groups.topLevelItem(k) for k in range(self.groups.topLevelItemCount()))
        return [item.text(0) for item in items if item and item.checkState(0) == Qt.CheckState.Checked]

    def _count(self) -> None:
        self.make.setEnabled(bool(chosen := self._chosen()))
        self.status.setText(f"Each participant rates one clip from each of {len(chosen)} groups.{self._missing}")

    def _make(self) -> None:
        folder = Path(self.folder.text()).expanduser().absolute()

        def end(error: str) -> None:
            self.make.setEnabled(True)
            self._show_error(error)
            if not error:
                self.made.emit(folder)
                self.accept()

        self.make.setEnabled(False)
        self.status.setText("Copying and checking the clips…")
        arguments = folder, self._groups, self._paths, self._chosen()
        self._worker.submit(Job(study_tasks.create, arguments, lambda s: self.progress.setValue(int(100 * s[-1])), end))
