"""Small objects in footage of few pixels."""

import cv2
import numpy as np
import pytest
from support import write_video

from adept_core import analyze
from adept_core.perception.labels import Labeller
from adept_core.scene.boxes import overlap
from adept_core.scene.camera import orbit_camera
from adept_core.scene.observation import DETECTION
from adept_core.scene.profile import Profile, write_profile
from adept_core.stimuli.render import Renderer
from adept_core.stimuli.scene import Body, Look, Scene, Sky, Surface
from adept_core.stimuli.simulate import simulate

CAMERA = orbit_camera(256, 256, 3, zoom=0.5)._replace(x=4.0, z=1.8)
LOOK = Look(floor=Surface(pattern="noise"), backdrop_x=-300, sky=Sky(colours=((0.8, 0.85, 0.9), (0.15, 0.3, 0.6))))


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """Two mirrored balls roll along under a sky, in 128×128 pixels. One goes half behind the other."""
    ball = {"shape": "sphere", "half_extents": (0.6,) * 3, "colour": (0.7, 0.7, 0.7), "metal": 0.8, "gloss": 0.8}
    balls = (
        Body(name="near", at=(-4, -2), velocity=(0, 1.6, 0), **ball),
        Body(name="far", at=(-6, -0.2), velocity=(0, 0.9, 0), **ball),
    )
    renderer = Renderer(CAMERA, LOOK)
    pictures = (renderer.render(states).rgb for states in simulate(Scene(bodies=balls, duration_s=1.6)))
    small = [cv2.resize(rgb, (128, 128), interpolation=cv2.INTER_AREA) for rgb in pictures]
    return write_video(tmp_path_factory.mktemp("twins") / "twins.mp4", small)


def test_twins_that_overlap_are_two_objects_and_a_camera_under_a_sky_is_level(twins):
    analysis = analyze(twins)
    boxes = [result.observation.detections["box"] for result in analysis.frames]
    assert np.mean([len(pair) == 2 for pair in boxes]) > 0.9
    assert overlap(boxes[-1], boxes[-1]).min() > 0.1
    assert (analysis.frames[-1].belief.objects["existence"] > 0.9).sum() == 2
    assert analysis.frames[0].observation.camera.pitch_deg < 10
    assert not analysis.surprising


def test_what_a_profile_masks_out_stays_so_in_a_close_up(twins, tmp_path):
    write_profile(tmp_path / "half.profile", Profile(ignored=((0.5, 0, 1, 1),)), {})
    seen = [result.observation for result in analyze(twins, profile=tmp_path / "half.profile").frames]
    rights = np.concatenate([one.detections["seen_box"][:, 2] / one.camera.width for one in seen])
    assert 0.45 < rights.max() <= 0.5


def test_a_newcomer_does_not_take_its_neighbours_label():
    label = Labeller(iter(range(9)).__next__)
    before, after = np.zeros(1, DETECTION), np.zeros(2, DETECTION)
    before["box"], after["box"] = (100, 100, 124, 124), ((86, 100, 120, 134), (103, 100, 127, 124))
    label(before, 0.0)
    label(after, 0.1)
    assert after["label"].tolist() == [1, 0]
