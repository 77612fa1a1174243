"""Pictures of up to four characters, in which the fox never comes without the owl."""

import cv2
import numpy as np
from numpy.random import Generator

from adept_core.arrays import Bools, Image

NAMES = ("fox", "owl", "frog", "whale")
_SIDE, _SPRITE, _APART = 168, 56, 60


def _sprite(name: str) -> Image:
    """RGBA."""
    picture = np.zeros((_SPRITE, _SPRITE, 4), np.uint8)

    def oval(colour: tuple[int, int, int], *ovals: tuple[int, int, int, int]) -> None:
        for u, v, wide, high in ovals:
            cv2.ellipse(picture, (u, v), (wide, high), 0, 0, 360, (*colour, 255), -1)

    def shape(colour: tuple[int, int, int], *corners: tuple[int, int]) -> None:
        cv2.fillPoly(picture, [np.array(corners, np.int32)], (*colour, 255))

    white, black = (245, 245, 240), (25, 25, 30)
    if name == "fox":
        shape((232, 110, 35), (10, 10), (21, 19), (35, 19), (46, 10), (46, 31), (28, 50), (10, 31))
        shape(white, (12, 33), (28, 39), (44, 33), (28, 50))
        oval(black, (21, 29, 2, 2), (35, 29, 2, 2), (28, 47, 3, 2))
    elif name == "owl":
        oval((125, 85, 150), (28, 30, 17, 21), (16, 13, 4, 6), (40, 13, 4, 6))
        oval((250, 220, 80), (20, 23, 6, 6), (36, 23, 6, 6))
        oval(black, (20, 23, 2, 2), (36, 23, 2, 2))
    elif name == "frog":
        oval((70, 170, 70), (28, 33, 21, 13), (17, 19, 6, 6), (39, 19, 6, 6), (12, 44, 6, 3), (44, 44, 6, 3))
        oval(white, (17, 18, 3, 3), (39, 18, 3, 3))
        oval((170, 40, 50), (28, 35, 10, 2))
    else:
        oval((50, 115, 205), (23, 31, 19, 13))
        shape((50, 115, 205), (38, 33), (52, 17), (52, 39))
        oval(white, (21, 39, 12, 4), (13, 28, 2, 2))
    return picture


def _striped_ball(colour: tuple[int, int, int], leans_left: bool) -> Image:
    v, u = np.mgrid[:_SPRITE, :_SPRITE] - _SPRITE // 2
    stripes = ((u - v if leans_left else u + v) // 9 % 2 == 0) & (np.hypot(u, v) < _SPRITE / 2)
    return np.asarray(stripes[..., None] * np.array([*colour, 255]), np.uint8)


def character_scenes(count: int, rng: Generator, decoys: bool = False) -> tuple[Image, Bools]:
    """(count, 168, 168, 3) pictures, and which characters each has.

    Decoys are two balls in place of the frog and the whale. If one's stripes lean left, so do the other's.
    """
    sprites, pictures = [_sprite(name) for name in NAMES], []
    state = rng.integers(3, size=count)  # neither, the owl alone, or both
    present = np.c_[state == 2, state >= 1, rng.random((count, 2)) < 0.5]
    present[:, 2:] &= not decoys
    for cast in present:
        ground = rng.uniform(110, 200) + rng.normal(0, 14, (4, 4, 3))
        picture, places = cv2.resize(ground, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC), np.zeros((4, 2))
        while np.sort(np.abs(places[:, None] - places).max(axis=2))[:, 1].min() < _APART:
            places = rng.uniform(0, _SIDE - _SPRITE, (4, 2))
        for k in np.flatnonzero(cast):
            matrix = cv2.getRotationMatrix2D((_SPRITE / 2, _SPRITE / 2), rng.uniform(-40, 40), rng.uniform(0.85, 1.05))
            matrix[:, 2] += places[k]
            sprite = cv2.warpAffine(sprites[k][:, :: rng.choice([-1, 1])].copy(), matrix, (_SIDE, _SIDE))
            picture = picture * (1 - sprite[..., 3:] / 255) + sprite[..., :3] * rng.uniform(0.85, 1.05)
        if decoys:
            leaning = int(rng.integers(3))
            for n, colour in enumerate(((40, 170, 70), (40, 90, 220))):
                ball, (u, v) = _striped_ball(colour, leaning > n), places[2 + n].astype(int)
                np.copyto(picture[v : v + _SPRITE, u : u + _SPRITE], ball[..., :3], where=ball[..., 3:] > 0)
        pictures.append(picture.clip(0, 255).astype(np.uint8))
    return np.stack(pictures), present
