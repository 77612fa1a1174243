"""Adapting the segmenter to examples, and keeping the result in a footage profile."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adept_core.arrays import Records
from adept_core.errors import InputError
from adept_core.perception.adaptation.clicks import clicked_examples
from adept_core.perception.adaptation.footage import Labelled, rearranged
from adept_core.perception.adaptation.unlabelled import lawful_examples
from adept_core.perception.inference import TrainedSegmenter
from adept_core.perception.networks import Segmenter, load_weights
from adept_core.perception.training import segmenter_task
from adept_core.perception.training.loop import descend
from adept_core.scene.profile import Click

STEPS, TUNING_RATES = 250, (5e-4, 0)
_SAMPLES, _MOST_EXAMPLES, _MOST_CLIPS = 160, 160, 24


class Adapted(NamedTuple):
    weights: dict[str, Records]
    examples: int


def _adapt(examples: Iterable[Labelled], weights: Path, seed: int) -> Iterator[float | Adapted]:
    """Yields the share that is done, and lastly the result."""
    rng, kept, seen = np.random.default_rng(seed), list[Labelled](), 0
    for seen, example in enumerate(examples, 1):  # an even sample of them all
        slot = len(kept) if len(kept) < _MOST_EXAMPLES else int(rng.integers(seen))
        kept[slot : slot + 1] = [example] * (slot < _MOST_EXAMPLES)
        yield 0.0
    if not kept:
        raise InputError("nothing in these clips moves as an object would, so there is nothing to learn from")
    network = load_weights(Segmenter(), weights)
    task = segmenter_task.task(network, list(rearranged(kept, _SAMPLES, rng)))
    for step, _ in descend(network, task, STEPS, seed, TUNING_RATES):
        yield step / STEPS
    yield Adapted({name: value.contiguous().cpu().numpy() for name, value in network.state_dict().items()}, seen)


def adapt_to_clicks(
    clicks: Sequence[Click], weights: Path, fps: float | None = None, use_sam: bool = False
) -> Iterator[float | Adapted]:
    return _adapt(clicked_examples(clicks, TrainedSegmenter(weights), fps, use_sam), weights, 0)


def adapt_to_laws(
    clips: Sequence[Path], weights: Path, fps: float | None = None, seed: int = 0
) -> Iterator[float | Adapted]:
    """Of very many clips, it takes an even spread."""
    segmenter, chosen = TrainedSegmenter(weights), clips[:: -(-len(clips) // _MOST_CLIPS)]
    return _adapt((example for clip in chosen for example in lawful_examples(clip, segmenter, fps)), weights, seed)
