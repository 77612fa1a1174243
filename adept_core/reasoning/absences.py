"""Why a particle's other objects are not seen: they are hidden, missed, gone, or were never there."""

import math

from numpy.random import Generator

from adept_core.arrays import Records
from adept_core.kernels import helper
from adept_core.reasoning.likelihood import (
    Evidence,
    colour_known,
    exposure,
    silhouette,
)
from adept_core.reasoning.state import (
    IN_VIEW,
    JUST_HIDDEN_S,
    OUT_OF_VIEW,
    VANISH,
    WITH_OBJECT,
    Story,
    X,
    Y,
    record_event,
    remove,
)
from adept_core.scene.camera import Camera
from adept_core.settings import Settings


@helper
def _behind_another(camera: Camera, story: Story, bodies: Records, i: int, settings: Settings) -> bool:
    """Whether the middle of object `i` is at an object that is seen now, and has been for a while."""
    u, v, wide, high, _ = silhouette(camera, bodies[i])
    for k in range(story.count):
        if bodies[k].claimed and colour_known(bodies[k], settings):
            other = silhouette(camera, bodies[k])
            if abs(u - other[0]) < other[2] + wide / 2 and abs(v - other[1]) < other[3] + high / 2:
                return True
    return False


@helper
def explain_absences(story: Story, bodies: Records, evidence: Evidence, settings: Settings, rng: Generator) -> float:
    sight, rare, log_weight = settings.sight, settings.novelty.rare_event_cost, 0.0
    for i in range(story.count - 1, -1, -1):
        body = bodies[i]
        if body.claimed:
            continue
        if body.showing:
            body.last_seen[0], body.last_seen[1] = body.state[X], body.state[Y]
            body.unseen_s = body.strain = 0.0
            continue
        if not body.unseen_s:
            body.eclipsed = _behind_another(evidence.camera, story, bodies, i, settings)
        exposed, outside, screened = exposure(evidence.camera, evidence.depths, body, settings)
        cost = exposed * (
            evidence.frames * sight.miss_cost + (not body.missed) * (sight.first_miss_cost - sight.miss_cost)
        )
        body.unseen_s += evidence.dt
        body.just_seen &= exposed > 0
        body.outside_s = body.outside_s + evidence.dt if outside else 0.0
        body.missed, body.strain = exposed > 0, cost if body.unseen_s < JUST_HIDDEN_S else 0.0
        body.screened_s = sight.recognition_s if screened else body.screened_s
        muddled = body.eclipsed and not body.screened_s and settings.additions.false_detections
        trying = exposed * settings.search.exploration / 2
        if exposed and rng.random() < trying:
            if body.support < rare and settings.additions.false_detections:  # it was never there
                log_weight -= body.support
            elif muddled:
                log_weight += record_event(story, VANISH, body.label, WITH_OBJECT, settings.novelty.muddle_cost)
            else:
                log_weight += record_event(story, VANISH, body.label, IN_VIEW if body.just_seen else OUT_OF_VIEW, rare)
            log_weight -= math.log(trying)
            remove(story, bodies, i)
        else:
            log_weight -= cost + math.log(1 - trying)
            if body.outside_s > settings.motion.forget_after_s:
                remove(story, bodies, i)
    return log_weight
