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


def detection(label, box, seen, area, rgb=RED, distinct=False, real=8, old=False):
    return label, box, np.ones(4), seen, area, (1, 1, 1), rgb, tint(rgb), -4, real, old, distinct, False


def analysed(frames, fps=25):
    """From each frame's detections."""
    reasoner = Reasoner(Settings())
    seen = (
        Observation(k / fps, (480, 320), orbit_camera(), np.array(rows, DETECTION)) for k, rows in enumerate(frames)
    )
    return Analysis(Request(Path()), tuple(FrameResult(k, one, reasoner(one)) for k, one in enumerate(seen)))


def passing(early_px=0, width_after=40):
    reasoner, results = Reasoner(Settings()), []
    for frame in range(130):
        u = 40 + 3 * frame
        beyond = u > (LEFT + RIGHT) / 2
        u, width = (u + early_px, width_after) if beyond else (u, 40)
        box = np.array([u - width / 2, FLOOR - 40, u + width / 2, FLOOR])
        seen = box.clip((RIGHT if beyond else 0, 0, 0, 0), (480, 320, 480 if beyond else LEFT, 320))
        rows = [detection(int(beyond), box, seen, 32 * (seen[2] - seen[0]))]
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
    frames = []
    for frame in range(150):
        boxes = [np.add((200, 150, 240, 190), frame * 0.5 * SIDEWAYS)]
        boxes += [np.add((150, 140, 174, 164), frame * 1.4 * SIDEWAYS)] * (frame < gone_at)
        if max(box[0] for box in boxes) < min(box[2] for box in boxes):
            boxes = [np.r_[np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:]]]
        rows = [
            detection(label, box, box, 0.8 * (box[2:] - box[:2]).prod())
            for label, box in zip((0, 1 if frame < 60 else 2), boxes, strict=False)
        ]
        frames.append(rows)
    return analysed(frames)


def test_two_objects_seen_as_one_are_both_followed_and_the_loss_of_one_is_felt():
    both, one = crossing(), crossing(gone_at=60)
    assert both.events == ()
    assert all((result.belief.objects["existence"] > 0.9).sum() == 2 for result in both.frames[10:])
    assert one.main_event.event == "vanish"
    assert one.peak_frame >= 60


def test_two_objects_that_come_in_as_one_and_part_are_no_surprise():
    frames, blue = [], RED[::-1]
    for frame in range(90):
        behind = np.add((-76, 150, -36, 190), frame * 4 * SIDEWAYS)
        ahead = behind + (36 + 2 * max(0, frame - 25)) * SIDEWAYS
        patches = [(behind, blue), (ahead, RED)]
        if ahead[0] < behind[2] + 6:
            patches = [(np.r_[behind[:2], ahead[2:]], (RED + blue) / 2)]
        rows = [
            detection(label, box, seen, 32 * (seen[2] - seen[0]), rgb)
            for label, (box, rgb) in enumerate(patches)
            if (seen := box.clip(0, 480))[2] - seen[0] > 4
        ]
        frames.append(rows)
    analysis = analysed(frames)
    assert analysis.score < 4
    assert (analysis.frames[50].belief.objects["existence"] > 0.9).sum() == 2


def test_an_object_that_appears_in_front_of_its_twin_is_a_surprise_at_once():
    def rows(frame):
        far, near = (np.add(box, 3 * frame * SIDEWAYS) for box in ((100, 150, 124, 174), (106, 160, 140, 194)))
        return [detection(1, near, near, 900, distinct=True, real=11)] * (frame >= 20) + [
            detection(0, far, far, 450 if frame < 20 else 300, distinct=True, real=11)
        ]

    analysis = analysed(map(rows, range(40)), fps=10)
    assert analysis.surprising
    assert analysis.main_event.event == "appear"
    assert 20 <= analysis.peak_frame <= 23


def test_losing_a_still_thing_is_a_surprise_only_if_it_was_plainly_an_object():
    def score(real):
        box = np.array([200, 150, 230, 180])
        return analysed([[detection(0, box, box, 700, real=real, old=True)]] * 80 + [[]] * 30).score

    assert score(real=4) < 2
    assert score(real=8) > Settings().score.threshold


def test_coming_out_with_other_proportions_is_a_change_of_shape():
    changed = passing(width_after=76)
    assert changed.surprising
    assert changed.main_event.event == "resize"
    assert not passing(width_after=46).surprising
