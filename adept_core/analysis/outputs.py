"""The files of one analysed clip. docs/formats.md describes them."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from adept_core.analysis.record import Analysis, Event, FrameResult, Summary
from adept_core.analysis.request import program_version
from adept_core.files import write_table, write_whole
from adept_core.scene import cuboid
from adept_core.scene.camera import project
lazy from adept_core.analysis.plots import save_figure, trace_figure

RECORD = "analysis.json"
_FILES = ("trace.csv", "objects.csv", "events.csv", "trace.png")
_OBJECT_COLUMNS = "frame,object,kind,visible,x,y,z,u,v,existence,half_x,half_y,half_z,yaw_deg,tilt_deg"


def _object_rows(result: FrameResult) -> Iterator[tuple[object, ...]]:
    belief = result.belief

    def place(x: float, y: float, z: float) -> tuple[float, ...]:
        u, v, depth = project(belief.camera, np.float64(x), y, z)
        pixel = result.observation.in_frame(np.array([u, v])) * result.observation.source_size
        return x, y, z, *(pixel.tolist() if depth > 0 else (math.nan, math.nan))

    for label, existence, visible, position, _, half, _ in belief.objects.tolist():
        if existence >= 0.5:
            yield (
                result.frame,
                label,
                "object",
                int(visible >= 0.5),
                *place(*position.tolist()),
                existence,
                *half.tolist(),
                None,
                None,
            )
    for label, visible, shape, *_ in belief.occluders.tolist():
        angles = np.degrees(shape[[cuboid.YAW, cuboid.TILT]])
        yield (
            result.frame,
            label,
            "occluder",
            int(visible),
            *place(*cuboid.centre(shape)),
            1.0,
            *shape[cuboid.THICK :],
            *angles,
        )


def write_outputs(folder: Path, name: str, analysis: Analysis) -> None:
    """The record comes last, so a folder that has one is complete."""
    request, (trace, objects, events, plot) = analysis.request, (folder / file for file in _FILES)
    (folder / RECORD).unlink(missing_ok=True)
    columns = range(len(analysis.frames)), analysis.time_s, analysis.surprise, analysis.nll
    write_table(trace, ("frame", "time_s", "surprise", "nll"), zip(*columns, strict=True))
    write_table(
        objects, _OBJECT_COLUMNS.split(","), (row for result in analysis.frames for row in _object_rows(result))
    )
    write_table(events, Event._fields, analysis.events)
    save_figure(trace_figure(name, analysis), plot)
    record = {
        "version": 1,
        "key": request.key(),
        "summary": Summary.of(name, analysis)._asdict(),
        "model": request.model,
        "program": program_version(),
        "input": "true states" if request.true_states else "pixels",
        "weights": request.weights_hash(),
        "score_rule": analysis.score_rule,
        "camera_pitch_deg": round(analysis.frames[0].belief.camera.pitch_deg, 2),
        "profile": request.profile and str(request.profile),
        "fps": request.fps,
        "settings": request.settings.model_dump(),
    }
    write_whole(folder / RECORD, json.dumps(record, indent=2).encode() + b"\n")


def read_record(folder: Path) -> tuple[str, Summary] | None:
    """The key and summary of a complete folder."""
    try:
        record: dict[str, Any] = json.loads((folder / RECORD).read_bytes())
        return (
            (record["key"], Summary(**record["summary"])) if all((folder / file).exists() for file in _FILES) else None
        )
    except OSError, ValueError, KeyError, TypeError:
        return None
