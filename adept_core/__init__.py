"""Everything in ADEPT Studio that works without a window. `analyze` is the way in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adept_core.analysis.pipeline import analyze, stream
    from adept_core.analysis.record import Analysis, FrameResult
    from adept_core.constraints.laws import Law
    from adept_core.constraints.learning import learn
    from adept_core.errors import InputError
    from adept_core.scene.belief import Prediction
    from adept_core.settings import Settings, load_settings

__all__ = [
    "Analysis",
    "FrameResult",
    "InputError",
    "Law",
    "Prediction",
    "Settings",
    "analyze",
    "learn",
    "load_settings",
    "stream",
]
_HOMES = {
    "analysis.pipeline": ("analyze", "stream"),
    "analysis.record": ("Analysis", "FrameResult"),
    "constraints.laws": ("Law",),
    "constraints.learning": ("learn",),
    "scene.belief": ("Prediction",),
    "errors": ("InputError",),
    "settings": ("Settings", "load_settings"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the window and `adept --help` need not wait for the model."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
