"""Every parameter of the model, to try on the open clip or to apply to all."""

from typing import Any

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from adept_core.errors import describe_invalid
from adept_core.settings import Settings
from adept_gui.models.bench import Bench
from adept_gui.views.widgets import button, column, label, row, tooltip

_DEFAULTS = Settings()
_HINT = "Click a value to change it. Only the reasoning is run again."


class SettingsPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.edited = bench.library.like.settings
        self.items: dict[tuple[str, ...], QTreeWidgetItem] = {}
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(12)
        self.tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.setColumnWidth(1, 58)
        self._grow(self.tree.invisibleRootItem(), self.edited, ())
        self.tree.expandItem(self.items["additions",])
        self.tree.itemClicked.connect(self._begin_edit)
        self.tree.itemChanged.connect(self._take_edit)
        self.filter = QLineEdit(placeholderText="Find a parameter", clearButtonEnabled=True)
        self.filter.setObjectName("field")
        self.filter.textChanged.connect(self._narrow)
        self.help = label(_HINT, "muted")
        self.try_button = button(
            "Try on this clip",
            "Run the open clip with these settings, below the current run",
            lambda: bench.compare_settings(self.edited),
        )
        self.apply_button = button("Apply to all", "Analyse every clip with these settings", self._apply)
        reset = button("Defaults", "Go back to the default values", lambda: self.show_settings(_DEFAULTS))
        self.setLayout(
            column(self.filter, self.tree, self.help, self.try_button, row(self.apply_button, reset), margin=6)
        )
        bench.opened.connect(self._enable)
        self.show_settings(self.edited)

    def _grow(self, parent: QTreeWidgetItem, section: BaseModel, place: tuple[str, ...]) -> None:
        for name, value in section:
            if name == "version":
                continue
            item = self.items[*place, name] = QTreeWidgetItem(parent, [name.replace("_", " ").capitalize()])
            about = value.__doc__ if isinstance(value, BaseModel) else type(section).model_fields[name].description
            item.setToolTip(0, tooltip(about or ""))
            item.setData(0, Qt.ItemDataRole.UserRole, about)
            if isinstance(value, BaseModel):
                self._grow(item, value, (*place, name))
            elif not isinstance(value, bool):
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)

    def show_settings(self, settings: Settings) -> None:
        """Values that differ from the defaults are bold."""
        self.edited = settings
        self.tree.blockSignals(True)
        for place, item in self.items.items():
            value: Any = settings
            default: Any = _DEFAULTS
            for name in place:
                value, default = getattr(value, name), getattr(default, name)
            if isinstance(value, bool):
                item.setCheckState(1, Qt.CheckState.Checked if value else Qt.CheckState.Unchecked)
            elif not isinstance(value, BaseModel):
                item.setText(1, f"{value:.12g}")
            font = QFont(self.font())
            font.setBold(value != default)
            item.setFont(0, font)
        self.tree.blockSignals(False)
        self._enable()

    def _enable(self) -> None:
        differs = self.edited != self._bench.library.like.settings
        self.try_button.setEnabled(differs and self._bench.main is not None)
        self.apply_button.setEnabled(differs)

    def _apply(self) -> None:
        self._bench.apply_settings(self.edited)
        self._enable()

    def _begin_edit(self, item: QTreeWidgetItem) -> None:
        self.help.setText(item.data(0, Qt.ItemDataRole.UserRole))
        if item.flags() & Qt.ItemFlag.ItemIsEditable:
            self.tree.editItem(item, 1)

    def _take_edit(self, item: QTreeWidgetItem) -> None:
        *sections, name = next(place for place, known in self.items.items() if known is item)
        tree = self.edited.model_dump()
        typed = item.flags() & Qt.ItemFlag.ItemIsEditable
        value = item.text(1) if typed else item.checkState(1) == Qt.CheckState.Checked
        (tree[sections[0]] if sections else tree)[name] = value
        try:
            self.edited = Settings.model_validate(tree)
        except ValidationError as error:
            self._bench.failed.emit(f"The setting was not changed. {describe_invalid(error)}")
        self.show_settings(self.edited)

    def _narrow(self, text: str) -> None:
        for item in reversed(self.items.values()):  # a section comes before its fields
            children = [item.child(k) for k in range(item.childCount())]
            about = f"{item.text(0)} {item.data(0, Qt.ItemDataRole.UserRole)}".casefold()
            item.setHidden(
                all(child and child.isHidden() for child in children) if children else text.casefold() not in about
            )
            item.setExpanded(bool(text) or item.isExpanded())
