"""A belief as coloured triangles, lines and points in the world. The window and the exports both draw these."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from adept_core.arrays import Floats
from adept_core.scene import cuboid
from adept_core.scene.belief import Belief
from adept_core.scene.camera import Camera, ray

FLOOR_X, FLOOR_Y = (-5, 3), (-5, 5)
_LIGHT = np.array([0.55, -0.35, 0.76])
_BLIND = (0.45, 0.48, 0.55, 0.2)  # the floor that the camera cannot see
_GUIDE = (0.5, 0.53, 0.58, 0.9)
_SELECTED = (1.0, 0.75, 0.1, 1.0)
_VELOCITY_S = 0.6  # a velocity is drawn as the path of so long a time
_CAMERA_SIZE = 0.7
_BOX_NORMALS = np.tile(np.repeat(np.eye(3), 2, axis=0) * np.tile([[-1], [1]], (3, 1)), (2, 1))


def _sphere() -> Floats:
    turn, rise = np.meshgrid(np.linspace(0, 2 * np.pi, 17), np.linspace(-np.pi / 2, np.pi / 2, 9))
    grid = np.stack([np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), np.sin(rise)], axis=2)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


_SPHERE = _sphere()


class Marks(NamedTuple):
    corners: Floats  # (N, K, 3) where K is 3 for triangles, 2 for lines and 1 for points
    colours: Floats  # (N, 4) RGBA in 0 to 1


class Diagram(NamedTuple):
    shadows: Marks  # triangles on the floor
    bodies: Marks  # triangles, see-through so that what they hide shows
    lines: Marks
    points: Marks


def _marks(corners: ArrayLike, colours: ArrayLike) -> Marks:
    array = np.asarray(corners, np.float32)
    return Marks(array, np.broadcast_to(np.asarray(colours, np.float32), (len(array), 4)))


def _joined(parts: list[Marks], corners: int) -> Marks:
    parts = [_marks(np.empty((0, corners, 3)), np.empty((0, 4))), *parts]
    return Marks(np.concatenate([part.corners for part in parts]), np.concatenate([part.colours for part in parts]))


def display_colour(rgb: ArrayLike) -> Floats:
    """A perceived colour in 0 to 1, brightened, since it was seen partly in shade."""
    colour = np.asarray(rgb, float)
    return np.asarray(colour * min(1.5, 225 / max(colour.max(), 1)) / 255)


def _shaded(triangles: Floats, normals: Floats, colour: Floats, opacity: float) -> Marks:
    return _marks(triangles, np.c_[(0.72 + 0.28 * normals @ _LIGHT)[:, None] * colour, np.full(len(normals), opacity)])


def _on_floor(camera: Camera, directions: Floats) -> Floats:
    """(N, 2) where rays from the camera meet the floor, or pass over its far edge."""
    reach = np.minimum(
        camera.z / np.maximum(-directions[:, 2], 1e-6), (camera.x - FLOOR_X[0]) / np.maximum(-directions[:, 0], 1e-6)
    )
    return np.asarray(np.array([camera.x, 0]) + directions[:, :2] * reach[:, None])


def _fan(outline: Floats) -> Marks:
    """The convex hull of (N, 2) points, cut to the floor."""
    floor = np.array([(FLOOR_X[i], FLOOR_Y[j]) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))], np.float32)
    shared = cv2.intersectConvexConvex(cv2.convexHull(outline.astype(np.float32)), floor)[1]
    ring = np.reshape([] if shared is None else shared, (-1, 2))
    ring = np.c_[ring, np.zeros(len(ring))]
    return _marks(np.reshape([ring[[0, k, k + 1]] for k in range(1, len(ring) - 1)], (-1, 3, 3)), _BLIND)


@cache
def floor_grid() -> Marks:
    """Lines one unit apart."""
    across = [[(x, y, 0) for y in FLOOR_Y] for x in range(FLOOR_X[0], FLOOR_X[1] + 1)]
    along = [[(x, y, 0) for x in FLOOR_X] for y in range(FLOOR_Y[0], FLOOR_Y[1] + 1)]
    return _marks(across + along, (*_GUIDE[:3], 0.35))


def diagram(belief: Belief, selected: int | None = None) -> Diagram:
    camera, eye = belief.camera, np.array([belief.camera.x, 0, belief.camera.z])
    view = np.array(
        [ray(camera, u * float(camera.width), v * float(camera.height)) for u, v in ((0, 0), (1, 0), (1, 1), (0, 1))]
    )
    lens, seen = eye + _CAMERA_SIZE * view, _on_floor(camera, view)
    shadows = [
        _fan(np.r_[seen[side], seen[side] + (0, away), [(eye[0], away)], [(eye[0], seen[side][1, 1])]])
        for side, away in (([0, 3], -20), ([1, 2], 20))
    ]
    lines = [
        floor_grid(),
        _marks([(eye, c) for c in lens] + list(zip(lens, np.roll(lens, 1, axis=0), strict=True)), _GUIDE),
    ]
    bodies, points = [], []
    for label, existence, visible, position, velocity, half, rgb in belief.objects.tolist():
        colour = display_colour(rgb)
        bodies.append(
            _shaded(position + _SPHERE * half, _SPHERE.mean(axis=1), colour, existence * (0.2 + 0.5 * visible))
        )
        lines.append(_marks([(position, position + _VELOCITY_S * velocity)], (*colour, existence)))
        cloud = belief.cloud[belief.cloud["label"] == label]
        points.append(
            _marks(cloud["position"][:, None], np.c_[np.tile(colour, (len(cloud), 1)), 0.15 + 0.85 * cloud["weight"]])
        )
        if label == selected:
            lines.append(_marks((position + 1.1 * half * cuboid.CORNER_SIGNS)[cuboid.EDGES], _SELECTED))
    for label, _, shape, rgb, _ in belief.occluders.tolist():
        corners, colour = cuboid.corners(shape), display_colour(rgb)
        normals = _BOX_NORMALS @ np.array(cuboid.axes(shape[cuboid.YAW], shape[cuboid.TILT]))
        bodies.append(_shaded(corners[cuboid.TRIANGLES], normals, colour, 0.25))
        lines.append(_marks(corners[cuboid.EDGES], _SELECTED if label == selected else (*colour, 1)))
        shadows.append(_fan(_on_floor(camera, corners - eye)))
    return Diagram(_joined(shadows, 3), _joined(bodies, 3), _joined(lines, 2), _joined(points, 1))
