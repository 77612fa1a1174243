"""Every parameter of the model, as one frozen tree.

Lengths are in the units of the ADEPT data set, where a toy is about 0.6 across. Rates are per second.
Costs are in nats; a cost "a frame" is for 1/25 s, and is scaled to the clip's own frame rate.
"""

import json
import math
import tomllib
from itertools import product
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from adept_core.errors import InputError, describe_invalid
from adept_core.files import read_text

MIN_PARTICLES, MAX_PARTICLES = 16, 65_536
MAX_SWEEP = 500


def _number(default: float, description: str, low: float = 0.0, high: float = 1e3) -> Any:
    return Field(default, description=description, ge=low, le=high)


def _positive(default: float, description: str) -> Any:
    return _number(default, description, low=1e-6)


def _chance(default: float, description: str) -> Any:
    return _number(default, description, high=1.0)


def _switch(description: str) -> Any:
    return Field(True, description=description)


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Additions(_Section):
    """What this model adds to the paper's. Turn one off to test what it is for."""

    unseen_objects: bool = _switch("Map where never-seen objects can be. Off: a new object is as likely anywhere.")
    solidity: bool = _switch("Bodies cannot share space.")
    gravity: bool = _switch("Objects fall and bounce. Off: all lie on the floor.")
    appearance: bool = _switch("Size and colour persist. Off: they change freely.")
    jumps: bool = _switch("An object may jump to another place, as one rare event.")
    kalman: bool = _switch("Each particle holds a Kalman filter for an object. Off: it samples the position.")
    reserved_particles: bool = _switch("Resampling keeps some particles for each unlikely story.")
    false_detections: bool = _switch("Perception may report what is not there.")
    camera_estimate: bool = _switch("Estimate the camera's pitch. Off: assume the ADEPT data set's.")
    windowed_score: bool = _switch("Score a clip by `surprise` over a window. Off: by the largest `nll`.")


class Motion(_Section):
    """Ordinary motion."""

    stop_rate: float = _number(0.3, "How often a sliding object stops.")
    turn_rate: float = _number(0.3, "How often it takes a new velocity, as does one at rest in view.")
    start_rate: float = _number(0.03, "How often a hidden resting object starts to slide.")
    reverse_share: float = _chance(0.5, "The share of turns that go straight back.")
    speed_sd: float = _positive(1.0, "Spread of a new sideways velocity.")
    wander_speed: float = _number(2.2, "The greatest mean speed at which a hidden object may have gone astray.")
    depth_share: float = _positive(0.35, "Motion in depth, relative to sideways motion.")
    fast_share: float = _chance(0.2, "The share of new objects that may be fast.")
    fast_factor: float = _positive(4.0, "How much faster those, and all that fly, may be.")
    acceleration_sd: float = _number(0.06, "Drift of velocity in a second.")
    acceleration_per_speed: float = _number(0.2, "Further drift of velocity, as a share of the speed.")
    gravity: float = _number(7.0, "Expected gravity. Each flying object's own is inferred.")
    gravity_sd: float = _number(0.6, "Its spread, as a share of it.")
    pace_factor: float = _number(2.0, "A clip may as well run this many times faster or slower.", low=1)
    least_gravity: float = _number(0.5, "Weaker gravity than this counts as floating.")
    restitution: float = _chance(0.55, "Expected share of speed that a bounce keeps.")
    restitution_sd: float = _number(0.25, "Spread of that share.")
    dead_bounce_share: float = _chance(0.3, "The share of impacts with no bounce.")
    least_bounce_speed: float = _number(0.25, "A slower rebound ends a flight.")
    contact_margin: float = _number(0.05, "Bodies this near may collide.")
    collision_rate: float = _number(15.0, "How soon they then do.")
    contact_tolerance: float = _positive(0.12, "Overlap that coarse shapes excuse.")
    contact_depth: float = _positive(0.5, "Objects meet when nearer in depth than this share of their extents.")
    overlap_cost: float = _number(2.3, "Cost a frame of deeper overlap; it grows with the depth.")
    forget_after_s: float = _number(1.0, "Time outside the frame after which an object is dropped.")


