"""A training frame with its truth."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from adept_core.arrays import Floats, Image, Ints, Records
from adept_core.scene.camera import Camera, orbit_camera

KINDS = ("object", "screen", "wall", "prop")  # a prop has no pixels of its own
UNKNOWN = 3  # in place of a kind, for pixels that teach nothing
CROP_WIDTH, CROP_HEIGHT = 288, 192
TRUTH = np.dtype(
    [("kind", "i1"), ("box", "f4", 4), ("position", "f4", 3), ("half", "f4", 3), ("yaw", "f4"), ("tilt", "f4")]
)


class Sample(NamedTuple):
    jpeg: Image
    png: Image  # each pixel's body, counted from 1
    backdrop: Image  # a JPEG of what the running background might be: at half size, or a crowd's at full size
    camera: Camera
    truth: Records  # a TRUTH for each body; an object's `half` is along the world's axes

    def decode(self) -> tuple[Image, Ints]:
        """The frame in RGB, and its bodies."""
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR)), np.asarray(cv2.imdecode(self.png, 0))

    def background(self) -> Image:
        return np.asarray(cv2.imdecode(self.backdrop, cv2.IMREAD_COLOR))


def partly_absorbed(small: Image, background: Image, rng: Generator) -> Floats:
    """The change that the segmenter is shown: none in a first frame, and less as the background catches up."""
    change, draw = small.astype(np.float32) - background, rng.random()
    if draw < 0.22:
        return np.zeros_like(change)
    return change - change.clip(-(caught_up := rng.uniform(0, 25)), caught_up) if draw < 0.55 else change


def encode(rgb: Image, quality: int = 92) -> Image:
    """JPEG bytes. Channels keep their order."""
    return np.asarray(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]).ravel()


def masked_sample(rgb: Image, bodies: Ints, kinds: Sequence[int], background: Image) -> Sample:
    """From masks alone: `bodies` counts from 1, and each has one of `kinds`. `background` is at half size."""
    below, right = max(0, CROP_HEIGHT - rgb.shape[0]), max(0, CROP_WIDTH - rgb.shape[1])
    rgb, bodies, background = (
        np.asarray(cv2.copyMakeBorder(image, 0, below // k, 0, right // k, cv2.BORDER_REPLICATE), np.uint8)
        for image, k in ((rgb, 1), (bodies.astype(np.uint8), 1), (background, 2))
    )
    truth = np.zeros(len(kinds), TRUTH)
    truth["kind"] = kinds
    png = np.asarray(cv2.imencode(".png", bodies)[1]).ravel()
    return Sample(encode(rgb), png, encode(background), orbit_camera(*rgb.shape[1::-1]), truth)
