"""Random scenes without violations, for training (the paper's section 5.1, randomised more widely)."""

import colorsys

import numpy as np
from numpy.random import Generator

from adept_core.scene.camera import Camera, orbit_camera
from adept_core.stimuli.scene import Body, Colour, Cue, Light, Look, Pattern, Scene, Surface
from adept_core.stimuli.shapes import load_shape, training_shape

_PATTERNS: tuple[Pattern, ...] = ("plain", "checker", "tiles", "planks", "noise")
_DURATION_S = 1.0


def _hsv(rng: Generator, saturation: tuple[float, float], value: tuple[float, float]) -> Colour:
    return colorsys.hsv_to_rgb(rng.random(), rng.uniform(*saturation), rng.uniform(*value))


def _surface(rng: Generator, odds: tuple[float, ...], plain_stage: bool) -> Surface:
    first = np.array(_hsv(rng, (0, 0.1), (0.5, 0.9)) if plain_stage else _hsv(rng, (0, 0.55), (0.15, 0.9)))
    second = first * rng.uniform(0.45, 0.9) * (1 if plain_stage else rng.uniform(0.85, 1.1, 3))
    return Surface(
        pattern=_PATTERNS[rng.choice(len(odds), p=odds)],
        colours=(tuple(first), tuple(second)),
        cell=rng.uniform(0.3, 1.3),
        angle_deg=rng.uniform(0, 180),
        grain=rng.uniform(0, 0.1 if plain_stage else 0.5),
    )


def random_look(rng: Generator, plain_stage: bool) -> Look:
    """A plain stage is the near-grey one that labs mostly use; otherwise it may have any colour."""
    lights = [
        Light(
            position=tuple(rng.uniform((-1, -8, 3), (8, 8, 9))),
            radius=rng.uniform(0.1, 3),
            colour=tuple(rng.uniform(0.1, strongest) * rng.uniform(0.9, 1.1, 3)),
        )
        for strongest in (0.8, 0.35)
    ]
    backdrop = _surface(rng, (0.7, 0.02, 0.1, 0.05, 0.13), plain_stage)
    return Look(
        floor=_surface(rng, (0.1, 0.55, 0.13, 0.1, 0.12), plain_stage),
        backdrop=backdrop.model_copy(update={"angle_deg": 0.0}),
        backdrop_x=-rng.uniform(3.4, 6) if rng.random() < 0.85 else -40,
        ambient=tuple(rng.uniform(0.2, 0.6) * rng.uniform(0.95, 1.05, 3)),
        lights=(lights[0], lights[1]),
        bleed=rng.uniform(0.5, 2.2),
        bounce=rng.uniform(0.03, 0.6),
        seed=int(rng.integers(2**31)),
    )


def random_camera(rng: Generator) -> Camera:
    zoom = float(np.exp(rng.normal(0, 0.12)))
    pitch_deg = rng.uniform(6, 42) if rng.random() < 0.6 else rng.normal(20, 3)
    return orbit_camera(pitch_deg=pitch_deg, distance=rng.uniform(6.3, 8.6) * zoom**0.5, zoom=zoom)


def _paint(rng: Generator, others: list[Body]) -> dict[str, object]:
    colour = _hsv(rng, (0.45, 0.95), (0.35, 0.9)) if rng.random() < 0.88 else _hsv(rng, (0, 0.4), (0.1, 1))
    if others and rng.random() < 0.12:  # touching bodies of one colour must still be told apart
        colour = others[rng.integers(len(others))].colour
    mottle = rng.uniform(0.1, 0.9) if rng.random() < 0.15 else 0
    finish = {"mottle": mottle, "gloss": rng.random() ** 3 * 0.6, "sheen": rng.random()}
    return {"name": f"body{len(others)}", "colour": colour, **finish}


def _screen(rng: Generator, y: float, widest: float) -> dict[str, object]:
    wide, tall = rng.uniform(0.35, widest), rng.uniform(0.45, 1.05)
    tilts = rng.choice([0, 0, 90, *rng.uniform(0, 90, 3), *rng.uniform(50, 78, 2), rng.uniform(-90, 0), -90], 2)
    at = (rng.normal(0.2, 0.3), y)
    slid = (at[0], y + rng.normal(0, 0.2))
    return {
        "kind": "screen",
        "half_extents": (rng.uniform(0.02, 0.06), wide, tall),
        "at": at,
        "yaw_deg": rng.normal(0, 9),
        "tilt_deg": tilts[0],
        "cues": (Cue(at_s=0, over_s=1, tilt_deg=tilts[1], move_to=slid),),
    }


