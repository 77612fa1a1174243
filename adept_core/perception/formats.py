"""What the networks take and give. Running them needs this, and not torch."""

from pathlib import Path

import cv2
import numpy as np

from adept_core.arrays import Floats, Image
from adept_core.kernels import kernel

CLASSES = 4  # stage, object, screen, wall; one more output channel marks where two bodies touch
CELL = 2  # pixels of a frame to a cell of the segmenter's output
COARSEST = 32  # the sides of the segmenter's input are multiples of this

CROP_SIZE, CROP_CHANNELS, CROP_FEATURES = 32, 6, 8
ATTRIBUTES = 9  # see `derender.py`

_LIGHT = 0.4 * (np.sqrt(np.arange(256, dtype=np.float32) + 8) - 11)  # a square root spreads the dark levels out
_STEPS = 8  # of the next table, to a level
_SQUASH = np.tanh(np.linspace(-256, 256, 512 * _STEPS + 1, dtype=np.float32) / 24)


def weights_file(folder: Path, network_name: str) -> Path:
    return folder / f"{network_name.lower()}.safetensors"


@kernel
def _squashed(change: Floats, table: Floats) -> Floats:
    rows, columns, _ = change.shape
    planes = np.empty((4, rows, columns), np.float32)
    for v in range(rows):
        for u in range(columns):
            size = np.float32(0)
            for k in range(3):
                planes[k, v, u] = value = table[int(change[v, u, k] * _STEPS + (256 * _STEPS + 0.5))]
                size += value * value
            planes[3, v, u] = np.sqrt(size)
    return planes


def segmenter_inputs(rgb: Image, change: Floats) -> tuple[Floats, Floats]:
    """(3, H, W) from a frame, and (4, H/2, W/2) from its difference from the running background."""
    if any(short := [-side % COARSEST for side in rgb.shape[:2]]):
        rgb = np.asarray(cv2.copyMakeBorder(rgb, 0, short[0], 0, short[1], cv2.BORDER_REPLICATE))
        change = np.asarray(cv2.copyMakeBorder(change, 0, short[0] // CELL, 0, short[1] // CELL, cv2.BORDER_REPLICATE))
    light = cv2.LUT(np.concatenate(cv2.split(rgb)), _LIGHT).reshape(3, *rgb.shape[:2])
    return np.asarray(light), _squashed(np.ascontiguousarray(change, np.float32), _SQUASH)


def derenderer_input(crops: Image) -> Floats:
    """(..., 6, 32, 32) from what `derender.crop` makes."""
    return np.moveaxis(crops, -1, -3).astype(np.float32, order="C") / 64 - 1
