"""What real footage has and the renderer makes too little of: sharp shadows, glare, rails, and objects that overlap."""

import cv2
import numpy as np
from numpy.random import Generator

from adept_core.arrays import Floats, Image
from adept_core.perception.segments import OBJECT


def _present(bodies: Image) -> list[int]:
    return [int(body) for body in np.flatnonzero(np.bincount(bodies[::4, ::4].ravel())) if body]


def _shadow(bodies: Image, rng: Generator) -> Image:
    """In 0 to 255: some body's outline, thrown aside or beneath it; or a patch anywhere."""
    (height, width), shape = bodies.shape, np.zeros_like(bodies)
    if (present := _present(bodies)) and rng.random() < 0.6:
        mask = (bodies == rng.choice(present)).view(np.uint8)
        _, top, wide, high = cv2.boundingRect(mask)
        flat, shear = rng.choice([1, rng.uniform(0.15, 0.8), -rng.uniform(0.15, 0.8)]), rng.normal(0, 0.5)
        away = rng.normal(0, 1, 2) * (wide, high) * rng.choice([0.1, 0.1, 1])
        matrix = np.array([(1, shear, away[0] - shear * (top + high)), (0, flat, (1 - flat) * (top + high) + away[1])])
        shape = np.asarray(cv2.warpAffine(mask * np.uint8(255), matrix, (width, height)))
    else:
        size = np.exp(rng.uniform(np.log(12), np.log(220))) * np.array([1, rng.uniform(0.25, 1.1)])
        box = (rng.uniform(0, width), rng.uniform(0, height)), size.tolist(), rng.normal(0, 20)
        if size[0] < 90:
            cv2.ellipse(shape, box, (255,), -1)
        else:
            cv2.fillConvexPoly(shape, (cv2.boxPoints(box) + rng.normal(0, 12, (4, 2))).astype(np.int32), (255,))
    softness = int(rng.choice([2, 3, 3, 5, 9]))
    return np.asarray(cv2.blur(shape, (softness, softness)))


def _darkened(rgb: Image, shadow: Image, depths: Floats) -> Image:
    loss = cv2.merge([cv2.convertScaleAbs(shadow, alpha=depth) for depth in depths])
    return np.asarray(cv2.subtract(rgb, cv2.multiply(rgb, loss, scale=1 / 255)))


def _uneven_light(rng: Generator) -> tuple[Floats, Floats]:
    """On a coarse grid: the gain of a vignette or a gradient, and the light that a patch of glare adds."""
    v, u = np.mgrid[0:1:24j, 0:1.5:36j]
    (a, b), (c, d), reach = rng.uniform(-0.5, 2, 2), rng.uniform(0, 1.2, 2), np.exp(rng.uniform(-2.3, -0.5, 2))
    gain = 1.1 / (1 + rng.uniform(0, 0.9) * ((u - a) ** 2 + (v - b) ** 2))
    glare = np.exp(-(((u - c) / reach[0]) ** 2) - ((v - d) / reach[1]) ** 2) * max(0, rng.uniform(-60, 130))
    return gain.clip(0.35).astype(np.float32), glare.astype(np.float32)


def _relit(rgb: Image, light: tuple[Floats, Floats]) -> Image:
    gain, glare = (cv2.merge([cv2.resize(part, rgb.shape[1::-1])] * 3) for part in light)
    return np.asarray(cv2.add(rgb * gain, glare, dtype=cv2.CV_8U))


def recolouring(rng: Generator) -> Floats:
    """(3, 4) another exposure and contrast, and half of the time other hues."""
    saturation, gain = rng.uniform(0.6, 1.1), rng.uniform(0.65, 1.2) * rng.uniform(0.96, 1.04, (3, 1))
    channels = np.eye(3)[rng.permutation(3)] if rng.random() < 0.5 else np.eye(3)
    return np.asarray(np.c_[gain * (saturation * channels + (1 - saturation) / 3), np.full(3, rng.uniform(-10, 20))])


def _twin(rgb: Image, bodies: Image, kinds: list[int], rng: Generator) -> None:
    """Put a copy of an object, in another shade, partly before or behind it."""
    present = [body for body in _present(bodies) if kinds[body - 1] == OBJECT]
    if not present:
        return
    mask = (bodies == rng.choice(present)).view(np.uint8)
    left, top, wide, high = cv2.boundingRect(mask)
    matrix = cv2.getRotationMatrix2D((left + wide / 2, top + high / 2), 0, rng.uniform(0.55, 1.3))
    matrix[:, 2] += np.array([rng.choice([-1, 1]) * rng.uniform(0.3, 0.95) * wide, rng.normal(0, 0.3) * high])
    alpha = cv2.warpAffine(mask.astype(np.float32), matrix, mask.shape[::-1]) * ((bodies == 0) | (rng.random() < 0.4))
    shade = rng.uniform(0.6, 1.25) * rng.uniform(0.8, 1.2, (3, 1)) * np.eye(3)[rng.permutation(3)]
    copy = cv2.transform(cv2.warpAffine(rgb, matrix, mask.shape[::-1]), shade if rng.random() < 0.7 else np.eye(3))
    rgb[:] = cv2.blendLinear(copy, rgb, alpha, 1 - alpha)
    kinds.append(OBJECT)
    bodies[alpha > 0.5] = len(kinds)


def harden(rgb: Image, bodies: Image, kinds: list[int], before: Image, rng: Generator) -> tuple[Image, Image]:
    """Returns the frame and its half-size background. Objects are added to `bodies` and `kinds` in place."""
    rgb, before = rgb.copy(), before.copy()
    if rng.random() < 0.4:
        _twin(rgb, bodies, kinds, rng)
    stage = (bodies == 0).view(np.uint8)
    for _ in range(rng.choice([0, 1, 2, 3, 4])):
        shadow, draw = _shadow(bodies, rng), rng.random()
        depths = (rng.choice([rng.uniform(0.15, 0.55), rng.uniform(0.15, 0.9)]) * rng.uniform(0.9, 1.1, 3)).clip(max=1)
        if draw < 0.75:
            rgb = _darkened(rgb, shadow * stage, depths)
        if draw > 0.55:  # it stays, or has left its ghost in the background
            before = _darkened(before, (shadow * stage)[::2, ::2], depths)
    for _ in range(rng.choice([0, 0, 0, 0, 1, 2])):
        rail, draw, colour = np.zeros_like(stage), rng.random(), rng.uniform(0, 230) * rng.uniform(0.9, 1.1, 3)
        (u, v), girth = (rng.random(2) * rail.shape[::-1]).astype(int), rng.integers(2, 10)
        rail[v : v + girth, slice(u, None) if rng.random() < 0.5 else slice(u + 60)] = 1
        if draw < 0.8:
            rgb[rail * stage > 0] = colour
        if draw > 0.4:
            before[(rail * stage)[::2, ::2] > 0] = colour
    if rng.random() < 0.3:
        rgb, before = (_relit(image, light) for light in [_uneven_light(rng)] for image in (rgb, before))
    if rng.random() < 0.2:  # a codec gives and takes fine detail from one frame to the next
        before = np.asarray(cv2.GaussianBlur(before, (0, 0), rng.uniform(0.4, 0.9)))
    return rgb, before
