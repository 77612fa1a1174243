"""One study's window. Whatever takes time is a task of its own worker."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QProcess, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QInputDialog,
    QMainWindow,
    QMessageBox,
    QPushButton,
    QTabWidget,
    QWidget,
)

from adept_core.analysis.models import model_names
from adept_core.study.folder import Study
from adept_core.study.store import Person
from adept_gui import study_tasks
from adept_gui.models.bench import Bench
from adept_gui.models.worker import Job, Worker
from adept_gui.study.design_tab import DesignTab
from adept_gui.study.import_dialog import ImportDialog
from adept_gui.study.results_tab import ResultsTab
from adept_gui.study_tasks import Roster, Shown
from adept_gui.tasks import Task
from adept_gui.views.widgets import Banner, add_row, button, column, label, panel, row, table

_YES = QMessageBox.StandardButton.Yes


class StudyWindow(QMainWindow):
    def __init__(self, study: Study, bench: Bench, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._study, self._bench, self.worker = study, bench, Worker()
        self._people: list[Person] = []
        self._score_files: list[Path] = []
        self._results_job: Job | None = None
        self.desk = QProcess(self)
        self.desk.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedChannels)
        self.desk.stateChanged.connect(self._follow_desk)
        self.banner, self.design, self.results = Banner(), DesignTab(study), ResultsTab()
        self.people, self.sample = table("Participant", "Status", "Ratings", "Started", "Excluded"), QComboBox()
        self.sample.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.sample.setPlaceholderText("none yet")
        self.sample.activated.connect(self.refresh)
        self.design.failed.connect(self.banner.add)
        self.design.saved.connect(self._redesigned)
        self.results.clip_chosen.connect(self._open_clip)
        self.buttons: dict[str, QPushButton] = {}
        self._assemble()
        self.resize(min(1180, self.screen().availableSize().width()), min(720, self.screen().availableSize().height()))
        self._redesigned(study)

    def _button(self, text: str, tip: str, act: Callable[[], object]) -> QPushButton:
        self.buttons[text] = button(text, tip, lambda: self.design.save() and act())
        return self.buttons[text]

    def _assemble(self) -> None:
        intake = row(
            self._button("Simulate…", "Try the design and its analysis on simulated raters", self._simulate),
            self._button("Import…", "Ratings or looking times from elsewhere", self._import),
            self._button("Merge a Copy…", "Add the participants of a copy that ran on another computer", self._merge),
            None,
            self._button("Exclude…", "Leave the chosen participant out of the results, or back in", self._exclude),
            self._button("Erase…", "Erase the chosen participant for good", self._erase),
        )
        self.all_models = QCheckBox("Baselines and plug-ins too")
        self.all_models.toggled.connect(self.refresh)
        output = row(
            self.all_models,
            self._button("Add a Model's Scores…", "A JSON or CSV file of another model's scores", self._add_scores),
            None,
            self._button("Write Report…", "A web page, the figure and tables", self._report),
            self._button("Export Ratings…", "Psych-DS, and a workbook for Excel", self._export),
            margin=10,
        )
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.addTab(self.design, "Design")
        self.tabs.addTab(panel(column(self.people, intake, margin=10)), "Participants")
        self.tabs.addTab(panel(column(self.results, output, spacing=0)), "Results")
        self.tabs.currentChanged.connect(self._change_tab)
        run = self._button("Run Participants…", "Open the session window. Analyses pause meanwhile", self._run)
        self.tabs.setCornerWidget(panel(row(label("Sample", "muted", wrap=False), self.sample, run, margin=2)))
        (layout := column(self.banner, self.tabs, margin=4)).setStretch(1, 1)
        self.setCentralWidget(panel(layout))
        self.statusBar().setSizeGripEnabled(False)

    def _change_tab(self) -> None:
        self.design.save()
        self.refresh()

    def _redesigned(self, study: Study) -> None:
        self._study = study
        self.setWindowTitle(f"{study.design.name} - ADEPT Studio")
        self.refresh()

    def _submit(
        self, task: Callable[..., Task], *arguments: object, then: Callable[[str], object] | None = None
    ) -> Job:
        def end(error: str) -> None:
            if error:
                self.statusBar().clearMessage()
                self.banner.add(error)

        return self.worker.submit(Job(task, (self._study.folder, *arguments), self._receive, then or end))

    def _change(self, task: Callable[..., Task], *arguments: object) -> None:
        self.worker.cancel(self._results_job)
        self._submit(task, *arguments)
        self.refresh()

    def refresh(self) -> None:
        self.worker.cancel(self._results_job)
        self._submit(study_tasks.roster, self._chosen_sample())
        if self.tabs.currentIndex() == self.tabs.count() - 1:
            self._results_job = self._submit(study_tasks.results, *self._result_arguments())

    def _chosen_sample(self) -> str | None:
        return self.sample.currentText() or None

    def _result_arguments(self) -> tuple[object, ...]:
        models = model_names()[: None if self.all_models.isChecked() else 1]
        return self._chosen_sample(), self._bench.library.like, models, self._score_files

    def _receive(self, items: list[Any]) -> None:
        for item in items:
            if isinstance(item, Roster):
                self._show_roster(item)
            elif isinstance(item, Shown):
                self.results.show_results(*item)
            elif item is not None:
                self.statusBar().showMessage(item)

    def _show_roster(self, roster: Roster) -> None:
        self.design.show_frozen(roster.frozen)
        self.sample.clear()
        self.sample.addItems(roster.samples)
        self.sample.setCurrentIndex(self.sample.findText(roster.sample))
        self.people.clear()
        self._people = [person for person, _, _ in roster.people]
        for person, rated, excluded in roster.people:
            add_row(self.people, excluded, person.participant, person.status, str(rated), person.started[:10], excluded)
        if not roster.people:
            self.results.clear("No ratings yet. Run or simulate participants, or import measures.")
        for name in ("Exclude…", "Erase…", "Write Report…", "Export Ratings…"):
            self.buttons[name].setEnabled(bool(roster.people))

    def _run(self) -> None:
        self.desk.start(sys.executable, ["-m", "adept_gui.session", str(self._study.folder)])

    def _follow_desk(self, state: QProcess.ProcessState) -> None:
        running = state != QProcess.ProcessState.NotRunning
        Worker.hold_all(running)
        self.tabs.setEnabled(not running)
        self.statusBar().showMessage("Analyses are paused until the session window is closed." * running)
        if not running:
            self.sample.clear()
            self.refresh()

    def _simulate(self) -> None:
        count, accepted = QInputDialog.getInt(
            self, "Simulate", "Simulated raters, in place of earlier ones:", 60, 0, 20_000
        )
        if accepted:
            self._change(study_tasks.simulate, count)

    def _import(self) -> None:
        names = QFileDialog.getOpenFileNames(self, "Import Measures", filter="Tables (*.csv *.tsv *.txt)")[0]
        if (files := [Path(name) for name in names]) and (dialog := ImportDialog(self, files)).exec():
            self._change(study_tasks.import_measures, files, dialog.columns, dialog.sample.text())

    def _merge(self) -> None:
        def ask_to_rename(error: str) -> None:
            if error.endswith("with renaming.") and self._confirm(f"{error}\n\nAdd a number to those IDs?"):
                self._change(study_tasks.merge, Path(copy), True)
            elif error:
                self.banner.add(error)

        if copy := QFileDialog.getExistingDirectory(self, "A Copy of This Study"):
            self._submit(study_tasks.merge, Path(copy), False, then=ask_to_rename)
            self.refresh()

    def _confirm(self, question: str) -> bool:
        box = QMessageBox(
            QMessageBox.Icon.Warning, "ADEPT Studio", question, _YES | QMessageBox.StandardButton.No, self
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDefaultButton(QMessageBox.StandardButton.No)
        return box.exec() == _YES

    def _chosen_person(self) -> Person | None:
        if chosen := self.people.selectedItems():
            return self._people[self.people.indexOfTopLevelItem(chosen[0])]
        self.statusBar().showMessage("Click a participant first.")
        return None

    def _exclude(self) -> None:
        if person := self._chosen_person():
            reason, accepted = QInputDialog.getText(self, "Exclude", "Reason (none to include):", text=person.excluded)
            if accepted:
                self._change(study_tasks.exclude, person.uid, reason.strip())

    def _erase(self) -> None:
        warning = "and all their ratings for good? Earlier exports and other copies of the study keep them."
        if (person := self._chosen_person()) and self._confirm(f"Erase {person.participant} {warning}"):
            self._change(study_tasks.erase, person.uid)

    def _add_scores(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "A Model's Scores", filter="Scores (*.json *.csv)")[0]:
            self._score_files = [*(kept for kept in self._score_files if kept != Path(file)), Path(file)]
            self.refresh()

    def _report(self) -> None:
        if out := QFileDialog.getExistingDirectory(self, "Folder for the Report"):
            self._submit(study_tasks.results, *self._result_arguments(), Path(out))

    def _export(self) -> None:
        if out := QFileDialog.getExistingDirectory(self, "Folder for the Ratings"):
            self._submit(study_tasks.export, self._chosen_sample(), Path(out))

    def _open_clip(self, clip: str) -> None:
        self._bench.open([self._study.folder], first=self._study.folder / clip)
        if workbench := self.parentWidget():
            workbench.raise_()
            workbench.activateWindow()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.desk.state() != QProcess.ProcessState.NotRunning:  # closing would end it
            self.banner.add("Close the session window first.")
            event.ignore()
        elif self.design.save() or self._confirm("The design cannot be saved. Close without your changes?"):
            self.worker.close()
        else:
            event.ignore()
