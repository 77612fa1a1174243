"""Preparing a frame's detections once for all particles: their errors, and what each would be if new."""

import math
from dataclasses import dataclass, field

import numpy as np

from adept_core.arrays import Bools, Floats, Ints, Records
from adept_core.kernels import kernel
from adept_core.reasoning import kalman
from adept_core.reasoning.likelihood import ALL_EDGES, SIGHTING, fit_edges
from adept_core.reasoning.solids import DEPTH_CELL, depth_at
from adept_core.reasoning.state import BODY, HH, HW, G, X, Y, Z, as_record
from adept_core.reasoning.unseen import UnseenMap, density_at
from adept_core.scene.camera import Camera, ray, unproject
from adept_core.scene.observation import BOTTOM, LEFT, RIGHT, TOP, Observation
from adept_core.settings import Settings

_APART_PX = 4
_BEYOND_PX, _EDGE_PROBES, _CUT_PROBES = 3.0, 8, 3
_CLEAR_BOX_SHARE = 0.85
_PLAIN_AREAS = 10  # a patch this many times the size of a small one is seldom a mere piece
_FURTHEST = 20.0  # what would stand further off than this is in the air
_WIDE_OPEN = 3.0  # a standard deviation that says next to nothing
_CERTAIN = 30.0  # log odds
_LEAST_SETTLING_S, _SETTLING_S = 0.15, 1.5
_FORGET_S = 1.0


def _sides(boxes: Floats) -> Floats:
    return boxes[:, 2:] - boxes[:, :2]


@kernel
def _cut_edges(camera: Camera, depths: Floats, boxes: Floats) -> Bools:
    """(N, 4) the edges of what is seen that lie along an occluder in front, or along the frame's edge."""
    cut = np.zeros(boxes.shape, np.bool_)
    for j in range(len(boxes)):
        left, top, right, bottom = boxes[j, LEFT], boxes[j, TOP], boxes[j, RIGHT], boxes[j, BOTTOM]
        furthest = camera.z / max(-ray(camera, left, bottom)[2], camera.z / _FURTHEST)
        for edge in range(4):
            beyond, covered = boxes[j, edge] + (_BEYOND_PX if edge >= RIGHT else -_BEYOND_PX), 0
            for step in range(_EDGE_PROBES):
                along = (step + 0.5) / _EDGE_PROBES
                u, v = (
                    (beyond, top + along * (bottom - top))
                    if edge in (LEFT, RIGHT)
                    else (left + along * (right - left), beyond)
                )
                depth = depth_at(depths, u, v)
                covered += depth != 0 and depth < furthest
            cut[j, edge] = covered >= _CUT_PROBES
    return cut


def sightings_of(
    observation: Observation, depths: Floats, frames: float, familiar: set[int], settings: Settings
) -> Records:
    """A SIGHTING for each detection, but for its novelty. `familiar` gains labels whose outline was well understood."""
    sight, found = settings.sight, observation.detections
    sightings = np.zeros(len(found), SIGHTING)
    if not len(found):
        return sightings
    for name in ("label", "box", "seen_box", "proportions", "tint", "rgb"):
        sightings[name] = found[name]
    # Errors repeat from one frame to the next, so more frames a second bring no more evidence.
    cut = _cut_edges(observation.camera, depths, sightings["seen_box"].copy())
    seen, size = found["seen_box"], _sides(found["box"]).max(axis=1)
    gaps = np.maximum(seen[:, None, :2] - seen[:, 2:], seen[:, :2] - seen[:, None, 2:]).max(axis=2)
    in_the_open = (
        (_sides(seen) + 2 * sight.edge_sd_px > _CLEAR_BOX_SHARE * _sides(found["box"])).all(axis=1)
        & ((gaps < _APART_PX).sum(axis=1) == 1)
        & ~cut.any(axis=1)
    )
    sure = found["box_sd"].mean(axis=1) < sight.edge_sd_px / 2 + sight.clear_view_sd * size
    familiar.update(found["label"][in_the_open & sure].tolist())
    # The derenderer takes a strange outline for a half hidden one, though nothing is there to hide it.
    strange = (
        in_the_open
        & (found["area"] > _PLAIN_AREAS * sight.small_area_px)
        & [label not in familiar for label in found["label"].tolist()]
    )
    box_sd = np.minimum(found["box_sd"], np.where(strange, sight.clear_view_sd * size, np.inf)[:, None])
    noise = sight.edge_sd_px**2 + (sight.edge_sd_factor * box_sd) ** 2 + cut * sight.cut_edge_sd_px**2
    sightings["noise"] = noise / min(frames, 1)
    smallness = sight.small_area_px / found["area"]
    sightings["tint_noise"] = sight.tint_sd**2 * (1 + 2 * smallness)
    sightings["fill"] = found["area"] / _sides(seen).prod(axis=1)
    sightings["fill_noise"] = (sight.fill_sd * 2) ** 2 * smallness
    sightings["aspect"] = np.log(np.divide(*_sides(seen).T))
    sightings["aspect_noise"] = ((sight.edge_sd_px / _sides(seen)) ** 2).sum(axis=1)
    sightings["clear"] = clear = in_the_open & (sure | strange)
    sightings["upright"] = ~cut[:, [TOP, BOTTOM]].any(axis=1)
    sightings["airborne"] = found["airborne"].clip(-sight.airborne_trust, sight.airborne_trust)
    sightings["odd_cost"] = np.where(clear, sight.odd_view_cost, sight.odd_glimpse_cost)
    sightings["false_cost"] = np.clip(found["real"] - sight.real_doubt, sight.fragment_cost, sight.false_cost)
    sightings["false_cost"] /= 1 + smallness / 2
    alike = np.square(found["tint"][:, None] - found["tint"]).sum(axis=2) / (2 * sightings["tint_noise"][:, None])
    joined = (gaps < _APART_PX) & (alike < sight.odd_view_cost) & (found["area"][:, None] < found["area"])
    sightings["attached"] = attached = joined.any(axis=1)
    sightings["false_cost"][attached] = sightings["false_cost"][attached].clip(max=sight.fragment_cost)
    return sightings


