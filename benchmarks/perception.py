"""Beliefs against true states: python -m benchmarks.perception FOLDER ..."""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from adept_core import analyze
from adept_core.analysis.oracle import true_views
from adept_core.clips.clip import find_clips
from adept_core.clips.truth import read_truth
from adept_core.parallel import run_jobs
from adept_core.scene import cuboid

_PLAIN_VIEW = 0.95  # of an object's box is in the frame with nothing in front
_FOUND_WITHIN = 0.5  # units


def measure(clip: Path) -> dict[str, list[float]]:
    truth, errors = read_truth(clip), defaultdict[str, list[float]](list)
    if truth is None:
        return errors
    results = analyze(clip).frames
    errors["pitch error (degrees)"].append(abs(results[0].belief.camera.pitch_deg - truth.camera.camera_theta))
    for result in results:
        belief, bodies = result.belief, truth.bodies(result.frame)
        seen = belief.objects[(belief.objects["existence"] >= 0.5) & (belief.objects["visible"] >= 0.5)]
        for view in true_views(truth.view(*belief.camera[:2]), bodies):
            if view.share >= _PLAIN_VIEW:
                error = np.linalg.norm(seen["position"] - view.body.location, axis=1).min(initial=np.inf)
                errors["objects found"].append(float(error <= _FOUND_WITHIN))
                errors["position error"].append(float(error))
        for body in bodies:
            if body.type == "Occluder":
                shapes = belief.occluders["cuboid"]
                gaps = [np.linalg.norm(np.subtract(cuboid.centre(shape), body.location)) for shape in shapes]
                turn = np.degrees(shapes[np.argmin(gaps), cuboid.TILT] - body.rotation[1]) if gaps else 90
                errors["screen angle error (degrees)"].append(abs((turn + 90) % 180 - 90))
    return errors


def main() -> None:
    for folder in map(Path, sys.argv[1:]):
        pooled = defaultdict[str, list[float]](list)
        for _, errors in run_jobs(measure, [(clip,) for clip in find_clips([folder])]):
            for name, values in errors.items():
                pooled[name] += values
        print(folder.name)
        for name, values in sorted(pooled.items()):
            median, high = np.percentile(values, (50, 95), method="nearest")
            figure = f"{np.mean(values):.1%}" if "found" in name else f"median {median:.3f}, 95th percentile {high:.3f}"
            print(f"  {name}: {figure} (n = {len(values)})")


if __name__ == "__main__":
    main()
