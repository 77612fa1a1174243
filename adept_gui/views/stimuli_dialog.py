"""Making stimuli, with a preview."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFileDialog,
    QFormLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QSpinBox,
    QWidget,
)

from adept_core.arrays import Image
from adept_gui import tasks
from adept_gui.models.bench import Bench
from adept_gui.models.worker import Job, Worker
from adept_gui.views.widgets import button, column, label, row, scrolling, to_qimage

_SETS = {"The paper's eight scenarios": "paper", "All further violations": "further", "IntPhys's style": "intphys"}
_STRIP_WIDTH = 600


class StimuliDialog(QDialog):
    def __init__(self, bench: Bench, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Make Stimuli")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._bench, self._worker = bench, Worker()
        self._job: Job | None = None
        self.scenario, self.shapes = QComboBox(), QListWidget()
        self.seed, self.seeds = QSpinBox(maximum=999_999), QSpinBox(minimum=1, maximum=1000)
        self.vary = QCheckBox("Vary the camera, light and stage")
        self.out = QLineEdit(str(Path.home() / "ADEPT stimuli"))
        self.status, self.progress = (label("Starting the simulator…", "muted"), QProgressBar(textVisible=False))
        self.strips = column(spacing=2)
        self.make = button("Make", "Render the clips, and open them", self._make)
        self.make.setEnabled(False)
        form = QFormLayout()
        form.addRow(
            "Scenario", row(self.scenario, button("File…", "Use a scenario file of your own", self._choose_scenario))
        )
        form.addRow(
            "Shapes", column(self.shapes, button("Add a mesh…", "OBJ, STL, PLY or GLB, with z up", self._choose_mesh))
        )
        form.addRow("First seed", self.seed)
        form.addRow("Layouts", self.seeds)
        form.addRow("", self.vary)
        form.addRow("Folder", row(self.out, button("Choose…", "Where to put the clips", self._choose_folder)))
        preview = scrolling(column(self.strips, None))
        preview.setMinimumWidth(_STRIP_WIDTH + 20)
        (top := row(spacing=14)).addLayout(form)
        top.addWidget(preview)
        bottom = row(self.status, self.make, button("Close", "Close, and stop any rendering", self.reject))
        bottom.setStretch(0, 1)
        self.setLayout(column(top, self.progress, bottom, margin=12))
        self.resize(QSize(1040, 520))
        self.finished.connect(self._worker.close)
        self._run(Job(tasks.list_stimuli, (), self._offer, self.status.setText))

    def _run(self, job: Job) -> None:
        self._worker.cancel(self._job)
        self._job = self._worker.submit(job)

    def _offer(self, items: list[tuple[list[str], list[str]]]) -> None:
        scenarios, shapes = items[0]
        for title, name in (*_SETS.items(), *((name, name) for name in scenarios)):
            self.scenario.addItem(title, name)
        for k, shape in enumerate(shapes):
            self._add_shape(shape, chosen=k == 0)
        for signal in (
            self.scenario.currentIndexChanged,
            self.shapes.itemChanged,
            self.seed.valueChanged,
            self.vary.toggled,
        ):
            signal.connect(self._preview)
        self._preview()

    def _add_shape(self, name: str, chosen: bool) -> None:
        item = QListWidgetItem(name, self.shapes)
        item.setCheckState(Qt.CheckState.Checked if chosen else Qt.CheckState.Unchecked)

    def _chosen_shapes(self) -> list[str]:
        items = (self.shapes.item(k) for k in range(self.shapes.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]

    def _choose_scenario(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Scenario File", filter="Scenario files (*.toml)")[0]:
            self.scenario.addItem(Path(file).name, file)
            self.scenario.setCurrentIndex(self.scenario.count() - 1)

    def _choose_mesh(self) -> None:
        for file in QFileDialog.getOpenFileNames(self, "Meshes", filter="Meshes (*.obj *.stl *.ply *.glb *.off)")[0]:
            self._add_shape(file, chosen=True)
            self.shapes.scrollToBottom()

    def _choose_folder(self) -> None:
        self.out.setText(QFileDialog.getExistingDirectory(self, "Folder for the Clips") or self.out.text())

    def _preview(self) -> None:
        while (item := self.strips.takeAt(0)) and (widget := item.widget()):
            widget.deleteLater()
        shapes = self._chosen_shapes()
        self.make.setEnabled(bool(shapes))
        self.status.setText("Rendering a preview…" if shapes else "Choose at least one shape.")
        self._worker.cancel(self._job)
        if shapes:
            arguments = (self.scenario.currentData(), shapes[-1], self.seed.value(), self.vary.isChecked())
            self._run(Job(tasks.preview_stimuli, arguments, self._show_strips, self.status.setText))

    def _show_strips(self, strips: list[tuple[str, Image]]) -> None:
        for caption, rgb in strips:
            pixmap = QPixmap.fromImage(to_qimage(rgb))
            pixmap.setDevicePixelRatio(pixmap.width() / _STRIP_WIDTH)
            self.strips.addWidget(label(caption, "heading"))
            self.strips.addWidget(QLabel(pixmap=pixmap))

    def _make(self) -> None:
        out, first = Path(self.out.text()).expanduser(), self.seed.value()
        arguments = (
            self.scenario.currentData(),
            self._chosen_shapes(),
            range(first, first + self.seeds.value()),
            self.vary.isChecked(),
            out,
        )

        def set_busy(busy: bool) -> None:
            for widget in (self.make, self.scenario, self.shapes, self.seed, self.seeds, self.vary, self.out):
                widget.setEnabled(not busy)

        def end(error: str) -> None:
            self.status.setText(error)
            set_busy(False)
            if not error:
                self._bench.open([out])
                self.accept()

        set_busy(True)
        self.status.setText("Rendering the clips…")
        self._run(
            Job(tasks.make_stimuli, arguments, lambda shares: self.progress.setValue(round(100 * shares[-1])), end)
        )
