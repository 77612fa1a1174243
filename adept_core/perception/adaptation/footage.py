"""A clip as perception frames it, and examples made by moving its objects about."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from adept_core.arrays import Bools, Image, Ints
from adept_core.clips.frames import read_frames
from adept_core.perception.background import halved
from adept_core.perception.framing import Framer
from adept_core.perception.inference import TrainedSegmenter
from adept_core.perception.segments import OBJECT, Segments
from adept_core.perception.training.samples import Sample, masked_sample
from adept_core.scene.observation import Window

_BACKGROUND_FRAMES = 24
_MOVED_LEVELS = 18
_MOST_PASTED = 4


class Footage(NamedTuple):
    frames: dict[int, Image]
    times_s: dict[int, float]
    background: Image  # each pixel's median over the clip
    window: Window


class Labelled(NamedTuple):
    rgb: Image
    bodies: Ints  # each pixel's, from 1
    kinds: list[int]
    background: Image


def read_footage(clip: Path, fps: float | None, wanted: Collection[int]) -> Footage:
    framer, frames, times_s, spread, step = Framer(), {}, {}, list[Image](), 1
    for index, frame in enumerate(read_frames(clip, fps)):
        if index in wanted or not index % step:
            rgb = framer.crop(frame)
            if index in wanted:
                frames[index], times_s[index] = rgb, frame.time_s
            spread += [rgb] * (not index % step)
            if len(spread) == 2 * _BACKGROUND_FRAMES:
                spread, step = spread[::2], 2 * step
    return Footage(frames, times_s, np.median(spread, axis=0).astype(np.uint8), framer.window)


def moved(rgb: Image, background: Image) -> Bools:
    """The pixels that differ from the background."""
    change = cv2.absdiff(cv2.blur(rgb, (3, 3)), cv2.blur(background, (3, 3))).max(axis=2) > _MOVED_LEVELS
    return np.asarray(cv2.morphologyEx(change.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)) > 0)


def segments_of(segmenter: TrainedSegmenter, rgb: Image, background: Image) -> tuple[Segments, Ints]:
    """With each pixel's segment, counted from 1."""
    segments = segmenter(rgb, small := halved(rgb), small.astype(np.float32) - halved(background))
    return segments, np.asarray(segments.index.repeat(2, axis=0).repeat(2, axis=1) + 1, np.uint8)


def rearranged(examples: list[Labelled], count: int, rng: Generator) -> Iterator[Sample]:
    """The examples with copies of their objects pasted in, so that the segmenter learns looks and not places."""
    objects = [
        (example.rgb, mask)
        for example in examples
        for body, kind in enumerate(example.kinds, 1)
        if kind == OBJECT and (mask := example.bodies == body).any()
    ]
    for k in range(count):
        rgb, bodies, kinds, background = examples[k % len(examples)]
        rgb, bodies, kinds, size = rgb.copy(), bodies.copy(), list(kinds), rgb.shape[1::-1]
        for _ in range(rng.integers(_MOST_PASTED + 1) if objects else 0):
            source, mask = objects[rng.integers(len(objects))]
            left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
            middle = np.array([left + width / 2, top + height / 2])
            matrix = cv2.getRotationMatrix2D(middle.tolist(), rng.normal(0, 12), rng.uniform(0.7, 1.4))
            matrix[:, 2] += rng.random(2) * size - middle
            alpha = cv2.warpAffine(mask.astype(np.float32), matrix, size)
            rgb = np.asarray(cv2.blendLinear(cv2.warpAffine(source, matrix, size), rgb, alpha, 1 - alpha))
            kinds.append(OBJECT)
            bodies[alpha > 0.5] = len(kinds)
        yield masked_sample(rgb, bodies, kinds, halved(background))
