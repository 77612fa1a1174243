"""The optimisation loop that both networks share, with checkpoints to resume from."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load, save
from torch import Tensor, nn

from adept_core.errors import InputError
from adept_core.files import write_whole
from adept_core.perception.networks import best_device, fast_dtype, weights_path

_CHECKPOINT_EVERY_S = 60
_PEAK_RATE = 4e-3


def _save_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, done: tuple[int, int]) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    tensors["run/done"] = torch.tensor(done)
    write_whole(path, save({name: value.contiguous() for name, value in tensors.items()}))


def _restore(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, steps: int) -> int:
    """Returns the number of steps already taken."""
    groups: dict[str, dict[str, Tensor]] = {}
    for key, value in load(path.read_bytes()).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = value
    done, planned = groups.pop("run")["done"].tolist()
    if planned != steps:
        raise InputError(f"{path}: belongs to a run of {planned} steps, not {steps}; use another folder")
    network.load_state_dict(groups.pop("network"))
    parameters = list(network.parameters())
    for index, state in groups.items():
        like = parameters[int(index)]  # the fused optimiser needs moments laid out as their parameter is
        optimiser.state[like] = {
            name: torch.empty_like(like).copy_(value) if value.ndim else value.to(like.device)
            for name, value in state.items()
        }
    return int(done)


def optimise(
    network: nn.Module,
    batch_loss: Callable[[Generator, torch.device], Tensor],
    steps: int,
    seed: int,
    folder: Path,
    report: Callable[[int, float], None],
) -> None:
    """Train for `steps` steps in all, from the folder's checkpoint if it has one, and write the weights."""
    device = best_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, betas=(0.9, 0.98), fused=True)
    weights = weights_path(folder, network)
    checkpoint = weights.with_suffix(".checkpoint")
    done = _restore(checkpoint, network, optimiser, steps) if checkpoint.exists() else 0
    saved_at = time.monotonic()
    for step in range(done + 1, steps + 1):
        rate = min(1, 30 * step / steps) * (1 + math.cos(math.pi * (step - 1) / steps)) / 2
        optimiser.param_groups[0]["lr"] = _PEAK_RATE * rate
        with torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16):
            loss = batch_loss(np.random.default_rng((seed, step)), device)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        report(step, loss.item())
        if step == steps or time.monotonic() - saved_at > _CHECKPOINT_EVERY_S:
            _save_checkpoint(checkpoint, network, optimiser, (step, steps))
            saved_at = time.monotonic()
    write_whole(weights, save({name: value.contiguous() for name, value in network.state_dict().items()}))
