"""What a particle holds: a discrete story, and a Kalman filter for each of its objects.

The classes here describe NumPy records. They give kernels' fields their types, and are never instantiated.
"""

from typing import Annotated, Any, get_type_hints

import numpy as np
from pydantic import BaseModel

from adept_core.arrays import Floats, Ints, Records, Vec3
from adept_core.kernels import helper
from adept_core.reasoning.copying import overwrite

JUST_HIDDEN_S = 0.3  # an object unseen for less than this has hardly been out of sight
MAX_OBJECTS = 10
MAX_EVENTS = 8  # a particle remembers its latest events; its `cost` covers all

# An object's continuous state. Z is the height of its underside, G the gravity that it falls under,
# and HW and HH are the half width and half height of its silhouette, in world units.
X, Y, Z, VX, VY, VZ, G, HW, HH = range(9)
STATE = 9
RESTING, SLIDING, FLYING, FLOATING = range(4)

NEW_OBJECT, APPEAR, VANISH, JUMP, PASS_THROUGH, RESIZE, RECOLOUR, DEFY_GRAVITY = range(8)
CHANGE_COURSE, CHANGE_LOOK = range(8, EVENT_KINDS := 10)  # mild ones: they are felt, and change no weight
IN_VIEW, OUT_OF_VIEW, WITH_SCREEN, WITH_WALL, WITH_OBJECT = range(5)  # an event's circumstance


def record_dtype(layout: type) -> np.dtype[Any]:
    hints = get_type_hints(layout, include_extras=True).items()
    return np.dtype([(name, *getattr(hint, "__metadata__", (hint,))) for name, hint in hints], align=True)


def as_record(tree: BaseModel) -> Any:
    """Settings as a nested record, which kernels read with the same attribute names."""
    fields = {name: as_record(value) if isinstance(value, BaseModel) else np.array(value) for name, value in tree}
    dtype = np.dtype([(name, value.dtype) for name, value in fields.items()], align=True)
    return np.array([tuple(fields.values())], dtype)[0]


class Body:
    state: Annotated[Floats, "f8", STATE]
    covariance: Annotated[Floats, "f8", (STATE, STATE)]
    proportions: Annotated[Floats, "f8", 3]  # as in a DETECTION
    tint: Annotated[Floats, "f8", 3]
    rgb: Annotated[Floats, "f8", 3]
    last_seen: Annotated[Floats, "f8", 2]  # x and y
    label: int
    mode: int
    fill: float  # the share of its silhouette's box that it covers
    fill_variance: float  # how much that varies, as when it tumbles
    aspect: float  # the log of that box's width over its height
    aspect_variance: float
    strangeness: float  # how unlike itself its outline has lately been, in nats
    strain: float  # how poorly it fitted the last frame, in nats
    unseen_s: float
    outside_s: float  # time spent wholly outside the frame
    changing_s: float  # time left to a change of size, or to the spin that a collision may give
    repainting_s: float  # and to a change of colour
    screened_s: float  # after it was lost at a screen, how long a clear view it still needs to be recognised
    novelty: float  # what its arrival has been charged so far
    support: float  # what it would cost to call all its sightings false
    excused: int  # a bit for each occluder that it may overlap, and the top one for objects
    known: bool  # it has been seen clearly
    grounded: bool  # it has been seen on the floor, so its distance is known
    just_seen: bool  # it has not been hidden since it was last seen
    eclipsed: bool  # what hid it was another object
    showing: bool  # in this frame it stands out from another that it is seen as one with
    swerved: bool  # it has stopped or turned since it was last seen
    missed: bool  # in the last frame it should have been seen
    claimed: bool  # a detection of this frame is it


class Story:
    count: int  # of its objects
    key: int  # a hash of its events
    cost: float  # of all its new objects and rare events
    events: int
    kinds: Annotated[Ints, "i8", MAX_EVENTS]
    labels: Annotated[Ints, "i8", MAX_EVENTS]
    circumstances: Annotated[Ints, "i8", MAX_EVENTS]
    costs: Annotated[Floats, "f8", MAX_EVENTS]


BODY, STORY = record_dtype(Body), record_dtype(Story)


@helper
def centre(body: Body) -> Vec3:
    return body.state[X], body.state[Y], body.state[Z] + body.proportions[2] * body.state[HH]


@helper
def half_extents(body: Body) -> Vec3:
    state, proportions = body.state, body.proportions
    return proportions[0] * state[HH], proportions[1] * state[HW], proportions[2] * state[HH]


@helper
def record_event(story: Story, kind: int, label: int, circumstance: int, cost: float) -> float:
    """Returns the event's log prior."""
    slot = story.events % MAX_EVENTS
    story.kinds[slot], story.labels[slot], story.circumstances[slot], story.costs[slot] = (
        kind,
        label,
        circumstance,
        cost,
    )
    story.events += 1
    story.cost += cost
    if kind < CHANGE_COURSE:  # mild events are too common to need particles of their own
        story.key += (1 + kind + 8 * label * (kind > APPEAR)) ** 3 * 2654435761 % 1_000_000_007  # in any order
    return -cost


@helper
def feel(story: Story, kind: int, label: int, cost: float) -> None:
    """Raise the cost of an object's mild event to this much. It is felt once."""
    for slot in range(min(story.events, MAX_EVENTS)):
        if story.kinds[slot] == kind and story.labels[slot] == label:
            story.cost += max(0.0, cost - story.costs[slot])
            story.costs[slot] = max(cost, story.costs[slot])
            return
    if cost > 0:
        record_event(story, kind, label, OUT_OF_VIEW, cost)


@helper
def remove(story: Story, bodies: Records, index: int) -> None:
    story.count -= 1
    overwrite(bodies[index], bodies[story.count])
