"""What the segmenter is trained on, and its loss."""

from functools import partial

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from adept_core.arrays import Floats, Image
from adept_core.perception.background import halved
from adept_core.perception.formats import CELL, CLASSES, segmenter_input
from adept_core.perception.networks import Segmenter, fast_dtype
from adept_core.perception.training.hardships import harden, with_ground_shadows
from adept_core.perception.training.loop import Task
from adept_core.perception.training.samples import CROP_HEIGHT, CROP_WIDTH, Sample, partly_absorbed

BATCH = 8
Size = tuple[int, int]  # width and height
_CROP = CROP_WIDTH, CROP_HEIGHT
# In use it reads whole frames, and small parts that have changed. Its padding shows it which, so it must meet both.
_SIZES_IN_USE = ((480, 320), _CROP, _CROP, (128, 128))
_HARD_SHARE, _SETTLING_SHARE = 0.7, 0.15
_SQUARE = np.ones((3, 3), np.uint8)


def _glow(rgb: Image, bodies: Image, rng: Generator) -> Image:
    """More light thrown on the stage by the bodies."""
    small, cover = (cv2.resize(image, (36, 24), interpolation=cv2.INTER_AREA) for image in (rgb, bodies))
    chroma = (small - small.mean(axis=2, keepdims=True, dtype=np.float32)) * (cover > 0)[..., None]
    glow = np.roll(cv2.GaussianBlur(chroma, (0, 0), rng.uniform(1, 4)), rng.integers(3), axis=0)
    tint = cv2.resize((glow * rng.uniform(0.2, 0.7)).astype(np.int16), rgb.shape[1::-1])
    return np.asarray(cv2.add(rgb, tint, dst=rgb.copy(), mask=(bodies == 0).view(np.uint8), dtype=cv2.CV_8U))


def _recolouring(rng: Generator) -> Floats:
    """(3, 4) another exposure and contrast, and half of the time other hues."""
    saturation, gain = rng.uniform(0.6, 1.1), rng.uniform(0.65, 1.2) * rng.uniform(0.96, 1.04, (3, 1))
    channels = np.eye(3)[rng.permutation(3)] if rng.random() < 0.5 else np.eye(3)
    return np.asarray(np.c_[gain * (saturation * channels + (1 - saturation) / 3), np.full(3, rng.uniform(-10, 20))])


def _example(sample: Sample, size: Size, rng: Generator, hard: bool) -> tuple[Floats, Image]:
    """The input for a crop, and for each cell the share of each class, of contact, and of nearness to an outline."""
    (rgb, ids), background, kinds = sample.decode(), sample.background(), sample.truth["kind"].tolist()
    if hard and rng.random() < 0.2:  # from nearer by
        larger = (np.array(background.shape[1::-1]) * rng.uniform(1.1, 1.7)).astype(int)
        rgb, background = (
            np.asarray(cv2.resize(image, k * larger), np.uint8) for image, k in ((rgb, CELL), (background, 1))
        )
        ids = np.asarray(cv2.resize(ids, CELL * larger, interpolation=cv2.INTER_NEAREST_EXACT))
    # Half of the crops touch an edge of the frame, where bodies come in.
    (width, height), spare = size, np.subtract(ids.shape[::-1], size)
    left, top = (int(np.clip(rng.uniform(-0.3, 1.3), 0, 1) * n) // CELL * CELL for n in spare)
    if hard and rng.random() < 0.7 and len(spots := np.argwhere(ids[::6, ::6])):  # most of the rest show a body
        spots = spots[ids[::6, ::6][*spots.T] == rng.choice(np.unique(ids[::6, ::6][*spots.T]))]
        corner = 6 * spots[rng.integers(len(spots)), ::-1] - rng.uniform(0.1, 0.9, 2) * size
        left, top = (corner.clip(0, spare) // CELL * CELL).astype(int)
    window = np.s_[top : top + height, left : left + width]
    rgb, bodies = np.ascontiguousarray(rgb[window]), np.ascontiguousarray(ids[window], np.uint8)
    before = background[top // CELL : (top + height) // CELL, left // CELL : (left + width) // CELL]
    if rng.random() < 0.5:
        rgb, bodies, before = (np.asarray(cv2.flip(image, 1), np.uint8) for image in (rgb, bodies, before))
    if hard:
        rgb, before = harden(rgb, bodies, kinds, before, rng)
        rgb = with_ground_shadows(rgb, bodies, kinds, rng) if rng.random() < 0.4 else rgb
    if rng.random() < 0.25:
        rgb = _glow(rgb, bodies, rng)
    rgb, before = (
        np.asarray(cv2.transform(image, mixing), np.uint8) for mixing in [_recolouring(rng)] for image in (rgb, before)
    )
    classes = np.asarray(cv2.LUT(bodies, np.resize(np.r_[0, np.add(kinds, 1)], 256).astype(np.uint8)))
    highest = cv2.dilate(bodies, _SQUARE, iterations=2)
    contact = (highest > cv2.erode(bodies - np.uint8(1), _SQUARE, iterations=2) + np.uint8(1)) & (bodies > 0)
    outline = highest != cv2.erode(bodies, _SQUARE, iterations=2)
    planes = [*(classes == k for k in range(CLASSES)), contact, outline]
    cells = (width // CELL, height // CELL)
    target = [cv2.resize(plane.view(np.uint8) * np.uint8(255), cells, interpolation=cv2.INTER_AREA) for plane in planes]
    return segmenter_input(rgb, partly_absorbed(halved(rgb), before, rng)), np.stack(target)


def _draw(
    samples: list[Sample], count: int, sizes: tuple[Size, ...], hard: float, rng: Generator
) -> tuple[Tensor, ...]:
    size, chosen = sizes[rng.integers(len(sizes))], rng.integers(len(samples), size=count)
    batch = (_example(samples[i], size, rng, rng.random() < hard) for i in chosen)
    return tuple(torch.from_numpy(np.stack(field)) for field in zip(*batch, strict=True))


def _loss(network: Segmenter, batch: tuple[Tensor, ...], device: torch.device) -> Tensor:
    blocks = batch[0].to(device, fast_dtype(device), True, memory_format=torch.channels_last)
    target = batch[1].to(device, non_blocking=True).float() / 255
    shares, contact, outline = target[:, :CLASSES], target[:, CLASSES], target[:, CLASSES + 1]
    logits = network(blocks).float().contiguous()
    # Objects and outlines are few of the cells, and nearly all of what matters.
    weight = (1 + 3 * outline + 2 * shares[:, 1]) * (shares.sum(dim=1) > 0.99)
    class_loss = -(shares * functional.log_softmax(logits[:, :CLASSES], dim=1)).sum(dim=1)
    contact_loss = functional.binary_cross_entropy_with_logits(logits[:, CLASSES], contact, reduction="none")
    return 10 * (weight * (class_loss + contact_loss * (1 + contact))).mean()


def task(network: Segmenter, samples: list[Sample], batch: int) -> Task:
    """Learning from scratch, from generated frames."""
    draw = partial(_draw, samples, batch, _SIZES_IN_USE, _HARD_SHARE)
    return Task(partial(_loss, network), draw, _SETTLING_SHARE)


def tuning_task(network: Segmenter, samples: list[Sample]) -> Task:
    return Task(partial(_loss, network), partial(_draw, samples, BATCH, (_CROP,), 0))
