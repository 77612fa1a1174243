"""Footage as labs really have it."""

import json
import zipfile
from collections import deque

import cv2
import numpy as np
import pytest
import yaml
from pycocotools import mask as run_lengths
from support import table, write_video
from typer.testing import CliRunner

from adept_core import InputError, analyze
from adept_core.analysis.request import SHIPPED_WEIGHTS
from adept_core.cli.main import app
from adept_core.clips.clip import find_clips
from adept_core.clips.frames import read_frames
from adept_core.evaluation import intphys
from adept_core.evaluation.sources import evaluation_set
from adept_core.perception.adaptation import adapt
from adept_core.perception.adaptation.annotated import fine_tune
from adept_core.perception.adaptation.clicks import clicked_examples
from adept_core.perception.adaptation.unlabelled import lawful_examples
from adept_core.perception.inference import TrainedSegmenter
from adept_core.scene.profile import Click, Profile, write_profile


@pytest.fixture(scope="module")
def pictures(short_clip):
    return [frame.rgb for frame in read_frames(short_clip)]


def shifted(rgb, u, v=0, zoom=1):
    matrix = cv2.getRotationMatrix2D((240, 160), 0, zoom) + np.array([(0, 0, u), (0, 0, v)])
    return cv2.warpAffine(rgb, matrix, (480, 320), borderMode=cv2.BORDER_REFLECT)


def centres(analysis):
    last = analysis.frames[-1].observation
    boxes = last.detections["box"].reshape(-1, 2, 2)
    return np.sort(last.in_frame(boxes.mean(axis=1)) * last.source_size, axis=0)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda k, rgb: shifted(rgb, 2 * k), "camera has moved"),
        (lambda k, rgb: shifted(rgb, 0, zoom=1 + k / 50), "camera has moved"),
        (lambda k, rgb: rgb if k < 12 else rgb[::-1].copy(), "cut.* at frame 12"),
    ],
)
def test_a_travelling_camera_or_a_cut_gets_no_score(pictures, tmp_path, spoil, message):
    with pytest.raises(InputError, match=message):
        analyze(write_video(tmp_path / "clip.mp4", [spoil(k, rgb) for k, rgb in enumerate(pictures)]))


@pytest.mark.parametrize(
    ("spoil", "offset"),
    [
        (lambda k, rgb: np.pad(rgb, ((80, 80), (0, 0), (0, 0))), (0, 80)),
        (lambda k, rgb: shifted(rgb, *np.random.default_rng(k).normal(0, 1.5, 2) * (0 < k < 24)), (0, 0)),
        (lambda k, rgb: cv2.add(rgb, np.random.default_rng(k).normal(0, 5, rgb.shape), dtype=cv2.CV_8U), (0, 0)),
        (lambda k, rgb: rgb * (k not in (0, 1, 15)), (0, 0)),
    ],
    ids=["letterbox", "shake", "noise", "black frames"],
)
def test_ordinary_flaws_change_neither_places_nor_verdict(pictures, short_clip, tmp_path, spoil, offset):
    spoilt = analyze(write_video(tmp_path / "clip.mp4", [spoil(k, rgb) for k, rgb in enumerate(pictures)]))
    assert centres(spoilt) == pytest.approx(centres(analyze(short_clip)) + offset, abs=4)
    assert not spoilt.surprising


def test_a_profile_sets_the_floor_and_masks_a_region_out(short_clip, tmp_path):
    write_profile(file := tmp_path / "my.profile", Profile(pitch_deg=31, ignored=((0, 0, 0.5, 1),)), {})
    plain, profiled = centres(analyze(short_clip)), analyze(short_clip, profile=file)
    assert profiled.frames[0].belief.camera.pitch_deg == pytest.approx(31)
    assert (plain[:, 0] < 240).any()
    assert len(centres(profiled)) == (plain[:, 0] > 240).sum()
    with pytest.raises(InputError, match="not a footage profile"):
        analyze(short_clip, profile=short_clip)


@pytest.fixture
def sliding(tmp_path):
    """A square that slides, and a patch that flickers from place to place."""
    frames = np.full((30, 320, 480, 3), (90, 110, 100), np.uint8)
    for k, frame in enumerate(frames):
        frame[200:240, 30 + 12 * k : 70 + 12 * k] = 150, 120, 90
        frame[20:50, (k * 173) % 440 :][:, :30] = 220
    return write_video(tmp_path / "sliding.mp4", frames)


