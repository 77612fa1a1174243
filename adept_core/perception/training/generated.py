"""Generated training frames, kept on disk in shards so that a run can resume."""

import io
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from adept_core.arrays import Image, Ints
from adept_core.files import write_whole
from adept_core.parallel import run_jobs
from adept_core.perception.background import halved
from adept_core.perception.training.samples import KINDS, TRUTH, Sample, encode
from adept_core.scene.camera import Camera
from adept_core.stimuli.random_scenes import random_camera, random_look, random_scene
from adept_core.stimuli.render import Renderer, amodal_box
from adept_core.stimuli.scene import Look, State
from adept_core.stimuli.simulate import simulate
from adept_core.stimuli.wild_scenes import crowded_moments, wild_camera, wild_look, wild_moments

SHARD_FRAMES = 250
_WILD_SHARE = 0.62
CROWD_SCALE = 0.6
Maker = Callable[[Generator], Iterator[Sample]]


def _truth(camera: Camera, state: State) -> tuple[object, ...]:
    half = np.abs(state.rotation) @ state.half_extents if state.body.kind == "object" else state.half_extents
    tilt, yaw = state.tilt_and_yaw
    return KINDS.index(state.body.kind), amodal_box(camera, state), state.position, half, yaw, tilt


def _as_filmed(pictures: list[Image], rng: Generator, wild: bool) -> list[Image]:
    """Pictures through one camera: its lens's blur, its sensor's size and noise, and a poor codec."""
    size, blur = pictures[0].shape[1::-1], rng.uniform(0.3, 1.1) * (rng.random() < 0.5)
    shrink = rng.choice([1, 1, rng.uniform(1, 2), rng.uniform(2, 3.4)]) if wild else 1
    grain = rng.uniform(1, 6) * (rng.random() < 0.4)
    levels = rng.uniform(6, 18) if shrink > 1 and rng.random() < 0.3 else 1  # a GIF's few colours, dithered
    filmed: list[Image] = []
    for rgb in pictures:
        picture = cv2.resize(rgb, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA).astype(np.float32)
        if blur:
            picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), blur / shrink))
        if grain or levels > 1:
            picture += max(grain, levels / 4) * rng.standard_normal((*picture.shape[:2], 1), np.float32)
        rounded = ((picture / levels).round() * levels).clip(0, 255).astype(np.uint8)
        if shrink > 1:
            rounded = np.asarray(cv2.imdecode(encode(rounded, int(rng.integers(65, 96))), cv2.IMREAD_COLOR))
        filmed.append(np.asarray(cv2.resize(rounded, size, interpolation=cv2.INTER_CUBIC)))
    return filmed


def _png(ids: Ints) -> Image:
    return np.asarray(cv2.imencode(".png", (ids + 1).astype(np.uint8))[1]).ravel()


def _scene(rng: Generator, wild: bool) -> tuple[Camera, Look, tuple[State, ...], tuple[State, ...]]:
    if wild:
        level = rng.random() < 0.7
        camera, look = wild_camera(rng, level), wild_look(rng, outdoors=level and rng.random() < 0.6)
        return camera, look, *wild_moments(rng, camera, look)
    earlier, now = simulate(random_scene(rng))
    kept = tuple(then if rng.random() < 0.6 else state for state, then in zip(now, earlier, strict=True))
    entered = tuple(state for state in kept if state.body.kind != "object" or rng.random() < 0.6)
    return random_camera(rng), random_look(rng, plain_stage=rng.random() < 0.75), now, entered


def generate(rng: Generator) -> Iterator[Sample]:
    """Frames without end. Each has its own camera and stage, since near-copies teach little."""
    while True:
        wild = rng.random() < _WILD_SHARE
        camera, look, states, earlier = _scene(rng, wild)
        renderer = Renderer(camera, look)
        picture = renderer.render(states)
        rgb, before = _as_filmed([picture.rgb, renderer.render(earlier).rgb], rng, wild)
        if wild and rng.random() < 0.15:  # the tripod shakes, and the exposure drifts
            shift = np.c_[np.eye(2), rng.normal(0, 0.6, 2)]
            shaken = cv2.warpAffine(before, shift, camera[:2], borderMode=cv2.BORDER_REPLICATE)
            before = np.asarray(cv2.convertScaleAbs(shaken, alpha=rng.normal(1, 0.04)))
        truth = np.array([_truth(camera, state) for state in states], TRUTH)
        yield Sample(encode(rgb, int(rng.integers(55, 96))), _png(picture.ids), encode(halved(before)), camera, truth)


def crowds(rng: Generator) -> Iterator[Sample]:
    """Small, clean frames of many objects, to cut close-ups from. Their backgrounds are at full size."""
    while True:
        level = rng.random() < 0.75
        camera, look = wild_camera(rng, level), wild_look(rng, outdoors=level and rng.random() < 0.7)
        states, earlier = crowded_moments(rng, camera, look)
        width, height = (round(side * CROWD_SCALE) for side in camera[:2])
        camera = camera._replace(width=width, height=height, focal=camera.focal * CROWD_SCALE)
        renderer = Renderer(camera, look)
        picture, truth = renderer.render(states), np.array([_truth(camera, state) for state in states], TRUTH)
        yield Sample(
            encode(picture.rgb, 96), _png(picture.ids), encode(renderer.render(earlier).rgb, 96), camera, truth
        )


def _write_shard(path: Path, make: Maker, seed: tuple[int, int], frames: int) -> None:
    arrays = {
        f"{field}{index}": np.asarray(value)
        for index, sample in zip(range(frames), make(np.random.default_rng(seed)), strict=False)
        for field, value in sample._asdict().items()
    }
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    write_whole(path, buffer.getvalue())


def _read_shard(path: Path) -> Iterator[Sample]:
    with np.load(path) as arrays:
        for index in range(len(arrays) // len(Sample._fields)):
            jpeg, png, backdrop, camera, truth = (arrays[f"{field}{index}"] for field in Sample._fields)
            yield Sample(jpeg, png, backdrop, Camera(int(camera[0]), int(camera[1]), *camera[2:].tolist()), truth)


def load_or_generate(folder: Path, frames: int, seed: int, make: Maker = generate) -> Iterator[Sample]:
    """The first `frames` frames of a seed. Shards that the folder lacks are made on all cores."""
    sizes = [min(SHARD_FRAMES, frames - start) for start in range(0, frames, SHARD_FRAMES)]
    paths = [folder / f"{seed}-{shard:04}-{size}.npz" for shard, size in enumerate(sizes)]
    lacking = [(path, make, (seed, shard), sizes[shard]) for shard, path in enumerate(paths) if not path.exists()]
    with closing(run_jobs(_write_shard, lacking)) as made:
        for path in paths:
            while not path.exists():
                next(made)
            yield from _read_shard(path)
