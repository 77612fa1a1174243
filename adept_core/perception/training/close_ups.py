"""Close-ups cut from crowded frames, with the looks that the renderer lacks and the faults of a poor camera."""

import cv2
import numpy as np
from numpy.random import Generator

from adept_core.arrays import Floats, Image, Ints
from adept_core.kernels import kernel
from adept_core.perception.formats import CLOSE_UP_SIZE, close_up_side
from adept_core.perception.segments import OBJECT
from adept_core.perception.training.generated import CROWD_SCALE
from adept_core.perception.training.hardships import recolouring
from adept_core.perception.training.samples import Sample, encode, partly_absorbed

SIZE = 2 * CLOSE_UP_SIZE  # they are painted at this size
_V, _U = np.mgrid[:SIZE, :SIZE].astype(np.float32) + 0.5
_LEAST_PIXELS = 8
_PHANTOM_SHARE = 0.2
_BLUE = np.array([-1, -0.2, 1])
_SIDES_TO_BOX = np.array([(1, 0, 1, 0), (0, 1, 0, 1), (0, 0, 1, 0), (0, 0, 0, 1)])


def _boxes(bodies: Image, kinds: list[int]) -> dict[int, Floats]:
    """Of each object in view."""
    counts = np.bincount(bodies.ravel())
    shown = [body for body in range(1, len(counts)) if counts[body] >= _LEAST_PIXELS and kinds[body - 1] == OBJECT]
    return {body: cv2.boundingRect((bodies == body).view(np.uint8)) @ _SIDES_TO_BOX for body in shown}


def _phantom(frame: Image, ids: Ints, rng: Generator) -> Floats:
    """A box about a spot of the stage, or of a screen, that stands out from its surroundings."""
    radius = int(np.exp(rng.uniform(0.7, 2.7)))
    inner, outer = (cv2.blur(np.ascontiguousarray(frame[..., 1]), (k * radius + 1,) * 2) for k in (2, 4))
    v, u = rng.integers(ids.shape, size=(rng.integers(1, 60), 2)).T
    best = (cv2.absdiff(inner, outer)[v, u] * (ids[v, u] == ids[v[0], u[0]])).argmax()
    return np.asarray(np.tile([u[best], v[best]], 2) + radius * np.array([-1.0, -1, 1, 1]))


def _patch(boxes: list[Floats], rng: Generator) -> Floats:
    """A box that the segmenter might give: an object, perhaps with its neighbours or its shadow; or just the shadow."""
    box = boxes[rng.integers(len(boxes))].astype(float)
    for other in boxes if rng.random() < 0.8 else []:
        touching = max(other[0] - box[2], other[1] - box[3], box[0] - other[2], box[1] - other[3]) < 1
        if touching and (other[2:] - other[:2]).max() < 2.5 * (box[2:] - box[:2]).max():
            box = np.concatenate([np.minimum(box[:2], other[:2]), np.maximum(box[2:], other[2:])])
    if rng.random() < 0.07:
        return np.asarray(box + np.tile(rng.normal((0, 0.9), 0.25) * (box[2:] - box[:2]), 2))
    spill = rng.normal(0, 0.05, 4) + rng.uniform(0, 0.7, 4) * (rng.random(4) < (0.1, 0.02, 0.1, 0.2))
    return np.asarray(box + spill * (-1, -1, 1, 1) * np.tile(box[2:] - box[:2], 2))


@kernel
def _paint_mirror(rgb: Floats, alpha: Floats, box: Floats, shades: Floats, heights: Floats, odd: Floats) -> None:
    bend, slant, glint_u, glint_v, glint_size, glare = odd
    for row in range(SIZE):
        for column in range(SIZE):
            if alpha[row, column]:
                u, v = (
                    (2 * column + 1 - box[0] - box[2]) / (box[2] - box[0]),
                    2 * (row - box[1]) / (box[3] - box[1]) - 1,
                )
                height, band = min(max(v + (bend * u + slant) * u, heights[0]), heights[-1]), 1
                while heights[band] < height:
                    band += 1
                share = (heights[band] - height) / (heights[band] - heights[band - 1])
                glint = max(0.0, glare) * np.exp(-((u - glint_u) ** 2 + (v - glint_v) ** 2) / glint_size)
                for k in range(3):
                    seen = share * shades[band - 1, k] + (1 - share) * shades[band, k] + glint
                    rgb[row, column, k] += alpha[row, column] * (seen - rgb[row, column, k])


