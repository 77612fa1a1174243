"""The whole of training: generate frames, train the segmenter and then the derenderer, and validate."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import torch

from adept_core.errors import InputError
from adept_core.files import write_whole
from adept_core.perception.inference import TrainedSegmenter
from adept_core.perception.networks import Derenderer, Segmenter
from adept_core.perception.training import derenderer_task, segmenter_task
from adept_core.perception.training.loop import optimise
from adept_core.perception.training.samples import load_or_generate
from adept_core.perception.training.validation import validate

Report = Callable[[str, int, int, str], None]  # a stage's name, how much of it is done, its total, a remark
T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    """The defaults make the shipped weights."""

    frames: int = 24_000
    segmenter_steps: int = 30_000
    derenderer_steps: int = 20_000
    validation_frames: int = 500
    seed: int = 0


def _counted(items: Iterable[T], stage: str, total: int, report: Report) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        report(stage, done, total, "")
        yield item


def _losses(stage: str, total: int, report: Report) -> Callable[[int, float], None]:
    return lambda step, loss: report(stage, step, total, f"loss {loss:.3f}")


def train(folder: Path, plan: Plan, report: Report) -> dict[str, float]:
    """Write both networks' weights to a folder, resuming whatever it holds. Returns the validation figures."""
    record = folder / "plan.json"
    planned = json.dumps({"version": 1, **asdict(plan)}).encode()
    if record.exists() and record.read_bytes() != planned:
        raise InputError(f"{folder}: holds a run with other options (see {record.name}); use them, or another folder")
    write_whole(record, planned)

    frames = load_or_generate(folder / "frames", plan.frames, 2 * plan.seed)
    samples = list(_counted(frames, "Generating frames", plan.frames, report))
    with torch.random.fork_rng():
        torch.manual_seed(plan.seed)
        segmenter, derenderer = Segmenter(), Derenderer()

    loss, steps = partial(segmenter_task.batch_loss, segmenter, samples), plan.segmenter_steps
    optimise(segmenter, loss, steps, plan.seed, folder, _losses("Training the segmenter", steps, report))

    segmented = _counted(samples, "Segmenting the frames", plan.frames, report)
    examples = list(derenderer_task.examples(TrainedSegmenter(folder), segmented))
    if not examples:
        raise InputError("the segmenter finds nothing yet; train it for more steps, in another folder")
    loss, steps = partial(derenderer_task.batch_loss, derenderer, examples), plan.derenderer_steps
    optimise(derenderer, loss, steps, plan.seed, folder, _losses("Training the derenderer", steps, report))

    unseen = load_or_generate(folder / "frames", plan.validation_frames, 2 * plan.seed + 1)
    figures = validate(folder, _counted(unseen, "Validating", plan.validation_frames, report))
    write_whole(folder / "validation.json", json.dumps(figures, indent=2).encode() + b"\n")
    return figures
