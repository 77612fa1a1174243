"""Segmenting a clip's frames in turn. Most of a fixed camera's picture stays as it was, and so do its logits."""

import math
from collections.abc import Callable, Iterable

import cv2
import numpy as np

from adept_core.arrays import Bools, Floats, Image
from adept_core.perception.formats import CELL, COARSEST
from adept_core.perception.inference import TrainedSegmenter
from adept_core.perception.magnify import TrainedMagnifier
from adept_core.perception.segments import Segments, find_segments

_MOST_RECALLED = 64
_WHOLE_EVERY_S = 0.5
_CHANGED_LEVELS = 5
# Away from all bodies light and shadow wander, so a change there must be a share of the picture's brightness.
_STAGE_SHARE, _MOST_STAGE_LEVELS = 0.125, 14
_AT_BODY = np.ones((5, 5), np.uint8)
_NEAR = np.ones((13, 13), np.uint8)  # the cells about a changed one that are read again
_GRID = COARSEST // CELL  # a part that starts on this grid meets the network's strides as the whole frame does
_CONTEXT, _SMALLEST = _GRID, 4 * _GRID  # with less, false bodies appear at the edges of parts


def _span(start: int, length: int, whole: int) -> slice:
    """Cells about a stretch."""
    size = max(_SMALLEST, math.ceil((length + 2 * _CONTEXT) / _GRID) * _GRID)
    first = max(0, min(round((start + (length - size) / 2) / _GRID), math.ceil((whole - size) / _GRID))) * _GRID
    return slice(first, min(whole, first + size))


class Recalled[T]:
    """What has been worked out about segments, kept for as long as they stay as they are."""

    def __init__(self) -> None:
        self._known: dict[bytes, T] = {}

    def __call__(self, segments: Segments, chosen: list[int], work: Callable[[list[int]], Iterable[T]]) -> list[T]:
        keys = {i: segments.fingerprint(i) for i in chosen}
        new = [i for i in chosen if keys[i] not in self._known]
        self._known |= zip((keys[i] for i in new), work(new), strict=True)
        results = [self._known[keys[i]] for i in chosen]
        self._known = dict(list(self._known.items())[-_MOST_RECALLED:])
        return results


class Resegmenter:
    def __init__(
        self,
        segmenter: TrainedSegmenter,
        small: Image,
        ignored: Bools | None,
        magnifier: TrainedMagnifier | None = None,
    ) -> None:
        self._segmenter, self._ignored, self._magnifier = segmenter, ignored, magnifier
        self._read = small.copy()  # each cell as it was when its logits were worked out
        self._stage_levels = round(np.clip(_STAGE_SHARE * small.mean(), _CHANGED_LEVELS, _MOST_STAGE_LEVELS))
        self._logits: Floats = np.empty(0)
        self._age_s = math.inf
        self._segments: Segments | None = None

    def __call__(self, rgb: Image, small: Image, change: Floats, dt: float) -> Segments:
        self._age_s += dt
        if self._age_s > _WHOLE_EVERY_S:
            self._logits, self._read, self._age_s = self._segmenter.logits(rgb, change), small.copy(), 0.0
        elif self._segments is not None and not self._update(rgb, small, change, self._segments):
            return self._segments
        if self._ignored is not None:
            self._logits[0, self._ignored] = np.inf
        self._segments = find_segments(self._logits, small)
        if self._magnifier:
            self._segments = self._magnifier(rgb, small, change, self._logits, self._segments)
        return self._segments

    def _update(self, rgb: Image, small: Image, change: Floats, last: Segments) -> bool:
        """Returns whether anything had changed."""
        red, green, blue = cv2.split(cv2.absdiff(small, self._read))
        levels = cv2.blur(cv2.max(cv2.max(red, green), blue), (3, 3))
        at_body = cv2.dilate((last.index >= 0).view(np.uint8), _AT_BODY).view(bool)
        changed = (levels > self._stage_levels) | (at_body & (levels > _CHANGED_LEVELS))
        stale = cv2.dilate(changed.view(np.uint8), _NEAR)
        left, top, wide, high = cv2.boundingRect(stale)
        if wide:
            rows, columns = _span(top, high, small.shape[0]), _span(left, wide, small.shape[1])
            part = rgb[CELL * rows.start : CELL * rows.stop, CELL * columns.start : CELL * columns.stop]
            fresh = self._segmenter.logits(part, change[rows, columns])
            np.copyto(self._logits[:, rows, columns], fresh, where=stale[rows, columns].view(bool))
            cv2.copyTo(small, stale, self._read)
        return bool(wide)
