"""Following detections from one frame to the next, to name them and to tell bodies from phantoms."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from adept_core.arrays import Bools, Floats, Records
from adept_core.perception.segments import SAME_PAINT
from adept_core.scene.boxes import area, shared, sides

_MEMORY_S = 0.4
_REAL_MEMORY_FRAMES, _TRAVEL_ODDS = 6, 4.0
_FOLLOWED_FRAMES, _BESIDE_SHARE = 3, 0.5
_MOST_MISFIT = 1.0  # the mean distance between two boxes' edges, over the detection's size


class _Trail(NamedTuple):
    time_s: float
    box: Floats
    tint: Floats
    first_box: Floats
    velocity: Floats  # of the box's middle, in pixels a second
    frames: int = 0
    real: float = 0.0  # the running mean of its log odds

    def misfit(self, detection: Records, time_s: float) -> float:
        box, paint = detection["box"], np.linalg.norm(self.tint - detection["tint"]) / (2 * SAME_PAINT)
        expected = self.box + np.tile(self.velocity, 2) * (time_s - self.time_s)
        misfit = np.abs(expected - box).mean() / sides(box).mean()
        return float(misfit + paint / 2) if misfit < _MOST_MISFIT and paint < 1 else np.inf

    def extended(self, detection: Records, time_s: float) -> _Trail:
        box = detection["box"].copy()
        step = (box - self.box).reshape(2, 2).mean(axis=0) / max(time_s - self.time_s, 1e-6)
        real = self.real + (detection["real"] - self.real) / min(self.frames + 1, _REAL_MEMORY_FRAMES)
        velocity = (self.velocity + step) / 2
        return _Trail(time_s, box, detection["tint"].copy(), self.first_box, velocity, self.frames + 1, real)


class Labeller:
    def __init__(self, new_label: Callable[[], int]) -> None:
        self._new_label = new_label
        self._trails: dict[int, _Trail] = {}

    def _match(self, detections: Records, time_s: float) -> dict[int, int]:
        """The labels of those that are like one of a moment ago. The best fits choose first."""
        trails = self._trails = {k: trail for k, trail in self._trails.items() if time_s - trail.time_s < _MEMORY_S}
        pairs = [(trails[k].misfit(found, time_s), j, k) for j, found in enumerate(detections) for k in trails]
        labels: dict[int, int] = {}
        for misfit, j, label in sorted(pairs):
            if misfit < np.inf and j not in labels and label not in labels.values():
                labels[j] = label
        return labels

    def known_apart(self, detections: Records, time_s: float) -> Bools:
        """(N, N) pairs whose past shows them to be two objects, and not the parts of one.

        Each has been followed for a while, or one has and the other has come whole beside it.
        """
        followed, boxes = np.zeros(len(detections), bool), detections["seen_box"]
        earlier = np.zeros_like(boxes)
        for j, label in self._match(detections, time_s).items():
            followed[j], earlier[j] = self._trails[label].frames >= _FOLLOWED_FRAMES, self._trails[label].box
        beside = (shared(earlier, boxes) < _BESIDE_SHARE * area(boxes)) & (area(earlier)[:, None] < area(boxes))
        apart = followed[:, None] & (followed | beside)
        return np.asarray(apart | apart.T)

    def __call__(self, detections: Records, time_s: float) -> None:
        """Give each detection its label, or a new one."""
        labels, trails = self._match(detections, time_s), self._trails
        for j, detection in enumerate(detections):
            box, label = detection["box"].copy(), labels[j] if j in labels else self._new_label()
            trail = trails.get(label) or _Trail(time_s, box, detection["tint"], box, np.zeros(2))
            trails[label] = longer = trail.extended(detection, time_s)
            # A phantom flickers or swells where it is. It seldom carries both of its sides along.
            travel = np.abs(box - trail.first_box).reshape(2, 2).min(axis=0).max() / sides(box).mean()
            detection["label"] = label
            detection["real"] = max(longer.real, detection["real"]) + _TRAVEL_ODDS * min(1, travel, trail.frames / 2)
