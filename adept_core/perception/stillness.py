"""Where the pixels have not changed, nothing has come or gone, whatever the segmenter says."""

from typing import NamedTuple

import cv2
import numpy as np

from adept_core.arrays import Floats, Image, Records
from adept_core.perception.formats import CELL

_UNLIKE_SHARE = 0.3  # of a patch's own contrast
_OVERLAID_SHARE, _NOISE_LEVELS = 0.4, 3
_SHADE, _SHADE_HUE, _SHOWING_THROUGH = 0.9, 0.04, 0.25  # the last is a correlation
_MOST_DETAIL = 2.5  # times the stage's, which a shadow's own edge adds
_SHADOW_ODDS = 2.0  # the log odds that what looks like a shadow is real
_DOUBTFUL = 3.0  # the log odds that something which is only remembered is real
_FEWEST_SIGHTINGS, _MOST_REMEMBERED = 5, 24


class _Memory(NamedTuple):
    detection: Records
    patch: Image
    sightings: int


def _patch(small: Image, detection: Records) -> Image:
    left, top, right, bottom = (detection["seen_box"] // CELL).astype(int)
    return small[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1]


def _unchanged(then: Image, now: Image) -> bool:
    deviations = np.asarray(cv2.meanStdDev(then)[1]).ravel()
    return bool(3 * cv2.norm(then, now, cv2.NORM_L2SQR) < _UNLIKE_SHARE**2 * then.size * (deviations @ deviations))


def _mostly_unchanged(then: Image, now: Image, detection: Records) -> bool:
    """Something else may have lain over a part of it."""
    moved = cv2.absdiff(then, now).max(axis=2) > _UNLIKE_SHARE * cv2.meanStdDev(now)[1].max() + _NOISE_LEVELS
    return bool(np.count_nonzero(moved) * CELL**2 < _OVERLAID_SHARE * detection["area"])


def _shaded(then: Image, now: Image) -> bool:
    """Whether it is darker and of the same hue, and the stage's pattern shows through."""
    before, after = (np.add(cv2.mean(patch)[:3], 1) for patch in (then, now))
    if after.sum() > _SHADE * before.sum() or np.abs(after / after.sum() - before / before.sum()).max() > _SHADE_HUE:
        return False
    a, b = ((green - cv2.blur(green, (5, 5))).ravel() for p in (then, now) for green in [p[..., 1].astype(np.float32)])
    return bool(a @ b > _SHOWING_THROUGH * np.sqrt((a @ a) * (b @ b)) and b @ b < _MOST_DETAIL**2 * (a @ a))


def _touching(box: Floats, boxes: Floats) -> bool:
    middle = (box[:2] + box[2:]) / 2
    return bool(((boxes[:, :2] <= middle) & (middle <= boxes[:, 2:])).all(axis=1).any())


class Stillness:
    def __init__(self, first: Image) -> None:
        self._first = first
        self._memories: dict[int, _Memory] = {}

    def __call__(self, small: Image, detections: Records) -> Records:
        """Marks the detections that look as they did in the first frame, and adds lost ones that are still there."""
        kept: list[Records] = []
        for label, (detection, patch, sightings) in list(self._memories.items()):
            if label not in detections["label"] and _unchanged(patch, _patch(small, detection)):
                if _touching(detection["seen_box"], np.reshape([d["seen_box"] for d in (*detections, *kept)], (-1, 4))):
                    del self._memories[label]  # it is seen under another label
                elif sightings >= _FEWEST_SIGHTINGS:
                    kept.append(detection)
        for detection in detections:
            patch = _patch(small, detection)
            first = _patch(self._first, detection)
            detection["old"] = _unchanged(first, patch) or _mostly_unchanged(first, patch, detection)
            if detection["distinct"] and _shaded(first, patch):
                detection["real"] = min(detection["real"], _SHADOW_ODDS)
            memory = detection.copy()
            memory["real"], memory["old"] = min(memory["real"], _DOUBTFUL), True
            earlier = self._memories.pop(label := int(detection["label"]), None)
            sightings = (earlier.sightings if earlier else 0) + int(detection["real"] > _DOUBTFUL)
            self._memories[label] = _Memory(memory, patch.copy(), sightings)
        self._memories = dict(list(self._memories.items())[-_MOST_REMEMBERED:])
        return np.concatenate([detections, np.array(kept, detections.dtype)]) if kept else detections
