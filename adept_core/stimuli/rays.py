"""Casting rays at meshes, through a tree of bounding boxes for each shape."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from adept_core.arrays import Floats, Ints, Vec3
from adept_core.kernels import helper
from adept_core.scene.vectors import along, cross, dot, enter_box, row, unit
from adept_core.stimuli.scene import State
from adept_core.stimuli.shapes import load_shape

_LEAF = 4  # triangles in a leaf of the tree
_SMOOTH_COSINE = 0.9  # sharper creases than this stay sharp


class Bodies(NamedTuple):
    """All bodies of a frame. Each mesh fills the unit box, and has a complete binary tree in heap order."""

    to_unit: Floats  # (B, 3, 4) from the world to a body's unit box
    spheres: Floats  # (B, 4) centre and squared radius of a bounding sphere
    starts: Ints  # (B, 3) its first node, its first triangle, its number of leaves
    nodes: Floats  # (N, 6) low and high corner
    triangles: Floats  # (T, 6, 3) a corner, two edges, and the normals at the three corners


@lru_cache(maxsize=1024)
def _tree(shape: str) -> tuple[Floats, Floats]:
    mesh = load_shape(shape).in_unit_box()
    points = mesh.vertices[mesh.faces]
    cross = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    area = np.linalg.norm(cross, axis=1, keepdims=True)
    flat = (cross / np.maximum(area, 1e-30))[:, None]
    smooth = np.zeros_like(mesh.vertices)
    np.add.at(smooth, mesh.faces, cross[:, None])
    smooth = (smooth / np.maximum(np.linalg.norm(smooth, axis=1, keepdims=True), 1e-30))[mesh.faces]
    normals = np.where((smooth * flat).sum(axis=2, keepdims=True) > _SMOOTH_COSINE, smooth, flat)

    real = np.flatnonzero(area[:, 0] >= 1e-12 * area.max())
    levels = max(0, int(np.ceil(np.log2(len(real) / _LEAF))))
    order = np.resize(real, _LEAF << levels)
    nodes, centres = [np.zeros((1, 6))], points.mean(axis=1)
    for level in range(levels + 1):
        groups = order.reshape(1 << level, -1)
        nodes.append(np.c_[points[groups].min(axis=(1, 2)) - 1e-6, points[groups].max(axis=(1, 2)) + 1e-6])
        longest = np.ptp(centres[groups], axis=1).argmax(axis=1)
        order = np.take_along_axis(groups, centres[groups, longest[:, None]].argsort(axis=1), 1).ravel()
    triangles = np.concatenate([points[:, :1], points[:, 1:] - points[:, :1], normals], axis=1)
    return np.concatenate(nodes), triangles[order]


def pack(states: tuple[State, ...]) -> Bodies:
    trees = [_tree(state.body.shape) for state in states]
    sizes = np.array([(len(nodes), len(triangles)) for nodes, triangles in trees], np.int64).reshape(-1, 2)
    inverses = [(state.rotation / state.half_extents).T for state in states]
    to_unit = [np.c_[m, -m @ state.position] for m, state in zip(inverses, states, strict=True)]
    return Bodies(
        np.reshape(to_unit, (-1, 3, 4)),
        np.reshape([(*state.position, (state.half_extents**2).sum()) for state in states], (-1, 4)),
        np.c_[sizes.cumsum(axis=0) - sizes, sizes[:, 1] // _LEAF],
        np.concatenate([np.zeros((0, 6))] + [nodes for nodes, _ in trees]),
        np.concatenate([np.zeros((0, 6, 3))] + [triangles for _, triangles in trees]),
    )


@helper
def _turned(to_unit: Floats, body: int, a: Vec3) -> Vec3:
    return dot(row(to_unit, body, 0), a), dot(row(to_unit, body, 1), a), dot(row(to_unit, body, 2), a)


@helper
def in_unit_box(to_unit: Floats, body: int, point: Vec3) -> Vec3:
    shift = (to_unit[body, 0, 3], to_unit[body, 1, 3], to_unit[body, 2, 3])
    return along(_turned(to_unit, body, point), shift, 1.0)


@helper
def cast(bodies: Bodies, origin: Vec3, direction: Vec3, reach: float) -> tuple[int, float, Vec3]:
    """The nearest body within reach (−1 if none), the distance to it, and its normal, facing the ray."""
    to_unit, spheres, starts, nodes, triangles = bodies
    found, face, best_a, best_b = -1, 0, 0.0, 0.0
    length = dot(direction, direction)
    for body in range(len(spheres)):
        offset = along((spheres[body, 0], spheres[body, 1], spheres[body, 2]), origin, -1.0)
        ahead, outside = dot(offset, direction), dot(offset, offset) - spheres[body, 3]
        if outside > 0 and (ahead < 0 or ahead * ahead < outside * length):
            continue
        o, d = in_unit_box(to_unit, body, origin), _turned(to_unit, body, direction)
        inverse = (1 / (d[0] + 1e-20), 1 / (d[1] + 1e-20), 1 / (d[2] + 1e-20))
        node, leaves = 1, starts[body, 2]
        while node:
            n = starts[body, 0] + node
            low, high = (nodes[n, 0], nodes[n, 1], nodes[n, 2]), (nodes[n, 3], nodes[n, 4], nodes[n, 5])
            if enter_box(o, inverse, low, high) < reach:
                if node < leaves:
                    node *= 2
                    continue
                first = starts[body, 1] + (node - leaves) * _LEAF
                for t in range(first, first + _LEAF):  # Möller and Trumbore's test
                    p, s = cross(d, row(triangles, t, 2)), along(o, row(triangles, t, 0), -1.0)
                    q, scale = cross(s, row(triangles, t, 1)), 1 / (dot(row(triangles, t, 1), p) + 1e-30)
                    a, b, distance = (dot(s, p) * scale, dot(d, q) * scale, dot(row(triangles, t, 2), q) * scale)
                    if min(a, b, 1 - a - b) >= -1e-9 and 0 < distance < reach:
                        found, face, reach, best_a, best_b = body, t, distance, a, b
            while node & 1:
                node >>= 1
            if node:
                node += 1
    normal = (0.0, 0.0, 0.0)
    if found >= 0:
        local = along(normal, row(triangles, face, 3), 1 - best_a - best_b)
        local = along(along(local, row(triangles, face, 4), best_a), row(triangles, face, 5), best_b)
        for axis in range(3):
            normal = along(normal, row(to_unit, found, axis), local[axis])
        normal = unit(along((0.0, 0.0, 0.0), normal, -1.0) if dot(normal, direction) > 0 else normal)
    return found, reach, normal
