"""The main window. It only assembles the models, views and actions."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QSplitter, QTabWidget, QToolButton, QWidget

from adept_core.analysis.overlays import Layer
from adept_core.files import RESOURCES
from adept_gui.actions import build_menus, shortcut_sheet
from adept_gui.commands import DEMO, Commands
from adept_gui.models.bench import COMPARED, MAIN, Bench
from adept_gui.views.belief_pane import VIEWS
from adept_gui.views.library_panel import LibraryPanel
from adept_gui.views.notes_panel import NotesPanel
from adept_gui.views.results_panel import ResultsPanel
from adept_gui.views.settings_panel import SettingsPanel
from adept_gui.views.stage import Stage
from adept_gui.views.theme import apply_theme
from adept_gui.views.timeline import Timeline
from adept_gui.views.transport import Transport
from adept_gui.views.why_panel import WhyPanel
from adept_gui.views.widgets import Banner, column, label, panel, tool_button

_SIZE = (1500, 860)
_REMEMBERED = (*Layer, "nll", "by_object", "left_panel", "right_panel", "dark")


def _tabs(**pages: QWidget) -> QTabWidget:
    tabs = QTabWidget(documentMode=True, usesScrollButtons=False)
    tabs.tabBar().setDrawBase(False)
    tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
    for title, page in pages.items():
        tabs.addTab(page, title)
    return tabs


def _splitter(orientation: Qt.Orientation, sizes: list[int], stretch: int, *parts: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=6)
    for part in parts:
        splitter.addWidget(part)
    splitter.setStretchFactor(stretch, 1)
    splitter.setSizes(sizes)
    return splitter


class MainWindow(QMainWindow):
    def __init__(self, fps: float | None = None) -> None:
        super().__init__()
        self.setWindowTitle("ADEPT Studio")
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        self.setAcceptDrops(True)
        self._store = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "adept-studio", "window")
        # Left to itself, Python may collect a Qt object in a background thread, which crashes.
        self._collector = GarbageCollector(interval=0.25)
        self.bench = Bench(fps)
        self.commands = Commands(self, self.bench, self._store)
        self.acts, menus = build_menus(self)
        self._recall_switches()
        apply_theme(self.acts["dark"].isChecked())
        self._assemble(menus["&Overlays"])
        self._connect()
        self._recall_layout()
        self._enable_actions()
        self._show_comparison()

    def _assemble(self, overlays: QMenu) -> None:
        bench, acts = self.bench, self.acts
        overlay_button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        overlay_button.setText("Overlays ▾")
        overlay_button.setMenu(overlays)
        self.stages = [Stage(bench, MAIN, [overlay_button, *(tool_button(acts[view]) for view in VIEWS)])]
        self.stages.append(Stage(bench, COMPARED, [tool_button(acts["stop_comparing"])]))
        self.timeline, self.transport, self.banner = Timeline(bench), Transport(bench, acts), Banner()
        self.library, self.results = LibraryPanel(bench), ResultsPanel(bench)
        self.why, self.notes, self.settings = WhyPanel(bench, acts), NotesPanel(bench), SettingsPanel(bench)
        self.left = _tabs(Library=self.library, Results=self.results)
        self.right = _tabs(Why=self.why, Notes=self.notes, Settings=self.settings)
        (lower := column(self.transport, self.timeline, spacing=3)).setStretch(1, 1)
        middle = _splitter(Qt.Orientation.Vertical, [500, 290], 0, panel(column(*self.stages)), panel(lower))
        middle.setStretchFactor(0, 3)
        middle.setStretchFactor(1, 1)
        whole = _splitter(Qt.Orientation.Horizontal, [290, 950, 260], 1, self.left, middle, self.right)
        self._splitters = {"middle": middle, "whole": whole, "panes": self.stages[MAIN].panes}
        (layout := column(self.banner, whole, margin=4)).setStretch(1, 1)
        self.setCentralWidget(panel(layout))
        self._profile = label(tone="muted", wrap=False)
        self.statusBar().addPermanentWidget(self._profile)
        self.statusBar().setSizeGripEnabled(False)
        self.stages[MAIN].video.setFocus()

    def _connect(self) -> None:
        bench, playhead, commands, acts = self.bench, self.bench.playhead, self.commands, self.acts
        handlers: dict[str, Callable[[], object]] = {
            "open_clips": commands.open_clips,
            "open_folder": commands.open_folder,
            "open_demo": lambda: commands.open_paths([DEMO]),
            "close_all": bench.clear,
            "export_figure": commands.export_figure,
            "export_film": commands.export_film,
            "export_tables": commands.export_tables,
            "load_settings": lambda: commands.load_settings(self.settings),
            "save_settings": lambda: commands.save_settings(self.settings),
            "make_stimuli": commands.make_stimuli,
            "edit_profile": commands.edit_profile,
            "load_profile": commands.load_profile,
            "drop_profile": lambda: commands.use_profile(None),
            "learn": commands.learn,
            "new_study": commands.new_study,
            "open_study": commands.open_study,
            "quit": self.close,
            "play": lambda: playhead.set_playing(not playhead.playing),
            "previous_frame": partial(playhead.step, -1),
            "next_frame": partial(playhead.step, 1),
            "back": partial(playhead.step, -10),
            "forward": partial(playhead.step, 10),
            "start": lambda: playhead.step(-playhead.frame),
            "end": lambda: playhead.step(playhead.last),
            "previous_event": partial(bench.step_event, -1),
            "next_event": partial(bench.step_event, 1),
            "slower": partial(playhead.change_speed, -1),
            "faster": partial(playhead.change_speed, 1),
            "loop": lambda: playhead.set_loop(None if playhead.loop else (0, playhead.last)),
            "loop_start": lambda: playhead.set_loop(
                (playhead.frame, playhead.loop[1] if playhead.loop else playhead.last)
            ),
            "loop_end": lambda: playhead.set_loop((playhead.loop[0] if playhead.loop else 0, playhead.frame)),
            "bookmark": self._bookmark,
            "previous_clip": partial(self.library.step, -1),
            "next_clip": partial(self.library.step, 1),
            "compare_partner": bench.compare_with_partner,
            "compare_truth": bench.compare_with_truth,
            "stop_comparing": partial(bench.compare, None),
            "zoom_in": partial(self.timeline.zoom, 1.5),
            "zoom_out": partial(self.timeline.zoom, 1 / 1.5),
            "fit": self._fit,
            "dark": lambda: apply_theme(acts["dark"].isChecked()),
            "shortcuts": lambda: shortcut_sheet(self).show(),
            **dict.fromkeys(VIEWS, self._set_view),
            **dict.fromkeys((*Layer, "nll", "by_object", "left_panel", "right_panel"), self._apply_switches),
        }
        for name, handler in handlers.items():
            acts[name].triggered.connect(lambda _=False, act=handler: act())
        self._views = QActionGroup(self)
        for view in VIEWS:
            self._views.addAction(acts[view]).setChecked(view == VIEWS[0])
        self._recent = QMenu(self)
        self._recent.aboutToShow.connect(self._list_recent)
        acts["recent"].setMenu(self._recent)
        models = QMenu(self)
        models.aboutToShow.connect(lambda: commands.offer_models(models))
        acts["compare_model"].setMenu(models)
        bench.failed.connect(self.banner.add)
        bench.opened.connect(self._show_comparison)
        for signal in (bench.opened, bench.updated):
            signal.connect(self._enable_actions)
        self._apply_switches()

    def _recall_switches(self) -> None:
        on = {*self.bench.layers, "nll", "left_panel", "right_panel"}
        if QGuiApplication.styleHints().colorScheme() != Qt.ColorScheme.Light:
            on.add("dark")
        for name in _REMEMBERED:
            self.acts[name].setChecked(bool(self._store.value(f"switches/{name}", name in on, bool)))

    def _recall_layout(self) -> None:
        screen = self.screen().availableSize()
        self.resize(min(_SIZE[0], screen.width()), min(_SIZE[1], screen.height()))
        if isinstance(geometry := self._store.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        for name, splitter in self._splitters.items():
            if isinstance(state := self._store.value(f"splitters/{name}"), QByteArray):
                splitter.restoreState(state)

    def _apply_switches(self) -> None:
        on = {name for name in _REMEMBERED if self.acts[name].isChecked()}
        self.left.setVisible("left_panel" in on)
        self.right.setVisible("right_panel" in on)
        self.timeline.set_options("nll" in on, "by_object" in on)
        self.bench.set_layers({layer for layer in Layer if layer in on})

    def _set_view(self) -> None:
        for stage in self.stages:
            stage.belief.set_view(next(view for view in VIEWS if self.acts[view].isChecked()))

    def _fit(self) -> None:
        self.timeline.fit()
        for stage in self.stages:
            stage.video.fit()

    def _bookmark(self) -> None:
        self.acts["right_panel"].setChecked(True)
        self._apply_switches()
        self.right.setCurrentWidget(self.notes)
        self.notes.add_bookmark()

    def _show_comparison(self) -> None:
        self.stages[COMPARED].setVisible(self.bench.takes[COMPARED] is not None)

    def _enable_actions(self) -> None:
        main, acts = self.bench.main, self.acts
        for name in (
            "export_figure",
            "export_film",
            "export_tables",
            "edit_profile",
            "compare_model",
            "play",
            "loop",
            "loop_start",
            "loop_end",
        ):
            acts[name].setEnabled(bool(main and main.film.times_s))
        profile = self.bench.library.like.profile
        acts["drop_profile"].setEnabled(profile is not None)
        self._profile.setText(f"Profile: {profile.name}" if profile else "")
        acts["bookmark"].setEnabled(bool(main and main.bookmarks))
        acts["compare_truth"].setEnabled(bool(main and main.truth))
        acts["compare_partner"].setEnabled(bool(main and self.bench.library.partner(main.request.clip)))
        acts["stop_comparing"].setEnabled(self.bench.takes[COMPARED] is not None)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self.commands.recent:
            self._recent.addAction(str(path).replace("&", "&&"), partial(self.commands.open_paths, [path]))
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.commands.open_paths([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        question = "An export is still running. Quit without it?"
        if (
            not self.bench.chores.idle
            and QMessageBox.question(self, "ADEPT Studio", question) != QMessageBox.StandardButton.Yes
        ):
            event.ignore()
            return
        if not all(window.close() for window in self.findChildren(QMainWindow)):
            event.ignore()
            return
        self._store.setValue("geometry", self.saveGeometry())
        for name, splitter in self._splitters.items():
            self._store.setValue(f"splitters/{name}", splitter.saveState())
        for name in _REMEMBERED:
            self._store.setValue(f"switches/{name}", self.acts[name].isChecked())
        self.library.stop()
        self.results.stop()
        self.bench.close()
        self._collector.timer.stop()
        gc.enable()
