"""A scene as plain data. The simulator and the renderer only read it."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from adept_core.arrays import Floats, Vec3
from adept_core.scene.camera import Camera, orbit_camera

Kind = Literal["object", "screen", "wall", "prop"]  # a prop is part of the stage, such as a pole
Pattern = Literal["plain", "checker", "tiles", "planks", "noise", "stones", "streaks", "speckles", "weave", "scales"]
Extent = Annotated[float, Field(gt=0, le=50)]
Share = Annotated[float, Field(ge=0, le=1)]
Colour = tuple[Share, Share, Share]  # sRGB
MAX_DURATION_S = 600


class Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Cue(Data):
    """A change to a body at a given time. Fields left out stay as they are."""

    at_s: float = Field(ge=0)
    over_s: float = Field(default=0, ge=0)  # how long `move_to`, `tilt_deg` and `scale` take
    move_to: tuple[float, float] | None = None  # glide there and stop; a jump if `over_s` is 0
    velocity: Vec3 | None = None
    tilt_deg: float | None = Field(default=None, ge=-90, le=90)
    scale: Extent | None = None
    colour: Colour | None = None
    present: bool | None = None
    solid: bool | None = None  # whether other bodies stop it
    floor: bool | None = None  # whether the floor stops it
    gravity: float | None = None  # as a multiple of the scene's
    unseen: bool = False  # it is a mistake if the body is in view at this time


class Body(Data):
    """An object is a rigid body. Screens and walls are cuboids that move only as they are cued."""

    name: str
    kind: Kind = "object"
    shape: str = "cube"
    half_extents: tuple[Extent, Extent, Extent]
    colour: Colour
    mottle: Share = 0.0  # strength of its surface pattern
    pattern: Pattern = "noise"
    pattern_scale: Extent = 1.0  # a larger one makes it finer
    metal: Share = 0.0  # how much it mirrors the stage
    gloss: Share = 0.1
    sheen: Share = 0.3  # how much it mirrors at a grazing angle
    at: tuple[float, float]  # an object's centre, or the middle of a screen's hinge
    elevation: float = Field(default=0, ge=0)  # of an object's underside
    yaw_deg: float = 0.0
    tilt_deg: float = Field(default=0, ge=-90, le=90)
    velocity: Vec3 = (0.0, 0.0, 0.0)
    spin_deg_s: float = 0.0
    friction: float = Field(default=0, ge=0)
    restitution: Share = 0.0
    present: bool = True
    cues: tuple[Cue, ...] = ()


class Surface(Data):
    pattern: Pattern = "plain"
    colours: tuple[Colour, Colour] = ((0.72, 0.72, 0.72), (0.52, 0.52, 0.53))
    cell: Extent = 0.7  # size of one tile
    angle_deg: float = 0.0
    grain: Share = 0.03


class Light(Data):
    position: Vec3
    radius: float = Field(ge=0)
    colour: Vec3  # linear irradiance at the stage


class Sky(Data):
    colours: tuple[Colour, Colour]  # at the horizon, and high up
    above_z: float = 0.0  # the height of the backdrop
    fade: Extent = 0.2  # of the frame's height
    clouds: Share = 0.0


class Look(Data):
    floor: Surface = Surface(pattern="checker", angle_deg=30)
    backdrop: Surface = Surface()
    backdrop_x: float = -4.0
    ambient: Vec3 = (0.5, 0.5, 0.52)
    lights: tuple[Light, Light] = (
        Light(position=(5, -4, 7), radius=1.2, colour=(0.55, 0.53, 0.5)),
        Light(position=(4, 5, 4), radius=2.5, colour=(0.18, 0.18, 0.2)),
    )
    bleed: float = Field(default=1, ge=0)  # strength of the light that bodies reflect onto their surroundings
    bounce: Share = 0.4  # the light that comes up from the floor, relative to the ambient light
    sky: Sky | None = None
    unevenness: Share = 0.0  # of the light on the stage: pools, glare and dark corners
    clutter: int = Field(default=0, ge=0)  # how many rails, panels and rulers are painted on the stage
    seed: int = 0  # of the textures


class Scene(Data):
    bodies: tuple[Body, ...] = Field(max_length=24)
    duration_s: float = Field(gt=0, le=MAX_DURATION_S)
    fps: float = Field(default=25, ge=0.1, le=240)
    gravity: float = 9.8
    camera: Camera = orbit_camera()
    look: Look = Look()


@dataclass(frozen=True)
class State:
    """The truth about one present body at one moment."""

    body: Body
    position: Floats  # (3,) centre
    rotation: Floats  # (3, 3) from its own axes to the world's
    half_extents: Floats  # (3,)
    velocity: Floats  # (3,)
    colour: Colour

    @property
    def tilt_and_yaw(self) -> tuple[float, float]:
        """Of a screen or wall, in radians."""
        turn = self.rotation
        return math.atan2(-turn[2, 0], turn[2, 2]), math.atan2(-turn[0, 1], turn[1, 1])
