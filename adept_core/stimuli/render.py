"""Turns the states of a scene's bodies into a frame and its masks."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from adept_core.arrays import Floats, Image, Ints
from adept_core.kernels import kernel
from adept_core.scene.camera import Camera, project, ray
from adept_core.scene.cuboid import CORNER_SIGNS
from adept_core.stimuli.rays import Bodies, cast, pack
from adept_core.stimuli.scene import Look, State
from adept_core.stimuli.shading import Lighting, light_stage, paint_bodies
from adept_core.stimuli.shapes import load_shape
from adept_core.stimuli.textures import GAMMA, SIZE, pattern_mix, sky_rows, stage_albedo

_NEAR_DEPTH = 0.2
_SURROUNDINGS = (40, 30)
_ENCODE = (255 * np.linspace(0, 1, 256) ** (2 / GAMMA)).round().astype(np.uint8)  # from root-linear to sRGB


class Picture(NamedTuple):
    rgb: Image  # (height, width, 3)
    ids: Ints  # (height, width) index into the frame's states; −1 is the stage


def _project_points(camera: Camera, state: State, unit_points: Floats) -> tuple[Floats, Floats, Floats]:
    x, y, z = ((unit_points * state.half_extents) @ state.rotation.T + state.position).T
    return project(camera, x, y, z)


def amodal_box(camera: Camera, state: State) -> Floats:
    """Left, top, right and bottom of a body's silhouette, were nothing to hide it."""
    u, v, _ = _project_points(camera, state, load_shape(state.body.shape).in_unit_box().vertices)
    return np.array([u.min(), v.min(), u.max(), v.max()])


def _paint_clutter(albedo: Floats, count: int, rng: Generator) -> None:
    height, width = albedo.shape[:2]
    for _ in range(count):
        colour, start = (rng.random() ** 2 * rng.uniform(0.7, 1, 3)).tolist(), rng.uniform(-0.1, 1, 2) * (width, height)
        angle = rng.choice([0, np.pi / 2, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.02)
        way, dash = np.array([np.cos(angle), np.sin(angle)]), rng.choice([2000, 2000, rng.uniform(12, 50)])
        side = np.array([-way[1], way[0]]) * rng.choice([1, 2, 3, 5, 8, 40 if dash > 50 else 4])
        for step in np.arange(-rng.uniform(60, 600), rng.uniform(60, 600), dash):
            a, b = start + step * way, start + (step + 0.85 * dash) * way
            cv2.fillConvexPoly(albedo, np.array([a - side, a + side, b + side, b - side], np.int32), colour)


def _uneven_light(camera: Camera, strength: float, rng: Generator) -> Floats:
    """(height, width, 1) a smooth gain, with a spot of glare."""
    field = cv2.resize(rng.normal(0, 0.6, (3, 4)), (60, 40), interpolation=cv2.INTER_CUBIC)
    spread = (np.mgrid[:40, :60].T - rng.uniform(0, 1, 2) * (40, 60)) / rng.uniform(1.5, 9, 2)
    field += 2 * np.exp(-(spread**2).sum(axis=2).T / 2)
    return np.asarray(cv2.resize(np.exp(strength * field).astype(np.float32), camera[:2])[..., None])


@kernel
def _nearest_bodies(camera: Camera, bodies: Bodies) -> Ints:
    ids = np.empty((camera.height, camera.width), np.int8)
    for v in range(camera.height):
        for u in range(camera.width):
            direction = ray(camera, u + 0.5, v + 0.5)
            ids[v, u] = cast(bodies, (camera.x, 0.0, camera.z), direction, camera.z / max(-direction[2], 1e-3))[0]
    return ids


def body_map(camera: Camera, states: tuple[State, ...]) -> Ints:
    """A Picture's `ids` alone, with no backdrop."""
    return _nearest_bodies(camera, pack(states))


class Renderer:
    """A small ray tracer for one camera and one stage."""

    def __init__(self, camera: Camera, look: Look) -> None:
        self._camera, self._look, rng = camera, look, np.random.default_rng(look.seed)
        self._albedo = stage_albedo(camera, look)
        _paint_clutter(self._albedo, look.clutter, rng)
        self._sky = sky_rows(camera, look, look.sky) if look.sky else self._albedo[:0]
        if look.unevenness:
            gain = _uneven_light(camera, look.unevenness, rng)
            self._albedo, self._sky = self._albedo * gain, self._sky * np.sqrt(gain[: len(self._sky)])
        self._lights = np.array([(lamp.position, lamp.colour, (lamp.radius, 0, 0)) for lamp in look.lights], float)

    def render(self, states: tuple[State, ...]) -> Picture:
        camera, look, bodies = self._camera, self._look, pack(states)
        materials = [
            (np.power(s.colour, GAMMA), (b.mottle, b.gloss, b.sheen), (b.metal, b.pattern_scale, 0))
            for s, b in ((state, state.body) for state in states)
        ]
        patterns = [pattern_mix(state.body.pattern, look.seed) for state in states]
        light = Lighting(
            self._lights,
            look.ambient,
            look.bleed,
            look.bounce,
            look.backdrop_x,
            np.array(materials).reshape(-1, 3, 3),
            np.array(patterns, np.float32).reshape(-1, SIZE, SIZE),
            np.zeros((*_SURROUNDINGS, 3), np.float32),
        )
        irradiance = cv2.blur(cv2.blur(light_stage(camera, bodies, light), (5, 5)), (1, 3))
        linear = self._albedo * cv2.resize(irradiance, (camera.width, camera.height))
        linear[: len(self._sky)] = self._sky
        light.surroundings[:] = cv2.resize(cv2.blur(linear[::4, ::4], (3, 3)), _SURROUNDINGS[::-1])
        ids = paint_bodies(camera, bodies, light, self._near_bodies(states), linear)
        ids[np.array([*(state.body.kind == "prop" for state in states), False])[ids]] = -1
        return Picture(np.asarray(cv2.LUT(cv2.convertScaleAbs(cv2.sqrt(linear), alpha=255), _ENCODE)), ids)

    def _near_bodies(self, states: tuple[State, ...]) -> Image:
        """The pixels that some body's bounding box covers: only they need rays."""
        near = np.zeros((self._camera.height, self._camera.width), np.uint8)
        for state in states:
            u, v, depth = _project_points(self._camera, state, CORNER_SIGNS)
            if depth.min() > _NEAR_DEPTH:
                cv2.fillConvexPoly(near, cv2.convexHull(np.c_[u, v].astype(np.int32)), (1,))
            elif depth.max() > 0:
                near[:] = 1
        return np.asarray(cv2.dilate(near, np.ones((5, 5), np.uint8)))
