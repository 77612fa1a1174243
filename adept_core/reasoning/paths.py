"""Whether an object could have got from one place to another, unseen and unhindered."""

import math

from adept_core.arrays import Floats, Records, Vec3
from adept_core.kernels import helper
from adept_core.reasoning.physics import chance_within
from adept_core.reasoning.solids import clearance, in_view
from adept_core.reasoning.state import RESTING, SLIDING, Body, X, centre, half_extents
from adept_core.scene.camera import Camera, project
from adept_core.scene.vectors import along
from adept_core.settings import Settings

_STEPS = 32


@helper
def _between(start: Vec3, end: Vec3, step: int) -> Vec3:
    return along(start, along(end, start, -1.0), step / _STEPS)


@helper
def solid_between(solids: Records, start: Vec3, end: Vec3, deep: float) -> int:
    """The index of a solid in the straight way of an object with a given half depth, or −1."""
    for k in range(len(solids)):
        for step in range(1, _STEPS):
            place = _between(start, end, step)
            if place[2] < solids[k].top and clearance(solids[k], place, (deep * solids[k].wall, 0.0, 0.0))[0] < 0:
                return k
    return -1


@helper
def distance_factor(camera: Camera, body: Body, arrived: Body) -> float:
    """How much further off, and so larger, than was thought an object is, if it has come down as another."""
    return 1.0 if body.grounded else float((camera.x - arrived.state[X]) / max(camera.x - body.last_seen[0], 0.5))


@helper
def straying_cost(
    camera: Camera, depths: Floats, solids: Records, body: Body, arrived: Body, settings: Settings
) -> float:
    """The cost that ordinary changes of motion took a hidden object to a place; infinite if they cannot have.

    The particles sample such changes too, but too thinly to count on one that times them just right.
    """
    motion, start, end = settings.motion, centre(body), centre(arrived)
    if not body.grounded:  # only its direction from the camera was ever known
        speed = abs(end[1] - float(body.last_seen[1]) * distance_factor(camera, body, arrived)) / body.unseen_s
        return speed**2 / (2 * motion.speed_sd**2) if speed < motion.wander_speed else math.inf
    speed = math.hypot(end[0] - body.last_seen[0], end[1] - body.last_seen[1]) / body.unseen_s
    if body.mode > SLIDING or speed > motion.wander_speed:
        return math.inf
    if settings.additions.solidity and solid_between(solids, start, end, half_extents(body)[0]) >= 0:
        return math.inf
    for step in range(_STEPS):
        x, y, z = _between(start, end, step)
        u, v, depth = project(camera, x, y, z)
        if in_view(depths, u, v, depth):
            return math.inf
    rate = motion.start_rate if body.mode == RESTING else motion.stop_rate + motion.turn_rate
    in_depth = abs(end[0] - float(body.last_seen[0])) / body.unseen_s / motion.depth_share
    return (speed**2 + in_depth**2) / (2 * motion.speed_sd**2) - math.log(chance_within(rate, body.unseen_s) + 1e-300)
