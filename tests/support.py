"""Helpers that several test modules share."""

import csv
from itertools import islice

from adept_core.clips.encode import Mp4Encoder
from adept_core.clips.frames import read_frames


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
