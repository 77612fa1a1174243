"""Naming the columns of measures that were collected elsewhere."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from adept_core.study.intake import Columns
from adept_gui.views.widgets import label

_FIELDS = (
    ("Clip", "stimulus", ""),
    ("Measure (higher is more surprised)", "response", ""),
    ("Participant", "participant", "none: each file is one participant"),
    ("Response time", "", "none"),
)


class ImportDialog(QDialog):
    def __init__(self, parent: QWidget, files: list[Path]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import Measures")
        self.names = [QLineEdit(default, placeholderText=hint) for _, default, hint in _FIELDS]
        self.seconds, self.sample = QCheckBox("Response times are in seconds"), QLineEdit("imported")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(label(f"Name the columns of {files[0].name}" + f" and {len(files) - 1} more" * (len(files) > 1)))
        for (title, _, _), field in zip(_FIELDS, self.names, strict=True):
            form.addRow(title, field)
        form.addRow("", self.seconds)
        form.addRow("Add them to the sample", self.sample)
        form.addRow(buttons)
        self.setMinimumWidth(520)

    @property
    def columns(self) -> Columns:
        clip, value, participant, rt = (field.text() for field in self.names)
        return Columns(clip, value, participant, rt, self.seconds.isChecked())
