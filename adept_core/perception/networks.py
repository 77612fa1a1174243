"""The segmenter, the magnifier and the derenderer."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor, nn
from torch.nn import functional

from adept_core.arrays import Records
from adept_core.errors import InputError
from adept_core.perception.formats import (
    ATTRIBUTES,
    CLASSES,
    CLOSE_UP_CHANNELS,
    CROP_CHANNELS,
    CROP_FEATURES,
    CROP_SIZE,
    weights_file,
)


class Conv(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        conv = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _down_and_up(x: Tensor, down: nn.ModuleList, narrow: nn.ModuleList, up: nn.ModuleList) -> Tensor:
    skips = []
    for stage in down:
        x = stage(x)
        skips.append(x)
    for narrowed, widened, skip in zip(narrow, up, skips[-2::-1], strict=True):
        x = widened(functional.interpolate(narrowed(x), scale_factor=2).add_(skip))
    return x


class Segmenter(nn.Module):
    """A U-Net that does nearly all its work at a quarter of the frame's size or less."""

    def __init__(self) -> None:
        super().__init__()
        self.look, self.motion = nn.Conv2d(3, 32, 4, 4, bias=False), nn.Conv2d(4, 32, 2, 2, bias=False)
        self.stem: Callable[[Tensor], Tensor] = lambda blocks: functional.conv2d(blocks, self.stem_weight())
        self.down = nn.ModuleList(
            [
                nn.Sequential(nn.BatchNorm2d(32), nn.ReLU(inplace=True), Conv(32, 32)),
                nn.Sequential(Conv(32, 64, 2, 2), Conv(64, 64)),
                nn.Sequential(Conv(64, 80, 3, 2), Conv(80, 80), Conv(80, 80)),
                nn.Sequential(Conv(80, 112, 3, 2), Conv(112, 112), Conv(112, 112)),
            ]
        )
        self.narrow = nn.ModuleList([Conv(112, 80, 1), Conv(80, 64, 1), Conv(64, 32, 1)])
        self.up = nn.ModuleList([Conv(80, 80), Conv(64, 64), Conv(32, 32)])
        self.head = nn.Conv2d(32, (CLASSES + 1) * 4, 1)

    def stem_weight(self) -> Tensor:
        """Its two first convolutions as one that reads blocks, which is twice as quick."""
        return torch.cat([self.look.weight.flatten(1), self.motion.weight.flatten(1)], dim=1)[..., None, None]

    def forward(self, blocks: Tensor) -> Tensor:
        """From what `segmenter_input` makes to (B, 5, H/2, W/2) logits."""
        return functional.pixel_shuffle(self.head(_down_and_up(self.stem(blocks), self.down, self.narrow, self.up)), 2)


class Magnifier(nn.Module):
    """A U-Net for close-ups, in which all objects have much the same size. It tells one from the next."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(Conv(CLOSE_UP_CHANNELS, 48, 4, 2), Conv(48, 48)),
                nn.Sequential(Conv(48, 80, 3, 2), Conv(80, 80)),
                nn.Sequential(Conv(80, 128, 3, 2), Conv(128, 128), Conv(128, 128)),
            ]
        )
        self.narrow = nn.ModuleList([Conv(128, 80, 1), Conv(80, 48, 1)])
        self.up = nn.ModuleList([Conv(80, 80), Conv(48, 48)])
        self.head = nn.Conv2d(48, 4 * 4, 1)

    def forward(self, close_ups: Tensor) -> Tensor:
        """From what `magnifier_input` makes to (B, 4, 32, 32), as `formats` lays it out."""
        return functional.pixel_shuffle(self.head(_down_and_up(close_ups, self.down, self.narrow, self.up)), 2)


class Derenderer(nn.Module):
    """Reads the surroundings of one segment, and says what whole body it belongs to."""

    def __init__(self) -> None:
        super().__init__()
        self.eye = nn.Sequential(
            Conv(CROP_CHANNELS, 32, 4, 2), Conv(32, 48, 3, 2), Conv(48, 48), Conv(48, 64, 3, 2), nn.Flatten()
        )
        self.sight = nn.Linear(64 * (CROP_SIZE // 8) ** 2, 160)
        self.place = nn.Linear(CROP_FEATURES, 160)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(160, 160), nn.ReLU(), nn.Linear(160, 2 * ATTRIBUTES + 2))

    def forward(self, crops: Tensor, features: Tensor) -> Tensor:
        """(B, 20): the attributes, their log deviations, and the logits of being airborne and being real."""
        hidden = self.sight(self.eye(crops)) + self.place(features)
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            out: Tensor = self.head(hidden.float())
        return out


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor has instructions for it; elsewhere it is slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float32
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def weights_path(folder: Path, network: nn.Module) -> Path:
    return weights_file(folder, type(network).__name__)


def load_weights[Network: nn.Module](
    network: Network, folder: Path, adapted: Mapping[str, Records] | None = None
) -> Network:
    """From a folder, unless a profile's adapted ones are given."""
    path = weights_path(folder, network)
    try:
        network.load_state_dict(
            {k: torch.tensor(v) for k, v in adapted.items()} if adapted else load(path.read_bytes())
        )
    except (OSError, SafetensorError, RuntimeError) as error:
        source = "the profile" if adapted else path
        raise InputError(f"{source}: does not have weights that this release can use") from error
    return network
