"""The camera's pitch, from the straight lines of the floor and the outlines of screens in one frame."""

import cv2
import numpy as np

from adept_core.arrays import Floats, Image
from adept_core.kernels import kernel
from adept_core.perception.occluders import is_large, resting_misfit
from adept_core.perception.segments import OBJECT, Segments
from adept_core.scene.camera import ADEPT_PITCH_DEG, Camera, orbit_camera

_PITCHES_DEG = np.arange(-5, 65.1, 0.5)
_LEAST_PITCH_DEG = 7.0  # a level camera is taken for this, since distance along its floor can hardly be judged
_HEADINGS = np.radians(np.arange(0, 180, 1.0))
_SHORTEST_LINE = 10  # pixels
_LEAST_SLOPE = 0.07  # level and upright lines fit any pitch, and the backdrop is full of them
_END_ERROR = 0.7  # pixels
_SQUARE_WITHIN_DEG = 10  # a wrong focal length skews right angles
# Another pitch is believed when its support beats the prior's by this factor and this many pixels of line.
_CLEAR_FACTOR, _CLEAR_MARGIN = 1.15, 100
_NEAR_PRIOR_DEG = 1.0
_TELLING_SHARE, _TELLING_LENGTH = (0.25, 150)  # with less of the lines' length than this, the floor has no pattern
_SCREEN_PITCHES_DEG = np.arange(8, 45, 2.0)
_GOOD_MISFIT = 12.0  # nats; outlines that fit worse than this say nothing
_SKY_BLUENESS = 1.4  # its blue over its red
_SCREEN_GAIN = 1.5  # nats by which screens must fit another pitch better than the prior's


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


def _floor_lines(rgb: Image, cover: Floats) -> Floats:
    """(N, 4) the ends of slanting lines that are no body's edge, from the middle of the frame."""
    height, width = rgb.shape[:2]
    grey = cv2.normalize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.empty(0), 0, 255, cv2.NORM_MINMAX)
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    lines = np.reshape([] if found is None else found, (-1, 4)).astype(float) + 0.5
    bodies = cv2.dilate(cv2.resize(cover, (width, height)), np.ones((7, 7), np.uint8)) > 0.5
    u, v = ((lines[:, :2] + lines[:, 2:]) / 2).clip(0, (width - 1, height - 1)).astype(int).T
    spans = np.abs(lines[:, :2] - lines[:, 2:])
    lengths = np.linalg.norm(spans, axis=1)
    usable = ~bodies[v, u] & (lengths >= _SHORTEST_LINE) & (spans.min(axis=1) > _LEAST_SLOPE * lengths)
    return np.asarray(lines[usable] - np.array([width, height] * 2) / 2)


def _pitch_by_floor(lines: Floats, focal: float) -> float | None:
    support = _support(lines, focal)
    square = np.max([np.roll(support, 90 + k, axis=1) for k in range(-_SQUARE_WITHIN_DEG, _SQUARE_WITHIN_DEG + 1)], 0)
    score, length = (support + square).max(axis=1), np.linalg.norm(lines[:, :2] - lines[:, 2:], axis=1).sum()
    if score.max() - np.percentile(score, 20) < max(_TELLING_LENGTH, _TELLING_SHARE * length):
        return None
    for_prior = score[np.abs(_PITCHES_DEG - ADEPT_PITCH_DEG) <= _NEAR_PRIOR_DEG].max()
    clear = score.max() > _CLEAR_FACTOR * for_prior + _CLEAR_MARGIN
    return max(_LEAST_PITCH_DEG, float(_PITCHES_DEG[score.argmax()])) if clear else ADEPT_PITCH_DEG


def _pitch_by_screens(segments: Segments, width: int, height: int) -> float | None:
    """A clip mostly opens with its screens upright or flat, and then their sides' slant gives the pitch."""
    chosen = [i for i in range(len(segments)) if segments.kinds[i, OBJECT] < 0.5 and is_large(segments, i)]
    outlines = [segments.outline_points(i) for i in sorted(chosen, key=lambda i: -segments.cells[i])[:3]]

    def misfit(pitch_deg: float) -> float:
        return sum(resting_misfit(orbit_camera(width, height, pitch_deg), points) for points in outlines)

    best = float(min(_SCREEN_PITCHES_DEG, key=misfit))
    return best if misfit(best) < min(misfit(ADEPT_PITCH_DEG) - _SCREEN_GAIN, _GOOD_MISFIT * len(outlines)) else None


def _under_a_sky(rgb: Image) -> bool:
    """Whether the top of the frame is blue, and pales downwards. A camera that looks down sees no sky."""
    high, low = (np.median(band.reshape(-1, 3), axis=0) for band in np.array_split(rgb, 8)[:2])
    return bool(high[2] > _SKY_BLUENESS * high[0] and high[2] > high[1] and low[0] > high[0])


def estimate_camera(rgb: Image, segments: Segments) -> Camera:
    """The ADEPT data set's camera, unless the frame clearly shows another pitch."""
    height, width = rgb.shape[:2]
    pitch_deg = _pitch_by_floor(_floor_lines(rgb, segments.cover), orbit_camera(width, height).focal)
    pitch_deg = pitch_deg or _pitch_by_screens(segments, width, height)
    return orbit_camera(width, height, pitch_deg or (_LEAST_PITCH_DEG if _under_a_sky(rgb) else ADEPT_PITCH_DEG))
