"""The observation model: how well an object accounts for a detection, and what it costs to go unseen.

Costs are −log likelihoods, less that of a frame that was foreseen exactly.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from adept_core.arrays import Floats, Records
from adept_core.kernels import helper
from adept_core.reasoning import kalman
from adept_core.reasoning.solids import depth_at
from adept_core.reasoning.state import FLYING, HH, HW, RESTING, Body, X, Y, Z, centre, record_dtype
from adept_core.scene.camera import Camera, project
from adept_core.scene.observation import BOTTOM, LEFT, RIGHT, TOP
from adept_core.settings import Settings

_GRID = np.linspace(-0.8, 0.8, 5)
_PROBES = np.array([(a, b) for a in _GRID for b in _GRID if a * a + b * b < 1])  # rays within a silhouette
_SMALLEST = 0.005
ALL_EDGES = 0b1111


class Sighting:
    """A detection, with all that is the same for every particle worked out."""

    label: int
    box: Annotated[Floats, "f8", 4]
    noise: Annotated[Floats, "f8", 4]  # variance of each edge
    seen_box: Annotated[Floats, "f8", 4]
    proportions: Annotated[Floats, "f8", 3]
    tint: Annotated[Floats, "f8", 3]
    rgb: Annotated[Floats, "f8", 3]
    tint_noise: float
    fill: float
    fill_noise: float
    aspect: float
    aspect_noise: float
    clear: bool  # wholly in view, and apart from other objects
    upright: bool  # its top and its bottom are in view
    old: bool  # as in a DETECTION
    distinct: bool  # perception is sure that it is one object, neither a piece nor several
    attached: bool  # it touches a larger one of its own colour, and may well be a piece of that
    parted: bool  # a moment ago it was one patch with another
    false_cost: float
    odd_cost: float  # the most that a wrong size costs
    paint_cost: float  # and a wrong colour
    airborne: float  # log odds
    novelty: float  # the cost of its being a new object
    lateness: float  # a further cost of beginning it only now, which is no surprise
    absorbed: int  # the label of a piece that has just merged into it, or −1
    settling: bool  # whether `novelty` is still being refined, for objects that this sighting's label began


SIGHTING = record_dtype(Sighting)


class Evidence(NamedTuple):
    """One frame, prepared for all particles."""

    camera: Camera
    dt: float
    frames: float  # `dt` in the frames that costs are stated for
    depths: Floats
    solids: Records
    sightings: Records
    newborn: Records  # (sightings, 2) the BODY that each would be on the floor, and in the air


@helper
def silhouette(camera: Camera, body: Body) -> tuple[float, float, float, float, float]:
    """Centre (u, v), half width and half height in pixels, and depth."""
    x, y, z = centre(body)
    u, v, depth = project(camera, min(x, camera.x - 0.5), y, z)
    scale = camera.focal / max(depth, 0.1)
    return u, v, body.state[HW] * scale, body.state[HH] * scale, depth


@helper
def middle_within(camera: Camera, body: Body, box: Floats) -> bool:
    u, v, _, _, _ = silhouette(camera, body)
    return bool(box[LEFT] < u < box[RIGHT] and box[TOP] < v < box[BOTTOM])


@helper
def share_within(camera: Camera, body: Body, box: Floats, margin: float) -> float:
    """How much of a box of pixels lies in the box of an object's silhouette, widened by a margin."""
    u, v, wide, high, _ = silhouette(camera, body)
    across = min(box[RIGHT], u + wide + margin) - max(box[LEFT], u - wide - margin)
    down = min(box[BOTTOM], v + high + margin) - max(box[TOP], v - high - margin)
    return float(max(across, 0.0) * max(down, 0.0) / ((box[RIGHT] - box[LEFT]) * (box[BOTTOM] - box[TOP])))


@helper
def fit_edges(camera: Camera, body: Body, sighting: Sighting, outlier_sd: float, edges: int) -> float:
    """An extended Kalman update with the edges of the silhouette whose bits are set. Returns their cost."""
    u, v, wide, high, depth = silhouette(camera, body)
    state, rest, scale, cost = body.state, body.proportions[2], camera.focal / max(depth, 0.1), 0.0
    x, y, z, hw, hh = state[X], state[Y], state[Z], state[HW], state[HH]
    for edge in range(4):
        if not edges >> edge & 1:
            continue
        side = 1.0 if edge >= RIGHT else -1.0
        level = edge in (LEFT, RIGHT)
        expected = u + side * wide if level else v + side * high
        swell = (expected - (camera.width if level else camera.height) / 2) / max(depth, 0.1)
        by_x = swell * camera.cos + (0.0 if level else scale * camera.sin)
        by_z = swell * camera.sin - (0.0 if level else scale * camera.cos)
        by_y, by_hw = (scale, side * scale) if level else (0.0, 0.0)
        by_hh = by_z * rest + (0.0 if level else side * scale)
        expected += by_x * (state[X] - x) + by_y * (state[Y] - y) + by_z * (state[Z] - z)
        expected += by_hw * (state[HW] - hw) + by_hh * (state[HH] - hh)
        row = (by_x, by_y, by_z, 0.0, 0.0, 0.0, 0.0, by_hw, by_hh)
        cost += kalman.observe(body, row, sighting.box[edge] - expected, sighting.noise[edge], outlier_sd)
    state[HW], state[HH] = max(state[HW], _SMALLEST), max(state[HH], _SMALLEST)
    return cost


