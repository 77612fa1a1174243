"""Random training scenes that stand in for other labs' renders and for film: any camera, texture and light."""

import colorsys
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from adept_core.arrays import Floats
from adept_core.scene import cuboid
from adept_core.scene.camera import Camera, orbit_camera, ray, unproject
from adept_core.stimuli.scene import Body, Colour, Light, Look, Pattern, Sky, State, Surface
from adept_core.stimuli.shapes import load_shape, training_member, training_shape

TRAINED_PATTERNS: tuple[Pattern, ...] = ("noise", "stones", "tiles", "planks", "streaks", "speckles", "checker")
HELD_OUT_PATTERNS: tuple[Pattern, ...] = ("weave", "scales")
_FURTHEST = 4.0  # in camera distances
_SOLIDS = ("ball", "ball", "crate", "prism", "pebble")


def _between(rng: Generator, low: float, high: float) -> float:
    """Even on a logarithmic scale."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _colour(rng: Generator, vivid: float) -> Colour:
    """Vivid with a given chance; otherwise grey, or the dull and often earthy colour of stone and wood."""
    if rng.random() < vivid:
        return colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.45, 1), rng.uniform(0.35, 1))
    hue = rng.uniform(0.02, 0.14) if rng.random() < 0.5 else rng.random()
    return colorsys.hsv_to_rgb(hue, 0.65 * rng.random() ** 2, rng.uniform(0.08, 1))


def _surface(rng: Generator, patterns: tuple[Pattern, ...], plain: float) -> Surface:
    first = np.array(_colour(rng, 0.04))
    second = (first * rng.uniform(0.25, 0.95) * rng.uniform(0.9, 1.1, 3)).clip(0, 1)
    bare = rng.random() < plain
    return Surface(
        pattern="plain" if bare else patterns[rng.integers(len(patterns))],
        colours=(tuple(first), tuple(second)),
        cell=_between(rng, 0.15, 2),
        angle_deg=rng.uniform(0, 180),
        grain=rng.uniform(0, 0.15 if bare else 0.7),
    )


def wild_look(rng: Generator, outdoors: bool, patterns: tuple[Pattern, ...] = TRAINED_PATTERNS) -> Look:
    lights = [
        Light(
            position=tuple(rng.uniform((-5, -9, 3), (12, 9, 12))),
            radius=_between(rng, 0.05, 3),
            colour=tuple(rng.uniform(0.05, strongest) * rng.uniform(0.85, 1.15, 3)),
        )
        for strongest in (1.3, 0.4)
    ]
    walled = rng.random() < (0.4 if outdoors else 0.75)
    blue = colorsys.hsv_to_rgb(rng.normal(0.6, 0.04) % 1, rng.uniform(0.2, 0.85), rng.uniform(0.12, 0.85))
    haze = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.25), rng.uniform(0.5, 1))
    sky = Sky(
        colours=(haze, blue),
        above_z=rng.uniform(0.5, 8) * walled,
        fade=_between(rng, 0.03, 0.4),
        clouds=max(0, rng.uniform(-0.4, 0.6)),
    )
    return Look(
        floor=_surface(rng, patterns, 0.2),
        backdrop=_surface(rng, patterns, 0.4).model_copy(update={"angle_deg": 90.0 * rng.integers(2)}),
        backdrop_x=-rng.uniform(6, 25) if walled and outdoors else -rng.uniform(3, 8) if walled else -300,
        sky=sky if outdoors else None,
        ambient=tuple(_between(rng, 0.06, 0.7) * rng.uniform(0.88, 1.12, 3)),
        lights=(lights[0], lights[1]),
        bleed=rng.uniform(0, 1.2),
        bounce=rng.uniform(0.03, 0.7),
        unevenness=rng.random() ** 2,
        clutter=0 if outdoors else max(0, int(rng.integers(-6, 9))),
        seed=int(rng.integers(2**31)),
    )


def wild_camera(rng: Generator, level: bool) -> Camera:
    pitch = np.radians(rng.uniform(-5, 10) if level else rng.uniform(10, 70))
    zoom = _between(rng, 0.38, 1.2) if level else _between(rng, 0.6, 1.3)
    camera = orbit_camera(pitch_deg=np.degrees(pitch), distance=7.2 * zoom**0.7, zoom=zoom)
    return camera._replace(z=max(camera.z, rng.uniform(0.5, 2.5)))


def wild_finish(rng: Generator, kind: str, patterns: tuple[Pattern, ...] = TRAINED_PATTERNS) -> dict[str, object]:
    toy = kind == "object"
    metal = rng.uniform(0.4, 1) if rng.random() < (0.3 if toy else 0.05) else 0.0
    colour = _colour(rng, 0.55 if toy else 0.15)
    return {
        "colour": tuple(np.sqrt(colour)) if metal else colour,
        "pattern": patterns[rng.integers(len(patterns))],
        "pattern_scale": _between(rng, 0.4, 2) * (1 if toy else 1.8),
        "mottle": rng.uniform(0.1, 1) if rng.random() < (0.3 if toy else 0.8) else 0.0,
        "gloss": rng.random() ** 2 * (1 if toy else 0.3),
        "sheen": rng.random() ** 2,
        "metal": metal,
    }


def _state(fields: dict[str, object], position: Floats, rotation: Floats) -> State:
    body = Body.model_validate({"name": "body", "at": (0, 0)} | fields)
    return State(body, position, rotation, np.array(body.half_extents), np.zeros(3), body.colour)


def _floor_spot(rng: Generator, camera: Camera, look: Look, u: float, nearest: float) -> tuple[Floats, float]:
    """A place on the floor in a given column of the frame, and the size of a pixel there."""
    reach = np.hypot(camera.x + 1.5, camera.z)
    if camera.pitch_deg > 10:
        v = rng.uniform(0.25, 0.95) * camera.height
        depth = min(camera.z / max(-ray(camera, u, v)[2], 1e-3), _FURTHEST * reach)
        x = unproject(camera, u, v, depth)[0]
    else:
        x = camera.x - reach * _between(rng, nearest, 2.5)
    x = max(x, look.backdrop_x + rng.uniform(0.8, 2))
    depth = (camera.x - x) * camera.cos + camera.z * camera.sin
    return np.array([x, (u - camera.width / 2) * depth / camera.focal, 0]), depth / camera.focal


def _occluder(rng: Generator, camera: Camera, look: Look) -> list[list[State]]:
    """A hinged screen, a box, or a screen on a pole that lifts it; each part at two moments."""
    spot, pixel = _floor_spot(rng, camera, look, rng.uniform(0.05, 0.95) * camera.width, 0.6)
    style = rng.choice(["hinged", "lifted", "box"], p=(0.6, 0.25, 0.15))
    wide, tall = (_between(rng, *span) * pixel for span in ((35, 150), (28, 100)))
    thick, yaw = _between(rng, 1.5, 11) * pixel, rng.normal(0, rng.choice([0.05, 0.6]))
    tilts = rng.choice([0, 0, 0, 0, 1, 1, *rng.random(3), -rng.random(), -1], 2) * np.pi / 2
    lifts = np.zeros(2)
    if style == "lifted":
        wide, yaw, tilts = _between(rng, 16, 60) * pixel, 0.0, rng.uniform(-1.6, 1.6, 2) * (rng.random(2) < 0.3)
        tall = max(tall, 40 * pixel)
        lifts = tall * rng.uniform(0.1, 2.2, 2) * ((rng.random(2) < 0.5) | (tilts != 0))
    elif style == "box":
        thick, wide, tall = rng.uniform(35, 65, 3) * pixel
        tilts = np.zeros(2)
    kind = "wall" if style == "box" else "screen"
    fields = {"kind": kind, "half_extents": (thick, wide, tall), **wild_finish(rng, kind)}
    moments = []
    for tilt, lift in zip(tilts, lifts, strict=True):
        shape = np.array([*spot[:2], yaw, tilt, thick, wide, tall])
        middle = np.array([*spot[:2], tall + lift] if style == "lifted" else cuboid.centre(shape))
        moments.append(_state(fields, middle, np.array(cuboid.axes(yaw, tilt)).T))
    if style != "lifted":
        return [moments]
    girth, length = rng.uniform(1.5, 5) * pixel, 400 * pixel
    rod = {"kind": "prop", "shape": "cylinder", "half_extents": (girth, girth, length), **wild_finish(rng, "object")}
    way = np.array([0, np.sign(spot[1]), 0] if rng.random() < 0.8 else [0, 0, 1])
    turn = Rotation.from_euler("x", np.pi / 2 * abs(way[1])).as_matrix()
    return [moments, [_state(rod, m.position + way * length - (2 * girth, 0, 0), turn) for m in moments]]


def _object(rng: Generator, camera: Camera, look: Look, others: list[list[State]]) -> list[State]:
    spot, pixel = _floor_spot(rng, camera, look, rng.uniform(-0.03, 1.03) * camera.width, 0.7)
    shape = training_member("ball", rng) if rng.random() < 0.4 else training_shape(rng)
    proportions = load_shape(shape).half_extents
    radius_px = _between(rng, 3.5, 16) if rng.random() < 0.45 else _between(rng, 12, 55 if "ball" in shape else 40)
    half = radius_px * pixel * proportions / proportions.max()
    if others and rng.random() < 0.4:  # by the edge of another body, so that one hides part of the other
        near = others[rng.integers(len(others))][0]
        spot[0] = max(near.position[0] - near.half_extents[0] - half.max() * rng.uniform(1, 5), look.backdrop_x + 0.5)
        aside = near.position[1] + rng.uniform(-1.2, 1.2) * (near.half_extents[1] + half[1])
        spot[1] = aside * (camera.x - spot[0]) / (camera.x - near.position[0])
    fields = {"shape": shape, "half_extents": tuple(half), **wild_finish(rng, "object")}
    thrown, moving, moments = rng.random() < 0.35, rng.random() < 0.85, []
    for _ in range(2):
        turn = Rotation.random(rng=rng) if thrown else Rotation.from_euler("z", rng.uniform(0, 6.3))
        height = np.abs(turn.as_matrix()[2]) @ half + thrown * rng.uniform(10, 200) * pixel
        moments.append(_state(fields, spot + np.array([0, 0, height]), turn.as_matrix()))
        spot = spot + np.array([0, rng.normal(0, 1) * _between(rng, 15, 250) * pixel, 0])
    return moments if moving else moments[:1] * 2


def _huddle(rng: Generator, camera: Camera, look: Look, mixed: bool = False) -> list[list[State]]:
    """Balls, often of one make, that stand one behind another. If it is `mixed`, some are other solids."""
    spot, pixel = _floor_spot(rng, camera, look, rng.uniform(0.1, 0.9) * camera.width, 0.8)
    radius, finish, balls = _between(rng, 6, 30) * pixel, wild_finish(rng, "object"), []
    for _ in range(rng.integers(2, 5)):
        finish = finish if rng.random() < 0.65 else wild_finish(rng, "object")
        size = radius * rng.uniform(0.65, 1.25)
        family = str(rng.choice(_SOLIDS)) if mixed else "ball"
        fields = {"shape": training_member(family, rng), "half_extents": (size,) * 3, **finish}
        turn = np.eye(3) if family == "ball" else Rotation.from_euler("zx", rng.normal(0, (2, 0.3))).as_matrix()
        place = spot + np.array([0, 0, size * (1 + (rng.random() < 0.25) * rng.uniform(0, 2.5))])
        earlier = place + np.array([0, rng.normal(0, 3) * size, 0])
        balls.append([_state(fields, position, turn) for position in (place, earlier)])
        x = spot[0] - radius * rng.uniform(2.2, 7)
        if x < look.backdrop_x + 2 * radius:
            break
        spot = np.array([x, (spot[1] + rng.uniform(-2, 2) * radius) * (camera.x - x) / (camera.x - spot[0]), 0])
    return balls


def _arm(rng: Generator, camera: Camera) -> list[State]:
    """It reaches in over the frame's edge. It hides things and lets them out, as a screen does."""
    skin = colorsys.hsv_to_rgb(rng.uniform(0.02, 0.09), rng.uniform(0.2, 0.6), rng.uniform(0.3, 0.95))
    shape, depth = training_member("arm", rng), np.hypot(camera.x + 1.5, camera.z) * 0.6
    half = load_shape(shape).half_extents * rng.uniform(12, 34) * depth / camera.focal
    fields: dict[str, object] = {"kind": "screen", "shape": shape, "half_extents": tuple(half), "colour": skin}
    edge, along, moments = rng.integers(3), rng.uniform(0.15, 0.85), []
    for _ in range(2):
        inside = rng.uniform(10, 130)
        u, v = (inside, along * camera.height), (along * camera.width, inside)
        pixel = (u, (camera.width - inside, u[1]), v)[edge]
        roll = (0, np.pi, -np.pi / 2)[edge] + rng.normal(0, 0.3)
        turn = Rotation.from_euler("YXY", [-np.radians(camera.pitch_deg), roll, rng.uniform(0, 6.3)]).as_matrix()
        moments.append(_state(fields, np.array(unproject(camera, *pixel, depth)) - turn[:, 1] * half[1], turn))
    return moments


