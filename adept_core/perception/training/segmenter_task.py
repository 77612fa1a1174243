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
from adept_core.perception.training.hardships import harden, recolouring
from adept_core.perception.training.loop import Task
from adept_core.perception.training.samples import CROP_HEIGHT, CROP_WIDTH, Sample, partly_absorbed

BATCH = 8
_WIDTH, _HEIGHT = CROP_WIDTH, CROP_HEIGHT
_SQUARE = np.ones((3, 3), np.uint8)


def _glow(rgb: Image, bodies: Image, rng: Generator) -> Image:
    """More light thrown on the stage by the bodies."""
    small, cover = (cv2.resize(image, (36, 24), interpolation=cv2.INTER_AREA) for image in (rgb, bodies))
    chroma = (small - small.mean(axis=2, keepdims=True, dtype=np.float32)) * (cover > 0)[..., None]
    glow = np.roll(cv2.GaussianBlur(chroma, (0, 0), rng.uniform(1, 4)), rng.integers(3), axis=0)
    tint = cv2.resize((glow * rng.uniform(0.2, 0.7)).astype(np.int16), (_WIDTH, _HEIGHT))
    return np.asarray(cv2.add(rgb, tint, dst=rgb.copy(), mask=(bodies == 0).view(np.uint8), dtype=cv2.CV_8U))


def _example(sample: Sample, rng: Generator, hard: bool) -> tuple[Floats, Image]:
    """The input for a crop, and for each cell the share of each class, of contact, and of nearness to an outline."""
    (rgb, ids), background, kinds = sample.decode(), sample.background(), sample.truth["kind"].tolist()
    if hard and rng.random() < 0.2:  # from nearer by
        size = (np.array(background.shape[1::-1]) * rng.uniform(1.1, 1.7)).astype(int)
        rgb, background = (
            np.asarray(cv2.resize(image, k * size), np.uint8) for image, k in ((rgb, CELL), (background, 1))
        )
        ids = np.asarray(cv2.resize(ids, CELL * size, interpolation=cv2.INTER_NEAREST_EXACT))
    # Half of the crops touch an edge of the frame, where bodies come in.
    left, top = (
        int(np.clip(rng.uniform(-0.3, 1.3), 0, 1) * n) // CELL * CELL
        for n in np.subtract(ids.shape[::-1], (_WIDTH, _HEIGHT))
    )
    if hard and rng.random() < 0.7 and len(spots := np.argwhere(ids[::6, ::6])):  # most of the rest show a body
        spots = spots[ids[::6, ::6][*spots.T] == rng.choice(np.unique(ids[::6, ::6][*spots.T]))]
        corner = 6 * spots[rng.integers(len(spots)), ::-1] - rng.uniform(0.1, 0.9, 2) * (_WIDTH, _HEIGHT)
        left, top = (corner.clip(0, np.subtract(ids.shape[::-1], (_WIDTH, _HEIGHT))) // CELL * CELL).astype(int)
    window = np.s_[top : top + _HEIGHT, left : left + _WIDTH]
    rgb, bodies = np.ascontiguousarray(rgb[window]), np.ascontiguousarray(ids[window], np.uint8)
    before = background[top // CELL : (top + _HEIGHT) // CELL, left // CELL : (left + _WIDTH) // CELL]
    if rng.random() < 0.5:
        rgb, bodies, before = (np.asarray(cv2.flip(image, 1), np.uint8) for image in (rgb, bodies, before))
    if hard:
        rgb, before = harden(rgb, bodies, kinds, before, rng)
    if rng.random() < 0.25:
        rgb = _glow(rgb, bodies, rng)
    rgb, before = (
        np.asarray(cv2.transform(image, mixing), np.uint8) for mixing in [recolouring(rng)] for image in (rgb, before)
    )
    classes = np.asarray(cv2.LUT(bodies, np.resize(np.r_[0, np.add(kinds, 1)], 256).astype(np.uint8)))
    highest = cv2.dilate(bodies, _SQUARE, iterations=2)
    contact = (highest > cv2.erode(bodies - np.uint8(1), _SQUARE, iterations=2) + np.uint8(1)) & (bodies > 0)
    outline = highest != cv2.erode(bodies, _SQUARE, iterations=2)
    planes = [*(classes == k for k in range(CLASSES)), contact, outline]
    size = (_WIDTH // CELL, _HEIGHT // CELL)
    target = [cv2.resize(plane.view(np.uint8) * np.uint8(255), size, interpolation=cv2.INTER_AREA) for plane in planes]
    return segmenter_input(rgb, partly_absorbed(halved(rgb), before, rng)), np.stack(target)


def _draw(samples: list[Sample], size: int, hard_share: float, rng: Generator) -> tuple[Tensor, ...]:
    batch = (_example(samples[i], rng, rng.random() < hard_share) for i in rng.integers(len(samples), size=size))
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


def task(network: Segmenter, samples: list[Sample], batch: int = BATCH, hard_share: float = 0) -> Task:
    return Task(partial(_loss, network), partial(_draw, samples, batch, hard_share))
