"""Whether a window can open at all."""

import os
import sys


def require_display() -> None:
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & os.environ.keys():
        sys.exit("There is no display to open the window on. `adept analyze` works without one.")
