"""Patterns for the floor, the backdrop and the bodies."""

import cv2
import numpy as np
from numpy.random import Generator

from adept_core.arrays import Floats
from adept_core.scene.camera import Camera, ray
from adept_core.stimuli.scene import Look, Surface

GAMMA = 2.2
_SIZE, _CELL = 256, 32  # texels in a texture, and in one of its tiles


def noise(rng: Generator) -> Floats:
    """(256, 256) in 0 to 1, with detail at several scales, and no seam when it is repeated."""
    total = np.zeros((_SIZE, _SIZE), np.float32)
    falloff = rng.uniform(0, 0.8)
    for cells in (8, 16, 32, 64):
        coarse, texels = np.pad(rng.standard_normal((cells, cells), np.float32), 2, "wrap"), _SIZE // cells
        fine = cv2.resize(coarse, None, fx=texels, fy=texels, interpolation=cv2.INTER_CUBIC)
        total += fine[2 * texels : -2 * texels, 2 * texels : -2 * texels] * cells**-falloff
    return np.asarray(np.clip(0.5 + 0.25 * total / total.std(), 0, 1))


def _texture(surface: Surface, rng: Generator) -> Floats:
    i, j = np.ogrid[:_SIZE, :_SIZE]
    mix: Floats = np.zeros((_SIZE, _SIZE))
    if surface.pattern == "checker":
        mix += (i // _CELL + j // _CELL) % 2
    elif surface.pattern == "noise":
        mix += noise(rng)
    elif surface.pattern != "plain":
        length = _CELL * (4 if surface.pattern == "planks" else 1)
        j = (j + (i // _CELL % 2) * length // 2 * rng.integers(2)) % _SIZE
        shades = rng.uniform(0, 0.5, (8, 8))[i // _CELL, j // length]
        mix += np.where((i % _CELL < 2) | (j % length < 2), 1, shades)
    first, second = np.array(surface.colours, np.float32) ** GAMMA
    grain = 1 + 2 * surface.grain * (noise(rng) - 0.5)
    return np.asarray((first + mix[..., None].astype(np.float32) * (second - first)) * grain[..., None])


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
    for surface, a, b in (
        (look.backdrop, (camera.z + dz * to_backdrop)[:split], dy * to_backdrop[:split]),
        (look.floor, (camera.x + dx * to_floor)[split:], dy * to_floor[split:]),
    ):
        if len(a):
            turn = complex(np.exp(1j * np.radians(surface.angle_deg))) * _CELL / surface.cell
            column, line = b * turn.real - a * turn.imag, b * turn.imag + a * turn.real
            texture = _texture(surface, rng)
            parts.append(cv2.remap(texture, column, line, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))
    return np.asarray(cv2.resize(np.vstack(parts), (camera.width, camera.height), interpolation=cv2.INTER_AREA))