def _polish(rgb: Floats, alpha: Floats, box: Floats, rng: Generator) -> None:
    """Paint what fills a box as a mirrored ball: it shows a sky, a bright horizon, the floor, and its own shadow."""
    sky, floor = rng.uniform(20, 170) * np.exp(rng.uniform(0, 0.4) * _BLUE), np.full(3, rng.uniform(10, 130))
    horizon = np.maximum(sky, rng.random() * (sky * 0.3 + 170))
    shades = np.array([sky * rng.uniform(0.3, 1), sky, horizon, floor, floor * rng.uniform(0, 0.5)])
    paint = np.exp(rng.normal(0, 0.3 if rng.random() < 0.5 else 0.03, 3))
    heights = rng.uniform((-1, 0.4, 0.1, 0.1, 0.1), (-1, 0.8, 0.4, 0.3, 0.6)).cumsum()
    odd = rng.uniform((-0.3, -0.15, -0.5, -0.6, 0.01, -80), (0.3, 0.15, 0.5, 0, 0.12, 200))
    _paint_mirror(rgb, alpha.astype(np.float32), box.astype(float), shades * paint, heights, odd)


@kernel
def _paint_shadow(rgb: Floats, bodies: Image, ellipse: Floats) -> None:
    middle_u, middle_v, wide, high, shear, sharpness, depth = ellipse
    for row in range(SIZE):
        for column in range(SIZE):
            reach = ((column - middle_u + shear * (row - middle_v)) / wide) ** 2 + ((row - middle_v) / high) ** 2
            shade = min(1.0, 0.5 + (1 - reach) * sharpness)
            for k in range(3 * (shade > 0 and not bodies[row, column])):
                rgb[row, column, k] *= 1 - depth * shade


def _shadow(box: Floats, rng: Generator) -> Floats:
    """The shadow of what fills a box, right beneath it or thrown aside."""
    (left, top, right, bottom), spread = box.tolist(), 0.08 if rng.random() < 0.5 else 0.45
    wide, high = right - left, bottom - top
    radii = wide * rng.uniform(0.3, 0.7), high * rng.uniform(0.08, 0.2 if rng.random() < 0.5 else 0.6)
    u = left + wide * rng.normal(0.5, spread)
    v = bottom + high * abs(rng.normal(0, spread / 2)) + radii[1] * rng.normal(0.2, 0.5)
    return np.array([u, v, *radii, rng.normal(0, 0.5), rng.uniform(0.4, 2), rng.uniform(0.15, 0.9)])


def _cast(shadow: Floats, rgb: Floats, before: Floats, bodies: Image, rng: Generator) -> None:
    """The background soon takes a shadow in, so it often has the same one, a little way back."""
    _paint_shadow(rgb, bodies, shadow)
    if rng.random() < 0.5:
        shadow[0] += shadow[2] * rng.normal(0, 0.5)
        shadow[-1] *= rng.uniform(0.4, 1)
        _paint_shadow(before, bodies, shadow)


def _add_ball(rgb: Floats, bodies: Image, kinds: list[int], box: Floats, rng: Generator) -> None:
    """A polished ball, mostly behind what fills a box, where little of it may show."""
    radius = (box[2:] - box[:2]).min() / 2 * rng.uniform(0.45, 1.15)
    angle = rng.uniform(-3.6, 0.5)
    middle = (box[:2] + box[2:]) / 2 + rng.uniform(0.2, 0.75) * (box[2:] - box[:2]) * (np.cos(angle), np.sin(angle))
    radius *= 1 if (behind := rng.random() < 0.8) else 0.7
    disc = (radius + 0.5 - np.hypot(_U - middle[0], _V - middle[1])).clip(0, 1) * ((bodies == 0) | (not behind))
    _polish(rgb, disc, np.concatenate([middle - radius, middle + radius]), rng)
    kinds.append(OBJECT)
    bodies[disc > 0.5] = len(kinds)