def wild_moments(rng: Generator, camera: Camera, look: Look) -> tuple[tuple[State, ...], tuple[State, ...]]:
    """One scene now, and at an earlier time when some bodies were elsewhere or not yet in it."""
    bodies = [part for _ in range(rng.choice(3, p=(0.3, 0.35, 0.35))) for part in _occluder(rng, camera, look)]
    huddled = rng.random() < 0.45
    bodies += _huddle(rng, camera, look) if huddled else []
    for _ in range(rng.integers(1, 5 if huddled else 8)):
        bodies.append(_object(rng, camera, look, [body for body in bodies if body[0].body.kind != "prop"]))
    if look.sky is None and rng.random() < 0.2:
        bodies.append(_arm(rng, camera))
    return _moments(rng, bodies)


def crowded_moments(rng: Generator, camera: Camera, look: Look) -> tuple[tuple[State, ...], tuple[State, ...]]:
    """The same for a scene with many objects, most of which overlap."""
    bodies = [part for _ in range(rng.choice(3, p=(0.5, 0.25, 0.25))) for part in _occluder(rng, camera, look)]
    for _ in range(rng.integers(1, 4)):
        bodies += _huddle(rng, camera, look, rng.random() < 0.4)
    for _ in range(rng.integers(2, 6)):
        bodies.append(_object(rng, camera, look, [body for body in bodies if body[0].body.kind != "prop"]))
    return _moments(rng, bodies)


def _moments(rng: Generator, bodies: list[list[State]]) -> tuple[tuple[State, ...], tuple[State, ...]]:
    away = np.array([0, 1e3, 0])
    earlier = (
        replace(then, position=away) if then is not now and then.body.kind == "object" and rng.random() < 0.5 else then
        for now, then in bodies
    )
    return tuple(now for now, _ in bodies), tuple(earlier)
