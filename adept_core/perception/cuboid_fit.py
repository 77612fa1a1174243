"""Fitting a cuboid's projection to the outline of a mask."""

import math
from typing import NamedTuple

import numpy as np

from adept_core.arrays import Floats
from adept_core.kernels import helper, kernel
from adept_core.scene.camera import Camera, project
from adept_core.scene.cuboid import EDGES, TILT, corner

_OUTLIER_PX = 1.5
# An outline's errors go together, so however many points it has, it counts as this many with 1 px of noise.
_INDEPENDENT_POINTS = 24
_NUDGE = 1e-4
_SETTLED = 0.02  # nats
_LOWEST = np.array([-np.inf, -np.inf, -np.inf, -np.pi / 2, 0.005, 0.05, 0.05])
_HIGHEST = np.array([np.inf, np.inf, np.inf, np.pi / 2, np.inf, np.inf, np.inf])


class Gaussian(NamedTuple):
    mean: Floats  # (7,)
    covariance: Floats  # (7, 7)


class Fit(NamedTuple):
    posterior: Gaussian
    cost: float  # nats, the prior's included
    misfit: float  # the outline's share of the cost


@helper
def _beyond(pixels: Floats, view: int, a: int, b: int, u: float, v: float) -> float:
    """The signed distance of a pixel from the line through two corners."""
    du, dv = pixels[view, b, 0] - pixels[view, a, 0], pixels[view, b, 1] - pixels[view, a, 1]
    cross = (u - pixels[view, a, 0]) * dv - (v - pixels[view, a, 1]) * du
    return float(cross / math.sqrt(du * du + dv * dv + 1e-12))


@kernel
def distances(camera: Camera, cuboid: Floats, points: Floats) -> tuple[Floats, Floats]:
    """How far each point lies outside the cuboid's silhouette, and the (N, 7) derivatives of that."""
    pixels = np.empty((8, 8, 2))  # the corners with each parameter nudged, and lastly with none
    for view in range(8):
        nudged = cuboid.copy()
        if view < 7:
            nudged[view] += _NUDGE
        for k in range(8):
            x, y, z = corner(nudged, k)
            pixels[view, k, 0], pixels[view, k, 1], _ = project(camera, min(x, camera.x - 0.5), y, z)
    distance, slopes = np.full(len(points), -1e3), np.zeros((len(points), 7))
    for edge in range(2 * len(EDGES)):
        a, b = EDGES[edge // 2, edge % 2], EDGES[edge // 2, 1 - edge % 2]
        furthest = 0.0
        for k in range(8):
            furthest = max(furthest, _beyond(pixels, 7, a, b, pixels[7, k, 0], pixels[7, k, 1]))
        if furthest < 1e-6:  # the edge is on the silhouette
            for i in range(len(points)):
                here = _beyond(pixels, 7, a, b, points[i, 0], points[i, 1])
                if here > distance[i]:
                    distance[i] = here
                    for view in range(7):
                        slopes[i, view] = (_beyond(pixels, view, a, b, points[i, 0], points[i, 1]) - here) / _NUDGE
    return distance, slopes


@kernel
def _normal_equations(camera: Camera, cuboid: Floats, points: Floats) -> tuple[float, Floats, Floats]:
    """The outline's cost under Cauchy noise, with its gradient and its Gauss-Newton curvature."""
    distance, slopes = distances(camera, cuboid, points)
    cost, gradient, curvature = 0.0, np.zeros(7), np.zeros((7, 7))
    share = _INDEPENDENT_POINTS / len(points)
    for i in range(len(points)):
        if points[i, 2] or distance[i] > 0:
            spread = 1 + (distance[i] / _OUTLIER_PX) ** 2
            cost += share * _OUTLIER_PX**2 / 2 * math.log(spread)
            for j in range(7):
                gradient[j] += share / spread * distance[i] * slopes[i, j]
                for k in range(7):
                    curvature[j, k] += share / spread * slopes[i, j] * slopes[i, k]
    return cost, gradient, curvature


def fit_cuboid(camera: Camera, points: Floats, prior: Gaussian, steps: int) -> Fit:
    """The most probable cuboid, by Levenberg-Marquardt from the prior's mean. For `points` see `border_points`."""
    precision = np.linalg.inv(prior.covariance)

    def assess(cuboid: Floats) -> tuple[float, float, Floats, Floats]:
        misfit, gradient, curvature = _normal_equations(camera, cuboid, points)
        pull = precision @ (cuboid - prior.mean)
        return misfit + float(pull @ (cuboid - prior.mean)) / 2, misfit, gradient + pull, curvature + precision

    cuboid, damping = prior.mean.clip(_LOWEST, _HIGHEST), 0.0
    cost, misfit, gradient, curvature = assess(cuboid)
    for _ in range(steps):
        damped = curvature + damping * np.diag(curvature.diagonal())
        if abs(cuboid[TILT]) == np.pi / 2 and cuboid[TILT] * gradient[TILT] < 0:
            damped[TILT, TILT] = 1e12  # the floor holds it
        step = np.linalg.solve(damped, gradient)
        if step @ gradient < _SETTLED:
            break
        trial = (cuboid - step).clip(_LOWEST, _HIGHEST)
        outcome = assess(trial)
        if outcome[0] < cost:
            cuboid, (cost, misfit, gradient, curvature), damping = trial, outcome, damping / 10
        else:
            damping = max(10 * damping, 1e-3)
    return Fit(Gaussian(cuboid, np.linalg.inv(curvature)), float(cost), misfit)
