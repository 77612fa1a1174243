"""Reading objects and particle clouds off the weighted particles."""

import numpy as np
from numpy.random import Generator

from adept_core.arrays import Floats, Records
from adept_core.kernels import kernel
from adept_core.reasoning.model import Particles
from adept_core.reasoning.state import VX, X, centre, half_extents
from adept_core.scene.belief import BELIEVED, CLOUD_POINT

_CLOUD_PARTICLES = 192
_LEAST_EXISTENCE = 0.01
_MAX_LABELS = 64


@kernel
def _believed(particles: Particles, weights: Floats, objects: Records) -> int:
    """Sum each label's weighted attributes into `objects`, and return how many labels there are."""
    count = 0
    for n in range(len(weights)):
        for i in range(particles.stories[n].count if weights[n] > 1e-7 else 0):
            body, weight, k = particles.bodies[n, i], weights[n], 0
            while k < count and objects[k].label != body.label:
                k += 1
            if k < len(objects):
                count, total = max(count, k + 1), objects[k]
                total.label = body.label
                total.existence += weight
                total.visible += weight * body.claimed
                for axis in range(3):
                    total.position[axis] += weight * centre(body)[axis]
                    total.velocity[axis] += weight * body.state[VX + axis]
                    total.half_extents[axis] += weight * half_extents(body)[axis]
                    total.rgb[axis] += weight * body.rgb[axis]
    return count


def believed_objects(particles: Particles, weights: Floats) -> Records:
    """A BELIEVED for each object that may well exist, in the order of their labels."""
    objects = np.zeros(_MAX_LABELS, BELIEVED)
    objects = objects[: _believed(particles, weights, objects)]
    objects = objects[objects["existence"] >= _LEAST_EXISTENCE]
    for field in ("visible", "position", "velocity", "half_extents", "rgb"):
        objects[field].T[...] /= objects["existence"]
    objects["existence"] = objects["existence"].clip(max=1)
    return objects[np.argsort(objects["label"])]


@kernel
def _draw(particles: Particles, weights: Floats, rng: Generator) -> Floats:
    """(N, 5) label, place and weight of the objects of evenly spaced particles, each drawn from its Gaussian."""
    stride = max(1, len(weights) // _CLOUD_PARTICLES)
    points, count, heaviest = (np.empty((len(weights) // stride * particles.bodies.shape[1], 5)), 0, weights.max())
    for first in range(0, len(weights) - stride + 1, stride):
        n = first + np.argmax(weights[first : first + stride])
        for i in range(particles.stories[n].count if weights[n] > 1e-3 * heaviest else 0):
            body = particles.bodies[n, i]
            points[count, 0], points[count, 4] = body.label, weights[n] / heaviest
            for axis in range(3):
                sd = np.sqrt(max(body.covariance[X + axis, X + axis], 0.0))
                points[count, 1 + axis] = centre(body)[axis] + sd * rng.standard_normal()
            count += 1
    return points[:count]


def cloud(particles: Particles, weights: Floats, rng: Generator) -> Records:
    """CLOUD_POINTs, weighted relative to the heaviest particle."""
    drawn = _draw(particles, weights, rng)
    points = np.empty(len(drawn), CLOUD_POINT)
    points["label"], points["position"], points["weight"] = (drawn[:, 0], drawn[:, 1:4].clip(-1e3, 1e3), drawn[:, 4])
    return points
