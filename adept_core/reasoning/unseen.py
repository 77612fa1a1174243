"""A map of how likely a never-seen object is at each place on the floor.

It is the Poisson part of a Poisson multi-Bernoulli tracker, and all particles share it.
"""

import math

import numpy as np

from adept_core.arrays import Floats, Records
from adept_core.kernels import kernel
from adept_core.reasoning.solids import clearance, depth_at, in_view
from adept_core.reasoning.state import as_record
from adept_core.scene.camera import Camera, project
from adept_core.settings import Settings

_CELL = 0.1
_XS, _YS = np.arange(-7, 3.5, _CELL), np.arange(-7, 7.01, _CELL)
_LEAST_SD, _MOST_SD, _REACH_SD = 0.08, 0.3, 2.0
_LEAST_HALF_EXTENT = 0.15
_LIKELY, _PATH_CERTAIN_S = 0.3, 0.35
_MAX_STEPS = 50
_NOTHING = 1e-30  # keeps densities clear of denormal numbers, which are slow


@kernel
def _spread(layers: Floats, dt: float, settings: Settings) -> None:
    """Unseen objects rest, or slide left or right; they start, stop and turn as seen ones do."""
    motion, (_, rows, columns) = settings.motion, layers.shape
    fastest = max(motion.speed_sd / _CELL, motion.start_rate, motion.stop_rate + motion.turn_rate)
    steps = min(_MAX_STEPS, 1 + int(dt * fastest))
    dt = min(dt / steps, 1 / fastest)
    flow = motion.speed_sd * dt / _CELL
    for _ in range(steps):
        for i in range(rows):
            for j in range(columns - 1):
                k = columns - 1 - j
                layers[1, i, j] += flow * (layers[1, i, j + 1] - layers[1, i, j])
                layers[2, i, k] += flow * (layers[2, i, k - 1] - layers[2, i, k])
            for j in range(columns):
                rest, left, right = layers[0, i, j], layers[1, i, j], layers[2, i, j]
                started, turned = motion.start_rate * dt * rest, motion.turn_rate * dt / 2 * (left - right)
                layers[0, i, j] += motion.stop_rate * dt * (left + right) - started
                layers[1, i, j] += started / 2 - motion.stop_rate * dt * left - turned
                layers[2, i, j] += started / 2 - motion.stop_rate * dt * right + turned


@kernel
def _look(layers: Floats, camera: Camera, depths: Floats, solids: Records, dt: float, settings: Settings) -> None:
    """Thin out what is in view, and empty what is inside a solid."""
    height, fading = settings.novelty.unseen_height, math.exp(-settings.novelty.clearing_rate * dt)
    for i in range(len(_XS)):
        for j in range(len(_YS)):
            u, v, depth = project(camera, _XS[i], _YS[j], height)
            resting = moving = 1.0
            if in_view(depths, u, v, depth):
                resting = moving = fading
            elif depth_at(depths, u, v) == 0:  # behind an object
                moving = fading  # to keep hidden there, it would have to match the other's every move
            elif 0 <= u < camera.width:
                for k in range(len(solids)):
                    if clearance(solids[k], (_XS[i], _YS[j], height), (height, height, height))[0] < 0:
                        resting = moving = 0.0
            for layer in range(3):
                layers[layer, i, j] = max(layers[layer, i, j] * (moving if layer else resting), _NOTHING)


def density_at(density: Floats, x: float, x_sd: float, y: float, y_sd: float) -> float:
    """A map's mean under a Gaussian without its tails, which would reach places that are far likelier.

    Places beyond it count as its edge.
    """
    weights = []
    for axis, mean, sd in ((_XS, x, x_sd), (_YS, y, y_sd)):
        away = (axis - min(max(mean, axis[0]), axis[-1])) / min(max(sd, _LEAST_SD), _MOST_SD)
        bell = np.exp(-(away**2) / 2) * (np.abs(away) < _REACH_SD)
        weights.append(bell / bell.sum())
    return float(weights[0] @ density @ weights[1])


class UnseenMap:
    def __init__(self, settings: Settings) -> None:
        self._settings = as_record(settings)
        self._unseen_s: dict[int, float] = {}
        self._layers = np.zeros((3, len(_XS), len(_YS)))
        self._layers[:] = np.array([0.8, 0.1, 0.1])[:, None, None]

    def density(self) -> Floats:
        """(x, y) relative to the density at the start."""
        return np.asarray(self._layers.sum(axis=0))

    def advance(self, camera: Camera, depths: Floats, solids: Records, dt: float, objects: Records) -> None:
        """Take in one frame. Where a BELIEVED object is seen, or just was, there is no room for another like it."""
        _spread(self._layers, dt, self._settings)
        _look(self._layers, camera, depths, solids, dt, self._settings)
        earlier, self._unseen_s = self._unseen_s, {}
        for label, existence, visible, (x, y, z), _, half, _ in objects.tolist():
            self._unseen_s[label] = 0.0 if visible > 0.5 else earlier.get(label, math.inf) + dt
            if existence > _LIKELY and self._unseen_s[label] < _PATH_CERTAIN_S and z < 2 * half[2]:
                deep, wide = 2 * np.maximum(half[:2], _LEAST_HALF_EXTENT)
                rows, columns = (np.searchsorted(_XS, (x - deep, x + deep)), np.searchsorted(_YS, (y - wide, y + wide)))
                self._layers[:, slice(*rows), slice(*columns)] = _NOTHING
