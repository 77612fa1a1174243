"""The trained networks, ready to run on one frame at a time, so that no result depends on batching."""

from functools import cache
from pathlib import Path

import numpy as np
import torch

from adept_core.arrays import Floats, Image
from adept_core.perception import derender
from adept_core.perception.networks import Derenderer, Segmenter, best_device, fast_dtype, load_for_inference
from adept_core.perception.segments import Segments, find_segments
from adept_core.scene.camera import Camera


def crops_to_tensor(crops: Image, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(crops).to(device).permute(0, 3, 1, 2).float() / 64 - 1


class TrainedSegmenter:
    def __init__(self, folder: Path) -> None:
        self._device = best_device()
        self._dtype = fast_dtype(self._device)
        network = load_for_inference(Segmenter(), folder)
        self._network = network.to(self._device, self._dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def __call__(self, rgb: Image) -> Segments:
        frame = torch.tensor(rgb[None], device=self._device).permute(0, 3, 1, 2).to(self._dtype)
        return find_segments(self._network(frame)[0].float().contiguous().cpu().numpy(), rgb)


class TrainedDerenderer:
    def __init__(self, folder: Path) -> None:
        self._device = best_device()
        self._network = load_for_inference(Derenderer(), folder).to(self._device)

    @torch.inference_mode()
    def __call__(self, rgb: Image, camera: Camera, segments: Segments, chosen: list[int]) -> Floats:
        """The network's output for each chosen segment."""
        if not chosen:
            return np.empty((0, 0))
        crops = np.stack([derender.crop(rgb, segments, i) for i in chosen])
        features = torch.from_numpy(np.stack([derender.features(camera, segments, i) for i in chosen]))
        return np.asarray(self._network(crops_to_tensor(crops, self._device), features.to(self._device)).cpu())


@cache
def load_networks(folder: Path) -> tuple[TrainedSegmenter, TrainedDerenderer]:
    return TrainedSegmenter(folder), TrainedDerenderer(folder)
