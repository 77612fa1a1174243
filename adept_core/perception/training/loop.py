"""The optimisation loop that both networks share, with checkpoints to resume from."""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.utils.data import DataLoader

from adept_core.errors import InputError
from adept_core.files import write_whole
from adept_core.parallel import use_one_thread, workers_for
from adept_core.perception.networks import best_device, fast_dtype, weights_path
from adept_core.perception.training.optimiser import Optimiser

_CHECKPOINT_EVERY_S = 60
_PEAK_RATE = 3e-3


class Task(NamedTuple):
    """`loss` is given what `draw` makes of a step's random generator, or without `draw` the generator itself."""

    loss: Callable[[Any, torch.device], Tensor]
    draw: Callable[[Generator], tuple[Tensor, ...]] | None = None


def _save_checkpoint(path: Path, network: nn.Module, optimiser: Optimiser, done: tuple[int, int]) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for k, part in enumerate(optimiser.parts):
        for index, state in part.state_dict()["state"].items():
            tensors |= {f"{k}.{index}/{name}": value for name, value in state.items()}
    tensors["run/done"] = torch.tensor(done)
    write_whole(path, save({name: value.contiguous() for name, value in tensors.items()}))


def _restore(path: Path, network: nn.Module, optimiser: Optimiser, steps: int) -> int:
    """Returns the number of steps already taken."""
    groups: dict[str, dict[str, Tensor]] = {}
    for key, value in load(path.read_bytes()).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = value
    done, planned = groups.pop("run")["done"].tolist()
    if planned != steps:
        raise InputError(f"{path}: belongs to a run of {planned} steps, not {steps}; use another folder")
    network.load_state_dict(groups.pop("network"))
    for group, state in groups.items():
        k, index = map(int, group.split("."))
        like = optimiser.parts[k].param_groups[0]["params"][index]
        optimiser.parts[k].state[like] = {  # the fused optimiser needs moments laid out as their parameter is
            name: torch.empty_like(like).copy_(value) if value.ndim else value.to(like.device)
            for name, value in state.items()
        }
    return int(done)


def _batches(task: Task, seed: int, steps: range, device: torch.device) -> Iterator[Any]:
    """To keep a GPU busy, other cores draw ahead. Only on Linux can they share the frames by forking."""

    def batch(step: Any) -> Any:
        rng = np.random.default_rng((seed, step))
        return task.draw(rng) if task.draw else rng

    if task.draw is None or device.type == "cpu" or sys.platform != "linux":
        return map(batch, steps)
    use_one_thread()
    loader: DataLoader[int] = DataLoader(
        steps,  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=batch,
        num_workers=max(1, workers_for(None, len(steps)) - 1),
        multiprocessing_context="fork",
        pin_memory=True,
    )
    return iter(loader)


def descend(
    network: nn.Module,
    task: Task,
    steps: int,
    seed: int,
    rates: tuple[float, float],
    checkpoint: Path | None = None,
) -> Iterator[tuple[int, float]]:
    """Train for `steps` steps in all, from the checkpoint if there is one. Yields each step's number and loss.

    After a short warm-up, the learning rate falls evenly from the first of `rates` to the second.
    """
    device = best_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = Optimiser(network)
    done = _restore(checkpoint, network, optimiser, steps) if checkpoint and checkpoint.exists() else 0
    saved_at, left = time.monotonic(), range(done + 1, steps + 1)
    for step, batch in zip(left, _batches(task, seed, left, device), strict=True):
        rate = min(1, 100 * step / steps) * np.interp(step - 1, (0, steps), rates)
        with torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16):
            loss = task.loss(batch, device)
        optimiser.step(loss, float(rate))
        if checkpoint and (step == steps or time.monotonic() - saved_at > _CHECKPOINT_EVERY_S):
            _save_checkpoint(checkpoint, network, optimiser, (step, steps))
            saved_at = time.monotonic()
        yield step, loss.item()


def optimise(
    network: nn.Module,
    task: Task,
    steps: int,
    seed: int,
    folder: Path,
    report: Callable[[int, float], None],
    rates: tuple[float, float] = (_PEAK_RATE, 0),
) -> None:
    """Train from the folder's checkpoint if it has one, and write the weights there."""
    weights = weights_path(folder, network)
    for step, loss in descend(network, task, steps, seed, rates, weights.with_suffix(".checkpoint")):
        report(step, loss)
    write_whole(weights, save({name: value.contiguous() for name, value in network.state_dict().items()}))
