"""Mild events: what is possible, and yet a little surprising. They add to a story's cost, and not to its weight."""

import math

from adept_core.kernels import helper
from adept_core.reasoning.likelihood import (
    Sighting,
    outline_misfit,
)
from adept_core.reasoning.state import (
    CHANGE_COURSE,
    CHANGE_LOOK,
    JUST_HIDDEN_S,
    SLIDING,
    Body,
    Story,
    feel,
)
from adept_core.settings import Settings


@helper
def note_course(story: Story, body: Body, strayed: bool, settings: Settings) -> None:
    """A hidden stop or turn was paid for when it was drawn. It is felt when the object is seen again, and once."""
    if body.unseen_s > JUST_HIDDEN_S and body.grounded and (body.swerved or (strayed and body.mode == SLIDING)):
        feel(story, CHANGE_COURSE, body.label, settings.novelty.course_surprise)


@helper
def note_look(story: Story, body: Body, sighting: Sighting, dt: float, settings: Settings) -> None:
    """An outline that stays unlike the remembered one is felt, though it may be too little to buy a rare event."""
    if sighting.clear:
        novelty = settings.novelty
        misfit = min(novelty.look_gain * outline_misfit(body, sighting, True, settings), novelty.look_surprise)
        body.strangeness += (1 - math.exp(-dt / settings.sight.memory_s)) * (misfit - body.strangeness)
        feel(story, CHANGE_LOOK, body.label, body.strangeness - novelty.look_doubt)
