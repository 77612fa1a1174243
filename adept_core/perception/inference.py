"""The trained networks, from pictures to what they make of them."""

from pathlib import Path

import numpy as np

from adept_core.arrays import Floats, Image
from adept_core.perception import derender
from adept_core.perception.engines import Adapted, load_engine
from adept_core.perception.formats import derenderer_input, segmenter_input
from adept_core.perception.segments import Segments, find_segments
from adept_core.scene.camera import Camera


class TrainedSegmenter:
    def __init__(self, folder: Path, adapted: Adapted = None, use_gpu: bool = True) -> None:
        self._engine = load_engine("Segmenter", folder, adapted, use_gpu)

    def logits(self, rgb: Image, change: Floats) -> Floats:
        """(5, rows, columns). `change` is the frame at half its size, less the running background."""
        rows, columns, _ = change.shape
        return np.ascontiguousarray(self._engine(segmenter_input(rgb, change))[:, :rows, :columns])

    def __call__(self, rgb: Image, small: Image, change: Floats) -> Segments:
        return find_segments(self.logits(rgb, change), small)


class TrainedDerenderer:
    def __init__(self, folder: Path) -> None:
        self._engine = load_engine("Derenderer", folder)

    def __call__(self, rgb: Image, camera: Camera, segments: Segments, chosen: list[int]) -> list[Floats]:
        """The network's output for each chosen segment."""
        return [
            self._engine(derenderer_input(derender.crop(rgb, segments, i)), derender.features(camera, segments, i))
            for i in chosen
        ]
