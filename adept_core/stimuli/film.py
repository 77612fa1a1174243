"""Filming the matched scenes of one scenario file: videos, and the true states beside them."""

import gzip
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import numpy as np
from matplotlib.colors import to_hex
from scipy.spatial.transform import Rotation

from adept_core.arrays import Ints
from adept_core.clips.encode import Mp4Encoder
from adept_core.clips.truth import TRUTH_SUFFIX, TrueBody, Truth, Violation
from adept_core.errors import InputError
from adept_core.files import write_whole
from adept_core.stimuli.render import Picture, Renderer
from adept_core.stimuli.scenario import Template
from adept_core.stimuli.scene import Scene, State
from adept_core.stimuli.simulate import simulate

_TYPES = {"object": "Object", "screen": "Occluder", "wall": "Wall", "prop": "Wall"}
_VISIBLE_SHARE = 0.5  # of an object's area; when so much of the picture differs, a violation is visible


def _true_body(state: State) -> TrueBody:
    angles = Rotation.from_matrix(state.rotation).as_euler("xyz", suppress_warnings=True)
    if state.body.kind != "object":  # flat on the floor, Euler angles are ambiguous
        angles = np.array([0, *state.tilt_and_yaw])
    location, scale, rotation, velocity = np.round(
        [state.position, state.half_extents, angles, state.velocity], 4
    ).tolist()
    return TrueBody(
        name=state.body.name,
        type=_TYPES[state.body.kind],
        location=location,
        scale=scale,
        rotation=rotation,
        velocity=velocity,
        color=to_hex(state.colour),
    )


def _look_key(states: tuple[State, ...]) -> tuple[object, ...]:
    """Equal for frames that render alike."""
    return tuple(
        (
            s.body.shape,
            s.colour,
            s.body.mottle,
            s.body.gloss,
            s.body.sheen,
            *np.r_[s.position, s.half_extents, s.rotation.flat].round(4),
        )
        for s in states
    )


def _paints(states: tuple[State, ...], picture: Picture) -> Ints:
    """Each pixel's body colour as a number, so that twins look the same."""
    return np.array([int(to_hex(state.colour)[1:], 16) for state in states] + [-1], np.int32)[picture.ids]


@dataclass
class _Take:
    scene: Scene
    encoder: Mp4Encoder | None
    bodies: list[list[TrueBody]] = field(default_factory=list)
    shown: list[set[str]] = field(default_factory=list)
    differences: dict[str, list[int]] = field(default_factory=dict)  # pixels unlike another clip's, by frame


def _roll(scenes: dict[str, Scene]) -> Iterator[dict[str, tuple[tuple[State, ...], Picture]]]:
    """All clips frame by frame. Matched clips are alike for long stretches, which are rendered once."""
    first = next(iter(scenes.values()))
    renderer, pictures = Renderer(first.camera, first.look), dict[tuple[object, ...], Picture]()
    for moment in zip_longest(*map(simulate, scenes.values())):
        earlier, pictures, frames = pictures, {}, {}
        for name, states in zip(scenes, moment, strict=True):
            if states is not None:
                key = _look_key(states)
                pictures[key] = pictures.get(key) or earlier.get(key) or renderer.render(states)
                frames[name] = states, pictures[key]
        yield frames


def _check_unseen(source: Path, name: str, take: _Take) -> None:
    for body in take.scene.bodies:
        for cue in body.cues:
            frame = int(cue.at_s * take.scene.fps)
            if cue.unseen and any(body.name in shown for shown in take.shown[frame : frame + 2]):
                raise InputError(
                    f"{source}: clips.{name}: the cue of {body.name} at {cue.at_s:.2f} s is `unseen`, but it is in view"
                )


def film(source: Path, template: Template, scenes: dict[str, Scene], videos: dict[str, Path]) -> None:
    """Write the named clips. The other scenes only serve to find when a violation becomes visible."""
    takes = {
        name: _Take(scene, Mp4Encoder(*scene.camera[:2], scene.fps) if name in videos else None)
        for name, scene in scenes.items()
    }
    areas: dict[str, int] = {}  # the most pixels that each object ever shows
    for frames in _roll(scenes):
        for name, (states, picture) in frames.items():
            take = takes[name]
            pixels = [int(np.count_nonzero(picture.ids == k)) for k in range(len(states))]
            take.bodies.append([_true_body(state) for state in states])
            take.shown.append({state.body.name for state, count in zip(states, pixels, strict=True) if count})
            for state, count in zip(states, pixels, strict=True):
                if state.body.kind == "object":
                    areas[state.body.name] = max(count, areas.get(state.body.name, 0))
            if take.encoder:
                take.encoder.add(picture.rgb)
            for other in {reveal.unlike for reveal in template.clips[name].reveals} & frames.keys():
                unlike = np.count_nonzero(_paints(states, picture) != _paints(*frames[other]))
                take.differences.setdefault(other, []).append(int(unlike))

    area = min(filter(None, areas.values()), default=0)
    for name, take in takes.items():
        _check_unseen(source, name, take)
    for name, video in videos.items():
        take, violations = takes[name], []
        for reveal in template.clips[name].reveals:
            differences = np.array(take.differences[reveal.unlike])
            if not differences.any():
                raise InputError(f"{source}: clips.{name}.reveals: it never looks unlike {reveal.unlike}")
            frame = np.argmax(differences >= _VISIBLE_SHARE * min(area or np.inf, differences.max()))
            violations.append(Violation(time_s=frame / take.scene.fps, events=reveal.events))
        truth = Truth.of(take.scene.camera, take.bodies, violations)
        write_whole(video.with_suffix(TRUTH_SUFFIX), gzip.compress(truth.model_dump_json().encode(), mtime=0))
        assert take.encoder
        take.encoder.save(video)
