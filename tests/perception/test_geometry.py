import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adept_core.analysis.request import SHIPPED_WEIGHTS
from adept_core.clips.frames import Frame
from adept_core.perception.cuboid_fit import Gaussian, fit_cuboid
from adept_core.perception.perceiver import Perceiver
from adept_core.scene.camera import orbit_camera, project, unproject
from adept_core.scene.cuboid import TILT, corners
from adept_core.stimuli.render import Renderer, amodal_box
from adept_core.stimuli.scene import Body, Look, Scene, Surface
from adept_core.stimuli.simulate import simulate


def test_the_default_camera_is_the_data_sets():
    camera = orbit_camera()
    assert (camera.x, camera.z, camera.focal) == pytest.approx((5.27, 2.46, 525), abs=0.01)
    assert project(camera, -1.5, 0.0, 0.0) == pytest.approx((240, 160, 7.2))


@given(st.floats(5, 50), st.floats(0, 480), st.floats(0, 320), st.floats(1, 20))
def test_projection_undoes_unprojection(pitch, u, v, depth):
    camera = orbit_camera(pitch_deg=pitch)
    assert project(camera, *unproject(camera, u, v, depth)) == pytest.approx((u, v, depth), abs=1e-6)


@given(st.floats(-1.5, 1.5), st.floats(-0.2, 0.2))
def test_a_fit_recovers_a_screens_tilt_from_its_outline(tilt, yaw):
    camera, true = orbit_camera(), np.array([0.2, 0.3, yaw, tilt, 0.04, 1.0, 0.7])
    hull = cv2.convexHull(np.c_[project(camera, *corners(true).T)[:2]].astype(np.float32))[:, 0]
    outline = np.linspace(hull, np.roll(hull, 1, axis=0), 15).reshape(-1, 2)
    guess = Gaussian(
        true + np.array([0, 0, 0, 0.05, 0, 0, 0]), np.diag(np.square([0.02, 0.02, 0.02, 0.1, 0.005, 0.02, 0.02]))
    )
    fit = fit_cuboid(camera, np.c_[outline, np.ones(len(outline))], guess, 20)
    assert fit.posterior.mean[TILT] == pytest.approx(tilt, abs=0.02)


def perceive(bodies, camera=None, look=None):
    camera = camera or orbit_camera()
    states = next(simulate(Scene(bodies=bodies, duration_s=0.04)))
    return states, Perceiver(SHIPPED_WEIGHTS)(Frame(0, Renderer(camera, look or Look()).render(states).rgb))


def screen(wide, tall=0.7):
    return Body(name="s", kind="screen", half_extents=(0.04, wide, tall), colour=(0.2, 0.3, 0.8), at=(0.2, 0))


def cube(y):
    return Body(name="o", half_extents=(0.3, 0.3, 0.3), colour=(0.8, 0.2, 0.2), at=(-0.7, y))


@pytest.mark.parametrize("pattern", ["checker", "plain"])
@pytest.mark.parametrize("pitch", [10, 20, 28, 35])
def test_the_cameras_pitch_is_estimated_from_the_floor_or_else_a_screen(pattern, pitch):
    look = Look(floor=Surface(pattern=pattern, angle_deg=25))
    _, observation = perceive((screen(1.1, 0.85),), orbit_camera(pitch_deg=pitch), look)
    assert observation.camera.pitch_deg == pytest.approx(pitch, abs=2.5)


def test_a_half_hidden_object_is_not_a_smaller_object():
    states, observation = perceive((screen(0.8), cube(0.95)))
    (detection,) = observation.detections
    true = amodal_box(observation.camera, states[1])
    assert detection["seen_box"][0] > true[0] + 20
    assert detection["box"][0] < detection["seen_box"][0] - 8
    assert detection["box"][1:] == pytest.approx(true[1:], abs=4)
    assert detection["box_sd"][0] > 2 * detection["box_sd"][2]
