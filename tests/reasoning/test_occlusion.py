"""Reasoning alone, on made-up observations of one object that slides behind a screen."""

from pathlib import Path

import numpy as np

from adept_core import Settings
from adept_core.analysis.record import Analysis, FrameResult
from adept_core.analysis.request import Request
from adept_core.reasoning.reasoner import Reasoner
from adept_core.scene.camera import orbit_camera
from adept_core.scene.colour import tint
from adept_core.scene.observation import COVER, DETECTION, Observation

LEFT, RIGHT, FLOOR, RED = 160, 320, 190, np.array([200.0, 40, 40])
SCREEN = (COVER, np.array([(LEFT, 90), (RIGHT, 90), (RIGHT, 220), (LEFT, 220)], np.int16))


def passing(early_px=0, width_after=40):
    reasoner, results = Reasoner(Settings()), []
    for frame in range(130):
        u = 40 + 3 * frame
        beyond = u > (LEFT + RIGHT) / 2
        u, width = (u + early_px, width_after) if beyond else (u, 40)
        box = np.array([u - width / 2, FLOOR - 40, u + width / 2, FLOOR])
        seen = box.clip((RIGHT if beyond else 0, 0, 0, 0), (480, 320, 480 if beyond else LEFT, 320))
        rows = [(int(beyond), box, np.ones(4), seen, 32 * (seen[2] - seen[0]), (1, 1, 1), RED, tint(RED), -4, 8, False)]
        detections = np.array(rows * int(seen[2] - seen[0] > 4), DETECTION)
        screens = (SCREEN,) * (frame > 20)  # its place is first seen to be empty
        observation = Observation(frame / 25, (480, 320), orbit_camera(), detections, outlines=screens)
        results.append(FrameResult(frame, observation, reasoner(observation)))
    return Analysis(Request(Path()), tuple(results))


def test_coming_out_early_is_a_mild_surprise_and_keeping_pace_is_none():
    steady, early = passing(), passing(early_px=70)
    assert steady.events == ()
    assert [event.event for event in early.events] == ["change_course"]
    assert steady.score < early.score < Settings().score.threshold


def test_coming_out_with_other_proportions_is_a_change_of_shape():
    changed = passing(width_after=76)
    assert changed.surprising
    assert changed.main_event.event == "resize"
    assert not passing(width_after=46).surprising
