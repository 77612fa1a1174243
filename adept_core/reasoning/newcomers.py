"""What each of a frame's detections would be if it were a new object, and what its arrival would cost."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from adept_core.arrays import Floats, Ints, Records
from adept_core.kernels import kernel
from adept_core.reasoning import kalman
from adept_core.reasoning.likelihood import ALL_EDGES, fit_edges
from adept_core.reasoning.sightings import FURTHEST
from adept_core.reasoning.solids import DEPTH_CELL
from adept_core.reasoning.state import BODY, HH, HW, G, X, Y, Z, as_record
from adept_core.reasoning.unseen import UnseenMap, density_at
from adept_core.scene.boxes import area, gaps, shared
from adept_core.scene.camera import Camera, ray, unproject
from adept_core.scene.observation import APART_PX, BOTTOM, LEFT, RIGHT, TOP, Observation
from adept_core.settings import Settings

_WIDE_OPEN = 3.0  # a standard deviation that says next to nothing
_CERTAIN = 30.0  # log odds
_LEAST_SETTLING_S, _SETTLING_S = 0.15, 1.5
_FORGET_S = 1.0
_PART_SHARE = 0.7  # of a part's box that lay within the whole's


@kernel
def _fill_newborn(camera: Camera, sightings: Records, newborn: Records, settings: Settings) -> None:
    for j in range(len(sightings)):
        sighting = sightings[j]
        box = sighting.box
        u, v = (box[LEFT] + box[RIGHT]) / 2, (box[TOP] + box[BOTTOM]) / 2
        wide, high = (box[RIGHT] - u) / camera.focal, (box[BOTTOM] - v) / camera.focal
        dx, _, dz = ray(camera, u, v)
        rest = sighting.proportions[2] * high
        on_floor = camera.z / max(rest - dz, camera.z / FURTHEST)
        if on_floor > 0.999 * FURTHEST:
            sighting.airborne = _CERTAIN
        for flying in range(2):
            body = newborn[j, flying]
            depth = min(on_floor, (settings.novelty.airborne_x - camera.x) / min(dx, -0.1)) if flying else on_floor
            x, y, z = unproject(camera, u, v, depth)
            kalman.reset(body, X, x, settings.novelty.airborne_x_sd if flying else _WIDE_OPEN)
            kalman.reset(body, Y, y, _WIDE_OPEN)
            kalman.reset(body, Z, (z - rest * depth) * flying, _WIDE_OPEN * flying)
            kalman.reset(body, G, settings.motion.gravity, settings.motion.gravity * settings.motion.gravity_sd)
            kalman.reset(body, HW, wide * depth, max(wide, high) * depth / 2)
            kalman.reset(body, HH, high * depth, max(wide, high) * depth / 2)
            for k in range(3):
                body.proportions[k], body.tint[k], body.rgb[k] = (
                    sighting.proportions[k],
                    sighting.tint[k],
                    sighting.rgb[k],
                )
            body.label, body.fill, body.aspect = sighting.label, sighting.fill, sighting.aspect
            fit_edges(camera, body, sighting, math.inf, ALL_EDGES)


@dataclass
class _Arrival:
    """Where and when a label was first seen, and the map as it stood then."""

    time_s: float
    last_s: float
    density: Floats | None  # None once its origin is settled
    y: tuple[float, float]  # mean and deviation
    x: tuple[float, float]
    from_outside: float  # the chance, relative to an ordinary entrance, that it came over the frame's edge
    from_cover: float  # likewise from behind something, were it flying
    from_object: float  # and from behind another object, or out of one segment with it
    with_another: float  # the chance of the arrival of a patch that it has parted from, if that was a moment ago
    cost: float = 0.0
    middle: Floats = field(default_factory=lambda: np.zeros(2))  # of what was last seen of it, in pixels


class Newcomers:
    """Call it with each frame's sightings in turn."""

    def __init__(self, unseen: UnseenMap, settings: Settings) -> None:
        self._unseen, self._settings, self._record = unseen, settings, as_record(settings)
        self._arrivals: dict[int, _Arrival] = {}
        self._start_s: float | None = None
        self._wholes: deque[tuple[float, Floats, _Arrival]] = deque()  # the latest sightings' times and boxes

    def __call__(self, observation: Observation, sightings: Records, depths: Floats) -> Records:
        """Fills in the sightings' novelty. Returns (sightings, 2) BODYs: on the floor, and in the air."""
        now, novelty = observation.time_s, self._settings.novelty
        self._start_s = now if self._start_s is None else self._start_s
        self._arrivals = {label: seen for label, seen in self._arrivals.items() if now - seen.last_s < _FORGET_S}
        origins = self._mark_partings(now, sightings)
        newborn = np.zeros((len(sightings), 2), BODY)
        _fill_newborn(observation.camera, sightings, newborn, self._record)
        for sighting, bodies, old, origin in zip(
            sightings, newborn, observation.detections["old"], origins, strict=True
        ):
            flying = sighting["airborne"] > 0 and self._settings.additions.gravity
            state, covariance = bodies[int(flying)]["state"], bodies[int(flying)]["covariance"]
            x, y = (
                (float(state[k]), math.sqrt(max(covariance[k, k], 0)) / self._settings.sight.edge_sd_factor)
                for k in (X, Y)
            )
            label = int(sighting["label"])
            if label not in self._arrivals:
                nearness = self._nearness(observation.camera, sighting, depths, sightings["seen_box"])
                self._arrivals[label] = _Arrival(now, now, self._unseen.density(), y, x, *nearness, origin)
            arrival = self._arrivals[label]
            arrival.last_s, arrival.middle = now, (sighting["seen_box"][:2] + sighting["seen_box"][2:]) / 2
            self._wholes.append((now, sighting["seen_box"].copy(), arrival))
            sighting["absorbed"] = self._absorbed(sighting["seen_box"], sightings["label"])
            if arrival.density is None:  # what has been in view for a while, or clearly, cannot have only just arrived
                sighting["lateness"] = (novelty.rare_event_cost - arrival.cost) * (not old)
            if arrival.density is not None:
                sighting["settling"] = self._settings.additions.unseen_objects
                arrival.x = min(arrival.x, x, key=lambda estimate: estimate[1])
                hidden = density_at(arrival.density, *arrival.x, *arrival.y) * (arrival.from_cover if flying else 1)
                opening = math.exp(-novelty.clearing_rate * (arrival.time_s - self._start_s))
                otherwise = arrival.from_object * math.exp(-novelty.muddle_cost) + math.exp(-novelty.rare_event_cost)
                otherwise += arrival.with_another
                arrival.cost = max(0.0, -math.log(hidden + opening + old + arrival.from_outside + otherwise))
                if now - arrival.time_s > (_LEAST_SETTLING_S if sighting["clear"] else _SETTLING_S):
                    arrival.density = None
            sighting["novelty"] = bodies["novelty"] = arrival.cost * (not old)
            if not self._settings.additions.unseen_objects:
                sighting["novelty"] = bodies["novelty"] = sighting["lateness"] = 0.0
        return newborn

    def _mark_partings(self, now: float, sightings: Records) -> Floats:
        """Marks distinct sightings that were one a moment ago. Returns each one's `with_another`."""
        sight, origins, boxes = self._settings.sight, np.zeros(len(sightings)), sightings["seen_box"]
        while self._wholes and now - self._wholes[0][0] >= sight.parting_s:
            self._wholes.popleft()
        if len(sightings) < 2:
            return origins
        distinct = ~sightings["attached"] & (sightings["false_cost"] > sight.false_cost / 2)
        for _, whole, arrival in self._wholes:
            parts = distinct & (shared(whole[None], boxes)[0] > _PART_SHARE * area(boxes))
            if parts.sum() > 1 and area(boxes[parts]).max() < _PART_SHARE * area(whole):
                sightings["parted"] |= parts
                origins[parts] = math.exp(-arrival.cost) * (now - arrival.time_s < _SETTLING_S)
        return origins

    def _absorbed(self, box: Floats, in_view: Ints) -> int:
        """An unsettled label that is no longer seen, and was last seen within a box."""
        for label, arrival in self._arrivals.items():
            inside = (box[:2] <= arrival.middle).all() and (arrival.middle <= box[2:]).all()
            if arrival.density is not None and inside and label not in in_view:
                return label
        return -1

    def _nearness(self, camera: Camera, sighting: Records, depths: Floats, boxes: Floats) -> tuple[float, float, float]:
        left, top, right, bottom = box = sighting["seen_box"]
        rows, columns = np.nonzero(np.isfinite(depths) & (depths > 0))
        u, v = (columns + 0.5) * DEPTH_CELL, (rows + 0.5) * DEPTH_CELL
        to_cover = np.max([left - u, u - right, top - v, v - bottom], axis=0).min(initial=camera.width)
        to_edge = min(left, top, camera.width - right, camera.height - bottom)
        edge, cover = np.exp(-((np.maximum([to_edge, to_cover], 0) / self._settings.novelty.entry_reach_px) ** 2) / 2)
        boxes = boxes[area(boxes) >= area(box) * sighting["distinct"]]  # it cannot come from behind a smaller one
        touching = (gaps(box[None], boxes).max(axis=2) < 2 * APART_PX).sum() > 1
        return float(edge), float(cover), float(touching and cover < 0.5)
