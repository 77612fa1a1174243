"""Editing a study's design."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QWidget,
)

from adept_core.errors import InputError, describe_failure, describe_invalid
from adept_core.study.design import Design, Question, Texts
from adept_core.study.folder import Study, copy_in
from adept_gui.views.widgets import button, column, label, row, scrolling

_LONG_TEXTS = ("consent", "instructions", "debrief")
_NEVER_FROZEN = ("name", "experimenter_key")


def _lines(questions: tuple[Question, ...]) -> str:
    return "\n".join(" | ".join((question.text, *question.choices)) for question in questions)


class DesignTab(QWidget):
    saved = Signal(object)  # the Study
    failed = Signal(str)

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study, design = study, study.design
        self.fields: dict[str, Any] = {}
        self._readers: dict[tuple[str, ...], Callable[[], object]] = {}
        self._freezing: list[QWidget] = []
        self.practice = QListWidget()
        self.practice.addItems(design.practice_clips)
        self.questions = QPlainTextEdit(_lines(design.questions))
        self.questions.setPlaceholderText("One to a line, with any choices:\nYour age\nHandedness | left | right")
        practice = row(button("Add…", "", self._add_practice), button("Remove", "", self._remove_practice), None)
        self._freezing += [self.practice, self.questions, *(practice.itemAt(k).widget() for k in (0, 1))]  # type: ignore[union-attr,list-item]
        left = column(label("Procedure", "heading"), spacing=8, margin=10)
        left.addLayout(self._form(design, ()))
        left.addLayout(column(label("Practice clips", "heading"), self.practice, practice))
        left.addLayout(column(label("Optional questions", "heading"), self.questions, label("Exclusions", "heading")))
        left.addLayout(self._form(design.exclusions, ("exclusions",)))
        right = column(label("Texts, in any language", "heading"), margin=10)
        right.addLayout(self._form(design.texts, ("texts",)))
        self.state, self.save_button = label(tone="muted"), button("Save", "Write study.toml", self.save)
        (both := row(scrolling(left), scrolling(right))).setStretch(0, 2)
        both.setStretch(1, 3)
        (bottom := row(self.state, self.save_button, margin=6)).setStretch(0, 1)
        self.setLayout(column(both, bottom))
        self._as_shown = self._tree()

    def _form(self, section: BaseModel, place: tuple[str, ...]) -> QFormLayout:
        form = QFormLayout()
        for name, value in section:
            if not (about := type(section).model_fields[name].description):
                continue
            widget: Any
            if isinstance(value, bool):
                (widget := QCheckBox()).setChecked(value)
                read = widget.isChecked
            elif name in _LONG_TEXTS or (isinstance(section, Texts) and "\n" in value):
                (widget := QPlainTextEdit(value)).setMinimumHeight(130)
                read = widget.toPlainText
            elif isinstance(value, str):
                (widget := QLineEdit(value)).setCursorPosition(0)
                read = widget.text
            else:
                whole = type(section).model_fields[name].annotation is int
                widget = QDoubleSpinBox(decimals=0 if whole else 3, maximum=2**31, singleStep=1 if whole else 0.05)
                widget.setValue(value)
                read = widget.value
            form.addRow(about, widget)
            self.fields[name], self._readers[*place, name] = widget, read
            if name not in _NEVER_FROZEN and place != ("exclusions",):
                self._freezing.append(widget)
        return form

    def show_frozen(self, frozen: bool) -> None:
        for widget in self._freezing:
            widget.setEnabled(not frozen)
        when = "It has been frozen since" if frozen else "Pilots leave it open to change. It freezes at"
        self.state.setText(f"{len(self._study.groups)} groups. {when} the first real participant.")

    def _tree(self) -> dict[tuple[str, ...], object]:
        lines = ([part.strip() for part in line.split("|")] for line in self.questions.toPlainText().splitlines())
        return {place: read() for place, read in self._readers.items()} | {
            ("questions",): [{"text": text, "choices": choices} for text, *choices in lines if text],
            ("practice_clips",): [self.practice.item(k).text() for k in range(self.practice.count())],
        }

    def save(self) -> bool:
        """Only what was edited here is written, so other edits to the file stay."""
        shown = self._tree()
        if shown == self._as_shown:
            return True
        try:
            study = Study.open(self._study.folder)
            tree = study.design.model_dump()
            for (*sections, name), value in shown.items():
                if value != self._as_shown[*sections, name]:
                    (tree[sections[0]] if sections else tree)[name] = value
            self._study = study.redesigned(Design.model_validate(tree))
        except (InputError, OSError, ValidationError) as error:
            cause = describe_invalid(error) if isinstance(error, ValidationError) else describe_failure(error)
            self.failed.emit(f"The design was not saved. {cause}")
            return False
        self._as_shown = shown
        self.saved.emit(self._study)
        return True

    def _add_practice(self) -> None:
        files = [Path(file) for file in QFileDialog.getOpenFileNames(self, "Practice Clips")[0]]
        try:
            self.practice.addItems([place for _, place in copy_in(self._study.folder, files)])
        except OSError as error:
            self.failed.emit(describe_failure(error))

    def _remove_practice(self) -> None:
        self.practice.takeItem(self.practice.currentRow())
