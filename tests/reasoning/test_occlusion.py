"""Reasoning alone, on made-up observations of objects that slide behind a screen or each other."""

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
SIDEWAYS = np.array([1, 0, 1, 0])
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


def test_coming_out_a_little_wider_is_a_mild_surprise():
    wider = passing(width_after=54)
    assert [event.event for event in wider.events] == ["change_look"]
    assert passing().score < wider.score < Settings().score.threshold


def crossing(gone_at=np.inf):
    """A small object slowly passes behind a large one of its colour. Where they touch, they are one detection."""
    reasoner, results = Reasoner(Settings()), []
    for frame in range(150):
        boxes = [np.add((200, 150, 240, 190), frame * 0.5 * SIDEWAYS)]
        boxes += [np.add((150, 140, 174, 164), frame * 1.4 * SIDEWAYS)] * (frame < gone_at)
        if max(box[0] for box in boxes) < min(box[2] for box in boxes):
            boxes = [np.r_[np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:]]]
        rows = [
            (label, box, np.ones(4), box, 0.8 * (box[2:] - box[:2]).prod(), (1, 1, 1), RED, tint(RED), -4, 8, False)
            for label, box in zip((0, 1 if frame < 60 else 2), boxes, strict=False)
        ]
        observation = Observation(frame / 25, (480, 320), orbit_camera(), np.array(rows, DETECTION))
        results.append(FrameResult(frame, observation, reasoner(observation)))
    return Analysis(Request(Path()), tuple(results))


def test_two_objects_seen_as_one_are_both_followed_and_the_loss_of_one_is_felt():
    both, one = crossing(), crossing(gone_at=60)
    assert both.events == ()
    assert all((result.belief.objects["existence"] > 0.9).sum() == 2 for result in both.frames[10:])
    assert one.main_event.event == "vanish"
    assert one.peak_frame >= 60


def test_two_objects_that_come_in_as_one_and_part_are_no_surprise():
    reasoner, results, blue = Reasoner(Settings()), [], RED[::-1]
    for frame in range(90):
        behind = np.add((-76, 150, -36, 190), frame * 4 * SIDEWAYS)
        ahead = behind + (36 + 2 * max(0, frame - 25)) * SIDEWAYS
        patches = [(behind, blue), (ahead, RED)]
        if ahead[0] < behind[2] + 6:
            patches = [(np.r_[behind[:2], ahead[2:]], (RED + blue) / 2)]
        rows = [
            (label, box, np.ones(4), seen, 32 * (seen[2] - seen[0]), (1, 1, 1), rgb, tint(rgb), -4, 8, False)
            for label, (box, rgb) in enumerate(patches)
            if (seen := box.clip(0, 480))[2] - seen[0] > 4
        ]
        observation = Observation(frame / 25, (480, 320), orbit_camera(), np.array(rows, DETECTION))
        results.append(FrameResult(frame, observation, reasoner(observation)))
    assert Analysis(Request(Path()), tuple(results)).score < 4
    assert (results[50].belief.objects["existence"] > 0.9).sum() == 2


def test_coming_out_with_other_proportions_is_a_change_of_shape():
    changed = passing(width_after=76)
    assert changed.surprising
    assert changed.main_event.event == "resize"
    assert not passing(width_after=46).surprising
