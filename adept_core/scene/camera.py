"""A pinhole camera above the floor.

World: z is up, the floor is z = 0, x points at the camera and y to the image's right.
Image: u runs right and v down, from the top left corner of the top left pixel.
"""

import math
from typing import NamedTuple

from adept_core.arrays import Floats
from adept_core.kernels import helper

# The camera of the ADEPT data set.
ADEPT_PITCH_DEG = 20.0
ADEPT_DISTANCE = 7.2
ADEPT_LOOK_AT_X = -1.5
ADEPT_FOCAL = 525 / math.sqrt(480 * 320)  # per pixel of the image's mean side


class Camera(NamedTuple):
    """Stands at (x, 0, z), faces −x, and is pitched down by the angle whose sine and cosine it holds."""

    width: int
    height: int
    focal: float
    x: float
    z: float
    sin: float
    cos: float

    @property
    def pitch_deg(self) -> float:
        return math.degrees(math.atan2(self.sin, self.cos))


def orbit_camera(
    width: int = 480,
    height: int = 320,
    pitch_deg: float = ADEPT_PITCH_DEG,
    distance: float = ADEPT_DISTANCE,
    zoom: float = 1.0,
) -> Camera:
    """A camera that looks at the stage from a given angle. The defaults give the ADEPT data set's."""
    sin, cos = math.sin(math.radians(pitch_deg)), math.cos(math.radians(pitch_deg))
    focal = zoom * ADEPT_FOCAL * math.sqrt(width * height)
    return Camera(width, height, focal, ADEPT_LOOK_AT_X + distance * cos, distance * sin, sin, cos)


@helper
def project[N: (float, Floats)](camera: Camera, x: N, y: N, z: N) -> tuple[N, N, N]:
    """The pixel (u, v) of a point, and its depth along the optical axis."""
    ahead, below = camera.x - x, camera.z - z
    depth = ahead * camera.cos + below * camera.sin
    scale = camera.focal / depth
    u = camera.width / 2 + y * scale
    v = camera.height / 2 + (below * camera.cos - ahead * camera.sin) * scale
    return u, v, depth


@helper
def ray[N: (float, Floats)](camera: Camera, u: N, v: N) -> tuple[N, N, N]:
    """The direction through a pixel, scaled to advance by one unit of depth."""
    down = (v - camera.height / 2) / camera.focal
    right = (u - camera.width / 2) / camera.focal
    return down * camera.sin - camera.cos, right, -camera.sin - down * camera.cos


@helper
def unproject[N: (float, Floats)](camera: Camera, u: N, v: N, depth: N) -> tuple[N, N, N]:
    """The point at a given depth behind a pixel."""
    dx, dy, dz = ray(camera, u, v)
    return camera.x + dx * depth, dy * depth, camera.z + dz * depth