def _wall(rng: Generator) -> dict[str, object]:
    half = rng.uniform((0.6, 0.08, 0.45), (1.4, 0.3, 1.0))
    yaw_deg = rng.normal(0, 14)
    return {"kind": "wall", "half_extents": tuple(half), "at": (-0.2 - half[0], rng.normal(0, 0.9)), "yaw_deg": yaw_deg}


def _object(rng: Generator, others: list[Body]) -> dict[str, object]:
    shape = training_shape(rng)
    proportions = load_shape(shape).half_extents * np.exp(rng.normal(0, 0.1, 3))
    proportions[rng.integers(3)] *= rng.uniform(0.3, 0.7) if rng.random() < 0.15 else 1
    size = rng.uniform(0.2, 0.42) if rng.random() < 0.75 else rng.uniform(0.09, 0.65)
    x = rng.uniform(-2.4, -0.4) if rng.random() < 0.85 else rng.uniform(-3, 2)
    y = rng.uniform(-3.3, 3.3)
    if others and rng.random() < 0.55:  # by the edge of another body, so that one hides part of the other
        near = others[rng.integers(len(others))]
        y = (near.at[1] + rng.uniform(-1.2, 1.2) * near.half_extents[1]) * (5.3 - x) / (5.3 - near.at[0])
    thrown = rng.random() < 0.2
    return {
        "shape": shape,
        "half_extents": tuple(size * proportions / proportions.max()),
        "at": (x, y + rng.normal(0, 0.2)),
        "elevation": rng.uniform(0.3, 2.2) if thrown else 0,
        "restitution": rng.uniform(0.4, 0.9) if thrown else 0,
        "yaw_deg": rng.uniform(0, 360) if rng.random() < 0.5 else 90 * rng.integers(4),
        "velocity": (rng.normal(0, 0.1), rng.normal(0, 0.5), 0),
        "spin_deg_s": rng.normal(0, 40) if rng.random() < 0.2 else 0,
    }


def _clear_of(body: Body, others: list[Body]) -> bool:
    def footprint(b: Body) -> tuple[float, float]:
        return b.half_extents[:2] if b.kind != "object" else (max(b.half_extents[:2]),) * 2

    return all(
        (np.abs(np.subtract(body.at, other.at)) > np.add(footprint(body), footprint(other))).any() for other in others
    )


def random_scene(rng: Generator) -> Scene:
    """A few objects that slide, spin or bounce, among screens that turn and slide, and perhaps a wall."""
    bodies: list[Body] = []

    def add(fields: dict[str, object]) -> None:
        body = Body.model_validate(fields | _paint(rng, bodies))
        if _clear_of(body, bodies):
            bodies.append(body)

    screens = rng.choice(3, p=(0.12, 0.63, 0.25))
    for y in ([], [rng.normal(0, 0.6)], rng.uniform(0.8, 1.6, 2) * (-1, 1))[screens]:
        add(_screen(rng, y, 1.6 if screens == 1 else 0.75))
    if rng.random() < 0.25:
        add(_wall(rng))
    for _ in range(rng.integers(1, 8)):
        add(_object(rng, bodies))
    return Scene(bodies=tuple(bodies), duration_s=_DURATION_S, fps=2, gravity=rng.uniform(1.5, 10))


def prolonged(scene: Scene, rng: Generator, duration_s: float, fps: float) -> Scene:
    """A scene that goes on: objects cross the stage, stop and turn, and screens rise and fall."""
    bodies: list[Body] = []
    for body in scene.bodies:
        times_s, changes = np.cumsum(rng.uniform(1, 4, 3)) - 1, dict[str, object]()
        if body.kind == "screen":
            tilts = rng.choice([0, 90, 90, rng.uniform(-90, 90)], 3) * rng.permutation([1, 0, 1])
            cues = (
                Cue(at_s=at_s, over_s=rng.uniform(0.8, 2), tilt_deg=to) for at_s, to in zip(times_s, tilts, strict=True)
            )
            changes = {"cues": tuple(cues)}
        elif body.kind == "object" and not body.elevation:
            speed = rng.choice([0, -1, 1, -1, 1]) * rng.uniform(0.5, 1.4)
            turn = Cue(at_s=rng.uniform(0, 3 * duration_s), velocity=(0, speed * rng.choice([0, -1]), 0))
            start = (body.at[0], body.at[1] - speed * rng.uniform(0, duration_s / 2))
            changes = {"at": start, "velocity": (body.velocity[0], speed, 0), "cues": (turn,)}
        if body.kind != "object" or len(bodies) < 3 or rng.random() < 0.3:
            bodies.append(body.model_copy(update=changes))
    return scene.model_copy(update={"bodies": tuple(bodies), "duration_s": duration_s, "fps": fps})
