"""A running picture of the empty stage. What differs from it is the segmenter's cue of motion."""

import cv2
import numpy as np

from adept_core.arrays import Floats, Image
from adept_core.kernels import kernel

_LEVELS_PER_S = 250.0  # how fast it follows the frame where no body is seen
_UNDER_BODIES = 0.1  # and the share of that where one is
_MOST_STEP = 16.0


def halved(rgb: Image) -> Image:
    return np.asarray(cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


@kernel
def _creep(picture: Floats, change: Floats, near_bodies: Floats, most: float) -> None:
    for v in range(picture.shape[0]):
        for u in range(picture.shape[1]):
            step = np.float32(most * (1 - (1 - _UNDER_BODIES) * near_bodies[v, u]))
            for k in range(3):
                picture[v, u, k] += max(-step, min(change[v, u, k], step))


class Background:
    """Each pixel creeps towards the frame's, and so settles at its median. It has the segmenter's grid of cells."""

    def __init__(self, small: Image) -> None:
        self._picture = small.astype(np.float32)

    def change(self, small: Image) -> Floats:
        return np.asarray(cv2.subtract(small, self._picture, dtype=cv2.CV_32F))

    def update(self, change: Floats, cover: Floats, dt: float) -> None:
        near_bodies = np.asarray(cv2.dilate(cover, np.ones((3, 3), np.uint8)), np.float32)
        _creep(self._picture, change, near_bodies, min(_MOST_STEP, _LEVELS_PER_S * dt))