@helper
def colour_known(body: Body, settings: Settings) -> bool:
    """The first glimpses of an object mix its colour with its surroundings'."""
    return body.support > settings.novelty.rare_event_cost


@helper
def tint_cost(body: Body, sighting: Sighting, settings: Settings) -> float:
    """For one frame at 25 frames/s, and without bound."""
    distance = 0.0
    for channel in range(3):
        distance += (body.tint[channel] - sighting.tint[channel]) ** 2
    return distance / (2 * (sighting.tint_noise + (0.0 if colour_known(body, settings) else settings.sight.tint_sd**2)))


@helper
def outline_misfit(body: Body, sighting: Sighting, with_aspect: bool, settings: Settings) -> float:
    """The cost of filling its box more or less than it did, as a ball does that has become a cube."""
    if not (sighting.clear and body.known and settings.additions.appearance) or body.changing_s:
        return 0.0
    variance = sighting.fill_noise + settings.sight.fill_sd**2 + 4 * body.fill_variance
    misfit = (sighting.fill - body.fill) ** 2 / (2 * variance)
    if with_aspect:
        variance = sighting.aspect_noise + settings.sight.aspect_sd**2 + 4 * body.aspect_variance
        misfit += (sighting.aspect - body.aspect) ** 2 / (2 * variance)
    return misfit


@helper
def outline_cost(body: Body, sighting: Sighting, settings: Settings) -> float:
    """For one frame. In plain view, the Kalman filter follows its proportions."""
    misfit = outline_misfit(body, sighting, body.screened_s > 0, settings)
    return min(settings.sight.odd_view_cost, max(0.0, misfit - 1))


@helper
def floor_cost(body: Body, sighting: Sighting, settings: Settings) -> float:
    """For one frame: the cost of being on the floor when it looks airborne."""
    if body.mode >= FLYING or body.state[Z] > 0 or not (sighting.clear and settings.additions.gravity):
        return 0.0
    return min(settings.sight.airborne_cost, max(0.0, sighting.airborne - settings.sight.airborne_doubt))


@helper
def remember(body: Body, sighting: Sighting, dt: float, keep_colour: bool, settings: Settings) -> None:
    """Fold a sighting into what an object is known to look like. Only clear views add to a clear view."""
    slowly = 1 - math.exp(-dt / settings.sight.memory_s)
    shape = slowly * sighting.clear if body.known else 0.5
    colour = 0.0 if keep_colour else slowly if colour_known(body, settings) and not body.repainting_s else 0.5
    for k in range(3):
        body.proportions[k] += shape * (sighting.proportions[k] - body.proportions[k])
        body.tint[k] += colour * (sighting.tint[k] - body.tint[k])
        body.rgb[k] += colour * (sighting.rgb[k] - body.rgb[k])
    if outline_cost(body, sighting, settings) < settings.sight.odd_view_cost:
        shape = 0.5 if body.changing_s and sighting.clear else shape
        on_trust = body.changing_s > 0 or not body.screened_s
        spread = slowly * sighting.clear * body.known
        body.fill_variance += spread * ((sighting.fill - body.fill) ** 2 - body.fill_variance)
        body.aspect_variance += spread * on_trust * ((sighting.aspect - body.aspect) ** 2 - body.aspect_variance)
        body.fill += shape * (sighting.fill - body.fill)
        body.aspect += (shape * on_trust if body.known else 1.0) * (sighting.aspect - body.aspect)
        body.screened_s = max(0.0, body.screened_s - dt * (sighting.clear and not keep_colour))
    body.known |= sighting.clear


@helper
def exposure(camera: Camera, depths: Floats, body: Body, settings: Settings) -> tuple[float, bool, bool]:
    """How surely an object would be detected, from 0 to 1; whether it is outside the frame; and at a screen."""
    u, v, wide, high, depth = silhouette(camera, body)
    if not (-wide < u < camera.width + wide and -high < v < camera.height + high):
        return 0.0, True, False
    sight, share, shadowed, screened = settings.sight, 0.0, 0.0, False
    for k in range(len(_PROBES)):
        cover = depth_at(depths, u + _PROBES[k, 0] * wide, v + _PROBES[k, 1] * high)
        share, shadowed = share + (0 < depth < cover) / len(_PROBES), shadowed + (cover == 0) / len(_PROBES)
        screened |= 0 < cover < depth
    by_share = (share - sight.missable_share) / max(sight.plain_share - sight.missable_share, 1e-6)
    exposed = min(1.0, by_share, share * 4 * wide * high * body.fill / sight.small_area_px)
    # Objects have gaps and round corners, so one seldom stays wholly behind another, unless it was left there.
    escorted = sight.escort_share * (body.mode != RESTING) if body.eclipsed else 1.0
    by_chance = body.screened_s > 0 and (screened or not body.eclipsed)
    behind = sight.behind_screened_share if by_chance else sight.behind_object_share * escorted
    return max(exposed, shadowed * behind), False, screened
