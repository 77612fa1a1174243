"""Extended physics for one object: resting, sliding, falling and bouncing, and the changes between them.

Functions that choose return log(prior / proposal) for their choice.
"""

import math

from numpy.random import Generator

from adept_core.arrays import Records
from adept_core.kernels import helper
from adept_core.reasoning import kalman
from adept_core.reasoning.solids import clearance
from adept_core.reasoning.state import (
    DEFY_GRAVITY,
    FLOATING,
    FLYING,
    HH,
    HW,
    IN_VIEW,
    RESTING,
    SLIDING,
    VX,
    VY,
    VZ,
    Body,
    G,
    Story,
    X,
    Y,
    Z,
    centre,
    record_event,
)
from adept_core.scene.camera import ADEPT_DISTANCE
from adept_core.settings import Settings

_REVERSAL_SD = 0.15  # as a share of a new velocity's spread
_STEP_UP = 0.1  # an object this little below a wall's top is on it


@helper
def chance_within(rate: float, dt: float) -> float:
    return 1 - math.exp(-rate * dt)


@helper
def stop(body: Body) -> None:
    for axis in (VX, VY, VZ):
        kalman.reset(body, axis, 0.0, 0.0)
    body.mode = FLOATING if body.mode == FLOATING else RESTING


@helper
def launch(body: Body, mode: int, speed_sd: float, settings: Settings) -> None:
    """Give an object a new velocity from the prior."""
    motion = settings.motion
    kalman.reset(body, VX, 0.0, speed_sd * motion.depth_share)
    kalman.reset(body, VY, 0.0, speed_sd)
    kalman.reset(body, VZ, 0.0, speed_sd if mode >= FLYING else 0.0)
    body.mode = mode


@helper
def change_motion(story: Story, body: Body, dt: float, settings: Settings, rng: Generator) -> float:
    """Perhaps stop, turn, start or defy gravity. These are tried more often when the object fits poorly."""
    motion, mode = settings.motion, body.mode
    stopping = chance_within(motion.stop_rate, dt) if mode in (SLIDING, FLOATING) else 0.0
    # A start in plain view must come cheaply, or the few particles that try it lose to those that defy gravity.
    turn_rate = motion.start_rate if mode == RESTING and body.unseen_s else motion.turn_rate
    turning = chance_within(turn_rate, dt) * (mode != FLYING)
    turning *= 1 - stopping
    extra = settings.search.exploration / 3 * min(1.0, body.strain / settings.search.poor_fit_cost) ** 2
    try_stop = stopping + extra * (stopping > 0) * (1 - stopping - turning)
    try_turn = turning + extra * (turning > 0) * (1 - stopping - turning)
    try_float = extra / 2 * (1 - stopping - turning) if settings.additions.gravity and mode != FLOATING else 0.0
    draw = rng.random()
    body.swerved |= draw < try_stop + try_turn and mode == SLIDING and body.unseen_s > 0
    if draw < try_stop:
        stop(body)
        return math.log(stopping / try_stop)
    if draw < try_stop + try_turn:
        if mode == SLIDING and rng.random() < motion.reverse_share:
            kalman.rescale(body, VX, -1.0, _REVERSAL_SD * motion.speed_sd * motion.depth_share)
            kalman.rescale(body, VY, -1.0, _REVERSAL_SD * motion.speed_sd)
        else:
            launch(body, max(mode, SLIDING), motion.speed_sd, settings)
        _blur_place(body, dt)
        return math.log(turning / try_turn)
    if draw < try_stop + try_turn + try_float:
        launch(body, FLOATING, motion.speed_sd * math.sqrt(motion.fast_factor), settings)
        _blur_place(body, 4 * dt)
        cost = settings.novelty.rare_event_cost
        return record_event(story, DEFY_GRAVITY, body.label, IN_VIEW, cost) - math.log(try_float)
    return math.log((1 - stopping - turning) / (1 - try_stop - try_turn - try_float)) if extra else 0.0


@helper
def _blur_place(body: Body, ago_s: float) -> None:
    """A change is noticed late, so the object has already had time to move."""
    if not body.unseen_s:
        for axis in range(3):
            body.covariance[X + axis, X + axis] += body.covariance[VX + axis, VX + axis] * ago_s**2


