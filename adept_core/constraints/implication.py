"""Two detectors that learn from the rule "A implies B" alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from adept_core.arrays import Floats, Image
from adept_core.clips.clip import IMAGE_SUFFIXES
from adept_core.clips.frames import read_image
from adept_core.constraints.trainer import Step, features, load_network, save_network, seeded, train
from adept_core.errors import InputError
from adept_core.files import write_table
from adept_core.perception.networks import Conv

SIDE, STEPS, GENERATED, GENERATED_TESTS = 56, 240, 2000, 128
SUFFIX = ".detectors"
MAX_IMAGES, _FEWEST_IMAGES = 100_000, 48
_HEADS, _BATCH, _RATE = 256, 64, 5e-3
_LIGHT_SD = 8  # levels
_WIDTH, _FAINT, _SHARPNESS, _SLOW = 64, 2.0, 25, 2.0
STARTS, _NEARLY_IDEAL = 4, -1.97  # the loss is −2.05 for sure detectors of three equally common states
_REGION = 1  # cells about A's place that B may not use
_LEAST_STATE_SHARE, _MOST_BROKEN = 0.08, 0.02


class Terms(NamedTuple):
    """The paper's additions to the rule. Turn one off to see what it is for."""

    reflection: bool = True
    spread: bool = True
    entropy: bool = True
    one_region: bool = True


ALL_TERMS = Terms()


