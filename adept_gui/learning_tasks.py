"""What the worker does for the footage profile's and the laws' windows."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from adept_core.analysis.request import Request
from adept_core.arrays import Floats, Image
from adept_core.clips.clip import find_clips
from adept_core.clips.frames import read_frames, read_image, resized
from adept_core.scene.profile import Profile
from adept_gui.tasks import Task
lazy from adept_core.constraints import implication, learning, tracker
lazy from adept_core.constraints.implication import Detectors
lazy from adept_core.constraints.learning import IMPLICATION, Lesson, teach
lazy from adept_core.constraints.tracker import Tracker
lazy from adept_core.perception.adaptation import adapt as adapting
lazy from adept_core.perception.adaptation.footage import read_footage, segments_of
lazy from adept_core.perception.inference import TrainedSegmenter

_PREVIEW_FRAMES, _PREVIEW_PIXELS, _PREVIEW_STEP_S, _GLIMPSE_EVERY_S = 60, 420 * 280, 0.08, 0.7
_COMPARED_FRAMES = 4
_OBJECT_RGB, _SCREEN_RGB = (86, 180, 233), (230, 159, 0)


class Preview(NamedTuple):
    pictures: list[Image]


class Glimpse(NamedTuple):
    """What the network makes of the preview's pictures, for now."""

    points: Floats  # (pictures, marks, 2) shares of the width and height; NaN for what is not found
    attention: Floats | None  # (pictures, rows, columns)
    values: Floats  # (pictures,)


def _preview(images: bool, inputs: tuple[Path, ...], fps: float | None, seed: int) -> tuple[list[Image], Image]:
    """Some pictures to show, and the same as the network takes them."""
    if images:
        if inputs:
            files = implication.read_images(list(inputs))[0][:_PREVIEW_FRAMES]
            shown = [np.asarray(cv2.resize(read_image(file), (336, 336)), np.uint8) for file in files]
        else:
            shown = list(learning.generated_scenes(seed)[0][:_PREVIEW_FRAMES])
        return shown, np.stack([implication.shrunk(picture) for picture in shown])

    def spaced() -> Iterator[tuple[Image, Image]]:
        for clip in find_clips(inputs):
            due_s = 0.0
            for frame in read_frames(clip, fps, _PREVIEW_PIXELS):
                if frame.time_s >= due_s or clip.is_dir():
                    due_s = frame.time_s + _PREVIEW_STEP_S
                    yield resized(frame, _PREVIEW_PIXELS), tracker.shrunk(frame)

    pairs = list(islice(spaced(), _PREVIEW_FRAMES))
    pairs = [pair for pair in pairs if pair[1].shape == pairs[0][1].shape]
    return [shown for shown, _ in pairs], np.stack([small for _, small in pairs])


def _glimpse(learner: Tracker | Detectors, pictures: Image) -> Glimpse:
    if isinstance(learner, Tracker):
        places, attention = learner.look(pictures)
        size = np.array(pictures.shape[2:0:-1])
        return Glimpse(
            (0.5 + places * (1, -1) * np.sqrt(size.prod()) / size)[:, None], attention, places[:, learner.axis]
        )
    chances, places = learner(pictures)
    return Glimpse(np.where(chances[..., None] > 0.5, places, np.nan), None, chances.sum(axis=1))


def learn(law: str, inputs: tuple[Path, ...], out: Path, fps: float | None, seed: int, adversarial: bool) -> Task:
    """A Preview; each step's share and loss, with a Glimpse now and then; and lastly a sentence."""
    shown, pictures = _preview(law == IMPLICATION, inputs, fps, seed)
    yield Preview(shown)
    due = 0.0
    for item in teach(Lesson(law, inputs, out, (), fps, seed, adversarial)):
        if isinstance(item, str):
            yield f"{item} Wrote {out / 'track.csv'}."
            continue
        yield tuple(item[0][:2])
        if time.monotonic() > due or item[0].share == 1:
            yield _glimpse(item[1], pictures)
            due = time.monotonic() + _GLIMPSE_EVERY_S


def apply_saved(saved: Path, inputs: tuple[Path, ...], out: Path, fps: float | None) -> Task:
    learner = learning.apply_saved(saved, inputs, out, fps)
    shown, pictures = _preview(saved.suffix == implication.SUFFIX, inputs, fps, 0)
    yield from (Preview(shown), _glimpse(learner, pictures), f"Wrote {out / 'track.csv'}.")


def adapt(request: Request, profile: Profile, frames: int, use_sam: bool, unlabelled: list[Path]) -> Task:
    """The share that is done, and lastly the weights with a picture of some frames before and after."""
    steps = (
        adapting.adapt_to_laws(unlabelled, request.weights, request.fps)
        if unlabelled
        else adapting.adapt_to_clicks(profile.clicks, request.weights, request.fps, use_sam)
    )
    for item in steps:
        if not isinstance(item, adapting.Adapted):
            yield item
            continue
        chosen = np.linspace(0, frames - 1, _COMPARED_FRAMES + 2)[1:-1].astype(int).tolist()
        footage, strips = read_footage(request.clip, request.fps, chosen), []
        for segmenter in (TrainedSegmenter(request.weights), TrainedSegmenter(request.weights, item.weights)):
            pictures = [rgb.copy() for rgb in footage.frames.values()]
            for picture in pictures:
                segments = segments_of(segmenter, picture, footage.background)[0]
                for k, kinds in enumerate(segments.kinds):
                    rings = [ring.astype(np.int32) for ring in segments.outlines(k)]
                    cv2.polylines(picture, rings, True, _SCREEN_RGB if kinds.argmax() else _OBJECT_RGB, 3, cv2.LINE_AA)
            strips.append(np.hstack(pictures))
        yield item.weights, strips
