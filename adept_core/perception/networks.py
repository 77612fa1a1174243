"""The segmenter and the derenderer."""

from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from adept_core.errors import InputError

CLASSES = 4  # stage, object, screen, wall; one more output channel marks where two bodies touch
CELL = 2  # pixels of a frame to a cell of the segmenter's output
_COARSEST = 32

CROP_SIZE, CROP_CHANNELS, CROP_FEATURES = 32, 6, 8
ATTRIBUTES = 9  # see `derender.py`


class _Conv(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        conv = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Segmenter(nn.Module):
    """A U-Net that does nearly all its work at a quarter of the frame's size or less."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(_Conv(3, 32, 4, 4), _Conv(32, 32)),
                nn.Sequential(_Conv(32, 48, 2, 2), _Conv(48, 48)),
                nn.Sequential(_Conv(48, 64, 3, 2), _Conv(64, 64)),
                nn.Sequential(_Conv(64, 96, 3, 2), _Conv(96, 96), _Conv(96, 96)),
            ]
        )
        self.narrow = nn.ModuleList([_Conv(96, 64, 1), _Conv(64, 48, 1), _Conv(48, 32, 1)])
        self.up = nn.ModuleList([_Conv(64, 64), _Conv(48, 48), _Conv(32, 32)])
        self.head = nn.Conv2d(32, (CLASSES + 1) * 4, 1)

    def forward(self, frames: Tensor) -> Tensor:
        """(B, 3, H, W) RGB in 0 to 255, to (B, 5, H/2, W/2) logits."""
        height, width = frames.shape[2:]
        x = (frames - 115) / 50
        if height % _COARSEST or width % _COARSEST:
            x = functional.pad(x, (0, -width % _COARSEST, 0, -height % _COARSEST), mode="replicate")
        skips = []
        for stage in self.down:
            x = stage(x)
            skips.append(x)
        for narrow, up, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            x = up(functional.interpolate(narrow(x), scale_factor=2) + skip)
        return functional.pixel_shuffle(self.head(x), 2)[:, :, : height // CELL, : width // CELL]


class Derenderer(nn.Module):
    """Reads the surroundings of one segment, and says what whole body it belongs to."""

    def __init__(self) -> None:
        super().__init__()
        self.eye = nn.Sequential(
            _Conv(CROP_CHANNELS, 32, 4, 2), _Conv(32, 48, 3, 2), _Conv(48, 48), _Conv(48, 64, 3, 2), nn.Flatten()
        )
        self.sight = nn.Linear(64 * (CROP_SIZE // 8) ** 2, 160)
        self.place = nn.Linear(CROP_FEATURES, 160)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(160, 160), nn.ReLU(), nn.Linear(160, 2 * ATTRIBUTES + 2))

    def forward(self, crops: Tensor, features: Tensor) -> Tensor:
        """(B, 20): the attributes, their log deviations, and the logits of being airborne and being real."""
        hidden = self.sight(self.eye(crops)) + self.place(features)
        with torch.autocast(hidden.device.type, enabled=False):
            out: Tensor = self.head(hidden.float())
        return out


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor has instructions for it; elsewhere it is slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float32
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


Network = TypeVar("Network", Segmenter, Derenderer)


def weights_path(folder: Path, network: nn.Module) -> Path:
    return folder / f"{type(network).__name__.lower()}.safetensors"


def load_for_inference(network: Network, folder: Path) -> Network:
    """Load a network's weights from a folder, and fold its batch norms into its convolutions."""
    path = weights_path(folder, network)
    try:
        network.load_state_dict(load(path.read_bytes()))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise InputError(f"{path}: not weights that `adept train` made ({error})") from error
    network.eval().requires_grad_(False)
    for block in list(network.modules()):
        if isinstance(block, _Conv):
            conv, norm = block[0], block[1]
            assert isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
            block[0], block[1] = fuse_conv_bn_eval(conv, norm), nn.Identity()
    return network
