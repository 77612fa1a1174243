"""The trainer that all laws share.

A law has false solutions, and one start often ends in one. So a network has many heads, which start differently and
share its features. The worse half by the law's own loss is dropped again and again, until one head is left.
"""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from adept_core.arrays import Floats, Image
from adept_core.errors import InputError
from adept_core.files import write_whole
from adept_core.perception.networks import fast_dtype

_CULL_FROM, _CULL_UNTIL = 0.3, 0.7  # shares of the training
_MEMORY = 0.95
HeadLosses = Callable[[Generator, list[int]], Tensor]  # for one batch, the loss of each of the given heads


class Step(NamedTuple):
    share: float  # of the training that is done
    loss: float  # of the best head, smoothed
    head: int


def seeded[Network: nn.Module](make: Callable[[], Network], seed: int) -> Network:
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        return make().to(memory_format=torch.channels_last)


def features(layers: nn.Module, pictures: Image | Floats) -> Tensor:
    """Of (N, H, W, 3) RGB. They are worked out in bfloat16 where that is faster."""
    with torch.autocast("cpu", torch.bfloat16, enabled=fast_dtype(torch.device("cpu")) == torch.bfloat16):
        found: Tensor = layers(torch.from_numpy(pictures).permute(0, 3, 1, 2) / 64 - 2)
    return found.float()


def train(
    network: nn.Module, head_losses: HeadLosses, heads: int, steps: int, seed: int, rate: float
) -> Iterator[Step]:
    rng, alive, running = np.random.default_rng(seed), list(range(heads)), np.zeros(heads)
    optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.99), weight_decay=0.02, fused=True)
    for step in range(1, steps + 1):
        optimiser.param_groups[0]["lr"] = rate * min(1, step / 10, 3 * (1 - (step - 1) / steps))
        network.train()
        losses = head_losses(rng, alive)
        optimiser.zero_grad()
        torch.autograd.backward(losses.mean())
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        running[alive] += max(1 - _MEMORY, 1 / step) * (losses.detach().numpy() - running[alive])
        culled = min(max((step / steps - _CULL_FROM) / (_CULL_UNTIL - _CULL_FROM), 0), 1)
        alive = sorted(alive, key=running.__getitem__)[: max(1, heads >> math.floor(culled * math.log2(heads)))]
        network.eval()
        yield Step(step / steps, float(running[alive[0]]), alive[0])


def save_network(path: Path, network: nn.Module, about: dict[str, Any]) -> None:
    weights = {name: value.contiguous() for name, value in network.state_dict().items()}
    write_whole(path, save(weights, {"version": "1", "about": json.dumps(about)}))


def load_network(path: Path, network: nn.Module) -> dict[str, Any]:
    """Returns what was saved about it."""
    try:
        with safe_open(path, "pt") as file:
            if file.metadata()["version"] != "1":
                raise InputError(f"{path}: a later release of ADEPT Studio wrote it; update this one")
            network.eval().load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
            return dict(json.loads(file.metadata()["about"]))
    except (OSError, SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: not a file that `adept learn` saved") from error
