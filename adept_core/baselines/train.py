"""Training the baselines on longer takes of the violation-free scenes that perception is trained on."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from adept_core.arrays import Image
from adept_core.baselines.masks import COLUMNS, FINE, ROWS, WEIGHTS, coarsened, errors
from adept_core.baselines.networks import NETWORKS, STEP_S, Critic, EncoderDecoder, Gan, Lstm
from adept_core.files import write_whole
from adept_core.parallel import run_jobs
from adept_core.perception.training.loop import Task, optimise
from adept_core.perception.training.progress import Report, counted, keep_to_plan, losses
from adept_core.stimuli.random_scenes import prolonged, random_camera, random_scene
from adept_core.stimuli.render import body_map
from adept_core.stimuli.simulate import simulate

_DURATION_S, _SHARD_SCENES = 7.0, 50
_BATCH, _LSTM_BATCH, _LSTM_STEPS = 32, 3, 20
_ADVERSARIAL_WEIGHT = 0.01


@dataclass(frozen=True)
class Plan:
    """The defaults make the shipped weights."""

    scenes: int = 2500
    steps: int = 6000
    validation_scenes: int = 100
    seed: int = 0


def _shard(seed: tuple[int, int, int], scenes: int) -> Image:
    """(scenes, steps, 2, ROWS, COLUMNS) true masks, in 0 to 255."""
    rng, films = np.random.default_rng(seed), []
    for _ in range(scenes):
        scene, camera = prolonged(random_scene(rng), rng, _DURATION_S, 1 / STEP_S), random_camera(rng)
        camera = camera._replace(
            width=COLUMNS * FINE, height=ROWS * FINE, focal=camera.focal * ROWS * FINE / camera.height
        )
        kinds = np.array([*(int(body.kind != "object") for body in scene.bodies), -1])
        maps = (kinds[body_map(camera, states)] for states in simulate(scene))
        films.append([coarsened(np.array([seen == 0, seen == 1], np.float32)) for seen in maps])
    return np.asarray((255 * np.array(films)).round(), np.uint8)


def _films(scenes: int, seed: int, report: Report) -> Image:
    jobs = [((1, seed, start), min(_SHARD_SCENES, scenes - start)) for start in range(0, scenes, _SHARD_SCENES)]
    shards = dict(counted(run_jobs(_shard, jobs), "Simulating scenes", len(jobs), report))
    return np.concatenate([shards[k] for k in range(len(jobs))])


def _runs(films: Image, offsets: list[int], count: int, rng: Generator, device: torch.device) -> Tensor:
    """(len(offsets), count, 2, ROWS, COLUMNS) masks at some steps after a random start."""
    starts = rng.integers(films.shape[1] - offsets[-1], size=count)
    masks = torch.from_numpy(films[rng.integers(len(films), size=count), starts + np.array(offsets)[:, None]])
    return (masks.flip(-1) if rng.random() < 0.5 else masks).to(device) / 255


def _mask_loss(logits: Tensor, target: Tensor) -> Tensor:
    weights = torch.from_numpy(WEIGHTS).to(logits.device)
    return 10 * functional.binary_cross_entropy_with_logits(logits, target, weights)


def _offsets(network: EncoderDecoder) -> list[int]:
    return [0, 1, 1 + round(network.span_s / STEP_S)]


def _plain_loss(network: EncoderDecoder | Lstm, films: Image, rng: Generator, device: torch.device) -> Tensor:
    if isinstance(network, Lstm):
        masks = _runs(films, list(range(_LSTM_STEPS + 1)), _LSTM_BATCH, rng, device)
        return _mask_loss(network(masks[:-1])[0], masks[1:])
    earlier, latest, target = _runs(films, _offsets(network), _BATCH, rng, device)
    return _mask_loss(network(earlier, latest), target)


class _Contest:
    """The GAN's loss. Each call also trains the critic a step; a resumed run starts with a new critic."""

    def __init__(self, generator: Gan, films: Image) -> None:
        self._generator, self._films, self._critic = generator, films, Critic()
        self._optimiser = torch.optim.Adam(self._critic.parameters(), 2e-4, (0.5, 0.99))

    def __call__(self, rng: Generator, device: torch.device) -> Tensor:
        critic = self._critic.to(device).requires_grad_(True)
        earlier, latest, target = _runs(self._films, _offsets(self._generator), _BATCH, rng, device)
        logits = self._generator(earlier, latest)
        real, fake = (critic(earlier, latest, mask) for mask in (target, logits.detach().sigmoid()))
        self._optimiser.zero_grad()
        torch.autograd.backward(functional.softplus(-real).mean() + functional.softplus(fake).mean())
        self._optimiser.step()
        fooling = functional.softplus(-critic.requires_grad_(False)(earlier, latest, logits.sigmoid())).mean()
        return _mask_loss(logits, target) + 10 * _ADVERSARIAL_WEIGHT * fooling


@torch.inference_mode()
def _validate(network: EncoderDecoder | Lstm, films: Image) -> Iterator[tuple[float, float]]:
    """For each unseen scene, the mean error of the predictions, and of copying the last input."""
    ahead = round(network.cpu().eval().span_s / STEP_S)
    for film in torch.from_numpy(films) / 255:
        logits = network(film[:, None])[0][1:, 0] if isinstance(network, Lstm) else network(film[:-1], film[1:])
        target, guesses = film[1 + ahead :].numpy(), (logits.sigmoid()[:-ahead].numpy(), film[1:-ahead].numpy())
        predicted, copied = (float(errors(guess, target).sum() / len(target)) for guess in guesses)
        yield predicted, copied


def train(folder: Path, plan: Plan, report: Report) -> dict[str, float]:
    """Write the three networks' weights to a folder, resuming whatever it holds. Returns the validation figures."""
    keep_to_plan(folder, asdict(plan))
    films, unseen = (
        _films(plan.scenes, 2 * plan.seed, report),
        _films(plan.validation_scenes, 2 * plan.seed + 1, report),
    )
    figures: dict[str, float] = {}
    for name, kind in NETWORKS.items():
        with torch.random.fork_rng():
            torch.manual_seed(plan.seed)
            network = kind()
            loss = _Contest(network, films) if isinstance(network, Gan) else partial(_plain_loss, network, films)
        progress = losses(f"Training the {name}", plan.steps, report)
        optimise(network, Task(loss), plan.steps, plan.seed, folder, progress)
        predicted, copied = np.mean(list(_validate(network, unseen)), axis=0).round(2).tolist()
        figures |= {f"{name} error": predicted, f"{name} error of copying": copied}
        figures[f"{name} parameters"] = sum(p.numel() for p in network.parameters())
    write_whole(folder / "validation.json", json.dumps(figures, indent=2).encode() + b"\n")
    return figures
