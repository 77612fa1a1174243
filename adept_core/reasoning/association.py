"""One particle's account of one frame: which object each detection is, and why the others are not seen.

Accounts are proposed from the evidence, so that a rare event is tried where it would help. Functions return
log(prior × likelihood / proposal).
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from adept_core.arrays import Floats, Ints, Records
from adept_core.kernels import helper
from adept_core.reasoning import kalman
from adept_core.reasoning.contacts import excuse_overlaps
from adept_core.reasoning.likelihood import (
    Sighting,
    exposure,
    fit_edges,
    floor_cost,
    remember,
    share_within,
    tint_cost,
)
from adept_core.reasoning.physics import launch
from adept_core.reasoning.solids import clearance
from adept_core.reasoning.state import (
    APPEAR,
    FLYING,
    HH,
    HW,
    IN_VIEW,
    JUMP,
    MAX_EVENTS,
    MAX_OBJECTS,
    NEW_OBJECT,
    OUT_OF_VIEW,
    PASS_THROUGH,
    RECOLOUR,
    RESIZE,
    RESTING,
    SLIDING,
    VANISH,
    WITH_SCREEN,
    WITH_WALL,
    Body,
    Story,
    X,
    Y,
    centre,
    record_event,
    remove,
)
from adept_core.scene.camera import Camera
from adept_core.scene.vectors import along
from adept_core.settings import Settings

# What a detection may be taken for.
_FALSE, _NEW, _MATCH, _ODD_VIEW, _RESIZED, _RECOLOURED, _JUMPED = range(7)
MAX_ACCOUNTS = 2 + 5 * MAX_OBJECTS
_HOPELESS = 25.0  # nats behind the best account, beyond a rare event's cost
_REACH_SD = 4.0
_PIECE_MARGIN_PX, _PIECE_SHARE = 8.0, 0.6
_RESIZE_SD = 0.4  # relative
_JUST_HIDDEN_S = 0.3
_PATH_STEPS = 24


class Evidence(NamedTuple):
    """One frame, prepared for all particles."""

    camera: Camera
    dt: float
    frames: float  # `dt` in the frames that costs are stated for
    depths: Floats
    solids: Records
    sightings: Records
    newborn: Records  # (sightings, 2) the BODY that each would be on the floor, and in the air


class Scratch(NamedTuple):
    accounts: Ints  # (MAX_ACCOUNTS, 2) kind and object
    costs: Floats  # (MAX_ACCOUNTS,)
    fitted: Records  # (MAX_OBJECTS, 2) each object after the Kalman update: as it is, and resized


@helper
def _offer(scratch: Scratch, count: int, kind: int, index: int, cost: float) -> int:
    scratch.accounts[count, 0], scratch.accounts[count, 1], scratch.costs[count] = kind, index, cost
    return count + 1


@helper
def _list_accounts(
    story: Story, bodies: Records, evidence: Evidence, j: int, scratch: Scratch, settings: Settings
) -> int:
    camera, frames, sighting = evidence.camera, evidence.frames, evidence.sightings[j]
    sight, novelty, poor = settings.sight, settings.novelty, settings.search.poor_fit_cost
    count, false_cost = 0, sighting.false_cost
    for i in range(story.count):
        body = bodies[i]
        paint = tint_cost(body, sighting, settings)
        within = share_within(camera, body, sighting.seen_box, _PIECE_MARGIN_PX)
        if body.claimed:
            if within > _PIECE_SHARE and paint < sight.odd_view_cost:
                false_cost = min(false_cost, sight.fragment_cost)
            continue
        fixed_look = settings.additions.appearance and not body.changing_s
        paint_cost = frames * min(paint, sight.odd_view_cost) if fixed_look else 0.0
        floor = frames * floor_cost(body, sighting, settings)
        unsure_px = math.sqrt(max(body.covariance[Y, Y], body.covariance[X + 2, X + 2], 0.0)) * camera.focal / camera.x
        cost = math.inf
        if within or share_within(camera, body, sighting.seen_box, 2 * _PIECE_MARGIN_PX + _REACH_SD * unsure_px):
            scratch.fitted[i, 0] = body
            cost = fit_edges(camera, scratch.fitted[i, 0], sighting, sight.outlier_sd) + floor
            count = _offer(scratch, count, _MATCH, i, cost + paint_cost)
            if fixed_look and sighting.clear and body.known and paint > sight.odd_view_cost:
                count = _offer(scratch, count, _RECOLOURED, i, cost + novelty.rare_event_cost)
        if cost < poor:
            continue
        if within > _PIECE_SHARE / 2:
            count = _offer(scratch, count, _ODD_VIEW, i, poor / 2 + frames * sighting.odd_cost + paint_cost + floor)
            if fixed_look and sighting.clear and body.known:
                scratch.fitted[i, 1] = body
                for axis in (HW, HH):
                    kalman.rescale(scratch.fitted[i, 1], axis, 1.0, _RESIZE_SD * body.state[axis])
                cost = fit_edges(camera, scratch.fitted[i, 1], sighting, sight.outlier_sd) + floor + paint_cost
                count = _offer(scratch, count, _RESIZED, i, cost + novelty.rare_event_cost)
        elif settings.additions.jumps and paint < sight.odd_view_cost:
            count = _offer(scratch, count, _JUMPED, i, novelty.rare_event_cost + novelty.place_cost + paint_cost)
    if story.count == MAX_OBJECTS:
        return _offer(scratch, count, _FALSE, 0, 0.0)  # there is no room to follow it
    if settings.additions.false_detections:
        count = _offer(scratch, count, _FALSE, 0, frames * false_cost)
    return _offer(scratch, count, _NEW, 0, sighting.novelty + novelty.place_cost + novelty.look_cost)


@helper
def _choose(scratch: Scratch, count: int, settings: Settings, rng: Generator) -> tuple[int, float]:
    """Draw an account by its likelihood; unless an object fits well, give the others an even chance too."""
    costs, best, fits, total, hopeful = scratch.costs, math.inf, False, 0.0, 0
    for k in range(count):
        best = min(best, costs[k])
        fits |= scratch.accounts[k, 0] == _MATCH and costs[k] < settings.search.poor_fit_cost
    limit = best + _HOPELESS + settings.novelty.rare_event_cost / 2
    for k in range(count):
        total += math.exp(best - costs[k])
        hopeful += costs[k] < limit
    even, draw, chance, k = 0.0 if fits else settings.search.exploration, rng.random(), 1.0, 0
    for k in range(count):
        chance = (1 - even) * math.exp(best - costs[k]) / total + even * (costs[k] < limit) / hopeful
        draw -= chance
        if draw <= 0:
            break
    return k, -costs[k] - math.log(max(chance, 1e-300))


@helper
def _create(bodies: Records, i: int, evidence: Evidence, j: int, settings: Settings, rng: Generator) -> float:
    """Make object `i` the new one that sighting `j` shows, and draw how it moves."""
    motion, airborne = settings.motion, 0.0
    if settings.additions.gravity:
        prior = settings.novelty.airborne_share
        airborne = 1 / (1 + math.exp(-evidence.sightings[j].airborne) * (1 - prior) / prior)
    trying = min(max(airborne, 0.1), 0.9) if 0 < airborne < 1 else airborne
    flying = rng.random() < trying
    bodies[i] = evidence.newborn[j, int(flying)]
    body, draw = bodies[i], rng.random()
    if flying or draw < motion.fast_share:
        launch(body, FLYING if flying else SLIDING, motion.speed_sd * motion.fast_factor, settings)
    elif draw < (1 + motion.fast_share) / 2:
        launch(body, SLIDING, motion.speed_sd, settings)
    else:
        body.mode = RESTING
    excuse_overlaps(body, evidence.solids, settings)
    return math.log(airborne / trying if flying else (1 - airborne) / (1 - trying))


@helper
def _jump(story: Story, bodies: Records, i: int, evidence: Evidence, j: int, settings: Settings, rng: Generator) -> float:
    body = bodies[i]
    label, start, circumstance = body.label, centre(body), OUT_OF_VIEW if body.unseen_s > _JUST_HIDDEN_S else IN_VIEW
    log_weight, kind = _create(bodies, i, evidence, j, settings, rng), JUMP
    body.label, body.novelty = label, -1.0
    for k in range(len(evidence.solids) if settings.additions.solidity else 0):
        solid = evidence.solids[k]
        for step in range(1, _PATH_STEPS):
            place = along(start, along(centre(body), start, -1.0), step / _PATH_STEPS)
            if place[2] < solid.top and clearance(solid, place, (0.0, 0.0, 0.0))[0] < 0:
                kind, circumstance = PASS_THROUGH, WITH_WALL if solid.wall else WITH_SCREEN
    record_event(story, kind, label, circumstance, settings.novelty.rare_event_cost)
    return log_weight


@helper
def _arrival(novelty: float, settings: Settings) -> int:
    return APPEAR if novelty > settings.novelty.rare_event_cost / 2 else NEW_OBJECT


@helper
def _settle(story: Story, body: Body, sighting: Sighting, settings: Settings) -> float:
    """A clearer view says better where a new object came from: charge the difference."""
    if not sighting.settling or body.label != sighting.label or body.novelty < 0:
        return 0.0
    extra, body.novelty = sighting.novelty - body.novelty, sighting.novelty
    story.cost += extra
    for slot in range(min(story.events, MAX_EVENTS)):
        if story.labels[slot] == body.label and story.kinds[slot] <= APPEAR:
            story.kinds[slot], story.costs[slot] = _arrival(body.novelty, settings), body.novelty
    return -extra


@helper
def explain_detection(
    story: Story, bodies: Records, evidence: Evidence, j: int, scratch: Scratch, settings: Settings, rng: Generator
) -> float:
    sighting, rare = evidence.sightings[j], settings.novelty.rare_event_cost
    k, log_weight = _choose(scratch, _list_accounts(story, bodies, evidence, j, scratch, settings), settings, rng)
    kind, i = scratch.accounts[k, 0], scratch.accounts[k, 1]
    if kind == _FALSE:
        return log_weight
    if kind == _NEW:
        i, story.count = story.count, story.count + 1
        log_weight += _create(bodies, i, evidence, j, settings, rng)
        record_event(story, NEW_OBJECT, sighting.label, IN_VIEW, sighting.novelty)
        story.kinds[(story.events - 1) % MAX_EVENTS] = _arrival(sighting.novelty, settings)
    elif kind == _JUMPED:
        log_weight += _jump(story, bodies, i, evidence, j, settings, rng)
    elif kind != _ODD_VIEW:
        bodies[i] = scratch.fitted[i, int(kind == _RESIZED)]
    body = bodies[i]
    if kind in (_RESIZED, _RECOLOURED):
        record_event(story, RESIZE if kind == _RESIZED else RECOLOUR, body.label, IN_VIEW, rare)
        body.changing_s = settings.novelty.change_s
    if kind != _ODD_VIEW:
        odd = body.known and tint_cost(body, sighting, settings) > settings.sight.odd_view_cost
        remember(body, sighting, evidence.dt, odd and settings.additions.appearance and not body.changing_s, settings)
    body.strain = scratch.costs[k] if kind in (_MATCH, _ODD_VIEW) else 0.0
    body.claimed, body.missed, body.unseen_s, body.outside_s = True, False, 0.0, 0.0
    return log_weight + _settle(story, body, sighting, settings)


@helper
def explain_absences(story: Story, bodies: Records, evidence: Evidence, settings: Settings, rng: Generator) -> float:
    sight, log_weight = settings.sight, 0.0
    for i in range(story.count - 1, -1, -1):
        body = bodies[i]
        if body.claimed:
            continue
        exposed, outside = exposure(evidence.camera, evidence.depths, body, settings)
        cost = exposed * (evidence.frames * sight.miss_cost + (not body.missed) * (sight.first_miss_cost - sight.miss_cost))
        body.unseen_s += evidence.dt
        body.outside_s = body.outside_s + evidence.dt if outside else 0.0
        body.missed, body.strain = exposed > 0, cost if body.unseen_s < _JUST_HIDDEN_S else 0.0
        trying = exposed * settings.search.exploration / 2
        if exposed and rng.random() < trying:
            circumstance = OUT_OF_VIEW if body.unseen_s > 2 * _JUST_HIDDEN_S else IN_VIEW
            log_weight += record_event(story, VANISH, body.label, circumstance, settings.novelty.rare_event_cost)
            log_weight -= math.log(trying)
            remove(story, bodies, i)
        else:
            log_weight -= cost + math.log(1 - trying)
            if body.outside_s > settings.motion.forget_after_s:
                remove(story, bodies, i)
    return log_weight
