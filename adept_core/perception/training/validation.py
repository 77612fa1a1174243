"""How well trained weights do on single generated frames that training has not seen."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from adept_core.perception import derender
from adept_core.perception.background import halved
from adept_core.perception.formats import CELL
from adept_core.perception.inference import TrainedDerenderer, TrainedSegmenter
from adept_core.perception.segments import OBJECT
from adept_core.perception.training.derenderer_task import owners
from adept_core.perception.training.samples import Sample, partly_absorbed

_LEAST_CELLS = 25
_FOUND_OVERLAP = 0.5


def validate(folder: Path, samples: Iterable[Sample]) -> dict[str, float]:
    """Bodies with 100 pixels or more in view count; one is found if a segment overlaps it by half."""
    segmenter, derenderer = TrainedSegmenter(folder), TrainedDerenderer(folder)
    seen: dict[str, list[float]] = defaultdict(list)
    rng = np.random.default_rng(0)
    for sample in samples:
        rgb, bodies = sample.decode()
        segments = segmenter(rgb, small := halved(rgb), partly_absorbed(small, sample.background(), rng))
        owner = np.array(list(owners(segments, bodies)), int)
        seen["mean_false_segments"].append(int(np.sum((owner < 0) & (segments.cells >= _LEAST_CELLS))))
        for body, truth in enumerate(sample.truth):
            mask = bodies[::CELL, ::CELL] == body + 1
            if mask.sum() < _LEAST_CELLS:
                continue
            parts = {int(i): segments.index == i for i in np.flatnonzero(owner == body)}
            overlaps = {i: (mask & part).sum() / (mask | part).sum() for i, part in parts.items()}
            overlap, name = (max(overlaps.values(), default=0.0), "object" if truth["kind"] == OBJECT else "occluder")
            seen[f"mean_{name}_overlap"].append(overlap)
            seen[f"mean_{name}_found"].append(overlap >= _FOUND_OVERLAP)
            if overlap >= _FOUND_OVERLAP and name == "object" and truth["box"].any():
                segment = max(overlaps, key=overlaps.__getitem__)
                output = derenderer(rgb, sample.camera, segments, [segment])[0]
                error = derender.detection(output, segments, segment)["box"] - truth["box"]
                seen["median_edge_error_px"].extend(np.abs(error))
    return {
        name: round(float((np.mean if "mean" in name else np.median)(values)), 3)
        for name, values in sorted(seen.items())
    }
