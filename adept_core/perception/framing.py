"""From a clip's frames to steady pictures of the stage. A clip with no fixed camera is refused here."""

import math
import statistics
from typing import NamedTuple

import cv2
import numpy as np

from adept_core.arrays import Floats, Image
from adept_core.clips.frames import Frame, resized
from adept_core.perception.background import halved
from adept_core.scene.observation import WHOLE_FRAME, WORKING_MULTIPLE, WORKING_PIXELS, Window

_BLACK, _BAR_EDGE = 10, 14  # levels: a bar is darker than the first, and the picture beside it brighter than the second
_FEATURELESS = 1.5  # levels of deviation
_DIMMED, _DIMMING_S = 0.6, 1.0
_CHANGED_LEVELS = 12
_CUT_SHARE, _CUT_LIKENESS = 0.3, 0.4
_TILES, _FEWEST_POINTS, _FAINTEST_CORNER = 8, 12, 3e-5
_STILL_PX, _SHAKE_PX = 0.2, 5.0  # at half size
_UNMOVED, _CALM, _ALIKE = 0.985, 0.94, 0.8  # correlations between patches
_AGREEING, _CALM_SHARE, _ANCHORED, _TRAVEL_FRAMES = 0.5, 0.3, 0.25, 3
_PATCH = np.mgrid[-5:6, -5:6].reshape(2, 1, -1).astype(np.float32)


class UnsuitableFootage(Exception):
    """The message says why, without the clip's name."""


class Framed(NamedTuple):
    rgb: Image  # at the working size
    small: Image  # at half that
    blank: bool  # nothing can be seen in it


def _picture_window(rgb: Image) -> Window:
    """The part of a frame between black bars, which come in equal pairs."""
    edges, brightest = [], rgb.max(axis=2)
    for lines in (brightest.T, brightest):
        lit = np.flatnonzero(np.percentile(lines[:, ::4], 99, axis=1) > _BLACK)
        before, after = (lit[0], len(lines) - 1 - lit[-1]) if len(lit) else (0, 0)
        bar = max(before, after) + 1
        paired = abs(before - after) <= 2 + bar / 20 and 0.01 * len(lines) < min(before, after) < 0.42 * len(lines)
        sharp = paired and min(np.median(lines[bar + 1]), np.median(lines[-bar - 2])) > _BAR_EDGE
        edges.append(float(bar / len(lines)) if sharp else 0.0)
    return edges[0], edges[1], 1 - edges[0], 1 - edges[1]


def _corners(grey: Image, cover: Floats) -> Floats:
    """(N, 2) the best corner of the stage in each tile, so that no one body can carry the vote."""
    strength = cv2.cornerMinEigenVal(cv2.GaussianBlur(grey, (0, 0), 1), 7)
    strength[cv2.dilate(cover, np.ones((13, 13), np.uint8)) > 0.3] = 0
    points = []
    for rows in np.array_split(np.arange(6, len(grey) - 6), _TILES):
        for columns in np.array_split(np.arange(6, grey.shape[1] - 6), _TILES):
            _, best, _, (u, v) = cv2.minMaxLoc(strength[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
            points += [(columns[u], rows[v])] * (best > _FAINTEST_CORNER)
    return np.array(points, np.float32).reshape(-1, 2)


def _patches(grey: Image, points: Floats) -> Floats:
    """(N, 121) about each point, with no mean and unit length."""
    u, v = points.T[:, :, None] + _PATCH
    patches = cv2.remap(grey, u, v, cv2.INTER_LINEAR).astype(np.float32)
    patches -= patches.mean(axis=1, keepdims=True)
    return np.asarray(patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-3))


def _likeness(a: Image, b: Image) -> float:
    """Of two pictures' detail, whatever their exposure."""
    first, second = (cv2.blur(x, (3, 3)) - cv2.blur(x, (11, 11)) for x in (a.astype(np.float32), b.astype(np.float32)))
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))


