"""What is drawn on a frame, as lines. The window and the exports both draw these."""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from adept_core import palette
from adept_core.analysis.record import FrameResult
from adept_core.arrays import Floats
from adept_core.clips.truth import Truth
from adept_core.scene import cuboid
from adept_core.scene.camera import Camera, project

_TRAIL_S = 2.0
_NEAR_DEPTH = 0.3
_LEAST_EXISTENCE = 0.2
_TURN = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CIRCLE = np.c_[np.cos(_TURN), np.sin(_TURN)]


class Layer(StrEnum):
    MASKS = "masks"
    SHAPES = "shapes"
    PREDICTED = "predicted"
    GHOSTS = "ghosts"
    TRAILS = "trails"
    TRUTH = "truth"
    ERROR = "error"


DEFAULT_LAYERS = frozenset({Layer.MASKS, Layer.PREDICTED, Layer.GHOSTS, Layer.ERROR})
_COLOURS = {
    Layer.MASKS: "#ffffff",
    Layer.SHAPES: palette.YELLOW,
    Layer.PREDICTED: palette.SKY,
    Layer.GHOSTS: palette.ORANGE,
    Layer.TRAILS: palette.SKY,
    Layer.TRUTH: palette.PINK,
    Layer.ERROR: palette.VERMILION,
}


class Stroke(NamedTuple):
    layer: Layer
    label: int | None  # of the believed object or occluder that it shows
    points: Floats  # (N, 2)
    closed: bool = True
    opacity: float = 1.0
    text: str = ""

    @property
    def colour(self) -> str:
        return _COLOURS[self.layer]


def _pixels(camera: Camera, points: Floats) -> Floats:
    """Of the (N, 3) points that are in front of the camera."""
    u, v, depth = project(camera, *np.reshape(points, (-1, 3)).astype(float).T)
    return np.asarray(np.c_[u, v][depth > _NEAR_DEPTH])


def _silhouette(camera: Camera, position: ArrayLike, half_extents: ArrayLike) -> Floats:
    centre, (deep, wide, tall) = np.asarray(position), np.asarray(half_extents)
    high = np.hypot(tall * camera.cos, deep * camera.sin)
    return _pixels(camera, centre + _CIRCLE @ np.array([(0, wide, 0), (-high * camera.sin, 0, high * camera.cos)]))


def _hull(camera: Camera, shape: Floats) -> Floats:
    corners = _pixels(camera, cuboid.corners(shape)).astype(np.float32)
    return np.asarray(cv2.convexHull(corners), float)[:, 0] if len(corners) else corners


def _trails(results: Sequence[FrameResult], frame: int) -> Iterator[Stroke]:
    now, first = results[frame], frame
    while first and now.observation.time_s - results[first - 1].observation.time_s < _TRAIL_S:
        first -= 1
    past = np.concatenate([result.belief.objects for result in results[first : frame + 1]])
    past = past[past["existence"] >= 0.5]
    for label in now.belief.objects["label"][now.belief.objects["existence"] >= 0.5].tolist():
        yield Stroke(Layer.TRAILS, label, _pixels(now.belief.camera, past["position"][past["label"] == label]), False)


def _all_strokes(
    results: Sequence[FrameResult], frame: int, layers: Collection[Layer], truth: Truth | None
) -> Iterator[Stroke]:
    observation, belief = results[frame].observation, results[frame].belief
    occluders = observation.occluders["label"].tolist()
    for label, ring in observation.outlines:
        yield Stroke(Layer.MASKS, label if label in occluders else None, ring.astype(float))
    for kind, ring in belief.regions:
        yield Stroke(Layer(kind), None, ring.astype(float))
    if Layer.SHAPES in layers:
        for label, shape in zip(occluders, observation.occluders["cuboid"], strict=True):
            corners = cuboid.corners(shape)
            for face in cuboid.FACES[:4]:
                yield Stroke(Layer.SHAPES, label, _pixels(observation.camera, corners[face]))
        for box in observation.detections["box"]:
            yield Stroke(Layer.SHAPES, None, box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2))
    for label, existence, visible, position, _, half, _ in belief.objects.tolist():
        if existence >= _LEAST_EXISTENCE:
            layer = Layer.PREDICTED if visible >= 0.5 else Layer.GHOSTS
            yield Stroke(layer, label, _silhouette(belief.camera, position, half), True, existence, str(label))
    if Layer.TRAILS in layers:
        yield from _trails(results, frame)
    if Layer.TRUTH in layers and truth:
        camera = truth.view(*observation.camera[:2])
        for body in truth.bodies(frame):
            outline = (
                _hull(camera, body.cuboid)
                if body.is_occluder
                else _silhouette(camera, body.location, body.half_extents)
            )
            yield Stroke(Layer.TRUTH, None, outline)


def strokes(
    results: Sequence[FrameResult], frame: int, layers: Collection[Layer], truth: Truth | None = None
) -> list[Stroke]:
    """In drawing order, with points as shares of the frame's width and height."""
    return [
        stroke._replace(points=results[frame].observation.in_frame(stroke.points))
        for stroke in _all_strokes(results, frame, layers, truth)
        if stroke.layer in layers and len(stroke.points) > 1
    ]
