"""Helpers that several test modules share."""

import csv
from itertools import islice

import cv2
import numpy as np

from adept_core.clips.encode import Mp4Encoder
from adept_core.clips.frames import read_frames
from adept_core.study.assignment import choose_groups
from adept_core.study.design import Design
from adept_core.study.folder import Study, available_groups, create


def write_video(path, pictures, fps=25):
    encoder = Mp4Encoder(pictures[0].shape[1], pictures[0].shape[0], fps)
    for rgb in pictures:
        encoder.add(rgb)
    encoder.save(path)
    return path


def excerpt(clip, start, stop, path):
    return write_video(path, [frame.rgb for frame in islice(read_frames(clip), start, stop)])


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def study_clips(folder, scenarios=8, shapes=8, frames=3):
    """Tiny clips in groups. Each two scenarios share a control, as the paper's Discontinuous ones do."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["clip,group,label,scenario,shape_class"]
    for scenario in range(scenarios):
        for shape in range(shapes):
            clips = {f"s{scenario}_{shape}": "surprise", f"c{scenario}_{shape}": "control"}
            for clip, label in (clips | {f"shared{scenario // 2}_{shape}": "control"}).items():
                write_video(folder / f"{clip}.mp4", [np.full((32, 48, 3), 40 + 9 * k, np.uint8) for k in range(frames)])
                rows.append(f"{clip}.mp4,g{scenario}_{shape},{label},kind{scenario},class{shape % 4}")
    (folder / "clips.csv").write_text("\n".join(rows))
    return folder


def make_study(folder, clips, most=64, **design):
    groups, paths, _ = available_groups(clips)
    list(create(folder, groups, paths, choose_groups(groups, most, 0), Design(**design)))
    return Study.open(folder)


def moving_ball(path, places):
    """A red ball before a mottled wall, at 10 frames/s."""
    wall = cv2.resize(np.random.default_rng(0).integers(60, 200, (6, 10, 3), np.uint8), (160, 96))
    return write_video(path, [cv2.circle(wall.copy(), np.int32(at), 6, (230, 30, 30), -1) for at in places], 10)
