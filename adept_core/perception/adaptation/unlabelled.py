"""Training examples from possible clips with no labels: what moves as physical law says is an object."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from adept_core.arrays import Bools, Floats
from adept_core.clips.frames import promised_frames
from adept_core.perception.adaptation.footage import Labelled, moved, read_footage, segments_of
from adept_core.perception.inference import TrainedSegmenter
from adept_core.perception.segments import OBJECT
from adept_core.perception.training.samples import UNKNOWN

_WINDOW, _WINDOWS = 5, 12  # frames that the laws are tested on, and such runs in a clip
_AREAS = (30, 9000)  # pixels
_ROUGHEST, _SIZE_SPREAD, _LEAST_TRAVEL = 0.12, 0.12, 0.15  # as shares of a blob's size
_SHADOW_HUE, _DARKEST_SHADOW = 0.03, 0.45


class _Blob(NamedTuple):
    box: Floats  # left, top, right and bottom
    mask: Bools


def _blobs(rgb: Floats, background: Floats, mask: Bools) -> list[_Blob]:
    """A shadow dims the floor and keeps its hue. Without shadows, a blob ends where its body meets the floor."""
    ratio = (cv2.blur(rgb, (3, 3)) + 8) / (cv2.blur(background, (3, 3)) + 8)
    level = ratio.mean(axis=2)
    shadow = (ratio.std(axis=2) < _SHADOW_HUE * level) & (level < 1) & (level > _DARKEST_SHADOW)
    solid = cv2.morphologyEx((mask & ~shadow).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    return [
        _Blob(np.array([u, v, u + wide, v + high], float), cv2.fillPoly(np.zeros_like(solid), [ring], (1,)) > 0)
        for ring in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        if _AREAS[0] <= cv2.contourArea(ring) <= _AREAS[1]
        for u, v, wide, high in [cv2.boundingRect(ring)]
    ]


def _lawful(boxes: Floats, times_s: Floats) -> bool:
    """It travels smoothly and keeps its size; and its underside keeps to the floor, or to a parabola."""
    sides, middles = boxes[:, 2:] - boxes[:, :2], (boxes[:, 2:] + boxes[:, :2]) / 2
    path, size = np.c_[middles, boxes[:, 3]], sides.mean()
    roughness = np.sqrt(np.polyfit(times_s - times_s[0], path, 2, full=True)[1].max() / len(boxes))
    steady = (sides.std(axis=0) < _SIZE_SPREAD * size).all()
    return bool(steady and roughness < _ROUGHEST * size and np.ptp(middles, axis=0).max() > _LEAST_TRAVEL * size)


def lawful_examples(clip: Path, segmenter: TrainedSegmenter, fps: float | None) -> Iterator[Labelled]:
    """Frames in which some blob obeys the laws. The segmenter's occluders stand, and the rest is stage."""
    starts = np.unique(np.linspace(0, max(0, (promised_frames(clip) or 100) - _WINDOW), _WINDOWS).astype(int))
    footage = read_footage(clip, fps, {int(start) + k for start in starts for k in range(_WINDOW)})
    background = footage.background
    for run in (range(start, start + _WINDOW) for start in starts if start + _WINDOW - 1 in footage.frames):
        masks = [moved(footage.frames[k], background) for k in run]
        blobs = [
            _blobs(footage.frames[k].astype(np.float32), background.astype(np.float32), mask)
            for k, mask in zip(run, masks, strict=True)
        ]
        middle, times_s = _WINDOW // 2, np.array([footage.times_s[k] for k in run])
        lawful = [
            blob
            for blob in blobs[middle] * all(blobs)
            for track in [[min(then, key=lambda other: np.abs(other.box - blob.box).sum()).box for then in blobs]]
            if _lawful(np.array(track), times_s)
        ]
        if lawful:
            rgb = footage.frames[run[middle]]
            segments, bodies = segments_of(segmenter, rgb, background)
            kinds = [*segments.kinds.argmax(axis=1).tolist(), UNKNOWN]
            doubtful = np.array([False, *(kind == OBJECT for kind in kinds)])[bodies]
            bodies[doubtful] = len(kinds)  # it may be an object at rest
            for blob in blobs[middle]:
                bodies[blob.mask & (bodies == 0)] = len(kinds)
            for blob in lawful:
                kinds.append(OBJECT)
                bodies[blob.mask] = len(kinds)
            yield Labelled(rgb, bodies, kinds, background)
