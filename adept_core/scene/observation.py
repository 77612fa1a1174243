"""What perception reports of one frame. It is all that reasoning gets to know."""

from dataclasses import dataclass

import numpy as np

from adept_core.arrays import Ints, Records
from adept_core.scene.camera import Camera

WORKING_PIXELS, WORKING_MULTIPLE = (480 * 320, 4)  # perception scales frames to this area, and sides to this multiple
LEFT, TOP, RIGHT, BOTTOM = range(4)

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
    ],
    align=True,
)
OCCLUDER = np.dtype([("label", "i4"), ("visible", "?"), ("cuboid", "f8", 7), ("rgb", "f4", 3)], align=True)


@dataclass(frozen=True)
class Observation:
    time_s: float
    source_size: tuple[int, int]  # width and height of the clip's own frames
    camera: Camera  # in the pixels of the frame as perception scaled it
    detections: Records  # a DETECTION for each object in view
    occluders: Records  # an OCCLUDER for each screen and wall, hidden ones too
    outlines: tuple[tuple[int, Ints], ...] = ()  # a label, and an (N, 2) polygon about a part in view
