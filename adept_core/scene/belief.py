"""What reasoning holds to be true after one frame."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np

from adept_core.arrays import Floats, Ints, Records
from adept_core.scene.camera import Camera
from adept_core.scene.cuboid import HX, HY, THICK
from adept_core.scene.observation import OCCLUDER

MildEvent = Literal["change_course", "change_look"]  # possible, but a little surprising
EventName = Literal[
    "new_object", "appear", "vanish", "jump", "pass_through", "resize", "recolour", "defy_gravity", MildEvent
]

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


def is_mild(event: str) -> bool:
    return event in get_args(MildEvent)


class Story(NamedTuple):
    """A rival hypothesis: the new objects and rare events that it needs."""

    probability: float
    causes: tuple[Cause, ...]


Region = tuple[Literal["predicted", "error"], Ints]  # with an (N, 2) polygon in the camera's pixels


class Prediction(NamedTuple):
    """What a model without objects says of a frame. Its maps span the frame at any size, with values from 0 to 1."""

    surprise: float
    mask: Floats | None = None  # where it expected bodies
    error: Floats | None = None  # where it was wrong

    def regions(self, camera: Camera) -> tuple[Region, ...]:
        found: list[Region] = []
        for kind, values, least in (("predicted", self.mask, 0.5), ("error", self.error, 0.25)):
            if values is not None:
                smooth = cv2.resize(np.asarray(values, np.float32), (camera.width // 4, camera.height // 4))
                rings = cv2.findContours((smooth > least).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
                found += [(kind, (4 * ring[:, 0] + 2).astype(np.int16)) for ring in rings]  # type: ignore[misc]
        return tuple(found)


@dataclass(frozen=True)
class Belief:
    camera: Camera
    objects: Records = field(default_factory=lambda: np.empty(0, BELIEVED))  # all that may exist
    occluders: Records = field(default_factory=lambda: np.empty(0, OCCLUDER))
    cloud: Records = field(default_factory=lambda: np.empty(0, CLOUD_POINT))  # the objects of some of the particles
    nll: float = 0.0  # −log p(frame | past)
    surprise: float = 0.0  # the part of that which is about physics
    cause: Cause | None = None  # what gained the most weight, if there is surprise
    stories: tuple[Story, ...] = (Story(1.0, ()),)  # the likeliest first
    effective_particles: float = 0.0
    regions: tuple[Region, ...] = ()  # of a model that predicts masks

    def seen_from(self, x: float, z: float) -> Belief:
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
