"""Boxes in a picture, as left, top, right and bottom along the last axis."""

import numpy as np

from adept_core.arrays import Floats


def sides(boxes: Floats) -> Floats:
    return boxes[..., 2:] - boxes[..., :2]


def area(boxes: Floats) -> Floats:
    return np.asarray(np.maximum(sides(boxes), 0).prod(axis=-1))


def _common(a: Floats, b: Floats) -> Floats:
    return np.concatenate([np.maximum(a[:, None, :2], b[:, :2]), np.minimum(a[:, None, 2:], b[:, 2:])], axis=2)


def shared(a: Floats, b: Floats) -> Floats:
    """(A, B) the area that each pair has in common."""
    return area(_common(a, b))


def overlap(a: Floats, b: Floats) -> Floats:
    """(A, B) intersection over union."""
    common = shared(a, b)
    return common / (area(a)[:, None] + area(b) - common)


def gaps(a: Floats, b: Floats) -> Floats:
    """(A, B, 2) how far apart each pair is, across and down; negative where they overlap."""
    return -sides(_common(a, b))
