"""A closer look at small objects, which the segmenter runs together with each other and with their shadows."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from adept_core.arrays import Bools, Floats, Image, Ints
from adept_core.perception.engines import load_engine
from adept_core.perception.formats import (
    CELL,
    CLASSES,
    CLOSE_UP_SIZE,
    IS_MIDDLE,
    IS_OBJECT,
    MIDDLE_SD,
    TO_MIDDLE,
    WAY_UNIT,
    close_up_side,
    magnifier_input,
)
from adept_core.perception.segments import OBJECT, Segments, find_segments, joined
from adept_core.scene.boxes import gaps, sides
from adept_core.scene.observation import APART_PX

_LARGEST_PX, _MOST_LOOKS = 120, 8
_LEAST_MIDDLE = 0.4  # the chance that an object has its middle thereabouts
_SEGMENTERS_SAY = 2.0  # the most log odds that it adds to the magnifier's
_REACH = 0.43  # of a close-up's side; its rim has too little context
_SQUARE = np.ones((3, 3), np.uint8)
_OBJECT = 1 + OBJECT  # among the segmenter's classes
_OTHERS = [k for k in range(CLASSES) if k != _OBJECT]


class Reading(NamedTuple):
    """What the magnifier makes of a close-up."""

    cells: Floats  # (rows, columns, 3) the log odds of showing an object, and where that object's middle would be
    middles: Floats  # (N, 2) column and row of each object's middle

    def owners(self) -> Ints:
        return np.asarray(np.square(self.cells[..., None, 1:] - self.middles).sum(axis=3).argmin(axis=2))


def _warped(image: Floats | Image, origin: Floats, step: float, size: list[int]) -> Floats:
    """A grid of samples. `origin` is its corner, and `step` its spacing, in the image's pixels."""
    matrix = np.array([[step, 0, origin[0] + (step - 1) / 2], [0, step, origin[1] + (step - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _middles(logits: Floats) -> Floats:
    bells = 1 / (1 + np.exp(-logits.clip(-30)))
    # An unsure middle is lower and wider, so its chance is the sum thereabouts.
    chance, peaks = cv2.blur(bells, (5, 5)) * 25 / (2 * math.pi * MIDDLE_SD**2), cv2.blur(bells, (3, 3))
    found = (peaks == cv2.dilate(peaks, _SQUARE, iterations=2)) & (chance >= _LEAST_MIDDLE)
    return np.argwhere(found)[:, ::-1].astype(float) if found.any() else np.zeros((1, 2))


def _patches(segments: Segments) -> Iterator[tuple[Bools, Floats]]:
    """The segments and the box of each small patch of objects that touch."""
    objects, touching = segments.kinds[:, OBJECT] > 0.5, gaps(segments.boxes, segments.boxes).max(axis=2) < APART_PX
    for members in joined(touching & objects & objects[:, None]):
        boxes = segments.boxes[members]
        box = np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
        if objects[members].all() and sides(box).max() <= _LARGEST_PX:
            yield members, box


class TrainedMagnifier:
    def __init__(self, folder: Path) -> None:
        self._engine = load_engine("Magnifier", folder)

    def read(self, close_up: Image, change: Floats) -> Reading:
        output = self._engine(magnifier_input(close_up, change))
        votes = output[TO_MIDDLE] * WAY_UNIT + np.indices(output.shape[1:], np.float32)[::-1]
        return Reading(np.dstack([output[IS_OBJECT], *votes]), _middles(output[IS_MIDDLE]))

    def _look(self, rgb: Image, change: Floats, box: Floats) -> tuple[tuple[slice, slice], Reading]:
        """Some of the segmenter's cells about a box, and a reading on their grid."""
        side, middle = close_up_side(box), (box[:2] + box[2:]) / 2
        origin, step = middle - side / 2, side / CLOSE_UP_SIZE
        close_up, changed = (
            cv2.resize(_warped(image, origin / k, step / k / 2, [2 * CLOSE_UP_SIZE] * 2), [CLOSE_UP_SIZE] * 2)
            for image, k in ((rgb, 1), (change, CELL))
        )
        cells, middles = self.read(np.asarray(close_up, np.uint8), np.asarray(changed))
        first = np.maximum((middle - _REACH * side) // CELL, 0).astype(int)
        last = np.minimum((middle + _REACH * side) // CELL + 1, change.shape[1::-1]).astype(int)
        cells = _warped(cells, (first * CELL - origin) / step, CELL / step, (last - first).tolist())
        return np.s_[first[1] : last[1], first[0] : last[0]], Reading(cells, middles)

    def __call__(self, rgb: Image, small: Image, change: Floats, logits: Floats, segments: Segments) -> Segments:
        """Revises the segments that were found in the segmenter's logits."""
        patches = sorted(_patches(segments), key=lambda patch: -segments.cells[patch[0]].sum())[:_MOST_LOOKS]
        logits, owners = logits.copy(), np.zeros(logits.shape[1:], np.int16)
        for members, box in patches:
            cells, reading = self._look(rgb, change, box)
            index, part = segments.index[cells], logits[:, *cells]
            foreign, rest = np.append(~members, False)[index], part[_OTHERS].max(axis=0)
            own = (cv2.dilate(foreign.view(np.uint8), _SQUARE) == 0) | np.append(members, False)[index]
            own &= (owners[cells] == 0) & np.isfinite(rest)  # what a profile masks out stays so
            log_odds = reading.cells[..., 0] + (part[_OBJECT] - rest).clip(-_SEGMENTERS_SAY, _SEGMENTERS_SAY)
            np.copyto(part[_OBJECT], rest + log_odds, where=own)
            np.copyto(owners[cells], reading.owners() + owners.max() + 1, "unsafe", own & (log_odds > 0))
        return find_segments(logits, small, owners) if patches else segments
