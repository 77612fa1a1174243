"""A closer look at small objects, which the segmenter runs together with each other and with their shadows."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from adept_core.arrays import Floats, Image, Ints
from adept_core.perception.engines import Engine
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
from adept_core.scene.boxes import gaps
from adept_core.scene.observation import APART_PX

import os
_LARGEST_PX, _MOST_LOOKS = 120, 8
_LEAST_MIDDLE = float(os.environ.get('MID',0.4))  # the chance that an object has its middle thereabouts
_SEGMENTERS_SAY = float(os.environ.get('SAY',2.0))  # the most log odds that it adds to the magnifier's
_REACH = 0.43  # of a close-up's side; its rim has too little context
_SQUARE = np.ones((3, 3), np.uint8)
_OBJECT = 1 + OBJECT  # among the segmenter's classes
_OTHERS = [k for k in range(CLASSES) if k != _OBJECT]


class _Look(NamedTuple):
    """What the magnifier makes of some of the segmenter's cells."""

    cells: tuple[slice, slice]
    log_odds: Floats  # of showing an object
    owners: Ints  # which one


def _warped(image: Floats | Image, origin: Floats, step: float, size: tuple[int, int]) -> Floats:
    """A grid of samples. `origin` is its corner, and `step` its spacing, in the image's pixels."""
    matrix = np.array([[step, 0, origin[0] + (step - 1) / 2], [0, step, origin[1] + (step - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _middles(logits: Floats) -> Floats:
    """(N, 2) column and row of each object's middle."""
    bells = 1 / (1 + np.exp(-logits.clip(-30)))
    # An unsure middle is lower and wider, so its chance is the sum thereabouts.
    chance, peaks = cv2.boxFilter(bells, -1, (5, 5), normalize=False) / (2 * math.pi * MIDDLE_SD**2), cv2.blur(bells, (3, 3))
    found = (peaks == cv2.dilate(peaks, _SQUARE, iterations=2)) & (chance >= min(_LEAST_MIDDLE, chance.max()))
    return np.argwhere(found)[:, ::-1] if found.any() else np.zeros((1, 2))


def _look(engine: Engine, rgb: Image, change: Floats, box: Floats) -> _Look:
    side, middle = close_up_side(box), (box[:2] + box[2:]) / 2
    origin, step = middle - side / 2, side / CLOSE_UP_SIZE
    close_up, changed = (
        cv2.resize(_warped(image, origin / k, step / k / 2, (2 * CLOSE_UP_SIZE,) * 2), (CLOSE_UP_SIZE,) * 2)
        for image, k in ((rgb, 1), (change, CELL))
    )
    output = engine(magnifier_input(np.asarray(close_up, np.uint8), np.asarray(changed)))
    first = np.maximum((middle - _REACH * side) // CELL, 0).astype(int)
    last = np.minimum((middle + _REACH * side) // CELL + 1, change.shape[1::-1]).astype(int)
    votes = output[TO_MIDDLE] * WAY_UNIT + np.indices(output.shape[1:], np.float32)[::-1]
    planes = np.dstack([output[IS_OBJECT], *votes])
    sampled = _warped(planes, (first * CELL - origin) / step, CELL / step, tuple((last - first).tolist()))
    owners = np.square(sampled[..., None, 1:] - _middles(output[IS_MIDDLE])).sum(axis=3).argmin(axis=2)
    return _Look(np.s_[first[1] : last[1], first[0] : last[0]], sampled[..., 0], owners)


def _patches(segments: Segments) -> Iterator[tuple[Ints, Floats]]:
    """The segments and the box of each small patch of objects that touch."""
    objects = segments.kinds[:, OBJECT] > 0.5
    for members in joined((gaps(segments.boxes, segments.boxes).max(axis=2) < APART_PX) & objects & objects[:, None]):
        boxes = segments.boxes[members]
        box = np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
        if objects[members].all() and (box[2:] - box[:2]).max() <= _LARGEST_PX:
            yield members, box


def magnified(engine: Engine, rgb: Image, small: Image, change: Floats, logits: Floats) -> Segments:
    """The segments of the segmenter's logits, once the magnifier has had its say on the small objects."""
    segments = find_segments(logits, small)
    patches = sorted(_patches(segments), key=lambda patch: -segments.cells[patch[0]].sum())[:_MOST_LOOKS]
    if not patches:
        return segments
    logits, owners = logits.copy(), np.zeros(logits.shape[1:], np.int16)
    for members, box in patches:
        look = _look(engine, rgb, change, box)
        index, part = segments.index[look.cells], logits[:, *look.cells]
        foreign = np.append(~members, False)[index]
        own = (cv2.dilate(foreign.view(np.uint8), _SQUARE) == 0) | np.append(members, False)[index]
        own &= owners[look.cells] == 0
        rest = part[_OTHERS].max(axis=0)
        log_odds = look.log_odds + (part[_OBJECT] - rest).clip(-_SEGMENTERS_SAY, _SEGMENTERS_SAY)
        np.copyto(part[_OBJECT], rest + log_odds, where=own)
        np.copyto(owners[look.cells], look.owners + owners.max() + 1, "unsafe", own & (log_odds > 0))
    return find_segments(logits, small, owners)
