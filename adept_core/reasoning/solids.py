"""Screens and walls as things that objects run into, stand on, and hide behind."""

import math

import cv2
import numpy as np

from adept_core.arrays import Floats, Records, Vec3
from adept_core.kernels import helper, kernel
from adept_core.reasoning.state import record_dtype
from adept_core.scene import cuboid
from adept_core.scene.camera import Camera, project, ray
from adept_core.scene.observation import BOTTOM, COVER, LEFT, RIGHT, TOP, Observation
from adept_core.scene.vectors import along, dot, enter_box

DEPTH_CELL = 2  # pixels to a cell of the depth map
_NEAREST = 0.1
_WALL_THICKER_THAN = 0.12
# An ellipsoid meets a leaning screen with its shoulder: at this many half heights, where it is this wide.
_SHOULDER_HEIGHT, _SHOULDER_WIDTH = 1.5, 0.85


class Solid:
    x: float  # of the hinge
    y: float
    cos: float  # of the yaw
    sin: float
    thick: float
    wide: float
    reach: float  # how far its top edge leans out towards the camera
    top: float
    bit: int  # for `Body.excused`
    wall: bool


SOLID = record_dtype(Solid)


def solids_of(occluders: Records) -> Records:
    rows = []
    for label, (x, y, yaw, tilt, thick, wide, tall) in zip(occluders["label"], occluders["cuboid"], strict=True):
        reach, top = 2 * tall * math.sin(tilt), 2 * (tall * math.cos(tilt) + thick * abs(math.sin(tilt)))
        bit = 1 << int(label) % 60
        rows.append((x, y, math.cos(yaw), math.sin(yaw), thick, wide, reach, top, bit, thick > _WALL_THICKER_THAN))
    return np.array(rows, SOLID)


@helper
def clearance(solid: Solid, place: Vec3, half: Vec3) -> tuple[float, float, float]:
    """The level gap between an ellipsoid and a solid, negative if they overlap, and the way out (x, y).

    What lies under a leaning screen must be lower than it, so a screen counts up to the object's height.
    """
    dx, dy = place[0] - solid.x, place[1] - solid.y
    reach = solid.reach * min(1.0, (place[2] + (_SHOULDER_HEIGHT - 1) * half[2]) / solid.top)
    ahead, aside = dx * solid.cos + dy * solid.sin - reach / 2, dy * solid.cos - dx * solid.sin
    gap_ahead = abs(ahead) - abs(reach) / 2 - solid.thick
    gap_ahead -= _SHOULDER_WIDTH * math.sqrt((half[0] * solid.cos) ** 2 + (half[1] * solid.sin) ** 2)
    gap_aside = abs(aside) - solid.wide - math.sqrt((half[0] * solid.sin) ** 2 + (half[1] * solid.cos) ** 2)
    if gap_ahead > gap_aside:
        return gap_ahead, math.copysign(1, ahead) * solid.cos, math.copysign(1, ahead) * solid.sin
    return gap_aside, -math.copysign(1, aside) * solid.sin, math.copysign(1, aside) * solid.cos


@kernel
def depth_map(camera: Camera, cuboids: Floats, boxes: Floats) -> Floats:
    """The depth of the nearest cuboid in each cell; 0 within the (N, 4) boxes of detected objects."""
    rows, columns = camera.height // DEPTH_CELL, camera.width // DEPTH_CELL
    depth = np.full((rows, columns), np.inf, np.float32)
    for body in cuboids:
        left, top, right, bottom = columns, rows, 0, 0
        for k in range(8):
            x, y, z = cuboid.corner(body, k)
            u, v, _ = project(camera, min(x, camera.x - 0.5), y, z)
            left, right = min(left, int(u / DEPTH_CELL)), max(right, int(u / DEPTH_CELL) + 1)
            top, bottom = min(top, int(v / DEPTH_CELL)), max(bottom, int(v / DEPTH_CELL) + 1)
        a, b, c = cuboid.axes(body[cuboid.YAW], body[cuboid.TILT])
        eye = along((camera.x, 0.0, camera.z), cuboid.centre(body), -1.0)
        origin, high = (
            (dot(eye, a), dot(eye, b), dot(eye, c)),
            (body[cuboid.THICK], body[cuboid.WIDE], body[cuboid.TALL]),
        )
        for i in range(max(top, 0), min(bottom, rows)):
            for j in range(max(left, 0), min(right, columns)):
                way = ray(camera, (j + 0.5) * DEPTH_CELL, (i + 0.5) * DEPTH_CELL)
                inverse = (1 / dot(way, a), 1 / dot(way, b), 1 / dot(way, c))
                depth[i, j] = min(depth[i, j], enter_box(origin, inverse, along(high, high, -2.0), high))
    for box in boxes:
        for i in range(int(box[TOP]) // DEPTH_CELL, min(rows, int(box[BOTTOM]) // DEPTH_CELL)):
            for j in range(int(box[LEFT]) // DEPTH_CELL, min(columns, int(box[RIGHT]) // DEPTH_CELL)):
                depth[i, j] = 0
    return depth


def observed_depths(observation: Observation) -> Floats:
    """The depth map of a frame. What has no firm cuboid counts as in front of everything, within its outline."""
    firm = observation.occluders[observation.occluders["firm"]]
    depths = depth_map(observation.camera, firm["cuboid"].copy(), observation.detections["seen_box"].astype(float))
    loose = {COVER, *observation.occluders["label"].tolist()} - set(firm["label"].tolist())
    if rings := [ring.astype(np.int32) // DEPTH_CELL for label, ring in observation.outlines if label in loose]:
        covered = np.zeros(depths.shape, np.uint8)
        for ring in rings:
            cv2.fillPoly(covered, [ring], (1,))
        depths[(covered > 0) & (depths > 0)] = _NEAREST
    return depths


@helper
def depth_at(depths: Floats, u: float, v: float) -> float:
    """−1 outside the frame."""
    inside = 0 <= u < depths.shape[1] * DEPTH_CELL and 0 <= v < depths.shape[0] * DEPTH_CELL
    return float(depths[int(v / DEPTH_CELL), int(u / DEPTH_CELL)]) if inside else -1.0


@helper
def in_view(depths: Floats, u: float, v: float, depth: float) -> bool:
    return 0 < depth < depth_at(depths, u, v)
