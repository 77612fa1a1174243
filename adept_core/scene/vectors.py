"""Three-vectors as tuples, which kernels keep in registers."""

import numpy as np

from adept_core.arrays import Floats, Vec3
from adept_core.kernels import helper


@helper
def row(array: Floats, i: int, j: int) -> Vec3:
    return array[i, j, 0], array[i, j, 1], array[i, j, 2]


@helper
def cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def along(origin: Vec3, direction: Vec3, distance: float) -> Vec3:
    return (
        origin[0] + distance * direction[0],
        origin[1] + distance * direction[1],
        origin[2] + distance * direction[2],
    )


@helper
def unit(a: Vec3) -> Vec3:
    return along((0.0, 0.0, 0.0), a, 1 / np.sqrt(dot(a, a) + 1e-30))


@helper
def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def enter_box(origin: Vec3, inverse_direction: Vec3, low: Vec3, high: Vec3) -> float:
    """How far along a ray an axis-aligned box begins: 0 from inside, infinity on a miss."""
    near, far = 0.0, np.inf
    for axis in range(3):
        a = (low[axis] - origin[axis]) * inverse_direction[axis]
        b = (high[axis] - origin[axis]) * inverse_direction[axis]
        near, far = max(near, min(a, b)), min(far, max(a, b))
    return near if near <= far else np.inf