def shrunk(rgb: Image) -> Image:
    """Less its local median: a background's brightness would give an implication of its own."""
    small = cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.addWeighted(small, 1, cv2.medianBlur(small, SIDE // 2 | 1), -1, 128))


def read_images(inputs: list[Path]) -> tuple[list[Path], Image]:
    files = [file for path in inputs for file in (sorted(path.rglob("[!.]*")) if path.is_dir() else [path])]
    files = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    if not 0 < len(files) <= MAX_IMAGES:
        raise InputError(f"{inputs[0]}: must hold 1 to {MAX_IMAGES:,} images, not {len(files):,}")
    return files, np.stack([shrunk(read_image(file)) for file in files])


class _Detectors(nn.Module):
    """Each head has a template for A and one for B, and finds the cell that is most like each."""

    def __init__(self, one_region: bool) -> None:
        super().__init__()
        self.features = nn.Sequential(Conv(3, 24, 4, 2), Conv(24, _WIDTH, 1), nn.AvgPool2d(8, 4, 2, False, False))
        self.templates = nn.Parameter(torch.zeros(2, _HEADS, _WIDTH))
        self.thresholds = nn.Parameter(torch.full((2, _HEADS, 1), 0.7))
        cells = torch.cartesian_prod(*[torch.arange(SIDE // 8)] * 2)
        self._near = ((cells[:, None] - cells).abs().amax(dim=2) <= _REGION) & one_region

    def _cells(self, pictures: Image) -> Tensor:
        """(N, cells, width) how each differs from the picture's usual cell; of unit length if it clearly does."""
        grey = pictures.mean(axis=3, keepdims=True, dtype=np.float32)
        vivid = 3 * pictures.astype(np.float32) - 2 * grey  # hue tells things apart better than lightness does
        cells = features(self.features, vivid).flatten(2).mT
        cells = cells - cells.median(dim=1, keepdim=True).values
        return cells / (cells.square().sum(dim=2, keepdim=True) + _FAINT**2).sqrt()

    @torch.no_grad()
    def start_from(self, pictures: Image, rng: Generator) -> None:
        """Each template begins as some striking cell, so that the heads try different pairs of things."""
        cells = self._cells(pictures[rng.integers(len(pictures), size=2 * _HEADS)]).flatten(0, 1)
        striking = cells[cells.norm(dim=1).argsort(descending=True)[: len(cells) // 20]]
        self.templates[:] = _SLOW * striking[rng.integers(len(striking), size=(2, _HEADS))]

    def forward(self, pictures: Image, heads: list[int]) -> tuple[Tensor, Tensor]:
        """(N, heads, 2) the chances of A and B, and (N, heads, 2) the cell that each is read from."""
        # Features that learned from all heads at once would draw them all into one false solution.
        with torch.set_grad_enabled(torch.is_grad_enabled() and len(heads) <= 2):
            cells = self._cells(pictures)
        likeness = functional.normalize(self.templates[:, heads], dim=2)[:, None] @ cells.mT
        first, second = _SHARPNESS * (likeness - self.thresholds[:, None, heads])
        (a, at_a), (anywhere, at_any) = first.max(dim=2), second.max(dim=2)
        elsewhere, at_other = second.masked_fill(self._near[at_a], -20).max(dim=2)
        claimed = a.sigmoid()
        b = claimed * elsewhere.sigmoid() + (1 - claimed) * anywhere.sigmoid()
        return torch.stack([claimed, b], dim=2), torch.stack([at_a, torch.where(a > 0, at_other, at_any)], dim=2)


def _losses(chances: Tensor, reflected: Tensor, terms: Terms) -> Tensor:
    a, b = chances.unbind(dim=2)
    states = torch.stack([a * b, (1 - a) * b, (1 - a) * (1 - b)]).mean(dim=1)
    return (
        3 * (a * (1 - b)).mean(dim=0)
        + terms.reflection * (chances - reflected).abs().mean(dim=(0, 2))
        - terms.spread * (chances.var(dim=0) + 1e-6).sqrt().mean(dim=1) * 2
        + terms.entropy * (states * (states + 1e-6).log()).sum(dim=0)
    )


@dataclass
class Detectors:
    network: _Detectors
    head: int

    @torch.inference_mode()
    def __call__(self, pictures: Image) -> tuple[Floats, Floats]:
        """(N, 2) the chances of A and B; (N, 2, 2) where each looks, as shares of the width and height."""
        parts = [self.network(pictures[k : k + 256], [self.head]) for k in range(0, len(pictures), 256)]
        chances, cells = (torch.cat(field)[:, 0].numpy() for field in zip(*parts, strict=True))
        return chances, (np.stack(np.divmod(cells, SIDE // 8)[::-1], axis=2) + 0.5) / (SIDE // 8)

    def check(self, pictures: Image) -> None:
        a, b = self(pictures)[0].T > 0.5
        if (a & ~b).mean() > _MOST_BROKEN or min((a & b).mean(), (b & ~a).mean(), (~b).mean()) < _LEAST_STATE_SHARE:
            raise InputError("no two things were found in these images of which one never comes without the other")

    def write(self, out: Path, names: list[str], pictures: Image) -> None:
        chances, places = self(pictures)
        rows = (
            (name, 0, int(a > 0.5) + int(b > 0.5), int(a > 0.5), int(b > 0.5), a, b, *place)
            for name, (a, b), place in zip(names, chances.tolist(), places.reshape(-1, 4).tolist(), strict=True)
        )
        columns = "clip frame value a b a_chance b_chance a_u a_v b_u b_v"
        write_table(out / "track.csv", columns.split(), rows)
        save_network(out / f"implication{SUFFIX}", self.network, {"head": self.head})

    @classmethod
    def load(cls, path: Path) -> Detectors:
        network = _Detectors(one_region=True)
        return cls(network, **load_network(path, network))


def _attempt(pictures: Image, seed: int, terms: Terms) -> Iterator[tuple[Step, Detectors]]:
    network = seeded(lambda: _Detectors(terms.one_region), seed)
    network.start_from(pictures, np.random.default_rng(seed))

    def head_losses(rng: Generator, heads: list[int]) -> Tensor:
        batch = pictures[rng.integers(len(pictures), size=_BATCH)]
        mirrored = np.flip(batch, ((1,), (2,), (1, 2))[rng.integers(3)])
        both = np.concatenate([batch, mirrored]) + rng.normal(0, _LIGHT_SD, (2 * _BATCH, 1, 1, 3)).astype(np.float32)
        chances, reflected = network(both, heads)[0].chunk(2)
        return _losses(chances, reflected, terms)

    for step in train(network, head_losses, _HEADS, STEPS, seed, _RATE):
        yield step, Detectors(network, step.head)


def learn_detectors(
    pictures: Image, seed: int = 0, terms: Terms = ALL_TERMS, starts: int = STARTS
) -> Iterator[tuple[Step, Detectors]]:
    """From (N, 56, 56, 3) shrunk pictures. Its last detectors are those of the start with the least loss."""
    if len(pictures) < _FEWEST_IMAGES:
        raise InputError(f"too few images: implication needs {_FEWEST_IMAGES} or more, and several hundred are better")
    ends = []
    for start in range(starts):
        for step, detectors in _attempt(pictures, seed * STARTS + start, terms):
            yield step._replace(share=(start + step.share) / (starts + 0.01)), detectors
        ends.append((step, detectors))
        if step.loss < _NEARLY_IDEAL:
            break
    yield min(ends, key=lambda end: end[0].loss)
