"""Triangle meshes, and the few solids that all built-in shapes are put together from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from adept_core.arrays import Floats, Ints
from adept_core.scene.cuboid import CORNER_SIGNS, TRIANGLES


@dataclass(frozen=True)
class Mesh:
    vertices: Floats  # (V, 3)
    faces: Ints  # (F, 3)

    def placed(self, half: ArrayLike = 1.0, at: ArrayLike = 0.0, turn_deg: ArrayLike = (0, 0, 0)) -> Mesh:
        """Turned about x, y and z, then stretched along the world's axes, then moved."""
        turned = Rotation.from_euler("xyz", turn_deg, degrees=True).apply(self.vertices)
        return Mesh(turned * np.asarray(half) + np.asarray(at), self.faces)

    @property
    def half_extents(self) -> Floats:
        return np.asarray(np.maximum(np.ptp(self.vertices, axis=0) / 2, 1e-9))

    def in_unit_box(self) -> Mesh:
        centre = (self.vertices.max(axis=0) + self.vertices.min(axis=0)) / 2
        return Mesh((self.vertices - centre) / self.half_extents, self.faces)


def union(parts: list[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
    faces = [part.faces + start for part, start in zip(parts, starts, strict=True)]
    return Mesh(np.concatenate([part.vertices for part in parts]), np.concatenate(faces))


def lathe(radii: ArrayLike, heights: ArrayLike | None = None, sides: int = 24, square: float = 1.0) -> Mesh:
    """A closed solid of revolution about z. As `square` falls from 1 to 0 its section becomes a square."""
    radius = np.asarray(radii, float)
    z = np.linspace(-1, 1, len(radius)) if heights is None else np.asarray(heights, float)
    radius, z = np.r_[0, radius, 0], np.r_[z[0], z, z[-1]]
    angle = np.arange(sides) * 2 * np.pi / sides
    ring = np.stack([np.cos(angle), np.sin(angle)], axis=1)
    ring = np.sign(ring) * np.abs(ring.round(9)) ** square
    vertices = np.column_stack([(radius[:, None, None] * ring).reshape(-1, 2), np.repeat(z, sides)])
    a = np.arange((len(z) - 1) * sides)
    b = a - a % sides + (a + 1) % sides
    return Mesh(vertices, np.r_[np.c_[a, b, b + sides], np.c_[a, b + sides, a + sides]])


def superellipsoid(round_z: float, round_xy: float, sides: int = 24) -> Mesh:
    """A sphere at (1, 1); it nears a cylinder at (0, 1) and a cube at (0, 0)."""
    latitude = np.linspace(-np.pi / 2, np.pi / 2, sides // 2 + 1)
    z = np.sign(latitude) * np.abs(np.sin(latitude).round(9)) ** round_z
    return lathe(np.cos(latitude).round(9) ** round_z, z, sides, round_xy)


BOX = Mesh(CORNER_SIGNS, TRIANGLES)
BALL = superellipsoid(1, 1, sides=16)
ROD = lathe([1, 1], sides=14)
