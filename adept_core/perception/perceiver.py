"""Perception of one clip: frames in, observations out."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adept_core.arrays import Bools, Floats, Image, Ints, Records
from adept_core.clips.frames import Frame
from adept_core.perception import derender
from adept_core.perception.background import Background
from adept_core.perception.formats import CELL, weights_file
from adept_core.perception.framing import Framer
from adept_core.perception.inference import TrainedDerenderer, TrainedSegmenter
from adept_core.perception.labels import Labeller
from adept_core.perception.magnify import TrainedMagnifier
from adept_core.perception.occluders import OccluderTracker, is_large
from adept_core.perception.pitch import estimate_camera
from adept_core.perception.resegmenter import Recalled, Resegmenter
from adept_core.perception.segments import OBJECT, Segments
from adept_core.perception.stillness import Stillness
from adept_core.scene.boxes import area, gaps, overlap, shared, sides
from adept_core.scene.camera import Camera, orbit_camera
from adept_core.scene.colour import one_paint
from adept_core.scene.observation import APART_PX, COVER, DETECTION, WORKING_PIXELS, Observation
from adept_core.scene.profile import Profile

MAX_DETECTIONS = 12
_ENLARGED_BELOW = 0.8  # in footage with more pixels the segmenter does well enough alone, and is quicker
_FIRST_STEP_S = 0.04
_KIND_MEMORY_S, _SURELY_NO_OBJECT = 1.5, 0.05
_SAME_SEGMENT_OVERLAP = 0.3
_LIKE_PAINT, _UNSURE_PAINT_PX = 0.06, 120  # a distance between tints, which is greater for patches about that small
_STEM_PX = 40  # one part may stand this far above another, on a stem too thin to see
_FRAGMENT_SHARE = 0.7  # of a fragment's box that must lie in the whole silhouette's


class _Stage(NamedTuple):
    camera: Camera
    background: Background
    stillness: Stillness
    occluders: OccluderTracker
    segment: Resegmenter
    masked: tuple[tuple[int, Ints], ...]  # the outlines of what a profile masks out, since objects are hidden there


class Perceiver:
    """Call it with each frame of a clip in turn. It remembers earlier frames and never sees later ones."""

    def __init__(
        self,
        weights: Path,
        estimate_pitch: bool = True,
        profile: Profile | None = None,
        adapted: Mapping[str, Records] | None = None,
    ) -> None:
        self._segmenter, self._derender = TrainedSegmenter(weights, adapted), TrainedDerenderer(weights)
        # The magnifier would overrule what a profile has taught the segmenter.
        self._magnifiers_folder = weights if weights_file(weights, "Magnifier").exists() and not adapted else None
        self._estimate_pitch, self._profile = estimate_pitch, profile or Profile()
        self._framer = Framer()
        self._stage: _Stage | None = None
        self._labels = count()
        self._derendered, self._outlines = Recalled[Floats](), Recalled[list[Ints]]()
        self._time_s: float | None = None
        self._last_boxes: Floats = np.empty((0, 4))
        self._last_kinds: Floats = np.empty((0, 3))
        self._label = Labeller(self._labels.__next__)

    def _open(self, rgb: Image, small: Image, source_size: tuple[int, int]) -> _Stage:
        """What the first picture says of the whole clip."""
        (height, width), window, profile = rgb.shape[:2], np.array(self._framer.window), self._profile
        ignored, rings = np.zeros(small.shape[:2], bool), []
        for edges in profile.ignored:
            shares = ((np.reshape(edges, (2, 2)) - window[:2]) / (window[2:] - window[:2])).clip(0, 1)
            (left, top), (right, bottom) = (shares * (width, height)).astype(int).tolist()
            ignored[top // CELL : bottom // CELL, left // CELL : right // CELL] = True
            rings.append((COVER, np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.int16)))
        enlarged = area(window) * math.prod(source_size) < _ENLARGED_BELOW * WORKING_PIXELS
        magnifier = TrainedMagnifier(self._magnifiers_folder) if self._magnifiers_folder and enlarged else None
        segment = Resegmenter(self._segmenter, small, ignored if rings else None, magnifier)
        segments = segment(rgb, small, np.zeros(small.shape, np.float32), 0.0)
        self._framer.mark_bodies(np.maximum(segments.cover, ignored))
        estimated = self._estimate_pitch and not profile.pitch_deg
        camera = estimate_camera(rgb, segments) if estimated else profile.camera(width, height)
        tracker = OccluderTracker(camera, self._labels.__next__)
        return _Stage(camera, Background(small), Stillness(small), tracker, segment, tuple(rings))

    def __call__(self, frame: Frame) -> Observation:
        time_s, size = frame.time_s, frame.source_size
        dt = _FIRST_STEP_S if self._time_s is None else time_s - self._time_s
        self._time_s = time_s
        rgb, small, blank = self._framer(frame, dt)
        if blank:
            camera = self._stage.camera if self._stage else orbit_camera(rgb.shape[1], rgb.shape[0])
            return Observation(time_s, size, camera, window=self._framer.window, blank=True)
        stage = self._stage = self._stage or self._open(rgb, small, size)
        camera, change = stage.camera, stage.background.change(small)
        segments = stage.segment(rgb, small, change, dt)
        stage.background.update(change, segments.cover, dt)
        self._framer.mark_bodies(segments.cover)

        kinds, objects, detections = self._detect(rgb, camera, segments, stage.occluders, dt)
        fragments = self._fragments(segments, objects, detections, time_s)
        if fragments.any():
            segments = segments.merged(fragments)
            kinds, objects, detections = self._detect(rgb, camera, segments, stage.occluders, dt)
        self._last_kinds, self._last_boxes = kinds, segments.boxes
        self._label(detections, time_s)
        if len(objects) > 1:
            detections["attached"] = self._attached(detections)

        others = [i for i in range(len(segments)) if i not in objects]
        occluders, labels = stage.occluders.update(
            segments,
            others,
            dt,
            lambda segment: derender.tilt(self._derender(rgb, camera, segments, [segment])[0]),
        )
        labels |= {i: COVER for i in others if i not in labels and segments.kinds[i, OBJECT] < 0.5}
        labels |= dict(zip(objects, detections["label"].tolist(), strict=True))
        rings = self._outlines(segments, list(labels), partial(map, segments.outlines))
        outlines = tuple((label, ring) for label, own in zip(labels.values(), rings, strict=True) for ring in own)
        detections = stage.stillness(small, detections)[:MAX_DETECTIONS]
        return Observation(time_s, size, camera, detections, occluders, outlines + stage.masked, self._framer.window)

    def _kinds(self, segments: Segments, dt: float) -> Floats:
        """(N, 3) each segment's mean chance of being an object, over how long, and whether it is surely none.

        Kinds seldom change, and what has long been a whole screen stays one when it is lifted and turned away.
        """
        now, (chance, age_s, settled) = segments.kinds[:, OBJECT], np.zeros((3, len(segments)))
        if len(self._last_boxes) and len(segments):
            overlaps = overlap(segments.boxes, self._last_boxes)
            former = overlaps.argmax(axis=1)
            chance, age_s, settled = self._last_kinds[former].T
            age_s = np.minimum(age_s, _KIND_MEMORY_S) * (overlaps.max(axis=1) > _SAME_SEGMENT_OVERLAP)
            large = np.array([is_large(segments, i) for i in range(len(segments))])
            heir = (age_s > 0) & (overlaps.argmax(axis=0)[former] == np.arange(len(segments)))
            settled = heir & ((settled > 0) | (large & (age_s == _KIND_MEMORY_S) & (chance < _SURELY_NO_OBJECT)))
        return np.array([(chance * age_s + now * dt) / (age_s + dt), age_s + dt, settled]).T

    def _detect(
        self, rgb: Image, camera: Camera, segments: Segments, occluders: OccluderTracker, dt: float
    ) -> tuple[Floats, list[int], Records]:
        """The segments' kinds; those that are objects, largest first; and their detections."""
        kinds = self._kinds(segments, dt)
        objects = [
            i for i in range(len(segments)) if not kinds[i, 2] and occluders.is_object(segments, i, kinds[i, 0], dt)
        ]
        objects = sorted(objects, key=lambda i: -segments.cells[i])[:MAX_DETECTIONS]
        derendered = self._derendered(segments, objects, partial(self._derender, rgb, camera, segments))
        outputs = zip(objects, derendered, strict=True)
        found = {i: derender.detection(output, segments, i) for i, output in outputs if output[derender.REAL] > 0}
        return kinds, list(found), np.array(list(found.values()), DETECTION)

    def _fragments(self, segments: Segments, objects: list[int], detections: Records, time_s: float) -> Floats:
        """(N, N) pairs of segments that are one object: parted by a screen, by a thin part, or by the magnifier."""
        together = np.zeros((len(segments), len(segments)), bool)
        if len(objects) > 1:
            reach = detections["box"] + np.array([-2, -2, 2, 2])
            seen = detections["seen_box"]
            within, gap, widths = (
                shared(reach, seen) > _FRAGMENT_SHARE * area(seen),
                gaps(seen, seen),
                sides(seen)[:, 0],
            )
            stacked = (-gap[..., 0] > _FRAGMENT_SHARE * np.minimum.outer(widths, widths)) & (gap[..., 1] < _STEM_PX)
            stacked &= ~detections["distinct"]
            together[np.ix_(objects, objects)] = np.triu(within | within.T | stacked, 1)
            together &= segments.same_paint() & (segments.borders[:, :, 0] == 0)
            distinct = detections["distinct"]
            if distinct.any():  # in one picture, a truck's cab and its box look just like two objects
                parted = (gap.max(axis=2) < APART_PX) & (distinct | distinct[:, None]) & one_paint(detections["rgb"])
                together[np.ix_(objects, objects)] |= np.triu(parted & ~self._label.known_apart(detections, time_s), 1)
        return together

    @staticmethod
    def _attached(detections: Records) -> Bools:
        """The detections that touch a larger one of their own colour, and have not been told from it."""
        seen, tints, sizes = detections["seen_box"], detections["tint"], detections["area"]
        unlike = np.square(tints[:, None] - tints).sum(axis=2) / (1 + _UNSURE_PAINT_PX / sizes[:, None])
        pieces = (gaps(seen, seen).max(axis=2) < APART_PX) & (unlike < _LIKE_PAINT**2) & (sizes[:, None] < sizes)
        return np.asarray(pieces.any(axis=1) & ~detections["distinct"])
