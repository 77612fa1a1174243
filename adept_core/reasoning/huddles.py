"""Objects that overlap in the picture may be seen as one. Each edge of that one is the outermost object's."""

import math

from adept_core.arrays import Records
from adept_core.kernels import helper
from adept_core.reasoning.copying import overwrite
from adept_core.reasoning.likelihood import Sighting, fit_edges, middle_within, silhouette
from adept_core.reasoning.state import Body, Story
from adept_core.scene.camera import Camera
from adept_core.scene.observation import LEFT, RIGHT
from adept_core.settings import Settings


@helper
def _reach(camera: Camera, body: Body, edge: int) -> float:
    """How far out an edge of its silhouette is."""
    u, v, wide, high, _ = silhouette(camera, body)
    side = 1.0 if edge >= RIGHT else -1.0
    return side * u + wide if edge in (LEFT, RIGHT) else side * v + high


@helper
def may_merge(body: Body) -> bool:
    """Whether it is well known, has no detection of its own so far, and has not been lost at a screen."""
    return body.known and not body.claimed and (body.eclipsed or not body.unseen_s)


@helper
def huddled(camera: Camera, story: Story, bodies: Records, sightings: Records, j: int) -> int:
    """A bit for each known object that went into sighting `j` in plain view; 0 unless there are two or more."""
    members = 0
    for i in range(story.count * (story.count > 1)):
        body = bodies[i]
        inside = may_merge(body) and not body.screened_s  # or two could come out of hiding as the halves of one
        for other in range(j, len(sightings) * inside):
            inside &= middle_within(camera, body, sightings[other].seen_box) == (other == j)
        members |= inside << i
    return members if members & (members - 1) else 0


@helper
def _outermost(camera: Camera, bodies: Records, members: int, front: int, edge: int, margin: float) -> int:
    """The member that stands out furthest beyond the one in front, by at least a margin; or else that one."""
    owner, furthest = front, _reach(camera, bodies[front], edge) + margin
    for i in range(len(bodies)):
        if members >> i & 1 and _reach(camera, bodies[i], edge) > furthest:
            owner, furthest = i, _reach(camera, bodies[i], edge)
    return owner


@helper
def fit_huddle(
    camera: Camera, bodies: Records, members: int, sighting: Sighting, fitted: Records, settings: Settings
) -> tuple[int, float]:
    """Puts each member in `fitted[:, 2]`, updated. Returns the largest, and the cost; infinite if it hides the rest."""
    front, most_area, cost, showing = 0, 0.0, 0.0, False
    for i in range(len(bodies)):
        if members >> i & 1:
            overwrite(fitted[i, 2], bodies[i])
            _, _, wide, high, _ = silhouette(camera, bodies[i])
            if wide * high >= most_area:
                front, most_area = i, wide * high
    for edge in range(4):
        owner = _outermost(camera, bodies, members, front, edge, settings.sight.showing_px)
        cost += fit_edges(camera, fitted[owner, 2], sighting, settings.sight.outlier_sd, 1 << edge)
        fitted[owner, 2].showing = True
        showing |= owner != front
    return front, cost if showing else math.inf
