"""Everything in ADEPT Studio that works without a window. `analyze` is the way in."""

lazy from adept_core.analysis.pipeline import analyze, stream
lazy from adept_core.analysis.record import Analysis, FrameResult
lazy from adept_core.constraints.laws import Law
lazy from adept_core.constraints.learning import learn
lazy from adept_core.errors import InputError
lazy from adept_core.scene.belief import Prediction
lazy from adept_core.settings import Settings, load_settings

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
