"""What perception reports of one frame. It is all that reasoning gets to know."""

from dataclasses import dataclass, field

import numpy as np

from adept_core.arrays import Floats, Ints, Records
from adept_core.scene.camera import Camera

WORKING_PIXELS, WORKING_MULTIPLE = (480 * 320, 4)  # perception scales frames to this area, and sides to this multiple
LEFT, TOP, RIGHT, BOTTOM = range(4)
Window = tuple[float, float, float, float]  # edges, as shares of a frame's width and height
WHOLE_FRAME = (0.0, 0.0, 1.0, 1.0)
APART_PX = 4  # boxes that are nearer count as touching
COVER = -1  # the label of the outline of something that hides objects, and is not followed

DETECTION = np.dtype(
    [
        ("label", "i4"),  # the same while it stays in view; only used to name things
        ("box", "f4", 4),  # edges of the whole silhouette in pixels, hidden parts included
        ("box_sd", "f4", 4),  # large for an edge that is hidden
        ("seen_box", "f4", 4),  # edges of the part in view
        ("area", "f4"),  # pixels in view
        # Its half extents along x, y and z, over the silhouette's half height, half width and half height.
        ("proportions", "f4", 3),
        ("rgb", "f4", 3),
        ("tint", "f4", 3),
        ("airborne", "f4"),  # log odds that it is off the floor
        ("real", "f4"),  # log odds that it is a body at all
        ("old", "?"),  # its pixels are as they were before it was noticed, so it has not just come
        ("distinct", "?"),  # a close look has shown it to be one object, neither a piece nor several
        ("attached", "?"),  # it touches a larger one of its own colour, and may well be a piece of that
    ],
    align=True,
)
OCCLUDER = np.dtype(
    [
        ("label", "i4"),
        ("visible", "?"),
        ("cuboid", "f8", 7),
        ("rgb", "f4", 3),
        ("firm", "?"),  # whether the cuboid can be relied on. If not, it hides objects but does not stop them
    ],
    align=True,
)


@dataclass(frozen=True)
class Observation:
    time_s: float
    source_size: tuple[int, int]  # width and height of the clip's own frames
    camera: Camera  # in the pixels of the frame as perception scaled it
    detections: Records = field(default_factory=lambda: np.empty(0, DETECTION))  # the objects in view
    occluders: Records = field(default_factory=lambda: np.empty(0, OCCLUDER))  # screens and walls, hidden ones too
    outlines: tuple[tuple[int, Ints], ...] = ()  # a label, and an (N, 2) polygon about a part in view
    window: Window = WHOLE_FRAME  # the part of the clip's frame that the camera's pixels span
    blank: bool = False  # nothing can be seen, as in a fade to black

    def in_frame(self, pixels: Floats) -> Floats:
        """(..., 2) the camera's pixels, as shares of the width and height of the clip's frame."""
        return np.asarray(self.window[:2] + pixels / self.camera[:2] * np.subtract(self.window[2:], self.window[:2]))
