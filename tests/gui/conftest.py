import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from adept_gui.window import MainWindow


@pytest.fixture
def new_window(qtbot, tmp_path):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))

    def make():
        window = MainWindow()
        qtbot.addWidget(window, before_close_func=lambda window: window.bench.chores.close())
        with qtbot.waitExposed(window):
            window.show()
        window.activateWindow()
        qtbot.waitUntil(lambda: QApplication.activeWindow() is window)
        return window

    return make


@pytest.fixture
def window(new_window):
    return new_window()


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=240_000)


@pytest.fixture
def settled(until):
    """Wait until the takes on a window's bench are wholly analysed and read."""

    def done(take):
        return take.finished and (take.error or (take.bookmarks and len(take.film.times_s) == len(take.results)))

    def wait(window):
        until(lambda: window.bench.main and all(done(take) for take in window.bench.takes if take))
        window.bench.updated.emit()

    return wait
