"""Families of random shapes, which stand in for the paper's ShapeNet categories."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from adept_core.stimuli.meshes import BALL, BOX, ROD, Mesh, lathe, superellipsoid, union

SIDEWAYS, LENGTHWAYS = (0, 90, 0), (90, 0, 0)
_QUADRANTS = [(-1, -1), (-1, 1), (1, -1), (1, 1)]


def _legs(x: float, y: float, height: float, radius: float) -> list[Mesh]:
    return [BOX.placed((radius, radius, height / 2), (i * x, j * y, height / 2)) for i, j in _QUADRANTS]


def _pebble(rng: Generator) -> Mesh:
    return superellipsoid(*rng.uniform(0.2, 1.3, 2)).placed(rng.uniform(0.5, 1, 3))


def _crate(rng: Generator) -> Mesh:
    half = rng.uniform(0.55, 1, 3)
    lid = BOX.placed(half * (*rng.uniform(0.8, 1.05, 2), 0.03), (0, 0, half[2]))
    return union([BOX.placed(half), lid])


def _prism(rng: Generator) -> Mesh:
    radii = [1, float(rng.choice([rng.uniform(0.05, 0.3), rng.uniform(0.5, 0.95)]))]
    return lathe(radii, sides=int(rng.choice([3, 4, 6, 12, 20]))).placed((1, 1, rng.uniform(0.5, 1.5)))


def _vase(rng: Generator) -> Mesh:
    radii = np.interp(np.linspace(0, 4, 9), range(5), rng.uniform(0.25, 1, 5))
    return lathe(radii, sides=18).placed((1, 1, rng.uniform(0.7, 4)))


def _table(rng: Generator) -> Mesh:
    x, height = rng.uniform(0.4, 1), rng.uniform(0.6, 1.6)
    top = BOX.placed((x, 1, rng.uniform(0.04, 0.15)), (0, 0, height))
    return union([top, *_legs(0.85 * x, 0.85, height, rng.uniform(0.04, 0.13))])


def _chair(rng: Generator) -> Mesh:
    y, seat, back, thick = rng.uniform((0.5, 0.3, 0.3, 0.04), (1.4, 1, 0.7, 0.2))
    parts = [BOX.placed((0.5, y, thick), (0, 0, seat)), BOX.placed((thick, y, back), (-0.45, 0, seat + back))]
    return union([*parts, *_legs(0.42, y - 0.08, seat, rng.uniform(0.03, 0.08))])


def _lamp(rng: Generator) -> Mesh:
    height, stem, shade = rng.uniform((1.2, 0.05, 0.3), (3, 0.15, 0.8))
    parts = [ROD.placed((0.5, 0.5, 0.06)), ROD.placed((stem, stem, height / 2), (0, 0, height / 2))]
    return union([*parts, lathe([1, rng.uniform(0.3, 1)], sides=14).placed(shade, (0, 0, height))])


def _car(rng: Generator) -> Mesh:
    x, body, cabin, wheel = rng.uniform((0.25, 0.1, 0.3, 0.12), (0.5, 0.25, 0.8, 0.22))
    hull = superellipsoid(0.4, 0.4, sides=16)
    parts = [hull.placed((x, 1, body), (0, 0, wheel + body / 2))]
    parts.append(hull.placed((0.9 * x, cabin, 0.2), (0, rng.uniform(-0.2, 0.2), wheel + 1.5 * body)))
    wheels = [ROD.placed((0.06, wheel, wheel), (i * x, j * 0.6, wheel), SIDEWAYS) for i, j in _QUADRANTS]
    return union(parts + wheels)


def _plane(rng: Generator) -> Mesh:
    girth, span, chord = rng.uniform((0.1, 0.5, 0.1), (0.25, 1.1, 0.3))
    parts = [BALL.placed((girth, 1, girth)), BOX.placed((span, chord, 0.025))]
    return union([*parts, BOX.placed((0.02, 0.1, 0.18), (0, 0.85, 0.18))])


def _panel(rng: Generator) -> Mesh:
    thick, height, stand = rng.uniform((0.03, 0.5, 0.01), (0.2, 1.6, 0.2))
    return union([BOX.placed((thick, 1, height), (0, 0, height + stand)), BOX.placed((2 * thick, 0.4, stand))])


def _tool(rng: Generator) -> Mesh:
    girth = rng.uniform(0.05, 0.25)
    head = BOX.placed(rng.uniform(0.08, 0.35, 3), (0, rng.uniform(0, 0.8), 0))
    return union([ROD.placed((girth, 1, girth), turn_deg=LENGTHWAYS), head])


def _cluster(rng: Generator) -> Mesh:
    parts, at = [], np.zeros(3)
    for _ in range(rng.integers(2, 6)):
        half = rng.uniform(0.2, 0.8, 3)
        parts.append((BOX, BALL, ROD)[rng.integers(3)].placed(half, at, rng.uniform(-30, 30, 3)))
        at = at + half * rng.uniform(-1, 1, 3)
    return union(parts)


def _shelf(rng: Generator) -> Mesh:
    x, height, thick = rng.uniform((0.2, 0.7, 0.04), (0.6, 1.8, 0.1))
    boards = [BOX.placed((x, 1, thick), (0, 0, z)) for z in np.linspace(-height, height, rng.integers(2, 5))]
    return union(boards + [BOX.placed((x, thick, height), (0, y, 0)) for y in (-1, 1)])


def _mug(rng: Generator) -> Mesh:
    height = rng.uniform(0.8, 1.3)
    cup = lathe([rng.uniform(0.6, 1), 1, 0.85, 0.6], [-1, 1, 1, -0.8]).placed((1, 1, height))
    grips = [BOX.placed((0.15, 0.4, 0.1), (0, 1.2, z * height)) for z in (-0.5, 0.5)]
    return union([cup, *grips, BOX.placed((0.15, 0.1, height / 2), (0, 1.55, 0))])


def _animal(rng: Generator) -> Mesh:
    leg, neck, girth = rng.uniform((0.4, 0.3, 0.3), (0.9, 0.8, 0.5))
    parts = [BALL.placed((girth, 0.8, girth), (0, 0, leg)), BALL.placed(0.27, (0, 0.8, leg + neck))]
    parts.append(ROD.placed((0.13, 0.13, neck / 2), (0, 0.65, leg + neck / 2)))
    return union(parts + _legs(girth / 2, 0.45, leg, 0.09))


def _boat(rng: Generator) -> Mesh:
    beam, cabin = rng.uniform((0.25, 0.15), (0.45, 0.3))
    parts = [lathe([0.6, 1]).placed((beam, 1, 0.16)), BOX.placed((beam / 2, 0.4, cabin), (0, 0, cabin))]
    return union([*parts, ROD.placed((0.08, 0.08, 0.2), (0, 0.15, 2 * cabin + 0.1))])


def _tower(rng: Generator) -> Mesh:
    widths = np.sort(rng.uniform(0.3, 1, rng.integers(3, 5)))[::-1]
    return union([(ROD, BOX)[k % 2].placed((w, w, 0.35), (0, 0, 0.7 * k)) for k, w in enumerate(widths)])


def _ball(rng: Generator) -> Mesh:
    return superellipsoid(*rng.uniform(0.9, 1.1, 2)).placed(rng.uniform(0.9, 1, 3))


def _arm(rng: Generator) -> Mesh:
    """Along y, with fingers at the far end."""
    parts = [ROD.placed((0.6, 6, 0.7), (0, -6.5, 0), LENGTHWAYS), BALL.placed((0.45, 1.2, 1))]
    for z in np.linspace(-0.8, 0.8, 5):
        turn = (90 + z * rng.uniform(0, 40), 0, rng.uniform(-60, 10))
        parts.append(ROD.placed((0.18, 0.18, rng.uniform(0.4, 1))).placed(1, (0, 1.4 - z * z, z), turn))
    return union(parts)


Family = Callable[[Generator], Mesh]
TRAINED: dict[str, Family] = {
    "pebble": _pebble,
    "crate": _crate,
    "prism": _prism,
    "vase": _vase,
    "table": _table,
    "chair": _chair,
    "lamp": _lamp,
    "car": _car,
    "plane": _plane,
    "panel": _panel,
    "tool": _tool,
    "cluster": _cluster,
    "shelf": _shelf,
}
TRAINING_EXTRAS: dict[str, Family] = {"ball": _ball, "arm": _arm}  # not among the test shapes
HELD_OUT: dict[str, Family] = {"mug": _mug, "animal": _animal, "boat": _boat, "tower": _tower}