@kernel
def _fill_newborn(camera: Camera, sightings: Records, newborn: Records, settings: Settings) -> None:
    for j in range(len(sightings)):
        sighting = sightings[j]
        box = sighting.box
        u, v = (box[LEFT] + box[RIGHT]) / 2, (box[TOP] + box[BOTTOM]) / 2
        wide, high = (box[RIGHT] - u) / camera.focal, (box[BOTTOM] - v) / camera.focal
        dx, _, dz = ray(camera, u, v)
        rest = sighting.proportions[2] * high
        on_floor = camera.z / max(rest - dz, camera.z / _FURTHEST)
        if on_floor > 0.999 * _FURTHEST:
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
    cost: float = 0.0
    middle: Floats = field(default_factory=lambda: np.zeros(2))  # of what was last seen of it, in pixels


class Newcomers:
    """Says what each sighting would be if it were a new object, and what that would cost."""

    def __init__(self, unseen: UnseenMap, settings: Settings) -> None:
        self._unseen, self._settings, self._record = unseen, settings, as_record(settings)
        self._arrivals: dict[int, _Arrival] = {}
        self._start_s: float | None = None

    def __call__(self, observation: Observation, sightings: Records, depths: Floats) -> Records:
        """Fills in the sightings' novelty. Returns (sightings, 2) BODYs: on the floor, and in the air."""
        now, novelty = observation.time_s, self._settings.novelty
        self._start_s = now if self._start_s is None else self._start_s
        self._arrivals = {label: seen for label, seen in self._arrivals.items() if now - seen.last_s < _FORGET_S}
        newborn = np.zeros((len(sightings), 2), BODY)
        _fill_newborn(observation.camera, sightings, newborn, self._record)
        for sighting, bodies, old in zip(sightings, newborn, observation.detections["old"], strict=True):
            flying = sighting["airborne"] > 0 and self._settings.additions.gravity
            state, covariance = bodies[int(flying)]["state"], bodies[int(flying)]["covariance"]
            x, y = (
                (float(state[k]), math.sqrt(max(covariance[k, k], 0)) / self._settings.sight.edge_sd_factor)
                for k in (X, Y)
            )
            label = int(sighting["label"])
            if label not in self._arrivals:
                nearness = self._nearness(observation.camera, sighting["seen_box"], depths, sightings["seen_box"])
                self._arrivals[label] = _Arrival(now, now, self._unseen.density(), y, x, *nearness)
            arrival = self._arrivals[label]
            arrival.last_s, arrival.middle = now, (sighting["seen_box"][:2] + sighting["seen_box"][2:]) / 2
            sighting["absorbed"] = self._absorbed(sighting["seen_box"], sightings["label"])
            if arrival.density is None:  # what has been in view for a while, or clearly, cannot have only just arrived
                sighting["lateness"] = (novelty.rare_event_cost - arrival.cost) * (not old)
            if arrival.density is not None:
                sighting["settling"] = self._settings.additions.unseen_objects
                arrival.x = min(arrival.x, x, key=lambda estimate: estimate[1])
                hidden = density_at(arrival.density, *arrival.x, *arrival.y) * (arrival.from_cover if flying else 1)
                opening = math.exp(-novelty.clearing_rate * (arrival.time_s - self._start_s))
                otherwise = arrival.from_object * math.exp(-novelty.muddle_cost) + math.exp(-novelty.rare_event_cost)
                arrival.cost = max(0.0, -math.log(hidden + opening + old + arrival.from_outside + otherwise))
                if now - arrival.time_s > (_LEAST_SETTLING_S if sighting["clear"] else _SETTLING_S):
                    arrival.density = None
            sighting["novelty"] = bodies["novelty"] = arrival.cost * (not old)
            if not self._settings.additions.unseen_objects:
                sighting["novelty"] = bodies["novelty"] = sighting["lateness"] = 0.0
        return newborn

    def _absorbed(self, box: Floats, in_view: Ints) -> int:
        """An unsettled label that is no longer seen, and was last seen within a box."""
        for label, arrival in self._arrivals.items():
            inside = (box[:2] <= arrival.middle).all() and (arrival.middle <= box[2:]).all()
            if arrival.density is not None and inside and label not in in_view:
                return label
        return -1

    def _nearness(self, camera: Camera, box: Floats, depths: Floats, boxes: Floats) -> tuple[float, float, float]:
        left, top, right, bottom = box
        rows, columns = np.nonzero(np.isfinite(depths) & (depths > 0))
        u, v = (columns + 0.5) * DEPTH_CELL, (rows + 0.5) * DEPTH_CELL
        to_cover = np.max([left - u, u - right, top - v, v - bottom], axis=0).min(initial=camera.width)
        to_edge = min(left, top, camera.width - right, camera.height - bottom)
        edge, cover = np.exp(-((np.maximum([to_edge, to_cover], 0) / self._settings.novelty.entry_reach_px) ** 2) / 2)
        touching = (np.maximum(box[:2] - boxes[:, 2:], boxes[:, :2] - box[2:]).max(axis=1) < 2 * _APART_PX).sum() > 1
        return float(edge), float(cover), float(touching and cover < 0.5)
