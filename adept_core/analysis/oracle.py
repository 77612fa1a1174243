"""Observations made from true states, to tell faults of perception from faults of reasoning."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.colors import is_color_like, to_rgb

from adept_core.arrays import Floats
from adept_core.clips.frames import read_frames, resized
from adept_core.clips.truth import TrueBody, read_truth
from adept_core.errors import InputError
from adept_core.reasoning.solids import DEPTH_CELL, depth_map
from adept_core.scene.camera import Camera, project
from adept_core.scene.colour import tint
from adept_core.scene.observation import DETECTION, OCCLUDER, WORKING_MULTIPLE, WORKING_PIXELS, Observation

_LEAST_SHARE = 0.1  # less of an object than this in view is not reported
_FILL = np.pi / 4
_EDGE_SD_PX, _LOG_ODDS = 0.5, 8.0
_AIRBORNE_ABOVE = 0.1


class TrueView(NamedTuple):
    body: TrueBody
    box: Floats  # of its silhouette, in pixels
    seen_box: Floats
    share: float  # of that box which is in the frame, with nothing in front
    proportions: Floats


def true_views(camera: Camera, bodies: list[TrueBody]) -> list[TrueView]:
    """How each object of a frame looks, taken as the ellipsoid in its bounding box."""
    depths = depth_map(camera, np.reshape([b.cuboid for b in bodies if b.is_occluder], (-1, 7)), np.empty((0, 4)))
    views = []
    for body in sorted((b for b in bodies if not b.is_occluder), key=lambda b: -b.location[0]):
        u, v, depth = project(camera, *body.location)
        if depth <= 0:
            continue
        half = body.half_extents
        wide, high = half[1], np.hypot(half[2] * camera.cos, half[0] * camera.sin)
        box = np.array([u, v, u, v]) + np.array([-wide, -high, wide, high]) * camera.focal / depth
        left, top, right, bottom = np.r_[np.floor(box[:2] / DEPTH_CELL), np.ceil(box[2:] / DEPTH_CELL)].astype(int)
        window = depths[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
        rows, columns = np.nonzero(window > depth)
        np.minimum(window, depth, out=window)
        seen = box
        if len(rows):
            seen = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
            seen = (seen + np.tile(np.maximum([left, top], 0), 2)) * DEPTH_CELL
        views.append(
            TrueView(body, box, seen, len(rows) / ((right - left) * (bottom - top)), half / (high, wide, high))
        )
    return views


def _rgb(body: TrueBody) -> Floats:
    return np.asarray(np.multiply(255, to_rgb(body.color if is_color_like(body.color) else "gray")))


def observe_truth(clip: Path, fps: float | None) -> Iterator[Observation]:
    """Only what is in view is reported, and under no lasting name."""
    if (truth := read_truth(clip)) is None:
        raise InputError(f"{clip}: has no true states beside it")
    labels, in_view = count(), dict[str, int]()
    for index, frame in enumerate(read_frames(clip, fps)):
        height, width = resized(frame, WORKING_PIXELS, WORKING_MULTIPLE).shape[:2]
        camera, bodies = truth.view(width, height), truth.bodies(index)
        views = [view for view in true_views(camera, bodies) if view.share > _LEAST_SHARE]
        solids = [body for body in bodies if body.is_occluder]
        names = [body.name for body in solids + [view.body for view in views]]
        in_view = {name: in_view[name] if name in in_view else next(labels) for name in names}
        detections = []
        for body, box, seen, share, proportions in views:
            area, rgb = share * _FILL * np.prod(box[2:] - box[:2]), _rgb(body)
            airborne = _LOG_ODDS if body.location[2] > max(body.scale) + _AIRBORNE_ABOVE else -_LOG_ODDS
            outline = box, [_EDGE_SD_PX] * 4, seen, area, proportions
            detections.append((in_view[body.name], *outline, rgb, tint(rgb), airborne, _LOG_ODDS, False, False, False))
        occluders = [(in_view[b.name], True, b.cuboid, _rgb(b), True) for b in solids]
        size = (frame.rgb.shape[1], frame.rgb.shape[0])
        yield Observation(frame.time_s, size, camera, np.array(detections, DETECTION), np.array(occluders, OCCLUDER))
