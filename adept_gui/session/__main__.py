"""python -m adept_gui.session STUDY"""

import gc
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from adept_gui.display import require_display
from adept_gui.session.desk import Desk
from adept_gui.views.theme import apply_theme

if __name__ == "__main__":
    require_display()
    application = QApplication(sys.argv[:1])
    apply_theme(dark=False)
    gc.freeze()
    gc.disable()  # Qt objects must not be freed in the decoding thread
    collector = QTimer(interval=5000)
    collector.timeout.connect(gc.collect)
    collector.start()
    desk = Desk(Path(sys.argv[1]))
    desk.show()
    sys.exit(application.exec())
