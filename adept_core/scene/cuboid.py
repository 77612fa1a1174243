"""Cuboids that rest on the floor: the shape of every screen and wall.

A cuboid is a vector of seven numbers: the middle of its hinge on the floor, its yaw, its tilt, and its half
extents. Its own axes are the world's at zero yaw and tilt. A tilt of +π/2 lays it flat towards the camera.
"""

import math

import numpy as np

from adept_core.arrays import Floats, Vec3
from adept_core.kernels import helper
from adept_core.scene.vectors import along

HX, HY, YAW, TILT, THICK, WIDE, TALL = range(7)
CORNER_SIGNS = np.array([(i, j, k) for i in (-1.0, 1.0) for j in (-1.0, 1.0) for k in (-1.0, 1.0)])
EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])
FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
TRIANGLES = np.concatenate([FACES[:, [0, 1, 2]], FACES[:, [0, 2, 3]]])


@helper
def axes(yaw: float, tilt: float) -> tuple[Vec3, Vec3, Vec3]:
    """The world directions of a cuboid's thickness, width and height."""
    cy, sy, ct, st = math.cos(yaw), math.sin(yaw), math.cos(tilt), math.sin(tilt)
    return (cy * ct, sy * ct, -st), (-sy, cy, 0.0), (cy * st, sy * st, ct)


@helper
def centre(cuboid: Floats) -> Vec3:
    """A cuboid turns about whichever of its two lower edges it leans over."""
    cos, sin = math.cos(cuboid[TILT]), math.sin(cuboid[TILT])
    lean = cuboid[TALL] * sin + math.copysign(cuboid[THICK] * (1 - cos), sin)
    height = cuboid[TALL] * cos + cuboid[THICK] * abs(sin)
    return cuboid[HX] + lean * math.cos(cuboid[YAW]), cuboid[HY] + lean * math.sin(cuboid[YAW]), height


@helper
def corner(cuboid: Floats, index: int) -> Vec3:
    a, b, c = axes(cuboid[YAW], cuboid[TILT])
    point = along(centre(cuboid), a, CORNER_SIGNS[index, 0] * cuboid[THICK])
    point = along(point, b, CORNER_SIGNS[index, 1] * cuboid[WIDE])
    return along(point, c, CORNER_SIGNS[index, 2] * cuboid[TALL])


def corners(cuboid: Floats) -> Floats:
    """(8, 3), in the order that EDGES and FACES index."""
    return np.array([corner(cuboid, index) for index in range(8)])
