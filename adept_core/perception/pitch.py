"""The camera's pitch, from the straight lines of the floor in one frame."""

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d

from adept_core.arrays import Floats, Image
from adept_core.kernels import kernel
from adept_core.scene.camera import ADEPT_PITCH_DEG, Camera, orbit_camera

_PITCHES_DEG = np.arange(4, 60.1, 0.5)
_HEADINGS = np.radians(np.arange(0, 180, 1.0))
_SHORTEST_LINE = 10  # pixels
_END_ERROR = 0.7  # pixels
_SQUARE_WITHIN_DEG = 10  # a wrong focal length skews right angles
# Another pitch is believed when its support beats the prior's by this factor and this many pixels of line.
_CLEAR_FACTOR, _CLEAR_MARGIN = 1.15, 100
_NEAR_PRIOR_DEG = 1.0


@kernel
def _support(lines: Floats, focal: float) -> Floats:
    """(pitches, headings) the length of the lines that point at each vanishing point of the floor."""
    support = np.zeros((len(_PITCHES_DEG), len(_HEADINGS)))
    across, ahead = np.sin(_HEADINGS), np.cos(_HEADINGS)
    for p, pitch in enumerate(np.radians(_PITCHES_DEG)):
        sin, cos = np.sin(pitch), np.cos(pitch)
        for u0, v0, u1, v1 in lines:
            u, v, du, dv = (u0 + u1) / 2, (v0 + v1) / 2, (u1 - u0) / 2, (v1 - v0) / 2
            if v * cos > -focal * sin:  # below the horizon
                length = 2 * np.hypot(du, dv)
                for h in range(len(_HEADINGS)):
                    to_u, to_v = focal * across[h] - u * cos * ahead[h], -(focal * sin + v * cos) * ahead[h]
                    miss = (du * to_v - dv * to_u) ** 2 / (to_u**2 + to_v**2)
                    support[p, h] += length / (1 + miss / _END_ERROR**2) ** 2
    return support


def estimate_camera(rgb: Image, cover: Floats) -> Camera:
    """The ADEPT data set's camera, unless the floor's lines clearly show another pitch.

    `cover` is the chance that a body is seen, on any grid over the frame; bodies' edges are left out.
    """
    height, width = rgb.shape[:2]
    prior = orbit_camera(width, height)
    grey = cv2.normalize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.empty(0), 0, 255, cv2.NORM_MINMAX)
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    lines = np.reshape([] if found is None else found, (-1, 4)).astype(float) + 0.5
    bodies = cv2.dilate(cv2.resize(cover, (width, height)), np.ones((7, 7), np.uint8)) > 0.5
    u, v = ((lines[:, :2] + lines[:, 2:]) / 2).clip(0, (width - 1, height - 1)).astype(int).T
    lines = lines[~bodies[v, u] & (np.linalg.norm(lines[:, :2] - lines[:, 2:], axis=1) >= _SHORTEST_LINE)]

    support = _support(lines - np.array([width, height] * 2) / 2, prior.focal)
    square = maximum_filter1d(np.roll(support, 90, axis=1), 2 * _SQUARE_WITHIN_DEG + 1, mode="wrap")
    score = (support + square).max(axis=1)
    for_prior = score[np.abs(_PITCHES_DEG - ADEPT_PITCH_DEG) <= _NEAR_PRIOR_DEG].max()
    if score.max() <= _CLEAR_FACTOR * for_prior + _CLEAR_MARGIN:
        return prior
    return orbit_camera(width, height, float(_PITCHES_DEG[score.argmax()]))
