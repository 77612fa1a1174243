"""Patterns for the floor, the backdrop and the bodies."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from adept_core.arrays import Floats
from adept_core.scene.camera import Camera, ray
from adept_core.stimuli.scene import Look, Pattern, Sky, Surface

GAMMA = 2.2
SIZE, _CELL = 256, 32  # texels in a texture, and in one of its tiles
_VARIANTS = 32
_HAZE_DISTANCE = 60.0  # a floor's pattern fades out this far off, where it would shimmer


def noise(rng: Generator) -> Floats:
    """(256, 256) in 0 to 1, with detail at several scales, and no seam when it is repeated."""
    total = np.zeros((SIZE, SIZE), np.float32)
    falloff = rng.uniform(0, 0.8)
    for cells in (8, 16, 32, 64):
        coarse, texels = np.pad(rng.standard_normal((cells, cells), np.float32), 2, "wrap"), SIZE // cells
        fine = cv2.resize(coarse, None, fx=texels, fy=texels, interpolation=cv2.INTER_CUBIC)
        total += fine[2 * texels : -2 * texels, 2 * texels : -2 * texels] * cells**-falloff
    return np.asarray(np.clip(0.5 + 0.25 * total / total.std(), 0, 1))


def _stones(rng: Generator) -> Floats:
    grid = np.mgrid[:SIZE, :SIZE].reshape(2, -1).T
    middles = (np.mgrid[:8, :8].reshape(2, -1).T + rng.random((64, 2)) * rng.uniform(0.3, 1)) * _CELL
    distances, nearest = KDTree(middles, boxsize=SIZE).query(grid, 2)
    joint = np.exp(-(distances[:, 1] - distances[:, 0]) / rng.uniform(1.5, 7))
    return np.asarray(np.maximum(joint, rng.uniform(0, 0.7, 64)[nearest[:, 0]]).reshape(SIZE, SIZE))


def _mix(pattern: Pattern, rng: Generator) -> Floats:
    """(256, 256) how much of its second colour a surface has."""
    i, j = np.ogrid[:SIZE, :SIZE]
    match pattern:
        case "plain":
            return np.zeros((SIZE, SIZE))
        case "checker":
            return np.asarray((i // _CELL + j // _CELL) % 2, float)
        case "noise":
            return noise(rng)
        case "stones":
            return _stones(rng)
        case "streaks":
            return np.asarray(cv2.resize(noise(rng)[:, :: int(rng.choice([4, 8, 16]))], (SIZE, SIZE)))
        case "speckles":
            return np.asarray(cv2.GaussianBlur(rng.normal(0.5, 0.7, (SIZE, SIZE)), (0, 0), rng.uniform(0.5, 1.2)))
        case "weave":
            strands = np.where((i // _CELL + j // _CELL) % 2, i, j)
            return np.asarray(0.5 + 0.5 * np.cos(strands * 4 * np.pi / _CELL))
        case "scales":
            return np.asarray(np.hypot(i % _CELL, (j + i // _CELL * _CELL // 2) % _CELL - _CELL / 2) / _CELL % 0.7)
    length = _CELL * (4 if pattern == "planks" else 1)
    j = (j + (i // _CELL % 2) * length // 2 * rng.integers(2)) % SIZE
    shades = rng.uniform(0, 0.5, (8, 8))[i // _CELL, j // length]
    return np.where((i % _CELL < 2) | (j % length < 2), 1, shades)


@lru_cache(maxsize=512)
def _variant(pattern: Pattern, variant: int) -> Floats:
    return _mix(pattern, np.random.default_rng(variant)).astype(np.float32).clip(0, 1)


def pattern_mix(pattern: Pattern, seed: int) -> Floats:
    return _variant(pattern, seed % _VARIANTS)


def _texture(surface: Surface, rng: Generator) -> Floats:
    mix, rough = (pattern_mix(pattern, int(rng.integers(_VARIANTS))) for pattern in (surface.pattern, "noise"))
    first, second = np.array(surface.colours, np.float32) ** GAMMA
    return np.asarray((first + mix[..., None] * (second - first)) * (1 + 2 * surface.grain * (rough[..., None] - 0.5)))


def stage_albedo(camera: Camera, look: Look) -> Floats:
    """(height, width, 3) linear albedo of the empty stage, from four samples a pixel."""
    rng = np.random.default_rng(look.seed)
    u = (np.arange(2 * camera.width, dtype=np.float32)[None] + 0.5) / 2
    v = (np.arange(2 * camera.height, dtype=np.float32)[:, None] + 0.5) / 2
    dx, dy, dz = ray(camera, u, v)
    to_floor = camera.z / np.maximum(-dz, 1e-6)
    to_backdrop = (camera.x - look.backdrop_x) / np.maximum(-dx, 1e-6)
    split = int((to_backdrop < to_floor).sum())  # the backdrop fills the rows above
    parts = []
    for surface, a, b, distance in (
        (look.backdrop, (camera.z + dz * to_backdrop)[:split], dy * to_backdrop[:split], to_backdrop[:split]),
        (look.floor, (camera.x + dx * to_floor)[split:], dy * to_floor[split:], to_floor[split:]),
    ):
        if len(a):
            turn = complex(np.exp(1j * np.radians(surface.angle_deg))) * _CELL / surface.cell
            column, line = b * turn.real - a * turn.imag, b * turn.imag + a * turn.real
            texture = _texture(surface, rng)
            # OpenCV's own wrapping is many times slower.
            column, line = (along - SIZE * np.floor(along / SIZE) for along in (column, line))
            seamless = cv2.copyMakeBorder(texture, 0, 2, 0, 2, cv2.BORDER_WRAP)
            part = cv2.remap(seamless, column, line, cv2.INTER_LINEAR)
            part[distance[:, 0] > _HAZE_DISTANCE] = cv2.mean(texture)[:3]
            parts.append(part)
    return np.asarray(cv2.resize(np.vstack(parts), (camera.width, camera.height), interpolation=cv2.INTER_AREA))


def sky_rows(camera: Camera, look: Look, sky: Sky) -> Floats:
    """(rows, width, 3) linear light of the frame's top rows, down to where the backdrop begins."""
    dx, _, dz = ray(camera, np.zeros(1), np.arange(camera.height) + 0.5)
    rows = int((camera.z + dz * (camera.x - look.backdrop_x) / np.maximum(-dx, 1e-6) > sky.above_z).sum())
    low, high = np.array(sky.colours, np.float32) ** GAMMA
    rise = 1 - np.exp(-np.arange(rows, dtype=np.float32)[::-1, None, None] / (sky.fade * camera.height))
    clouds = cv2.resize(pattern_mix("noise", look.seed)[:128, :48], (camera.width, camera.height))[:rows, :, None]
    cover = (2 * (clouds + sky.clouds - 1)).clip(0, 1)
    return np.asarray((low + rise * (high - low)) * (1 - cover) + cover * low.max())
