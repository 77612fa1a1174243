"""What a footage profile gains on a look that the shipped weights handle badly: python -m benchmarks.adaptation

The look is generated: objects of the floor's own pattern, under streaks that flicker like interference.
It adapts on some clips, and measures on others.
"""

import argparse
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from adept_core import analyze
from adept_core.analysis.request import SHIPPED_WEIGHTS
from adept_core.arrays import Bools, Floats
from adept_core.clips.encode import Mp4Encoder
from adept_core.perception.adaptation.adapt import Adapted, adapt_to_clicks, adapt_to_laws
from adept_core.scene.camera import orbit_camera
from adept_core.scene.profile import Click, Profile, write_profile
from adept_core.stimuli.render import Renderer
from adept_core.stimuli.scene import Body, Look, Scene, Surface
from adept_core.stimuli.simulate import simulate

_LOST = 1.0  # units; an object with no belief this near counts as this far off
_CLIPS, _TESTS = 4, 2


class Filmed(NamedTuple):
    path: Path
    masks: list[list[Bools]]  # of each object, in each frame
    places: list[list[Floats]]


def _film(path: Path, seed: int) -> Filmed:
    rng = np.random.default_rng(seed)
    paint = {
        "colour": (0.52, 0.5, 0.44),
        "pattern": "scales",
        "pattern_scale": 1.2,
        "mottle": 1,
        "gloss": 0,
        "sheen": 0,
    }
    bodies = [
        Body.model_validate(
            {"name": shape, "shape": shape, "half_extents": (0.33,) * 3, "at": (rng.uniform(*lane), -2.2 * way)}
            | {"velocity": (0, way * rng.uniform(0.9, 1.3), 0), **paint}
        )
        for shape, lane, way in (("cylinder", (-2.6, -2), 1), ("sphere", (0.2, 0.8), -1))
    ]
    weave = Surface(pattern="weave", colours=((0.62, 0.6, 0.5), (0.3, 0.3, 0.26)), cell=0.5, angle_deg=30)
    scene = Scene(
        bodies=tuple(bodies), duration_s=3, look=Look(floor=weave, backdrop=weave, ambient=(0.9,) * 3, bounce=1)
    )
    renderer, encoder, filmed = Renderer(orbit_camera(), scene.look), Mp4Encoder(480, 320, 25), Filmed(path, [], [])
    for states in simulate(scene):
        encoder.add((picture := renderer.render(states)).rgb)
        filmed.masks.append([picture.ids == k for k in range(len(states))])
        filmed.places.append([state.position for state in states])
    encoder.save(path)
    return filmed


def _measure(tests: list[Filmed], profile: Path | None) -> str:
    overlaps, errors = [], []
    for filmed in tests:
        for result, masks, places in zip(analyze(filmed.path, profile=profile).frames, *filmed[1:], strict=True):
            found, true, seen = np.zeros((320, 480), np.uint8), np.any(masks, axis=0), result.observation
            for label, ring in seen.outlines:
                cv2.fillPoly(found, [ring.astype(np.int32)], (int(label in seen.detections["label"]),))
            overlaps.append((found & true).sum() / (found | true).sum())
            believed = result.belief.objects["position"][result.belief.objects["existence"] >= 0.5]
            errors += [np.linalg.norm(believed - place, axis=1).min(initial=_LOST) for place in places]
    return f"mask overlap {np.mean(overlaps):.3f}, mean position error {np.mean(errors):.3f}"


def _clicks(filmed: Filmed) -> Iterator[Click]:
    for frame in (5, 25, 45, 70):
        for mask in filmed.masks[frame]:
            v, u = np.argwhere(mask).mean(axis=0) / mask.shape
            yield Click(str(filmed.path), frame, u, v, "object")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    with tempfile.TemporaryDirectory() as folder:
        clips = [_film(Path(folder) / f"{k}.mp4", k) for k in range(_CLIPS + _TESTS)]
        tests, profile, paths = clips[_CLIPS:], Path(folder) / "adapted.profile", [clip.path for clip in clips[:_CLIPS]]
        print(f"Shipped weights: {_measure(tests, None)}", flush=True)
        runs = {"8 clicks": adapt_to_clicks(list(_clicks(clips[0])), SHIPPED_WEIGHTS)}
        for seed in range(parser.parse_args().seeds):
            runs[f"No labels, seed {seed}"] = adapt_to_laws(paths, SHIPPED_WEIGHTS, None, seed)
        for title, steps in runs.items():
            start, adapted = time.perf_counter(), deque(steps, 1)[0]
            assert isinstance(adapted, Adapted)
            write_profile(profile, Profile(), adapted.weights)
            print(f"{title}, {time.perf_counter() - start:.0f} s: {_measure(tests, profile)}", flush=True)


if __name__ == "__main__":
    main()