class Sight(_Section):
    """The observation model."""

    edge_sd_px: float = _positive(1.5, "Least error of a silhouette's edge, in a frame of 480×320.")
    edge_sd_factor: float = _positive(2.0, "Widens the derenderer's own errors, which repeat from frame to frame.")
    cut_edge_sd_px: float = _number(25.0, "Further error of an edge that an occluder or the frame cuts off.")
    clear_view_sd: float = _positive(0.07, "A view is clear if its edges' mean error is under this share of its size.")
    outlier_sd: float = _positive(2.5, "Errors beyond this many deviations count less.")
    width_drift: float = _number(0.12, "Relative change of apparent width in a second, as an object turns.")
    height_drift: float = _number(0.025, "The same for height.")
    depth_drift: float = _number(2.0, "Relative change of size for one of distance, as the camera may be misjudged.")
    travel_drift: float = _number(0.3, "The same for travel in any direction.")
    place_drift: float = _number(0.02, "Drift of the perceived place in a second.")
    unsure_drift: float = _number(8.0, "Multiplies the drifts before a clear view, and while a size changes.")
    tint_sd: float = _positive(0.025, "Error of a perceived colour.")
    fill_sd: float = _positive(0.05, "Error of the share of its box that a silhouette fills.")
    aspect_sd: float = _positive(0.18, "Relative change of a silhouette's width over its height, behind a screen.")
    recognition_s: float = _number(0.6, "So long a clear view shows that what left a screen is what went behind it.")
    parting_s: float = _number(0.3, "For so long after one patch parts in two, what was known of it may be dropped.")
    misjudged_cost: float = _number(5.0, "Cost of placing an object anew that has not been seen well.")
    memory_s: float = _positive(0.5, "Time over which an object's colour and proportions are averaged.")
    small_area_px: float = _positive(60.0, "Smaller patches are often missed or false, and their colour unsure.")
    first_miss_cost: float = _number(4.0, "Cost of missing an object in plain view.")
    miss_cost: float = _number(3.0, "Cost a frame of missing it further.")
    missable_share: float = _chance(0.08, "So little of an object may be in view and go unseen at no cost.")
    plain_share: float = _number(0.4, "With so much in view, a miss has its full cost.", 0.01, 1.0)
    behind_object_share: float = _chance(0.3, "The share of that cost for an object behind another.")
    behind_screened_share: float = _chance(
        0.7, "The same if it was lost at a screen, and the other is there by chance."
    )
    escort_share: float = _chance(
        0.3, "The share of the first of those for a moving object seen to go behind the other."
    )
    false_cost: float = _number(5.0, "Greatest cost a frame of a false detection.")
    still_frames: float = _number(4.0, "What has never changed shows itself real for only so many frames.")
    real_doubt: float = _number(2.0, "That cost is the derenderer's log odds that it is real, less this.")
    fragment_cost: float = _number(0.3, "Cost a frame of one that could be a piece of a known body.")
    merged_cost: float = _number(1.2, "Cost, in each frame, of two objects being seen as one.")
    huddle_cost: float = _number(0.3, "The same where their outermost edges account for what is seen.")
    showing_px: float = _number(3.0, "One of those counts as seen if it stands out from the rest by this much.")
    odd_view_cost: float = _number(3.0, "Cost a frame of a clear view of an object with the wrong size or colour.")
    odd_glimpse_cost: float = _number(1.2, "The same for a view that is not clear.")
    distinct_trust: float = _number(2.0, "Multiplies the costs of false and odd views that a close look has confirmed.")
    other_paint_cost: float = _number(8.0, "A colour that fits worse than this is other paint, not other light.")
    airborne_cost: float = _number(1.5, "Greatest cost a frame of doubting the derenderer about floor contact.")
    airborne_trust: float = _number(4.0, "Its log odds of being airborne count up to this size.")
    airborne_doubt: float = _number(2.0, "Its log odds of being airborne are ignored up to this size.")


