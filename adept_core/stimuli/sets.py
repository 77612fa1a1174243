"""Making a set of stimuli: every scenario file with every shape and seed, and a manifest."""

import hashlib
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from adept_core.arrays import Image
from adept_core.clips.manifest import MANIFEST, Entry, read_manifest, write_manifest
from adept_core.errors import InputError
from adept_core.files import write_whole
from adept_core.parallel import Jobs, run_jobs
from adept_core.scene.camera import orbit_camera
from adept_core.stimuli.film import film
from adept_core.stimuli.random_scenes import random_look
from adept_core.stimuli.render import Renderer
from adept_core.stimuli.scenario import Template, build_scenes, read_template
from adept_core.stimuli.scene import Look, Scene, Surface
from adept_core.stimuli.shapes import load_shape, shape_class
from adept_core.stimuli.simulate import simulate
from adept_core.stimuli.wild_scenes import HELD_OUT_PATTERNS, wild_look

_PREVIEW_FRAMES = 6
_OUTDOOR_ZOOM = 0.5
MAX_DRAWS = 20_000
PITCHES_DEG, DISTANCES = (10.0, 35.0), (6.8, 7.8)


@dataclass(frozen=True)
class Draw:
    """One scenario file with one shape and seed: a batch of matched clips."""

    path: Path
    template: Template
    shape: str
    seed: int
    vary: bool  # the camera, the light and the stage
    scale: int = 1  # of the 480×320 frame

    @property
    def tag(self) -> str:
        shape = re.sub(r"[^\w-]+", "-", Path(self.shape).stem)
        return f"{shape}_s{self.seed}"

    @property
    def name(self) -> str:
        return f"{self.path.stem}_{self.tag}"

    def scenes(self) -> dict[str, Scene]:
        rng = np.random.default_rng((self.seed, zlib.crc32(f"{self.path.stem} {self.tag}".encode())))
        size = 480 * self.scale, 320 * self.scale
        camera, look = (orbit_camera(*size), Look(floor=Surface(pattern="checker", angle_deg=rng.uniform(0, 90))))
        if self.template.stage == "outdoors":
            level = orbit_camera(320 * self.scale, 320 * self.scale, rng.uniform(-2, 10), zoom=_OUTDOOR_ZOOM)
            camera, look = level._replace(x=4.0, z=rng.uniform(1.2, 1.8)), wild_look(rng, True, HELD_OUT_PATTERNS)
        elif self.vary:
            camera = orbit_camera(*size, rng.uniform(*PITCHES_DEG), rng.uniform(*DISTANCES))
            look = random_look(rng, plain_stage=True)
        return build_scenes(self.path, self.template, self.shape, camera, look, rng)

    def videos(self) -> dict[str, str]:
        shown = (name for name, clip in self.template.clips.items() if clip.surprise_in or clip.control_in)
        return {name: f"{self.name}_{name}.mp4" for name in shown}

    def preview(self) -> Iterator[tuple[str, Image]]:
        """For each clip, a caption and a strip of evenly spaced frames."""
        scenes = self.scenes()
        for name in self.videos():
            scene, states = scenes[name], list(simulate(scenes[name]))
            small = {field: getattr(scene.camera, field) // (2 * self.scale) for field in ("width", "height", "focal")}
            renderer = Renderer(scene.camera._replace(**small), scene.look)
            frames = [
                renderer.render(states[k]).rgb for k in np.linspace(0, len(states) - 1, _PREVIEW_FRAMES).astype(int)
            ]
            yield (f"{name} ({'surprise' if self.template.clips[name].surprise_in else 'control'})", np.hstack(frames))

    def entries(self) -> list[Entry]:
        return [
            Entry(video, f"{scenario}_{self.tag}", label, scenario, shape_class(self.shape))
            for name, video in self.videos().items()
            for label, scenarios in (
                ("surprise", self.template.clips[name].surprise_in),
                ("control", self.template.clips[name].control_in),
            )
            for scenario in scenarios
        ]


def _make(draw: Draw, folder: Path) -> None:
    """Film a draw, unless the folder already has just these clips."""
    scenes, videos = draw.scenes(), {name: folder / video for name, video in draw.videos().items()}
    content = repr((draw.template, scenes)).encode() + load_shape(draw.shape).vertices.tobytes()
    stamp, key = folder / ".made" / draw.name, hashlib.sha256(content).hexdigest()
    if not (stamp.exists() and stamp.read_text() == key and all(video.exists() for video in videos.values())):
        stamp.unlink(missing_ok=True)
        film(draw.path, draw.template, scenes, videos)
        write_whole(stamp, key.encode())


def plan(files: list[Path], shapes: list[str], seeds: range, vary: bool = False, scale: int = 1) -> list[Draw]:
    """Read and check everything, so that a mistake shows before any rendering."""
    if not 0 < len(files) * len(shapes) * len(seeds) <= MAX_DRAWS:
        raise InputError(f"scenario files × shapes × seeds must come to between 1 and {MAX_DRAWS:,}")
    templates = {path: read_template(path) for path in files}
    draws = [
        Draw(path, templates[path], shape, seed, vary, scale) for seed, shape, path in product(seeds, shapes, files)
    ]
    names: dict[str, Draw] = {}
    for draw in draws:
        draw.scenes()
        if (twin := names.setdefault(draw.name.casefold(), draw)) != draw:
            same = (twin.path, draw.path) if twin.path != draw.path else (twin.shape, draw.shape)
            raise InputError(f"{same[0]} and {same[1]} would give clips of the same name; rename one")
    return draws


def make_stimuli(draws: list[Draw], folder: Path, jobs: Jobs = None) -> Generator[Draw]:
    """Film the draws into a folder, yielding each as it is done, and add those to the folder's manifest."""
    manifest, done = folder / MANIFEST, set()
    earlier = read_manifest(manifest) if manifest.exists() else []
    try:
        with closing(run_jobs(_make, [(draw, folder) for draw in draws], jobs)) as made:
            for index, _ in made:
                done.add(index)
                yield draws[index]
    finally:
        if entries := [entry for index in sorted(done) for entry in draws[index].entries()]:
            remade = {entry.clip for entry in entries}
            write_manifest(manifest, [entry for entry in earlier if entry.clip not in remade] + entries)
