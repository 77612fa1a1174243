"""Scenario files: TOML templates that become one scene for each clip. docs/stimuli.md describes them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from matplotlib.colors import is_color_like, to_rgb
from numpy.random import Generator
from pydantic import BaseModel, Field, StringConstraints, ValidationError
from simpleeval import InvalidExpression, SimpleEval

from adept_core.errors import InputError, describe_invalid
from adept_core.files import RESOURCES
from adept_core.scene.belief import EventName
from adept_core.scene.camera import Camera
from adept_core.settings import read_toml
from adept_core.stimuli.scene import Body, Cue, Data, Look, Scene
from adept_core.stimuli.shapes import load_shape
from adept_core.stimuli.wild_scenes import HELD_OUT_PATTERNS, wild_finish

SCENARIOS = RESOURCES / "scenarios"
PALETTE = ("#c0342e", "#3a62c8", "#3f8f35", "#96602a", "#8a3cc0", "#35b5b5", "#d6c93c")
_SIZES = (0.29, 0.35)  # the range of a test shape's largest half extent
Name = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,60}$")]


class Reveal(Data):
    """A violation becomes visible when the clip first looks unlike another, in which it does not happen."""

    unlike: Name
    events: tuple[EventName, ...] = ()  # those that would truly account for it


class ClipTemplate(Data):
    bodies: list[str]
    surprise_in: list[Name] = Field(default_factory=list)
    control_in: list[Name] = Field(default_factory=list)
    let: dict[str, Any] = Field(default_factory=dict)
    cues: dict[str, list[dict[str, Any]]] = Field(default_factory=dict)  # added to the bodies' own
    duration_s: float | str | None = None
    reveals: list[Reveal] = Field(default_factory=list)


class Template(Data):
    version: Literal[1]
    duration_s: float | str
    fps: float | str = 25
    gravity: float | str = 9.8
    stage: Literal["lab", "outdoors"] = "lab"
    mirror: bool = True  # swap left and right for half of the draws
    let: dict[str, Any] = Field(default_factory=dict)
    bodies: dict[str, dict[str, Any]]
    clips: dict[Name, ClipTemplate] = Field(min_length=1, max_length=32)


def scenario_files(names: Iterable[str]) -> list[Path]:
    """A name is a file, a folder of them, or a built-in file or folder such as "block" or "paper"."""
    built_in = {path.stem: path for path in sorted(SCENARIOS.rglob("*"))}
    files: list[Path] = []
    for name in names:
        path = built_in[name] if name in built_in and not Path(name).is_file() else Path(name)
        found = sorted(p for p in path.iterdir() if p.suffix.lower() == ".toml") if path.is_dir() else [path]
        if not found or not path.exists():
            raise InputError(f"{name}: not a scenario file, a folder of them, or one of {', '.join(built_in)}")
        files += found
    return list(dict.fromkeys(files))


def _mirrored(body: Body) -> Body:
    def flip(vector: tuple[float, ...] | None) -> tuple[float, ...] | None:
        return vector and (vector[0], -vector[1], *vector[2:])

    cues = tuple(c.model_copy(update={"move_to": flip(c.move_to), "velocity": flip(c.velocity)}) for c in body.cues)
    turned = {"yaw_deg": -body.yaw_deg, "spin_deg_s": -body.spin_deg_s}
    return body.model_copy(update={"at": flip(body.at), "velocity": flip(body.velocity), "cues": cues, **turned})


@dataclass(frozen=True)
class _Filler:
    """Evaluates the expressions of one file, naming the place of any mistake."""

    path: Path
    rng: Generator

    def mistake(self, place: str, cause: str) -> InputError:
        return InputError(f"{self.path}: {place}: {cause}" if place else f"{self.path}: {cause}")

    def fill(self, value: Any, names: dict[str, Any], place: str) -> Any:
        if isinstance(value, dict):
            return {key: self.fill(item, names, f"{place}.{key}") for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item, names, f"{place}[{k}]") for k, item in enumerate(value, 1)]
        if isinstance(value, str) and value.startswith("="):
            functions = {
                "uniform": lambda low, high: float(self.rng.uniform(low, high)),
                "choice": lambda *options: options[self.rng.integers(len(options))],
                "angle_deg": lambda opposite, adjacent: math.degrees(math.atan2(opposite, adjacent)),
                **{function.__name__: function for function in (min, max, abs, math.sqrt)},
            }
            try:
                value = SimpleEval(names=names, functions=functions).eval(value[1:].strip())
            except (InvalidExpression, SyntaxError, ArithmeticError, LookupError, TypeError, ValueError) as error:
                raise self.mistake(place, str(error)) from error
        if place.endswith(".colour") and isinstance(value, str):
            if not is_color_like(value):
                raise self.mistake(place, f"{value!r} is not a colour")
            return to_rgb(value)
        return value

    def let(self, values: dict[str, Any], names: dict[str, Any], place: str) -> dict[str, Any]:
        names = dict(names)
        for name, value in values.items():
            names[name] = self.fill(value, names, f"{place}.{name}")
        return names

    def validate[Model: BaseModel](self, model: type[Model], data: Any, place: str) -> Model:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            raise self.mistake(place, describe_invalid(error)) from error


def read_template(path: Path) -> Template:
    filler = _Filler(path, np.random.default_rng(0))
    template = filler.validate(Template, read_toml(path), "")
    for name, clip in template.clips.items():
        for field, used, known in (
            ("bodies", clip.bodies, template.bodies),
            ("cues", clip.cues, clip.bodies),
            ("reveals", [reveal.unlike for reveal in clip.reveals], template.clips),
        ):
            if unknown := [key for key in used if key not in known]:
                raise filler.mistake(f"clips.{name}.{field}", f"{unknown[0]!r} is not one of {', '.join(known)}")
    if not any(clip.surprise_in or clip.control_in for clip in template.clips.values()):
        raise filler.mistake("clips", "none has `surprise_in` or `control_in`, so none would be made")
    return template


def build_scenes(
    path: Path, template: Template, shape: str, camera: Camera, look: Look, rng: Generator
) -> dict[str, Scene]:
    """A scene for each clip of a file. What is drawn at random is drawn once, so the clips match."""
    filler, proportions = _Filler(path, rng), load_shape(shape).half_extents
    half = (rng.uniform(*_SIZES) * proportions / proportions.max()).tolist()
    colours = {f"colour_{k}": str(colour) for k, colour in enumerate(rng.permutation(PALETTE), 1)}
    given = {"half_x": half[0], "half_y": half[1], "half_z": half[2], "camera_x": camera.x, "camera_z": camera.z}
    shared = filler.let(template.let, given | colours, "let")
    mirror, seed, scenes = template.mirror and rng.random() < 0.5, int(rng.integers(2**63)), {}
    for clip_name, clip in template.clips.items():
        place, bodies = f"clips.{clip_name}", []
        names = filler.let(clip.let, shared, f"{place}.let")
        for name in clip.bodies:
            own = _Filler(path, np.random.default_rng((seed, list(template.bodies).index(name))))
            fields = own.fill(template.bodies[name], names, f"bodies.{name}")
            if fields.get("kind", "object") == "object":
                fields = {"shape": shape, "half_extents": half} | fields
            if template.stage == "outdoors":
                fields = wild_finish(own.rng, fields.get("kind", "object"), HELD_OUT_PATTERNS) | fields
            body = own.validate(Body, {"name": name} | fields, f"bodies.{name}")
            extra = own.fill(clip.cues.get(name, []), names, f"{place}.cues.{name}")
            cues = [own.validate(Cue, cue, f"{place}.cues.{name}[{k}]") for k, cue in enumerate(extra, 1)]
            try:
                load_shape(body.shape)
            except InputError as error:
                raise own.mistake(f"bodies.{name}.shape", str(error)) from error
            body = body.model_copy(update={"cues": (*body.cues, *cues)})
            bodies.append(_mirrored(body) if mirror else body)
        timing = {
            "duration_s": clip.duration_s or template.duration_s,
            "fps": template.fps,
            "gravity": template.gravity,
        }
        timing = _Filler(path, np.random.default_rng(seed)).fill(timing, names, place)
        scenes[clip_name] = filler.validate(Scene, {"bodies": bodies, "camera": camera, "look": look, **timing}, place)
    return scenes
