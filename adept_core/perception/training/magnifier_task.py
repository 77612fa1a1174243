"""What the magnifier is trained on, and its loss."""

from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from adept_core.arrays import Floats, Image
from adept_core.kernels import kernel
from adept_core.perception.formats import (
    CLOSE_UP_SIZE,
    IS_MIDDLE,
    IS_OBJECT,
    MIDDLE_SD,
    TO_MIDDLE,
    WAY_UNIT,
    magnifier_input,
)
from adept_core.perception.networks import Magnifier
from adept_core.perception.training.close_ups import close_ups
from adept_core.perception.training.loop import Task
from adept_core.perception.training.samples import Sample

_FRAMES_PER_FRAME, _FROM_A_FRAME = 2, 4  # for each frame in a batch of the segmenter's
_LEAST_CELLS, _USUAL_CELLS = 3, 80
_WEIGHT = 4


@kernel
def _target(objects: Image) -> Floats:
    """(5, 32, 32): what the network should give, as chances; and the weight of each cell's way to its middle."""
    target, sums = np.zeros((5, CLOSE_UP_SIZE, CLOSE_UP_SIZE), np.float32), np.zeros((int(objects.max()) + 1, 3))
    for row in range(len(objects)):
        for column in range(len(objects)):
            sums[objects[row, column], 0] += 1 / 4
            sums[objects[row, column], 1] += (column - 0.5) / 8
            sums[objects[row, column], 2] += (row - 0.5) / 8
    for v in range(CLOSE_UP_SIZE):
        for u in range(CLOSE_UP_SIZE):
            block = objects[2 * v : 2 * v + 2, 2 * u : 2 * u + 2]
            for body in range(1, len(sums)):
                cells = sums[body, 0]
                if not cells:
                    continue
                across, down, share = sums[body, 1] / cells - u, sums[body, 2] / cells - v, 0.0
                for other in block.flat:
                    share += (other == body) / 4
                target[IS_OBJECT, v, u] += share
                bell = np.exp(-(across**2 + down**2) / (2 * MIDDLE_SD**2)) * (cells >= _LEAST_CELLS)
                target[IS_MIDDLE, v, u] = max(bell, target[IS_MIDDLE, v, u])
                if share > 0.5:
                    target[2, v, u], target[3, v, u] = across / WAY_UNIT, down / WAY_UNIT
                    target[_WEIGHT, v, u] = min(3, (_USUAL_CELLS / cells) ** 0.5)
    return target


def _draw(samples: list[Sample], frames: int, rng: Generator) -> tuple[Tensor, ...]:
    drawn = (one for i in rng.integers(len(samples), size=frames) for one in close_ups(samples[i], _FROM_A_FRAME, rng))
    batch = ((magnifier_input(rgb, change), _target(objects)) for rgb, change, objects in drawn)
    return tuple(torch.from_numpy(np.stack(field)) for field in zip(*batch, strict=True))


def _loss(network: Magnifier, batch: tuple[Tensor, ...], device: torch.device) -> Tensor:
    inputs, target = (field.to(device, non_blocking=True) for field in batch)
    output = network(inputs.contiguous(memory_format=torch.channels_last)).float()
    cover, middle = (
        functional.binary_cross_entropy_with_logits(output[:, k], target[:, k]) for k in (IS_OBJECT, IS_MIDDLE)
    )
    ways = ((output[:, TO_MIDDLE] - target[:, TO_MIDDLE]).abs().sum(dim=1) * target[:, _WEIGHT]).mean()
    return torch.as_tensor(10 * (cover + 6 * middle + ways))


def task(network: Magnifier, samples: list[Sample], batch: int) -> Task:
    return Task(partial(_loss, network), partial(_draw, samples, batch * _FRAMES_PER_FRAME))
