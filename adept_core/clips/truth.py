"""True states that lie beside a clip. They serve measurement and display; the model never reads them."""

import gzip
import json
import math
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import yaml
from pydantic import BaseModel, ValidationError

from adept_core.arrays import Floats, Vec3
from adept_core.errors import InputError, describe_invalid
from adept_core.scene.camera import ADEPT_DISTANCE, ADEPT_FOCAL, Camera
from adept_core.scene.cuboid import centre

TRUTH_SUFFIX = ".truth.json.gz"
_PARKED_BEYOND_X = 10  # the ADEPT data set parks absent actors out here
_LARGEST_TOY = 0.7  # in it a `Cube` with a larger half extent is a wall


class TrueBody(BaseModel):
    name: str
    type: str
    location: Vec3
    scale: Vec3  # half extents
    rotation: Vec3  # XYZ Euler angles
    velocity: Vec3 = (0, 0, 0)
    color: str = "gray"

    @property
    def is_occluder(self) -> bool:
        return self.type in ("Occluder", "Wall") or (self.type == "Cube" and max(self.scale) > _LARGEST_TOY)

    @property
    def half_extents(self) -> Floats:
        """Along the world's axes, of the ellipsoid in its box."""
        matrix = np.eye(3)
        for axis, angle in zip(np.eye(3), self.rotation, strict=True):
            matrix = cv2.Rodrigues(axis * angle)[0] @ matrix
        return np.asarray(np.linalg.norm(matrix * self.scale, axis=1))

    @property
    def cuboid(self) -> Floats:
        """A screen or wall as `scene.cuboid` describes one."""
        cuboid = np.array([0, 0, self.rotation[2], np.clip(self.rotation[1], -np.pi / 2, np.pi / 2), *self.scale])
        cuboid[:2] = np.subtract(self.location, centre(cuboid))[:2]
        return cuboid


class _Frame(BaseModel):
    objects: list[TrueBody]


class _Camera(BaseModel):
    camera_rho: float
    camera_theta: float
    camera_look_at: Vec3
    zoom: float = 1.0


class Violation(BaseModel):
    """When a violation becomes visible, and the events that would truly account for it."""

    time_s: float
    events: tuple[str, ...]


class Truth(BaseModel):
    version: Literal[1] = 1
    camera: _Camera
    scene: list[_Frame]
    violations: list[Violation] = []

    @classmethod
    def of(cls, camera: Camera, frames: list[list[TrueBody]], violations: list[Violation]) -> Truth:
        orbit = _Camera(
            camera_rho=ADEPT_DISTANCE,
            camera_theta=camera.pitch_deg,
            camera_look_at=(camera.x - ADEPT_DISTANCE * camera.cos, 0, camera.z - ADEPT_DISTANCE * camera.sin),
            zoom=camera.focal / (ADEPT_FOCAL * math.sqrt(camera.width * camera.height)),
        )
        return cls(camera=orbit, scene=[_Frame(objects=bodies) for bodies in frames], violations=violations)

    def bodies(self, frame: int) -> list[TrueBody]:
        """Those present in a frame. In the ADEPT data set only the visible ones can be trusted."""
        listed = self.scene[frame].objects if frame < len(self.scene) else []
        return [body for body in listed if body.location[0] < _PARKED_BEYOND_X]

    def view(self, width: int, height: int) -> Camera:
        (x, _, z), distance = self.camera.camera_look_at, self.camera.camera_rho
        sin, cos = (math.sin(math.radians(self.camera.camera_theta)), math.cos(math.radians(self.camera.camera_theta)))
        focal = self.camera.zoom * ADEPT_FOCAL * math.sqrt(width * height)
        return Camera(width, height, focal, x + distance * cos, z + distance * sin, sin, cos)


def truth_path(clip: Path) -> Path | None:
    path = clip / f"{clip.name}_ann.yaml" if clip.is_dir() else clip.with_name(clip.stem + TRUTH_SUFFIX)
    return path if path.is_file() else None


def read_truth(clip: Path) -> Truth | None:
    """A case folder's annotation, or the `.truth.json.gz` beside a video, if there is one."""
    if (path := truth_path(clip)) is None:
        return None
    try:
        content = path.read_bytes()
        data = yaml.load(content, yaml.CSafeLoader) if clip.is_dir() else json.loads(gzip.decompress(content))
        return Truth.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{path}: {describe_invalid(error)[:300]}") from error
    except (OSError, EOFError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: cannot be read ({error})") from error
