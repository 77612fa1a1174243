"""Commands that ask the user something first. The acting itself is left to the bench and to `adept_core`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMenu

from adept_core.analysis.models import model_names
from adept_core.clips.clip import VIDEO_SUFFIXES, clip_name
from adept_core.errors import InputError, describe_failure
from adept_core.files import RESOURCES, write_whole
from adept_core.scene.profile import SUFFIX, read_profile
from adept_core.settings import load_settings
from adept_gui import tasks
from adept_gui.models.bench import Bench
from adept_gui.models.worker import Job
from adept_gui.views.settings_panel import SettingsPanel
lazy from adept_core.study.folder import Study
lazy from adept_gui.learning.law_dialog import LawDialog
lazy from adept_gui.learning.profile_dialog import ProfileDialog
lazy from adept_gui.study.new_dialog import NewStudyDialog
lazy from adept_gui.study.window import StudyWindow
lazy from adept_gui.views.stimuli_dialog import StimuliDialog

DEMO = RESOURCES / "demo"
_MOST_RECENT = 10
_FIGURES = {"PNG image (*.png)": ".png", "SVG drawing (*.svg)": ".svg", "PDF document (*.pdf)": ".pdf"}
_TOML = {"Settings (*.toml)": ".toml"}


class Commands:
    def __init__(self, window: QMainWindow, bench: Bench, store: QSettings) -> None:
        self._window, self._bench, self._store = window, bench, store

    @property
    def recent(self) -> list[Path]:
        stored = self._store.value("recent", [], list)
        return [Path(path) for path in stored] if isinstance(stored, list) else []

    def open_paths(self, paths: list[Path]) -> None:
        if not paths:
            return
        if DEMO not in paths:
            if all(clip.is_relative_to(DEMO) for clip in self._bench.library.rows):
                self._bench.clear()  # the demo makes way for the user's own clips
            recent = dict.fromkeys([path.absolute() for path in paths] + self.recent)
            self._store.setValue("recent", [str(path) for path in recent][:_MOST_RECENT])
        self._bench.open(paths)

    def _start_folder(self) -> str:
        return str(self.recent[0].parent) if self.recent else ""

    def open_clips(self) -> None:
        videos = f"Videos ({' '.join(f'*{suffix}' for suffix in sorted(VIDEO_SUFFIXES))});;All files (*)"
        self.open_paths(
            [
                Path(file)
                for file in QFileDialog.getOpenFileNames(self._window, "Open Clips", self._start_folder(), videos)[0]
            ]
        )

    def open_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Open a Folder", self._start_folder()):
            self.open_paths([Path(folder)])

    def _ask_where(self, title: str, name: str, kinds: dict[str, str]) -> Path | None:
        dialog = QFileDialog(self._window, title, str(self._store.value("exports", "")), ";;".join(kinds))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # The dialog adds the suffix itself, so that it can warn before replacing a file.
        dialog.setDefaultSuffix(next(iter(kinds.values())))
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds[kind]))
        dialog.selectFile(name.replace(".", "_"))
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        if path:
            self._store.setValue("exports", str(path.parent))
        return path

    def _open_name(self) -> str:
        return clip_name(self._bench.main.request.clip) if self._bench.main else ""

    def export_figure(self) -> None:
        self.export(self._ask_where("Export a Figure", self._open_name(), _FIGURES))

    def export_film(self) -> None:
        self.export(self._ask_where("Export a Film", f"{self._open_name()}-analysis", {"MP4 video (*.mp4)": ".mp4"}))

    def export_tables(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self._window, "Export Tables into a Folder", str(self._store.value("exports", ""))
        ):
            self.export(Path(folder) / self._open_name().replace(".", "_"))

    def export(self, out: Path | None) -> None:
        if not out or not self._bench.main:
            return
        status = self._window.statusBar()

        def end(error: str) -> None:
            status.showMessage("" if error else f"Wrote {out}")
            if error:
                self._bench.failed.emit(error)

        def show(shares: list[float]) -> None:
            status.showMessage(f"Exporting {out.name}… {shares[-1]:.0%}")

        show([0])
        self._bench.chores.submit(Job(tasks.export, (self._bench.main.request, out, self._bench.layers), show, end))

    def load_settings(self, panel: SettingsPanel) -> None:
        if file := QFileDialog.getOpenFileName(self._window, "Load Settings", filter=next(iter(_TOML)))[0]:
            try:
                panel.show_settings(load_settings(Path(file)))
                self._bench.apply_settings(panel.edited)
            except InputError as error:
                self._bench.failed.emit(str(error))

    def save_settings(self, panel: SettingsPanel) -> None:
        if path := self._ask_where("Save Settings", "settings", _TOML):
            try:
                write_whole(path, panel.edited.to_toml().encode())
            except OSError as error:
                self._bench.failed.emit(describe_failure(error))

    def make_stimuli(self) -> None:
        StimuliDialog(self._bench, self._window).open()

    def new_study(self) -> None:
        folders = (path for path in self.recent[:1] if path.is_dir() and self._bench.library.rows)
        dialog = NewStudyDialog(self._window, next(folders, None))
        dialog.made.connect(self.show_study)
        dialog.open()

    def open_study(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self._window, "Open a Study", str(self._store.value("study", ""))
        ):
            self.show_study(Path(folder))

    def show_study(self, folder: Path) -> None:
        try:
            StudyWindow(Study.open(folder), self._bench, self._window).show()
            self._store.setValue("study", str(folder))
        except (InputError, OSError) as error:
            self._bench.failed.emit(describe_failure(error))

    def edit_profile(self) -> None:
        try:
            if take := self._bench.main:
                ProfileDialog(self._bench, take, self._window).open()
        except InputError as error:
            self._bench.failed.emit(str(error))

    def load_profile(self) -> None:
        if file := QFileDialog.getOpenFileName(self._window, "Load a Profile", self._start_folder(), f"*{SUFFIX}")[0]:
            self.use_profile(Path(file))

    def use_profile(self, path: Path | None) -> None:
        try:
            if path:
                read_profile(path)
            self._bench.analyse_like(replace(self._bench.library.like, profile=path))
        except InputError as error:
            self._bench.failed.emit(str(error))

    def learn(self) -> None:
        LawDialog(self._bench, self._window).show()

    def offer_models(self, menu: QMenu) -> None:
        def from_file() -> None:
            kinds = "Traces and trackers (*.csv *.tsv *.tracker)"
            if file := QFileDialog.getOpenFileName(self._window, "Another Model", self._start_folder(), kinds)[0]:
                self._bench.compare_with_model(file)

        menu.clear()
        for name in model_names()[1:]:
            menu.addAction(name.replace("&", "&&"), partial(self._bench.compare_with_model, name))
        menu.addAction("From a File…", from_file)
