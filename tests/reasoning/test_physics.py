"""The filter's coarse physics, with its randomness turned off, against PyBullet."""

import numpy as np
import pytest

from adept_core.reasoning.likelihood import Evidence
from adept_core.reasoning.model import PhysicsModel
from adept_core.reasoning.solids import solids_of
from adept_core.reasoning.state import FLYING, HH, HW, SLIDING, VX, G
from adept_core.scene.observation import OCCLUDER
from adept_core.settings import Motion, Settings
from adept_core.stimuli.scene import Body, Scene
from adept_core.stimuli.simulate import simulate

RADIUS, GRAVITY, RESTITUTION = 0.3, 6.0, 0.7
WALL = Body(name="wall", kind="wall", half_extents=(1, 0.15, 0.8), colour=(0, 0, 1), at=(0, 1))


def both_paths(seconds, velocity, elevation=0.0, wall=False):
    ball = Body(
        name="ball",
        shape="sphere",
        half_extents=(RADIUS,) * 3,
        colour=(1, 0, 0),
        at=(0, -1),
        elevation=elevation,
        velocity=velocity,
        restitution=RESTITUTION,
    )
    scene = Scene(bodies=(ball, WALL) if wall else (ball,), duration_s=seconds, gravity=GRAVITY)
    true = np.array([states[0].position for states in simulate(scene)])

    steady = {"stop_rate": 0, "turn_rate": 0, "acceleration_sd": 0, "acceleration_per_speed": 0}
    sure = {"restitution_sd": 0, "dead_bounce_share": 0, "collision_rate": 1000, "contact_margin": 0}
    model = PhysicsModel(Settings(particles=16, motion=Motion(restitution=RESTITUTION, **steady, **sure)))
    rng = np.random.default_rng(0)
    particles = model.start(16, rng)
    particles.stories["count"] = 1
    bodies = particles.bodies[:, 0]
    bodies["state"][:, : VX + 3] = 0, -1, elevation, *velocity
    bodies["state"][:, [G, HW, HH]] = GRAVITY, RADIUS, RADIUS
    bodies["proportions"], bodies["mode"], bodies["unseen_s"] = 1, FLYING if elevation else SLIDING, 1
    solids = solids_of(np.array([(0, True, (0, 1, 0, 0, *WALL.half_extents), (0, 0, 0), True)] * wall, OCCLUDER))
    coarse = []
    for _ in true:
        coarse.append(bodies["state"][:, :3].mean(axis=0) + np.array([0, 0, RADIUS]))
        model.move(particles, Evidence(None, 0.04, 1.0, None, solids, None, None), rng)
    return true, np.array(coarse)


def test_sliding_tracks_pybullet():
    true, coarse = both_paths(3, (-0.3, 1.1, 0))
    assert true[-1, 1] > 2
    assert coarse == pytest.approx(true, abs=0.01)


def test_falling_tracks_pybullet():
    true, coarse = both_paths(1, (0, 1, 1), elevation=2.5)
    assert true[-1, 2] < 1.2
    assert coarse == pytest.approx(true, abs=0.03)


def test_bouncing_tracks_pybullet_and_comes_to_rest():
    true, coarse = both_paths(5, (0, 0.5, 0), elevation=1.5)
    assert true[25:40, 2].max() > 0.9  # it does bounce
    assert coarse == pytest.approx(true, abs=0.08)
    assert coarse[-1, 2] == RADIUS


def test_bouncing_off_a_wall_tracks_pybullet():
    true, coarse = both_paths(3, (0, 1, 0), wall=True)
    assert true[-1, 1] < 0
    assert coarse == pytest.approx(true, abs=0.08)
