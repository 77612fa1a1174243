"""What reasoning holds to be true after one frame."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from adept_core.arrays import Records
from adept_core.scene.camera import Camera
from adept_core.scene.cuboid import HX, HY, THICK

EventName = Literal["new_object", "appear", "vanish", "jump", "pass_through", "resize", "recolour", "defy_gravity"]

BELIEVED = np.dtype(
    [
        ("label", "i4"),
        ("existence", "f4"),  # probability
        ("visible", "f4"),  # the probability that it is being seen, if it exists; the rest are means likewise
        ("position", "f4", 3),
        ("velocity", "f4", 3),
        ("half_extents", "f4", 3),
        ("rgb", "f4", 3),
    ]
)
CLOUD_POINT = np.dtype([("label", "i4"), ("position", "f2", 3), ("weight", "f2")])


class Cause(NamedTuple):
    """A new object or a rare event."""

    event: EventName
    label: int
    explanation: str


class Story(NamedTuple):
    """A rival hypothesis: the new objects and rare events that it needs."""

    probability: float
    causes: tuple[Cause, ...]


@dataclass(frozen=True)
class Belief:
    camera: Camera
    objects: Records  # a BELIEVED for each object that may exist
    occluders: Records  # an OCCLUDER for each screen and wall
    cloud: Records  # CLOUD_POINTs: the objects of a sample of the particles
    nll: float  # −log p(frame | past)
    surprise: float  # the part of that which is about physics
    cause: Cause | None  # what gained the most weight, if there is surprise
    stories: tuple[Story, ...]  # the likeliest first
    effective_particles: float

    def seen_from(self, x: float, z: float) -> "Belief":
        """The same view of a world scaled and shifted so that the camera stands at (x, 0, z)."""
        scale = z / self.camera.z
        shift = np.array([x - scale * self.camera.x, 0, 0])
        objects, occluders, cloud = self.objects.copy(), self.occluders.copy(), self.cloud.copy()
        for records in (objects, cloud):
            records["position"] = records["position"] * scale + shift
        objects["velocity"] *= scale
        objects["half_extents"] *= scale
        occluders["cuboid"][:, [HX, HY]] = occluders["cuboid"][:, [HX, HY]] * scale + shift[:2]
        occluders["cuboid"][:, THICK:] *= scale
        return replace(self, camera=self.camera._replace(x=x, z=z), objects=objects, occluders=occluders, cloud=cloud)
