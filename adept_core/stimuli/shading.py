"""The renderer's kernels: soft shadows, one bounce of light, and anti-aliased bodies.

Light varies slowly, so its rays are cast on a grid of every `STRIDE`-th pixel and smoothed. What arrives
at a point is five numbers: the unshadowed share of each of the two lights, and the ambient light's colour.
"""

import math
from typing import NamedTuple

import numpy as np

from adept_core.arrays import Floats, Image, Ints, Vec3
from adept_core.kernels import helper, kernel
from adept_core.scene.camera import Camera, ray
from adept_core.scene.vectors import along, dot, row, unit
from adept_core.stimuli.rays import Bodies, cast, in_unit_box

STRIDE = 4
_FAR = 1e3
_RAYS = 3  # for each light, and for the ambient light, at each grid point
_INDEX = np.arange(25 * _RAYS)
_Z = 1 - (2 * _INDEX + 1) / len(_INDEX)
_TURN = _INDEX * math.pi * (3 - math.sqrt(5))
# Points spread over a sphere, dealt out so that any 5×5 block of the grid uses each of them once.
_SPHERE = np.c_[np.sqrt(1 - _Z**2) * np.cos(_TURN), np.sqrt(1 - _Z**2) * np.sin(_TURN), _Z]
_PATTERN = np.ascontiguousarray(_SPHERE.reshape(_RAYS, 25, 3)[:, np.arange(25) * 7 % 25])
_SUBPIXELS = ((0.125, 0.375), (0.375, 0.875), (0.625, 0.125), (0.875, 0.625))


class Lighting(NamedTuple):
    lights: Floats  # (2, 3, 3) for each light: position, colour, (radius, 0, 0)
    ambient: Vec3
    bleed: float
    bounce: float
    backdrop_x: float
    materials: Floats  # (B, 3, 3) for each body: linear albedo, (mottle, gloss, sheen), (metal, pattern scale, 0)
    patterns: Floats  # (B, 256, 256)
    surroundings: Floats  # (rows, columns, 3) what metal mirrors, from straight up to straight down


@helper
def _stage(camera: Camera, backdrop_x: float, direction: Vec3) -> tuple[float, Vec3]:
    to_floor = camera.z / max(-direction[2], 1e-9)
    to_backdrop = (camera.x - backdrop_x) / max(-direction[0], 1e-9)
    return (to_floor, (0.0, 0.0, 1.0)) if to_floor <= to_backdrop else (to_backdrop, (1.0, 0.0, 0.0))


@helper
def _gather(bodies: Bodies, light: Lighting, point: Vec3, normal: Vec3, out: Floats, i: int, j: int) -> None:
    origin, share = along(point, normal, 0.004), 1 / _RAYS
    for k in range(_RAYS):
        jitter = row(_PATTERN, k, i % 5 * 5 + j % 5)
        for lamp in range(2):
            target = along(row(light.lights, lamp, 0), jitter, light.lights[lamp, 2, 0])
            if cast(bodies, origin, along(target, origin, -1.0), 1.0)[0] < 0:
                out[i, j, lamp] += share
        direction = along(normal, jitter, 0.999)
        body, _, facing = cast(bodies, origin, direction, _FAR)
        for c in range(3):
            arriving = light.ambient[c] * (1.0 if direction[2] > 0 else light.bounce)
            if body >= 0:
                lit = max(0.0, dot(facing, unit(row(light.lights, 0, 0)))) * light.lights[0, 1, c]
                arriving = light.bleed * light.materials[body, 0, c] * (0.7 * light.ambient[c] + lit)
            out[i, j, 2 + c] += share * arriving


@helper
def _irradiance(light: Lighting, point: Vec3, normal: Vec3, arriving: tuple[float, ...]) -> Vec3:
    total = (arriving[2], arriving[3], arriving[4])
    for lamp in range(2):
        cosine = dot(normal, unit(along(row(light.lights, lamp, 0), point, -1.0)))
        total = along(total, row(light.lights, lamp, 1), max(0.0, cosine) * arriving[lamp])
    return total