@helper
def coast(body: Body, dt: float, settings: Settings) -> None:
    """The Kalman prediction."""
    motion, sight, state, covariance = settings.motion, settings.sight, body.state, body.covariance
    if body.mode != RESTING:
        speed = math.sqrt(state[VX] ** 2 + state[VY] ** 2 + state[VZ] ** 2)
        drift = (motion.acceleration_sd + motion.acceleration_per_speed * speed) ** 2 * dt
        covariance[VX, VX] += drift * motion.depth_share**2
        covariance[VY, VY] += drift
        swelling = sight.depth_drift * abs(state[VX]) + sight.travel_drift * speed * (not body.unseen_s)
        for axis in (HW, HH):
            covariance[axis, axis] += (state[axis] * swelling / ADEPT_DISTANCE) ** 2 * dt
        kalman.couple(body, X, VX, dt)
        kalman.couple(body, Y, VY, dt)
        if body.mode >= FLYING:
            covariance[VZ, VZ] += drift
            kalman.couple(body, Z, VZ, dt)
        if body.mode == FLYING:
            if state[G] < motion.least_gravity:
                kalman.condition(body, G, 2 * motion.least_gravity - state[G], covariance[G, G])
            kalman.couple(body, Z, G, -dt * dt / 2)
            kalman.couple(body, VZ, G, -dt)
    if not body.unseen_s:  # what follows is drift in how it looks, not in how it is
        unsure = sight.unsure_drift**2 if not body.known else 1.0
        changing = sight.unsure_drift**2 if body.changing_s > 0 or not settings.additions.appearance else unsure
        covariance[X, X] += sight.place_drift**2 * dt * unsure * 4
        covariance[Y, Y] += sight.place_drift**2 * dt * unsure
        covariance[HW, HW] += (sight.width_drift * max(state[HW], state[HH])) ** 2 * dt * math.sqrt(changing)
        covariance[HH, HH] += (sight.height_drift * max(state[HW], state[HH])) ** 2 * dt * changing
    elif not settings.additions.appearance:
        covariance[HW, HW] += (sight.unsure_drift * sight.height_drift * state[HW]) ** 2 * dt
        covariance[HH, HH] += (sight.unsure_drift * sight.height_drift * state[HH]) ** 2 * dt
    body.changing_s, body.repainting_s = max(0.0, body.changing_s - dt), max(0.0, body.repainting_s - dt)


@helper
def _support(body: Body, solids: Records, was_z: float) -> float:
    """The height of what is beneath an object: the floor, or the top of a wall."""
    height = 0.0
    for k in range(len(solids)):
        solid = solids[k]
        if solid.wall and was_z > solid.top - _STEP_UP and clearance(solid, centre(body), (0.0, 0.0, 0.0))[0] < 0:
            height = max(height, solid.top)
    return height


@helper
def meet_floor(body: Body, solids: Records, dt: float, settings: Settings, rng: Generator) -> None:
    """Land, bounce, or fall off a wall's top."""
    motion, state = settings.motion, body.state
    if body.mode == SLIDING and state[Z] > 0 and _support(body, solids, state[Z]) < state[Z] - _STEP_UP:
        body.mode = FLYING
    if body.mode != FLYING or state[VZ] >= 0:
        return
    fall = -state[VZ] * dt
    ground = _support(body, solids, state[Z] + fall)
    # One view leaves the height unsure, so the moment of landing is drawn from its hazard.
    spread = math.sqrt(2 * max(body.covariance[Z, Z], 1e-12))
    still_above, was_above = (math.erfc((ground - state[Z]) / spread), math.erfc((ground - state[Z] - fall) / spread))
    if was_above > 1e-9 and rng.random() * was_above < still_above:
        return
    if spread > fall / 4:
        kalman.condition(body, Z, ground - fall * rng.random(), 0.0)
    gravity, below = max(state[G], 1e-6), max(0.0, ground - state[Z])
    impact = math.sqrt(max(state[VZ] ** 2 - 2 * gravity * below, 0.0))
    since_s = min(dt, max(0.0, (abs(state[VZ]) - impact) / gravity))
    rebound, rebound_sd = motion.restitution * impact, motion.restitution_sd * impact
    for axis in (VX, VY):  # friction and spin
        kalman.rescale(body, axis, 1.0, rebound_sd * (motion.depth_share if axis == VX else 1.0) / 2)
    if rebound < motion.least_bounce_speed or rng.random() < motion.dead_bounce_share:
        kalman.reset(body, Z, ground, 0.0)
        kalman.reset(body, VZ, 0.0, 0.0)
        body.mode = SLIDING
    else:
        kalman.reset(body, Z, ground + (rebound - gravity * since_s / 2) * since_s, rebound_sd * dt)
        kalman.reset(body, VZ, rebound - gravity * since_s, rebound_sd)