class Framer:
    def __init__(self) -> None:
        self.window = WHOLE_FRAME
        self._frame, self._framed = -1, False
        self._brightness = 0.0
        self._first: Image | None = None
        self._last: Image | None = None
        self._points: Floats | None = None
        self._patches: Floats = np.empty(0)  # of the first picture, about the points
        self._in_view = np.empty(0, bool)
        self._on_stage = np.empty(0, bool)  # a point that moved while the camera did not was on an unnoticed body
        self._travelled = 0

    def crop(self, frame: Frame) -> Image:
        """Without black bars, at the working size."""
        if not self._framed:
            self.window, self._framed = _picture_window(frame.rgb), bool(frame.rgb.max() > 4 * _BLACK)
        left, top, right, bottom = np.multiply(self.window, frame.rgb.shape[1::-1] * 2).round().astype(int)
        picture = frame._replace(rgb=frame.rgb[top:bottom, left:right])
        return np.ascontiguousarray(resized(picture, WORKING_PIXELS, WORKING_MULTIPLE))

    def __call__(self, frame: Frame, dt: float) -> Framed:
        self._frame, self._framed = self._frame + 1, self._first is not None
        rgb = self.crop(frame)
        grey = np.asarray(cv2.cvtColor(small := halved(rgb), cv2.COLOR_RGB2GRAY), np.uint8)
        mean, deviation = (float(value[0, 0]) for value in cv2.meanStdDev(grey))
        dimmed = mean < _DIMMED * self._brightness
        self._brightness += (mean - self._brightness) * (1 - math.exp(-dt / _DIMMING_S) if self._brightness else 1)
        if dimmed or (deviation < _FEATURELESS and not 4 * _BLACK < mean < 250):
            return Framed(rgb, small, True)
        if self._first is None or self._last is None:
            self._first = grey
        else:
            self._refuse_cut(self._last, grey)
            if (shift := self._shake(self._first, grey)) is not None:
                back, flags = np.c_[np.eye(2), -2 * shift], cv2.INTER_CUBIC
                rgb = np.asarray(cv2.warpAffine(rgb, back, rgb.shape[1::-1], None, flags, cv2.BORDER_REPLICATE))
                small = halved(rgb)
        self._last = grey
        return Framed(rgb, small, False)

    def mark_bodies(self, cover: Floats) -> None:
        """Call it after each picture, with the chance that each of its cells shows a body."""
        assert self._first is not None
        if self._points is None:
            self._points = _corners(self._first, cover)
            self._patches = _patches(self._first, self._points) if len(self._points) else self._patches
            self._on_stage = np.ones(len(self._points), bool)
        u, v = self._points.astype(int).T
        self._in_view = cover[v, u] < 0.5

    def _refuse_cut(self, last: Image, grey: Image) -> None:
        changed = np.count_nonzero(cv2.absdiff(last, grey) > _CHANGED_LEVELS)
        if changed > _CUT_SHARE * grey.size and _likeness(last, grey) < _CUT_LIKENESS:
            raise UnsuitableFootage(f"there is a cut, or the camera jumps, at frame {self._frame}")

    def _shake(self, first: Image, grey: Image) -> Floats | None:
        """How far the picture has shifted since the first, if it has."""
        if self._points is None or self._in_view.sum() < _FEWEST_POINTS:
            return None
        points, patches = self._points[self._in_view], self._patches[self._in_view]
        in_place = np.vecdot(patches, _patches(grey, points))
        if (in_place > _CALM).mean() > _CALM_SHARE:
            self._on_stage[self._in_view] = in_place > _ALIKE
        if statistics.median(in_place.tolist()) > _UNMOVED:
            self._travelled = 0
            return None
        flow = cv2.calcOpticalFlowPyrLK(first, grey, points, points.copy(), winSize=(11, 11), maxLevel=1)[0]
        moved = np.asarray(flow, np.float32)
        shifts = moved - points
        near = (np.vecdot(patches, _patches(grey, moved)) > _ALIKE) & (np.linalg.norm(shifts, axis=1) < _SHAKE_PX)
        anchored = (near | (in_place > _ALIKE))[self._on_stage[self._in_view]]
        self._travelled = self._travelled + 1 if anchored.sum() < _ANCHORED * len(anchored) else 0
        if self._travelled >= _TRAVEL_FRAMES:
            raise UnsuitableFootage(f"the camera has moved or zoomed by frame {self._frame}")
        shift = np.median(shifts[near], axis=0) if near.any() else np.zeros(2)
        agreeing = (np.linalg.norm(shifts[near] - shift, axis=1) < 0.7).sum() > _AGREEING * len(points)
        return shift if agreeing and np.linalg.norm(shift) > _STILL_PX else None
