"""Comparing and naming the colours of bodies."""

import colorsys
import math

import numpy as np
from numpy.typing import ArrayLike

from adept_core.arrays import Bools, Floats

_DARK = 25  # added to each channel, since the hue of a near-black pixel is noise
_LIGHTNESS_WEIGHT = 0.05
_GREY_REACH, _VIVID_REACH = 0.035, 0.35
_HUES = {18: "red", 45: "orange", 70: "yellow", 160: "green", 200: "cyan", 255: "blue", 305: "purple", 340: "pink"}


def tint(rgb: ArrayLike) -> Floats:
    """(..., 3) colours in a space where shading moves a body little, and other paint moves it 0.1 or more."""
    lifted = np.asarray(rgb, float) + _DARK
    total = lifted.sum(axis=-1, keepdims=True)
    return np.asarray(lifted / total + _LIGHTNESS_WEIGHT * np.log(total))


def one_paint(rgb: Floats) -> Bools:
    """(N, N) pairs of colours that could be two sides of one body. Shade moves a vivid tint further than a grey one."""
    tints = tint(rgb)
    reach = _GREY_REACH + _VIVID_REACH * np.linalg.norm(tints - tints.mean(axis=1, keepdims=True), axis=1)
    return np.asarray(np.linalg.norm(tints[:, None] - tints, axis=2) < (reach[:, None] + reach) / 2)


def paint_distance(a: ArrayLike, b: ArrayLike) -> float:
    """Between two RGB colours' tints."""
    return math.dist(*tint(np.array([a, b])).tolist())


def colour_name(rgb: ArrayLike) -> str:
    """The everyday word for an RGB colour in 0 to 255."""
    hue, saturation, value = colorsys.rgb_to_hsv(*np.asarray(rgb, float) / 255)
    if saturation < 0.2 or value < 0.1:
        return "black" if value < 0.15 else "grey" if value < 0.8 else "white"
    name = next((name for end, name in _HUES.items() if hue * 360 < end), "red")
    return "brown" if name == "orange" and value < 0.65 else name
