"""A network that maps one frame to a place: the mean of where it looks."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from adept_core.arrays import Floats, Image
from adept_core.clips.frames import Frame, read_frames, resized
from adept_core.constraints.laws import FREE_FALL, LAWS, Parameters
from adept_core.constraints.trainer import features, load_network, save_network
from adept_core.errors import InputError
from adept_core.perception.networks import Conv
from adept_core.scene.belief import Prediction

PIXELS, HEADS = 160 * 96, 16
_CHUNK, _REMEMBERED = 64, 128


def shrunk(frame: Frame) -> Image:
    return resized(frame, PIXELS, 4)


class Looker(nn.Module):
    """It sees only a small patch at each place, so it cannot learn a clip by heart."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(Conv(3, 16, 4, 2), Conv(16, 16, 4, 2), Conv(16, 32), Conv(32, 32, 1))
        self.heads = nn.Conv2d(32, HEADS, 1, bias=False)

    def forward(self, frames: Image, heads: list[int]) -> tuple[Tensor, Tensor]:
        """From (N, H, W, 3) to (N, heads, 2) x and height from the middle, and (N, heads, H/4, W/4) attention."""
        logits = self.heads(features(self.features, frames))[:, heads]
        attention = (4 * logits).flatten(2).softmax(dim=2).view_as(logits)
        rows, columns = logits.shape[2:]
        x, down = ((torch.arange(n) + (1 - n) / 2) / (rows * columns) ** 0.5 for n in (columns, rows))
        return torch.stack([attention.sum(dim=2) @ x, attention.sum(dim=3) @ -down], dim=2), attention


class Followed(NamedTuple):
    """One clip's track."""

    time_s: Floats
    places: Floats  # (frames, 2) x and height from the middle, in units of the frame's mean side
    size: tuple[int, int]  # of the clip's frames

    @property
    def pixels(self) -> Floats:
        """(frames, 2) u and v in the clip's own frames."""
        return np.asarray(np.divide(self.size, 2) + self.places * (1, -1) * np.sqrt(np.prod(self.size)))


@dataclass
class Tracker:
    network: Looker
    head: int
    law: str
    axis: int
    parameters: Parameters  # lengths are in units of the frame's mean side

    @torch.inference_mode()
    def look(self, frames: Image) -> tuple[Floats, Floats]:
        """The places in (N, H, W, 3) shrunk frames, and where the network looks."""
        parts = [self.network(frames[k : k + _CHUNK], [self.head]) for k in range(0, len(frames), _CHUNK)]
        places, attention = (torch.cat(field)[:, 0].numpy() for field in zip(*parts, strict=True))
        return places.astype(float), attention

    def follow(self, clip: Path, fps: float | None = None) -> Followed:
        found = [
            (f.time_s, self.look(shrunk(f)[None])[0][0], f.source_size) for f in read_frames(clip, fps, 4 * PIXELS)
        ]
        time_s, places, sizes = zip(*found, strict=True)
        return Followed(np.array(time_s), np.array(places), sizes[0])

    def save(self, path: Path) -> None:
        about = {"head": self.head, "law": self.law, "axis": self.axis, "parameters": self.parameters}
        save_network(path, self.network, about)

    @classmethod
    def load(cls, path: Path) -> Tracker:
        network = Looker()
        return cls(network, **load_network(path, network))

    def residuals(self) -> Residuals:
        if self.law not in LAWS:
            raise InputError(f"only trackers of {' and '.join(LAWS)} give a trace, not one of {self.law}")
        return Residuals(self)


class Residuals:
    """A surprise model: how far each frame's value is from what the law foresaw, in hundredths of the mean side."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self._law = tracker, LAWS[tracker.law]
        self._past: deque[Floats] = deque(maxlen=_REMEMBERED)

    def __call__(self, frame: Frame) -> Prediction:
        (place,), (attention,) = self._tracker.look(shrunk(frame)[None])
        self._past.append(np.r_[frame.time_s, place])
        law, past, residual = self._law, np.array(self._past), 0.0
        if law.foresee and len(past) >= FREE_FALL.frames and frame.time_s >= law.step_s * 4:
            residual = abs(law.foresee(past[:, 0], past[:, 1:], self._tracker.parameters) - place[law.axis])
        return Prediction(100 * float(residual), attention / attention.max())
