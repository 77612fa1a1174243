"""Turns the states of a scene's bodies into a frame and its masks."""

from typing import NamedTuple

import cv2
import numpy as np

from adept_core.arrays import Floats, Image, Ints
from adept_core.scene.camera import Camera, project
from adept_core.scene.cuboid import CORNER_SIGNS
from adept_core.stimuli.rays import pack
from adept_core.stimuli.scene import Look, State
from adept_core.stimuli.shading import Lighting, light_stage, paint_bodies
from adept_core.stimuli.shapes import load_shape
from adept_core.stimuli.textures import GAMMA, noise, stage_albedo

_NEAR_DEPTH = 0.2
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


class Renderer:
    """A small ray tracer for one camera and one stage."""

    def __init__(self, camera: Camera, look: Look) -> None:
        self._camera, self._look = camera, look
        self._albedo = stage_albedo(camera, look)
        self._mottle = noise(np.random.default_rng(look.seed))
        self._lights = np.array([(lamp.position, lamp.colour, (lamp.radius, 0, 0)) for lamp in look.lights], float)

    def render(self, states: tuple[State, ...]) -> Picture:
        camera, look, bodies = self._camera, self._look, pack(states)
        materials = np.array([(np.power(s.colour, GAMMA), (s.body.mottle, s.body.gloss, s.body.sheen)) for s in states])
        light = Lighting(
            self._lights,
            look.ambient,
            look.bleed,
            look.bounce,
            look.backdrop_x,
            materials.reshape(-1, 2, 3),
            self._mottle,
        )
        irradiance = cv2.blur(cv2.blur(light_stage(camera, bodies, light), (5, 5)), (1, 3))
        linear = self._albedo * cv2.resize(irradiance, (camera.width, camera.height))
        ids = paint_bodies(camera, bodies, light, self._near_bodies(states), linear)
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
