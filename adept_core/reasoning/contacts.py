"""Solidity: objects collide with occluders and with each other, or else something rare has happened."""

import math

from numpy.random import Generator

from adept_core.arrays import Records
from adept_core.kernels import helper
from adept_core.reasoning import kalman
from adept_core.reasoning.physics import chance_within, stop
from adept_core.reasoning.solids import clearance
from adept_core.reasoning.state import (
    FLYING,
    PASS_THROUGH,
    RESTING,
    SLIDING,
    VX,
    VZ,
    WITH_OBJECT,
    WITH_SCREEN,
    WITH_WALL,
    Body,
    Story,
    X,
    Z,
    centre,
    half_extents,
    record_event,
)
from adept_core.settings import Settings

OBJECTS_BIT = 1 << 62
GONE = -1  # a mode that marks an object for removal
_MOST_MEETING = 0.45  # however long a frame is, some particles must have two objects miss each other
_DEEPEST = 3.0  # tolerances; deeper overlap costs no more


@helper
def _overlap(
    story: Story, body: Body, depth: float, bit: int, other: int, frames: float, settings: Settings, rng: Generator
) -> float:
    """Pay for being deep inside another body, or else try the rare event that would allow it."""
    tolerance = settings.motion.contact_tolerance + math.sqrt(max(body.covariance[X, X], 0.0)) / 2
    if depth <= tolerance or body.excused & bit:
        return 0.0
    trying = settings.search.exploration / 2
    if rng.random() >= trying:
        return -settings.motion.overlap_cost * frames * min(_DEEPEST, depth / tolerance) - math.log(1 - trying)
    body.excused |= bit
    if body.unseen_s and other != WITH_OBJECT and rng.random() < 0.5:  # unseen, it may just as well be gone
        body.mode = GONE
    return record_event(story, PASS_THROUGH, body.label, other, settings.novelty.rare_event_cost) - math.log(trying)


@helper
def excuse_overlaps(body: Body, solids: Records, settings: Settings) -> None:
    """An object that is first seen, or lands, within an occluder's footprint is on it or was misjudged."""
    for k in range(len(solids)):
        if clearance(solids[k], centre(body), half_extents(body))[0] < -settings.motion.contact_tolerance:
            body.excused |= solids[k].bit


@helper
def meet_solids(
    story: Story, body: Body, solids: Records, dt: float, frames: float, settings: Settings, rng: Generator
) -> float:
    motion, state, log_weight = settings.motion, body.state, 0.0
    for k in range(len(solids)):
        solid = solids[k]
        gap, out_x, out_y = clearance(solid, centre(body), half_extents(body))
        if gap > motion.contact_margin:
            body.excused &= ~solid.bit
        elif state[Z] > solid.top - motion.contact_tolerance and state[Z] > 0:
            body.excused |= solid.bit  # above it
        elif not body.excused & solid.bit and body.mode != GONE:
            closing = -(state[VX] * out_x + state[VX + 1] * out_y)
            if closing > 0 and rng.random() < chance_within(motion.collision_rate, dt):
                dead = body.mode == SLIDING and rng.random() < motion.dead_bounce_share
                for axis, out in ((0, out_x), (1, out_y)):
                    state[X + axis] += out * min(closing * dt, max(0.0, -gap))
                    state[VX + axis] += out * closing * (1 + motion.restitution)
                    kalman.rescale(body, VX + axis, 1.0, out * closing * motion.restitution_sd)
                body.changing_s = settings.novelty.change_s * (not body.unseen_s)  # it may be set spinning
                if dead:
                    stop(body)
            other = WITH_WALL if solid.wall else WITH_SCREEN
            log_weight += _overlap(story, body, -gap, solid.bit, other, frames, settings, rng)
    return log_weight


@helper
def meet_object(story: Story, a: Body, b: Body, dt: float, frames: float, settings: Settings, rng: Generator) -> float:
    motion, gap, way, closing = settings.motion, -math.inf, 0, 0.0
    at_a, at_b, half_a, half_b = centre(a), centre(b), half_extents(a), half_extents(b)
    for axis in range(3):
        # A camera that is more level than was thought spreads objects much further apart in depth.
        apart = abs(at_a[axis] - at_b[axis]) / (1.0 if axis else motion.contact_depth) - half_a[axis] - half_b[axis]
        if apart > gap:
            gap, way = apart, axis
            closing = (b.state[VX + axis] - a.state[VX + axis]) * math.copysign(1, at_a[axis] - at_b[axis])
    if gap > motion.contact_margin or (a.excused | b.excused) & OBJECTS_BIT:
        return 0.0
    if closing > 0 and rng.random() < min(_MOST_MEETING, chance_within(motion.collision_rate, dt)):
        shared = (a.state[VX + way] + b.state[VX + way]) / 2
        for body in (a, b):  # masses are unknown, so the outcome is wide open
            body.changing_s = settings.novelty.change_s * (not body.unseen_s)
            body.mode = SLIDING if body.mode == RESTING else body.mode
            for axis in range(VX, VZ + (body.mode >= FLYING)):
                if axis == VX + way:
                    kalman.reset(body, axis, shared + motion.restitution * (shared - body.state[axis]), closing / 2)
                else:
                    kalman.rescale(body, axis, 1.0, closing * motion.restitution_sd)
    return _overlap(story, a, -gap, OBJECTS_BIT, WITH_OBJECT, frames, settings, rng)
