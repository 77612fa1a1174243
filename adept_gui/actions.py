"""The one table that makes the menus, the keys and the shortcut sheet."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMainWindow, QMenu, QWidget

from adept_gui.views.widgets import column, label, row


class Spec(NamedTuple):
    name: str
    text: str
    keys: str = ""
    tip: str = ""
    checkable: bool = False
    short: str = ""  # on a button


MENUS: dict[str, tuple[Spec | None, ...]] = {  # None is a separator
    "&File": (
        Spec("open_clips", "Open Clips…", "Ctrl+O"),
        Spec("open_folder", "Open Folder…", "Ctrl+Shift+O"),
        Spec("recent", "Open Recent"),
        Spec("open_demo", "Open the Demo"),
        Spec("close_all", "Close All Clips", "Ctrl+W"),
        None,
        Spec("export_figure", "Export Figure…", "Ctrl+E", "Frames, beliefs and the trace, as PNG, SVG or PDF"),
        Spec("export_film", "Export Film…", "Ctrl+Shift+E", "The three panes as an MP4"),
        Spec("export_tables", "Export Tables…", "", "The trace, objects and events as CSV"),
        None,
        Spec("load_settings", "Load Settings…"),
        Spec("save_settings", "Save Settings…"),
        Spec("make_stimuli", "Make Stimuli…", "Ctrl+N"),
        None,
        Spec("quit", "Quit", "Ctrl+Q"),
    ),
    "&Play": (
        Spec("play", "Play or Pause", "Space"),
        Spec("previous_frame", "Previous Frame", "Left"),
        Spec("next_frame", "Next Frame", "Right"),
        Spec("back", "Back Ten Frames", "Shift+Left"),
        Spec("forward", "Forward Ten Frames", "Shift+Right"),
        Spec("start", "First Frame", "Home"),
        Spec("end", "Last Frame", "End"),
        Spec("previous_event", "Previous Event or Bookmark", "P"),
        Spec("next_event", "Next Event or Bookmark", "N"),
        None,
        Spec("slower", "Slower", "["),
        Spec("faster", "Faster", "]"),
        Spec("loop", "Loop", "L", "Repeat the clip, or the range that Shift-dragging on the trace sets", True),
        Spec("loop_start", "Start the Loop Here", "I"),
        Spec("loop_end", "End the Loop Here", "O"),
        Spec("bookmark", "Bookmark This Frame", "B", short="Bookmark"),
    ),
    "&Compare": (
        Spec("previous_clip", "Previous Clip", "Up"),
        Spec("next_clip", "Next Clip", "Down"),
        None,
        Spec("compare_partner", "Compare with Its Pair", "C", "Put its control, or its surprise, below this clip"),
        Spec(
            "compare_truth",
            "Rerun on True States",
            "T",
            "Reason from the true states of what is in view, if the clip has them",
        ),
        Spec("compare_model", "Compare with Another Model"),
        Spec("stop_comparing", "Stop Comparing", "X", short="Close"),
    ),
    "&Overlays": (
        Spec("masks", "Masks", "1", "The outlines that the segmenter found", True),
        Spec("shapes", "Fitted Shapes", "2", "Cuboids fitted to screens, and boxes about whole objects", True),
        Spec("predicted", "Predicted Silhouettes", "3", "Where the model believes visible objects to be", True),
        Spec("ghosts", "Hidden Objects", "4", "Where it believes hidden objects to be", True),
        Spec("trails", "Trails", "5", "The last two seconds of each object's path", True),
        Spec("truth", "True States", "6", "The annotation, where the clip has one", True),
        Spec("error", "Prediction Errors", "9", "Where a compared baseline's prediction is wrong", True),
        None,
        Spec("nll", "−log p on the Trace", "7", "The paper's own measure of surprise", True),
        Spec("by_object", "Surprise by Object", "8", "", True),
    ),
    "&View": (
        Spec("orbit", "Orbit View", "Ctrl+1", "See the belief from the side", True, "Orbit"),
        Spec("camera", "Camera View", "Ctrl+2", "See the belief as the clip's camera does", True, "Camera"),
        Spec("top", "Top View", "Ctrl+3", "See the belief from above", True, "Top"),
        None,
        Spec("zoom_in", "Zoom In on the Trace", "="),
        Spec("zoom_out", "Zoom Out of the Trace", "-"),
        Spec("fit", "Fit the Video and Trace", "0"),
        None,
        Spec("left_panel", "Library Panel", "F8", "", True),
        Spec("right_panel", "Why Panel", "F9", "", True),
        Spec("dark", "Dark Theme", "Ctrl+D", "", True),
    ),
    "Foo&tage": (
        Spec("edit_profile", "Edit the Profile…", "Ctrl+P", "Set the floor, mask regions out, and adapt perception"),
        Spec("load_profile", "Load a Profile…"),
        Spec("drop_profile", "Use No Profile"),
        None,
        Spec("learn", "Learn from a Law…", "Ctrl+L", "Train a tracker with no labels"),
    ),
    "&Study": (
        Spec("new_study", "New Study…", "", "Design a study in which people rate clips"),
        Spec("open_study", "Open Study…", "", "Run participants, and compare them with the model"),
    ),
    "&Help": (Spec("shortcuts", "Keyboard Shortcuts", "F1"),),
}
_SHEET_COLUMNS = (("&File", "&Compare"), ("&Play", "Foo&tage"), ("&Overlays", "&View"))


def _native(keys: str) -> str:
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


def build_menus(window: QMainWindow) -> tuple[dict[str, QAction], dict[str, QMenu]]:
    actions, menus = {}, {}
    for title, specs in MENUS.items():
        menu = menus[title] = window.menuBar().addMenu(title)
        menu.setToolTipsVisible(True)
        for spec in specs:
            if spec is None:
                menu.addSeparator()
                continue
            action = actions[spec.name] = menu.addAction(spec.text)
            action.setShortcut(QKeySequence(spec.keys))
            action.setCheckable(spec.checkable)
            action.setIconText(spec.short or spec.text)
            action.setIconVisibleInMenu(False)
            action.setToolTip((spec.tip or spec.text) + f" ({_native(spec.keys)})" * bool(spec.keys))
    return actions, menus


def shortcut_sheet(parent: QWidget) -> QDialog:
    sheet, columns = QDialog(parent), []
    sheet.setWindowTitle("Keyboard Shortcuts")
    sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for titles in _SHEET_COLUMNS:
        grid = QGridLayout()
        grid.setHorizontalSpacing(18)
        for title in titles:
            grid.addWidget(label(title.replace("&", ""), "heading", wrap=False), grid.rowCount(), 0)
            for spec in MENUS[title]:
                if spec and spec.keys:
                    grid.addWidget(label(spec.text.rstrip("…"), wrap=False), line := grid.rowCount(), 0)
                    grid.addWidget(label(_native(spec.keys), "strong", wrap=False), line, 1)
        columns.append(column(None))
        columns[-1].insertLayout(0, grid)
    sheet.setLayout(row(*columns, margin=18, spacing=32))
    return sheet
