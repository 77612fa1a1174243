"""Surprise models by name: ours, the baselines, other packages' plug-ins, and traces that were computed elsewhere."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib.metadata import EntryPoint, entry_points
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from adept_core.clips.clip import clip_name
from adept_core.clips.manifest import clip_key
from adept_core.errors import InputError
from adept_core.scene.belief import Belief, Prediction
from adept_core.settings import Settings
from adept_core.tables import read_numbers, read_table
lazy from adept_core.baselines.predictor import Predictor
lazy from adept_core.constraints.tracker import Tracker
lazy from adept_core.reasoning.reasoner import Reasoner

ADEPT, BASELINES = "adept", ("encoder-decoder", "gan", "lstm")
ENTRY_POINTS = "adept_studio.models"
BASELINE_FOLDER = "baselines"  # within a folder of weights

# It is made for one clip, and called with each Frame in turn; or with each Observation, if it has `perceives = True`.
SurpriseModel = Callable[[Any], float | Prediction | Belief]


@cache
def _plug_ins() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}


def model_names() -> list[str]:
    return list(dict.fromkeys([ADEPT, *BASELINES, *sorted(_plug_ins())]))


def is_traces(model: str) -> bool:
    return Path(model).suffix.lower() in (".csv", ".tsv", ".txt")


def _is_tracker(model: str) -> bool:
    return Path(model).suffix == ".tracker"


def model_title(model: str) -> str:
    return Path(model).stem if is_traces(model) or _is_tracker(model) else model


def check_model(model: str) -> str:
    if is_traces(model):
        _traces(Path(model))
    elif model.casefold() in (ADEPT, *BASELINES):
        return model.casefold()
    elif model not in _plug_ins() and not (_is_tracker(model) and Path(model).is_file()):
        raise InputError(
            f"there is no model named {model}; use {', '.join(model_names())}, a CSV of traces or a tracker"
        )
    return model


def _plug_in(model: str) -> Any:
    try:
        return _plug_ins()[check_model(model)].load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"the plug-in model {model} cannot be loaded: {error}") from error


def model_identity(model: str, clip: Path, weights: Path) -> tuple[object, list[Path]]:
    """What a model's results depend on, besides the clip's content, the settings and this program; and which files."""
    if is_traces(model) or _is_tracker(model):
        return clip_name(clip), [Path(model)]
    if model in (ADEPT, *BASELINES):
        return model, [] if model == ADEPT else sorted((weights / BASELINE_FOLDER).glob("*.safetensors"))
    source, package = inspect.getfile(_plug_in(model)), _plug_ins()[model].dist
    return (model, package and package.version), [Path(source)]


@lru_cache(maxsize=4)
def _read_traces(path: Path, stamp: int) -> dict[str, dict[int, float]]:
    rows, traces = read_table(path, ("clip", "frame", "surprise")), defaultdict[str, dict[int, float]](dict)
    frames, values = (
        read_numbers([(f"{path}, line {n}", row[name]) for n, row in rows]) for name in ("frame", "surprise")
    )
    for (line, row), frame, value in zip(rows, frames, values, strict=True):
        if frame is None or frame < 0 or frame % 1:
            raise InputError(f"{path}, line {line}: the frame must be a whole number, counted from 0")
        trace = traces[PurePosixPath(clip_key(row["clip"])).name]
        if value is not None and trace.setdefault(int(frame), value) != value:
            raise InputError(f"{path}, line {line}: frame {frame:.0f} of {row['clip']} has two different values")
    return traces


def _traces(path: Path) -> dict[str, dict[int, float]]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return _read_traces(path, path.stat().st_mtime_ns)


def _replayed(path: Path, clip: Path) -> Iterator[float]:
    """A frame with no value keeps the one before it, and those before the first get the trace's lowest."""
    if not (trace := _traces(path).get(clip_name(clip).casefold())):
        raise InputError(f"{path}: has no trace of {clip_name(clip)}")
    value = min(trace.values())
    for frame in count():
        yield (value := trace.get(frame, value))


def make_model(model: str, settings: Settings, weights: Path, clip: Path) -> SurpriseModel:
    if model == ADEPT:
        return Reasoner(settings)
    if model in BASELINES:
        return Predictor(model, weights / BASELINE_FOLDER)
    if is_traces(model):
        values = _replayed(Path(model), clip)
        return lambda frame: next(values)
    if _is_tracker(model):
        return Tracker.load(Path(model)).residuals()
    made: SurpriseModel = _plug_in(model)()
    return made
