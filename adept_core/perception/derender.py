"""What the derenderer is shown of a segment, and what its numbers mean."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from adept_core.arrays import Floats, Image, Records
from adept_core.perception.formats import ATTRIBUTES, CELL, CROP_SIZE
from adept_core.perception.segments import Segments
from adept_core.scene.camera import Camera, ray
from adept_core.scene.colour import tint
from adept_core.scene.observation import DETECTION

# The attributes: how far the whole silhouette's edges lie from those in view, in units of `edge_unit`;
# the logarithms of an object's proportions; and the sine and cosine of twice a cuboid's tilt.
EDGES, PROPORTIONS, LEAN = slice(0, 4), slice(4, 7), slice(7, 9)
AIRBORNE, REAL = 2 * ATTRIBUTES, 2 * ATTRIBUTES + 1
_SMALLEST_CROP = 48
_SPILL_PX = 3  # how far a mask may reach beyond its object
_LAPLACE_TO_SD = 2**0.5


def _crop_side(box: Floats) -> float:
    return float(max(_SMALLEST_CROP, 2 * (box[2] - box[0]), 2 * (box[3] - box[1])))


def edge_unit(box: Floats) -> float:
    return _crop_side(box) / 4


def crop(rgb: Image, segments: Segments, segment: int) -> Image:
    """(32, 32, 6): the frame about a segment; the segment; other segments; what is outside the frame."""
    box = segments.boxes[segment]
    step = _crop_side(box) / (2 * CROP_SIZE)
    origin = (box[:2] + box[2:]) / 2 - (CROP_SIZE - 0.5) * step

    def sample(image: ArrayLike, cell: int, flags: int, outside: int) -> Image:
        matrix = np.array([[step, 0, origin[0] - cell / 2], [0, step, origin[1] - cell / 2]]) / cell
        size, flags = (2 * CROP_SIZE, 2 * CROP_SIZE), flags | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(np.asarray(image), matrix, size, flags=flags, borderValue=(outside,) * 3))

    index = sample(segments.index.view(np.uint8), CELL, cv2.INTER_NEAREST, 254).view(np.int8)
    masks = np.stack([index == segment, (index >= 0) & (index != segment), index == -2], axis=2)
    planes = (sample(rgb, 1, cv2.INTER_LINEAR, 0), masks.view(np.uint8) * np.uint8(255))
    return np.dstack([cv2.resize(plane, (CROP_SIZE, CROP_SIZE), interpolation=cv2.INTER_AREA) for plane in planes])


def features(camera: Camera, segments: Segments, segment: int) -> Floats:
    """(8,) where the segment is in the camera's view, how large, and of what kind. Sideways comes first."""
    left, top, right, bottom = segments.boxes[segment]
    _, sideways, upwards = ray(camera, (left + right) / 2, bottom)
    size = np.log(np.array([right - left, bottom - top]) / 30)
    fill = segments.cells[segment] * CELL**2 / ((right - left) * (bottom - top))
    return np.array([4 * sideways, 5 * upwards + 2, *size, fill, *segments.kinds[segment]], np.float32)


def detection(output: Floats, segments: Segments, segment: int) -> Records:
    """A DETECTION, not yet labelled, from the derenderer's output for a segment."""
    seen, rgb = segments.boxes[segment], segments.rgb[segment]
    unit = edge_unit(seen)
    box = seen + output[EDGES] * unit
    box[:2], box[2:] = np.minimum(box[:2], seen[:2] + _SPILL_PX), np.maximum(box[2:], seen[2:] - _SPILL_PX)
    box[2:] = np.maximum(box[2:], box[:2] + 1)
    box_sd = _LAPLACE_TO_SD * np.exp(output[ATTRIBUTES:][EDGES]) * unit
    area, proportions = segments.cells[segment] * CELL**2, np.exp(output[PROPORTIONS])
    verdicts = output[AIRBORNE], output[REAL], False, segments.is_distinct(segment), False
    return np.array((-1, box, box_sd, seen, area, proportions, rgb, tint(rgb), *verdicts), DETECTION)


def tilt(output: Floats) -> float:
    return float(np.arctan2(*output[LEAN]) / 2)
