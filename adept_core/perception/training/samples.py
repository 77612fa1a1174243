"""Generated training frames with their truth, kept on disk in shards so that a run can resume."""

import io
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from adept_core.arrays import Image, Ints, Records
from adept_core.files import write_whole
from adept_core.parallel import run_jobs
from adept_core.scene.camera import Camera
from adept_core.stimuli.random_scenes import random_camera, random_look, random_scene
from adept_core.stimuli.render import Renderer, amodal_box
from adept_core.stimuli.scene import State
from adept_core.stimuli.simulate import simulate

SHARD_FRAMES = 250
KINDS = ("object", "screen", "wall")
TRUTH = np.dtype(
    [("kind", "i1"), ("box", "f4", 4), ("position", "f4", 3), ("half", "f4", 3), ("yaw", "f4"), ("tilt", "f4")]
)


class Sample(NamedTuple):
    jpeg: Image
    png: Image  # each pixel's body, counted from 1
    camera: Camera
    truth: Records  # a TRUTH for each body; an object's `half` is along the world's axes

    def decode(self) -> tuple[Image, Ints]:
        """The frame in RGB, and its bodies."""
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR)), np.asarray(cv2.imdecode(self.png, 0))


def _truth(camera: Camera, state: State) -> tuple[object, ...]:
    half = np.abs(state.rotation) @ state.half_extents if state.body.kind == "object" else state.half_extents
    tilt, yaw = state.tilt_and_yaw
    return KINDS.index(state.body.kind), amodal_box(camera, state), state.position, half, yaw, tilt


def _as_filmed(rgb: Image, rng: Generator) -> Image:
    """JPEG bytes of a frame with a lens's blur and a sensor's noise. Channels keep their order."""
    picture = rgb.astype(np.float32)
    if rng.random() < 0.5:
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 1.1)))
    if rng.random() < 0.4:
        picture += rng.uniform(1, 6) * rng.standard_normal((*rgb.shape[:2], 1), np.float32)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))]
    return np.asarray(cv2.imencode(".jpg", picture.clip(0, 255).astype(np.uint8), quality)[1]).ravel()


def generate(rng: Generator) -> Iterator[Sample]:
    """Frames without end. Each has its own camera and stage, since near-copies teach little."""
    while True:
        for states in simulate(random_scene(rng)):
            camera = random_camera(rng)
            picture = Renderer(camera, random_look(rng, plain_stage=rng.random() < 0.6)).render(states)
            png = np.asarray(cv2.imencode(".png", (picture.ids + 1).astype(np.uint8))[1]).ravel()
            truth = np.array([_truth(camera, state) for state in states], TRUTH)
            yield Sample(_as_filmed(picture.rgb, rng), png, camera, truth)


def _write_shard(path: Path, seed: tuple[int, int], frames: int) -> None:
    arrays = {
        f"{field}{index}": np.asarray(value)
        for index, sample in zip(range(frames), generate(np.random.default_rng(seed)), strict=False)
        for field, value in sample._asdict().items()
    }
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    write_whole(path, buffer.getvalue())


def _read_shard(path: Path) -> Iterator[Sample]:
    with np.load(path) as arrays:
        for index in range(len(arrays) // len(Sample._fields)):
            jpeg, png, camera, truth = (arrays[f"{field}{index}"] for field in Sample._fields)
            yield Sample(jpeg, png, Camera(int(camera[0]), int(camera[1]), *camera[2:].tolist()), truth)


def load_or_generate(folder: Path, frames: int, seed: int) -> Iterator[Sample]:
    """The first `frames` frames of a seed. Shards that the folder lacks are made on all cores."""
    sizes = [min(SHARD_FRAMES, frames - start) for start in range(0, frames, SHARD_FRAMES)]
    paths = [folder / f"{seed}-{shard:04}-{size}.npz" for shard, size in enumerate(sizes)]
    lacking = [(path, (seed, shard), sizes[shard]) for shard, path in enumerate(paths) if not path.exists()]
    with closing(run_jobs(_write_shard, lacking)) as made:
        for path in paths:
            while not path.exists():
                next(made)
            yield from _read_shard(path)
