"""One particle's account of one frame: which object each detection is.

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
from adept_core.reasoning.copying import overwrite
from adept_core.reasoning.huddles import fit_huddle, huddled, may_merge
from adept_core.reasoning.likelihood import (
    ALL_EDGES,
    Evidence,
    Sighting,
    colour_known,
    fit_edges,
    floor_cost,
    middle_within,
    outline_cost,
    remember,
    share_within,
    tint_cost,
)
from adept_core.reasoning.mild import note_course, note_look
from adept_core.reasoning.paths import distance_factor, solid_between, straying_cost
from adept_core.reasoning.physics import launch
from adept_core.reasoning.state import (
    APPEAR,
    FLYING,
    HH,
    HW,
    IN_VIEW,
    JUMP,
    JUST_HIDDEN_S,
    MAX_EVENTS,
    MAX_OBJECTS,
    NEW_OBJECT,
    OUT_OF_VIEW,
    PASS_THROUGH,
    RECOLOUR,
    RESIZE,
    RESTING,
    SLIDING,
    WITH_SCREEN,
    WITH_WALL,
    Body,
    G,
    Story,
    X,
    Y,
    centre,
    record_event,
)
from adept_core.scene.camera import Camera
from adept_core.settings import Settings

# What a detection may be taken for.
_FALSE, _NEW, _MATCH, _ODD_VIEW, _RESIZED, _RECOLOURED, _STRAYED, _MISJUDGED, _JUMPED, _HUDDLE, _PARTED = range(11)
MAX_ACCOUNTS = 3 + 8 * MAX_OBJECTS
_HOPELESS = 25.0  # nats behind the best account, beyond a rare event's cost
_REACH_SD = 4.0
_PIECE_MARGIN_PX, _PIECE_SHARE = 8.0, 0.6
_LEAST_DIP = 0.08  # radians below the horizon
_RESIZE_SD = 0.4  # relative
_STRAYED_SIZE_SD = 0.08  # relative
_TRACKING_COST = 0.7  # about what a frame costs even when an object fits it well


class Scratch(NamedTuple):
    accounts: Ints  # (MAX_ACCOUNTS, 2) kind and object
    costs: Floats  # (MAX_ACCOUNTS,)
    fitted: Records  # (MAX_OBJECTS, 3) each object after the Kalman update: as it is, resized, and in a huddle


@helper
def _offer(scratch: Scratch, count: int, kind: int, index: int, cost: float) -> int:
    scratch.accounts[count, 0], scratch.accounts[count, 1], scratch.costs[count] = kind, index, cost
    return count + 1


@helper
def _size_cost(camera: Camera, body: Body, arrived: Body, settings: Settings) -> float:
    """Of taking a newly seen object for one that is known to have a certain height."""
    factor = distance_factor(camera, body, arrived)
    variance = arrived.covariance[HH, HH] + (_STRAYED_SIZE_SD * factor * max(body.state[HH], body.state[HW] / 2)) ** 2
    misfit = (arrived.state[HH] - factor * body.state[HH]) ** 2 / (2 * variance)
    return float(misfit * body.known * settings.additions.appearance)


@helper
def _ill_placed(camera: Camera, body: Body) -> bool:
    """It has not been seen clearly, or is so near the horizon that it could as well be in the air."""
    return not body.known or camera.z < _LEAST_DIP * (camera.x - body.state[X])


@helper
def _crowded(camera: Camera, story: Story, bodies: Records, i: int, box: Floats) -> bool:
    """Whether another object has run together with object `i` within a box of pixels."""
    for k in range(story.count):
        other = bodies[k]
        if k != i and bodies[i].known and may_merge(other) and middle_within(camera, other, box):
            return True
    return False


@helper
def _list_accounts(
    story: Story, bodies: Records, evidence: Evidence, j: int, scratch: Scratch, settings: Settings
) -> int:
    camera, frames, sighting = evidence.camera, evidence.frames, evidence.sightings[j]
    sight, novelty, poor = settings.sight, settings.novelty, settings.search.poor_fit_cost
    count, false_cost, fitting, piece = 0, sighting.false_cost, 0, sighting.attached
    for i in range(story.count):
        body = bodies[i]
        paint = tint_cost(body, sighting, settings)
        within = share_within(camera, body, sighting.seen_box, _PIECE_MARGIN_PX)
        if body.claimed:
            if within > _PIECE_SHARE and paint < sight.odd_view_cost and not (sighting.clear or sighting.distinct):
                false_cost, piece = min(false_cost, sight.fragment_cost), True
            continue
        fixed_paint = settings.additions.appearance and not body.repainting_s
        paint_cost = frames * min(paint, sighting.paint_cost) if fixed_paint else 0.0
        crowded = within > _PIECE_SHARE / 2 and not sighting.distinct
        if crowded := crowded and _crowded(camera, story, bodies, i, sighting.seen_box):
            paint_cost = min(paint_cost, frames * sight.merged_cost)
        floor = frames * floor_cost(body, sighting, settings)
        unsure_px = math.sqrt(max(body.covariance[Y, Y], body.covariance[X + 2, X + 2], 0.0)) * camera.focal / camera.x
        cost = math.inf
        if within or share_within(camera, body, sighting.seen_box, 2 * _PIECE_MARGIN_PX + _REACH_SD * unsure_px):
            overwrite(scratch.fitted[i, 0], body)
            cost = fit_edges(camera, scratch.fitted[i, 0], sighting, sight.outlier_sd, ALL_EDGES) + floor
            cost += frames * outline_cost(body, sighting, settings)
            count = _offer(scratch, count, _MATCH, i, cost + paint_cost)
            if fixed_paint and colour_known(body, settings) and paint > sight.other_paint_cost:
                count = _offer(scratch, count, _RECOLOURED, i, cost + novelty.rare_event_cost)
        fitting += cost < 2 * poor
        if cost < poor:
            continue
        if within > _PIECE_SHARE / 2:
            odd = frames * sight.merged_cost if crowded else poor / 2 + frames * sighting.odd_cost + paint_cost
            count = _offer(scratch, count, _ODD_VIEW, i, odd + floor)
            if (body.screened_s and sighting.clear) or (sighting.upright and _ill_placed(camera, body)):
                cost = sight.misjudged_cost + _size_cost(camera, body, evidence.newborn[j, 0], settings) + paint_cost
                cost += frames * outline_cost(body, sighting, settings)
                count = _offer(scratch, count, _MISJUDGED, i, cost + floor)
            if sighting.parted:
                count = _offer(scratch, count, _PARTED, i, sight.misjudged_cost + floor)
            if settings.additions.appearance and not body.changing_s and sighting.clear and body.known:
                overwrite(scratch.fitted[i, 1], body)
                for axis in (HW, HH):
                    kalman.rescale(scratch.fitted[i, 1], axis, 1.0, _RESIZE_SD * body.state[axis])
                cost = fit_edges(camera, scratch.fitted[i, 1], sighting, sight.outlier_sd, ALL_EDGES) + floor
                count = _offer(scratch, count, _RESIZED, i, cost + paint_cost + novelty.rare_event_cost)
        if paint < sight.odd_view_cost and body.unseen_s > JUST_HIDDEN_S:
            cost = straying_cost(camera, evidence.depths, evidence.solids, body, evidence.newborn[j, 0], settings)
            cost += _size_cost(camera, body, evidence.newborn[j, 0], settings)
            count = _offer(scratch, count, _STRAYED, i, cost + novelty.place_cost + paint_cost)
        may_jump = settings.additions.jumps and body.support > novelty.rare_event_cost / 2  # a phantom may not
        if paint < sight.odd_view_cost and within <= _PIECE_SHARE / 2 and may_jump:
            count = _offer(scratch, count, _JUMPED, i, novelty.rare_event_cost + novelty.place_cost + paint_cost)
    for k in range(count):  # or else a double that shadows an object would double the ways to be right
        scratch.costs[k] += max(0, fitting - 1) * sight.merged_cost
    members = huddled(camera, story, bodies, evidence.sightings, j)
    if members:
        i, cost = fit_huddle(camera, bodies, members, sighting, scratch.fitted, settings)
        if cost < math.inf:
            count = _offer(scratch, count, _HUDDLE, i, cost + frames * sight.huddle_cost)
    if story.count == MAX_OBJECTS:
        return _offer(scratch, count, _FALSE, 0, 0.0)  # there is no room to follow it
    if settings.additions.false_detections:
        count = _offer(scratch, count, _FALSE, 0, frames * false_cost)
        if piece:  # as a new object it would haunt the one that it is a piece of; a real one will soon part from it
            return count
    return _offer(
        scratch, count, _NEW, 0, sighting.novelty + sighting.lateness + novelty.place_cost + novelty.look_cost
    )


@helper
def _choose(scratch: Scratch, count: int, settings: Settings, rng: Generator) -> tuple[int, float]:
    """Draw an account by its likelihood; unless an object fits well, give the others an even chance too."""
    costs, best, fits, total, hopeful = scratch.costs, math.inf, False, 0.0, 0
    for k in range(count):
        best = min(best, costs[k])
        fits |= scratch.accounts[k, 0] in (_MATCH, _HUDDLE) and costs[k] < settings.search.poor_fit_cost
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
def _create(
    bodies: Records, i: int, evidence: Evidence, j: int, may_fly: bool, settings: Settings, rng: Generator
) -> float:
    """Make object `i` the new one that sighting `j` shows, and draw how it moves."""
    motion, airborne = settings.motion, 0.0
    if settings.additions.gravity and may_fly:
        prior = settings.novelty.airborne_share
        airborne = 1 / (1 + math.exp(-evidence.sightings[j].airborne) * (1 - prior) / prior)
    trying = min(max(airborne, 0.1), 0.9) if 0 < airborne < 1 else airborne
    flying = rng.random() < trying
    overwrite(bodies[i], evidence.newborn[j, int(flying)])
    body, draw = bodies[i], rng.random()
    if flying:
        pace = motion.pace_factor ** (int(3 * draw) - 1)
        kalman.reset(body, G, motion.gravity * pace**2, motion.gravity * pace**2 * motion.gravity_sd)
        launch(body, FLYING, motion.speed_sd * motion.fast_factor * pace, settings)
    elif draw < motion.fast_share:
        launch(body, SLIDING, motion.speed_sd * motion.fast_factor, settings)
    elif draw < (1 + motion.fast_share) / 2:
        launch(body, SLIDING, motion.speed_sd, settings)
    else:
        body.mode = RESTING
    excuse_overlaps(body, evidence.solids, settings)
    return math.log(airborne / trying if flying else (1 - airborne) / (1 - trying))


@helper
def _record_jump(story: Story, body: Body, arrived: Body, solids: Records, settings: Settings) -> None:
    kind, circumstance = JUMP, IN_VIEW if body.just_seen else OUT_OF_VIEW
    crossed = solid_between(solids, centre(body), centre(arrived), 0.0) if settings.additions.solidity else -1
    if crossed >= 0:
        kind, circumstance = PASS_THROUGH, WITH_WALL if solids[crossed].wall else WITH_SCREEN
    record_event(story, kind, body.label, circumstance, settings.novelty.rare_event_cost)


@helper
def _keep_name(body: Body, former: Body) -> None:
    body.label, body.novelty, body.support = former.label, former.novelty, former.support


@helper
def _inherit(camera: Camera, body: Body, former: Body, settings: Settings) -> None:
    """An object found in a new place keeps its name and its look."""
    _keep_name(body, former)
    body.known, body.screened_s, body.strangeness = former.known, former.screened_s, former.strangeness
    if former.known:
        body.fill, body.fill_variance = former.fill, former.fill_variance
        body.aspect, body.aspect_variance = former.aspect, former.aspect_variance
    for k in range(3):
        body.tint[k], body.rgb[k] = former.tint[k], former.rgb[k]
    factor = distance_factor(camera, former, body)
    for axis in (HW, HH):
        if former.known and settings.additions.appearance:
            kalman.condition(
                body, axis, factor * former.state[axis], (_STRAYED_SIZE_SD * factor * former.state[axis]) ** 2
            )


@helper
def _arrival(novelty: float, settings: Settings) -> int:
    return APPEAR if novelty > settings.novelty.rare_event_cost / 2 else NEW_OBJECT


@helper
def settle_arrival(story: Story, body: Body, sighting: Sighting, settings: Settings) -> float:
    """A clearer view says better where a new object came from: charge the difference."""
    if not sighting.settling or body.label not in (sighting.label, sighting.absorbed):
        return 0.0
    extra, body.novelty = sighting.novelty - body.novelty, sighting.novelty
    story.cost += extra
    for slot in range(min(story.events, MAX_EVENTS)):
        if story.labels[slot] == body.label and story.kinds[slot] <= APPEAR:
            story.kinds[slot], story.costs[slot] = _arrival(body.novelty, settings), body.novelty
    return -extra


@helper
def _first_draft(story: Story, bodies: Records, sighting: Sighting) -> int:
    """The object that an earlier glimpse of the same arrival began, or else the first free place."""
    for i in range(story.count):
        if sighting.settling and bodies[i].label == sighting.label and not bodies[i].claimed:
            return i
    return int(story.count)


@helper
def explain_detection(
    story: Story, bodies: Records, evidence: Evidence, j: int, scratch: Scratch, settings: Settings, rng: Generator
) -> float:
    sighting, rare = evidence.sightings[j], settings.novelty.rare_event_cost
    k, log_weight = _choose(scratch, _list_accounts(story, bodies, evidence, j, scratch, settings), settings, rng)
    kind, i = scratch.accounts[k, 0], scratch.accounts[k, 1]
    if kind == _FALSE:
        return log_weight
    if kind not in (_NEW, _JUMPED):
        note_course(story, bodies[i], kind == _STRAYED, settings)
    if kind == _NEW:
        i = _first_draft(story, bodies, sighting)
        log_weight += _create(bodies, i, evidence, j, True, settings, rng)
        if i == story.count:
            story.count += 1
            record_event(story, NEW_OBJECT, sighting.label, IN_VIEW, sighting.novelty)
            story.kinds[(story.events - 1) % MAX_EVENTS] = _arrival(sighting.novelty, settings)
    elif kind in (_STRAYED, _MISJUDGED, _JUMPED):
        if kind == _JUMPED:
            _record_jump(story, bodies[i], evidence.newborn[j, 0], evidence.solids, settings)
        overwrite(scratch.fitted[i, 0], bodies[i])
        flew = kind == _MISJUDGED and (bodies[i].mode >= FLYING or _ill_placed(evidence.camera, bodies[i]))
        log_weight += _create(bodies, i, evidence, j, kind == _JUMPED or flew, settings, rng)
        _inherit(evidence.camera, bodies[i], scratch.fitted[i, 0], settings)
        bodies[i].known &= kind != _JUMPED  # or a jump would beat a twin merely by foreseeing its size
    elif kind == _PARTED:  # its size and colour were those of two objects together
        overwrite(scratch.fitted[i, 0], bodies[i])
        log_weight += _create(bodies, i, evidence, j, True, settings, rng)
        _keep_name(bodies[i], scratch.fitted[i, 0])
    elif kind == _HUDDLE:
        members = huddled(evidence.camera, story, bodies, evidence.sightings, j)
        for member in range(story.count):
            if members >> member & 1:
                overwrite(bodies[member], scratch.fitted[member, 2])
    elif kind != _ODD_VIEW:
        overwrite(bodies[i], scratch.fitted[i, int(kind == _RESIZED)])
    body = bodies[i]
    if kind in (_RESIZED, _RECOLOURED):
        record_event(story, RESIZE if kind == _RESIZED else RECOLOUR, body.label, IN_VIEW, rare)
        body.changing_s = JUST_HIDDEN_S if body.screened_s else settings.novelty.change_s  # a hidden change is over
        body.repainting_s = body.changing_s
    if kind != _HUDDLE:
        note_look(story, body, sighting, evidence.dt, settings)
    if kind not in (_ODD_VIEW, _HUDDLE):
        odd = colour_known(body, settings) and tint_cost(body, sighting, settings) > settings.sight.other_paint_cost
        remember(body, sighting, evidence.dt, odd and settings.additions.appearance and not body.repainting_s, settings)
    body.strain = scratch.costs[k] if kind in (_MATCH, _ODD_VIEW, _HUDDLE) else 0.0
    if not (sighting.old or body.mode == RESTING) or body.support < settings.sight.still_frames * sighting.false_cost:
        body.support += evidence.frames * max(0.0, sighting.false_cost - _TRACKING_COST)
    body.grounded |= body.mode < FLYING
    body.last_seen[0], body.last_seen[1] = body.state[X], body.state[Y]
    body.claimed, body.just_seen, body.missed, body.swerved = True, True, False, False
    body.unseen_s = body.outside_s = 0.0
    return log_weight