def _repaint(rgb: Floats, before: Floats, bodies: Image, kinds: list[int], rng: Generator) -> None:
    boxes, polished = _boxes(bodies, kinds), rng.choice([0, 0.3, 0.9])
    for body, box in boxes.items():
        if rng.random() < polished:
            _polish(rgb, (bodies == body) * np.float32(rng.uniform(0.4, 1)), box, rng)
        if rng.random() < 0.65:
            _cast(_shadow(box, rng), rgb, before, bodies, rng)
    if boxes and rng.random() < 0.2:
        _add_ball(rgb, bodies, kinds, boxes[int(rng.choice(list(boxes)))], rng)
    if not bodies[SIZE // 2, SIZE // 2] and rng.random() < 0.6:  # of an object elsewhere
        shadow = _shadow(rng.uniform(0.3, 1) * np.array([0, 0, SIZE, SIZE]), rng)
        shadow[:2] = rng.normal(SIZE / 2, SIZE / 10, 2)
        _cast(shadow, *((rgb, before) if rng.random() < 0.8 else (before, rgb)), bodies, rng)


def _smear(rgb: Floats, before: Floats, bodies: Image, rng: Generator) -> None:
    """Fast objects blur, and slow ones leave a trail in the running background."""
    if rng.random() < 0.15:
        near = cv2.dilate(bodies, np.ones((5, 5), np.uint8)) > 0
        rgb[near] = cv2.blur(rgb, rng.permutation([1, int(rng.choice([3, 5, 7]))]).tolist())[near]
    if rng.random() < 0.35:
        trail = np.roll(cv2.blur(rgb - before, (int(rng.integers(3, 20)), 3)), rng.integers(-12, 13), axis=1)
        before += trail.clip(-(most := rng.uniform(3, 30)), most)


def _filmed(pair: Floats, pixels: int, rng: Generator) -> Image:
    """A frame above its background, through a sensor with so many pixels along a side."""
    picture = cv2.resize(cv2.transform(pair, recolouring(rng)), (pixels, 2 * pixels), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.4:
        picture = cv2.GaussianBlur(picture, (3, 3), rng.uniform(0.3, 0.7))
    if rng.random() < 0.6:
        grain = rng.uniform(0.5, 5) * rng.standard_normal((2 * pixels, pixels, rng.choice([1, 3])), np.float32)
        picture = np.asarray(picture + grain)
    rounded = picture.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.7:
        rounded = np.asarray(cv2.imdecode(encode(rounded, int(rng.integers(75, 98))), cv2.IMREAD_COLOR))
    way = cv2.INTER_CUBIC if pixels < CLOSE_UP_SIZE else cv2.INTER_AREA
    return np.asarray(cv2.resize(rounded, (CLOSE_UP_SIZE, 2 * CLOSE_UP_SIZE), interpolation=way), np.uint8)


def close_ups(sample: Sample, count: int, rng: Generator) -> list[tuple[Image, Floats, Image]]:
    """Each is a picture, its change from the background, and at twice their size its objects, counted from 1."""
    (frame, ids), background = sample.decode(), sample.background()
    boxes, made = list(_boxes(ids.view(np.uint8), sample.truth["kind"].tolist()).values()), []
    for _ in range(count):
        box = _patch(boxes, rng) if boxes and rng.random() > _PHANTOM_SHARE else _phantom(frame, ids, rng)
        kinds = sample.truth["kind"].tolist()
        side = close_up_side(box / CROWD_SCALE) * CROWD_SCALE * rng.uniform(0.92, 1.15)
        steps = side / SIZE * np.array([rng.choice([-1, 1]) * np.exp(rng.normal(-0.03, 0.1)), 1])
        matrix = np.c_[np.diag(steps), (box[:2] + box[2:] - 1) / 2 - steps * (SIZE - 1) / 2]
        rgb, before, bodies = (
            cv2.warpAffine(image, matrix, (SIZE, SIZE), None, way | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE)
            for image, way in ((frame, cv2.INTER_LINEAR), (background, cv2.INTER_LINEAR), (ids, cv2.INTER_NEAREST))
        )
        pair, objects = np.vstack([rgb, before], dtype=np.float32), np.asarray(bodies, np.uint8)
        _repaint(pair[:SIZE], pair[SIZE:], objects, kinds, rng)
        _smear(pair[:SIZE], pair[SIZE:], objects, rng)
        pixels = int(np.clip(side * rng.uniform(0.45, 1.4), 12, np.exp(rng.uniform(2.8, 4.1))))
        now, then = np.split(_filmed(pair, pixels, rng), 2)
        objects[np.array([OBJECT, *kinds])[objects] != OBJECT] = 0
        made.append((now, partly_absorbed(now, then, rng), objects))
    return made
