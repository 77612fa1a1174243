"""Starting the application. The worker process imports this too, so Qt is imported only when needed."""

import argparse
import gc
import signal
import sys
from pathlib import Path

lazy from PySide6.QtCore import QTimer
lazy from PySide6.QtWidgets import QApplication

from adept_gui.display import require_display
lazy from adept_core.errors import describe_failure
lazy from adept_gui.commands import DEMO
lazy from adept_gui.window import MainWindow


def create_window(fps: float | None) -> tuple[QApplication, MainWindow]:
    application = QApplication(sys.argv[:1])
    window = MainWindow(fps)

    def show_error(kind: type[BaseException], error: BaseException, trace: object) -> None:
        sys.__excepthook__(kind, error, error.__traceback__)
        if isinstance(error, Exception):
            window.bench.failed.emit(describe_failure(error))

    sys.excepthook = show_error
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the worker ends when its pipe closes
    # Or a decoding or scanning thread holds up each of the many small calls that a repaint makes.
    sys.setswitchinterval(0.0001)
    gc.freeze()  # collections need not walk the imported modules, which would stall the event loop
    window.show()
    for stage in window.stages:
        stage.belief.warm_up()
    window.bench.worker.start()
    return application, window


def main() -> None:
    parser = argparse.ArgumentParser(description="Watch a model of intuitive physics watch a video.")
    parser.add_argument("clips", nargs="*", type=Path, metavar="CLIP|FOLDER", help="with none, the demo clips open")
    parser.add_argument("--fps", type=float, help="frame rate of image folders (default: 25)")
    arguments = parser.parse_args()
    require_display()

    application, window = create_window(arguments.fps)
    QTimer.singleShot(0, lambda: window.commands.open_paths(arguments.clips or [DEMO]))
    sys.exit(application.exec())
