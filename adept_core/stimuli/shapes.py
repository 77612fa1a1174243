"""Shapes by name: the built-in ones, and the user's mesh files."""

import re
import zlib
from functools import lru_cache
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
from numpy.random import Generator
lazy import trimesh

from adept_core.errors import InputError
from adept_core.stimuli.families import HELD_OUT, SIDEWAYS, TRAINED, TRAINING_EXTRAS
from adept_core.stimuli.meshes import BALL, BOX, ROD, Mesh, lathe, superellipsoid, union

MAX_TRIANGLES = 1_000_000
_FIRST_TRAINING_MEMBER = 10_000  # members of a family below this number are kept for tests
_TRAINING_MEMBERS = 60

GEOMETRIC = {
    "cube": BOX,
    "sphere": superellipsoid(1, 1, sides=32),
    "cone": lathe([1, 0.001], sides=32),
    "cylinder": lathe([1, 1], sides=32),
}
TOYS = {
    "pin": lathe([0.5, 0.8, 0.97, 1, 0.85, 0.6, 0.4, 0.38, 0.52, 0.55, 0.25]).placed((1, 1, 2.8)),
    "truck": union(
        [BOX.placed((0.4, 0.62, 0.36), (0, -0.38, 0.62)), BOX.placed((0.38, 0.33, 0.26), (0, 0.64, 0.5))]
        + [ROD.placed((0.42, 0.2, 0.2), (0, y, 0.2), SIDEWAYS) for y in (-0.6, 0.6)]
    ),
    "boot": union(
        [
            lathe([0.9, 0.85, 1]).placed((0.36, 0.42, 0.8), (0, -0.4, 0.8)),
            BALL.placed((0.36, 0.75, 0.3), (0, 0.1, 0.32)),
            ROD.placed((0.38, 0.85, 0.07), (0, 0.02, 0.07)),
        ]
    ),
    "bunny": union(
        [BALL.placed((0.55, 0.75, 0.6), (0, 0, 0.6)), BALL.placed(0.38, (0, 0.6, 1.2))]
        + [BALL.placed((0.08, 0.13, 0.42), (0.1 * side, 0.55 + 0.14 * side, 1.8)) for side in (-1, 1)]
        + [BALL.placed(0.18, (0, -0.78, 0.45))]
    ),
}
_FIXED = GEOMETRIC | TOYS
_FAMILIES = TRAINED | TRAINING_EXTRAS | HELD_OUT


def _member(name: str) -> tuple[str, int] | None:
    match = re.fullmatch(r"([a-z]+)-(\d+)", name)
    return (match[1], int(match[2])) if match and match[1] in _FAMILIES else None


@lru_cache(maxsize=1024)
def load_shape(name: str) -> Mesh:
    """A fixed shape ("cube"), a member of a family ("chair-3"), or a mesh file with z up."""
    if name in _FIXED:
        return _FIXED[name]
    if member := _member(name):
        return _FAMILIES[member[0]](np.random.default_rng(zlib.crc32(name.encode())))
    if not Path(name).is_file():
        raise InputError(
            f"{name}: not a mesh file, a built-in shape ({', '.join(_FIXED)}), "
            f"or a numbered member of a family such as chair-3 ({', '.join(_FAMILIES)})"
        )
    return _read_mesh(Path(name))


def _read_mesh(path: Path) -> Mesh:
    try:
        mesh = trimesh.load_mesh(path)
    except Exception as error:  # trimesh's many parsers share no error type
        raise InputError(f"{path}: cannot be read as a mesh ({error})") from error
    if not 0 < len(mesh.faces) <= MAX_TRIANGLES:
        raise InputError(f"{path}: has {len(mesh.faces):,} triangles; 1 to {MAX_TRIANGLES:,} are allowed")
    return Mesh(np.asarray(mesh.vertices, float), np.asarray(mesh.faces))


def shape_class(name: str) -> str:
    """The paper's class of a test shape; "custom" for a mesh file."""
    if name in _FIXED:
        return "geometric" if name in GEOMETRIC else "real-life"
    if member := _member(name):
        return "in-class" if member[0] not in HELD_OUT else "out-class"
    return "custom"


def training_member(family: str, rng: Generator) -> str:
    return f"{family}-{_FIRST_TRAINING_MEMBER + rng.integers(_TRAINING_MEMBERS)}"


def training_shape(rng: Generator) -> str:
    # Compact solids are the commonest stimuli, so their families come up three times as often.
    return training_member(str(rng.choice([*TRAINED, *2 * ["pebble", "crate", "prism"]])), rng)


def unseen_shapes(number: int, seed: int = 0) -> list[str]:
    """Shapes that training never uses, taken from the four classes in turn while each lasts."""
    rng = np.random.default_rng(seed)
    members = rng.permutation(_FIRST_TRAINING_MEMBER)
    families = [cycle(rng.permutation(list(group))) for group in (TRAINED, HELD_OUT)]
    names = (
        name
        for turn in count()
        for name in (
            *list(GEOMETRIC)[turn : turn + 1],
            *list(TOYS)[turn : turn + 1],
            *(f"{next(family)}-{members[turn]}" for family in families),
        )
    )
    return list(islice(names, number))