@kernel
def light_stage(camera: Camera, bodies: Bodies, light: Lighting) -> Floats:
    """(rows, columns, 3) irradiance of the floor and backdrop on the grid, as if bodies only cast shadows."""
    out = np.zeros((-(-camera.height // STRIDE), -(-camera.width // STRIDE), 5), np.float32)
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            direction = ray(camera, (j + 0.5) * STRIDE, (i + 0.5) * STRIDE)
            distance, normal = _stage(camera, light.backdrop_x, direction)
            point = along((camera.x, 0.0, camera.z), direction, distance)
            _gather(bodies, light, point, normal, out, i, j)
            arriving = (out[i, j, 0], out[i, j, 1], out[i, j, 2], out[i, j, 3], out[i, j, 4])
            out[i, j, 0], out[i, j, 1], out[i, j, 2] = _irradiance(light, point, normal, arriving)
    return out[:, :, :3].copy()


@helper
def _look(camera: Camera, bodies: Bodies, light: Lighting, u: float, v: float) -> tuple[int, Vec3, Vec3]:
    eye, direction = (camera.x, 0.0, camera.z), ray(camera, u, v)
    body, distance, normal = cast(bodies, eye, direction, _stage(camera, light.backdrop_x, direction)[0])
    return body, along(eye, direction, distance), normal


@helper
def _smooth(grid: Floats, ids: Ints, normals: Floats, i: int, j: int, out: Floats) -> None:
    """Average what arrives over the 5×5 block about a grid point, on its own body and face only."""
    total, v, u = 0.0, i * STRIDE, j * STRIDE
    for a in range(max(0, i - 2), min(grid.shape[0], i + 3)):
        for b in range(max(0, j - 2), min(grid.shape[1], j + 3)):
            alike = dot(row(normals, a * STRIDE, b * STRIDE), row(normals, v, u)) > 0.5
            if alike and ids[a * STRIDE, b * STRIDE] == ids[v, u]:
                total += 1
                for c in range(5):
                    out[i, j, c] += grid[a, b, c]
    for c in range(5):
        out[i, j, c] /= max(total, 1.0)


@helper
def _arriving(
    grid: Floats, ids: Ints, normals: Floats, light: Lighting, body: int, normal: Vec3, u: int, v: int
) -> tuple[float, ...]:
    """Interpolate the grid on a body. A part too thin to hold a grid point counts as lit."""
    total, key, fill = 1e-3, 1e-3, 1e-3
    ambient = along((0.0, 0.0, 0.0), light.ambient, 0.8e-3)
    for a in range(v // STRIDE, min(grid.shape[0], v // STRIDE + 2)):
        for b in range(u // STRIDE, min(grid.shape[1], u // STRIDE + 2)):
            if ids[a * STRIDE, b * STRIDE] == body:
                weight = (1.05 - abs(v / STRIDE - a)) * (1.05 - abs(u / STRIDE - b))
                weight *= 1.0 if dot(row(normals, a * STRIDE, b * STRIDE), normal) > 0.5 else 0.01
                total, key, fill = total + weight, key + weight * grid[a, b, 0], fill + weight * grid[a, b, 1]
                ambient = along(ambient, (grid[a, b, 2], grid[a, b, 3], grid[a, b, 4]), weight)
    return key / total, fill / total, ambient[0] / total, ambient[1] / total, ambient[2] / total


@helper
def _shade(
    camera: Camera, bodies: Bodies, light: Lighting, body: int, point: Vec3, normal: Vec3, at: tuple[float, ...]
) -> Vec3:
    mottle, gloss, sheen = row(light.materials, body, 1)
    metal, scale, _ = row(light.materials, body, 2)
    tone = 1.0
    if mottle > 0:
        x, y, z = in_unit_box(bodies.to_unit, body, point)
        line, column = int(1152 + scale * (50 * z + 4 * x)) & 255, int(1152 + scale * (50 * y - 20 * x)) & 255
        tone += mottle * (1 - 2 * light.patterns[body, line, column])
    to_eye = unit(along((camera.x, 0.0, camera.z), point, -1.0))
    halfway = unit(along(to_eye, unit(along(row(light.lights, 0, 0), point, -1.0)), 1.0))
    shine = gloss * (at[0] * max(0.0, dot(normal, halfway)) ** 32 + 0.15 * at[3])
    mirrored = sheen * (1 - abs(dot(normal, to_eye))) ** 4  # Fresnel's effect
    tone, shine = tone * (1 - mirrored), shine + mirrored * 0.7 * at[3]
    r, g, b = _irradiance(light, point, normal, at)
    if metal > 0:
        _, aside, up = along(along((0.0, 0.0, 0.0), to_eye, -1.0), normal, 2 * dot(normal, to_eye))
        rows, columns, _ = light.surroundings.shape
        seen = row(light.surroundings, int((1 - up) * 0.4999 * rows), int((1 + aside) * 0.4999 * columns))
        r, g, b = along(along((0.0, 0.0, 0.0), (r, g, b), 1 - metal), seen, 1.3 * metal)
    albedo = row(light.materials, body, 0)
    return tone * albedo[0] * r + shine, tone * albedo[1] * g + shine, tone * albedo[2] * b + shine


@kernel
def paint_bodies(camera: Camera, bodies: Bodies, light: Lighting, near: Image, picture: Floats) -> Ints:
    """Draw the bodies over a linear picture, where `near` is set. Returns each pixel's body, or −1."""
    height, width = near.shape
    ids = np.full((height, width), -1, np.int8)
    points, normals = np.empty((height, width, 3)), np.empty((height, width, 3))
    noisy = np.zeros((-(-height // STRIDE), -(-width // STRIDE), 5), np.float32)
    grid = np.zeros_like(noisy)
    for v in range(height):
        for u in range(width):
            if near[v, u]:
                ids[v, u], point, normal = _look(camera, bodies, light, u + 0.5, v + 0.5)
                for c in range(3):
                    points[v, u, c], normals[v, u, c] = point[c], normal[c]
                if ids[v, u] >= 0 and v % STRIDE == 0 and u % STRIDE == 0:
                    _gather(bodies, light, point, normal, noisy, v // STRIDE, u // STRIDE)
    for i in range(grid.shape[0]):
        for j in range(grid.shape[1]):
            if ids[i * STRIDE, j * STRIDE] >= 0:
                _smooth(noisy, ids, normals, i, j, grid)

    for v in range(height):
        for u in range(width):
            if not near[v, u]:
                continue
            body, edge = int(ids[v, u]), False
            for a, b in (
                (max(v - 1, 0), u),
                (min(v + 1, height - 1), u),
                (v, max(u - 1, 0)),
                (v, min(u + 1, width - 1)),
            ):
                edge |= ids[a, b] != body or (body >= 0 and dot(row(normals, a, b), row(normals, v, u)) < 0.8)
            samples, total = (4 if edge else int(body >= 0)), (0.0, 0.0, 0.0)
            for k in range(samples):
                if edge:
                    body, point, normal = _look(camera, bodies, light, u + _SUBPIXELS[k][0], v + _SUBPIXELS[k][1])
                else:
                    point, normal = row(points, v, u), row(normals, v, u)
                if body < 0:
                    total = along(total, row(picture, v, u), 1.0)
                else:
                    at = _arriving(grid, ids, normals, light, body, normal, u, v)
                    total = along(total, _shade(camera, bodies, light, body, point, normal, at), 1.0)
            for c in range(3 if samples else 0):
                picture[v, u, c] = total[c] / samples
    return ids