def test_a_click_and_lawful_motion_each_mark_just_the_object(sliding):
    segmenter, square = TrainedSegmenter(SHIPPED_WEIGHTS), np.zeros((320, 480), bool)
    square[200:240, 150:190] = True
    (clicked,) = clicked_examples([Click(str(sliding), 10, 0.35, 0.69, "object")], segmenter, None, use_sam=False)
    mask = clicked.bodies == len(clicked.kinds)
    assert (mask & square).sum() / (mask | square).sum() > 0.85
    examples = list(lawful_examples(sliding, segmenter, None))
    objects = [np.isin(e.bodies, 1 + np.flatnonzero(np.array(e.kinds) == 0)) for e in examples]
    assert len(objects) > 5
    assert all(1400 < mask[190:250].sum() == mask.sum() < 2000 for mask in objects)


def test_adapted_weights_reach_the_analysis_through_a_profile(sliding, tmp_path, monkeypatch):
    monkeypatch.setattr(adapt, "STEPS", 15)
    clicks = [Click(str(sliding), 10, 0.35, 0.69, "object")]
    weights = deque(adapt.adapt_to_clicks(clicks, SHIPPED_WEIGHTS), 1)[0].weights
    write_profile(file := tmp_path / "my.profile", Profile(clicks=clicks), weights)
    adapted = analyze(sliding, profile=file)
    assert np.abs(centres(adapted) - (398, 220)).max(axis=1).min() < 5
    assert not np.array_equal(adapted.nll, analyze(sliding).nll)


def write_case(folder, frames, subfolder="scene"):
    (folder / subfolder).mkdir(parents=True)
    for k, picture in enumerate(frames, 1):
        cv2.imwrite(str(folder / subfolder / f"{subfolder}_{k:03}.png"), picture)


def test_intphys_is_scored_by_block_and_submitted(pictures, tmp_path):
    for split in ("dev", "test"):
        for k in range(1, 5):
            write_case(clip := tmp_path / split / "O1" / "0007" / str(k), [rgb[..., ::-1] for rgb in pictures[:2]])
            write_case(clip, [rgb[..., 0] for rgb in pictures[:2]], "depth")
            if split == "dev":
                (clip / "status.json").write_text(json.dumps({"header": {"is_possible": k < 3}}))
        arguments = ["evaluate", str(tmp_path / split), "--out", str(out := tmp_path / f"{split}-out"), "--jobs", "1"]
        assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
        lines = [line.split() for line in zipfile.ZipFile(out / "submission.zip").read("answer.txt").splitlines()]
        assert [name for name, _ in lines] == [b"O1/0007/%d" % k for k in range(1, 5)]
        assert all(0 <= float(value) <= 1 for _, value in lines)
        assert table(out / "summary.csv")[0]["clip"] == "O1_0007_1"
    assert table(tmp_path / "dev-out/intphys.csv")[0]["absolute_error"] == "0.5"
    entries = evaluation_set(tmp_path / "dev")[0]
    plausibility = dict(zip((entry.clip for entry in entries), (0.9, 0.1, 0.6, 0.5), strict=True))
    assert intphys.block_errors(entries, plausibility) == [("O1", 1.0, 0.5, 1)]


@pytest.mark.parametrize("layout", ["intphys", "adept", "plain"])
def test_annotated_folders_can_be_tuned_on(sliding, tmp_path, layout):
    frames, clip = [frame.rgb[..., ::-1] for frame in read_frames(sliding)][:10], tmp_path / "train" / "00001"
    masks = np.zeros((10, 320, 480), np.uint8)
    for k, mask in enumerate(masks):
        mask[200:240, 30 + 12 * k : 70 + 12 * k] = 1
    write_case(clip, frames, "imgs" if layout == "adept" else "scene")
    if layout == "adept":
        body = {"name": "a", "type": "Cube", "location": [0] * 3, "scale": [0.3] * 3, "rotation": [0] * 3}
        scene = [{"objects": [body | {"mask": run_lengths.encode(np.asfortranarray(mask))}]} for mask in masks]
        (clip / "00001_ann.yaml").write_text(yaml.dump({"scene": scene}))
    elif layout == "intphys":
        write_case(clip, 33 + 167 * masks, "masks")
        (clip / "status.json").write_text(json.dumps({"frames": [{"masks": {"floor": 33, "object_1": 200}}] * 10}))
    else:
        write_case(clip, 7 * masks, "masks")
    assert find_clips([clip.parent]) == [clip]
    figures = fine_tune(clip.parent, SHIPPED_WEIGHTS, tmp_path / "out", 10, 12, 0, lambda *_: None)
    assert figures["mean_object_overlap after"] > 0.7
    assert "mean_occluder_overlap after" not in figures
