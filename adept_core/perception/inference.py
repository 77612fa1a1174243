"""The trained networks, ready to run on one frame at a time, so that no result depends on batching."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from adept_core.arrays import Floats, Image, Records
from adept_core.perception import derender
from adept_core.perception.fusing import for_inference
from adept_core.perception.networks import (
    Derenderer,
    Segmenter,
    best_device,
    channels_first,
    fast_dtype,
    load_weights,
    segmenter_inputs,
)
from adept_core.perception.segments import Segments, find_segments
from adept_core.scene.camera import Camera


def crops_to_tensor(crops: torch.Tensor, device: torch.device) -> torch.Tensor:
    return channels_first(crops, device, torch.float32) / 64 - 1


class TrainedSegmenter:
    def __init__(
        self, folder: Path, adapted: Mapping[str, Records] | None = None, device: torch.device | None = None
    ) -> None:
        self._device = device or best_device()
        self._dtype = fast_dtype(self._device)
        self._network = for_inference(load_weights(Segmenter(), folder, adapted), self._device, self._dtype)

    @torch.inference_mode()
    def logits(self, rgb: Image, change: Floats) -> Floats:
        """(5, rows, columns). `change` is the frame at half its size, less the running background."""
        inputs = (torch.from_numpy(planes[None]) for planes in segmenter_inputs(rgb, change))
        logits = self._network(*(channels_first(planes, self._device, self._dtype) for planes in inputs))[0]
        return np.asarray(logits.float().contiguous().cpu())

    def __call__(self, rgb: Image, small: Image, change: Floats) -> Segments:
        return find_segments(self.logits(rgb, change), small)


class TrainedDerenderer:
    def __init__(self, folder: Path) -> None:
        self._device = best_device()
        self._network = for_inference(load_weights(Derenderer(), folder), self._device, torch.float32)

    @torch.inference_mode()
    def __call__(self, rgb: Image, camera: Camera, segments: Segments, chosen: list[int]) -> Floats:
        """The network's output for each chosen segment."""
        if not chosen:
            return np.empty((0, 0))
        crops = torch.from_numpy(np.stack([derender.crop(rgb, segments, i) for i in chosen]))
        features = torch.from_numpy(np.stack([derender.features(camera, segments, i) for i in chosen]))
        return np.asarray(self._network(crops_to_tensor(crops, self._device), features.to(self._device)).cpu())
