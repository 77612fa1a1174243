"""Semantic masks: for each cell of a small grid, the shares that objects and occluders cover."""

import cv2
import numpy as np

from adept_core.arrays import Floats
from adept_core.scene.observation import Observation

COLUMNS, ROWS, FINE = 48, 32, 3  # a cell's share comes from FINE × FINE samples
WEIGHTS = np.array([3, 1], np.float32)[:, None, None]  # of the errors; or the large occluders would decide all
_SHIFT = 4  # bits of sub-pixel precision


def coarsened(fine: Floats) -> Floats:
    """From (2, ROWS × FINE, COLUMNS × FINE) to (2, ROWS, COLUMNS)."""
    return np.stack([cv2.resize(plane, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA) for plane in fine])


def perceived_mask(observation: Observation) -> Floats:
    fine, objects = np.zeros((2, ROWS * FINE, COLUMNS * FINE), np.float32), observation.detections["label"].tolist()
    for label, ring in observation.outlines:
        points = (ring / observation.camera[:2] * fine.shape[:0:-1] - 0.5) * 2**_SHIFT
        cv2.fillPoly(fine[int(label not in objects)], [points.astype(np.int32)], (1,), shift=_SHIFT)
    return coarsened(fine)


def errors(predicted: Floats, seen: Floats) -> Floats:
    """(..., ROWS, COLUMNS) weighted and squared."""
    return np.asarray((WEIGHTS * (predicted - seen) ** 2).sum(axis=-3))
