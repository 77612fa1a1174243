"""What the derenderer is trained on, and its loss.

It learns from the trained segmenter's own segments, so that its uncertainties cover that network's faults.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from adept_core.arrays import Floats, Image, Ints, Records
from adept_core.perception import derender
from adept_core.perception.background import halved
from adept_core.perception.derender import AIRBORNE, EDGES, LEAN, PROPORTIONS, REAL
from adept_core.perception.formats import ATTRIBUTES, CELL, derenderer_input
from adept_core.perception.inference import TrainedSegmenter
from adept_core.perception.networks import Derenderer
from adept_core.perception.segments import OBJECT, Segments
from adept_core.perception.training.hardships import harden
from adept_core.perception.training.loop import Task
from adept_core.perception.training.samples import Sample, partly_absorbed
from adept_core.scene.camera import Camera, project, ray

_SEGMENTS_PER_FRAME = 12  # a batch has so many segments for each frame in a batch of the segmenter's
_AIRBORNE_ABOVE = 0.15


class Example(NamedTuple):
    crop: Image
    features: Floats
    target: Floats  # the attributes, whether it is airborne, whether it is real; NaN where there is no answer


def owners(segments: Segments, bodies: Ints) -> Iterator[int]:
    """For each segment, the index of the body that covers most of it; −1 if that is the stage."""
    cells = bodies[::CELL, ::CELL]
    for segment in range(len(segments)):
        votes = np.bincount(cells[segments.index == segment]).astype(float)
        votes[0] /= 3  # a thin part only partly covers its cells
        yield int(votes.argmax()) - 1


def _target(camera: Camera, seen: Floats, truth: Records) -> Floats:
    target: Floats = np.r_[np.full(ATTRIBUTES + 1, np.nan), 1]
    if truth["kind"] != OBJECT:
        target[LEAN] = np.sin(2 * truth["tilt"]), np.cos(2 * truth["tilt"])
        return target
    box, (x, y, z), half = truth["box"], truth["position"], truth["half"].copy()
    target[EDGES] = (box - seen) / derender.edge_unit(seen)
    target[ATTRIBUTES] = z - half[2] > _AIRBORNE_ABOVE
    # The height that puts the middle of the silhouette at the object's true distance.
    dx, _, dz = ray(camera, *(box[:2] + box[2:]) / 2)
    half[2] = max(camera.z + dz * (x - camera.x) / dx - (z - half[2]), half[2] / 2)
    width, height = (box[2:] - box[:2]) / 2 * project(camera, x, y, z)[2] / camera.focal
    target[PROPORTIONS] = np.log(half / (height, width, height))
    return target


def examples(folder: Path, samples: list[Sample], seed: int) -> list[Example]:
    """It runs on the processor, so that every core can take a share."""
    segmenter, rng = TrainedSegmenter(folder, use_gpu=False), np.random.default_rng(seed)
    found = []
    for sample in samples:
        rgb, bodies = sample.decode()
        bodies, kinds = bodies.astype(np.uint8), sample.truth["kind"].tolist()
        rgb, background = harden(rgb, bodies, kinds, sample.background(), rng)
        segments = segmenter(rgb, small := halved(rgb), partly_absorbed(small, background, rng))
        for segment, body in enumerate(owners(segments, bodies)):
            target = np.r_[np.full(ATTRIBUTES + 1, np.nan), body >= 0]
            if 0 <= body < len(sample.truth):
                target = _target(sample.camera, segments.boxes[segment], sample.truth[body])
            crop, features = derender.crop(rgb, segments, segment), derender.features(sample.camera, segments, segment)
            found.append(Example(crop, features, target.astype(np.float32)))
    return found


def _draw(pool: list[Example], size: int, rng: Generator) -> tuple[Tensor, ...]:
    batch = (pool[i] for i in rng.integers(len(pool), size=size))
    crops, features, targets = (np.stack(field) for field in zip(*batch, strict=True))
    mirrored = slice(size // 2)
    crops[mirrored] = crops[mirrored, :, ::-1]
    features[mirrored, 0] *= -1
    targets[mirrored, [0, 2]] = -targets[mirrored, [2, 0]]
    crops[..., :3] = crops[..., rng.permutation(3)] * rng.uniform(0.7, 1, (size, 1, 1, 1)).astype(np.float32)
    return tuple(map(torch.from_numpy, (derenderer_input(crops), features, targets)))


def _loss(network: Derenderer, batch: tuple[Tensor, ...], device: torch.device) -> Tensor:
    crops, features, target = (field.to(device, non_blocking=True) for field in batch)
    output = network(crops.contiguous(memory_format=torch.channels_last), features)
    known, target = ~target.isnan(), target.nan_to_num()
    mean, log_scale = output[:, :ATTRIBUTES], output[:, ATTRIBUTES:AIRBORNE].clamp(min=-4.5)
    laplace = (mean - target[:, :ATTRIBUTES]).abs() * (-log_scale).exp() + log_scale
    # Left alone, a likelihood attends to the easy edges only (Seitzer and others, 2022).
    laplace = laplace * (4 * (log_scale.detach() / 2).exp())
    odds = functional.binary_cross_entropy_with_logits(
        output[:, [AIRBORNE, REAL]], target[:, ATTRIBUTES:], reduction="none"
    )
    return (torch.cat([laplace, 3 * odds], dim=1) * known).mean()


def task(network: Derenderer, pool: list[Example], batch: int) -> Task:
    return Task(partial(_loss, network), partial(_draw, pool, batch * _SEGMENTS_PER_FRAME))