class Novelty(_Section):
    """New objects and rare events."""

    rare_event_cost: float = _number(
        16.0, "Cost of vanishing, appearing, jumping, passing through or changing.", 1, 100
    )
    muddle_cost: float = _number(6.0, "Cost of being lost or found at another object, where perception is unsure.")
    course_surprise: float = _number(1.5, "Surprise at finding that a hidden object has stopped or turned.")
    look_surprise: float = _number(4.0, "The most misfit that is felt of an outline unlike the remembered one.")
    look_gain: float = _number(3.0, "Multiplies that misfit, whose errors are set wide so as not to buy a rare event.")
    look_doubt: float = _number(0.5, "So much of it is put down to perception.")
    unseen_density: float = _positive(0.1, "Never-seen objects on a square unit of floor at the start.")
    clearing_rate: float = _number(17.0, "How fast looking at a place rules them out.")
    unseen_height: float = _positive(0.1, "A place counts as seen if a point at this height is.")
    entry_reach_px: float = _positive(14.0, "How far from the frame's edge an entering object is first seen.")
    place_cost: float = _number(4.0, "Cost of the coincidence that a new object is just where it is.")
    look_cost: float = _number(2.0, "The same for its size and colour.")
    airborne_share: float = _number(0.1, "The share of new objects that are in the air.", 1e-6, 0.99)
    airborne_x: float = _number(-0.7, "Where such an object is expected along x.", -5, 3)
    airborne_x_sd: float = _positive(1.5, "Spread of that place.")
    change_s: float = _number(2.0, "How long one change of size or colour may go on.")


class Search(_Section):
    """How the filter spends its particles. With very many of them these would not matter."""

    poor_fit_cost: float = _number(3.0, "A fit this poor makes the filter try other accounts.")
    exploration: float = _number(0.4, "The share of particles that then try them.", 0.01, 0.9)
    split_sd: float = _positive(0.12, "A hidden object's place is sampled once it is this unsure.")
    stories: int = Field(default=16, description="How many rival stories keep particles.", ge=1, le=256)
    story_cost: float = _number(32.0, "A story this far behind the best is dropped.")
    story_tempering: float = _chance(0.2, "A story's particles go with its probability to this power.")


class Score(_Section):
    """From a trace to a verdict."""

    window_s: float = _positive(1.0, "A clip's score is its largest total surprise within this time.")
    threshold: float = _number(8.0, "A lone clip with a higher score counts as surprising.")
    least_event: float = _positive(1.0, "Less surprise than this is not listed as an event.")


class Settings(_Section):
    version: Literal[1] = Field(default=1, description="The version of this format.")
    particles: int = Field(default=1024, description="Number of particles.", ge=MIN_PARTICLES, le=MAX_PARTICLES)
    seed: int = Field(default=0, description="The same seed gives the same result.", ge=0, lt=2**63)
    additions: Additions = Additions()
    motion: Motion = Motion()
    sight: Sight = Sight()
    novelty: Novelty = Novelty()
    search: Search = Search()
    score: Score = Score()

    def changed(self, **fields: object) -> Settings:
        """A copy with some top-level fields replaced. None keeps a field as it is."""
        try:
            return Settings.model_validate(dict(self) | {k: v for k, v in fields.items() if v is not None})
        except ValidationError as error:
            raise InputError(describe_invalid(error)) from error

    def to_toml(self) -> str:
        """The whole tree, with each field's meaning as a comment."""

        def lines(section: BaseModel) -> list[str]:
            return [
                f"\n[{name}]  # {value.__doc__}\n" + "\n".join(lines(value))
                if isinstance(value, BaseModel)
                else f"{name} = {json.dumps(value)}  # {type(section).model_fields[name].description}"
                for name, value in section
            ]

        return "\n".join(lines(self)) + "\n"


def swept(base: Settings, sweeps: list[str]) -> dict[str, Settings]:
    """A variant for each combination of values, with its title. A sweep is like "novelty.rare_event_cost=8,16"."""
    axes = [
        [(place.strip(), value.strip()) for value in values.split(",")]
        for place, _, values in (sweep.partition("=") for sweep in sweeps)
    ]
    if math.prod(map(len, axes)) > MAX_SWEEP:
        raise InputError(f"a sweep may have at most {MAX_SWEEP} combinations")
    variants = {}
    for choice in product(*axes):
        tree = base.model_dump()
        for place, value in choice:
            section, _, name = place.rpartition(".")
            part = tree.get(section) if section else tree
            if not isinstance(part, dict):
                raise InputError(f"{place}: no such parameter; `adept settings` lists them")
            part[name] = value
        variants[" ".join(f"{place}={value}" for place, value in choice)] = base.changed(**tree)
    return variants


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error


def load_settings(path: Path) -> Settings:
    """Read a TOML file. What it leaves out keeps its default."""
    try:
        return Settings.model_validate(read_toml(path))
    except ValidationError as error:
        raise InputError(f"{path}: {describe_invalid(error)}") from error
