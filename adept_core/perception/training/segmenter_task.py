"""What the segmenter is trained on, and its loss."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from adept_core.arrays import Image
from adept_core.perception.networks import CELL, CLASSES, Segmenter
from adept_core.perception.training.samples import Sample

_BATCH = 8
_WIDTH, _HEIGHT = 320, 224
_SQUARE = np.ones((3, 3), np.uint8)


def _recolour(rgb: Image, bodies: Image, rng: Generator) -> Image:
    """Other hues, exposures and contrasts, and more light thrown on the stage by the bodies."""
    if rng.random() < 0.4:
        small, cover = (cv2.resize(image, (40, 28), interpolation=cv2.INTER_AREA) for image in (rgb, bodies))
        chroma = (small - small.mean(axis=2, keepdims=True, dtype=np.float32)) * (cover > 0)[..., None]
        glow = np.roll(cv2.GaussianBlur(chroma, (0, 0), rng.uniform(1, 4)), rng.integers(3), axis=0)
        tint = cv2.resize((glow * rng.uniform(0.2, 0.7)).astype(np.int16), (_WIDTH, _HEIGHT))
        rgb = np.asarray(cv2.add(rgb, tint, dst=rgb.copy(), mask=(bodies == 0).view(np.uint8), dtype=cv2.CV_8U))
    saturation, gain = rng.uniform(0.6, 1.1), rng.uniform(0.65, 1.15) * rng.uniform(0.96, 1.04, (3, 1))
    mixing = gain * (saturation * np.eye(3)[rng.permutation(3)] + (1 - saturation) / 3)
    return np.asarray(cv2.transform(rgb, np.c_[mixing, np.full(3, rng.uniform(-10, 20))]))


def _example(sample: Sample, rng: Generator) -> tuple[Image, Image]:
    """A crop, and for each of its cells the share of each class, of contact, and of nearness to an outline."""
    rgb, ids = sample.decode()
    # Half of the crops touch an edge of the frame, where bodies come in.
    left, top = (
        int(np.clip(rng.uniform(-0.3, 1.3), 0, 1) * n) for n in np.subtract(ids.shape[::-1], (_WIDTH, _HEIGHT))
    )
    window = np.s_[top : top + _HEIGHT, left : left + _WIDTH]
    rgb, bodies = np.ascontiguousarray(rgb[window]), np.ascontiguousarray(ids[window], np.uint8)
    if rng.random() < 0.5:
        rgb, bodies = np.asarray(cv2.flip(rgb, 1)), np.asarray(cv2.flip(bodies, 1))
    classes = np.asarray(cv2.LUT(bodies, np.resize(np.r_[0, sample.truth["kind"] + 1], 256).astype(np.uint8)))
    highest = cv2.dilate(bodies, _SQUARE, iterations=2)
    contact = (highest > cv2.erode(bodies - np.uint8(1), _SQUARE, iterations=2) + np.uint8(1)) & (bodies > 0)
    outline = highest != cv2.erode(bodies, _SQUARE, iterations=2)
    planes = [*(classes == k for k in range(CLASSES)), contact, outline]
    size = (_WIDTH // CELL, _HEIGHT // CELL)
    target = [cv2.resize(plane.view(np.uint8) * np.uint8(255), size, interpolation=cv2.INTER_AREA) for plane in planes]
    return _recolour(rgb, bodies, rng), np.stack(target)


def batch_loss(network: Segmenter, samples: list[Sample], rng: Generator, device: torch.device) -> Tensor:
    frames, targets = zip(*(_example(samples[i], rng) for i in rng.integers(len(samples), size=_BATCH)), strict=True)
    target = torch.from_numpy(np.stack(targets)).to(device).float() / 255
    shares, contact, outline = target[:, :CLASSES], target[:, CLASSES], target[:, CLASSES + 1]
    logits = network(torch.from_numpy(np.stack(frames)).to(device).permute(0, 3, 1, 2).float()).float().contiguous()
    # Objects and outlines are few of the cells, and nearly all of what matters.
    weight = 1 + 3 * torch.maximum(outline, shares[:, 1])
    class_loss = -(shares * functional.log_softmax(logits[:, :CLASSES], dim=1)).sum(dim=1)
    contact_loss = functional.binary_cross_entropy_with_logits(logits[:, CLASSES], contact, reduction="none")
    return 10 * (weight * (class_loss + contact_loss * (1 + contact))).mean()
