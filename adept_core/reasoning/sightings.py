"""Preparing a frame's detections once for all particles: their errors, and how clear each is."""

import numpy as np

from adept_core.arrays import Bools, Floats, Records
from adept_core.kernels import kernel
from adept_core.reasoning.likelihood import SIGHTING
from adept_core.reasoning.solids import depth_at
from adept_core.scene.boxes import gaps, sides
from adept_core.scene.camera import Camera, ray
from adept_core.scene.observation import APART_PX, BOTTOM, LEFT, RIGHT, TOP, Observation
from adept_core.settings import Settings

_BEYOND_PX, _EDGE_PROBES, _CUT_PROBES = 3.0, 8, 3
_CLEAR_BOX_SHARE = 0.85
_BEHIND_SHARE = 0.7  # a neighbour with less than this of its area is behind it
_PLAIN_AREAS = 10  # a patch this many times the size of a small one is seldom a mere piece
FURTHEST = 20.0  # what would stand further off than this is in the air


@kernel
def _cut_edges(camera: Camera, depths: Floats, boxes: Floats) -> Bools:
    """(N, 4) the edges of what is seen that lie along an occluder in front, or along the frame's edge."""
    cut = np.zeros(boxes.shape, np.bool_)
    for j in range(len(boxes)):
        left, top, right, bottom = boxes[j, LEFT], boxes[j, TOP], boxes[j, RIGHT], boxes[j, BOTTOM]
        furthest = camera.z / max(-ray(camera, left, bottom)[2], camera.z / FURTHEST)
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
    for name in ("label", "box", "seen_box", "proportions", "tint", "rgb", "old", "distinct", "attached"):
        sightings[name] = found[name]
    # Errors repeat from one frame to the next, so more frames a second bring no more evidence.
    cut = _cut_edges(observation.camera, depths, sightings["seen_box"].copy())
    seen, size = found["seen_box"], sides(found["box"]).max(axis=1)
    hiding = (gaps(seen, seen).max(axis=2) < APART_PX) & ~np.eye(len(found), dtype=bool)
    hiding &= ~found["distinct"][:, None] | (found["area"] > _BEHIND_SHARE * found["area"][:, None])
    in_the_open = (
        (sides(seen) + 2 * sight.edge_sd_px > _CLEAR_BOX_SHARE * sides(found["box"])).all(axis=1)
        & ~hiding.any(axis=1)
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
    sightings["fill"] = found["area"] / sides(seen).prod(axis=1)
    sightings["fill_noise"] = (sight.fill_sd * 2) ** 2 * smallness
    sightings["aspect"] = np.log(np.divide(*sides(seen).T))
    sightings["aspect_noise"] = ((sight.edge_sd_px / sides(seen)) ** 2).sum(axis=1)
    sightings["clear"] = clear = in_the_open & (sure | strange)
    sightings["upright"] = ~cut[:, [TOP, BOTTOM]].any(axis=1)
    sightings["airborne"] = found["airborne"].clip(-sight.airborne_trust, sight.airborne_trust)
    trust = np.where(found["distinct"], sight.distinct_trust, 1.0)
    whole = clear | (found["distinct"] & ~cut.any(axis=1))
    sightings["odd_cost"] = np.where(whole, trust * sight.odd_view_cost, sight.odd_glimpse_cost)
    sightings["paint_cost"] = trust * sight.odd_view_cost
    sightings["false_cost"] = np.clip(found["real"] - sight.real_doubt, sight.fragment_cost, trust * sight.false_cost)
    sightings["false_cost"] /= 1 + smallness / 2
    attached = found["attached"]
    sightings["false_cost"][attached] = sightings["false_cost"][attached].clip(max=sight.fragment_cost)
    return sightings
