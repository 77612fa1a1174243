"""What the networks take and give. Running them needs this, and not torch."""

from pathlib import Path

import cv2
import numpy as np

from adept_core.arrays import Floats, Image
from adept_core.kernels import kernel

CLASSES = 4  # stage, object, screen, wall; one more output channel marks where two bodies touch
CELL = 2  # pixels of a frame to a cell of the segmenter's output
BLOCK_CHANNELS = 64
COARSEST = 32  # the sides of the segmenter's input are multiples of this

CROP_SIZE, CROP_CHANNELS, CROP_FEATURES = 32, 6, 8
ATTRIBUTES = 9  # see `derender.py`

CLOSE_UP_SIZE, CLOSE_UP_CHANNELS = 32, 6
# For each cell of a close-up: the logits of showing an object and of being one's middle, and the way to that middle.
IS_OBJECT, IS_MIDDLE, TO_MIDDLE = 0, 1, slice(2, 4)
MIDDLE_SD, WAY_UNIT = 1.3, 4.0  # in cells

_LIGHT = 0.4 * (np.sqrt(np.arange(256, dtype=np.float32) + 8) - 11)  # a square root spreads the dark levels out
_LEAST_CONTRAST = 0.2
_STEPS = 8  # of the next table, to a level
_SQUASH = np.tanh(np.linspace(-256, 256, 512 * _STEPS + 1, dtype=np.float32) / 24)


def weights_file(folder: Path, network_name: str) -> Path:
    return folder / f"{network_name.lower()}.safetensors"


@kernel
def _blocks(rgb: Image, change: Floats, light: Floats, squash: Floats) -> Floats:
    rows, columns = len(rgb) // 4, rgb.shape[1] // 4
    planes = np.empty((BLOCK_CHANNELS, rows, columns), np.float32)
    for v in range(rows):
        for k in range(48):
            pixels, out, colour, offset = rgb[4 * v + k // 4 % 4], planes[k, v], k // 16, k % 4
            for u in range(columns):
                out[u] = light[pixels[np.uint32(4 * u + offset), colour]]
        for k in range(4):
            for u in range(columns):
                size = np.float32(0)
                for colour in range(3):
                    level = change[2 * v + k // 2, 2 * u + k % 2, colour]
                    planes[48 + 4 * colour + k, v, u] = value = squash[np.uint32(level * _STEPS + (256 * _STEPS + 0.5))]
                    size += value * value
                planes[60 + k, v, u] = np.sqrt(size)
    return planes


def segmenter_input(rgb: Image, change: Floats) -> Floats:
    """(64, H/4, W/4) from a frame, and its difference from the running background at half the size.

    For each block of 4×4 pixels: 16 of each colour; 4 cells of each colour's change; and 4 of the change's size.
    """
    if any(short := [-side % COARSEST for side in rgb.shape[:2]]):
        rgb = np.asarray(cv2.copyMakeBorder(rgb, 0, short[0], 0, short[1], cv2.BORDER_REPLICATE))
        change = np.asarray(cv2.copyMakeBorder(change, 0, short[0] // CELL, 0, short[1] // CELL, cv2.BORDER_REPLICATE))
    return _blocks(np.ascontiguousarray(rgb), np.ascontiguousarray(change, np.float32), _LIGHT, _SQUASH)


def close_up_side(box: Floats) -> float:
    """How much a close-up of a box takes in."""
    return float(1.35 * max(box[2] - box[0], box[3] - box[1], 20) + 12)


def magnifier_input(rgb: Image, change: Floats) -> Floats:
    """(6, 32, 32) from a close-up, and its difference from the running background."""
    light = _LIGHT.take(rgb.transpose(2, 0, 1))
    light -= light.mean()
    contrast = np.sqrt(np.vdot(light, light) / light.size) + _LEAST_CONTRAST
    return np.concatenate([light / contrast, np.arcsinh(change.transpose(2, 0, 1) / 12)], dtype=np.float32)


def derenderer_input(crops: Image) -> Floats:
    """(..., 6, 32, 32) from what `derender.crop` makes."""
    return np.moveaxis(crops, -1, -3).astype(np.float32, order="C") / 64 - 1
