"""Training the magnifier, which depends on neither of the other networks."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from adept_core.files import write_whole
from adept_core.perception.magnify import TrainedMagnifier
from adept_core.perception.networks import Magnifier, weights_path
from adept_core.perception.training import magnifier_task
from adept_core.perception.training.close_ups import close_ups
from adept_core.perception.training.generated import crowds, load_or_generate
from adept_core.perception.training.loop import optimise
from adept_core.perception.training.progress import Report, counted, keep_to_plan, losses
from adept_core.perception.training.samples import Sample

_LEAST_CELLS, _FOUND_OVERLAP = 25, 0.5


@dataclass(frozen=True)
class Plan:
    """The defaults suit two cores."""

    frames: int = 12_000
    steps: int = 16_000
    batch: int = 8
    validation_frames: int = 500
    seed: int = 0


def validate(folder: Path, samples: Iterable[Sample]) -> dict[str, float]:
    """Objects with 25 cells or more of a close-up count; one is found if a mask overlaps it by half."""
    magnifier, rng, overlaps = TrainedMagnifier(folder), np.random.default_rng(0), []
    for sample in samples:
        for rgb, change, objects in close_ups(sample, 4, rng):
            reading = magnifier.read(rgb, change)
            masks = (reading.owners() == np.arange(len(reading.middles))[:, None, None]) & (reading.cells[..., 0] > 0)
            for body in np.flatnonzero(np.bincount(objects[::2, ::2].ravel())[1:] >= _LEAST_CELLS) + 1:
                true = objects[::2, ::2] == body
                overlaps.append(((masks & true).sum(axis=(1, 2)) / (masks | true).sum(axis=(1, 2))).max())
    figures = {"mean_object_overlap": overlaps, "mean_object_found": np.greater_equal(overlaps, _FOUND_OVERLAP)}
    return {name: round(float(np.mean(values)), 3) for name, values in figures.items()}


def train(out: Path, plan: Plan, report: Report) -> dict[str, float]:
    """Write its weights to a folder, resuming whatever that holds. Returns the validation figures."""
    keep_to_plan(run := out / "magnifier", asdict(plan))
    frames = load_or_generate(run / "frames", plan.frames, 2 * plan.seed, crowds)
    samples = list(counted(frames, "Generating frames", plan.frames, report))
    with torch.random.fork_rng():
        torch.manual_seed(plan.seed)
        network = Magnifier()
    task = magnifier_task.task(network, samples, plan.batch)
    optimise(network, task, plan.steps, plan.seed, run, losses("Training the magnifier", plan.steps, report))
    write_whole(weights_path(out, network), weights_path(run, network).read_bytes())
    unseen = load_or_generate(run / "frames", plan.validation_frames, 2 * plan.seed + 1, crowds)
    return validate(out, counted(unseen, "Validating", plan.validation_frames, report))
