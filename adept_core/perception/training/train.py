"""The whole of training: generate frames, train the segmenter and then the derenderer, and validate."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from adept_core.errors import InputError
from adept_core.files import write_whole
from adept_core.parallel import run_jobs
from adept_core.perception.networks import Derenderer, Segmenter
from adept_core.perception.training import derenderer_task, segmenter_task
from adept_core.perception.training.generated import SHARD_FRAMES, load_or_generate
from adept_core.perception.training.loop import optimise
from adept_core.perception.training.progress import Report, counted, keep_to_plan, losses
from adept_core.perception.training.validation import validate

_HARD_SHARE = 0.7


@dataclass(frozen=True)
class Plan:
    """The defaults suit two cores."""

    frames: int = 16_000
    segmenter_steps: int = 26_000
    derenderer_steps: int = 12_000
    batch: int = segmenter_task.BATCH
    validation_frames: int = 500
    seed: int = 0


def train(folder: Path, plan: Plan, report: Report) -> dict[str, float]:
    """Write both networks' weights to a folder, resuming whatever it holds. Returns the validation figures."""
    keep_to_plan(folder, asdict(plan))
    frames = load_or_generate(folder / "frames", plan.frames, 2 * plan.seed)
    samples = list(counted(frames, "Generating frames", plan.frames, report))
    with torch.random.fork_rng():
        torch.manual_seed(plan.seed)
        segmenter, derenderer = Segmenter(), Derenderer()

    task, steps = segmenter_task.task(segmenter, samples, plan.batch, _HARD_SHARE), plan.segmenter_steps
    optimise(segmenter, task, steps, plan.seed, folder, losses("Training the segmenter", steps, report))

    shares = [(folder, samples[start : start + SHARD_FRAMES], start) for start in range(0, plan.frames, SHARD_FRAMES)]
    found = dict(counted(run_jobs(derenderer_task.examples, shares), "Segmenting the frames", len(shares), report))
    examples = [example for share in sorted(found) for example in found[share]]
    if not examples:
        raise InputError("the segmenter finds nothing yet; train it for more steps, in another folder")
    task, steps = derenderer_task.task(derenderer, examples, plan.batch), plan.derenderer_steps
    optimise(derenderer, task, steps, plan.seed, folder, losses("Training the derenderer", steps, report))

    unseen = load_or_generate(folder / "frames", plan.validation_frames, 2 * plan.seed + 1)
    figures = validate(folder, counted(unseen, "Validating", plan.validation_frames, report))
    write_whole(folder / "validation.json", json.dumps(figures, indent=2).encode() + b"\n")
    return figures
